package model_test

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mixwell-go/mixwell/internal/model"
)

func TestStanCSVLayout(t *testing.T) {
	const diagonal = "lp__ weight.1 weight.2 outlier_weight mean.1.1 mean.2.1 mean.1.2 mean.2.2 sd.1.1 sd.2.1 sd.1.2 sd.2.2"
	for _, c := range []struct {
		shape, names string
		spreads      []float64
		want         []float64
	}{
		{"diag", diagonal, []float64{1, 2, 1, 4, 3, 4, 9, 16}, []float64{2, 6, 20, 40}},
		{
			"full", diagonal + " covariance.1.1.1 covariance.2.1.1 covariance.1.2.1 covariance.2.2.1 covariance.1.1.2 covariance.2.1.2 covariance.1.2.2 covariance.2.2.2",
			[]float64{1, 2, 1, 0.5, 4, 3, 4, 9, -1, 16}, []float64{2, 6, 20, 40, 4, 36, 10, -20, 10, -20, 400, 1600},
		},
	} {
		draw := append([]float64{0.6, 0.3, 0.1, 1, 2, 3, 4}, c.spreads...)
		other := slices.Repeat([]float64{9}, len(draw))
		m := withDraws(model.Header{
			K: 2, Covariance: c.shape, Run: model.Run{Chains: 2}, OutlierLow: []float64{-1, -1}, OutlierHigh: []float64{1, 1},
			Columns: []model.Column{{Name: "two\nlines", Centre: 100, Scale: 2}, {Name: "y", Scale: 10}},
		}, other, other, draw, draw)
		var out strings.Builder
		reader := csv.NewReader(strings.NewReader(must(&out, m.WriteStanCSV(&out, 1)).String()))
		reader.Comment = '#'
		lines := must(reader.ReadAll())
		if len(lines) != 3 || strings.Join(lines[0], " ") != c.names || !strings.Contains(out.String(), "num_samples = 2\n") || !strings.Contains(out.String(), "# id = 2\n") {
			t.Fatal(out.String())
		}
		for _, cells := range lines[1:] {
			var got []float64
			for _, cell := range cells {
				got = append(got, must(strconv.ParseFloat(cell, 64)))
			}
			expect(t, c.shape, got, append([]float64{0, 0.6, 0.3, 0.1, 102, 106, 20, 40}, c.want...))
		}
	}
}
