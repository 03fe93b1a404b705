package tile

import (
	"github.com/mixwell-go/mixwell/internal/kernel"
	"github.com/mixwell-go/mixwell/internal/parallel"
)

// A Summer sums statistics over fixed tiles, again and again, with the same
// result on any number of threads.
type Summer struct {
	tiles      []*Tile
	evaluators []*Evaluator
	parts      []Stats
}

const (
	maxParts = 16
	// partWork is the least number of multiply-adds worth handing to another thread.
	partWork = 2 << 20
)

// NewSummer prepares to sum densities shaped like p.
func NewSummer(tiles []*Tile, p *Density, threads int) *Summer {
	work := len(tiles) * Rows * RowCost(p)
	parts := max(1, min(maxParts, len(tiles), work/partWork))
	if parts > 1 {
		parts &^= 1 // an even number shares out evenly more often
	}
	s := &Summer{tiles: tiles, parts: make([]Stats, parts), evaluators: make([]*Evaluator, min(threads, parts))}
	for i := range s.parts {
		s.parts[i] = NewStats(p)
	}
	for i := range s.evaluators {
		s.evaluators[i] = NewEvaluator(p)
	}
	return s
}

// RowCost is about the work of one complete row, in multiply-adds.
func RowCost(p *Density) int { return p.K * (2*kernel.StatsLen(p.D, p.Dense) + 30) }

// Sum sets stats to the statistics of p about the centres.
func (s *Summer) Sum(stats Stats, p *Density, centres []float64) {
	if len(s.evaluators) == 1 {
		for i := range s.parts {
			s.sumPart(0, i, p, centres)
		}
	} else {
		parallel.For(len(s.evaluators), len(s.parts), func(worker, i int) { s.sumPart(worker, i, p, centres) })
	}
	copy(stats, s.parts[0])
	for _, part := range s.parts[1:] {
		kernel.AddScaled(stats, 1, part)
	}
}

func (s *Summer) sumPart(worker, i int, p *Density, centres []float64) {
	e, n := s.evaluators[worker], len(s.tiles)
	e.Use(p)
	for _, t := range s.tiles[i*n/len(s.parts) : (i+1)*n/len(s.parts)] {
		e.Add(t, centres)
	}
	clear(s.parts[i])
	e.Flush(s.parts[i])
}

// Sum gives the sample's statistics under p, about its means, without keeping its tiles.
func (s *Sample) Sum(p *Density, threads int) Stats {
	const runRows = 64 * Rows
	stats, layout := NewStats(p), Plain(s.D)
	evaluators := make([]*Evaluator, threads)
	_ = parallel.Ordered(threads, (s.Len()+runRows-1)/runRows, func(worker, run int) error {
		if evaluators[worker] == nil {
			evaluators[worker] = NewEvaluator(p)
		}
		t := New(s.D)
		for first := run * runRows; first < min(s.Len(), (run+1)*runRows); first += Rows {
			s.Load(t, first, Rows, layout)
			evaluators[worker].Add(t, p.Mean)
		}
		return nil
	}, func(worker, _ int) error {
		evaluators[worker].Flush(stats)
		return nil
	})
	return stats
}
