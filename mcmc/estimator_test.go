package mcmc_test

import (
	"math"
	"testing"

	"github.com/mixwell-go/mixwell/mcmc"
	"gonum.org/v1/gonum/floats"
)

// shrunk adds a unit normal prior, which no estimator may scale.
type shrunk struct{ regression }

func (shrunk) LogPrior(grad, theta []float64) float64 {
	floats.ScaleTo(grad, -1, theta)
	return -floats.Dot(theta, theta) / 2
}

func TestEstimators(t *testing.T) {
	const rows, batch, epochs = 60, 10, 500
	model, anchor, theta := shrunk{newRegression(rows, 2, 0)}, []float64{2, 1}, []float64{2.1, 0.9}
	exact, grad := []float64{-theta[0], -theta[1]}, make([]float64, 2)
	for i := range rows {
		model.LogLikelihood(exact, theta, []int{i})
	}
	sds := map[mcmc.Gradient]float64{}
	for _, kind := range []mcmc.Gradient{mcmc.PlainMinibatch, mcmc.ControlVariates, mcmc.RefreshedAnchor} {
		estimator, err := mcmc.NewEstimator(model, rows, kind, anchor)
		if err != nil {
			t.Fatal(err)
		}
		var moments mcmc.Moments
		rng := newRand(1)
		for range epochs * rows / batch {
			estimator.Estimate(grad, theta, batch, rng)
			if err := moments.Add(grad); err != nil {
				t.Fatal(err)
			}
		}
		sds[kind] = math.Sqrt(moments.Variance()[0])
		tolerance := 4 * sds[kind] / math.Sqrt(float64(moments.Count()))
		if kind == mcmc.PlainMinibatch {
			tolerance = 1e-10 // whole epochs use every row equally often
		}
		if got := moments.Mean()[0]; math.Abs(got-exact[0]) > tolerance {
			t.Errorf("kind %d: mean gradient %g, want %g", kind, got, exact[0])
		}
	}
	// The anchor is a tenth of the rows' noise away, and a refreshed one is at theta.
	if sds[mcmc.ControlVariates] > sds[mcmc.PlainMinibatch]/5 || sds[mcmc.RefreshedAnchor] > sds[mcmc.ControlVariates]/5 {
		t.Errorf("noise by kind: %v", sds)
	}
}
