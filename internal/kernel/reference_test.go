package kernel

import "math"

// The slow, obvious forms that every level is compared with.

func referenceLogJoint(tile []float64, i, k int, c *Components) float64 {
	d, squares := c.D, 0.0
	for p := range d {
		y := 0.0
		if c.Dense {
			for q := range p + 1 {
				y += c.Factor[(k*d+p)*d+q] * (tile[q*TileRows+i] - c.Mean[k*d+q])
			}
		} else {
			y = c.Factor[k*d+p] * (tile[p*TileRows+i] - c.Mean[k*d+p])
		}
		squares += y * y
	}
	return c.Offset[k] - squares/2
}

func referenceSoftmax(joint []float64, i, k int) (shares []float64, logSum float64, best int) {
	for c := range k {
		if joint[c*TileRows+i] > joint[best*TileRows+i] {
			best = c
		}
	}
	top, sum := joint[best*TileRows+i], 0.0
	for c := range k {
		sum += math.Exp(joint[c*TileRows+i] - top)
	}
	for c := range k {
		shares = append(shares, math.Exp(joint[c*TileRows+i]-top)/sum)
	}
	return shares, top + math.Log(sum), best
}

func referenceStats(tile, resp []float64, n int, centre []float64, dense bool) []float64 {
	z := func(i, j int) float64 { return tile[j*TileRows+i] - centre[j] }
	var stats []float64
	sum := func(term func(i int) float64) {
		total := 0.0
		for i := range n {
			total += resp[i] * term(i)
		}
		stats = append(stats, total)
	}
	sum(func(int) float64 { return 1 })
	for p := range centre {
		sum(func(i int) float64 { return z(i, p) })
	}
	for p := range centre {
		for q := range p + 1 {
			if dense || q == p {
				sum(func(i int) float64 { return z(i, p) * z(i, q) })
			}
		}
	}
	return stats
}
