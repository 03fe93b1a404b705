package mcmc

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mixwell-go/mixwell/internal/kernel"
)

// A metric is a preconditioner G = L·Lᵀ with L = diag(Scale)·B, where B
// stretches the orthonormal Basis vectors and leaves other directions alone.
// This one form covers the diagonal, low-rank and dense cases. Samplers move
// in the whitened coordinates L⁻¹θ.
type metric struct {
	Scale   []float64
	Basis   [][]float64
	Stretch []float64
}

func identityMetric(dim int) *metric { return &metric{Scale: filled(dim, 1)} }

func (m *metric) add(direction []float64, stretch float64) {
	m.Basis = append(m.Basis, direction)
	m.Stretch = append(m.Stretch, stretch)
}

func (m *metric) stretch(x []float64) {
	for k, u := range m.Basis {
		kernel.AddScaled(x, (m.Stretch[k]-1)*kernel.Dot(u, x), u)
	}
}

func (m *metric) unstretch(x []float64) {
	for k, u := range m.Basis {
		kernel.AddScaled(x, (1/m.Stretch[k]-1)*kernel.Dot(u, x), u)
	}
}

// whitenGradient sets dst = Lᵀ·grad.
func (m *metric) whitenGradient(dst, grad []float64) {
	floats.MulTo(dst, m.Scale, grad)
	m.stretch(dst)
}

// displace adds L·move to theta and destroys move.
func (m *metric) displace(theta, move []float64) {
	m.stretch(move)
	for i, s := range m.Scale {
		theta[i] += s * move[i]
	}
}

// offset returns the new point theta + length·L·direction.
func (m *metric) offset(theta []float64, length float64, direction []float64) []float64 {
	point := cloneVector(theta)
	m.displace(point, floats.ScaleTo(newVector(len(theta)), length, direction))
	return point
}

// whiten replaces x by L⁻¹·x.
func (m *metric) whiten(x []float64) {
	floats.Div(x, m.Scale)
	m.unstretch(x)
}

// diagonal returns the diagonal of G raised to a power of 1 or -1.
func (m *metric) diagonal(power float64) []float64 {
	d := filled(len(m.Scale), 1)
	for k, u := range m.Basis {
		excess := math.Pow(m.Stretch[k], 2*power) - 1
		for i := range d {
			d[i] += excess * u[i] * u[i]
		}
	}
	for i, s := range m.Scale {
		d[i] *= math.Pow(s*s, power)
	}
	return d
}

// stiffestUnder returns the largest curvature, in m's whitened coordinates, of
// a Gaussian with the given covariance. It uses power iteration.
func (m *metric) stiffestUnder(covariance *metric, rng *rand.Rand) float64 {
	x, y := newVector(len(m.Scale)), newVector(len(m.Scale))
	fillNormal(x, rng)
	for range 40 {
		floats.Scale(1/math.Sqrt(squaredNorm(x)), x)
		clear(y)
		m.displace(y, x)
		covariance.whiten(y)
		covariance.unstretch(y)
		floats.Div(y, covariance.Scale)
		m.whitenGradient(x, y)
	}
	return math.Sqrt(squaredNorm(x))
}

// eigen returns a symmetric matrix's eigenvalues, ascending, and its
// eigenvectors as columns.
func eigen(a mat.Symmetric) ([]float64, *mat.Dense, error) {
	var e mat.EigenSym
	if !finite(mat.Norm(a, 1)) || !e.Factorize(a, true) {
		return nil, nil, errors.New("mcmc: the posterior's spread or curvature is not finite; check that it is proper and that its gradient is right")
	}
	var vectors mat.Dense
	e.VectorsTo(&vectors)
	return e.Values(nil), &vectors, nil
}

// combine returns the sum of the basis vectors weighted by one column.
func combine(basis [][]float64, weights *mat.Dense, column int) []float64 {
	x := newVector(len(basis[0]))
	for j, u := range basis {
		floats.AddScaled(x, weights.At(j, column), u)
	}
	return x
}

func unitVectors(dim int) [][]float64 {
	basis := newVectors(dim, dim)
	for i := range basis {
		basis[i][i] = 1
	}
	return basis
}
