package mcmc_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/mixwell-go/mixwell/mcmc"
)

// normalRows models each value as Normal(mean, sd), with flat priors on the
// mean and the log sd.
type normalRows []float64

func (normalRows) LogPrior(_, _ []float64) float64 { return 0 }

func (data normalRows) LogLikelihood(grad, theta []float64, rows []int) (value float64) {
	sd := math.Exp(theta[1])
	for _, i := range rows {
		z := (data[i] - theta[0]) / sd
		grad[0] += z / sd
		grad[1] += z*z - 1
		value -= z*z/2 + theta[1]
	}
	return value
}

func simulatedRows() normalRows {
	data, rng := make(normalRows, 40_000), rand.New(rand.NewPCG(1, 2))
	for i := range data {
		data[i] = 5 + 2*rng.NormFloat64()
	}
	return data
}

func Example() {
	data := simulatedRows()
	result, err := mcmc.Run(context.Background(), mcmc.Posterior{
		Start:       []float64{0, 0},
		Rows:        len(data),
		NewRowModel: func() mcmc.RowModel { return data },
	}, mcmc.Options{})
	if err != nil {
		log.Fatal(err)
	}
	mean := result.Summaries[0]
	fmt.Printf("mean %.1f ± %.2f\n", mean.Mean, mean.SD)
	fmt.Println("converged:", result.Converged, "minibatches:", !result.Exact)
	// Output:
	// mean 5.0 ± 0.01
	// converged: true minibatches: true
}

// The probabilities of three outcomes seen 9, 29 and 59 times, by NUTS.
func ExampleSimplex() {
	counts := []float64{9, 29, 59}
	var simplex mcmc.Simplex
	target := mcmc.TargetFunc(func(grad, theta []float64) (value float64) {
		var p, slope [3]float64
		simplex.Constrain(p[:], theta)
		for k, n := range counts {
			value += n * math.Log(p[k])
			slope[k] = n / p[k]
		}
		simplex.Chain(grad, p[:], slope[:])
		return value + simplex.LogJacobian(grad, theta)
	})
	if err := mcmc.CheckGradient(target, []float64{0.3, -0.2}); err != nil {
		log.Fatal(err)
	}
	result, err := mcmc.Run(context.Background(), mcmc.Posterior{
		Start:       []float64{0, 0},
		NewTarget:   func() mcmc.Target { return target },
		Quantities:  3,
		NewRecorder: func(int) func(values, theta []float64) { return simplex.Constrain },
	}, mcmc.Options{Sampler: mcmc.NUTS, MinESS: 2000})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range result.Summaries {
		fmt.Printf("%.2f\n", s.Mean)
	}
	// Output:
	// 0.10
	// 0.30
	// 0.60
}

// Textbook pSGLD in a loop of your own, keeping moments in place of draws.
func ExampleLangevin() {
	data, theta := simulatedRows(), []float64{0, 0}
	estimator, err := mcmc.NewEstimator(data, len(data), mcmc.PlainMinibatch, theta)
	if err != nil {
		log.Fatal(err)
	}
	stepper, err := mcmc.NewLangevin(len(theta), mcmc.LangevinOptions{
		Schedule:       mcmc.Polynomial{Start: 1e-6, End: 1e-8, Steps: 2000},
		Preconditioner: mcmc.RMSprop{Decay: 0.99},
		Rows:           len(data),
	})
	if err != nil {
		log.Fatal(err)
	}
	var moments mcmc.Moments
	grad, rng := make([]float64, len(theta)), rand.New(rand.NewPCG(3, 4))
	for step := range 10_000 {
		estimator.Estimate(grad, theta, 100, rng)
		err := stepper.Step(theta, grad, []float64{rng.NormFloat64(), rng.NormFloat64()}, nil)
		if err == nil && step >= 2000 {
			err = moments.Add(theta)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("mean %.1f, sd %.1f\n", moments.Mean()[0], math.Exp(moments.Mean()[1]))
	// Output: mean 5.0, sd 2.0
}
