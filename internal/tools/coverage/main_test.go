package main

import (
	"math"
	"testing"
)

func TestIntervalsCoverTheTruth(t *testing.T) {
	for _, size := range [][2]int{{500, 2}, {20_000, 4}} {
		c, err := measure(50, size[0], size[1])
		if err != nil {
			t.Fatal(err)
		}
		for name, got := range map[string]tally{"weights": c.weights, "means": c.means, "sds": c.sds} {
			// Three binomial standard errors, with a table's intervals counted as two thirds independent.
			if tolerance := 3 * math.Sqrt(95*5/(got.all/1.5)); math.Abs(got.percent()-95) > tolerance {
				t.Errorf("%d rows: %.1f%% of the %s are covered, want 95 within %.1f", size[0], got.percent(), name, tolerance)
			}
		}
	}
}
