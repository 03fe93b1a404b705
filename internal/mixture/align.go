package mixture

import (
	"math"

	"github.com/mixwell-go/mixwell/internal/linalg"
)

// An Aligner undoes label switching. It gives a draw's components the labels
// under which they best explain the anchor's memberships (Stephens 2000), which
// needs only the moments of the anchor's clusters. It serves one goroutine.
type Aligner struct {
	shape      Shape
	anchor     *Params
	covariance []float64
	identity   []int
	cost       []float64
	precision  []float64
	x, y       []float64
}

// NewAligner aligns draws with the anchor.
func NewAligner(shape Shape, anchor *Params) *Aligner {
	k := anchor.K
	a := &Aligner{shape: shape, anchor: anchor, covariance: make([]float64, k*shape.Size()), identity: make([]int, k),
		cost: make([]float64, k*k), precision: make([]float64, shape.Size()), x: make([]float64, anchor.D), y: make([]float64, anchor.D)}
	for c := range k {
		a.identity[c] = c
		shape.Covariance(part(a.covariance, c, k), anchor.FactorOf(c))
	}
	return a
}

// Order gives, for each of the anchor's clusters, the component of p that stands for it.
func (a *Aligner) Order(p *Params) []int {
	if a.inPlace(p) {
		return a.identity
	}
	for c := range p.K {
		a.shape.Precision(a.precision, p.FactorOf(c))
		for k := range p.K {
			square := a.square(p, c, a.anchor.MeanOf(k)) + linalg.Dot(a.precision, part(a.covariance, k, p.K))
			cost := math.Exp(a.anchor.LogWeight[k]) * (square/2 - p.Offset[c])
			if !(math.Abs(cost) < 1e100) {
				return a.identity
			}
			a.cost[k*p.K+c] = cost
		}
	}
	return Assign(a.cost, p.K)
}

func (a *Aligner) square(p *Params, k int, point []float64) float64 {
	linalg.Subtract(a.x, point, p.MeanOf(k))
	a.shape.Apply(a.y, p.FactorOf(k), a.x)
	return linalg.Dot(a.y, a.y)
}

// reshaped is how far, on average, component k's precision has stretched the anchor's cluster.
func (a *Aligner) reshaped(p *Params, k int) float64 {
	a.shape.Precision(a.precision, p.FactorOf(k))
	return math.Abs(linalg.Dot(a.precision, part(a.covariance, k, p.K))/float64(p.D) - 1)
}

// inPlace reports that all components but one have barely left their own cluster, so none can have swapped.
func (a *Aligner) inPlace(p *Params) bool {
	const near = 0.25
	moved := 0
	for k := range p.K {
		if a.square(a.anchor, k, p.MeanOf(k)) > near*near || math.Abs(p.Offset[k]-a.anchor.Offset[k]) > near || a.reshaped(p, k) > near {
			moved++
		}
	}
	return moved < 2
}
