// Package kernel holds the arithmetic that touches every row: log densities,
// memberships and sufficient statistics, computed a tile at a time.
//
// A tile is a []float64 of columns x TileRows, column-major: row i of column j
// is at j*TileRows+i. Memberships use the same layout, a column per component.
// Calls take n, the rows in use (1 to TileRows), and may round it up to their
// vector width, so callers keep padding rows finite and their weights zero.
package kernel

import "unsafe"

// TileRows is the number of rows in a tile.
const TileRows = 128

// Level names the instruction set in use.
func Level() string { return "portable" }

// NewTile returns a zeroed tile that starts on a cache line.
func NewTile(columns int) []float64 {
	buffer := make([]float64, columns*TileRows+8)
	skip := int(-uintptr(unsafe.Pointer(&buffer[0])) % 64 / 8)
	return buffer[skip : skip+columns*TileRows : skip+columns*TileRows]
}

// Components holds K Gaussians in D dimensions.
type Components struct {
	K, D   int
	Dense  bool
	Mean   []float64 // K x D
	Factor []float64 // Dense: K x D x D lower triangular W, precision W'W; otherwise K x D holding 1/sd
	Offset []float64 // K
}

// StatsLen is the length of one component's statistics.
func StatsLen(d int, dense bool) int {
	if dense {
		return 1 + d + d*(d+1)/2
	}
	return 1 + 2*d
}
