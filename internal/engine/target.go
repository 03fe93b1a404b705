package engine

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell-go/mixwell/internal/kernel"
	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// A point is the scratch space in which one goroutine turns statistics into a gradient.
type point struct {
	coordinates mixture.Coordinates
	params      *mixture.Params
	gradient    *mixture.Gradient
	stats       tile.Stats
}

func newPoint(prior *mixture.Prior, k int, coordinates mixture.Coordinates) point {
	params := mixture.NewParams(prior.Shape, k, prior.Background)
	return point{coordinates, params, mixture.NewGradient(prior, params), tile.NewStats(&params.Density)}
}

// place moves to theta and clears the gradient.
func (p *point) place(theta []float64) {
	p.coordinates.Place(p.params, theta)
	p.gradient.Reset()
}

// finish adds the prior, writes the gradient, and returns the log prior.
func (p *point) finish(grad []float64) float64 {
	return p.gradient.AddPrior() + p.coordinates.Pull(grad, p.gradient)
}

// A summation gives the statistics of some rows, about the centres.
type summation func(stats tile.Stats, p *tile.Density, centres []float64)

// A target is the posterior as the samplers see it.
type target struct {
	point
	anchor *anchor
	// sum covers every row, unless rest is set.
	sum summation
	// rest is the statistics, at the anchor, of the rows that sum leaves out.
	// Their memberships are held still, and sum's rows stand for the change.
	rest tile.Stats

	evaluator *tile.Evaluator
	batch     tile.Stats
	held      *mixture.Params
}

// LogDensity implements mcmc.Target.
func (t *target) LogDensity(grad, theta []float64) (logDensity float64) {
	t.place(theta)
	centres := t.anchor.params.Mean
	if t.rest != nil {
		t.gradient.AddRows(t.rest, centres)
		logDensity = t.gradient.Expected()
	}
	t.sum(t.stats, &t.params.Density, centres)
	t.gradient.AddRows(t.stats, centres)
	if logDensity += t.stats.LogLikelihood() + t.finish(grad); math.IsNaN(logDensity) {
		return math.Inf(-1)
	}
	return logDensity
}

// A minibatchTarget can also estimate its gradient from the anchor's deck.
type minibatchTarget struct{ *target }

// Estimate implements mcmc.Estimator.
func (t minibatchTarget) Estimate(grad, theta []float64, batch int, rng *rand.Rand) {
	t.place(theta)
	if t.evaluator == nil {
		t.evaluator, t.batch, t.held = tile.NewEvaluator(&t.params.Density), slices.Clone(t.stats), t.anchor.newParams()
	}
	deck, centres := t.anchor.deck, t.anchor.params.Mean
	cards := max(1, min(len(deck.baseline), batch/deck.cardRows))
	t.evaluator.Use(deck.spares.hold(t.held, &t.params.Density, &t.anchor.params.Density))
	clear(t.batch)
	for card := range cards {
		if cards < len(deck.baseline) {
			card = rng.IntN(len(deck.baseline))
		}
		for _, rows := range deck.card(card) {
			t.evaluator.Add(rows, centres)
		}
		kernel.AddScaled(t.batch, -1, deck.baseline[card])
	}
	t.evaluator.Flush(t.batch)
	deck.spares.erase(t.batch, &t.params.Density)
	copy(t.stats, t.anchor.stats)
	kernel.AddScaled(t.stats, float64(len(deck.baseline))/float64(cards), t.batch)
	t.gradient.AddRows(t.stats, centres)
	t.finish(grad)
}

// A rowModel is the posterior row by row, for plain minibatches.
type rowModel struct {
	point
	pool      *tile.Sample
	gathered  tile.Sample
	layout    *tile.Layout
	tile      *tile.Tile
	evaluator *tile.Evaluator
}

func newRowModel(p point, pool *tile.Sample) *rowModel {
	return &rowModel{point: p, pool: pool, gathered: tile.Sample{D: pool.D}, layout: tile.Plain(pool.D),
		tile: tile.New(pool.D), evaluator: tile.NewEvaluator(&p.params.Density)}
}

// LogPrior implements mcmc.RowModel.
func (m *rowModel) LogPrior(grad, theta []float64) float64 {
	m.place(theta)
	return m.finish(grad)
}

// LogLikelihood implements mcmc.RowModel.
func (m *rowModel) LogLikelihood(grad, theta []float64, rows []int) float64 {
	m.place(theta)
	m.evaluator.Use(&m.params.Density)
	for run := range slices.Chunk(rows, tile.Rows) {
		m.gathered.Values, m.gathered.Weight = m.gathered.Values[:0], m.gathered.Weight[:0]
		for _, i := range run {
			m.gathered.Append(m.pool.Row(i), m.pool.Weight[i])
		}
		m.gathered.Load(m.tile, 0, len(run), m.layout)
		m.evaluator.Add(m.tile, m.params.Mean)
	}
	clear(m.stats)
	m.evaluator.Flush(m.stats)
	m.gradient.AddRows(m.stats, m.params.Mean)
	m.coordinates.Pull(grad, m.gradient)
	return m.stats.LogLikelihood()
}
