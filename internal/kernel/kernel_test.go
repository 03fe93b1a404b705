package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

func atEachLevel[T interface{ Run(string, func(T)) bool }](t T, body func(T)) {
	defer func(l *level) { active = l }(active)
	for _, active = range available() {
		t.Run(active.name, body)
	}
}

func sameBits(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) })
}

type shape struct {
	n, d, k int
	dense   bool
}

// trial hands out guarded buffers at one alignment, and records every result it checks.
type trial struct {
	*testing.T
	shape
	rng     *rand.Rand
	shift   int
	checks  []func()
	results []float64
}

// buffer surrounds values with NaN guards, which show both a stray write and a stray read.
func (t *trial) buffer(n int, value func() float64) []float64 {
	const margin = 64
	guard := math.Float64frombits(0x7ff8_dead_beef_0000)
	all := aligned[float64](t.shift + n + 2*margin)[t.shift:]
	guards := slices.Repeat([]float64{guard}, margin)
	copy(all, guards)
	copy(all[margin+n:], guards)
	for i := range n {
		all[margin+i] = value()
	}
	t.checks = append(t.checks, func() {
		if !sameBits(all[:margin], guards) || !sameBits(all[margin+n:], guards) {
			t.Fatalf("%+v: a guard was overwritten", t.shape)
		}
	})
	return all[margin : margin+n]
}

func (t *trial) normals(n int) []float64 { return t.buffer(n, t.rng.NormFloat64) }

func (t *trial) readOnly(inputs ...[]float64) {
	for _, input := range inputs {
		before := slices.Clone(input)
		t.checks = append(t.checks, func() {
			if !sameBits(input, before) {
				t.Fatalf("%+v: an input changed", t.shape)
			}
		})
	}
}

func (t *trial) near(what string, got, want, tolerance float64) {
	t.results = append(t.results, got)
	if ok := got == want || math.Abs(got-want) <= tolerance; !ok {
		t.Fatalf("%+v: %s is %v, want %v", t.shape, what, got, want)
	}
}

func (t *trial) pack() {
	stride := t.d + t.rng.IntN(3)
	columns := t.rng.Perm(stride)[:t.d]
	rows, tile := t.normals((t.n-1)*stride+slices.Max(columns)+1), t.normals(t.d*TileRows)
	centre, invScale := t.normals(t.d), t.normals(t.d)
	cell := func() *float64 { return &rows[t.rng.IntN(t.n)*stride+columns[t.rng.IntN(t.d)]] }
	*cell(), *cell() = math.Inf(1), math.Inf(-1)
	if Pack(tile, rows, t.n, stride, columns, centre, invScale) {
		t.Fatalf("%+v: Pack reports a NaN that is not there", t.shape)
	}
	for at, got := range tile {
		i, j, want := at%TileRows, at/TileRows, 0.0
		if i < t.n {
			want = (rows[i*stride+columns[j]] - centre[j]) * invScale[j]
		}
		t.near("a packed cell", got, want, 0)
	}
	*cell() = math.NaN()
	t.readOnly(rows, centre, invScale)
	if !Pack(tile, rows, t.n, stride, columns, centre, invScale) {
		t.Fatalf("%+v: Pack misses a NaN", t.shape)
	}
}

func (t *trial) logJoint() {
	c := &Components{K: t.k, D: t.d, Dense: t.dense, Mean: t.normals(t.k * t.d), Factor: t.normals(t.k * t.d), Offset: t.normals(t.k)}
	if t.dense {
		c.Factor = t.normals(t.k * t.d * t.d)
		for row := range t.k * t.d {
			clear(c.Factor[row*t.d+row%t.d+1 : (row+1)*t.d])
		}
	}
	tile, out := t.normals(t.d*TileRows), t.normals(t.k*TileRows)
	t.readOnly(tile, c.Mean, c.Factor, c.Offset)
	LogJoint(out, tile, t.n, c)
	for k := range t.k {
		for i := range t.n {
			want := referenceLogJoint(tile, i, k, c)
			t.near("a log joint", out[k*TileRows+i], want, 1e-13*(1+math.Abs(want)))
		}
	}
}

// poison fills the rows past n with NaN.
func (t *trial) poison(tile []float64) {
	for at := range tile {
		if at%TileRows >= t.n {
			tile[at] = math.NaN()
		}
	}
}

func (t *trial) memberships() {
	joint := t.buffer(t.k*TileRows, func() float64 { return math.Round(8*t.rng.NormFloat64()) / 3 }) // with ties
	logDensity, weight := t.normals(TileRows), t.buffer(TileRows, t.rng.ExpFloat64)
	clear(weight[t.n:])
	t.poison(joint)
	t.readOnly(weight)
	before, best := slices.Clone(joint), slices.Repeat([]int32{-1}, TileRows+2)
	Best(best[1:], joint, t.n, t.k)
	if best[0] != -1 || best[TileRows+1] != -1 || !sameBits(joint, before) {
		t.Fatalf("%+v: Best wrote outside its result", t.shape)
	}
	given := weight
	if t.dense {
		given, weight = nil, ones
	}
	total, want := Normalise(joint, logDensity, given, t.n, t.k), 0.0
	for i := range t.n {
		shares, logSum, winner := referenceSoftmax(before, i, t.k)
		t.near("the best column", float64(best[1+i]), float64(winner), 0)
		t.near("a log density", logDensity[i], logSum, 1e-14)
		for k, share := range shares {
			t.near("a membership", joint[k*TileRows+i], weight[i]*share, 1e-14*weight[i]*share)
		}
		want += weight[i] * logSum
	}
	t.near("the log likelihood", total, want, 1e-11)
}

func (t *trial) statistics() {
	size := StatsLen(t.d, t.dense)
	own, byLanes, byRows := NewAccumulator(t.k, t.d, t.dense), NewAccumulator(t.k, t.d, t.dense), NewAccumulator(t.k, t.d, t.dense)
	byLanes.lanes, byLanes.rows = newLaneSums(t.k, t.d, t.dense), nil
	if byRows.rows != nil {
		byRows.lanes = nil
	}
	centres, start := t.normals(t.k*t.d), t.normals(t.k*size)
	want := slices.Clone(start)
	var adds []func(*Accumulator)
	for _, live := range []float64{1, 0.05} {
		tile := t.normals(t.d * TileRows)
		resp := t.buffer((t.k+1)*TileRows, func() float64 {
			if t.rng.Float64() < live {
				return math.Exp(-20 * t.rng.Float64() * t.rng.Float64())
			}
			return 1e-30 * float64(t.rng.IntN(2))
		})
		t.poison(resp)
		t.readOnly(tile, resp, centres)
		one := t.rng.IntN(t.k)
		adds = append(adds, func(a *Accumulator) {
			a.Add(tile, resp, t.n, centres)
			a.AddOne(one, tile, resp[t.k*TileRows:], t.n, centres[one*t.d:])
		})
		for column := range t.k + 1 {
			k := column
			if column == t.k {
				k = one
			}
			for i, v := range referenceStats(tile, resp[column*TileRows:], t.n, centres[k*t.d:][:t.d], t.dense) {
				want[k*size+i] += v
			}
		}
	}
	for _, a := range []*Accumulator{own, byLanes, byRows, own} { // the second use shows that Flush resets
		for _, add := range adds {
			add(a)
		}
		stats := t.normals(len(start))
		copy(stats, start)
		a.Flush(stats)
		for i, got := range stats {
			t.near("a statistic", got, want[i], 1e-11)
		}
	}
}

func (t *trial) vectors() {
	n := t.n - 1
	x, y := t.normals(n), t.normals(n)
	t.readOnly(x)
	before, want := slices.Clone(y), 0.0
	for i := range n {
		want += x[i] * y[i]
	}
	t.near("the dot product", Dot(x, y), want, 1e-12)
	AddScaled(y, 0.3, x)
	for i := range n {
		t.near("a scaled sum", y[i], before[i]+0.3*x[i], 1e-15)
	}
}

func runTrial(t *testing.T, s shape, shift int) []float64 {
	r := &trial{T: t, shape: s, shift: shift, rng: rand.New(rand.NewPCG(uint64(s.n), uint64(s.d*1000+s.k)))}
	r.pack()
	r.logJoint()
	r.memberships()
	r.statistics()
	r.vectors()
	for _, check := range r.checks {
		check()
	}
	return r.results
}

func testShapes() []shape {
	var shapes []shape
	for _, dense := range []bool{false, true} {
		for n := 1; n <= TileRows; n++ {
			shapes = append(shapes, shape{n, 1 + n%13, 1 + n%5, dense})
		}
		for d := 1; d <= 41; d++ {
			shapes = append(shapes, shape{TileRows - d%3*13, d, 1 + d%3, dense})
		}
		shapes = append(shapes, shape{TileRows, 2, 100, dense}, shape{99, 9, 33, dense})
	}
	if testing.Short() {
		return slices.DeleteFunc(shapes, func(s shape) bool { return (s.n+s.d)%7 != 0 })
	}
	return append(shapes, shape{TileRows, 32, 16, true}, shape{70, 203, 2, true}, shape{TileRows, 1001, 3, false})
}

func TestEveryLevelMatchesTheReference(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		for i, s := range testShapes() {
			if shift := 1 + i%7; !sameBits(runTrial(t, s, 0), runTrial(t, s, shift)) {
				t.Fatalf("%+v: results change when buffers move by %d values", s, shift)
			}
		}
	})
}

func TestExpIsAccurateDownToItsFloor(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		xs := []float64{0, -5e-324, -1e-17, -math.Ln2 / 2, -230.2, -230.3, -240, -709, -746, -1e18, -math.MaxFloat64, math.Inf(-1)}
		for x := -1e-9; x > -300; x *= 1.001 {
			xs = append(xs, x)
		}
		joint, logDensity := NewTile(2), NewTile(1)
		for batch := range slices.Chunk(xs, TileRows) {
			clear(joint)
			copy(joint, batch)
			Normalise(joint, logDensity, nil, len(batch), 2)
			for i, x := range batch {
				want := math.Exp(x)
				if want < smallestShare {
					want = 0
				}
				if got := joint[i] / joint[TileRows+i]; !(math.Abs(got-want) <= 1e-15*want) {
					t.Fatalf("exp(%v) is %v, want %v", x, got, want)
				}
				if got := logDensity[i]; !(math.Abs(got-math.Log1p(want)) <= 4e-16) {
					t.Fatalf("log(1+exp(%v)) is %v, want %v", x, got, math.Log1p(want))
				}
			}
		}
	})
}

func TestLogIsAccurateOnEqualColumns(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		const k = 8 * TileRows
		for _, top := range []float64{0, -1e300, 1e300, -1e-300} {
			joint, logDensity := NewTile(k), NewTile(1)
			for at := range joint {
				joint[at] = top
				if at/TileRows > at%TileRows*7 {
					joint[at] = math.Inf(-1)
				}
			}
			Normalise(joint, logDensity, nil, TileRows, k)
			for i, got := range logDensity {
				if want := top + math.Log(float64(7*i+1)); !(math.Abs(got-want) <= 5e-16*math.Abs(want)) {
					t.Fatalf("%d columns of %v give %v, want %v", 7*i+1, top, got, want)
				}
			}
		}
	})
}

func TestNaNReachesTheResults(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		for k := 1; k <= 3; k++ {
			for column := range k {
				joint := NewTile(k)
				joint[column*TileRows+5] = math.NaN()
				a, stats := NewAccumulator(k, 9, true), make([]float64, k*StatsLen(9, true))
				a.Add(NewTile(9), joint, 6, make([]float64, k*9))
				a.Flush(stats)
				if count := stats[column*StatsLen(9, true)]; !math.IsNaN(count) {
					t.Errorf("NaN in column %d of %d gives a count of %v", column, k, count)
				}
				if total := Normalise(joint, NewTile(1), nil, 6, k); !math.IsNaN(total) {
					t.Errorf("NaN in column %d of %d gives a log likelihood of %v", column, k, total)
				}
			}
		}
	})
}

func TestNoColumnsLeaveTheOffsets(t *testing.T) {
	out := NewTile(2)
	LogJoint(out, nil, 3, &Components{K: 2, Dense: true, Offset: []float64{-1, -2}})
	if missing := Pack(nil, make([]float64, 20), 20, 1, nil, nil, nil); missing || out[2] != -1 || out[TileRows+2] != -2 {
		t.Errorf("got missing=%v and log joints %v, %v", missing, out[2], out[TileRows+2])
	}
}

func TestShortSlicesPanicBeforeTheAssembly(t *testing.T) {
	tile, short, two := NewTile(2), NewTile(2)[:2*TileRows-1], []float64{1, 1}
	for name, call := range map[string]func(){
		"Pack":      func() { Pack(tile, short, TileRows, 2, []int{0, 1}, two, two) },
		"LogJoint":  func() { LogJoint(short, tile, 1, &Components{K: 2, D: 1, Mean: two, Factor: two, Offset: two}) },
		"Normalise": func() { Normalise(short, tile, nil, 1, 2) },
		"Best":      func() { Best(make([]int32, 1), tile, 1, 2) },
		"Dot":       func() { Dot(tile, short) },
		"AddScaled": func() { AddScaled(tile, 1, short) },
		"Add":       func() { NewAccumulator(1, 2, true).Add(short, tile, 1, two) },
		"rows":      func() { NewAccumulator(1, 2, true).Add(tile, tile, TileRows+1, two) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

func TestAPassDoesNotAllocate(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		for _, c := range passCases[:4] {
			if allocations := testing.AllocsPerRun(2, newPass(c, 2).run); allocations != 0 {
				t.Errorf("%s: %v allocations", c.name, allocations)
			}
		}
	})
}

func TestNewTileStartsOnACacheLine(t *testing.T) {
	for columns := 1; columns < 20; columns++ {
		if tile := NewTile(columns); len(tile) != columns*TileRows || uintptr(unsafe.Pointer(&tile[0]))%64 != 0 {
			t.Errorf("%d columns: %d values at %p", columns, len(tile), tile)
		}
	}
}

func TestChooseLevel(t *testing.T) {
	for _, l := range available() {
		if got, err := chooseLevel(l.name); got != l || err != nil {
			t.Errorf("asking for %s gives %s, %v", l.name, got.name, err)
		}
	}
	if got, err := chooseLevel(""); got != available()[0] || err != nil {
		t.Errorf("the default is %s, %v", got.name, err)
	}
	if got, err := chooseLevel("mmx"); got != available()[0] || !strings.Contains(fmt.Sprint(err), "portable") {
		t.Errorf("an unknown level gives %s, %v", got.name, err)
	}
}
