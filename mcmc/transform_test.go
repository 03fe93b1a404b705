package mcmc_test

import (
	"math"
	"strings"
	"testing"

	"github.com/mixwell-go/mixwell/mcmc"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func normals(n int, seed uint64) []float64 {
	x, rng := make([]float64, n), newRand(seed)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

// packedProduct replaces a packed 3×3 factor L by the lower triangle of L·Lᵀ.
func packedProduct(l []float64) {
	copy(l, []float64{
		l[0] * l[0],
		l[1] * l[0], l[1]*l[1] + l[2]*l[2],
		l[3] * l[0], l[3]*l[1] + l[4]*l[2], l[3]*l[3] + l[4]*l[4] + l[5]*l[5],
	})
}

func TestTransforms(t *testing.T) {
	const free = 6
	for name, c := range map[string]struct {
		mcmc.Transform
		size int
	}{
		"positive": {mcmc.Positive{}, free}, "simplex": {mcmc.Simplex{}, free + 1},
		"factor": {mcmc.Cholesky{}, free}, "product": {mcmc.Cholesky{Product: true}, free},
	} {
		t.Run(name, func(t *testing.T) {
			theta, weights := normals(free, 1), normals(c.size, 2)
			value, back := make([]float64, c.size), make([]float64, free)
			c.Constrain(value, theta)
			if err := c.Unconstrain(back, value); err != nil || !floats.EqualApprox(back, theta, 1e-12) {
				t.Errorf("round trip gave %v, %v; want %v", back, err, theta)
			}
			if value[0] = -1; c.Unconstrain(back, value) == nil {
				t.Error("a negative entry was accepted")
			}

			jacobian := mat.NewDense(free, free, nil)
			fd.Jacobian(jacobian, func(y, x []float64) {
				c.Constrain(value, x)
				if name == "product" {
					packedProduct(value)
				}
				copy(y, value)
			}, theta, &fd.JacobianSettings{Formula: fd.Central})
			want, _ := mat.LogDet(jacobian)
			if got := c.LogJacobian(back, theta); math.Abs(got-want) > 1e-6 {
				t.Errorf("log Jacobian %g, want %g", got, want)
			}

			if err := mcmc.CheckGradient(mcmc.TargetFunc(func(grad, x []float64) float64 {
				c.Constrain(value, x)
				c.Chain(grad, value, weights)
				return floats.Dot(value, weights) + c.LogJacobian(grad, x)
			}), theta); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestCheckGradient(t *testing.T) {
	for _, scale := range []float64{1e-5, 1, 1e5} {
		for _, factor := range []float64{1, 1.001, -1, 0, math.NaN()} {
			err := mcmc.CheckGradient(mcmc.TargetFunc(func(grad, x []float64) float64 {
				grad[0], grad[1] = -x[0], factor*math.Cos(x[1]/scale)/scale
				return 1000 - x[0]*x[0]/2 + math.Sin(x[1]/scale)
			}), []float64{0, 0.3 * scale})
			if (err == nil) != (factor == 1) || err != nil && !strings.Contains(err.Error(), "parameter 1") {
				t.Errorf("scale %g, gradient times %g: %v", scale, factor, err)
			}
		}
	}
}
