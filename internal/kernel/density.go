package kernel

import "slices"

const (
	// smallestShare is the least ratio to a row's largest membership that Normalise keeps.
	smallestShare = 1e-100
	// stripColumns of a tile stay in the first-level cache while every component reads them.
	stripColumns = 16
)

var ones = slices.Repeat([]float64{1}, TileRows)

// Components holds K Gaussians in D dimensions.
type Components struct {
	K, D   int
	Dense  bool
	Mean   []float64 // K x D
	Factor []float64 // Dense: K x D x D row-major lower triangular W, precision W'W; otherwise K x D holding 1/sd
	Offset []float64 // K
}

// LogJoint writes Offset[k] - |W_k (x_i - Mean_k)|^2 / 2 to out[k*TileRows+i].
func LogJoint(out, tile []float64, n int, c *Components) {
	checkRows(n)
	k, d := c.K, c.D
	out, tile = head(out, k*TileRows), head(tile, d*TileRows)
	mean, offset := head(c.Mean, k*d), head(c.Offset, k)
	switch {
	case k == 0 || d == 0:
		for i := range out {
			out[i] = offset[i/TileRows]
		}
	case c.Dense:
		logJointDense(out, tile, mean, head(c.Factor, k*d*d), offset, n, d, k)
	default:
		factor := head(c.Factor, k*d)
		for j := 0; j < d; j += stripColumns {
			logJointDiagonal(out, tile[j*TileRows:], mean[j:], factor[j:], offset, n, d, k, min(stripColumns, d-j))
			offset = nil
		}
	}
}

// Normalise turns k columns of log joints, in place, into weight[i] times their softmax,
// writes each row's log-sum-exp to logDensity, and returns the weighted sum of those.
// A nil weight means 1. Entries may be -Inf if each row has a finite one. Memberships below
// 1e-100 of their row's largest become 0, so that no subnormal slows later steps.
func Normalise(joint, logDensity, weight []float64, n, k int) float64 {
	checkRows(n)
	if weight == nil {
		weight = ones
	}
	_ = joint[k*TileRows-1]
	logDensity, weight = head(logDensity, TileRows), head(weight, TileRows)
	if k == 1 {
		copy(logDensity, joint)
		copy(joint, weight)
	} else {
		softmax(joint, logDensity, weight, n, k)
	}
	return dot(logDensity[:n], weight)
}

// Best writes each row's argmax over k columns, the first on ties. best has TileRows entries.
func Best(best []int32, joint []float64, n, k int) {
	checkRows(n)
	_ = joint[k*TileRows-1]
	argmax(head(best, TileRows), joint, n, k)
}
