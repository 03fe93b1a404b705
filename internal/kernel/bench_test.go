package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

type passCase struct {
	name   string
	d, k   int
	dense  bool
	spread float64 // sd of the means, in cluster sds: it sets how many memberships matter
}

var passCases = []passCase{
	{"d10k10", 10, 10, true, 4},
	{"d10k10-overlap", 10, 10, true, 0.5},
	{"d2k3-diag", 2, 3, false, 4},
	{"d32k16", 32, 16, true, 4},
	{"d32k16-overlap", 32, 16, true, 0.2},
	{"d2k100", 2, 100, true, 20},
	{"d10k1", 10, 1, true, 4},
	{"d50k2", 50, 2, true, 4},
	{"d10k10-diag", 10, 10, false, 4},
	{"d300k4", 300, 4, true, 4},
	{"d2000k8-diag", 2000, 8, false, 4},
}

// multiplyAdds is the floor for one row: for each component, one per
// entry of the factor, one per square, and one per first and second moment.
func (c passCase) multiplyAdds() float64 {
	if c.dense {
		return float64(c.k * (c.d*(c.d+1) + 2*c.d))
	}
	return float64(c.k * 4 * c.d)
}

// pass is a row-major table and all that a pass over it needs.
type pass struct {
	Components
	tiles                          int
	rows, centre, invScale         []float64
	columns                        []int
	tile, joint, logDensity, stats []float64
	sums                           *Accumulator
}

func newPass(c passCase, tiles int) *pass {
	rng := rand.New(rand.NewPCG(1, 2))
	p := &pass{
		Components: Components{K: c.k, D: c.d, Dense: c.dense, Offset: make([]float64, c.k)},
		tiles:      tiles, centre: make([]float64, c.d), invScale: slices.Repeat([]float64{1}, c.d),
		tile: NewTile(c.d), joint: NewTile(c.k), logDensity: NewTile(1),
		stats: make([]float64, c.k*StatsLen(c.d, c.dense)), sums: NewAccumulator(c.k, c.d, c.dense),
	}
	for j := range c.d {
		p.columns = append(p.columns, j)
	}
	for i := range c.k * c.d {
		p.Mean = append(p.Mean, c.spread*rng.NormFloat64())
		row := []float64{1}
		if c.dense {
			row = make([]float64, c.d)
			row[i%c.d] = 1
		}
		p.Factor = append(p.Factor, row...)
	}
	for range tiles * TileRows {
		for _, m := range p.Mean[rng.IntN(c.k)*c.d:][:c.d] {
			p.rows = append(p.rows, m+rng.NormFloat64())
		}
	}
	return p
}

func (p *pass) pack(tile int) {
	Pack(p.tile, p.rows[tile*TileRows*p.D:], TileRows, p.D, p.columns, p.centre, p.invScale)
}
func (p *pass) logJoint()  { LogJoint(p.joint, p.tile, TileRows, &p.Components) }
func (p *pass) normalise() { Normalise(p.joint, p.logDensity, nil, TileRows, p.K) }
func (p *pass) add()       { p.sums.Add(p.tile, p.joint, TileRows, p.Mean) }

func (p *pass) run() {
	for tile := range p.tiles {
		p.pack(tile)
		p.logJoint()
		p.normalise()
		p.add()
		if tile%32 == 31 || tile == p.tiles-1 {
			p.sums.Flush(p.stats)
		}
	}
}

// peak measures the active level's multiply-adds per nanosecond on one core.
func peak() float64 {
	const rounds, perRound = 20_000, 48
	best := math.Inf(1)
	for range 20 {
		start := time.Now()
		spin(rounds, 0.5)
		best = min(best, float64(time.Since(start)))
	}
	return rounds * perRound * float64(active.lanes) / best
}

// BenchmarkPass times whole passes over 16 MB of rows, or fewer where the arithmetic is heavy.
// The share of peak can exceed 100% because negligible memberships are skipped.
func BenchmarkPass(b *testing.B) {
	atEachLevel(b, func(b *testing.B) {
		for _, c := range passCases {
			b.Run(c.name, func(b *testing.B) {
				p := newPass(c, min(2<<20/c.d, int(4e8/c.multiplyAdds()))/TileRows)
				for b.Loop() {
					p.run()
				}
				perRow, rate := float64(b.Elapsed())/float64(b.N*p.tiles*TileRows), peak()
				b.ReportMetric(perRow, "ns/row")
				b.ReportMetric(rate, "peak-GFMA/s")
				b.ReportMetric(100*c.multiplyAdds()/perRow/rate, "%peak")
			})
		}
	})
}

// BenchmarkStage times each call on one tile that stays in cache.
func BenchmarkStage(b *testing.B) {
	atEachLevel(b, func(b *testing.B) {
		for _, c := range passCases {
			p := newPass(c, 1)
			p.run()
			for _, stage := range []struct {
				name string
				run  func()
			}{
				{"pack", func() { p.pack(0) }},
				{"add", p.add},
				{"add+flush", func() { p.add(); p.sums.Flush(p.stats) }},
				{"logjoint", p.logJoint},
				{"normalise", p.normalise},
			} {
				b.Run(c.name+"/"+stage.name, func(b *testing.B) {
					for b.Loop() {
						stage.run()
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*TileRows), "ns/row")
				})
			}
		}
	})
}

func BenchmarkVector(b *testing.B) {
	atEachLevel(b, func(b *testing.B) {
		for _, n := range []int{10, 100, 1000} {
			x, y := aligned[float64](n), aligned[float64](n)
			b.Run(fmt.Sprint("dot/", n), func(b *testing.B) {
				for b.Loop() {
					Dot(x, y)
				}
			})
			b.Run(fmt.Sprint("addscaled/", n), func(b *testing.B) {
				for b.Loop() {
					AddScaled(x, 2, y)
				}
			})
		}
	})
}
