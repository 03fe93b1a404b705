// Logistic fits a Bayesian logistic regression to a million simulated rows.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/mixwell-go/mixwell/mcmc"
	"gonum.org/v1/gonum/floats"
)

// A table holds each row's predictors, negated where the outcome is 0.
type table [][5]float64

// LogPrior gives each coefficient a Normal(0, 10) prior.
func (table) LogPrior(grad, beta []float64) float64 {
	floats.ScaleTo(grad, -0.01, beta)
	return floats.Dot(grad, beta) / 2
}

func (t table) LogLikelihood(grad, beta []float64, rows []int) (value float64) {
	for _, i := range rows {
		p := logistic(floats.Dot(t[i][:], beta))
		floats.AddScaled(grad, 1-p, t[i][:])
		value += math.Log(p)
	}
	return value
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func simulate(truth []float64) table {
	data, rng := make(table, 1_000_000), rand.New(rand.NewPCG(1, 2))
	for i := range data {
		data[i] = [5]float64{1, rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
		if rng.Float64() > logistic(floats.Dot(data[i][:], truth)) {
			floats.Scale(-1, data[i][:])
		}
	}
	return data
}

func main() {
	truth := []float64{-1, 2, -0.5, 0, 0.25}
	data := simulate(truth)
	posterior := mcmc.Posterior{Start: make([]float64, 5), Rows: len(data), NewRowModel: func() mcmc.RowModel { return data }}
	result, err := mcmc.Run(context.Background(), posterior, mcmc.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for j, s := range result.Summaries {
		fmt.Printf("truth %5.2f  posterior %7.4f ± %.4f  R-hat %.3f  ESS %.0f\n", truth[j], s.Mean, s.SD, s.RHat, s.ESS)
	}
	fmt.Printf("converged %v, %d rows a step, widened %.2f times\n", result.Converged, result.BatchSize, result.Widening)
}
