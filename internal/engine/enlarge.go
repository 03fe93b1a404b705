package engine

import (
	"context"

	"github.com/mixwell-go/mixwell/mcmc"
)

// curvatureError is the variance that a deck may have in the posterior's
// curvature, along its worst direction: about 6% of a standard deviation.
const curvatureError = 0.015

// shortfall is the factor by which the deck is too small to stand for all rows,
// or at most 1. A deck errs as a minibatch of its size does, but never averages out.
func (f *fit) shortfall(a *anchor, chains *mcmc.Result) float64 {
	if a.deck == nil || chains.Exact && f.standIn(a) == nil {
		return 0
	}
	poolError := a.deck.concentration * (1 - float64(f.pool.Len())/float64(f.rows))
	return chains.Noise * (a.deck.roughness + poolError) / curvatureError
}

// enlarge has the next anchor multiply the deck, and the pool with it. It reports false if they cannot grow.
func (f *fit) enlarge(factor float64) bool {
	rows := int(min(factor*float64(f.deckRows), float64(f.mostRows()), 4*float64(f.rows)))
	if 2*rows < 3*f.deckRows {
		return false
	}
	saved := &f.progress.state
	saved.DeckRows, saved.EarlierPasses, saved.Passes, saved.Chains = rows, f.passes, nil, nil
	return true
}

// resize carries out what enlarge decided, perhaps before a resume.
func (f *fit) resize(ctx context.Context, k int) error {
	saved := &f.progress.state
	if saved.DeckRows == 0 {
		f.deckRows = deckRowsFor(k)
		return nil
	}
	f.deckRows = saved.DeckRows
	err := f.drawPool(ctx)
	f.passes = saved.EarlierPasses + 1
	return err
}
