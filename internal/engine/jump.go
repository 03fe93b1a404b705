package engine

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell-go/mixwell/internal/collapsed"
	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/tile"
	"github.com/mixwell-go/mixwell/mcmc"
)

// wantsJumps reports that some cluster has few rows for its columns, and that a collapsed sweep can apply.
func (f *fit) wantsJumps(a *anchor) bool {
	const mostRows, fewestColumns, rowsPerColumn = 5000, 3, 10
	p := a.params
	if f.Chains.Sampler != mcmc.PSGLD || f.Chains.Schedule != nil || !a.prior.Conjugate() || !f.whole || a.digest != nil ||
		p.K < 2 || p.D < fewestColumns || f.pool.Len() > mostRows {
		return false
	}
	return a.rows*math.Exp(slices.Min(p.LogWeight[:p.K])) < float64(rowsPerColumn*p.D) &&
		!slices.ContainsFunc(f.pool.Weight, func(w float64) bool { return w != 1 }) && !f.hasGaps()
}

// A jumpingTarget can also move rows between clusters outright.
type jumpingTarget struct {
	*target
	whitened *mixture.Whitened
	sweeper  *collapsed.Sweeper
	// rowMove is the cost of moving one row, in gradients.
	rowMove float64
}

func (f *fit) withJumps(t *target) jumpingTarget {
	p := t.anchor.params
	rowMove := 2 * (tile.Rows + stepRows(p)/2) / float64(p.K) / (float64(f.pool.Len()) + stepRows(p))
	return jumpingTarget{t, t.anchor.whitened(), collapsed.NewSweeper(t.anchor.prior, t.params, f.poolTiles()), rowMove}
}

// Jump implements mcmc.Jumper.
func (t jumpingTarget) Jump(theta []float64, rng *rand.Rand) (cost int) {
	const sweep = 3
	t.whitened.Place(t.params, theta)
	accepted, moved := t.sweeper.Sweep(t.params, rng)
	if accepted {
		t.whitened.Relocate(theta, t.params)
	}
	return sweep + int(t.rowMove*float64(moved))
}
