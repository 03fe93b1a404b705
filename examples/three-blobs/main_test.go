package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/mixwell-go/mixwell"
)

// reference holds what TensorFlow Probability's run printed, and the posterior under its priors.
func reference(t *testing.T) (numbers map[string][]float64) {
	text, err := os.ReadFile("testdata/reference.json")
	if err == nil {
		err = json.Unmarshal(text, &numbers)
	}
	if err != nil {
		t.Fatal(err)
	}
	return numbers
}

func tfpOptions(t testing.TB) (o mixwell.Options) {
	if err := o.ReadConfig(bytes.NewReader(tfpJSON)); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestTFPFormGivesTFPsNumbersAndAWarning(t *testing.T) {
	summary, worst := fit(tfpOptions(t)), 0.0
	_, got := quantities(summary)
	for i, want := range reference(t)["printed"] {
		worst = max(worst, math.Abs(got[i].Mean-want))
	}
	if t.Logf("worst difference %.4f", worst); !(worst <= 0.015) {
		t.Error("that is over 0.015")
	}
	if !strings.Contains(strings.Join(summary.Warnings, "\n"), "minibatch noise") {
		t.Errorf("no warning of noise in %q", summary.Warnings)
	}
}

func TestDefaultGivesThePosterior(t *testing.T) {
	for _, gradient := range []string{"", "control-variates"} {
		summary, want := fit(mixwell.Options{K: 3, Covariance: "diag", MinESS: 4000, Tuning: mixwell.Tuning{Gradient: gradient}}), reference(t)
		_, got := quantities(summary)
		var worstMean, worstSD float64
		for i, sd := range want["posterior_sd"] {
			worstMean, worstSD = max(worstMean, math.Abs(got[i].Mean-want["posterior_mean"][i])/sd), max(worstSD, math.Abs(got[i].SD/sd-1))
		}
		t.Logf("gradient %q: worst mean %.2f sd, worst sd %.1f%%", gradient, worstMean, 100*worstSD)
		if !(worstMean <= 0.5 && worstSD <= 0.15) || len(summary.Warnings) > 0 {
			t.Errorf("want 0.5 sd, 15%% and no warning; the warnings are %q", summary.Warnings)
		}
	}
}

// BenchmarkTFPForm times the anchor, the 2,500 steps and their diagnostics.
func BenchmarkTFPForm(b *testing.B) {
	options := tfpOptions(b)
	options.Progress = func(stage string, _ float64) {
		if stage == "anchor" {
			b.StartTimer()
		} else if stage != "sample" {
			b.StopTimer()
		}
	}
	for range b.N {
		b.StopTimer()
		fit(options)
	}
}
