// Package kernel holds the arithmetic that touches every row: log densities,
// memberships and sufficient statistics, computed a tile at a time.
//
// A tile is a []float64 of columns x TileRows, column-major: row i of column j
// is at j*TileRows+i. Memberships use the same layout, a column per component.
// Calls take n, the rows in use (1 to TileRows), and may round it up to their
// vector width, so callers keep padding rows finite and their weights zero.
//
// Slices need no alignment. The exported calls check every length before the
// assembly runs, and panic on one that is too short.
package kernel

import (
	"math"
	"unsafe"
)

// TileRows is the number of rows in a tile.
const TileRows = 128

// NewTile returns a zeroed tile that starts on a cache line.
func NewTile(columns int) []float64 { return aligned[float64](columns * TileRows) }

// aligned returns n zeros on cache lines of their own, so that goroutines never contend for one.
func aligned[T float64 | uint64](n int) []T {
	const line = 64
	buffer := make([]T, n+2*line/8)
	skip := int(-uintptr(unsafe.Pointer(&buffer[0])) % line / 8)
	return buffer[skip : skip+n : skip+n]
}

// head is s[:n], but panics rather than reach into spare capacity.
func head[T any](s []T, n int) []T { return s[:n:len(s)] }

func checkRows(n int) {
	if n < 1 || n > TileRows {
		panic("kernel: a tile holds 1 to TileRows rows")
	}
}

// roundUp rounds n up to a multiple of unit, a power of two.
func roundUp(n, unit int) int { return (n + unit - 1) &^ (unit - 1) }

// Pack writes (rows[i*stride+columns[j]] - centre[j]) * invScale[j] for i < n into tile,
// zeroes the padding rows, and reports whether any packed cell is NaN.
func Pack(tile, rows []float64, n, stride int, columns []int, centre, invScale []float64) (missing bool) {
	checkRows(n)
	d := len(columns)
	tile, centre, invScale = head(tile, d*TileRows), head(centre, d), head(invScale, d)
	last := rows[(n-1)*stride:]
	for _, source := range columns {
		_ = last[source]
	}
	whole := n &^ (active.lanes - 1)
	if whole > 0 && d > 0 {
		missing = math.IsNaN(packRows(tile, rows, centre, invScale, columns, whole, stride))
	}
	if whole == TileRows {
		return missing
	}
	for j := range d {
		clear(tile[j*TileRows+n : (j+1)*TileRows])
	}
	rest := packRowsPortable(tile[min(whole, len(tile)):], rows[min(whole, n-1)*stride:], centre, invScale, columns, n-whole, stride)
	return missing || math.IsNaN(rest)
}

// AddScaled adds a*src[i] to each dst[i].
func AddScaled(dst []float64, a float64, src []float64) { addScaled(dst, head(src, len(dst)), a) }

// Dot returns the sum of a[i]*b[i] over the length of a.
func Dot(a, b []float64) float64 { return dot(a, head(b, len(a))) }
