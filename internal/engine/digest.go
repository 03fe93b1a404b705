package engine

import (
	"context"
	"math"
	"slices"

	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/tile"
	"github.com/mixwell-go/mixwell/mcmc"
)

// With up to three columns, a digest of all rows on a grid stands in for them
// far better than a random deck of the same cost. That matters where clusters
// overlap so much that the posterior is nearly flat in some direction.
const (
	// cellWidth is in the narrowest cluster's standard deviations, and gridReach in each cluster's own.
	cellWidth = 0.5
	gridReach = 5
	maxCells  = 1 << 13
	// lightCell is the share of the smallest cluster below which a cell's spread does not matter.
	lightCell = 2e-4
	// digestError is the share of a cluster's rows that a digest may misplace.
	digestError = 2e-3
)

// gridFor returns a grid fine enough for these clusters, or nil if a digest would not serve.
func (f *fit) gridFor(p *mixture.Params) *tile.Grid {
	if p.D > tile.MaxGridColumns || f.Outliers || f.hasGaps() || f.Chains.BatchSize > 0 || f.Chains.Gradient > mcmc.ExactGradient {
		return nil
	}
	grid, cells := &tile.Grid{}, 1.0
	covariance, precision := make([]float64, f.shape.Size()), make([]float64, f.shape.Size())
	for j := range p.D {
		low, high, width := math.Inf(1), math.Inf(-1), math.Inf(1)
		for k := range p.K {
			f.shape.Covariance(covariance, p.FactorOf(k))
			f.shape.Precision(precision, p.FactorOf(k))
			reach := gridReach * math.Sqrt(covariance[j*f.shape.Stride()])
			low, high = min(low, p.MeanOf(k)[j]-reach), max(high, p.MeanOf(k)[j]+reach)
			width = min(width, cellWidth/math.Sqrt(precision[j*f.shape.Stride()]))
		}
		if p.D == 1 {
			width /= 4 // cells are then cheap
		}
		count := math.Ceil((high - low) / width)
		if cells *= count; !(cells <= maxCells) || 8*cells > float64(f.rows) {
			return nil
		}
		grid.Low, grid.Width, grid.Count = append(grid.Low, low), append(grid.Width, width), append(grid.Count, int(count))
	}
	return grid
}

// anchorByDigest climbs on a digest, and reports whether a second pass bears it out at the mode.
func (f *fit) anchorByDigest(ctx context.Context, a *anchor, grid *tile.Grid) (bool, error) {
	if err := f.fullPass(ctx, a, grid); err != nil {
		return false, err
	}
	tiles := grid.Points(a.totals.Cells, lightCell*a.rows*math.Exp(slices.Min(a.params.LogWeight))).Tiles()
	sum := tile.NewSummer(tiles, &a.params.Density, f.Threads).Sum
	a.settle(ctx, sum)
	if err := f.fullPass(ctx, a, nil); err != nil {
		return false, err
	}
	a.leaveOut(sum)
	for k := range a.params.K {
		count, _, _ := a.stats.Cluster(&a.params.Density, k)
		if misplaced, _, _ := a.rest.Cluster(&a.params.Density, k); math.Abs(misplaced) > digestError*count {
			a.rest = nil
			return false, nil
		}
	}
	a.digest = tiles
	return true, ctx.Err()
}
