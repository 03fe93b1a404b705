package main

// prefetchBytes is how far past a group of rows packRows asks for memory.
const prefetchBytes = 2048

func packRows(m *machine) {
	tile, rows, n, stride := m.arg("tile"), m.arg("rows"), m.arg("n"), m.argBytes("stride")
	centre, invScale, columns, d := m.arg("centre"), m.arg("invScale"), m.arg("columns"), m.length("columns")
	j, cursor, out, ahead := m.newGP(), m.newGP(), m.newGP(), m.newGP()
	x, t, spare := m.vector(), m.vector(), m.vectors(3)
	zero, positives := m.zeroed(1)[0], m.zeroed(1)[0]
	m.countDown(n, m.lanes, func() {
		m.move(out, tile)
		m.lea(ahead, at(rows, prefetchBytes).plus(stride, m.lanes))
		m.countUp(j, 1, d, func() {
			m.prefetch(at(ahead, 0))
			m.loadInt(cursor, at(columns, 0).plus(j, word))
			m.lea(cursor, at(rows, 0).plus(cursor, word))
			m.loadStrided(x, cursor, stride, spare)
			m.broadcast(t, at(centre, 0).plus(j, word))
			m.op(sub, x, x, t)
			m.broadcast(t, at(invScale, 0).plus(j, word))
			m.op(mul, x, x, t)
			m.store(at(out, 0), x)
			// Infinities of one sign cannot cancel, so only a NaN makes this sum NaN.
			m.op(maximum, x, zero, x)
			m.op(add, positives, positives, x)
			m.advance(out, columnBytes)
			m.advance(ahead, m.vectorBytes())
		})
		m.advance(tile, m.vectorBytes())
		m.lea(rows, at(rows, 0).plus(stride, m.lanes))
	})
	m.sumLanes(positives, t)
	m.returnLowLane(positives)
}

func transpose(m *machine) {
	rows, tile, n, stride := m.arg("rows"), m.arg("tile"), m.arg("n"), m.argBytes("stride")
	cursor, step := m.newGP(), m.newGP()
	m.setInt(step, columnBytes)
	m.countDown(n, 1, func() {
		x := m.vector()
		m.move(cursor, tile)
		m.loadStrided(x, cursor, step, m.vectors(3))
		m.store(at(rows, 0), x)
		m.advance(tile, word)
		m.addInt(rows, stride)
	})
}
