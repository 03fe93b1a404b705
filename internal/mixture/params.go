package mixture

import (
	"math"
	"slices"

	"github.com/mixwell-go/mixwell/internal/kernel"
	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// Params are the weights, means and covariances of a mixture, in working units.
type Params struct {
	tile.Density
	// LogWeight has the outlier class, if there is one, last.
	LogWeight []float64
}

// NewParams returns zero parameters for k clusters. background may be nil.
func NewParams(shape Shape, k int, background *tile.Box) *Params {
	d := shape.Dim()
	p := &Params{Density: tile.Density{Background: background, Components: kernel.Components{
		K: k, D: d, Dense: shape.Dense(),
		Mean: make([]float64, k*d), Factor: make([]float64, k*shape.Size()), Offset: make([]float64, k),
	}}}
	p.LogWeight = make([]float64, p.Classes())
	return p
}

// Refresh brings the kernel's offsets up to date with the weights and factors.
func (p *Params) Refresh() {
	form := p.Form()
	for k := range p.K {
		p.Offset[k] = p.LogWeight[k] + linalg.LogDet(form, p.FactorOf(k)) - float64(p.D)*tile.HalfLog2Pi
	}
	if p.Background != nil {
		p.BackgroundOffset = p.LogWeight[p.K]
	}
}

// Reorder returns a copy whose cluster k is p's cluster order[k].
func (p *Params) Reorder(shape Shape, order []int) *Params {
	q := NewParams(shape, p.K, p.Background)
	copy(q.LogWeight, p.LogWeight)
	for k, from := range order {
		q.LogWeight[k] = p.LogWeight[from]
		copy(q.MeanOf(k), p.MeanOf(from))
		copy(q.FactorOf(k), p.FactorOf(from))
	}
	q.Refresh()
	return q
}

// Distance is the Mahalanobis distance of x from cluster k.
func (p *Params) Distance(k int, x []float64) float64 {
	z, y := make([]float64, p.D), make([]float64, p.D)
	linalg.Subtract(z, x, p.MeanOf(k))
	p.Form().Apply(y, p.FactorOf(k), z)
	return math.Sqrt(linalg.Dot(y, y))
}

// logSoftmax subtracts the log of the sum of the exponentials from every value, and returns it.
func logSoftmax(values []float64) float64 {
	top, total := slices.Max(values), 0.0
	for _, v := range values {
		total += math.Exp(v - top)
	}
	logTotal := top + math.Log(total)
	for i := range values {
		values[i] -= logTotal
	}
	return logTotal
}

// Normalise scales the weights to add up to 1, and refreshes the offsets.
func (p *Params) Normalise() {
	logSoftmax(p.LogWeight)
	p.Refresh()
}
