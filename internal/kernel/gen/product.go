package main

// fourRows covers its columns in strips of one vector. The last strip steps back to end on the edge.
func fourRows(m *machine) {
	const rows = 4
	stride, rowStep, innerStep, last := m.argBytes("stride"), m.argBytes("rowStep"), m.argBytes("innerStep"), m.argBytes("n")
	m.advance(last, -m.vectorBytes())
	column, a, b, lower, inner := m.newGP(), m.newGP(), m.newGP(), m.newGP(), m.newGP()
	top, done := m.newLabel("strip"), m.newLabel("done")
	m.setInt(column, 0)
	m.label(top)
	sums, x, y := m.zeroed(rows), m.vectors(rows), m.vector()
	m.loadArg(a, "a")
	m.loadArg(b, "b")
	m.loadArg(inner, "inner")
	m.addInt(b, column)
	m.countDown(inner, 1, func() {
		m.load(y, at(b, 0))
		m.lea(lower, at(a, 0).plus(rowStep, 2))
		for i, source := range []address{at(a, 0), at(a, 0).plus(rowStep, 1), at(lower, 0), at(lower, 0).plus(rowStep, 1)} {
			m.broadcast(x[i], source)
			m.mulAdd(sums[i], x[i], y, sums[i])
		}
		m.addInt(a, innerStep)
		m.addInt(b, stride)
	})
	m.loadArg(b, "dst")
	m.addInt(b, column)
	for _, sum := range sums {
		m.store(at(b, 0), sum)
		m.addInt(b, stride)
	}
	m.jumpIf(column, atLeast, last, done)
	m.advance(column, m.vectorBytes())
	m.jumpIf(column, less, last, top)
	m.move(column, last)
	m.jump(top)
	m.label(done)
}
