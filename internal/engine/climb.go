package engine

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell-go/mixwell/internal/kernel"
	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/parallel"
	"github.com/mixwell-go/mixwell/internal/tile"
	"github.com/mixwell-go/mixwell/mcmc"
)

func (a *anchor) whitened() *mixture.Whitened { return mixture.NewWhitened(a.prior, a.params, a.rows) }

// A climb stops where no whitened gradient exceeds one of these.
const roughlyFlat, flat = 0.15, 0.02

// settle moves to the mode of the rows that sum covers, which are cheap and stand for all.
func (a *anchor) settle(ctx context.Context, sum summation) {
	// The second climb has coordinates that suit the end of a long first one.
	a.moveTo(a.climb(ctx, sum, roughlyFlat), sum)
	a.moveTo(a.climb(ctx, sum, flat), sum)
}

// climb finds the mode by L-BFGS, which overlapping clusters slow far less than they do EM.
func (a *anchor) climb(ctx context.Context, sum summation, flat float64) *mixture.Params {
	const evaluations = 150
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
		e := tile.NewEvaluator(a.deck.spares.hold(a.newParams(), &p.Density, &a.params.Density))
		for card := part; card < cards; card += parts {
			for _, t := range a.deck.card(card) {
				e.Add(t, a.params.Mean)
			}
			kernel.AddScaled(at.stats, -1, a.deck.baseline[card])
		}
		e.Flush(at.stats)
		a.deck.spares.erase(at.stats, &p.Density)
		at.gradient.AddRows(at.stats, a.params.Mean)
		at.coordinates.Pull(grads[part], at.gradient)
	})
	var spread mcmc.Moments
	for _, grad := range grads {
		_ = spread.Add(grad) // all have one length
	}
	return math.Sqrt(parts * stat.Mean(spread.Variance(), nil))
}
