package mcmc_test

import (
	"math"
	"testing"

	"github.com/mixwell-go/mixwell/mcmc"
)

func asDraws(trace [][]float64) [][][]float64 {
	draws := make([][][]float64, len(trace))
	for i, chain := range trace {
		for _, x := range chain {
			draws[i] = append(draws[i], []float64{x})
		}
	}
	return draws
}

func TestDiagnosticsMatchArviZ(t *testing.T) {
	var file struct {
		Cases []struct {
			Name                   string
			Trace                  [][]float64
			RHat, Bulk, Tail, MCSE float64
			Quantiles              []float64
		}
	}
	readJSON(t, "testdata/diagnostics.json", &file)
	if len(file.Cases) == 0 {
		t.Fatal("no cases")
	}
	for _, c := range file.Cases {
		summaries, err := mcmc.Summarize(asDraws(c.Trace))
		tail, tailErr := mcmc.TailESS(c.Trace)
		mcse, mcseErr := mcmc.MCSE(c.Trace)
		if err != nil || tailErr != nil || mcseErr != nil {
			t.Fatal(err, tailErr, mcseErr)
		}
		s := summaries[0]
		got := []float64{s.RHat, s.ESS, tail, mcse, s.Lower, s.Upper}
		if want := append([]float64{c.RHat, c.Bulk, c.Tail, c.MCSE}, c.Quantiles...); !sameTo(got, want, 1e-8) {
			t.Errorf("%s:\n got %v\nwant %v", c.Name, got, want)
		}
	}
}

func TestDegenerateDraws(t *testing.T) {
	summarize := func(trace ...[]float64) mcmc.Summary {
		s, err := mcmc.Summarize(asDraws(trace))
		if err != nil {
			t.Fatal(err)
		}
		return s[0]
	}
	if s := summarize([]float64{1, 1, 1, 1}); s != (mcmc.Summary{Mean: 1, Lower: 1, Upper: 1, Constant: true}) {
		t.Errorf("constant: %+v", s)
	}
	if s := summarize([]float64{1, 1, 1, 1}, []float64{2, 2, 2, 2}); s.Constant || !(s.RHat > 100) || math.IsInf(s.RHat, 0) {
		t.Errorf("stuck apart: %+v", s)
	}
	for _, unit := range []float64{1e-200, 1e200} {
		if s := summarize([]float64{unit, 3 * unit, 3 * unit, 3 * unit}); math.Abs(s.SD/unit-1) > 1e-12 {
			t.Errorf("unit %g: %+v", unit, s)
		}
	}
	for _, trace := range [][][]float64{nil, {{1, 2, 3}}, {{1, 2, 3, 4}, {1, 2, 3}}, {{1, 2, 3, math.NaN()}}} {
		_, err := mcmc.Summarize(asDraws(trace))
		_, tailErr := mcmc.TailESS(trace)
		if err == nil || tailErr == nil {
			t.Errorf("%v was accepted", trace)
		}
	}
}
