package main

// The shapes of a block of moments, as in the kernel's lanes.go.
const (
	diagonal = iota
	triangle
	rectangle
)

// laneBlock holds the registers of laneMoments.
type laneBlock struct {
	*machine
	sums, resp, slots, k, n              gp
	left, right, leftCentre, rightCentre gp
	row, t                               gp
}

func laneMoments(m *machine) {
	b := laneBlock{
		machine: m, sums: m.arg("sums"), resp: m.arg("resp"), slots: m.arg("slots"), k: m.arg("k"), n: m.argBytes("n"),
		row: m.newGP(), t: m.newGP(),
	}
	b.left, b.leftCentre = b.side("left")
	b.right, b.rightCentre = b.side("right")
	m.loadArg(b.t, "shape")
	m.choose(b.t, diagonal, rectangle, func(shape int) {
		m.loadArg(b.t, "width")
		m.choose(b.t, 1, m.block, func(width int) {
			m.countDown(b.k, 1, func() { b.component(shape, width) })
		})
	})
}

// side returns the addresses of the named column, and of its centre.
func (b laneBlock) side(name string) (column, centre gp) {
	column, centre = b.arg("tile"), b.arg("centres")
	b.loadArg(b.t, name)
	b.lea(centre, at(centre, 0).plus(b.t, word))
	b.shiftInt(b.t, 10)
	b.addInt(column, b.t)
	return column, centre
}

// centrer returns a function that loads -z, a centre less its column, which x86 does in one instruction.
// The centres stay in registers if they fit; otherwise they pass through spare.
func (b laneBlock) centrer(columns, centres gp, width int, spare vec) func(z vec, j int) {
	var held []vec
	if b.taken+width <= b.registers {
		held = b.vectors(width)
	}
	for j, v := range held {
		b.broadcast(v, at(centres, j*word))
	}
	return func(z vec, j int) {
		centre := spare
		if held != nil {
			centre = held[j]
		} else {
			b.broadcast(centre, at(centres, j*word))
		}
		b.subLoad(z, centre, at(columns, j*columnBytes))
	}
}

// overRows runs body on each vector of rows. It moves the columns along, as Intel cores split an indexed operand in two.
func (b laneBlock) overRows(columns []gp, body func()) {
	b.countUp(b.row, b.vectorBytes(), b.n, func() {
		body()
		for _, column := range columns {
			b.advance(column, b.vectorBytes())
		}
	})
	for _, column := range columns {
		b.subInt(column, b.row)
	}
}

func (b laneBlock) component(shape, width int) {
	var totals []vec
	b.scope(func() {
		if shape == rectangle {
			totals = b.rectangleTotals(width)
		} else {
			totals = b.diagonalTotals(width, shape == triangle)
		}
	})
	b.vectors(len(totals)) // the totals hold the first registers
	v := b.vector()
	for i, total := range totals {
		skip := b.newLabel("skip")
		b.loadInt(b.t, at(b.slots, i*word))
		if i == 0 && shape != rectangle {
			b.jumpIfConst(b.t, less, 0, skip)
		}
		slot := at(b.sums, 0).plus(b.t, word)
		b.load(v, slot)
		b.op(add, v, v, total)
		b.store(slot, v)
		if i == 0 && shape != rectangle {
			b.label(skip)
		}
	}
	b.loadArg(b.t, "d")
	b.lea(b.leftCentre, at(b.leftCentre, 0).plus(b.t, word))
	b.lea(b.rightCentre, at(b.rightCentre, 0).plus(b.t, word))
	b.loadArg(b.t, "statsLen")
	b.shiftInt(b.t, 3)
	b.lea(b.sums, at(b.sums, 0).plus(b.t, b.lanes))
	b.advance(b.resp, columnBytes)
}

// diagonalTotals sums r, then for each column r z and its products with earlier columns or itself alone.
func (b laneBlock) diagonalTotals(width int, cross bool) []vec {
	count := 1 + 2*width
	if cross {
		count = 1 + width + width*(width+1)/2
	}
	totals, z, r, rz := b.zeroed(count), b.vectors(width), b.vector(), b.vector()
	centred := b.centrer(b.left, b.leftCentre, width, rz)
	b.overRows([]gp{b.left}, func() {
		b.load(r, at(b.resp, 0).plus(b.row, 1))
		b.op(add, totals[0], totals[0], r)
		next := totals[1:]
		for p := range z {
			centred(z[p], p)
			b.op(mul, rz, r, z[p])
			b.op(sub, next[0], next[0], rz)
			next = next[1:]
			for q := range p + 1 {
				if cross || q == p {
					b.mulAdd(next[0], rz, z[q], next[0])
					next = next[1:]
				}
			}
		}
	})
	return totals
}

// rectangleTotals sums r z_p z_q for width columns p on the left and a whole block of q on the right.
func (b laneBlock) rectangleTotals(width int) []vec {
	totals, rz, z, spare := b.zeroed(width*b.block), b.vectors(width), b.vector(), b.vector()
	left := b.centrer(b.left, b.leftCentre, width, spare)
	right := b.centrer(b.right, b.rightCentre, b.block, spare)
	b.overRows([]gp{b.left, b.right}, func() {
		b.load(z, at(b.resp, 0).plus(b.row, 1))
		for p, v := range rz {
			left(v, p)
			b.op(mul, v, v, z)
		}
		for q := range b.block {
			right(z, q)
			for p, v := range rz {
				total := totals[p*b.block+q]
				b.mulAdd(total, v, z, total)
			}
		}
	})
	return totals
}

func foldLanes(m *machine) {
	stats, sums, n := m.arg("stats"), m.arg("sums"), m.length("stats")
	zero, v, t := m.zeroed(1)[0], m.vector(), m.vector()
	m.consume(n, 1, func() {
		m.load(v, at(sums, 0))
		m.store(at(sums, 0), zero)
		m.sumLanes(v, t)
		m.loadLowLane(t, at(stats, 0))
		m.op(add, v, v, t)
		m.storeLowLane(at(stats, 0), v)
		m.advance(sums, m.vectorBytes())
		m.advance(stats, word)
	})
}
