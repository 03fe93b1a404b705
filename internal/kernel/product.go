package kernel

// A Triangle says how Multiply reads its left matrix, whose other entries must be zero.
type Triangle int

// The left matrix is lower triangular, or the transpose of one, or has no zeros to skip.
const (
	Lower Triangle = iota
	LowerTransposed
	Whole
)

// Multiply sets dst to a times b, all d x d and stored by rows. If lowerOnly, entries
// above the diagonal are left zero. dst must not overlap a or b.
func Multiply(dst, a, b []float64, d int, shape Triangle, lowerOnly bool) {
	const block = 4
	dst, a, b = head(dst, d*d), head(a, d*d), head(b, d*d)
	rowStep, innerStep := d, 1
	if shape == LowerTransposed {
		rowStep, innerStep = 1, d
	}
	if d < max(block, active.lanes) {
		productRows(dst, a, b, d, d, rowStep, innerStep, d, d)
	} else {
		for next := 0; next < d; next += block {
			i, from, to, n := min(next, d-block), 0, d, d
			switch shape {
			case Lower:
				to = i + block
			case LowerTransposed:
				from = i
			}
			if lowerOnly {
				n = min(d, roundUp(i+block, active.lanes))
			}
			fourRows(dst[i*d:], a[i*rowStep+from*innerStep:], b[from*d:], d, rowStep, innerStep, to-from, n)
		}
	}
	for i := 0; lowerOnly && i < d; i++ {
		clear(dst[i*d+i+1 : (i+1)*d])
	}
}

// Slack is how many values past their ends CellResiduals may use in dst, targets and matrices.
const Slack = 7

// CellResiduals gives, for each listed cell of a tile, its column's entry of b - Ax, where x is its
// row. It does so for width vectors b and d x d matrices A at once: width is the last index of
// dst (cells x width), targets (d x width) and matrices (d x d x width).
func CellResiduals(dst, tile, targets, matrices []float64, rows, columns []int, d, width int) {
	columns = head(columns, len(rows))
	for i, row := range rows {
		if uint(row) >= TileRows || uint(columns[i]) >= uint(d) {
			panic("kernel: a cell is outside its tile")
		}
	}
	dst, targets, matrices = head(dst, len(rows)*width+Slack), head(targets, d*width+Slack), head(matrices, d*d*width+Slack)
	if len(rows) > 0 {
		cellResiduals(dst, head(tile, d*TileRows), targets, matrices, rows, columns, d, width)
	}
}

func cellResidualsPortable(dst, tile, targets, matrices []float64, rows, columns []int, d, width int) {
	for i, row := range rows {
		own := dst[i*width:][:width]
		copy(own, targets[columns[i]*width:])
		for j := range d {
			x := tile[j*TileRows+row]
			for c, v := range matrices[(columns[i]*d+j)*width:][:width] {
				own[c] -= x * v
			}
		}
	}
}

// fourRowsPortable writes n columns of four rows of a product, each a sum of inner terms.
func fourRowsPortable(dst, a, b []float64, stride, rowStep, innerStep, inner, n int) {
	productRows(dst, a, b, 4, stride, rowStep, innerStep, inner, n)
}

func productRows(dst, a, b []float64, rows, stride, rowStep, innerStep, inner, n int) {
	for i := range rows {
		row := dst[i*stride:][:n]
		clear(row)
		for m := range inner {
			if scale := a[i*rowStep+m*innerStep]; scale != 0 {
				for j, v := range b[m*stride:][:n] {
					row[j] += scale * v
				}
			}
		}
	}
}
