package pass_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mixwell-go/mixwell/internal/pass"
)

func TestPoolOfEveryRow(t *testing.T) {
	rows := randomRows(manyRows)
	for _, s := range []pass.Selection{plain, weighted} {
		want, _ := inView(rows, s)
		got := must(scanned(t, rows, s).Pool(t.Context(), view, pass.Pick{}))
		expect(t, "values", got.Values, want.Values)
		expect(t, "weights", got.Weight, want.Weight)
	}
}

// Down to any row, the pool's weight is within one step of the table's.
func TestPoolKeepsPaceWithASortedTable(t *testing.T) {
	rows := randomRows(manyRows)
	rows[9000][1] = 5000
	for _, s := range []pass.Selection{plain, weighted} {
		for _, step := range []float64{0.3, 7.3, 1000} {
			pool, behind, next := must(scanned(t, rows, s).Pool(t.Context(), byIndex, pass.Pick{Seed: 2, Step: step})), 0.0, 0
			for i, row := range rows {
				if behind += weightOf(row, s); next < pool.Len() && int(pool.Values[next]) == i {
					behind -= pool.Weight[next]
					next++
				}
				if math.Abs(behind) > step {
					t.Fatalf("step %g: the pool is %g behind at row %d", step, behind, i)
				}
			}
		}
	}
}

func TestPoolIsUnbiasedForEachRow(t *testing.T) {
	const repeats, step = 2000, 4
	rows := randomRows(150)
	for _, s := range []pass.Selection{plain, weighted} {
		l, mean := scanned(t, rows, s), make([]float64, len(rows))
		for seed := range uint64(repeats) {
			pool := must(l.Pool(t.Context(), byIndex, pass.Pick{Seed: seed, Step: step}))
			for i, row := range pool.Values {
				mean[int(row)] += pool.Weight[i] / repeats
			}
		}
		for i, row := range rows {
			if want := weightOf(row, s); math.Abs(mean[i]-want) > 4*math.Sqrt(want*step/repeats) {
				t.Errorf("row %d has mean weight %g, want %g", i, mean[i], want)
			}
		}
	}
}

// Picks at one place in every stretch would see only one phase of a table that repeats.
func TestPoolDoesNotFallInStepWithTheRows(t *testing.T) {
	const step = 10
	var phases [step]float64
	pool := must(scanned(t, randomRows(manyRows), plain).Pool(t.Context(), byIndex, pass.Pick{Step: step}))
	for _, row := range pool.Values {
		phases[int(row)%step]++
	}
	if want := float64(pool.Len()) / step; max(slices.Max(phases[:])-want, want-slices.Min(phases[:])) > 4*math.Sqrt(want) {
		t.Errorf("picks by phase: %v", phases)
	}
}

func TestPoolsOfPartsMakeThePoolOfTheWhole(t *testing.T) {
	rows := randomRows(manyRows)
	pick, got := pass.Pick{Seed: 3, Step: 11.5}, []float64{}
	want := must(scanned(t, rows, weighted).Pool(t.Context(), byIndex, pick))
	for part := range slices.Chunk(rows, 9001) {
		l := inMemory(part)
		weight := must(l.Scan(t.Context(), weighted)).Weight
		got = append(got, must(l.Pool(t.Context(), byIndex, pick)).Values...)
		pick.Start += weight
	}
	expect(t, "rows", got, want.Values)
}
