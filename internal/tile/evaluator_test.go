package tile_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell-go/mixwell/internal/tile"
)

func expect(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, 1e-9) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// across is one row of values that are stored by column.
func across(columns []float64, row, n int) (values []float64) {
	for j := range n {
		values = append(values, columns[j*tile.Rows+row])
	}
	return values
}

func TestEvaluatorMatchesGonum(t *testing.T) {
	rng := newRand(1)
	for _, c := range []struct {
		k, d int
		box  *tile.Box
	}{{1, 1, nil}, {2, 1, evenBox(1, -1, 1)}, {1, 2, nil}, {3, 2, evenBox(2, -1, 2)}, {5, 4, nil}, {2, 9, evenBox(9, -2, 2)}, {3, 19, nil}} {
		for _, dense := range []bool{true, false} {
			for _, missing := range []float64{0, 0.003, 0.3} {
				t.Run(fmt.Sprintf("k=%d,d=%d,dense=%t,missing=%g", c.k, c.d, dense, missing), func(t *testing.T) {
					rows := randomRows(rng, tile.Rows+13, c.d, missing)
					e := tile.NewEvaluator(randomMixture(rng, c.k, c.d, dense, c.box).Density)
					// The second round shows whether anything lingers from the first.
					for range 2 {
						r := randomMixture(rng, c.k, c.d, dense, c.box)
						e.Use(r.Density)
						centres, stats := randomRows(rng, c.k, c.d, 0).Values, tile.NewStats(r.Density)
						for _, rows := range rows.Tiles() {
							e.Add(rows, centres)
						}
						e.Flush(stats)
						e.Flush(stats)
						expect(t, "statistics", stats, r.stats(rows, centres))
						checkRows(t, e, r, rows)
					}
				})
			}
		}
	}
}

func checkRows(t *testing.T, e *tile.Evaluator, r *reference, s *tile.Sample) {
	for at, rows := range s.Tiles() {
		e.Memberships(rows)
		for i := range rows.N {
			shares, logDensity := r.memberships(s.Row(at*tile.Rows + i))
			expect(t, "memberships", across(e.Resp, i, r.Classes()), shares)
			expect(t, "log density", e.LogDensity[i:i+1], []float64{logDensity})
		}
		for _, gap := range rows.Gaps {
			for k := range r.K {
				mean, covariance := r.conditional(k, s.Row(at*tile.Rows+gap.Row))
				expect(t, "completed row", across(e.Completed(k), gap.Row, r.D), mean)
				for i := range gap.Len() {
					expect(t, "variance of a gap", []float64{e.GapVariance(gap.Row, i, k)}, []float64{covariance.At(gap.Column(i), gap.Column(i))})
				}
			}
		}
	}
}

func TestMissingCellsWithABoxAwayFromZero(t *testing.T) {
	r := randomMixture(newRand(2), 2, 2, true, evenBox(2, 0.5, 2))
	checkRows(t, tile.NewEvaluator(r.Density), r, randomRows(newRand(3), 50, 2, 0.3))
}

// So many patterns of gaps overflow the evaluator's cache several times between flushes.
func TestStatisticsSurviveManyPatternsOfGaps(t *testing.T) {
	r, rows := randomMixture(newRand(4), 4, 40, true, nil), randomRows(newRand(5), 12*tile.Rows, 40, 0.5)
	e, atOnce, byTile := tile.NewEvaluator(r.Density), tile.NewStats(r.Density), tile.NewStats(r.Density)
	for _, rows := range rows.Tiles() {
		e.Add(rows, r.Mean)
		fresh := tile.NewEvaluator(r.Density)
		fresh.Add(rows, r.Mean)
		fresh.Flush(byTile)
	}
	e.Flush(atOnce)
	expect(t, "statistics", atOnce, byTile)
}

func TestSumsAreTheSameOnAnyThreads(t *testing.T) {
	for _, d := range []int{2, 12} {
		rng := newRand(d)
		r, rows := randomMixture(rng, 6, d, true, evenBox(d, -2, 2)), randomRows(rng, 40_001, d, 0.02)
		tiles, e, plain := rows.Tiles(), tile.NewEvaluator(r.Density), tile.NewStats(r.Density)
		for _, rows := range tiles {
			e.Add(rows, r.Mean)
		}
		e.Flush(plain)
		for name, sum := range map[string]func(threads int) tile.Stats{
			"Sample": func(threads int) tile.Stats { return rows.Sum(r.Density, threads) },
			"Summer": func(threads int) tile.Stats {
				summer, stats := tile.NewSummer(tiles, r.Density, threads), tile.NewStats(r.Density)
				summer.Sum(stats, randomMixture(rng, r.K, d, true, r.Background).Density, r.Mean)
				summer.Sum(stats, r.Density, r.Mean)
				return stats
			},
		} {
			alone := sum(1)
			expect(t, name, alone, plain)
			for _, threads := range []int{2, 3, 17} {
				if !slices.Equal(sum(threads), alone) {
					t.Errorf("%s of %d columns differs on %d threads", name, d, threads)
				}
			}
		}
	}
}

func TestLoadFollowsItsLayout(t *testing.T) {
	nan := math.NaN()
	layout := &tile.Layout{Stride: 4, Columns: []int{3, 0}, Centre: []float64{1, 10}, InvScale: []float64{2, 0.5}, Log: []bool{true, false}, Weight: 1}
	rows := tile.New(2)
	rows.Load(slices.Repeat([]float64{nan, 9, 9, 9}, tile.Rows), tile.Rows, layout)
	rows.Load([]float64{
		14, 2, nan, math.Exp(3),
		16, 3, 99, nan,
		nan, 4, 99, nan,
	}, 3, layout)
	padded := func(values ...float64) []float64 { return append(values, make([]float64, tile.Rows-len(values))...) }
	expect(t, "cells", rows.X, append(padded(4), padded(2, 3)...))
	expect(t, "weights", rows.Weight, padded(2, 3))
	if g := rows.Gaps; len(g) != 2 || g[1].Row != 1 || g[1].Len() != 1 || g[1].Column(0) != 0 || g[0].Row != 2 || g[0].Len() != 2 {
		t.Errorf("gaps %v", g)
	}
}

func TestBoxIsADensityThatDrawFollows(t *testing.T) {
	const points, draws = 200_000, 100_000
	box, rng := evenBox(1, -1, 3), newRand(6)
	// The whole line is cut into steps that are even in arctan x.
	line := &tile.Sample{D: 1}
	for i := range points {
		x := math.Tan(math.Pi * ((float64(i)+0.5)/points - 0.5))
		line.Append([]float64{x}, (1+x*x)*math.Pi/points)
	}
	drawn := make([]float64, draws)
	for i := range drawn {
		box.Draw(drawn[i:i+1], rng)
	}
	slices.Sort(drawn)
	r := randomMixture(rng, 1, 1, true, box)
	e, mass := tile.NewEvaluator(r.Density), 0.0
	for _, rows := range line.Tiles() {
		e.LogJoint(rows)
		for i := range rows.N {
			mass += rows.Weight[i] * math.Exp(e.Resp[tile.Rows+i]-r.BackgroundOffset)
		}
		below, _ := slices.BinarySearch(drawn, rows.X[rows.N-1])
		if math.Abs(float64(below)-draws*mass) > 3+4*math.Sqrt(draws*mass*math.Abs(1-mass)) {
			t.Fatalf("%d of %d draws lie below %g, where the mass is %g", below, draws, rows.X[rows.N-1], mass)
		}
	}
	if !(math.Abs(mass-1) < 1e-6) {
		t.Errorf("the density integrates to %g", mass)
	}
}
