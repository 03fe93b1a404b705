package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell-go/mixwell/internal/kernel"
	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// single is the one-cluster fit, with the prior on means spread like it.
func (s *stage) single(prior *mixture.Prior) *fit {
	params := mixture.NewParams(prior.Shape, 1, prior.Background)
	copy(params.Mean, prior.Means[0].Centre)
	copy(params.Factor, prior.Means[0].Factor)
	if prior.Background != nil {
		params.LogWeight[1] = math.Log(startOutliers)
	}
	params.Refresh()
	f := s.refineFrom(prior, params, rough, s.threads)
	return s.refine(f.prior.WithMeansLike(f.params), f.moments, rough, s.threads)
}

// startOutliers is the weight that the outlier class starts with.
const startOutliers = 0.05

// randomStart fits k clusters from random rows. Starts differ by their number:
// in whether distance is measured in the table's covariance or its variances,
// and in whether clusters share one covariance at first, which keeps a cluster
// with many columns and few rows from fitting itself to a poor start.
func (s *stage) randomStart(table *fit, k, number int, rng *rand.Rand) *fit {
	prior, shape := table.prior, table.prior.Shape
	metric := table.params.FactorOf(0)
	if number%2 == 0 {
		metric = linalg.Identity(shape, 1)
	}
	moments := s.kMeans(prior, k, metric, rng)
	if prior.Background != nil {
		moments.Outliers = startOutliers * s.rows
	}
	if number%4 < 2 {
		tied := prior.WithShape(shape.Tied()).Learn(moments)
		moments, _ = iterate(s.tiles, tied, tied.Maximise(moments), rough.iterations, rough.tolerance*max(1, s.rows/1000), 1)
	}
	return s.refine(prior.Learn(moments), moments, rough, 1)
}

// kMeans runs a few of Lloyd's iterations from seeds chosen as in k-means++ (Arthur and Vassilvitskii 2007).
func (s *stage) kMeans(prior *mixture.Prior, k int, metric []float64, rng *rand.Rand) mixture.Moments {
	// Clusters this narrow make memberships all but hard.
	const sharpness, iterations = 30, 6
	params := mixture.NewParams(prior.Shape, k, nil)
	chance, joint := slices.Clone(s.sample.Weight), kernel.NewTile(1)
	for c := range k {
		linalg.Scale(params.FactorOf(c), sharpness, metric)
		for j, v := range s.sample.Row(pick(chance, rng)) {
			if params.MeanOf(c)[j] = v; math.IsNaN(v) {
				params.MeanOf(c)[j] = prior.Means[0].Centre[j]
			}
		}
		seed := kernel.Components{K: 1, D: params.D, Dense: params.Dense, Mean: params.MeanOf(c), Factor: metric, Offset: []float64{0}}
		for at, t := range s.tiles {
			kernel.LogJoint(joint, t.X, t.N, &seed)
			for i, v := range joint[:t.N] {
				if square := -v * t.Weight[i]; c == 0 || square < chance[at*tile.Rows+i] {
					chance[at*tile.Rows+i] = square
				}
			}
		}
	}
	params.Refresh()
	summer, stats := tile.NewSummer(s.tiles, &params.Density, 1), tile.NewStats(&params.Density)
	s.work.Add(iterations * iterationWork(s.tiles, params))
	var moments mixture.Moments
	for range iterations {
		summer.Sum(stats, &params.Density, params.Mean)
		moments = mixture.NewMoments(params, stats)
		for c, cluster := range moments.Clusters {
			copy(params.MeanOf(c), cluster.Mean)
		}
	}
	return moments
}

func pick(chance []float64, rng *rand.Rand) int {
	total := 0.0
	for _, v := range chance {
		total += v
	}
	point := rng.Float64() * total
	for i, v := range chance {
		if point -= v; point < 0 {
			return i
		}
	}
	return rng.IntN(len(chance))
}
