package engine

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell-go/mixwell/internal/kernel"
	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/parallel"
	"github.com/mixwell-go/mixwell/internal/pass"
	"github.com/mixwell-go/mixwell/internal/search"
	"github.com/mixwell-go/mixwell/internal/tile"
	"github.com/mixwell-go/mixwell/mcmc"
)

// An anchor is a mixture at or near the mode, with the statistics of all rows there, about its means.
type anchor struct {
	params *mixture.Params
	prior  *mixture.Prior
	stats  tile.Stats
	rows   float64
	// totals are those of the last full pass.
	totals *pass.Totals
	// tiles holds every row, if the pool does.
	tiles []*tile.Tile
	// deck is nil when no minibatches will be drawn. rest is stats less the deck's.
	deck *deck
	rest tile.Stats
}

const (
	maxAnchorPasses = 7
	// anchorError is the error that the deck may leave in the mode: the root mean square, in posterior sds.
	anchorError = 0.05
)

// anchor climbs from the search's result to the mode of all rows.
func (f *fit) anchor(ctx context.Context, found *search.Result) (*anchor, error) {
	f.Progress(StageAnchor, 0)
	a := &anchor{}
	a.params, a.prior = f.prior.Mode(found.Moments)
	if f.whole {
		a.tiles = f.pool.Tiles()
	}
	if f.whole && f.pool.Len() <= deckRows {
		return a, f.anchorDirectly(ctx, a)
	}
	return a, f.anchorByDeck(ctx, a)
}

// anchorDirectly uses every row in each step of the climb.
func (f *fit) anchorDirectly(ctx context.Context, a *anchor) error {
	sum := tile.NewSummer(a.tiles, &a.params.Density, f.Threads).Sum
	a.stats, a.rows = tile.NewStats(&a.params.Density), f.pool.Total()
	a.moveTo(a.climb(ctx, sum), sum)
	a.totals = &pass.Totals{Empty: f.emptyRows()}
	if f.wantsMinibatches(a) {
		a.deal(newDeck(f.pool, importance(f.pool, a.params, f.Threads), a.params, min(deckRows, max(8192, 4*f.pool.Len())), f.Chains.BatchSize, f.random(deckStream)), f.Threads)
	}
	return ctx.Err()
}

// emptyRows counts the rows that a whole pool lacks. With weights it cannot tell them from rows of weight 0.
func (f *fit) emptyRows() int64 { return f.profile.Rows - int64(f.pool.Len()) }

// anchorByDeck alternates a pass over all rows with a climb in which the deck
// tells how their statistics change, as in variance-reduced EM (Chen, Zhu, Teh
// and Zhang 2018). The pool takes the first turn, to save a pass.
func (f *fit) anchorByDeck(ctx context.Context, a *anchor) error {
	cards := newDeck(f.pool, importance(f.pool, a.params, f.Threads), a.params, min(deckRows, f.poolRows()), f.Chains.BatchSize, f.random(deckStream))
	sum := tile.NewSummer(cards.tiles, &a.params.Density, f.Threads).Sum
	if !f.whole {
		a.stats, a.rows = f.pool.Sum(&a.params.Density, f.Threads), f.pool.Total()
		a.deal(cards, f.Threads)
		a.moveTo(a.climb(ctx, sum), sum)
	}
	for turn := range maxAnchorPasses {
		var err error
		if a.totals, err = f.fullPass(ctx, turn, a.params); err != nil {
			return err
		}
		a.stats = slices.Clone(a.totals.Stats)
		a.rows = mixture.NewMoments(a.params, a.stats).Total()
		a.deal(cards, f.Threads)
		mode := a.climb(ctx, sum)
		doubt := a.deckError(mode, f.Threads)
		if a.moveTo(mode, sum); doubt <= anchorError {
			break
		}
	}
	a.deal(cards, f.Threads)
	return ctx.Err()
}

// fullPass sums all rows, or recalls the sum from the checkpoint.
func (f *fit) fullPass(ctx context.Context, turn int, p *mixture.Params) (*pass.Totals, error) {
	f.passes++
	saved := &f.progress.state
	if turn < len(saved.Passes) {
		return saved.Passes[turn], nil
	}
	totals, err := f.source.Sum(ctx, f.view, &p.Density)
	if err != nil {
		return nil, err
	}
	if check := totals.Stats.LogLikelihood(); !(math.Abs(check) <= math.MaxFloat64) {
		return nil, errors.New("some rows lie too far from every cluster to have a density; look for wild values, or use --log")
	}
	saved.Passes = append(saved.Passes, totals)
	return totals, f.progress.save()
}

// deal bases the deck on the anchor.
func (a *anchor) deal(cards *deck, threads int) {
	a.deck, a.rest = cards, slices.Clone(a.stats)
	kernel.AddScaled(a.rest, -1, cards.rebase(a.params, threads))
}

func (a *anchor) whitened() *mixture.Whitened { return mixture.NewWhitened(a.prior, a.params, a.rows) }

// climb finds the mode by L-BFGS, which overlapping clusters slow far less than they do EM.
func (a *anchor) climb(ctx context.Context, sum summation) *mixture.Params {
	const evaluations, flat = 150, 0.1
	t := &target{point: newPoint(a.prior, a.params.K, a.whitened()), anchor: a, sum: sum, rest: a.rest}
	grad := make([]float64, t.coordinates.Dim())
	best, highest := make([]float64, len(grad)), math.Inf(-1)
	problem := optimize.Problem{
		Func: func(theta []float64) float64 {
			logDensity := t.LogDensity(grad, theta)
			if logDensity > highest {
				highest = logDensity
				copy(best, theta)
			}
			return -logDensity
		},
		// The optimiser asks for a gradient only at the point whose value it has just had.
		Grad:   func(out, _ []float64) { linalg.Scale(out, -1, grad) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	settings := &optimize.Settings{GradientThreshold: flat, FuncEvaluations: evaluations}
	// However the search ends, the highest point that it saw is the best to go on from.
	_, _ = optimize.Minimize(problem, slices.Clone(best), settings, &optimize.LBFGS{Linesearcher: &optimize.Backtracking{}})
	t.place(best)
	return t.params
}

// statsAt gives the statistics of all rows at p, about its means.
func (a *anchor) statsAt(p *mixture.Params, sum summation) tile.Stats {
	stats := tile.NewStats(&p.Density)
	if sum(stats, &p.Density, a.params.Mean); a.rest != nil {
		kernel.AddScaled(stats, 1, a.rest)
	}
	mixture.Recentre(stats, &p.Density, a.params.Mean, p.Mean)
	return stats
}

// moveTo puts the anchor one M step beyond p, which also renews the floor.
func (a *anchor) moveTo(p *mixture.Params, sum summation) {
	params, prior := a.prior.Mode(mixture.NewMoments(p, a.statsAt(p, sum)))
	a.stats = a.statsAt(params, sum)
	a.params, a.prior, a.rest = params, prior, nil
}

// deckError estimates how far off the deck's gradient is at p, from how much parts of the deck disagree.
func (a *anchor) deckError(p *mixture.Params, threads int) float64 {
	const parts = 4
	cards := len(a.deck.baseline)
	grads := make([][]float64, parts)
	parallel.For(threads, parts, func(_, part int) {
		at := newPoint(a.prior, p.K, a.whitened())
		grads[part] = make([]float64, at.coordinates.Dim())
		at.coordinates.Locate(grads[part], p)
		at.place(grads[part])
		e := tile.NewEvaluator(&p.Density)
		for card := part; card < cards; card += parts {
			for _, t := range a.deck.card(card) {
				e.Add(t, a.params.Mean)
			}
			kernel.AddScaled(at.stats, -1, a.deck.baseline[card])
		}
		e.Flush(at.stats)
		at.gradient.AddRows(at.stats, a.params.Mean)
		at.coordinates.Pull(grads[part], at.gradient)
	})
	var spread mcmc.Moments
	for _, grad := range grads {
		_ = spread.Add(grad) // all have one length
	}
	return math.Sqrt(parts * stat.Mean(spread.Variance(), nil))
}
