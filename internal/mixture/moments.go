package mixture

import (
	"slices"

	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// A Cluster is the weighted moments of the rows that one component holds.
type Cluster struct {
	Rows    float64
	Mean    []float64
	Scatter []float64 // about Mean
}

// Moments describe a soft partition of rows.
type Moments struct {
	Clusters []Cluster
	Outliers float64
}

// noRows keeps the moments of an empty cluster finite.
const noRows = 1e-9

// NewMoments reads statistics that were summed about p's means.
func NewMoments(p *Params, stats tile.Stats) Moments {
	form := p.Form()
	m := Moments{Clusters: make([]Cluster, p.K), Outliers: max(0, stats.Outliers())}
	for k := range p.K {
		count, first, second := stats.Cluster(&p.Density, k)
		c := Cluster{Rows: max(count, noRows), Mean: slices.Clone(p.MeanOf(k)), Scatter: make([]float64, form.Size())}
		if count > noRows {
			linalg.AddScaled(c.Mean, 1/count, first)
			form.Unpack(c.Scatter, second)
			form.AddOuter(c.Scatter, -1/count, first, first)
		}
		m.Clusters[k] = c
	}
	return m
}

// Merge pools two clusters.
func Merge(form linalg.Form, a, b Cluster) Cluster {
	c := Cluster{Rows: a.Rows + b.Rows, Mean: slices.Clone(a.Mean), Scatter: slices.Clone(a.Scatter)}
	apart := make([]float64, len(a.Mean))
	linalg.Subtract(apart, b.Mean, a.Mean)
	linalg.AddScaled(c.Mean, b.Rows/c.Rows, apart)
	linalg.AddScaled(c.Scatter, 1, b.Scatter)
	form.AddOuter(c.Scatter, a.Rows*b.Rows/c.Rows, apart, apart)
	return c
}

// Total is the weight of all rows.
func (m Moments) Total() float64 {
	total := m.Outliers
	for _, c := range m.Clusters {
		total += c.Rows
	}
	return total
}

// Entropy is the entropy of the memberships that gave m, which is what the log
// likelihood at p has beyond the expected complete-data one (Neal and Hinton
// 1998). The outlier class's log density is counted in it.
func (m Moments) Entropy(p *Params, logLikelihood float64) float64 {
	form := p.Form()
	product := make([]float64, form.Size())
	entropy := logLikelihood - m.Outliers*p.BackgroundOffset
	for k, c := range m.Clusters {
		form.LowerProduct(product, p.FactorOf(k), c.Scatter)
		distance := p.Distance(k, c.Mean)
		entropy -= c.Rows*(p.Offset[k]-distance*distance/2) - linalg.Dot(product, p.FactorOf(k))/2
	}
	return entropy
}

// A group is the rows that share one covariance.
type group struct {
	rows    float64
	freedom float64 // rows, less one for each mean
	scatter []float64
}

func (m Moments) groups(shape Shape) []group {
	groups := make([]group, shape.Groups(len(m.Clusters)))
	for k, c := range m.Clusters {
		g := &groups[k%len(groups)]
		if g.scatter == nil {
			g.scatter = make([]float64, shape.Size())
		}
		g.rows += c.Rows
		g.freedom += max(0, c.Rows-1)
		linalg.AddScaled(g.scatter, 1, c.Scatter)
	}
	for _, g := range groups {
		shape.project(g.scatter)
	}
	return groups
}

// Recentre turns p's statistics about one set of centres into statistics about another.
func Recentre(stats tile.Stats, p *tile.Density, from, to []float64) {
	form := p.Form()
	shift, middle, matrix := make([]float64, p.D), make([]float64, p.D), make([]float64, form.Size())
	for k := range p.K {
		count, first, second := stats.Cluster(p, k)
		linalg.Subtract(shift, to[k*p.D:], from[k*p.D:])
		form.Unpack(matrix, second)
		shiftScatter(form, matrix, middle, count, first, shift)
		form.Pack(second, matrix)
		copy(first, middle)
	}
}

// shiftScatter moves the origin of a scatter by shift, and writes the first moment about the new one:
// Σr(z−s)(z−s)ᵀ = Σrzzᵀ − 2·sym(s·(Σrz − s·Σr/2)ᵀ).
func shiftScatter(form linalg.Form, scatter, moved []float64, count float64, first, shift []float64) {
	copy(moved, first)
	linalg.AddScaled(moved, -count/2, shift)
	form.AddOuter(scatter, -2, shift, moved)
	linalg.AddScaled(moved, -count/2, shift)
}
