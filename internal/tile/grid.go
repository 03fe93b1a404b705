package tile

import (
	"math"
	"math/bits"

	"github.com/mixwell-go/mixwell/internal/kernel"
)

// A Grid gathers complete rows of a few columns into cells. A few thousand
// points with the cells' moments then give any smooth sum over the rows almost exactly.
type Grid struct {
	Low, Width []float64
	Count      []int
}

// MaxGridColumns is the most columns that a grid can have.
const MaxGridColumns = 3

// cellValues is the size of a cell: its weight, sums and lower triangle of products, about its corner.
const cellValues = 10

// NewCells returns empty cells, which add as a vector. The grid may be nil.
func (g *Grid) NewCells() []float64 {
	if g == nil {
		return nil
	}
	n := cellValues
	for _, count := range g.Count {
		n *= count
	}
	return make([]float64, n)
}

// Add sums a tile into the cells. A row beyond the grid joins the nearest cell.
func (g *Grid) Add(cells []float64, t *Tile) {
	var place [Rows]int
	var within [MaxGridColumns][Rows]float64
	for j, count := range g.Count {
		low, perWidth, own := g.Low[j], 1/g.Width[j], &within[j]
		for i, x := range (*[Rows]float64)(t.X[j*Rows:]) {
			x = (x - low) * perWidth
			step := int(x)
			if !(x >= 0) {
				step = 0
			} else if x >= float64(count) {
				step = count - 1
			}
			place[i], own[i] = place[i]*count+step, x-float64(step)
		}
	}
	for i, w := range t.Weight[:t.N] {
		c := (*[cellValues]float64)(cells[place[i]*cellValues:])
		x, y := within[0][i], within[1][i]
		wx, wy := w*x, w*y
		c[0], c[1], c[2], c[4], c[5], c[6] = c[0]+w, c[1]+wx, c[2]+wy, c[4]+wx*x, c[5]+wx*y, c[6]+wy*y
		if len(g.Count) == MaxGridColumns {
			z := within[2][i]
			c[3], c[7], c[8], c[9] = c[3]+w*z, c[7]+wx*z, c[8]+wy*z, c[9]+w*z*z
		}
	}
}

// Points gives each cell that has rows a simplex of points with their weight, mean and covariance.
// A cell of at most the light weight gets only its mean.
func (g *Grid) Points(cells []float64, light float64) *Sample {
	d := len(g.Count)
	points, row := &Sample{D: d}, make([]float64, d)
	for place := range len(cells) / cellValues {
		c := cells[place*cellValues:][:cellValues]
		if c[0] == 0 {
			continue
		}
		mean, root := cellSpread(c, d)
		// Flipping simplices at random cancels their skewness.
		sign := float64(bits.OnesCount64(uint64(place)*0x9e3779b97f4a7c15)%2*2 - 1)
		vertices := d + 1
		if c[0] <= light {
			vertices, sign = 1, 0
		}
		for vertex := range vertices {
			var corner [MaxGridColumns]float64
			for j := max(0, vertex-1); j < d; j++ { // Helmert's contrasts
				if corner[j] = sign * math.Sqrt(float64(d+1)/float64((j+1)*(j+2))); j == vertex-1 {
					corner[j] *= -float64(vertex)
				}
			}
			for j, rest := d-1, place; j >= 0; j, rest = j-1, rest/g.Count[j] {
				row[j] = g.Low[j] + g.Width[j]*(float64(rest%g.Count[j])+mean[j]+kernel.Dot(root[j][:], corner[:]))
			}
			points.Append(row, c[0]/float64(vertices))
		}
	}
	return points
}

// cellSpread is a cell's mean and the Cholesky factor of its covariance, which may be singular.
func cellSpread(c []float64, d int) (mean [MaxGridColumns]float64, root [MaxGridColumns][MaxGridColumns]float64) {
	const flat = 1e-10
	for i := range d {
		mean[i] = c[1+i] / c[0]
		for j := range i + 1 {
			left := c[4+i*(i+1)/2+j]/c[0] - mean[i]*mean[j] - kernel.Dot(root[i][:j], root[j][:j])
			if i == j && left > flat {
				root[i][i] = math.Sqrt(left)
			} else if root[j][j] > 0 {
				root[i][j] = left / root[j][j]
			}
		}
	}
	return mean, root
}
