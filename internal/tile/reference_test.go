package tile_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/mixwell-go/mixwell/internal/kernel"
	"github.com/mixwell-go/mixwell/internal/tile"
)

func newRand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

// A reference is a mixture both as a Density and as gonum's distributions.
type reference struct {
	*tile.Density
	logWeight []float64
	normals   []*distmv.Normal
}

func randomMixture(rng *rand.Rand, k, d int, dense bool, box *tile.Box) *reference {
	r := &reference{Density: &tile.Density{Components: kernel.Components{K: k, D: d, Dense: dense}, Background: box, BackgroundOffset: -2}}
	for c := range k {
		w := mat.NewDense(d, d, nil)
		for i := range d {
			r.Mean = append(r.Mean, rng.NormFloat64()/math.Sqrt(float64(d)))
			w.Set(i, i, 0.7+0.6*rng.Float64())
			if !dense {
				r.Factor = append(r.Factor, w.At(i, i))
				continue
			}
			for j := range i {
				w.Set(i, j, (rng.Float64()-0.5)/math.Sqrt(float64(i)))
			}
			r.Factor = append(r.Factor, w.RawRowView(i)...)
		}
		var precision mat.SymDense
		precision.SymOuterK(1, w.T())
		normal, _ := distmv.NewNormalPrecision(r.MeanOf(c), &precision, nil)
		r.normals, r.logWeight = append(r.normals, normal), append(r.logWeight, -1-rng.Float64())
		r.Offset = append(r.Offset, r.logWeight[c]+normal.LogProb(r.MeanOf(c)))
	}
	return r
}

// randomRows are weighted, and each cell is missing with that chance. An empty row weighs nothing.
func randomRows(rng *rand.Rand, n, d int, missing float64) *tile.Sample {
	s, row := &tile.Sample{D: d}, make([]float64, d)
	for range n {
		for j := range row {
			if row[j] = rng.NormFloat64(); rng.Float64() < missing {
				row[j] = math.NaN()
			}
		}
		seen, _, _ := split(row)
		s.Append(row, float64(min(1, len(seen))*rng.IntN(5))/2)
	}
	return s
}

func evenBox(d int, low, high float64) *tile.Box {
	return &tile.Box{Low: slices.Repeat([]float64{low}, d), High: slices.Repeat([]float64{high}, d)}
}

func split(row []float64) (seen, unseen []int, values []float64) {
	for j, x := range row {
		if math.IsNaN(x) {
			unseen = append(unseen, j)
		} else {
			seen, values = append(seen, j), append(values, x)
		}
	}
	return seen, unseen, values
}

// memberships come from the marginal distributions of the cells that are present.
func (r *reference) memberships(row []float64) (shares []float64, logDensity float64) {
	seen, _, values := split(row)
	shares = slices.Clone(r.logWeight)
	for k := 0; k < r.K && len(seen) > 0; k++ {
		marginal, _ := r.normals[k].MarginalNormal(seen, nil)
		shares[k] += marginal.LogProb(values)
	}
	if box := r.Background; box != nil {
		shares = append(shares, r.BackgroundOffset)
		for _, j := range seen {
			width, beyond := box.High[j]-box.Low[j], max(0, box.Low[j]-row[j], row[j]-box.High[j])
			shares[r.K] -= math.Log(1.1*width) + 2*math.Log(1+20*beyond/width)
		}
	}
	logDensity = floats.LogSumExp(shares)
	for k, v := range shares {
		shares[k] = math.Exp(v - logDensity)
	}
	return shares, logDensity
}

// conditional is the mean and covariance of a whole row under cluster k, given the cells that are present.
func (r *reference) conditional(k int, row []float64) ([]float64, *mat.SymDense) {
	seen, unseen, values := split(row)
	mean, covariance, normal := slices.Clone(row), mat.NewSymDense(r.D, nil), r.normals[k]
	if len(seen) > 0 && len(unseen) > 0 {
		normal, _ = normal.ConditionNormal(seen, values, nil)
	}
	var block mat.SymDense
	normal.CovarianceMatrix(&block)
	for a, i := range unseen {
		mean[i] = normal.Mean(nil)[a]
		for b, j := range unseen {
			covariance.SetSym(i, j, block.At(a, b))
		}
	}
	return mean, covariance
}

func (r *reference) stats(s *tile.Sample, centres []float64) tile.Stats {
	stats := tile.NewStats(r.Density)
	for i, weight := range s.Weight {
		shares, logDensity := r.memberships(s.Row(i))
		var own []float64
		for k := range r.K {
			z, second := r.conditional(k, s.Row(i))
			floats.Sub(z, centres[k*r.D:][:r.D])
			terms := append([]float64{1}, z...)
			for a := range r.D {
				for b := range a + 1 {
					if r.Dense || a == b {
						terms = append(terms, second.At(a, b)+z[a]*z[b])
					}
				}
			}
			own = append(own, floats.ScaleTo(terms, shares[k], terms)...)
		}
		floats.AddScaled(stats, weight, append(own, floats.Sum(shares[r.K:]), logDensity))
	}
	return stats
}
