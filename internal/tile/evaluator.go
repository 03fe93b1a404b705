package tile

import "github.com/mixwell-go/mixwell/internal/kernel"

// Stats are sums over rows, flat so that they add as vectors: each cluster's
// statistics in the kernel's layout, the outlier class's count, and the log
// likelihood.
type Stats []float64

// NewStats returns zero statistics for densities shaped like p.
func NewStats(p *Density) Stats { return make(Stats, p.K*kernel.StatsLen(p.D, p.Dense)+2) }

// Cluster splits the statistics of cluster k of p into Σr, Σrz and the packed Σrzzᵀ.
func (s Stats) Cluster(p *Density, k int) (count float64, first, second []float64) {
	size := kernel.StatsLen(p.D, p.Dense)
	own := s[k*size : (k+1)*size]
	return own[0], own[1 : 1+p.D], own[1+p.D:]
}

// Outliers is the summed membership of the outlier class.
func (s Stats) Outliers() float64 { return s[len(s)-2] }

// LogLikelihood is the summed log density.
func (s Stats) LogLikelihood() float64 { return s[len(s)-1] }

// An Evaluator applies one density at a time to tiles. It serves one goroutine.
type Evaluator struct {
	// Resp holds the last tile's memberships, a column for each class.
	Resp []float64
	// LogDensity holds the last tile's log densities.
	LogDensity []float64

	density       *Density
	sums          *kernel.Accumulator
	gaps          *gapFiller
	outliers      float64
	logLikelihood float64
}

// NewEvaluator returns an evaluator that uses p.
func NewEvaluator(p *Density) *Evaluator {
	return &Evaluator{Resp: kernel.NewTile(p.Classes()), LogDensity: kernel.NewTile(1), density: p}
}

// Use switches to a density of the same shape. Call it also when the one in use has changed.
func (e *Evaluator) Use(p *Density) {
	e.density = p
	if e.gaps != nil {
		e.gaps.stale = true
	}
}

// LogJoint leaves the log of each class's weight times its density in Resp.
func (e *Evaluator) LogJoint(t *Tile) {
	p := e.density
	if len(t.Gaps) == 0 {
		kernel.LogJoint(e.Resp, t.X, t.N, &p.Components)
	} else {
		if e.gaps == nil {
			e.gaps = newGapFiller(p)
		}
		e.gaps.logJoint(e.Resp, t, p)
	}
	if p.Background != nil {
		p.Background.logDensity(e.Resp[p.K*Rows:], t, p.BackgroundOffset)
	}
}

// Memberships sets Resp and LogDensity, without regard to row weights.
func (e *Evaluator) Memberships(t *Tile) {
	e.LogJoint(t)
	kernel.Normalise(e.Resp, e.LogDensity, nil, t.N, e.density.Classes())
}

// Add sums the tile's statistics about the clusters' centres, until Flush. It
// leaves memberships times row weights in Resp.
func (e *Evaluator) Add(t *Tile, centres []float64) {
	p := e.density
	e.LogJoint(t)
	e.logLikelihood += kernel.Normalise(e.Resp, e.LogDensity, t.Weight, t.N, p.Classes())
	if e.sums == nil {
		e.sums = kernel.NewAccumulator(p.K, p.D, p.Dense)
	}
	if e.sums.Rough = t.Rough; len(t.Gaps) == 0 {
		e.sums.Add(t.X, e.Resp, t.N, centres)
	} else {
		e.gaps.add(e.sums, t, e.Resp, centres)
	}
	if p.Background != nil {
		e.outliers += kernel.Dot(e.Resp[p.K*Rows:][:t.N], Ones[:t.N])
	}
}

// Flush moves the sums so far into stats.
func (e *Evaluator) Flush(stats Stats) {
	if e.sums != nil {
		e.sums.Flush(stats[:len(stats)-2])
	}
	if e.gaps != nil {
		e.gaps.flush(stats)
	}
	stats[len(stats)-2] += e.outliers
	stats[len(stats)-1] += e.logLikelihood
	e.outliers, e.logLikelihood = 0, 0
}

// Completed is the last tile, which must have gaps, with each missing cell at its mean under cluster k.
func (e *Evaluator) Completed(k int) []float64 { return e.gaps.completed(k) }

// GapVariance is the variance, under cluster k, of the i-th missing cell in a row of the last tile.
func (e *Evaluator) GapVariance(row, i, k int) float64 { return e.gaps.variance(row, i, k) }
