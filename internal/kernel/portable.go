package kernel

import "math"

// These are the portable forms of the routines in gen, and say what each computes.
// The assembly checks no bounds, and needs every count to be at least 1.

// packRowsPortable returns NaN if and only if it packs one. n is a whole number of vectors.
func packRowsPortable(tile, rows, centre, invScale []float64, columns []int, n, stride int) (flag float64) {
	for j, source := range columns {
		column := tile[j*TileRows:][:n]
		for i := range column {
			column[i] = (rows[i*stride+source] - centre[j]) * invScale[j]
			if math.IsNaN(column[i]) {
				flag = column[i]
			}
		}
	}
	return flag
}

func logJointDensePortable(out, tile, mean, factor, offset []float64, n, d, k int) {
	for c := range k {
		mean := mean[c*d:][:d]
		for i := 0; i < n; i += 4 {
			var s0, s1, s2, s3 float64
			for p := range d {
				var y0, y1, y2, y3 float64
				for q, w := range factor[(c*d+p)*d:][:p+1] {
					x, m := (*[4]float64)(tile[q*TileRows+i:]), mean[q]
					y0, y1, y2, y3 = y0+w*(x[0]-m), y1+w*(x[1]-m), y2+w*(x[2]-m), y3+w*(x[3]-m)
				}
				s0, s1, s2, s3 = s0+y0*y0, s1+y1*y1, s2+y2*y2, s3+y3*y3
			}
			o := offset[c]
			*(*[4]float64)(out[c*TileRows+i:]) = [4]float64{o - s0/2, o - s1/2, o - s2/2, o - s3/2}
		}
	}
}

// logJointDiagonalPortable takes width of the d columns. With no offset it adds to out.
func logJointDiagonalPortable(out, tile, mean, factor, offset []float64, n, d, k, width int) {
	for c := range k {
		column := out[c*TileRows:][:n]
		if len(offset) > 0 {
			for i := range column {
				column[i] = offset[c]
			}
		}
		for j := range width {
			m, scale := mean[c*d+j], factor[c*d+j]
			for i, x := range tile[j*TileRows:][:n] {
				y := (x - m) * scale
				column[i] -= y * y / 2
			}
		}
	}
}

func softmaxPortable(joint, logDensity, weight []float64, n, k int) {
	lowest := math.Log(smallestShare)
	for i := range n {
		top, sum := joint[i], 0.0
		for c := 1; c < k; c++ {
			top = max(top, joint[c*TileRows+i])
		}
		for c := range k {
			cell := &joint[c*TileRows+i]
			if x := *cell - top; x < lowest {
				*cell = 0
			} else {
				*cell = math.Exp(x)
			}
			sum += *cell
		}
		scale := weight[i] / sum
		for c := range k {
			joint[c*TileRows+i] *= scale
		}
		logDensity[i] = top + math.Log(sum)
	}
}

func argmaxPortable(best []int32, joint []float64, n, k int) {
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

// addScaledPortable takes any length, as does dotPortable.
func addScaledPortable(dst, src []float64, scale float64) {
	for i, x := range src[:len(dst)] {
		dst[i] += scale * x
	}
}

func dotPortable(x, y []float64) (sum float64) {
	for i, v := range y[:len(x)] {
		sum += x[i] * v
	}
	return sum
}

// laneMomentsPortable adds one momentBlock for k components. n is a whole number of vectors.
func laneMomentsPortable(sums, tile, resp, centres []float64, slots []int, shape, left, width, right, n, d, k, statsLen int) {
	var buffer [TileRows]float64
	rz := buffer[:n]
	for c := range k {
		sums, r, centre, slots := sums[c*statsLen:], resp[c*TileRows:][:n], centres[c*d:], slots
		put := func(sum float64) {
			if slots[0] >= 0 {
				sums[slots[0]] += sum
			}
			slots = slots[1:]
		}
		if shape != rectangle {
			put(dotPortable(r, ones))
		}
		for p := left; p < left+width; p++ {
			first := 0.0
			for i, x := range tile[p*TileRows:][:n] {
				rz[i] = r[i] * (x - centre[p])
				first += rz[i]
			}
			from, to := right, right+portable.block-1
			switch shape {
			case diagonal:
				from, to = p, p
				put(first)
			case triangle:
				from, to = left, p
				put(first)
			}
			for q := from; q <= to; q++ {
				second, m := 0.0, centre[q]
				for i, x := range tile[q*TileRows:][:n] {
					second += rz[i] * (x - m)
				}
				put(second)
			}
		}
	}
}

// foldLanesPortable adds each vector of sums to a statistic, and zeroes it.
func foldLanesPortable(stats, sums []float64) {
	addScaledPortable(stats, sums, 1)
	clear(sums)
}

// markLivePortable sets a bit for each membership that is NaN or above share of its row's largest.
func markLivePortable(live []uint64, resp []float64, k int, share float64) {
	clear(live)
	for i := range TileRows {
		top := resp[i]
		for c := 1; c < k; c++ {
			top = max(top, resp[c*TileRows+i])
		}
		for c := range k {
			if dead := resp[c*TileRows+i] <= share*top; !dead {
				live[c*maskWords+i/64] |= 1 << (i % 64)
			}
		}
	}
}

// transposePortable copies one vector's width of columns to row-major rows.
func transposePortable(rows, tile []float64, n, stride int) {
	for i, x := range tile[:n] {
		rows[i*stride] = x
	}
}

// rowSquaresPortable adds r z and then r z^2 to sums. The stride of both, and of rows, is len(centre).
func rowSquaresPortable(sums, rows, resp, centre []float64, live []int) {
	stride := len(centre)
	first, second := sums[:stride], sums[stride:][:stride]
	for _, i := range live {
		for j, x := range rows[i*stride:][:stride] {
			z := x - centre[j]
			first[j] += resp[i] * z
			second[j] += resp[i] * z * z
		}
	}
}

// centreRowsPortable writes z and r z for each live row, and adds r z to sums.
func centreRowsPortable(sums, rows, resp, centre, centred, weighted []float64, live []int) {
	stride := len(centre)
	for m, i := range live {
		z, rz := centred[m*stride:][:stride], weighted[m*stride:][:stride]
		for j, x := range rows[i*stride:][:stride] {
			z[j] = x - centre[j]
			rz[j] = resp[i] * z[j]
			sums[j] += rz[j]
		}
	}
}

// outerProductsPortable adds the lower triangle of weighted' centred over n rows to sums,
// ordered by panel, then vector of columns, then row of the panel.
func outerProductsPortable(sums, centred, weighted []float64, n, d, stride int) {
	for panel := 0; panel < d; panel += panelRows {
		for q := range panel + panelRows {
			s0, s1, s2, s3 := sums[0], sums[1], sums[2], sums[3]
			for m := range n {
				z, rz := centred[m*stride+q], (*[panelRows]float64)(weighted[m*stride+panel:])
				s0, s1, s2, s3 = s0+rz[0]*z, s1+rz[1]*z, s2+rz[2]*z, s3+rz[3]*z
			}
			sums[0], sums[1], sums[2], sums[3] = s0, s1, s2, s3
			sums = sums[panelRows:]
		}
	}
}

// spinPortable runs 48 vector multiply-adds a round, in enough chains to reach the core's peak.
func spinPortable(rounds int, x float64) float64 {
	a, b, c, d, e, f, g, h, i, j, k, l := x, x+1, x+2, x+3, x+4, x+5, x+6, x+7, x+8, x+9, x+10, x+11
	for range 4 * rounds {
		a, b, c, d, e, f = a*x+x, b*x+x, c*x+x, d*x+x, e*x+x, f*x+x
		g, h, i, j, k, l = g*x+x, h*x+x, i*x+x, j*x+x, k*x+x, l*x+x
	}
	return a + b + c + d + e + f + g + h + i + j + k + l
}
