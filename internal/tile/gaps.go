package tile

import (
	"math"
	"slices"

	"github.com/mixwell-go/mixwell/internal/kernel"
	"github.com/mixwell-go/mixwell/internal/linalg"
)

// A gapFiller marginalises missing cells (Ghahramani and Jordan 1994). With
// precision Λ and missing columns m, those cells have covariance C = Λₘₘ⁻¹ and
// mean C·(Λμ − Λx)ₘ, where x is 0 at m. The density of the observed cells is
// that of the row so completed, times √|2πC|, so the kernel does the rest.
// Rows with the same pattern share C.
type gapFiller struct {
	k, d  int
	dense bool
	stale bool

	precision []float64 // of each cluster
	pull      []float64 // Λμ of each cluster
	tiles     []float64 // the tile as each cluster completes it
	spread    []float64 // Σ r·C, laid out as statistics

	known    map[uint64]int // a hash of the pattern, to its place in patterns
	patterns []pattern
	arena    []float64
	columns  []int
	ofGap    [Rows]int

	row, residual, block, factor []float64
}

// A pattern is what each cluster makes of one set of missing columns.
type pattern struct {
	columns    []int
	covariance []float64 // C of each cluster
	logVolume  []float64 // log √|2πC|
	mass       []float64 // memberships that spread does not yet hold
}

// arenaLimit bounds the values kept for known patterns.
const arenaLimit = 1 << 20

func newGapFiller(p *Density) *gapFiller {
	size := p.Form().Size()
	return &gapFiller{
		k: p.K, d: p.D, dense: p.Dense, stale: true,
		precision: make([]float64, p.K*size), pull: make([]float64, p.K*p.D),
		tiles: kernel.NewTile(p.K * p.D), spread: NewStats(p), known: map[uint64]int{},
		row: make([]float64, p.D), residual: make([]float64, p.D),
		block: make([]float64, size), factor: make([]float64, size),
	}
}

func (g *gapFiller) completed(k int) []float64 { return g.tiles[k*g.d*Rows : (k+1)*g.d*Rows] }

func (g *gapFiller) logJoint(out []float64, t *Tile, p *Density) {
	if g.stale || len(g.arena) > arenaLimit {
		g.reset(p)
	}
	for k := range g.k {
		copy(g.completed(k), t.X)
	}
	for i, gap := range t.Gaps {
		g.ofGap[i] = g.find(gap)
		if g.dense {
			g.regress(t, gap.Row, &g.patterns[g.ofGap[i]])
			continue
		}
		for _, j := range g.patterns[g.ofGap[i]].columns {
			for k := range g.k {
				g.tiles[(k*g.d+j)*Rows+gap.Row] = p.Mean[k*g.d+j]
			}
		}
	}
	for k := range g.k {
		one := kernel.Components{K: 1, D: g.d, Dense: g.dense, Mean: p.MeanOf(k), Factor: p.FactorOf(k), Offset: p.Offset[k : k+1]}
		kernel.LogJoint(out[k*Rows:(k+1)*Rows], g.completed(k), t.N, &one)
	}
	for i, gap := range t.Gaps {
		for k, v := range g.patterns[g.ofGap[i]].logVolume {
			out[k*Rows+gap.Row] += v
		}
	}
}

// regress completes one row under every cluster.
func (g *gapFiller) regress(t *Tile, row int, pat *pattern) {
	d, m := g.d, len(pat.columns)
	x, residual := g.row, g.residual[:m]
	for j := range x {
		x[j] = t.X[j*Rows+row]
	}
	for k := range g.k {
		for a, j := range pat.columns {
			sum := g.pull[k*d+j]
			for c, v := range g.precision[(k*d+j)*d:][:len(x)] {
				sum -= v * x[c]
			}
			residual[a] = sum
		}
		for a, j := range pat.columns {
			sum := 0.0
			for c, v := range pat.covariance[(k*m+a)*m:][:len(residual)] {
				sum += v * residual[c]
			}
			g.tiles[(k*d+j)*Rows+row] = sum
		}
	}
}

func (g *gapFiller) reset(p *Density) {
	g.settle()
	clear(g.known)
	g.patterns, g.arena, g.columns, g.stale = g.patterns[:0], g.arena[:0], g.columns[:0], false
	form := p.Form()
	for k := range g.k {
		precision := g.precision[k*form.Size():]
		form.Precision(precision, p.FactorOf(k))
		form.Apply(g.pull[k*g.d:], precision, p.MeanOf(k))
	}
}

// find returns the place of the gap's pattern, working it out if it is new.
func (g *gapFiller) find(gap Gap) int {
	start, hash := len(g.columns), uint64(0)
	for i := range gap.Len() {
		g.columns = append(g.columns, gap.Column(i))
		hash = (hash + uint64(gap.Column(i)) + 1) * 0x9e3779b97f4a7c15
		hash ^= hash >> 29
	}
	columns := g.columns[start:]
	if at, ok := g.known[hash]; ok && slices.Equal(g.patterns[at].columns, columns) {
		g.columns = g.columns[:start]
		return at
	}
	g.known[hash] = len(g.patterns)
	g.patterns = append(g.patterns, g.condition(columns))
	return len(g.patterns) - 1
}

func (g *gapFiller) take(n int) []float64 {
	g.arena = append(g.arena, make([]float64, n)...)
	return g.arena[len(g.arena)-n:]
}

func (g *gapFiller) condition(columns []int) pattern {
	m := len(columns)
	var form linalg.Form = linalg.Diagonal(m)
	if g.dense {
		form = linalg.Dense(m)
	}
	size := form.Size()
	pat := pattern{columns: columns, covariance: g.take(g.k * size), logVolume: g.take(g.k), mass: g.take(g.k)}
	for k := range g.k {
		for a, i := range columns {
			if !g.dense {
				g.block[a] = g.precision[k*g.d+i]
				continue
			}
			for b, j := range columns {
				g.block[a*m+b] = g.precision[(k*g.d+i)*g.d+j]
			}
		}
		// Factor and Precision together invert a matrix, whichever of the two it is.
		if !form.Factor(g.factor, g.block) {
			pat.logVolume[k] = math.NaN() // only at a diverged point, which the sampler then rejects
			continue
		}
		form.Precision(pat.covariance[k*size:], g.factor)
		pat.logVolume[k] = linalg.LogDet(form, g.factor[:size]) + float64(m)*HalfLog2Pi
	}
	return pat
}

// HalfLog2Pi is log √(2π).
const HalfLog2Pi = 0.91893853320467274178

func (g *gapFiller) add(sums *kernel.Accumulator, t *Tile, resp, centres []float64) {
	for k := range g.k {
		sums.AddOne(k, g.completed(k), resp[k*Rows:(k+1)*Rows], t.N, centres[k*g.d:(k+1)*g.d])
	}
	for i, gap := range t.Gaps {
		mass := g.patterns[g.ofGap[i]].mass
		for k := range mass {
			mass[k] += resp[k*Rows+gap.Row]
		}
	}
}

// settle adds each pattern's covariance, times the memberships it has gathered, to spread.
func (g *gapFiller) settle() {
	size := kernel.StatsLen(g.d, g.dense)
	for _, pat := range g.patterns {
		m := len(pat.columns)
		for k, mass := range pat.mass {
			second := g.spread[k*size+1+g.d:]
			for a := 0; mass != 0 && a < m; a++ {
				i := pat.columns[a]
				if !g.dense {
					second[i] += mass * pat.covariance[k*m+a]
					continue
				}
				for b, j := range pat.columns[:a+1] {
					second[i*(i+1)/2+j] += mass * pat.covariance[(k*m+a)*m+b]
				}
			}
		}
		clear(pat.mass)
	}
}

func (g *gapFiller) flush(stats Stats) {
	g.settle()
	kernel.AddScaled(stats, 1, g.spread)
	clear(g.spread)
	// The order of the sums must not depend on which tiles this goroutine met before.
	g.stale = true
}
