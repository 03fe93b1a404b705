package kernel

import "math"

// Pack standardises n rows into tile and reports whether any cell is NaN.
func Pack(tile, rows []float64, n, stride int, columns []int, centre, invScale []float64) (missing bool) {
	for j, source := range columns {
		column := tile[j*TileRows:][:TileRows]
		for i := range n {
			column[i] = (rows[i*stride+source] - centre[j]) * invScale[j]
			missing = missing || math.IsNaN(column[i])
		}
		clear(column[n:])
	}
	return missing
}

// LogJoint writes Offset[k] - |W_k (x_i - Mean_k)|^2 / 2 to out[k*TileRows+i].
func LogJoint(out, tile []float64, n int, c *Components) {
	d := c.D
	for k := range c.K {
		for i := range n {
			sum := 0.0
			for a := range d {
				y := 0.0
				if c.Dense {
					for b := 0; b <= a; b++ {
						y += c.Factor[(k*d+a)*d+b] * (tile[b*TileRows+i] - c.Mean[k*d+b])
					}
				} else {
					y = c.Factor[k*d+a] * (tile[a*TileRows+i] - c.Mean[k*d+a])
				}
				sum += y * y
			}
			out[k*TileRows+i] = c.Offset[k] - sum/2
		}
	}
}

// Normalise turns log joints into weighted memberships and returns the weighted log likelihood.
func Normalise(joint, logDensity, weight []float64, n, k int) float64 {
	total := 0.0
	for i := range n {
		top, sum, w := math.Inf(-1), 0.0, 1.0
		for c := range k {
			top = max(top, joint[c*TileRows+i])
		}
		for c := range k {
			x, e := joint[c*TileRows+i]-top, 0.0
			if !(x < -230) {
				e = math.Exp(x)
			}
			joint[c*TileRows+i] = e
			sum += e
		}
		if weight != nil {
			w = weight[i]
		}
		for c := range k {
			joint[c*TileRows+i] *= w / sum
		}
		logDensity[i] = top + math.Log(sum)
		total += w * logDensity[i]
	}
	return total
}

// Best writes each row's argmax over k columns, the first on ties.
func Best(best []int32, joint []float64, n, k int) {
	for i := range n {
		top := 0
		for c := 1; c < k; c++ {
			if joint[c*TileRows+i] > joint[top*TileRows+i] {
				top = c
			}
		}
		best[i] = int32(top)
	}
}

// AddScaled adds a*src[i] to dst[i].
func AddScaled(dst []float64, a float64, src []float64) {
	for i := range dst {
		dst[i] += a * src[i]
	}
}

// Dot is the dot product.
func Dot(a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// Accumulator sums statistics over tiles.
type Accumulator struct {
	k, d  int
	dense bool
	sums  []float64
}

// NewAccumulator returns an empty accumulator for k components in d dimensions.
func NewAccumulator(k, d int, dense bool) *Accumulator {
	return &Accumulator{k, d, dense, make([]float64, k*StatsLen(d, dense))}
}

// Add accumulates a tile for every component.
func (a *Accumulator) Add(tile, resp []float64, n int, centres []float64) {
	for k := range a.k {
		a.AddOne(k, tile, resp[k*TileRows:], n, centres[k*a.d:])
	}
}

// AddOne accumulates a tile for component k.
func (a *Accumulator) AddOne(k int, tile, resp []float64, n int, centre []float64) {
	sums := a.sums[k*StatsLen(a.d, a.dense):]
	for i, r := range resp[:n] {
		sums[0] += r
		at := 1 + a.d
		for p := range a.d {
			rz := r * (tile[p*TileRows+i] - centre[p])
			sums[1+p] += rz
			first := p
			if a.dense {
				first = 0
			}
			for q := first; q <= p; q++ {
				sums[at] += rz * (tile[q*TileRows+i] - centre[q])
				at++
			}
		}
	}
}

// Flush adds the sums to stats and resets them.
func (a *Accumulator) Flush(stats []float64) {
	AddScaled(stats[:len(a.sums)], 1, a.sums)
	clear(a.sums)
}
