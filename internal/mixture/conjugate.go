package mixture

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell-go/mixwell/internal/linalg"
)

// Conjugate reports that each cluster has a full precision of its own, whose prior is Wishart given its volume.
func (p *Prior) Conjugate() bool {
	_, wishart := p.Spread.(Wishart)
	return p.Shape.Dense() && p.Shape.Groups(2) == 2 && (wishart || p.Spread == nil)
}

// DrawWishart draws cluster k's volume given its precision, writes the scatter
// of the Wishart prior that goes with that volume, and returns its degrees of freedom.
func (p *Prior) DrawWishart(scatter []float64, params *Params, k int, rng *rand.Rand) (freedom float64) {
	if wishart, ok := p.Spread.(Wishart); ok {
		freedom = wishart.Rows
		copy(scatter, wishart.Scatter)
	} else {
		p.Shape.Precision(scatter, params.FactorOf(k))
		power, rate := p.Shared.volumeGiven(params.D, scatter)
		freedom = p.Shared.Rows
		linalg.Scale(scatter, freedom*distuv.Gamma{Alpha: power, Beta: rate, Src: rng}.Rand(), p.Shared.Scale)
	}
	for j, ridge := range part(p.Ridge, k, params.K) {
		scatter[j*p.Shape.Stride()] += ridge
	}
	return freedom
}

// MeanLogDensity is the log prior of cluster k's mean, up to a constant.
func (p *Prior) MeanLogDensity(k int, mean []float64) float64 {
	logDensity, _ := p.mean(k).logDensity(p.Shape, mean, make([]float64, len(mean)), make([]float64, len(mean)))
	return logDensity
}
