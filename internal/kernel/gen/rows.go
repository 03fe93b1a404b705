package main

// liveRows walks the live rows of a row-major table, some vectors of columns at a time.
type liveRows struct {
	*machine
	sums, rows, resp, centre, live, count, stride gp
	i, cursor                                     gp
}

func newLiveRows(m *machine) liveRows {
	l := liveRows{
		machine: m, sums: m.arg("sums"), rows: m.arg("rows"), resp: m.arg("resp"), centre: m.arg("centre"),
		live: m.arg("live"), count: m.length("live"), stride: m.length("centre"), i: m.newGP(), cursor: m.newGP(),
	}
	m.shiftInt(l.stride, 3)
	return l
}

// strips runs body on strips of columns, as wide as possible, moving the pointers along.
func (l liveRows) strips(body func(vectors int), pointers ...gp) {
	left := l.length("centre")
	for vectors := l.unroll; vectors > 0; vectors /= 2 {
		l.consume(left, vectors*l.lanes, func() {
			body(vectors)
			for _, r := range append(pointers, l.sums, l.rows, l.centre) {
				l.advance(r, vectors*l.vectorBytes())
			}
		})
	}
}

// walk adds r z to a strip of the sums, and gives use each z and r z.
func (l liveRows) walk(vectors int, use func(u int, z, rz vec)) {
	totals, centres, r, z, rz := l.vectors(vectors), l.vectors(vectors), l.vector(), l.vector(), l.vector()
	for u := range vectors {
		l.load(totals[u], at(l.sums, u*l.vectorBytes()))
		l.load(centres[u], at(l.centre, u*l.vectorBytes()))
	}
	l.countUp(l.i, 1, l.count, func() {
		l.loadInt(l.cursor, at(l.live, 0).plus(l.i, word))
		l.broadcast(r, at(l.resp, 0).plus(l.cursor, word))
		l.mulInt(l.cursor, l.stride)
		l.addInt(l.cursor, l.rows)
		for u := range vectors {
			l.load(z, at(l.cursor, u*l.vectorBytes()))
			l.op(sub, z, z, centres[u])
			l.op(mul, rz, r, z)
			l.op(add, totals[u], totals[u], rz)
			use(u, z, rz)
		}
	})
	for u, total := range totals {
		l.store(at(l.sums, u*l.vectorBytes()), total)
	}
}

func rowSquares(m *machine) {
	l := newLiveRows(m)
	l.strips(func(vectors int) {
		squares := m.vectors(vectors)
		for u, v := range squares {
			m.load(v, at(l.sums, u*m.vectorBytes()).plus(l.stride, 1))
		}
		l.walk(vectors, func(u int, z, rz vec) { m.mulAdd(squares[u], z, rz, squares[u]) })
		for u, v := range squares {
			m.store(at(l.sums, u*m.vectorBytes()).plus(l.stride, 1), v)
		}
	})
}

func centreRows(m *machine) {
	l := newLiveRows(m)
	centred, weighted, out := m.arg("centred"), m.arg("weighted"), m.newGP()
	l.strips(func(vectors int) {
		m.setInt(out, 0)
		l.walk(vectors, func(u int, z, rz vec) {
			m.store(at(centred, u*m.vectorBytes()).plus(out, 1), z)
			m.store(at(weighted, u*m.vectorBytes()).plus(out, 1), rz)
			if u == vectors-1 {
				m.addInt(out, l.stride)
			}
		})
	}, centred, weighted)
}

func outerProducts(m *machine) {
	sums, weighted, d, stride := m.arg("sums"), m.arg("weighted"), m.arg("d"), m.argBytes("stride")
	panel, left, centred, z, rz, n := m.newGP(), m.newGP(), m.newGP(), m.newGP(), m.newGP(), m.newGP()
	block := func(vectors int) {
		totals, columns, w := m.vectors(vectors*panelRows), m.vectors(vectors), m.vector()
		for i, total := range totals {
			m.load(total, at(sums, i*m.vectorBytes()))
		}
		m.move(z, centred)
		m.lea(rz, at(weighted, 0).plus(panel, word))
		m.loadArg(n, "n")
		m.countDown(n, 1, func() {
			for u, v := range columns {
				m.load(v, at(z, u*m.vectorBytes()))
			}
			for a := range panelRows {
				m.broadcast(w, at(rz, a*word))
				for u, v := range columns {
					m.mulAdd(totals[u*panelRows+a], v, w, totals[u*panelRows+a])
				}
			}
			m.addInt(z, stride)
			m.addInt(rz, stride)
		})
		for i, total := range totals {
			m.store(at(sums, i*m.vectorBytes()), total)
		}
		m.advance(sums, len(totals)*m.vectorBytes())
		m.advance(centred, vectors*m.vectorBytes())
	}
	m.countUp(panel, panelRows, d, func() {
		m.loadArg(centred, "centred")
		m.lea(left, at(panel, panelRows+m.lanes-1)) // rounds the panel's width up to whole vectors
		for vectors := m.block; vectors > 0; vectors-- {
			m.consume(left, vectors*m.lanes, func() { block(vectors) })
		}
	})
}
