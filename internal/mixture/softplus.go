package mixture

import (
	"math"

	"github.com/mixwell-go/mixwell/internal/tile"
)

// Softplus coordinates are those of TensorFlow Probability's mixture example:
// logits, means, and sds through softplus, for the diagonal shape. As there,
// the priors are densities over weights and sds, used with no Jacobian.
type Softplus struct {
	k     int
	slope []float64 // of softplus at each sd last placed
}

// NewSoftplus returns coordinates for k clusters of d columns.
func NewSoftplus(k, d int) *Softplus { return &Softplus{k: k, slope: make([]float64, k*d)} }

func (c *Softplus) split(theta []float64) (logits, means, sds []float64) {
	return theta[:c.k], theta[c.k:][:len(c.slope)], theta[c.k+len(c.slope):]
}

// Dim is the length of theta.
func (c *Softplus) Dim() int { return c.k + 2*len(c.slope) }

// Place implements Coordinates.
func (c *Softplus) Place(p *Params, theta []float64) {
	logits, means, sds := c.split(theta)
	copy(p.LogWeight, logits)
	logSoftmax(p.LogWeight)
	copy(p.Mean, means)
	for i, r := range sds {
		small := math.Exp(-math.Abs(r))
		p.Factor[i] = 1 / (max(r, 0) + math.Log1p(small))
		if c.slope[i] = 1 / (1 + small); r < 0 {
			c.slope[i] *= small
		}
	}
	p.Refresh()
}

// Locate implements Coordinates.
func (c *Softplus) Locate(theta []float64, p *Params) {
	logits, means, sds := c.split(theta)
	copy(logits, p.LogWeight)
	copy(means, p.Mean)
	for i, w := range p.Factor {
		sds[i] = 1/w + math.Log(-math.Expm1(-1/w))
	}
}

// Pull implements Coordinates. It undoes the Jacobians that AddPrior counts.
func (c *Softplus) Pull(out []float64, g *Gradient) (change float64) {
	p := g.params
	logits, means, sds := c.split(out)
	addAll(g.logWeight, -g.priors)
	addAll(g.rows, g.priors)
	g.byLogits(logits)
	copy(means, g.mean)
	for k := range c.k {
		change += p.Offset[k] - 2*p.LogWeight[k] + float64(p.D)*tile.HalfLog2Pi
		for j, v := range g.byFactor(k) {
			i := k*p.D + j
			sds[i] = -v * p.Factor[i] * p.Factor[i] * c.slope[i]
		}
	}
	return g.priors * change
}
