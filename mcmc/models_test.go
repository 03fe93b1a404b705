package mcmc_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mixwell-go/mixwell/mcmc"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func run(tb testing.TB, p mcmc.Posterior, o mcmc.Options) *mcmc.Result {
	tb.Helper()
	r, err := mcmc.Run(tb.Context(), p, o)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Logf("exact %v, step %.3g, batch %d, burn-in %d, %d draws thinned by %d, acceptance %.2f, %d divergences, %d gradients, widening %.3f, R-hat %.3f, ESS %.0f",
		r.Exact, r.StepSize, r.BatchSize, r.Burnin, len(r.Draws[0]), r.Thin, r.Acceptance, r.Divergences, r.Gradients, r.Widening, r.MaxRHat, r.MinESS)
	return r
}

// checkMoments allows 4.5 Monte Carlo errors, and on minibatches the 4% by
// which the tuning lets their noise widen a standard deviation.
func checkMoments(t *testing.T, r *mcmc.Result, means, sds []float64) {
	t.Helper()
	if !r.Converged {
		t.Errorf("not converged: %v", r.Warnings)
	}
	for i, s := range r.Summaries {
		if z := (s.Mean - means[i]) / sds[i] * math.Sqrt(s.ESS); !(math.Abs(z) < 4.5) {
			t.Errorf("quantity %d: mean %g, want %g: %.1f errors apart", i, s.Mean, means[i], z)
		}
		squares := r.Trace(i)
		for _, chain := range squares {
			floats.AddConst(-s.Mean, chain)
			floats.Mul(chain, chain)
		}
		varianceError, err := mcmc.MCSE(squares)
		if err != nil {
			t.Fatal(err)
		}
		tolerance, allowance := 4.5*varianceError/(2*s.SD*s.SD), 0.04
		if r.Exact {
			allowance = 0
		}
		if excess := s.SD/sds[i] - 1; !(excess > -tolerance && excess < tolerance+allowance) {
			t.Errorf("quantity %d: sd %g, want %g within %.3f", i, s.SD, sds[i], tolerance)
		}
	}
}

func targetPosterior(start []float64, f mcmc.TargetFunc) mcmc.Posterior {
	return mcmc.Posterior{Start: start, NewTarget: func() mcmc.Target { return f }}
}

func independentNormals(means, sds []float64) mcmc.Posterior {
	return targetPosterior(make([]float64, len(sds)), func(grad, theta []float64) (value float64) {
		for i, x := range theta {
			z := (x - means[i]) / sds[i]
			grad[i] = -z / sds[i]
			value -= z * z / 2
		}
		return value
	})
}

// regression is linear regression with unit noise and a flat prior, whose
// posterior is known exactly.
type regression struct {
	x *mat.Dense
	y []float64
}

// newRegression has an intercept and predictors centred on offset.
func newRegression(rows, dim int, offset float64) regression {
	rng := newRand(7)
	m := regression{mat.NewDense(rows, dim, nil), make([]float64, rows)}
	for i := range rows {
		x := m.x.RawRowView(i)
		x[0], m.y[i] = 1, 2+rng.NormFloat64()
		for j := 1; j < dim; j++ {
			x[j] = offset + rng.NormFloat64()
			m.y[i] += float64(j) * x[j]
		}
	}
	return m
}

func (regression) LogPrior(_, _ []float64) float64 { return 0 }

func (m regression) LogLikelihood(grad, theta []float64, rows []int) (value float64) {
	for _, i := range rows {
		x, residual := m.x.RawRowView(i), m.y[i]
		for j, v := range x {
			residual -= v * theta[j]
		}
		for j, v := range x {
			grad[j] += residual * v
		}
		value -= residual * residual / 2
	}
	return value
}

func (m regression) posterior() mcmc.Posterior {
	rows, dim := m.x.Dims()
	return mcmc.Posterior{Start: make([]float64, dim), Rows: rows, NewRowModel: func() mcmc.RowModel { return m }}
}

func (m regression) truth(t *testing.T) (means, sds []float64, covariance *mat.SymDense) {
	t.Helper()
	var precision mat.SymDense
	var factor mat.Cholesky
	var mean mat.VecDense
	precision.SymOuterK(1, m.x.T())
	covariance = &mat.SymDense{}
	if !factor.Factorize(&precision) || factor.InverseTo(covariance) != nil || mean.SolveVec(m.x, mat.NewVecDense(len(m.y), m.y)) != nil {
		t.Fatal("singular design")
	}
	for i := range mean.Len() {
		sds = append(sds, math.Sqrt(covariance.At(i, i)))
	}
	return mean.RawVector().Data, sds, covariance
}

// spiked is a Gaussian whose curvature is 1 except along a few directions. Its
// estimator perturbs the Hessian at random, as control variates do.
type spiked struct {
	directions [][]float64
	curvatures []float64
	noise      float64
}

func newSpiked(dim int, noise float64, curvatures ...float64) spiked {
	rng, s := newRand(3), spiked{curvatures: curvatures, noise: noise}
	for range curvatures {
		u := make([]float64, dim)
		for i := range u {
			u[i] = rng.NormFloat64()
		}
		for _, v := range s.directions {
			floats.AddScaled(u, -floats.Dot(u, v), v)
		}
		floats.Scale(1/floats.Norm(u, 2), u)
		s.directions = append(s.directions, u)
	}
	return s
}

func (s spiked) LogDensity(grad, theta []float64) float64 {
	floats.ScaleTo(grad, -1, theta)
	for k, u := range s.directions {
		floats.AddScaled(grad, (1-s.curvatures[k])*floats.Dot(u, theta), u)
	}
	return floats.Dot(grad, theta) / 2
}

func (s spiked) Estimate(grad, theta []float64, batch int, rng *rand.Rand) {
	s.LogDensity(grad, theta)
	sd := math.Sqrt(s.noise / float64(batch))
	for i := range grad {
		grad[i] += sd * rng.NormFloat64() * theta[i]
	}
}

func (s spiked) posterior() mcmc.Posterior {
	return mcmc.Posterior{
		Start: make([]float64, len(s.directions[0])), Whitened: true, Rows: 1_000_000,
		NewTarget: func() mcmc.Target { return s }, Costs: mcmc.Costs{MinBatch: 128, Step: 200},
	}
}

func (s spiked) truth() (means, sds []float64) {
	for i := range s.directions[0] {
		variance := 1.0
		for k, u := range s.directions {
			variance += (1/s.curvatures[k] - 1) * u[i] * u[i]
		}
		means, sds = append(means, 0), append(sds, math.Sqrt(variance))
	}
	return means, sds
}
