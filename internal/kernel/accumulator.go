package kernel

const (
	// minRowColumns is the least width at which vectors along a row can pay.
	minRowColumns = 8
	// maxLaneValues caps the per-lane sums of a wide table at 1 MiB.
	maxLaneValues = 1 << 17
)

// StatsLen is the length of one component's statistics. With z = x - centre they are sum r, then
// sum r z, then sum r z z' as a lower triangle packed by rows when dense, or else sum r z^2.
func StatsLen(d int, dense bool) int {
	if dense {
		return 1 + d + d*(d+1)/2
	}
	return 1 + 2*d
}

// Accumulator sums statistics over tiles, for one goroutine. Each tile goes to the cheaper of two
// methods: lanes, which visits every membership, or rows, which visits those that matter.
type Accumulator struct {
	// Rough lets Add skip memberships up to 1e-5 of their row's largest.
	Rough bool

	k, d, statsLen int
	lanes          *laneSums // nil when it would be too large
	rows           *rowSums  // nil when the table is too narrow
}

// NewAccumulator returns an empty accumulator for k components in d dimensions, both at least 1.
func NewAccumulator(k, d int, dense bool) *Accumulator {
	if k < 1 || d < 1 {
		panic("kernel: an accumulator needs a component and a column")
	}
	a := &Accumulator{k: k, d: d, statsLen: StatsLen(d, dense)}
	if d >= minRowColumns {
		a.rows = newRowSums(k, d, dense)
	}
	if a.rows == nil || k*a.statsLen*active.lanes <= maxLaneValues {
		a.lanes = newLaneSums(k, d, dense)
	}
	return a
}

// Add accumulates the first n rows of a tile, with memberships resp (k columns, not negative)
// about centres (k x d). It may skip a membership below 1e-15 of its row's largest.
func (a *Accumulator) Add(tile, resp []float64, n int, centres []float64) {
	a.add(0, a.k, tile, resp, n, centres)
}

// AddOne is Add for component k alone: resp is one column, and centre has d values.
func (a *Accumulator) AddOne(k int, tile, resp []float64, n int, centre []float64) {
	if k < 0 || k >= a.k {
		panic("kernel: no such component")
	}
	a.add(k, 1, tile, resp, n, centre)
}

func (a *Accumulator) add(first, count int, tile, resp []float64, n int, centres []float64) {
	checkRows(n)
	tile, resp, centres = head(tile, a.d*TileRows), head(resp, count*TileRows), head(centres, count*a.d)
	if a.rows != nil {
		live := a.rows.mark(resp, n, count, a.Rough)
		if live == 0 {
			return
		}
		if a.lanes == nil || a.rows.cost(n, count, live) < a.lanes.cost(n, count) {
			a.rows.add(first, count, tile, resp, n, centres)
			return
		}
	}
	a.lanes.add(first, count, tile, resp, n, centres)
}

// Flush adds the sums to stats (k x StatsLen) and resets them.
func (a *Accumulator) Flush(stats []float64) {
	stats = head(stats, a.k*a.statsLen)
	if a.lanes != nil {
		a.lanes.flush(stats)
	}
	if a.rows != nil {
		a.rows.flush(stats)
	}
}
