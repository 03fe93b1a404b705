// Hmc-mixture samples one full-covariance mixture by HMC and by pSGLD, and prints both posteriors.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/mixwell-go/mixwell"
)

func main() {
	hmc, psgld := posterior("hmc"), posterior("psgld")
	fmt.Printf("%-16s %16s %16s\n", "", "HMC", "pSGLD")
	for i, e := range hmc {
		name := []string{"weight", "mean x", "mean y", "variance x", "covariance", "variance y"}[i%6]
		fmt.Printf("%d %-14s %9.3f ±%.3f %9.3f ±%.3f\n", i/6, name, e.Mean, e.SD, psgld[i].Mean, psgld[i].SD)
	}
}

// posterior fits 1,000 points around (−2,−2), (0,0) and (2,2), and lists six estimates for each cluster.
func posterior(sampler string) (estimates []mixwell.Estimate) {
	rng, rows := rand.New(rand.NewPCG(1, 2)), make([][]float64, 1000)
	for i := range rows {
		centre := 2 * float64(i%3-1)
		rows[i] = []float64{centre + 0.7*rng.NormFloat64(), centre + 0.7*rng.NormFloat64()}
	}
	data, err := mixwell.FromRows(rows, "x", "y")
	if err != nil {
		log.Fatal(err)
	}
	model, err := mixwell.Fit(context.Background(), data, mixwell.Options{
		K: 3, Sampler: sampler, MinESS: 4000,
		Priors: mixwell.Priors{
			Dirichlet:  []float64{0.1},
			MeanCentre: [][]float64{{-1, -1}, {0, 0}, {1, 1}}, MeanSD: []float64{1},
			WishartDF: 5, WishartScale: [][]float64{{1, 0}, {0, 1}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	clusters := model.Summary().Clusters
	slices.SortFunc(clusters, func(a, b mixwell.Cluster) int { return cmp.Compare(a.Mean[0].Mean, b.Mean[0].Mean) })
	for _, c := range clusters {
		estimates = append(estimates, c.Weight, c.Mean[0], c.Mean[1], c.Covariance[0][0], c.Covariance[0][1], c.Covariance[1][1])
	}
	return estimates
}
