package mcmc

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// visits holds centred draws and their gradients in whitened coordinates.
//
// The best metric makes the two equally spread (Seyboldt, Carlson and Carpenter,
// "Preconditioning Hamiltonian Monte Carlo by minimizing Fisher divergence").
// Under a Gaussian's own covariance each gradient is minus its draw, so a good
// metric is left alone however few the draws are.
type visits struct{ draws, forces [][]float64 }

// newVisits takes over the draws and their whitened gradients.
func newVisits(m *metric, draws, forces [][]float64) visits {
	for _, vectors := range [][][]float64{draws, forces} {
		mean := columnMoments(vectors).mean
		for _, x := range vectors {
			floats.Sub(x, mean)
		}
	}
	for _, x := range draws {
		m.whiten(x)
	}
	return visits{draws, forces}
}

// convert changes coordinates from one metric's to another's.
func (v visits) convert(from, to *metric) {
	ratio := floats.DivTo(newVector(len(from.Scale)), from.Scale, to.Scale)
	for k, x := range v.draws {
		from.stretch(x)
		floats.Mul(x, ratio)
		to.unstretch(x)
		from.unstretch(v.forces[k])
		floats.Div(v.forces[k], ratio)
		to.stretch(v.forces[k])
	}
}

// refit returns a better metric than old, and leaves v in its coordinates.
func (v visits) refit(old *metric, dense, diagonal bool, rng *rand.Rand) (*metric, error) {
	dim, count := len(old.Scale), float64(len(v.draws))
	scaled := &metric{Scale: cloneVector(old.Scale)}
	spread, pull := columnVariances(v.draws), columnVariances(v.forces)
	for i := range scaled.Scale {
		if ratio := spread[i] / pull[i]; positive(ratio) {
			scaled.Scale[i] *= math.Pow(clamp(ratio, 1e-6, 1e6), 0.25*count/(count+10))
		}
	}
	if diagonal {
		v.convert(old, scaled)
		return scaled, nil
	}
	var basis [][]float64
	slack := 1.05
	if dense {
		basis = unitVectors(dim)
	} else {
		slack = 1.25
		for _, u := range append(old.Basis[:len(old.Basis):len(old.Basis)], v.misfitDirections(rng)...) {
			if u = cloneVector(u); len(basis) < maxRank(dim) && orthonormalize(u, basis) {
				basis = append(basis, u)
			}
		}
	}
	v.convert(old, scaled)
	if len(basis) == 0 {
		return scaled, nil
	}
	// The old stretches act as a few more draws, which matters when there are
	// no more draws than directions.
	prior := 5 + float64(len(basis))/2
	spreads := scatter(v.draws, basis, prior, old.stretch)
	pulls := scatter(v.forces, basis, prior, old.unstretch)
	values, weights, err := balance(spreads, pulls)
	if err != nil {
		return nil, err
	}
	fitted := &metric{Scale: scaled.Scale}
	for k, value := range values {
		if stretch := math.Sqrt(max(value, 1e-12)); stretch > slack || stretch < 1/slack {
			fitted.add(combine(basis, weights, k), stretch)
		}
	}
	v.convert(scaled, fitted)
	return fitted, nil
}

// misfitDirections returns the leading principal directions of draw plus
// gradient, a sum that vanishes where the metric is right.
func (v visits) misfitDirections(rng *rand.Rand) [][]float64 {
	dim := len(v.draws[0])
	directions, misfit := newVectors(min(6, dim), dim), newVector(dim)
	for _, u := range directions {
		fillNormal(u, rng)
	}
	for range 3 {
		images := newVectors(len(directions), dim)
		for k, x := range v.draws {
			floats.AddTo(misfit, x, v.forces[k])
			for j, u := range directions {
				floats.AddScaled(images[j], floats.Dot(misfit, u), misfit)
			}
		}
		directions = nil
		for _, u := range images {
			if orthonormalize(u, directions) {
				directions = append(directions, u)
			}
		}
	}
	return directions
}

// scatter returns the sum of the vectors' outer products within a basis, plus
// prior times the square of the symmetric map root.
func scatter(vectors, basis [][]float64, prior float64, root func([]float64)) *mat.SymDense {
	projections, mapped := newVectors(len(basis), len(vectors)), make([][]float64, len(basis))
	total := mat.NewSymDense(len(basis), nil)
	for i, u := range basis {
		for k, x := range vectors {
			projections[i][k] = floats.Dot(u, x)
		}
		mapped[i] = cloneVector(u)
		root(mapped[i])
		for j := range i + 1 {
			total.SetSym(i, j, floats.Dot(projections[i], projections[j])+prior*floats.Dot(mapped[i], mapped[j]))
		}
	}
	return total
}

// balance returns the eigendecomposition of the G that solves G·B·G = A, the
// geometric mean of A and B⁻¹: with R = V·√Λ from B = R·Rᵀ, it is
// R⁻ᵀ·√(RᵀAR)·R⁻¹.
func balance(a, b *mat.SymDense) ([]float64, *mat.Dense, error) {
	values, vectors, err := eigen(b)
	if err != nil {
		return nil, nil, err
	}
	var inner, half mat.Dense
	root, inverse := powerColumns(vectors, values, 0.5), powerColumns(vectors, values, -0.5)
	inner.Product(root.T(), a, root)
	if values, vectors, err = eigen(mat.NewSymDense(len(values), inner.RawMatrix().Data)); err != nil {
		return nil, nil, err
	}
	half.Mul(inverse, powerColumns(vectors, values, 0.25))
	var g mat.SymDense
	g.SymOuterK(1, &half)
	return eigen(&g)
}

// powerColumns multiplies each eigenvector by a power of its eigenvalue.
func powerColumns(vectors *mat.Dense, values []float64, power float64) *mat.Dense {
	factors := make([]float64, len(values))
	for k, value := range values {
		factors[k] = math.Pow(max(value, 1e-15*values[len(values)-1]), power)
	}
	var scaled mat.Dense
	scaled.Apply(func(_, k int, x float64) float64 { return x * factors[k] }, vectors)
	return &scaled
}

// reach returns the largest standard deviation along a coordinate or along one
// of the metric's directions.
func (v visits) reach(m *metric) float64 {
	largest := floats.Max(columnVariances(v.draws))
	for _, u := range m.Basis {
		total := 0.0
		for _, x := range v.draws {
			along := floats.Dot(u, x)
			total += along * along
		}
		largest = max(largest, total/float64(len(v.draws)))
	}
	return math.Sqrt(largest)
}
