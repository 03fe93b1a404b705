package main

import (
	"math"
	"testing"
)

func TestBothSamplersFindTheTruth(t *testing.T) {
	hmc, psgld := posterior("hmc"), posterior("psgld")
	for i, e := range hmc {
		centre := 2 * float64(i/6-1)
		truth := []float64{1.0 / 3, centre, centre, 0.49, 0, 0.49}[i%6]
		if math.Abs(e.Mean-truth) > 3.5*e.SD || math.Abs(psgld[i].Mean-e.Mean) > 0.1*e.SD || math.Abs(psgld[i].SD/e.SD-1) > 0.08 {
			t.Errorf("estimate %d: the truth is %g, HMC gives %+v and pSGLD %+v", i, truth, e, psgld[i])
		}
	}
}
