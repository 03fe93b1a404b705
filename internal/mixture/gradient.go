package mixture

import (
	"math"

	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// A Gradient gathers the pull of rows and priors on one set of parameters. By
// Fisher's identity, rows pull through their statistics alone. Coordinates turn
// it into the gradient that a sampler sees.
type Gradient struct {
	prior  *Prior
	params *Params
	groups int

	priors    float64   // 1 once the prior is added
	logWeight []float64 // by each log weight, taken as free
	mean      []float64
	rows      []float64 // by group and column
	scatter   []float64 // by group, about the means
	precision []float64 // by group

	meanPrecision []float64 // of each prior on a mean
	constant      float64   // the normalisers of the priors on weights and means
	matrix, x, y  []float64
}

// NewGradient returns a gradient at params, which the caller may change between uses.
func NewGradient(prior *Prior, params *Params) *Gradient {
	shape := prior.Shape
	groups, d, size := shape.Groups(params.K), shape.Dim(), shape.Size()
	g := &Gradient{
		prior: prior, params: params, groups: groups,
		logWeight: make([]float64, params.Classes()), mean: make([]float64, params.K*d),
		rows: make([]float64, groups*d), scatter: make([]float64, groups*size), precision: make([]float64, groups*size),
		meanPrecision: make([]float64, len(prior.Means)*size),
		matrix:        make([]float64, size), x: make([]float64, d), y: make([]float64, d),
	}
	for i, m := range prior.Means {
		shape.Precision(g.meanPrecision[i*size:], m.Factor)
	}
	total := 0.0
	for k := range params.Classes() {
		total += prior.ConcentrationOf(k, params.K)
		g.constant -= lgamma(prior.ConcentrationOf(k, params.K))
	}
	g.constant += lgamma(total)
	for k := range params.K {
		g.constant += prior.mean(k).logNormaliser(shape)
	}
	return g
}

// part is the i-th of n equal parts of a.
func part(a []float64, i, n int) []float64 {
	size := len(a) / n
	return a[i*size : (i+1)*size]
}

// Reset starts from zero at the parameters' present values.
func (g *Gradient) Reset() {
	g.priors = 0
	clear(g.logWeight)
	clear(g.mean)
	clear(g.rows)
	clear(g.scatter)
	for i := range g.groups {
		g.prior.Shape.Precision(part(g.precision, i, g.groups), g.params.FactorOf(i))
	}
}

// AddRows adds the gradient of the log likelihood, from statistics about the centres.
func (g *Gradient) AddRows(stats tile.Stats, centres []float64) {
	p, shape := g.params, g.prior.Shape
	shift, residual := g.x, g.y
	for k := range p.K {
		count, first, second := stats.Cluster(&p.Density, k)
		group := k % g.groups
		g.logWeight[k] += count
		addAll(part(g.rows, group, g.groups), count)

		linalg.Subtract(shift, p.MeanOf(k), centres[k*p.D:])
		shape.Unpack(g.matrix, second)
		shiftScatter(shape, g.matrix, residual, count, first, shift)
		linalg.AddScaled(part(g.scatter, group, g.groups), 1, g.matrix)
		shape.Apply(shift, part(g.precision, group, g.groups), residual)
		linalg.AddScaled(part(g.mean, k, p.K), 1, shift)
	}
	if p.Background != nil {
		g.logWeight[p.K] += stats.Outliers()
	}
}

// Expected is the expected complete-data log likelihood of the statistics
// added so far, less the outlier class's log density. Call it before AddPrior.
func (g *Gradient) Expected() float64 {
	p := g.params
	return linalg.Dot(p.Offset, g.logWeight) + linalg.Sum(g.logWeight[p.K:])*p.BackgroundOffset - linalg.Dot(g.scatter, g.precision)/2
}

// AddPrior adds the gradient of the log prior, and returns its value as a
// density over log weights, means, and the measure of SpreadPrior.
func (g *Gradient) AddPrior() float64 {
	p, prior, shape := g.params, g.prior, g.prior.Shape
	logPrior := g.constant
	g.priors = 1
	for k, logWeight := range p.LogWeight {
		g.logWeight[k] += prior.ConcentrationOf(k, p.K)
		logPrior += prior.ConcentrationOf(k, p.K) * logWeight
	}
	for k := range p.K {
		logDensity, weight := prior.mean(k).logDensity(shape, p.MeanOf(k), g.y, g.x)
		shape.Apply(g.y, part(g.meanPrecision, k%len(prior.Means), len(prior.Means)), g.x)
		linalg.AddScaled(part(g.mean, k, p.K), -weight, g.y)
		logPrior += logDensity
	}
	for i := range g.groups {
		scatter, precision := part(g.scatter, i, g.groups), part(g.precision, i, g.groups)
		logDet := linalg.LogDet(shape, p.FactorOf(i))
		logPrior += prior.spread().expand(shape, part(g.rows, i, g.groups), scatter, precision, logDet)
		for j, ridge := range part(prior.Ridge, i, g.groups) {
			scatter[j*shape.Stride()] += ridge
			logPrior -= ridge * precision[j*shape.Stride()] / 2
		}
	}
	return logPrior
}

// byFactor is the gradient by group i's factor W: rows/diag(W) − W·scatter. The next call overwrites it.
func (g *Gradient) byFactor(i int) []float64 {
	shape, factor := g.prior.Shape, g.params.FactorOf(i)
	shape.LowerProduct(g.matrix, factor, part(g.scatter, i, g.groups))
	linalg.Scale(g.matrix, -1, g.matrix)
	for j, rows := range part(g.rows, i, g.groups) {
		g.matrix[j*shape.Stride()] += rows / factor[j*shape.Stride()]
	}
	return g.matrix
}

// byLogits writes the gradient by logits whose softmax is the weights.
func (g *Gradient) byLogits(out []float64) {
	total := linalg.Sum(g.logWeight)
	for k, v := range g.logWeight {
		out[k] = v - total*math.Exp(g.params.LogWeight[k])
	}
}
