package engine

import (
	"context"
	"sync"

	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// standIn is the rows that an exact gradient sums in place of the table's, or nil.
func (f *fit) standIn(a *anchor) []*tile.Tile {
	switch {
	case f.usesAllRows():
		return nil
	case a.digest != nil || f.whole && (a.deck == nil || len(a.spares) == 0):
		return a.digest
	}
	return a.deck.tiles
}

// exactRows is the number of rows in an exact gradient.
func (f *fit) exactRows(a *anchor) float64 {
	if tiles := f.standIn(a); tiles != nil {
		return float64(len(tiles) * tiles[0].N)
	}
	return float64(f.rows)
}

// exactSum returns one chain's summation for exact gradients, and the statistics
// that it leaves out. A pass that fails calls fail.
func (f *fit) exactSum(ctx context.Context, fail func(error), a *anchor) (sum summation, rest tile.Stats) {
	threads, standIn := max(1, f.Threads/f.Chains.Chains), f.standIn(a)
	switch {
	case standIn != nil && a.digest != nil:
		return tile.NewSummer(a.digest, &a.params.Density, threads).Sum, a.rest
	case standIn != nil:
		return a.deckSum(threads), a.rest
	case f.whole:
		// A run on minibatches never needs the pool's tiles.
		summer := sync.OnceValue(func() *tile.Summer { return tile.NewSummer(f.poolTiles(), &a.params.Density, threads) })
		return func(stats tile.Stats, p *tile.Density, centres []float64) { summer().Sum(stats, p, centres) }, nil
	}
	return func(stats tile.Stats, p *tile.Density, centres []float64) {
		totals, err := f.source.Sum(ctx, f.view, p)
		if err != nil {
			fail(err)
			return
		}
		copy(stats, totals.Stats)
		mixture.Recentre(stats, p, p.Mean, centres)
	}, nil
}
