package mixture

import "github.com/mixwell-go/mixwell/internal/linalg"

// AdjustedRand is the adjusted Rand index (Hubert and Arabie 1985) of a table
// of counts, with one clustering along each side.
func AdjustedRand(counts [][]float64) float64 {
	pairs := func(n float64) float64 { return n * (n - 1) / 2 }
	var both, byRow, byColumn, total float64
	columns := make([]float64, len(counts[0]))
	for _, row := range counts {
		for j, n := range row {
			both += pairs(n)
			columns[j] += n
		}
		byRow += pairs(linalg.Sum(row))
		total += linalg.Sum(row)
	}
	for _, n := range columns {
		byColumn += pairs(n)
	}
	if total < 2 {
		return 1
	}
	chance := byRow * byColumn / pairs(total)
	if best := (byRow + byColumn) / 2; best != chance {
		return (both - chance) / (best - chance)
	}
	return 1
}
