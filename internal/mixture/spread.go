package mixture

import (
	"math"

	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// A SpreadPrior is a prior on one covariance.
type SpreadPrior interface {
	// expand adds the rows (by column) and scatter that would pull on this
	// precision as the prior does, and returns the log density over the log sds
	// or, for a dense shape, the measure that linear maps leave alone.
	// logDet is that of the precision's factor.
	expand(shape Shape, rows, scatter, precision []float64, logDet float64) float64
}

// Wishart is the conjugate prior: precision ~ Wishart(Rows, Scatter⁻¹).
type Wishart struct {
	Rows    float64
	Scatter []float64
}

func (w Wishart) expand(_ Shape, rows, scatter, precision []float64, logDet float64) float64 {
	addAll(rows, w.Rows)
	linalg.AddScaled(scatter, 1, w.Scatter)
	return w.Rows*logDet - linalg.Dot(w.Scatter, precision)/2
}

// InverseGamma is a prior on each column's sd. It suits shapes that are not dense.
type InverseGamma struct {
	Shape float64
	Scale []float64
}

func (g InverseGamma) expand(shape Shape, rows, scatter, precision []float64, _ float64) (logDensity float64) {
	share := sdShare(shape)
	for j, scale := range g.Scale {
		sd := 1 / math.Sqrt(precision[j])
		rows[j] += share * g.Shape
		scatter[j] += share * scale * sd
		logDensity += g.Shape*math.Log(scale/sd) - scale/sd
	}
	return share * (logDensity - float64(len(g.Scale))*lgamma(g.Shape))
}

// HalfNormal is a prior on each column's sd. It suits shapes that are not dense.
type HalfNormal struct{ Scale []float64 }

func (h HalfNormal) expand(shape Shape, rows, scatter, precision []float64, _ float64) (logDensity float64) {
	share := sdShare(shape)
	for j, scale := range h.Scale {
		square := 1 / (precision[j] * scale * scale)
		rows[j] += share * square
		scatter[j] += share / precision[j]
		logDensity += math.Ln2 - tile.HalfLog2Pi + (math.Log(square)-square)/2
	}
	return share * logDensity
}

// sdShare counts a prior once when all columns have the same sd.
func sdShare(shape Shape) float64 { return float64(shape.Free()) / float64(shape.Dim()) }

// Shared is the default prior, by which clusters lend each other their shape
// and size: precision ~ Wishart(Rows, (Rows·v·Scale)⁻¹), where each cluster has
// a volume v ~ Gamma(Volume, Volume) of its own, which is integrated out.
type Shared struct {
	Rows   float64
	Volume float64
	Scale  []float64
	// Independence is the strength, in rows, of the pull of Scale towards a diagonal matrix.
	Independence float64
	// Factor, Inverse and LogDet (of Factor) follow from Scale.
	Factor, Inverse []float64
	LogDet          float64
}

func newShared(shape Shape, scale []float64) Shared {
	s := Shared{Rows: shape.minRows(), Volume: minVolume, Independence: shape.minRows()}
	s.setScale(shape, scale)
	return s
}

// setScale keeps the scale it has if the new one is not positive definite.
func (s *Shared) setScale(shape Shape, scale []float64) {
	factor := make([]float64, shape.Size())
	if !shape.Factor(factor, scale) {
		return
	}
	s.Scale, s.Factor, s.Inverse = scale, factor, make([]float64, shape.Size())
	shape.Precision(s.Inverse, factor)
	s.LogDet = linalg.LogDet(shape, factor)
}

// volumeGiven is the shape and rate of a volume's Gamma posterior, given the precision.
func (s *Shared) volumeGiven(d int, precision []float64) (shape, rate float64) {
	return s.Volume + s.Rows*float64(d)/2, s.Volume + s.Rows*linalg.Dot(s.Scale, precision)/2
}

func (s *Shared) expand(shape Shape, rows, scatter, precision []float64, logDet float64) float64 {
	power, rate := s.volumeGiven(shape.Dim(), precision)
	addAll(rows, s.Rows)
	linalg.AddScaled(scatter, s.Rows*power/rate, s.Scale)
	return s.Rows*logDet - power*math.Log(rate)
}

// guessVolume is the most probable log volume, were the scatter a multiple of Scale.
func (s *Shared) guessVolume(d int, rows float64, scatter []float64) float64 {
	size := max(0, linalg.Dot(s.Inverse, scatter)/float64(d))
	half := float64(d) * s.Rows / 2
	a, b, c := s.Volume*s.Rows, s.Volume*(size-s.Rows)+half*rows, (s.Volume+half)*size
	root := math.Sqrt(b*b + 4*a*c)
	if b > 0 {
		return 2 * c / (b + root)
	}
	return (root - b) / (2 * a)
}

func addAll(a []float64, v float64) {
	for i := range a {
		a[i] += v
	}
}
