// Package engine fits a model in five stages: scan, search, anchor, sample and summarise.
package engine

import (
	"context"
	"math/rand/v2"

	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/model"
	"github.com/mixwell-go/mixwell/internal/pass"
	"github.com/mixwell-go/mixwell/internal/table"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// A fit is the state that the stages share.
type fit struct {
	Settings
	table  *table.Table
	source pass.Source
	// passes counts all passes over the rows, and turn those of the present anchor.
	passes, turn int
	deckRows     int

	// The scan sets these.
	columns []model.Column
	view    pass.View
	shape   mixture.Shape
	profile *pass.Profile
	pool    *tile.Sample
	// whole says that the pool holds every row.
	whole bool
	// rows leaves out those that are empty, if the pool is whole.
	rows      int64
	poolTiles func() []*tile.Tile
	prior     *mixture.Prior

	// surplus says that the search found K to be more than the evidence favours.
	surplus bool

	progress *checkpoint
}

// Fit clusters the table, whose rows the source passes over.
func Fit(ctx context.Context, t *table.Table, source pass.Source, s Settings) (*model.Model, error) {
	f := &fit{Settings: s, table: t, source: source}
	if err := f.scan(ctx); err != nil {
		return nil, err
	}
	found, err := f.search(ctx)
	if err != nil {
		return nil, err
	}
	// The loop repeats only when the deck proves too small to stand for all rows.
	for {
		anchor, err := f.anchor(ctx, found)
		if err != nil {
			return nil, err
		}
		if anchor.adrift && !f.surplus && f.enlarge(8) {
			continue
		}
		chains, err := f.sample(ctx, anchor)
		if err != nil {
			return nil, err
		}
		if lack := f.shortfall(anchor, chains); lack > 1 && chains.Converged && f.enlarge(2*lack) {
			continue
		}
		return f.summarise(ctx, found, anchor, chains)
	}
}

// The random streams of the stages are apart, so that a resumed fit draws what an unbroken one does.
const (
	deckStream = iota + 1
	checkStream
	resolutionStream
)

func (f *fit) random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(f.Seed, stream)) }
