package mixture

import (
	"math"

	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// Quantities is the layout of a recorded draw: the weights, then the means,
// then for each distinct covariance its sds and its packed lower triangle.
type Quantities struct {
	Shape      Shape
	K          int
	Background *tile.Box
}

// Classes counts the clusters and the outlier class.
func (q Quantities) Classes() int {
	if q.Background != nil {
		return q.K + 1
	}
	return q.K
}

// Len is the length of a draw.
func (q Quantities) Len() int { return q.spread(q.Shape.Groups(q.K)) }

func (q Quantities) spread(group int) int {
	return q.Classes() + q.K*q.Shape.Dim() + group*(q.Shape.Dim()+q.Shape.PackedLen())
}

// Weight is the place of class k's weight.
func (q Quantities) Weight(k int) int { return k }

// Mean is the place of cluster k's mean in column j.
func (q Quantities) Mean(k, j int) int { return q.Classes() + k*q.Shape.Dim() + j }

// SD is the place of cluster k's standard deviation in column j.
func (q Quantities) SD(k, j int) int { return q.spread(k%q.Shape.Groups(q.K)) + j }

// Covariance is the place of cluster k's covariance of two columns, or -1 if the shape fixes it at 0.
func (q Quantities) Covariance(k, i, j int) int {
	start := q.SD(k, q.Shape.Dim())
	switch {
	case q.Shape.Dense():
		return start + max(i, j)*(max(i, j)+1)/2 + min(i, j)
	case i == j:
		return start + i
	}
	return -1
}

// Record writes p's component order[k] as the draw's cluster k. scratch holds one matrix.
func (q Quantities) Record(draw []float64, p *Params, order []int, scratch []float64) {
	if p.Background != nil {
		draw[q.Weight(p.K)] = math.Exp(p.LogWeight[p.K])
	}
	for k, from := range order {
		draw[q.Weight(k)] = math.Exp(p.LogWeight[from])
		copy(draw[q.Mean(k, 0):], p.MeanOf(from))
		if k >= q.Shape.Groups(q.K) {
			continue
		}
		q.Shape.Covariance(scratch, p.FactorOf(from))
		sds := draw[q.SD(k, 0):]
		for j := range p.D {
			sds[j] = math.Sqrt(scratch[j*q.Shape.Stride()])
		}
		q.Shape.Pack(sds[p.D:], scratch)
	}
}

// Params reads a draw back. It reports false if the draw is not a mixture.
func (q Quantities) Params(draw []float64) (*Params, bool) {
	p := NewParams(q.Shape, q.K, q.Background)
	for k := range p.LogWeight {
		if !(draw[q.Weight(k)] > 0) {
			return nil, false
		}
		p.LogWeight[k] = math.Log(draw[q.Weight(k)])
	}
	copy(p.Mean, draw[q.Mean(0, 0):])
	covariance := make([]float64, q.Shape.Size())
	for k := range q.K {
		if k >= q.Shape.Groups(q.K) {
			copy(p.FactorOf(k), p.FactorOf(0))
			continue
		}
		q.Shape.Unpack(covariance, draw[q.Covariance(k, 0, 0):])
		if !q.Shape.Factor(p.FactorOf(k), covariance) {
			return nil, false
		}
	}
	p.Normalise()
	check := linalg.Dot(p.Mean, p.Mean) + linalg.Dot(p.Factor, p.Factor) + linalg.Sum(p.Offset)
	return p, !math.IsNaN(check) && !math.IsInf(check, 0)
}

// Permutation gives, for each place in a draw whose cluster k is the old cluster order[k], the old place.
func (q Quantities) Permutation(order []int) []int {
	from := make([]int, q.Len())
	for i := range from {
		from[i] = i
	}
	for k, old := range order {
		from[q.Weight(k)] = q.Weight(old)
		for j := range q.Shape.Dim() {
			from[q.Mean(k, j)] = q.Mean(old, j)
		}
		for j := range q.Shape.Dim() + q.Shape.PackedLen() {
			from[q.SD(k, j)] = q.SD(old, j)
		}
	}
	return from
}
