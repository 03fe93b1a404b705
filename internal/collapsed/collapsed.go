// Package collapsed moves rows between clusters with the means and covariances
// integrated out (Neal 2000, algorithm 3). With many columns and few rows, a
// cluster fits itself so closely to a doubtful row that no gradient step parts them.
package collapsed

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell-go/mixwell/internal/kernel"
	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// A Sweeper needs complete rows of weight 1, full covariance, and a prior for
// which Conjugate holds. It serves one goroutine.
type Sweeper struct {
	prior     *mixture.Prior
	tiles     []*tile.Tile
	labels    []int
	evaluator *tile.Evaluator
	sums      *kernel.Accumulator
	stats     tile.Stats

	clusters []cluster
	// spreads holds each cluster's mean, and the factor of its scatter.
	spreads *mixture.Params

	squares, chances, shift, matrix []float64
}

// A cluster is the posterior of one component given its rows, under a flat prior on its mean.
type cluster struct {
	rows, freedom float64 // freedom is the prior's
	scatter       []float64
	// join and stay are the parts of a row's log chance that do not depend on the row.
	join, stay float64
	changed    bool
}

// NewSweeper prepares to move mixtures shaped like p.
func NewSweeper(prior *mixture.Prior, p *mixture.Params, tiles []*tile.Tile) *Sweeper {
	s := &Sweeper{
		prior: prior, tiles: tiles, labels: make([]int, len(tiles)*tile.Rows), evaluator: tile.NewEvaluator(&p.Density),
		sums: kernel.NewAccumulator(p.K, p.D, true), stats: tile.NewStats(&p.Density),
		clusters: make([]cluster, p.K), spreads: mixture.NewParams(prior.Shape, p.K, nil),
		squares: kernel.NewTile(p.K), chances: make([]float64, p.Classes()), shift: make([]float64, p.D), matrix: make([]float64, p.D*p.D),
	}
	for k := range s.clusters {
		s.clusters[k].scatter = make([]float64, p.D*p.D)
	}
	return s
}

// Sweep proposes new parameters in p. If it reports that they are accepted,
// the posterior is unchanged by the move; if not, p is spoilt. It also counts the rows that it moved.
func (s *Sweeper) Sweep(p *mixture.Params, rng *rand.Rand) (accepted bool, moved int) {
	outliers, ok := s.begin(p, rng)
	// Going either way with equal chance makes the sweep reversible, as the Metropolis test needs.
	backwards := rng.IntN(2) == 1
	for step := 0; ok && step < len(s.tiles); step++ {
		var n int
		n, ok = s.sweepTile(turned(step, len(s.tiles), backwards), backwards, rng)
		moved += n
	}
	if !ok || moved == 0 {
		return false, moved
	}
	logRatio := 0.0
	for k, c := range s.clusters {
		if c.changed {
			logRatio -= s.prior.MeanLogDensity(k, p.MeanOf(k))
			s.redraw(p, k, rng)
			logRatio += s.prior.MeanLogDensity(k, p.MeanOf(k))
		}
	}
	for k := range p.LogWeight {
		rows := outliers
		if k < p.K {
			rows = s.clusters[k].rows
		}
		p.LogWeight[k] = math.Log(gamma(rows+s.prior.ConcentrationOf(k, p.K), rng))
	}
	p.Normalise()
	return rng.Float64() < math.Exp(logRatio), moved
}

func turned(i, n int, backwards bool) int {
	if backwards {
		return n - 1 - i
	}
	return i
}

func gamma(shape float64, rng *rand.Rand) float64 {
	return distuv.Gamma{Alpha: shape, Beta: 1, Src: rng}.Rand()
}

// pick draws an index with chances in proportion to the values.
func pick(chances []float64, rng *rand.Rand) int {
	point := rng.Float64() * linalg.Sum(chances)
	for k, chance := range chances {
		if point -= chance; point < 0 {
			return k
		}
	}
	return slices.Index(chances, slices.Max(chances))
}

// begin draws every row's class given p, and sums up the clusters. It counts the outliers, which stay as they are.
func (s *Sweeper) begin(p *mixture.Params, rng *rand.Rand) (outliers float64, ok bool) {
	e := s.evaluator
	e.Use(&p.Density)
	for at, t := range s.tiles {
		e.Memberships(t)
		clear(s.squares)
		for i := range t.N {
			for k := range s.chances {
				s.chances[k] = e.Resp[k*tile.Rows+i]
			}
			k := max(0, pick(s.chances, rng))
			if s.labels[at*tile.Rows+i] = k; k < p.K {
				s.squares[k*tile.Rows+i] = 1
			} else {
				outliers++
			}
		}
		s.sums.Add(t.X, s.squares, t.N, p.Mean)
	}
	clear(s.stats)
	s.sums.Flush(s.stats)
	copy(s.spreads.Mean, p.Mean)
	ok = true
	for k := range s.clusters {
		c, form := &s.clusters[k], s.prior.Shape
		rows, first, second := s.stats.Cluster(&p.Density, k)
		c.rows, c.freedom, c.changed = rows, s.prior.DrawWishart(c.scatter, p, k, rng), false
		if rows > 0 {
			form.Unpack(s.matrix, second)
			form.AddOuter(s.matrix, -1/rows, first, first)
			linalg.AddScaled(c.scatter, 1, s.matrix)
			linalg.AddScaled(s.spreads.MeanOf(k), 1/rows, first)
		}
		ok = ok && s.refresh(k)
	}
	return outliers, ok
}

// refresh brings a cluster's predictive, a Student t, up to date with its rows.
func (s *Sweeper) refresh(k int) bool {
	c, form := &s.clusters[k], s.prior.Shape
	if !form.Factor(s.spreads.FactorOf(k), c.scatter) {
		return false
	}
	d, logDet := float64(form.Dim()), linalg.LogDet(form, s.spreads.FactorOf(k))
	given := func(rows float64) float64 {
		above, _ := math.Lgamma((c.freedom + rows) / 2)
		below, _ := math.Lgamma((c.freedom + rows - d) / 2)
		return math.Log(rows+s.prior.ConcentrationOf(k, len(s.clusters))) + d/2*math.Log(rows/(rows+1)) + above - below + logDet
	}
	// A flat prior lets no row join an empty cluster, so none may leave one empty.
	c.join, c.stay = given(c.rows), given(max(0, c.rows-1))
	return true
}

// measure sets minus half the squared distance of the tile's rows from a cluster.
func (s *Sweeper) measure(t *tile.Tile, k int) {
	own := kernel.Components{K: 1, D: s.spreads.D, Dense: true, Mean: s.spreads.MeanOf(k), Factor: s.spreads.FactorOf(k), Offset: s.spreads.Offset}
	kernel.LogJoint(s.squares[k*tile.Rows:], t.X, t.N, &own)
}

func (s *Sweeper) sweepTile(at int, backwards bool, rng *rand.Rand) (moved int, ok bool) {
	t := s.tiles[at]
	kernel.LogJoint(s.squares, t.X, t.N, &s.spreads.Components)
	for step := range t.N {
		i := turned(step, t.N, backwards)
		from := s.labels[at*tile.Rows+i]
		if from == len(s.clusters) || s.clusters[from].rows < 2 {
			continue
		}
		if to := s.choose(i, from, rng); to != from {
			if !s.move(t, i, from, -1) || !s.move(t, i, to, 1) {
				return moved, false
			}
			moved++
		}
	}
	return moved, true
}

// choose draws a row's cluster given all other rows'.
func (s *Sweeper) choose(row, from int, rng *rand.Rand) int {
	chances, top := s.chances[:len(s.clusters)], math.Inf(-1)
	for k := range chances {
		c, square := &s.clusters[k], -2*s.squares[k*tile.Rows+row]
		if k == from {
			chances[k] = c.stay + (c.freedom+c.rows-2)/2*math.Log(max(1e-300, 1-square*c.rows/(c.rows-1)))
		} else {
			chances[k] = c.join - (c.freedom+c.rows)/2*math.Log(1+square*c.rows/(c.rows+1))
		}
		top = max(top, chances[k])
	}
	for k, v := range chances {
		if chances[k] = 0; v-top > -36 {
			chances[k] = math.Exp(v - top)
		}
	}
	return pick(chances, rng)
}

// move adds a row to a cluster, or with sign -1 takes it out.
func (s *Sweeper) move(t *tile.Tile, row, k int, sign float64) bool {
	c, mean := &s.clusters[k], s.spreads.MeanOf(k)
	for j := range s.shift {
		s.shift[j] = t.X[j*tile.Rows+row] - mean[j]
	}
	s.prior.Shape.AddOuter(c.scatter, sign*c.rows/(c.rows+sign), s.shift, s.shift)
	c.rows, c.changed = c.rows+sign, true
	linalg.AddScaled(mean, sign/c.rows, s.shift)
	if !s.refresh(k) {
		return false
	}
	s.measure(t, k)
	return true
}

// redraw gives cluster k a precision and mean from its posterior, by Bartlett's decomposition.
func (s *Sweeper) redraw(p *mixture.Params, k int, rng *rand.Rand) {
	c, d, u := &s.clusters[k], p.D, s.matrix
	clear(u)
	for i := range d {
		for j := range i {
			u[i*d+j] = rng.NormFloat64()
		}
		u[i*d+i] = math.Sqrt(2 * gamma((c.freedom+c.rows-float64(d-i))/2, rng))
		s.shift[i] = rng.NormFloat64() / math.Sqrt(c.rows)
	}
	s.prior.Shape.LowerProduct(p.FactorOf(k), u, s.spreads.FactorOf(k))
	s.prior.Shape.Solve(p.MeanOf(k), p.FactorOf(k), s.shift)
	linalg.AddScaled(p.MeanOf(k), 1, s.spreads.MeanOf(k))
}
