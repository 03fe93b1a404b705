package mcmc_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mixwell-go/mixwell/mcmc"
	"gonum.org/v1/gonum/mathext"
)

var samplers = []mcmc.Sampler{mcmc.PSGLD, mcmc.SGLD, mcmc.SGHMC, mcmc.HMC, mcmc.NUTS}

func targetESS() float64 {
	if testing.Short() {
		return 400
	}
	return 3000
}

func TestEverySamplerRecoversRegression(t *testing.T) {
	model := newRegression(1000, 3, 1)
	means, sds, _ := model.truth(t)
	for _, sampler := range samplers {
		for _, gradient := range []mcmc.Gradient{mcmc.ExactGradient, mcmc.ControlVariates, mcmc.RefreshedAnchor} {
			if sampler >= mcmc.HMC && gradient != mcmc.ExactGradient {
				continue
			}
			t.Run(fmt.Sprint(sampler, "/", gradient), func(t *testing.T) {
				r := run(t, model.posterior(), mcmc.Options{Sampler: sampler, Gradient: gradient, MinESS: targetESS()})
				checkMoments(t, r, means, sds)
				if r.Exact != (gradient == mcmc.ExactGradient) || len(r.Warnings) > 0 {
					t.Errorf("exact %v, warnings %v", r.Exact, r.Warnings)
				}
			})
		}
	}
}

func TestSlowDirectionsInManyDimensions(t *testing.T) {
	model := newSpiked(300, 0.1, 0.003, 0.02, 0.02, 0.02, 0.3, 6)
	means, sds := model.truth()
	for name, c := range map[string]struct {
		options   mcmc.Options
		gradients int
	}{
		"minibatch": {mcmc.Options{}, 5000},
		"momentum":  {mcmc.Options{Sampler: mcmc.SGHMC}, 5000},
		"exact":     {mcmc.Options{Gradient: mcmc.ExactGradient}, 12000},
		"nuts":      {mcmc.Options{Sampler: mcmc.NUTS}, 30000},
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, model.posterior(), c.options)
			checkMoments(t, r, means, sds)
			// A missed slow direction would cost 50 times as many.
			if r.Gradients > c.gradients {
				t.Errorf("%d gradients, want at most %d", r.Gradients, c.gradients)
			}
		})
	}
}

// logGammas has the shape of the log weights of nearly empty clusters: a long
// left tail and a wall on the right.
func logGammas(shapes []float64) (p mcmc.Posterior, means, sds []float64) {
	for _, a := range shapes {
		means, sds = append(means, mathext.Digamma(a)), append(sds, math.Sqrt(mathext.Zeta(2, a)))
	}
	return targetPosterior(make([]float64, len(shapes)), func(grad, theta []float64) (value float64) {
		for i, x := range theta {
			e := math.Exp(x)
			grad[i] = shapes[i] - e
			value += shapes[i]*x - e
		}
		return value
	}), means, sds
}

func TestSkewedTarget(t *testing.T) {
	for _, copies := range []int{1, 25} {
		p, means, sds := logGammas(slices.Repeat([]float64{0.5, 1, 3, 50}, copies))
		for _, sampler := range []mcmc.Sampler{mcmc.PSGLD, mcmc.HMC, mcmc.NUTS} {
			t.Run(fmt.Sprint(sampler, "/", len(means)), func(t *testing.T) {
				checkMoments(t, run(t, p, mcmc.Options{Sampler: sampler, MinESS: targetESS()}), means, sds)
			})
		}
	}
}
