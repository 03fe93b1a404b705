// Three-blobs fits one table twice: with pSGLD as TensorFlow Probability has
// it, and with mixwell's defaults. Run it from the repository's root:
//
//	go run ./examples/three-blobs
package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"log"
	"slices"

	"github.com/mixwell-go/mixwell"
)

//go:embed data.csv
var dataCSV []byte

//go:embed tfp.json
var tfpJSON []byte

func main() {
	var tfp mixwell.Options
	if err := tfp.ReadConfig(bytes.NewReader(tfpJSON)); err != nil {
		log.Fatal(err)
	}
	theirs, ours := fit(tfp), fit(mixwell.Options{K: 3, Covariance: "diag"})
	fmt.Printf("%-10s %18s %18s\n", "", "TFP's form", "default")
	names, left := quantities(theirs)
	_, right := quantities(ours)
	for i, name := range names {
		fmt.Printf("%-10s %10.3f ±%.3f  %10.3f ±%.3f\n", name, left[i].Mean, left[i].SD, right[i].Mean, right[i].SD)
	}
	for _, warning := range theirs.Warnings {
		fmt.Println("TFP's form:", warning)
	}
}

func fit(options mixwell.Options) mixwell.Summary {
	ctx := context.Background()
	data, err := mixwell.OpenWith(ctx, mixwell.ReadOptions{Stdin: bytes.NewReader(dataCSV)}, "-")
	if err != nil {
		log.Fatal(err)
	}
	model, err := mixwell.Fit(ctx, data, options)
	if err = cmp.Or(err, data.Close()); err != nil {
		log.Fatal(err)
	}
	return model.Summary()
}

// quantities lists the weights, the means and the sds, each with the clusters from left to right.
func quantities(s mixwell.Summary) (names []string, values []mixwell.Estimate) {
	slices.SortFunc(s.Clusters, func(a, b mixwell.Cluster) int { return cmp.Compare(a.Mean[0].Mean, b.Mean[0].Mean) })
	for k, c := range s.Clusters {
		names, values = append(names, fmt.Sprint("weight ", k)), append(values, c.Weight)
	}
	for k, c := range s.Clusters {
		names, values = append(names, fmt.Sprintf("mean %d x", k), fmt.Sprintf("mean %d y", k)), append(values, c.Mean...)
	}
	for k, c := range s.Clusters {
		names, values = append(names, fmt.Sprintf("sd %d x", k), fmt.Sprintf("sd %d y", k)), append(values, c.SD...)
	}
	return names, values
}
