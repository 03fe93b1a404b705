package mixture

import (
	"math"
	"slices"

	"github.com/mixwell-go/mixwell/internal/linalg"
)

// Coordinates map a sampler's vector to parameters. A value serves one goroutine.
type Coordinates interface {
	Dim() int
	// Place sets p to the parameters at theta.
	Place(p *Params, theta []float64)
	// Locate sets theta to a point at which Place gives p.
	Locate(theta []float64, p *Params)
	// Pull writes g as a gradient by the theta last placed. If g has the prior,
	// it includes, and returns, what the change of variables adds to the log prior.
	Pull(out []float64, g *Gradient) float64
}

// Whitened coordinates are zero at an anchor, and scaled so that the
// complete-data Fisher information there is the identity:
//
//	weights  w = u/Σu, u = û·exp(θ), with Σu ~ Gamma(Σû, 1) to fix the free direction
//	means    μ = μ̂ + Ŵ⁻¹θ
//	factors  W = U(θ)·Ŵ, with U lower triangular and its diagonal on the log scale
type Whitened struct {
	shape      Shape
	anchor     *Params
	groups     int
	total      float64   // Σû
	scale      []float64 // of each coordinate
	transposed []float64 // each group's Ŵᵀ

	step     []float64 // theta times scale
	u        []float64 // each group's U
	logTotal float64   // log(Σu/Σû)
	jacobian float64
	matrix   []float64
}

// NewWhitened returns coordinates about the anchor, for a table of that many rows.
func NewWhitened(prior *Prior, anchor *Params, rows float64) *Whitened {
	shape, d := prior.Shape, anchor.D
	c := &Whitened{shape: shape, anchor: anchor, groups: shape.Groups(anchor.K), total: rows, matrix: make([]float64, shape.Size())}
	c.u = make([]float64, c.groups*shape.Size())
	c.transposed = slices.Clone(anchor.Factor[:len(c.u)])
	for i := range c.groups {
		shape.Transpose(part(c.transposed, i, c.groups))
	}
	c.scale = make([]float64, anchor.Classes()+anchor.K*d+c.groups*shape.Free())
	c.step = make([]float64, len(c.scale))
	for k := range anchor.Classes() {
		c.total += prior.ConcentrationOf(k, anchor.K)
	}

	g := NewGradient(prior, anchor)
	g.Reset()
	g.AddPrior()
	weights, means, factors := c.split(c.scale)
	for k, logWeight := range anchor.LogWeight {
		weights[k] = c.total * math.Exp(logWeight)
	}
	for k := range anchor.K {
		own := max(0, weights[k]-prior.ConcentrationOf(k, anchor.K))
		addAll(part(g.rows, k%c.groups, c.groups), own)
		shape.Covariance(c.matrix, anchor.FactorOf(k))
		fromPrior := linalg.Dot(c.matrix, part(g.meanPrecision, k%len(prior.Means), len(prior.Means))) / float64(d)
		fill(part(means, k, anchor.K), own+fromPrior)
	}
	for i := range c.groups {
		free := part(factors, i, c.groups)
		shape.information(free)
		linalg.Scale(free, linalg.Sum(part(g.rows, i, c.groups))/float64(d), free)
	}
	for i, information := range c.scale {
		c.scale[i] = 1 / math.Sqrt(information)
	}
	return c
}

func (c *Whitened) split(theta []float64) (weights, means, factors []float64) {
	classes := c.anchor.Classes()
	return theta[:classes], theta[classes:][:len(c.anchor.Mean)], theta[classes+len(c.anchor.Mean):]
}

// Dim is the length of theta.
func (c *Whitened) Dim() int { return len(c.scale) }

// Place implements Coordinates.
func (c *Whitened) Place(p *Params, theta []float64) {
	linalg.Diagonal(len(theta)).Apply(c.step, c.scale, theta)
	weights, means, factors := c.split(c.step)
	for k, v := range weights {
		p.LogWeight[k] = c.anchor.LogWeight[k] + v
	}
	c.logTotal = logSoftmax(p.LogWeight)
	c.jacobian = c.total * (c.logTotal - math.Expm1(c.logTotal))
	for k := range p.K {
		c.shape.Solve(p.MeanOf(k), c.anchor.FactorOf(k), part(means, k, p.K))
		linalg.AddScaled(p.MeanOf(k), 1, c.anchor.MeanOf(k))
		if k >= c.groups {
			copy(p.FactorOf(k), p.FactorOf(0))
			continue
		}
		u := part(c.u, k, c.groups)
		c.jacobian += c.shape.spread(u, part(factors, k, c.groups))
		c.shape.LowerProduct(p.FactorOf(k), u, c.anchor.FactorOf(k))
	}
	p.Refresh()
}

// Locate implements Coordinates.
func (c *Whitened) Locate(theta []float64, p *Params) {
	weights, means, factors := c.split(theta)
	linalg.Subtract(weights, p.LogWeight, c.anchor.LogWeight)
	shift, u, packed := make([]float64, p.D), slices.Clone(c.matrix), make([]float64, c.shape.PackedLen())
	for k := range p.K {
		linalg.Subtract(shift, p.MeanOf(k), c.anchor.MeanOf(k))
		c.shape.Apply(part(means, k, p.K), c.anchor.FactorOf(k), shift)
	}
	for i := range c.groups {
		c.shape.Invert(c.matrix, c.anchor.FactorOf(i))
		c.shape.LowerProduct(u, p.FactorOf(i), c.matrix)
		for j := 0; j < len(u); j += c.shape.Stride() {
			u[j] = math.Log(u[j])
		}
		c.shape.Pack(packed, u)
		copy(part(factors, i, c.groups), packed)
	}
	linalg.Diagonal(len(theta)).Solve(theta, c.scale, theta)
}

// Relocate is Locate, but keeps the free direction of the theta last placed.
func (c *Whitened) Relocate(theta []float64, p *Params) {
	c.Locate(theta, p)
	for k := range p.LogWeight {
		theta[k] += c.logTotal / c.scale[k]
	}
}

// Pull implements Coordinates.
func (c *Whitened) Pull(out []float64, g *Gradient) float64 {
	weights, means, factors := c.split(out)
	g.byLogits(weights)
	for k, logWeight := range g.params.LogWeight {
		weights[k] -= g.priors * c.total * math.Expm1(c.logTotal) * math.Exp(logWeight)
	}
	for k := range c.anchor.K {
		c.shape.SolveT(part(means, k, c.anchor.K), c.anchor.FactorOf(k), part(g.mean, k, c.anchor.K))
	}
	for i := range c.groups {
		c.shape.LowerProduct(c.matrix, g.byFactor(i), part(c.transposed, i, c.groups))
		c.shape.gather(part(factors, i, c.groups), c.matrix, part(c.u, i, c.groups), g.priors)
	}
	linalg.Diagonal(len(out)).Apply(out, c.scale, out)
	return g.priors * c.jacobian
}
