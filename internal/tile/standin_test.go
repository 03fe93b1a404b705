package tile_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell-go/mixwell/internal/tile"
)

func TestResampleIsUnbiasedInEverySlot(t *testing.T) {
	const n, repeats = 4, 20_000
	rng, share := newRand(1), []float64{0, 5, 0.3, 0, 1, 2, 0.7, 0}
	rows := &tile.Sample{D: 1, Values: []float64{0, 1, 2, 3, 4, 5, 6, 7}, Weight: []float64{0, 1, 2, 0, 0.5, 3, 1, 0}}
	var sums [n][8]float64
	for range repeats {
		picked := rows.Resample(n, share, rng)
		for slot, row := range picked.Values {
			sums[slot][int(row)] += picked.Weight[slot] * n / repeats
		}
	}
	for slot := range sums {
		for row, want := range rows.Weight {
			tolerance := 4 * want * math.Sqrt(floats.Sum(share)/max(0.1, share[row])/repeats)
			if got := sums[slot][row]; !(math.Abs(got-want) <= tolerance) {
				t.Errorf("slot %d gives row %d a mean weight of %g, want %g", slot, row, got, want)
			}
		}
	}
}

// digest uses cells half a unit wide, out to reach on either side of zero.
func digest(rows *tile.Sample, reach int) *tile.Sample {
	grid := &tile.Grid{Low: slices.Repeat([]float64{-float64(reach)}, rows.D), Width: slices.Repeat([]float64{0.5}, rows.D)}
	for j := range rows.D {
		grid.Count = append(grid.Count, 4*reach+j)
	}
	cells := grid.NewCells()
	for _, rows := range rows.Tiles() {
		grid.Add(cells, rows)
	}
	return grid.Points(cells, 0)
}

func moments(s *tile.Sample) []float64 {
	sums := make([]float64, (s.D+1)*(s.D+1))
	for i, weight := range s.Weight {
		row := append([]float64{1}, s.Row(i)...)
		for j, x := range row {
			floats.AddScaled(sums[j*len(row):][:len(row)], weight*x, row)
		}
	}
	return sums
}

func TestGridKeepsWeightMeanAndCovariance(t *testing.T) {
	for d := 1; d <= tile.MaxGridColumns; d++ {
		for _, c := range []struct {
			name   string
			change func(row []float64)
		}{
			{"scattered", func([]float64) {}},
			{"far beyond the grid", func(row []float64) { floats.Scale(100, row) }},
			{"rounded", func(row []float64) { row[0] = math.Round(row[0]) }},
			{"collinear", func(row []float64) { row[d-1] = 0.3 * row[0] }},
		} {
			for _, n := range []int{3, 3000} {
				rows := randomRows(newRand(n), n, d, 0)
				for i := range n {
					c.change(rows.Row(i))
				}
				if got, want := moments(digest(rows, 2)), moments(rows); !floats.EqualApprox(got, want, 1e-8) {
					t.Errorf("%d rows of %d columns, %s: moments %v, want %v", n, d, c.name, got, want)
				}
			}
		}
	}
}

// A random sample as large as the whole table would be off by the root of its rows.
func TestGridGivesSmoothSumsFarBetterThanSampling(t *testing.T) {
	for d := 1; d <= tile.MaxGridColumns; d++ {
		r, rows := randomMixture(newRand(d), 3, d, true, nil), randomRows(newRand(7), 100_000, d, 0)
		points := digest(rows, 5)
		off := floats.Distance(points.Sum(r.Density, 1), rows.Sum(r.Density, 1), math.Inf(1))
		if !(off < math.Sqrt(rows.Total())/20) || points.Len() > rows.Len()/8 {
			t.Errorf("%d columns: %d points give sums that are off by %g", d, points.Len(), off)
		}
	}
}
