package mixture_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/tile"
)

func clusterOf(form linalg.Form, values, weights []float64) mixture.Cluster {
	d := form.Dim()
	rows := mat.NewDense(len(weights), d, values)
	c := mixture.Cluster{Rows: floats.Sum(weights)}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, rows, weights)
	for i := range d {
		c.Mean = append(c.Mean, stat.Mean(mat.Col(nil, i, rows), weights))
		for j := range d {
			if form.Stride() > 1 || i == j {
				c.Scatter = append(c.Scatter, (c.Rows-1)*covariance.At(i, j))
			}
		}
	}
	return c
}

// integrate is the log probability of one column's values, by quadrature over mean, log precision and volume.
func integrate(prior *mixture.Prior, values []float64) float64 {
	s, n, centre := prior.Shared, float64(len(values)), stat.Mean(values, nil)
	student := distuv.StudentsT{Mu: prior.Means[0].Centre[0], Sigma: 1 / prior.Means[0].Factor[0], Nu: 4}
	return math.Log(quad.Fixed(func(logPrecision float64) float64 {
		precision, sd := math.Exp(logPrecision), math.Exp(-logPrecision/2)
		overMean := quad.Fixed(func(mean float64) float64 {
			density := student.Prob(mean)
			for _, x := range values {
				density *= distuv.Normal{Mu: mean, Sigma: sd}.Prob(x)
			}
			return density
		}, centre-7*sd/math.Sqrt(n), centre+7*sd/math.Sqrt(n), 40, nil, 0)
		overVolume := quad.Fixed(func(logVolume float64) float64 {
			v := math.Exp(logVolume)
			return v * distuv.Gamma{Alpha: s.Volume, Beta: s.Volume}.Prob(v) * distuv.Gamma{Alpha: s.Rows / 2, Beta: s.Rows * v * s.Scale[0] / 2}.Prob(precision)
		}, -10/math.Sqrt(s.Volume), 5/math.Sqrt(s.Volume), 100, nil, 0)
		return precision * overMean * overVolume
	}, -4, 8, 100, nil, 0))
}

// The integral over a volume is approximate where the prior on volumes is weak, and exact where it is strong.
var toleranceByVolume = map[float64]float64{1: 0.5, 100: 0.05}

func TestEvidenceMatchesQuadrature(t *testing.T) {
	values := normals(newRand(1), 24, 0.4)
	floats.AddConst(2, values[10:])
	eachShape(t, 1, func(t *testing.T, shape mixture.Shape) {
		for volume, tolerance := range toleranceByVolume {
			prior := defaultPrior(shape.Untied(), nil)
			prior.Shared.Volume = volume
			var off []float64
			for _, cut := range []int{10, 14} {
				m, exact := mixture.Moments{}, 0.0
				for _, part := range [][]float64{values[:cut], values[cut:]} {
					c := clusterOf(shape, part, filled(len(part), 1))
					want := integrate(prior, part) + math.Log(math.Gamma(c.Rows+2))
					if got := prior.ClusterEvidence(c); !(math.Abs(got-want) < tolerance) {
						t.Errorf("volume %g, %g rows: got %g, want %g", volume, c.Rows, got, want)
					}
					m.Clusters, exact = append(m.Clusters, c), exact+want
				}
				off = append(off, prior.Evidence(m)-exact)
			}
			// The charges for the learnt prior depend on the clusters' sizes alone, so they cancel.
			if !(math.Abs(off[0]-off[1]) < tolerance) {
				t.Errorf("volume %g: the log odds of two partitions are off by %g", volume, off[0]-off[1])
			}
		}
	})
}

func TestClusterEvidenceMatchesAnAverageOverThePrior(t *testing.T) {
	const d, n, draws = 3, 6, 50_000
	eachShape(t, d, func(t *testing.T, shape mixture.Shape) {
		prior, c := defaultPrior(shape, nil), clusterOf(shape, normals(newRand(2), n*d, 1), filled(n, 1))
		student, _ := distmv.NewStudentsT(filled(d, 0.2), mat.NewDiagDense(d, filled(d, 1.5)), 4, nil)
		for volume, tolerance := range toleranceByVolume {
			prior.Shared.Volume = volume
			logs, precision := []float64{}, make([]float64, shape.Size())
			for _, w := range drawShared(prior, draws) {
				shape.Precision(precision, w)
				logs = append(logs, (n-1)*(linalg.LogDet(shape, w)-d*tile.HalfLog2Pi)-floats.Dot(precision, c.Scatter)/2)
			}
			want := floats.LogSumExp(logs) - math.Log(draws) + student.LogProb(c.Mean) - d/2.0*math.Log(n) + math.Log(math.Gamma(n+2))
			if got := prior.ClusterEvidence(c); !(math.Abs(got-want) < tolerance) {
				t.Errorf("volume %g: got %g, want %g", volume, got, want)
			}
		}
	})
}

func TestEvidenceOfCountsFollowsPolyasUrn(t *testing.T) {
	shape := must(mixture.NewShape("diag", 1))
	prior, c := defaultPrior(shape, wideBox(1)), clusterOf(shape, []float64{0, 1, 3}, filled(3, 1))
	evidence := func(outliers float64) float64 {
		return prior.Evidence(mixture.Moments{Clusters: []mixture.Cluster{c, c}, Outliers: outliers})
	}
	// The urn starts with 2 + 2 + 1 balls, and holds 13 after six rows and two outliers.
	expect(t, "a third outlier", []float64{evidence(3) - evidence(2)}, []float64{math.Log(3.0 / 13)})
}

func TestLearnFindsWhatClustersShare(t *testing.T) {
	eachShape(t, 3, func(t *testing.T, shape mixture.Shape) {
		rng := newRand(3)
		truth, covariance := randomParams(rng, shape, 1, nil), make([]float64, shape.Size())
		floats.Scale(10, truth.Factor)
		shape.Covariance(covariance, truth.Factor)
		var m mixture.Moments
		for range 10 {
			m.Clusters = append(m.Clusters, clusterOf(shape, rowsFrom(rng, truth, 200, 0).Values, filled(200, 1)))
		}
		start := defaultPrior(shape, nil)
		before, learnt := start.Evidence(m), start
		for range 20 {
			learnt = learnt.Learn(m)
		}
		if learnt.Evidence(m) <= before || start.Evidence(m) != before {
			t.Errorf("evidence went from %g to %g, and under the old prior to %g", before, learnt.Evidence(m), start.Evidence(m))
		}
		// One tied covariance is little to learn from.
		if off := floats.Distance(learnt.Shared.Scale, covariance, 2) / floats.Norm(covariance, 2); !(off < 0.15) && shape.Groups(10) > 1 {
			t.Errorf("scale %v, want about %v", learnt.Shared.Scale, covariance)
		}
	})
}

func TestMomentsMatchWeightedRows(t *testing.T) {
	eachShape(t, 3, func(t *testing.T, shape mixture.Shape) {
		rng := newRand(4)
		p := randomParams(rng, shape, 2, nil)
		floats.Scale(0.3, p.Mean)
		rows, e := rowsFrom(rng, p, 100, 0), tile.NewEvaluator(&p.Density)
		stats := rows.Sum(&p.Density, 1)
		m, entropy := mixture.NewMoments(p, stats), 0.0
		same := func(what string, got mixture.Cluster, weights []float64) {
			want := clusterOf(shape, rows.Values, weights)
			expect(t, what, slices.Concat([]float64{got.Rows}, got.Mean, got.Scatter), slices.Concat([]float64{want.Rows}, want.Mean, want.Scatter))
		}
		e.Memberships(rows.Tiles()[0])
		for k, c := range m.Clusters {
			weights := slices.Clone(rows.Weight)
			for i, r := range e.Resp[k*tile.Rows:][:rows.Len()] {
				weights[i] *= r
				entropy -= weights[i] * math.Log(r)
			}
			same("a cluster", c, weights)
		}
		same("merged", mixture.Merge(shape, m.Clusters[0], m.Clusters[1]), rows.Weight)
		expect(t, "entropy and total", []float64{m.Entropy(p, stats.LogLikelihood()), m.Total()}, []float64{entropy, rows.Total()})

		centres, want := normals(rng, 6, 3), tile.NewStats(&p.Density)
		tile.NewSummer(rows.Tiles(), &p.Density, 1).Sum(want, &p.Density, centres)
		mixture.Recentre(stats, &p.Density, p.Mean, centres)
		expect(t, "recentred", stats, want)
	})
}
