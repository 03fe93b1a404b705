package mixwell_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/mixwell-go/mixwell"
)

// gibbs is the textbook exact sampler for a mixture in two columns, under
// Dirichlet(1) weights, flat means and Wishart(4, I) precisions. It shares no code with the product.
type gibbs struct {
	rng        *rand.Rand
	values     rows
	labels     []int
	weights    []float64
	means      rows
	precisions []*mat.SymDense
}

var slow = flag.Bool("slow", false, "compare with exact samplers on 100,000 rows")

var gibbsPriors = mixwell.Priors{
	Dirichlet: []float64{1}, MeanCentre: rows{{0, 0}}, MeanSD: []float64{1e4}, WishartDF: 4, WishartScale: rows{{1, 0}, {0, 1}},
}

func (g *gibbs) drawParameters() {
	sums := make([][6]float64, len(g.weights))
	for i, row := range g.values {
		s, x, y := &sums[g.labels[i]], row[0], row[1]
		s[0], s[1], s[2], s[3], s[4], s[5] = s[0]+1, s[1]+x, s[2]+y, s[3]+x*x, s[4]+x*y, s[5]+y*y
	}
	for k, s := range sums {
		n, x, y := s[0], s[1]/s[0], s[2]/s[0]
		wishart, _ := distmat.NewWishart(inverse(mat.NewSymDense(2, []float64{1 + s[3] - n*x*x, s[4] - n*x*y, 0, 1 + s[5] - n*y*y})), 4+n-1, g.rng)
		g.precisions[k] = mat.NewSymDense(2, nil)
		wishart.RandSymTo(g.precisions[k])
		spread := inverse(g.precisions[k])
		spread.ScaleSym(1/n, spread)
		normal, _ := distmv.NewNormal([]float64{x, y}, spread, g.rng)
		g.means[k], g.weights[k] = normal.Rand(nil), n+1
	}
	g.weights = distmv.NewDirichlet(g.weights, g.rng).Rand(nil)
}

func inverse(a *mat.SymDense) *mat.SymDense {
	det := a.At(0, 0)*a.At(1, 1) - a.At(0, 1)*a.At(0, 1)
	return mat.NewSymDense(2, []float64{a.At(1, 1) / det, -a.At(0, 1) / det, -a.At(0, 1) / det, a.At(0, 0) / det})
}

func (g *gibbs) drawLabels() {
	terms, reached := make([][6]float64, len(g.weights)), make([]float64, len(g.weights))
	for k, p := range g.precisions {
		terms[k] = [6]float64{g.weights[k] * math.Sqrt(mat.Det(p)), g.means[k][0], g.means[k][1], p.At(0, 0) / 2, p.At(0, 1), p.At(1, 1) / 2}
	}
	for i, row := range g.values {
		total := 0.0
		for k := range terms {
			c := &terms[k]
			x, y := row[0]-c[1], row[1]-c[2]
			total += c[0] * math.Exp(-c[3]*x*x-c[4]*x*y-c[5]*y*y)
			reached[k] = total
		}
		g.labels[i], _ = slices.BinarySearch(reached, total*g.rng.Float64())
	}
}

// gibbsEstimates follows the order of estimates, given labels that number the clusters heaviest first.
func gibbsEstimates(values rows, labels []int, sweeps int) (all []mixwell.Estimate) {
	k := slices.Max(labels) + 1
	g := &gibbs{seeded(15), values, labels, make([]float64, k), make(rows, k), make([]*mat.SymDense, k)}
	traces := make(rows, 9*k)
	for sweep := -100; sweep < sweeps; sweep++ {
		g.drawParameters()
		g.drawLabels()
		for c := 0; sweep >= 0 && c < k; c++ {
			v := inverse(g.precisions[c]).RawSymmetric().Data
			for i, value := range slices.Concat(g.weights[c:c+1], g.means[c], []float64{math.Sqrt(v[0]), math.Sqrt(v[3])}, v) {
				traces[9*c+i] = append(traces[9*c+i], value)
			}
		}
	}
	for _, trace := range traces {
		all = append(all, mixwell.Estimate{Mean: stat.Mean(trace, nil), SD: stat.StdDev(trace, nil)})
	}
	return all
}

// overlapping draws three correlated clusters of unequal weight.
func overlapping(n int) (values rows, labels []int) {
	rng := seeded(16)
	for k, c := range []struct{ share, x, y, sd, slope float64 }{{0.6, 0, 0, 1, 0.5}, {0.3, 3.5, -1, 0.8, -0.6}, {0.1, 0, 3.5, 0.6, 0}} {
		for _, z := range blob(rng, int(c.share*float64(n)), c.sd, 0, 0) {
			values, labels = append(values, []float64{c.x + z[0], c.y + z[1] + c.slope*z[0]}), append(labels, k)
		}
	}
	return values, labels
}

func TestEverySamplerMatchesGibbsOnASmallTable(t *testing.T) {
	t.Parallel()
	values, labels := overlapping(600)
	want := gibbsEstimates(values, labels, 60_000)
	for _, sampler := range []string{"psgld", "sgld", "sghmc", "hmc", "nuts"} {
		t.Run(sampler, func(t *testing.T) {
			got := fit(t, table(values), options{K: 3, Sampler: sampler, Priors: gibbsPriors, MinESS: 4000}).Summary()
			samePosterior(t, estimates(got), want, 0.1, 0.08)
		})
	}
}

func TestMinibatchesMatchGibbsOnALargeTable(t *testing.T) {
	if testing.Short() {
		t.Skip("the reference is slow")
	}
	t.Parallel()
	n := 20_000
	if *slow {
		n = 100_000 // more than the deck holds
	}
	values, labels := overlapping(n)
	want := gibbsEstimates(values, labels, 4000)
	controlled := mixwell.Tuning{Gradient: "control-variates"}
	for name, o := range map[string]options{
		"default": {}, "psgld": {Tuning: controlled}, "sgld": {Sampler: "sgld", Tuning: controlled}, "sghmc": {Sampler: "sghmc", Tuning: controlled},
		"batch of 256": {BatchSize: 256},
	} {
		t.Run(name, func(t *testing.T) {
			o.K, o.Priors, o.MinESS = 3, gibbsPriors, 4000
			got := fit(t, table(values), o).Summary()
			if !got.Converged || len(got.Warnings) > 0 || name != "default" && got.Run.BatchSize == 0 {
				t.Errorf("the run was %+v, with warnings %q", got.Run, got.Warnings)
			}
			samePosterior(t, estimates(got), want, 0.3, 0.15)
		})
	}
}
