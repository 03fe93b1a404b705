package tile

import (
	"math"
	"math/rand/v2"

	"github.com/mixwell-go/mixwell/internal/kernel"
	"github.com/mixwell-go/mixwell/internal/linalg"
)

// A Density is a mixture as the kernel takes it. Offset holds each cluster's
// log weight plus the log normaliser of its Gaussian.
type Density struct {
	kernel.Components
	Background       *Box // the outlier class, or nil
	BackgroundOffset float64
}

// Classes counts the clusters and the outlier class.
func (p *Density) Classes() int {
	if p.Background != nil {
		return p.K + 1
	}
	return p.K
}

// Form is the storage of the density's factors.
func (p *Density) Form() linalg.Form {
	if p.Dense {
		return linalg.Dense(p.D)
	}
	return linalg.Diagonal(p.D)
}

// MeanOf is cluster k's mean.
func (p *Density) MeanOf(k int) []float64 { return p.Mean[k*p.D : (k+1)*p.D] }

// FactorOf is cluster k's precision factor.
func (p *Density) FactorOf(k int) []float64 {
	size := len(p.Factor) / p.K
	return p.Factor[k*size : (k+1)*size]
}

// A Box is the outlier class: in each column, flat between two bounds, with
// tails that fall as the inverse square of the distance beyond them.
type Box struct{ Low, High []float64 }

// boxTail is the mass in each tail relative to the flat part.
const boxTail = 0.05

// logHeight is the log density of the flat part of column j.
func (b *Box) logHeight(j int) float64 {
	return -math.Log((b.High[j] - b.Low[j]) * (1 + 2*boxTail))
}

// logTail is how far the log density at x falls below the flat part's.
func (b *Box) logTail(j int, x float64) float64 {
	return -2 * math.Log1p(max(0, b.Low[j]-x, x-b.High[j])/(boxTail*(b.High[j]-b.Low[j])))
}

func (b *Box) logDensity(out []float64, t *Tile, offset float64) {
	for j := range b.Low {
		offset += b.logHeight(j)
	}
	for i := range out {
		out[i] = offset
	}
	for j, low := range b.Low {
		high := b.High[j]
		for i, x := range t.X[j*Rows:][:t.N] {
			if x < low || x > high {
				out[i] += b.logTail(j, x)
			}
		}
	}
	for _, gap := range t.Gaps {
		for i := range gap.Len() {
			out[gap.Row] -= b.logHeight(gap.Column(i)) + b.logTail(gap.Column(i), 0)
		}
	}
}

// Draw fills row with a random point of the class.
func (b *Box) Draw(row []float64, rng *rand.Rand) {
	for j, low := range b.Low {
		u := rng.Float64()*(1+2*boxTail) - boxTail
		if beyond := max(-u, u-1); beyond > 0 {
			u += math.Copysign(beyond*beyond/(boxTail-beyond), u)
		}
		row[j] = low + u*(b.High[j]-low)
	}
}
