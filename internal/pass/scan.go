package pass

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/mixwell-go/mixwell/internal/tile"
)

// A Profile is the result of Scan.
type Profile struct {
	Rows    int64
	Weight  float64 // of all rows
	Columns []ColumnProfile
}

// A ColumnProfile describes the values, after any logarithm, in rows of positive weight.
type ColumnProfile struct {
	Count     int64
	Weight    float64
	Mean      float64
	Squares   float64 // weighted, about Mean
	Low, High float64
	// Varied says that there is a value other than Low and High.
	Varied bool
	// Steps counts the values that are one more than the value before.
	Steps int64

	// Hash depends on every value and on their order.
	Hash uint64

	First, Last float64
}

// Merge adds the profile of the rows that follow.
func (p *Profile) Merge(next *Profile) {
	p.Rows += next.Rows
	p.Weight += next.Weight
	for j := range p.Columns {
		p.Columns[j].merge(&next.Columns[j])
	}
}

// merge pools the moments as Chan, Golub and LeVeque (1983) do.
func (c *ColumnProfile) merge(next *ColumnProfile) {
	if next.Count == 0 {
		return
	}
	if c.Count == 0 {
		*c = *next
		return
	}
	low, high := min(c.Low, next.Low), max(c.High, next.High)
	inside := func(v float64) bool { return low < v && v < high }
	c.Varied = c.Varied || next.Varied || slices.ContainsFunc([]float64{c.Low, c.High, next.Low, next.High}, inside)
	c.Low, c.High = low, high

	apart, share := next.Mean-c.Mean, next.Weight/(c.Weight+next.Weight)
	c.Mean += apart * share
	c.Squares += next.Squares + apart*apart*c.Weight*share
	c.Weight += next.Weight
	c.Count += next.Count
	if c.Steps += next.Steps; next.First == c.Last+1 {
		c.Steps++
	}
	c.Last, c.Hash = next.Last, mix(c.Hash, next.Hash)
}

func mix(hash, next uint64) uint64 { return bits.RotateLeft64(hash, 27)*0x9e3779b97f4a7c15 ^ next }

// describe profiles values that are present and of positive weight. weights may be nil.
func describe(values, weights []float64) ColumnProfile {
	first := values[0]
	c := ColumnProfile{Count: int64(len(values)), Weight: float64(len(values)), First: first, Last: values[len(values)-1]}
	low, high, before, sum, squares, steps := first, first, first, 0.0, 0.0, int64(0)
	var hash uint64
	for _, v := range values {
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
		if v-before == 1 {
			steps++
		}
		before, hash = v, mix(hash, math.Float64bits(v))
		sum += v - first
		squares += (v - first) * (v - first)
	}
	if weights != nil {
		c.Weight, sum, squares = 0, 0, 0
		for i, v := range values {
			c.Weight += weights[i]
			sum += weights[i] * (v - first)
			squares += weights[i] * (v - first) * (v - first)
		}
	}
	c.Low, c.High, c.Steps, c.Hash = low, high, steps, hash
	c.Mean, c.Squares = first+sum/c.Weight, max(0, squares-sum*sum/c.Weight)
	c.Varied = slices.ContainsFunc(values, func(v float64) bool { return low < v && v < high })
	return c
}

// Scan implements Source.
func (l *Local) Scan(ctx context.Context, s Selection) (*Profile, error) {
	if err := l.Load(ctx, s); err != nil {
		return nil, err
	}
	profile, blocks := &Profile{Columns: make([]ColumnProfile, len(s.Columns))}, make([]*Profile, l.Threads)
	err := l.sweep(ctx, func(worker, first int, rows []float64, n int) error {
		if blocks[worker] == nil {
			blocks[worker] = &Profile{Columns: make([]ColumnProfile, len(s.Columns))}
		}
		return l.scanRun(blocks[worker], first, rows, n)
	}, func(worker int) {
		profile.Merge(blocks[worker])
		clear(blocks[worker].Columns)
		blocks[worker].Rows, blocks[worker].Weight = 0, 0
	})
	return profile, err
}

func (l *Local) scanRun(profile *Profile, first int, rows []float64, n int) error {
	var values, weights [tile.Rows]float64
	s, stride, weightPlace := l.selection, l.store.stride, l.weightPlace()
	profile.Rows += int64(n)
	if weightPlace < 0 {
		profile.Weight += float64(n)
	}
	for i := 0; weightPlace >= 0 && i < n; i++ {
		weight := rows[i*stride+weightPlace]
		if err := CheckWeight(weight); err != nil {
			return fmt.Errorf("%s: %w", l.Table.Place(int64(first+i), s.Weight), err)
		}
		profile.Weight += weight
	}
	for j, column := range s.Columns {
		count, logged, cells := 0, s.Log[j], rows[l.store.place[j]:]
		for i := range n {
			v := cells[i*stride]
			if weightPlace >= 0 {
				if weights[count] = rows[i*stride+weightPlace]; weights[count] == 0 {
					continue
				}
			}
			if logged || !(v > -Largest && v < Largest) {
				if err := CheckValue(v, logged); err != nil {
					return fmt.Errorf("%s: %w", l.Table.Place(int64(first+i), column), err)
				}
				if v = math.Log(v); math.IsNaN(v) {
					continue
				}
			}
			values[count] = v
			count++
		}
		if count == 0 {
			continue
		}
		var own []float64
		if weightPlace >= 0 {
			own = weights[:]
		}
		run := describe(values[:count], own)
		profile.Columns[j].merge(&run)
	}
	return nil
}
