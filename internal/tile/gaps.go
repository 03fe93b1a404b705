package tile

import (
	"math"

	"github.com/mixwell-go/mixwell/internal/kernel"
)

// A gapFiller marginalises missing cells (Ghahramani and Jordan 1994). With
// precision Λ and missing columns m, those cells have covariance C = Λₘₘ⁻¹ and
// mean C·(Λμ − Λx)ₘ, where x is 0 at m. The density of the observed cells is
// that of the row so completed, times √|2πC|, so the kernel does the rest.
//
// Patterns of missing cells seldom repeat within a tile, so the small systems
// of all its rows and clusters are solved side by side, in vectors.
type gapFiller struct {
	k, d  int
	dense bool
	stale bool

	// These have the cluster as their last index. A diagonal shape stores only the diagonal.
	precision []float64 // Λ
	pull      []float64 // Λμ
	spread    []float64 // −Σ r·C

	systems systems
	cells   []int32   // the place in a tile of each missing cell, in the order of the systems' solutions
	pairs   []int     // the offset of each entry of the systems' matrices
	place   [Rows]int // of each row among the gaps
	tiles   []float64 // the tile as each cluster completes it

	products, byRow, matrix []float64
}

// HalfLog2Pi is log √(2π).
const HalfLog2Pi = 0.91893853320467274178

func newGapFiller(p *Density) *gapFiller {
	size := p.Form().Size()
	g := &gapFiller{
		k: p.K, d: p.D, dense: p.Dense, stale: true, systems: systems{dense: p.Dense},
		precision: make([]float64, size*p.K), pull: make([]float64, p.D*p.K), spread: make([]float64, size*p.K),
		tiles: kernel.NewTile(p.K * p.D), byRow: kernel.NewTile(p.K), matrix: make([]float64, size+p.D),
	}
	if p.Dense {
		g.products = kernel.NewTile(p.K * p.D)
	}
	return g
}

func (g *gapFiller) completed(k int) []float64 { return g.tiles[k*g.d*Rows : (k+1)*g.d*Rows] }

// offset is where the clusters' entries (i, j) start in precision or spread.
func (g *gapFiller) offset(i, j int) int {
	if g.dense {
		j += i * g.d
	}
	return j * g.k
}

func (g *gapFiller) reset(p *Density) {
	form := p.Form()
	precision, pull := g.matrix[:form.Size()], g.matrix[form.Size():]
	for k := range g.k {
		form.Precision(precision, p.FactorOf(k))
		form.Apply(pull, precision, p.MeanOf(k))
		for i, v := range precision {
			g.precision[i*g.k+k] = v
		}
		for j, v := range pull {
			g.pull[j*g.k+k] = v
		}
	}
	g.stale = false
}

func (g *gapFiller) logJoint(out []float64, t *Tile, p *Density) {
	if g.stale {
		g.reset(p)
	}
	g.gather(t)
	g.systems.solve()
	for k := range g.k {
		completed := g.completed(k)
		copy(completed, t.X)
		means, step := g.systems.solutions, g.k
		for i, cell := range g.cells {
			completed[cell] = means[i*step+k]
		}
		one := kernel.Components{K: 1, D: g.d, Dense: g.dense, Mean: p.MeanOf(k), Factor: p.FactorOf(k), Offset: p.Offset[k : k+1]}
		kernel.LogJoint(out[k*Rows:(k+1)*Rows], completed, t.N, &one)
	}
	for i, gap := range t.Gaps {
		g.place[gap.Row] = i
		volume, row := float64(gap.Len())*HalfLog2Pi, out[gap.Row:]
		for k, logDet := range g.systems.logDet[i*g.k:][:g.k] {
			row[k*Rows] += volume - logDet/2
		}
	}
}

// gather sets up Λₘₘ and (Λμ − Λx)ₘ for every incomplete row and cluster.
func (g *gapFiller) gather(t *Tile) {
	s, width := &g.systems, g.d*g.k
	s.resize(t.Gaps, g.k)
	if g.dense {
		kernel.RowProducts(g.products, t.X, g.precision, t.N, g.d, width)
	}
	k, cells, pairs := g.k, g.cells[:0], g.pairs[:0]
	for a, right := range s.right {
		gaps := t.Gaps[:len(right)/k]
		for _, gap := range gaps {
			cells = append(cells, gap.columns[a]*Rows+int32(gap.Row))
		}
		for b := s.first(a); b <= a; b++ {
			for i := range gaps {
				columns := gaps[i].columns
				pairs = append(pairs, g.offset(int(columns[a]), int(columns[b])))
			}
		}
	}
	g.cells, g.pairs = cells, pairs
	kernel.Gather(s.matrices, g.precision, pairs, k)
	for i, cell := range cells {
		column, row := int(cell/Rows), int(cell%Rows)
		own, pull := s.solutions[i*k:][:k], g.pull[column*k:][:k]
		if !g.dense {
			copy(own, pull)
			continue
		}
		for c, v := range g.products[row*width+column*k:][:k] {
			own[c] = pull[c] - v
		}
	}
}

// variance is that of a row's a-th missing cell under cluster k.
func (g *gapFiller) variance(row, a, k int) float64 {
	return math.Abs(g.systems.entry(a, a)[g.place[row]*g.k+k])
}

func (g *gapFiller) add(sums *kernel.Accumulator, t *Tile, resp, centres []float64) {
	for k := range g.k {
		sums.AddOne(k, g.completed(k), resp[k*Rows:(k+1)*Rows], t.N, centres[k*g.d:(k+1)*g.d])
	}
	for i, gap := range t.Gaps {
		own, row := g.byRow[i*g.k:][:g.k], resp[gap.Row:]
		for k := range own {
			own[k] = row[k*Rows]
		}
	}
	pairs := g.pairs
	for _, entry := range g.systems.entries {
		n := len(entry) / g.k
		kernel.ScatterProducts(g.spread, entry, g.byRow, pairs[:n], g.k)
		pairs = pairs[n:]
	}
}

func (g *gapFiller) flush(stats Stats) {
	size, packed := kernel.StatsLen(g.d, g.dense), 1+g.d
	for i := range g.d {
		for j := g.systems.first(i); j <= i; j++ {
			for k, v := range g.spread[g.offset(i, j):][:g.k] {
				stats[k*size+packed] -= v
			}
			packed++
		}
	}
	clear(g.spread)
}
