package main

// access reads and writes one place in the slices that sweep walks.
type access struct {
	chain int // which of four independent sums the place belongs to
	load  func(v vec, slice gp)
	store func(slice gp, v vec)
}

// sweep walks two slices in runs of four vectors, then single vectors, then single values.
func sweep(m *machine, n, x, y gp, body func(access)) {
	for _, run := range []int{4, 1} {
		m.consume(n, run*m.lanes, func() {
			for u := range run {
				body(access{
					chain: u,
					load:  func(v vec, slice gp) { m.load(v, at(slice, u*m.vectorBytes())) },
					store: func(slice gp, v vec) { m.store(at(slice, u*m.vectorBytes()), v) },
				})
			}
			m.advance(x, run*m.vectorBytes())
			m.advance(y, run*m.vectorBytes())
		})
	}
	m.consume(n, 1, func() {
		body(access{
			chain: 1,
			load:  func(v vec, slice gp) { m.loadLowLane(v, at(slice, 0)) },
			store: func(slice gp, v vec) { m.storeLowLane(at(slice, 0), v) },
		})
		m.advance(x, word)
		m.advance(y, word)
	})
}

func addScaled(m *machine) {
	dst, src := m.arg("dst"), m.arg("src")
	scale, x, y := m.vector(), m.vector(), m.vector()
	m.broadcastArg(scale, "scale")
	sweep(m, m.length("dst"), dst, src, func(place access) {
		place.load(x, src)
		place.load(y, dst)
		m.mulAdd(y, x, scale, y)
		place.store(dst, y)
	})
}

func dot(m *machine) {
	x, y := m.arg("x"), m.arg("y")
	sums, a, b := m.zeroed(4), m.vector(), m.vector()
	sweep(m, m.length("x"), x, y, func(place access) {
		place.load(a, x)
		place.load(b, y)
		m.mulAdd(sums[place.chain], a, b, sums[place.chain])
	})
	m.op(add, sums[0], sums[0], sums[2])
	m.op(add, sums[1], sums[1], sums[3])
	m.op(add, sums[0], sums[0], sums[1])
	m.sumLanes(sums[0], a)
	m.returnLowLane(sums[0])
}

func spin(m *machine) {
	const perRound = 48
	x, chains := m.vector(), m.zeroed(m.registers/12*12)
	m.broadcastArg(x, "x")
	m.countDown(m.arg("rounds"), 1, func() {
		for i := range perRound {
			chain := chains[i%len(chains)]
			m.mulAdd(chain, x, x, chain)
		}
	})
	m.returnLowLane(chains[0])
}
