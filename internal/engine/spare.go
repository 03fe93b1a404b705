package engine

import (
	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// spares are clusters that hold a few rows of a large table, and none of them
// clearly. One row of a deck would outweigh all of theirs, so they keep the
// statistics that they have at the anchor.
type spares []int

// enoughRows is the size from which a cluster's posterior is nearly Gaussian.
func (f *fit) enoughRows(k int) float64 {
	if f.shape.Dense() {
		return 50 + 10*float64(len(f.columns)*f.shape.Groups(k))/float64(k)
	}
	return 50
}

// findSpares needs the anchor's totals from a full pass.
func (f *fit) findSpares(a *anchor) (found spares) {
	for k := 0; k < a.params.K && !f.usesAllRows(); k++ {
		rows, _, _ := a.stats.Cluster(&a.params.Density, k)
		few, unclear := rows < f.enoughRows(a.params.K), a.totals.Counts[k] < max(3, rows/2)
		if few && unclear || f.surplus && (few || unclear && rows < a.rows/100) {
			found = append(found, k)
		}
	}
	return found
}

// hold returns p with the spares where the anchor has them, using scratch if it must.
func (s spares) hold(scratch *mixture.Params, p, anchor *tile.Density) *tile.Density {
	if len(s) == 0 {
		return p
	}
	held := &scratch.Density
	copy(held.Mean, p.Mean)
	copy(held.Factor, p.Factor)
	copy(held.Offset, p.Offset)
	held.BackgroundOffset = p.BackgroundOffset
	for _, k := range s {
		copy(held.MeanOf(k), anchor.MeanOf(k))
		copy(held.FactorOf(k), anchor.FactorOf(k))
		held.Offset[k] = anchor.Offset[k]
	}
	return held
}

// erase clears the spares' part of a deck's statistics.
func (s spares) erase(stats tile.Stats, p *tile.Density) {
	size := (len(stats) - 2) / p.K
	for _, k := range s {
		clear(stats[k*size : (k+1)*size])
	}
}

// deckSum is the summation of the anchor's deck, for one goroutine.
func (a *anchor) deckSum(threads int) summation {
	summer, scratch := tile.NewSummer(a.deck.tiles, &a.params.Density, threads), a.newParams()
	return func(stats tile.Stats, p *tile.Density, centres []float64) {
		summer.Sum(stats, a.deck.spares.hold(scratch, p, &a.params.Density), centres)
		a.deck.spares.erase(stats, p)
	}
}

func (a *anchor) newParams() *mixture.Params {
	return mixture.NewParams(a.prior.Shape, a.params.K, a.prior.Background)
}
