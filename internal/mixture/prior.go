package mixture

import (
	"math"

	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// DefaultConcentration is the Dirichlet prior's default: enough to keep a small cluster's weight off zero.
const DefaultConcentration = 2

// A Prior is the model before it sees rows. It is not changed once in use:
// methods that learn return a copy.
type Prior struct {
	Shape      Shape
	Background *tile.Box
	// Floor is each column's least variance, given the other columns.
	Floor []float64

	// Concentration and Means have one entry for all clusters, or one for each.
	Concentration []float64
	Means         []MeanPrior
	// Shared is the default prior on covariances. Spread, if set, replaces it.
	Shared Shared
	Spread SpreadPrior

	// Ridge is the scatter, by covariance and column, that holds sampled variances at the floor.
	Ridge []float64
}

// NewPrior returns default priors for a table of about these means and variances.
func NewPrior(shape Shape, mean, variance, floor []float64, background *tile.Box) *Prior {
	p := &Prior{Shape: shape, Background: background, Floor: floor, Concentration: []float64{DefaultConcentration}}
	shape.project(p.Floor)
	scale := make([]float64, shape.Size())
	for j, v := range variance {
		scale[j*shape.Stride()] = max(v, floor[j])
	}
	shape.project(scale)
	p.Shared = newShared(shape, scale)
	p.Means = []MeanPrior{{Centre: mean, Factor: p.Shared.Factor, Freedom: meanFreedom}}
	return p
}

// meanFreedom gives the default prior on means tails heavy enough to leave a small, far cluster where it is.
const meanFreedom = 4

// WithMeansLike returns the prior with cluster means spread like the rows of a one-cluster fit.
func (p Prior) WithMeansLike(table *Params) *Prior {
	p.Means = []MeanPrior{{Centre: table.MeanOf(0), Factor: table.FactorOf(0), Freedom: meanFreedom}}
	return &p
}

// WithShape returns the prior for the tied or untied variant of its shape.
func (p Prior) WithShape(shape Shape) *Prior {
	p.Shape = shape
	return &p
}

// ConcentrationOf is the Dirichlet parameter of class k of a mixture of that many clusters.
func (p *Prior) ConcentrationOf(k, clusters int) float64 {
	if k == clusters {
		return 1
	}
	return p.Concentration[k%len(p.Concentration)]
}

func (p *Prior) mean(k int) *MeanPrior { return &p.Means[k%len(p.Means)] }

func (p *Prior) spread() SpreadPrior {
	if p.Spread != nil {
		return p.Spread
	}
	return &p.Shared
}

// A MeanPrior is a Student t distribution, or a Normal one when Freedom is 0.
type MeanPrior struct {
	Centre  []float64
	Factor  []float64
	Freedom float64
}

// logDensity also returns the weight of the Normal distribution that has the
// same gradient at mean. It leaves Factor·(mean − Centre) in whitened.
func (m *MeanPrior) logDensity(form linalg.Form, mean, whitened, scratch []float64) (logDensity, weight float64) {
	linalg.Subtract(scratch, mean, m.Centre)
	form.Apply(whitened, m.Factor, scratch)
	square := linalg.Dot(whitened, whitened)
	if m.Freedom == 0 {
		return -square / 2, 1
	}
	power := m.Freedom + float64(len(mean))
	return -power / 2 * math.Log1p(square/m.Freedom), power / (m.Freedom + square)
}

// logNormaliser is the constant that logDensity leaves out.
func (m *MeanPrior) logNormaliser(form linalg.Form) float64 {
	d, logDet := float64(form.Dim()), linalg.LogDet(form, m.Factor)
	if m.Freedom == 0 {
		return logDet - d*tile.HalfLog2Pi
	}
	return logDet + lgamma((m.Freedom+d)/2) - lgamma(m.Freedom/2) - d/2*math.Log(m.Freedom*math.Pi)
}

// Affinity is the log prior of a cluster's weight and mean were it cluster k, up to a constant.
func (p *Prior) Affinity(k int, c Cluster) float64 {
	return p.MeanLogDensity(k, c.Mean) + p.Concentration[k%len(p.Concentration)]*math.Log(c.Rows)
}
