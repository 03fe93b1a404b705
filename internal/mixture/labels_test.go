package mixture_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/tile"
)

func TestAssignMatchesBruteForce(t *testing.T) {
	rng := newRand(1)
	for trial := range 300 {
		n := 1 + trial%6
		cost := normals(rng, n*n, 2)
		for i := 0; trial%5 == 0 && i < len(cost); i++ {
			cost[i] = math.Round(cost[i]) // ties
		}
		total := func(columns []int) (sum float64) {
			for i, j := range columns {
				sum += cost[i*n+j]
			}
			return sum
		}
		got, least := mixture.Assign(cost, n), math.Inf(1)
		for _, columns := range combin.Permutations(n, n) {
			least = min(least, total(columns))
		}
		if total(got) > least+1e-12 || len(slices.Compact(slices.Sorted(slices.Values(got)))) != n {
			t.Fatalf("costs %v: %v totals %g, and the least is %g", cost, got, total(got), least)
		}
	}
}

func checkAligner(t *testing.T, shape mixture.Shape, anchor *mixture.Params) {
	rng, aligner := newRand(2), mixture.NewAligner(shape, anchor)
	c, draw := mixture.NewWhitened(defaultPrior(shape, nil), anchor, 2000), mixture.NewParams(shape, anchor.K, nil)
	for _, order := range combin.Permutations(anchor.K, anchor.K) {
		c.Place(draw, normals(rng, c.Dim(), 1))
		switched := draw.Reorder(shape, order)
		if got := aligner.Order(switched); !slices.Equal(switched.Reorder(shape, got).Mean, draw.Mean) {
			t.Errorf("%v does not undo %v", got, order)
		}
	}
}

func TestAlignerUndoesPermutations(t *testing.T) {
	eachShape(t, 3, func(t *testing.T, shape mixture.Shape) {
		checkAligner(t, shape, randomParams(newRand(3), shape, 4, nil))
	})
}

func TestAlignerTellsApartClustersWithOneCentre(t *testing.T) {
	shape := must(mixture.NewShape("diag", 2))
	for name, factors := range map[string][]float64{"a core and a halo": {1, 1, 0.2, 0.2}, "a cross": {1, 0.2, 0.2, 1}} {
		t.Run(name, func(t *testing.T) {
			anchor := mixture.NewParams(shape, 2, nil)
			copy(anchor.Factor, factors)
			anchor.Normalise()
			checkAligner(t, shape, anchor)
		})
	}
}

func TestAdjustedRand(t *testing.T) {
	for _, c := range []struct {
		counts [][]float64
		want   float64
	}{
		{[][]float64{{0, 5}, {3, 0}}, 1},
		{[][]float64{{7}}, 1},
		{[][]float64{{1}}, 1},
		{[][]float64{{1, 1, 1, 1}}, 0},
		{[][]float64{{1, 1}, {1, 1}}, -0.5},
		{[][]float64{{2, 0, 0}, {0, 1, 1}}, 4.0 / 7},
		{[][]float64{{1, 1, 0}, {1, 2, 1}, {0, 0, 4}}, 266.0 / 851},
	} {
		expect(t, "index", []float64{mixture.AdjustedRand(c.counts)}, []float64{c.want})
	}
}

func TestDrawsKeepTheirParameters(t *testing.T) {
	eachShape(t, 3, func(t *testing.T, shape mixture.Shape) {
		for _, box := range []*tile.Box{nil, wideBox(3)} {
			q, p := mixture.Quantities{Shape: shape, K: 3, Background: box}, randomParams(newRand(4), shape, 3, box)
			order, covariance := []int{2, 0, 1}, make([]float64, shape.Size())
			draw, reordered := filled(q.Len(), math.NaN()), make([]float64, q.Len())
			q.Record(draw, p, []int{0, 1, 2}, covariance)
			q.Record(reordered, p, order, covariance)
			back, ok := q.Params(reordered)
			if !ok {
				t.Fatal("a recorded draw is refused")
			}
			expect(t, "read back", flatten(back), flatten(p.Reorder(shape, order)))
			for i, from := range q.Permutation(order) {
				expect(t, "permuted", draw[from:from+1], reordered[i:i+1])
			}
			shape.Covariance(covariance, p.FactorOf(2))
			expect(t, "sd", []float64{draw[q.SD(2, 1)]}, []float64{math.Sqrt(covariance[shape.Stride()])})
			for at, bad := range map[int]float64{q.Weight(1): 0, q.Mean(1, 1): math.NaN(), q.Covariance(2, 1, 1): -1} {
				spoilt := slices.Clone(draw)
				spoilt[at] = bad
				if _, ok := q.Params(spoilt); ok {
					t.Errorf("a draw with %g at %d is accepted", bad, at)
				}
			}
		}
	})
}
