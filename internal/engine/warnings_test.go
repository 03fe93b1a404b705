package engine

import (
	"strings"
	"testing"

	"github.com/mixwell-go/mixwell/internal/model"
	"github.com/mixwell-go/mixwell/internal/search"
	"github.com/mixwell-go/mixwell/mcmc"
)

func TestARefusedFitThatIsFarBetterIsAWarning(t *testing.T) {
	for _, c := range []struct {
		gain  float64
		halos []int
		want  string
	}{{50, nil, ""}, {5000, nil, "far from Gaussian"}, {5000, []int{0}, "a wider halo"}} {
		f := &fit{Settings: Settings{K: 1}}
		m := &model.Model{Header: model.Header{K: 1, Run: model.Run{Converged: true}}}
		found := &search.Result{Rows: 10_000, Halos: c.halos, Evidence: []search.Evidence{{K: 1, Eligible: true}, {K: 2, LogEvidence: c.gain}}}
		got := f.warnings(m, found, &anchor{}, []int{0}, &mcmc.Result{})
		if len(got) != min(1, len(c.want)) || !strings.Contains(strings.Join(got, ""), c.want) {
			t.Errorf("gain %g, halos %v: warnings %q, want %q", c.gain, c.halos, got, c.want)
		}
	}
}
