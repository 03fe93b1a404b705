package mcmc

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const maxTreeDepth = 10

// A span is a run of consecutive leapfrog steps.
type span struct {
	// first and last are the momenta at its ends, in the order built, and total
	// is the sum of all its momenta.
	first, last, total []float64
	sample             point
	logWeight          float64
}

func newSpan(dim int) *span {
	return &span{first: newVector(dim), last: newVector(dim), total: newVector(dim), sample: newPoint(dim)}
}

// extend appends next and reports whether the result has yet to turn back
// (Betancourt 2017). The checks across the join catch turns that the two ends
// alone would miss.
func (s *span) extend(next *span) bool {
	ahead := func(a, b, total, extra []float64) bool {
		return floats.Dot(a, total)+floats.Dot(a, extra) > 0 && floats.Dot(b, total)+floats.Dot(b, extra) > 0
	}
	open := ahead(s.first, next.last, s.total, next.total) &&
		ahead(s.first, next.first, s.total, next.first) &&
		ahead(s.last, next.last, next.total, s.last)
	floats.Add(s.total, next.total)
	copy(s.last, next.last)
	s.logWeight = max(s.logWeight, next.logWeight) + math.Log1p(math.Exp(-math.Abs(s.logWeight-next.logWeight)))
	return open
}

// A tree is the scratch space of one NUTS transition.
type tree struct {
	whole, fresh *span
	pending      [maxTreeDepth]*span
	ends         [2]point
	momenta      [2][]float64

	energy, acceptance float64
	steps              int
}

// noUTurn makes one transition of multinomial NUTS and returns the mean
// acceptance probability over its steps.
func (c *chain) noUTurn(step float64) float64 {
	dim := c.run.dim
	if c.tree == nil {
		c.tree = &tree{
			whole: newSpan(dim), fresh: newSpan(dim),
			ends: [2]point{newPoint(dim), newPoint(dim)}, momenta: [2][]float64{newVector(dim), newVector(dim)},
		}
	}
	t, whole := c.tree, c.tree.whole
	fillNormal(whole.total, c.random)
	for side := range 2 {
		t.ends[side].set(&c.At)
		copy(t.momenta[side], whole.total)
	}
	whole.logWeight = 0
	t.energy, t.acceptance, t.steps = squaredNorm(whole.total)/2-c.At.LogDensity, 0, 0
	moved := false
	for depth := range maxTreeDepth {
		side := c.random.IntN(2)
		copy(whole.first, t.momenta[1-side])
		copy(whole.last, t.momenta[side])
		if !c.grow(t.fresh, depth, side, step*float64(2*side-1)) {
			break
		}
		if c.random.Float64() < math.Exp(t.fresh.logWeight-whole.logWeight) {
			c.At.set(&t.fresh.sample)
			moved = true
		}
		if !whole.extend(t.fresh) {
			break
		}
	}
	if moved {
		c.Moves++
	}
	return t.acceptance / float64(t.steps)
}

// grow builds s from 2^depth steps at one end of the tree. It reports false if
// they diverge or turn back.
func (c *chain) grow(s *span, depth, side int, step float64) bool {
	t := c.tree
	if depth == 0 {
		end, momentum := &t.ends[side], t.momenta[side]
		c.leapfrog(end, momentum, step)
		t.steps++
		s.logWeight = t.energy - (squaredNorm(momentum)/2 - end.LogDensity)
		if !finite(s.logWeight) || s.logWeight < -divergentEnergy {
			c.Divergences++
			return false
		}
		t.acceptance += min(1, math.Exp(s.logWeight))
		s.sample.set(end)
		copy(s.first, momentum)
		copy(s.last, momentum)
		copy(s.total, momentum)
		return true
	}
	if t.pending[depth] == nil {
		t.pending[depth] = newSpan(c.run.dim)
	}
	next := t.pending[depth]
	if c.run.team.ctx.Err() != nil || !c.grow(s, depth-1, side, step) || !c.grow(next, depth-1, side, step) {
		return false
	}
	open := s.extend(next)
	if c.random.Float64() < math.Exp(next.logWeight-s.logWeight) {
		s.sample, next.sample = next.sample, s.sample
	}
	return open
}
