package mcmc

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Preconditioner is the matrix G that shapes a sampler's steps, ideally the
// posterior covariance. It is one of [RMSprop], [Diagonal], [Dense] and
// [LowRank]. Given the zero value of one of the last three, [Run] learns a
// matrix of that form and freezes it before it keeps any draw.
type Preconditioner interface {
	// metric returns nil if the matrix is yet to be learnt.
	metric(dim int) (*metric, error)
}

// RMSprop is the diagonal G = 1/√(V + Bias), where V starts at 1 and is a
// moving average of the squared gradient per row. It never stops adapting,
// which biases the draws at any step size; it serves to reproduce published
// results.
type RMSprop struct {
	// Decay is the weight of the old V. The default is 0.95.
	Decay float64
	// Bias defaults to 1e-8.
	Bias float64
	// Gamma adds the term Γ for the change of G with the parameters. It needs
	// second derivatives, which cost [Run] two more gradients per parameter.
	Gamma bool
}

func (r RMSprop) metric(dim int) (*metric, error) {
	if !(r.Decay >= 0 && r.Decay < 1) || !nonNegative(r.Bias) {
		return nil, fmt.Errorf("mcmc: RMSprop %+v needs a Decay in [0, 1) and a Bias of 0 or more", r)
	}
	return identityMetric(dim), nil
}

func (r RMSprop) withDefaults() RMSprop {
	r.Decay, r.Bias = cmp.Or(r.Decay, 0.95), cmp.Or(r.Bias, 1e-8)
	return r
}

// Diagonal is a preconditioner with the given diagonal.
type Diagonal struct{ G []float64 }

func (d Diagonal) metric(dim int) (*metric, error) {
	if d.G == nil {
		return nil, nil
	}
	if len(d.G) != dim {
		return nil, fmt.Errorf("mcmc: the preconditioner has size %d for %d parameters", len(d.G), dim)
	}
	m := identityMetric(dim)
	for i, g := range d.G {
		if !positive(g) {
			return nil, fmt.Errorf("mcmc: diagonal entry %d of the preconditioner is %g; it must be positive and finite", i, g)
		}
		m.Scale[i] = math.Sqrt(g)
	}
	return m, nil
}

// Dense is a preconditioner given as a positive definite matrix.
type Dense struct{ G mat.Symmetric }

func (d Dense) metric(dim int) (*metric, error) {
	if d.G == nil {
		return nil, nil
	}
	diagonal := make([]float64, d.G.SymmetricDim())
	for i := range diagonal {
		diagonal[i] = d.G.At(i, i)
	}
	m, err := Diagonal{diagonal}.metric(dim)
	if err != nil {
		return nil, err
	}
	correlation := mat.NewSymDense(dim, nil)
	for i := range dim {
		for j := range i + 1 {
			correlation.SetSym(i, j, d.G.At(i, j)/(m.Scale[i]*m.Scale[j]))
		}
	}
	values, vectors, err := eigen(correlation)
	if err != nil || !(values[0] > 0) {
		return nil, errors.New("mcmc: the dense preconditioner is not finite and positive definite")
	}
	for k, value := range values {
		m.add(mat.Col(nil, k, vectors), math.Sqrt(value))
	}
	return m, nil
}

// LowRank is the preconditioner √D·(I + Σₖ (Values[k] − 1)·uₖuₖᵀ)·√D, where D
// is Diagonal (by default the identity) and the uₖ are the orthonormal Vectors.
type LowRank struct {
	Diagonal []float64
	Vectors  [][]float64
	Values   []float64
}

func (l LowRank) metric(dim int) (*metric, error) {
	m, err := Diagonal{l.Diagonal}.metric(dim)
	if err != nil || len(l.Vectors)+len(l.Values) == 0 {
		return m, err
	}
	if len(l.Vectors) != len(l.Values) {
		return nil, fmt.Errorf("mcmc: the low-rank preconditioner has %d vectors and %d values", len(l.Vectors), len(l.Values))
	}
	m = cmp.Or(m, identityMetric(dim))
	for k, u := range l.Vectors {
		overlaps := func(v []float64) bool { return math.Abs(floats.Dot(u, v)) > 1e-8 }
		if len(u) != dim || !(math.Abs(squaredNorm(u)-1) < 1e-8) || slices.ContainsFunc(m.Basis, overlaps) {
			return nil, fmt.Errorf("mcmc: low-rank vector %d must have %d entries and length 1, and be orthogonal to the others", k, dim)
		}
		if !positive(l.Values[k]) {
			return nil, fmt.Errorf("mcmc: low-rank value %d is %g; it must be positive and finite", k, l.Values[k])
		}
		m.add(cloneVector(u), math.Sqrt(l.Values[k]))
	}
	return m, nil
}
