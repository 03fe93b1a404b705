package main

const (
	// smallestShare is the kernel's constant of the same name.
	smallestShare = 1e-100
	// lowestLog keeps exp in range. Its exponential is below smallestShare.
	lowestLog = -240
)

// overColumns runs body with cursor at each of the k columns from start.
func overColumns(m *machine, cursor, counter, start gp, body func()) {
	m.move(cursor, start)
	m.loadArg(counter, "k")
	m.countDown(counter, 1, func() {
		body()
		m.advance(cursor, columnBytes)
	})
}

// rowMaxima returns the largest of k columns for some vectors of rows.
func rowMaxima(m *machine, vectors int, cursor, counter, start gp) []vec {
	top := m.vectors(vectors)
	for u, v := range top {
		m.load(v, at(start, u*m.vectorBytes()))
	}
	overColumns(m, cursor, counter, start, func() {
		x := m.vector()
		for u, v := range top {
			m.load(x, at(cursor, u*m.vectorBytes()))
			m.op(maximum, v, v, x)
		}
	})
	return top
}

func softmax(m *machine) {
	unroll := 2 * m.unroll
	joint, logDensity, weight, n := m.arg("joint"), m.arg("logDensity"), m.arg("weight"), m.arg("n")
	cursor, counter := m.newGP(), m.newGP()
	m.countDown(n, unroll*m.lanes, func() {
		m.scope(func() {
			for u, top := range rowMaxima(m, unroll, cursor, counter, joint) {
				m.store(at(logDensity, u*m.vectorBytes()), top)
			}
		})
		sums := m.zeroed(unroll)
		overColumns(m, cursor, counter, joint, func() {
			x := m.vectors(unroll)
			m.scope(func() {
				top, lowest := m.vector(), m.vector()
				m.float(lowest, lowestLog)
				for u, v := range x {
					m.load(v, at(cursor, u*m.vectorBytes()))
					m.load(top, at(logDensity, u*m.vectorBytes()))
					m.op(sub, v, v, top)
					m.op(maximum, v, lowest, v)
				}
			})
			exp(m, x, cursor)
			for u, v := range x {
				m.store(at(cursor, u*m.vectorBytes()), v)
				m.op(add, sums[u], sums[u], v)
			}
		})
		m.scope(func() {
			scales, x, smallest, spare := m.vectors(unroll), m.vector(), m.vector(), m.vector()
			for u, scale := range scales {
				m.load(scale, at(weight, u*m.vectorBytes()))
				m.op(div, scale, scale, sums[u])
			}
			m.float(smallest, smallestShare)
			overColumns(m, cursor, counter, joint, func() {
				for u, scale := range scales {
					m.load(x, at(cursor, u*m.vectorBytes()))
					m.zeroBelow(x, smallest, spare)
					m.op(mul, x, x, scale)
					m.store(at(cursor, u*m.vectorBytes()), x)
				}
			})
		})
		addLog(m, sums, logDensity)
		for _, r := range []gp{joint, logDensity, weight} {
			m.advance(r, unroll*m.vectorBytes())
		}
	})
}

func argmax(m *machine) {
	const unroll = 4
	best, joint, n := m.arg("best"), m.arg("joint"), m.arg("n")
	cursor, counter := m.newGP(), m.newGP()
	one, x, spare := m.vector(), m.vector(), m.vector()
	m.float(one, 1)
	m.countDown(n, unroll*m.lanes, func() {
		top, winner, column := m.vectors(unroll), m.zeroed(unroll), m.zeroed(1)[0]
		for u, v := range top {
			m.load(v, at(joint, u*m.vectorBytes()))
		}
		overColumns(m, cursor, counter, joint, func() {
			for u, v := range top {
				m.load(x, at(cursor, u*m.vectorBytes()))
				m.copyWhereGreater(winner[u], column, x, v, spare)
				m.op(maximum, v, v, x)
			}
			m.op(add, column, column, one)
		})
		for u, v := range winner {
			m.storeInt32(at(best, u*m.lanes*4), v)
		}
		m.advance(best, unroll*m.lanes*4)
		m.advance(joint, unroll*m.vectorBytes())
	})
}

func markLive(m *machine) {
	const unroll = 8 // so a group of rows fills m.lanes bytes
	live, resp := m.arg("live"), m.arg("resp")
	n, cursor, counter, out, bits := m.newGP(), m.newGP(), m.newGP(), m.newGP(), m.newGP()
	m.setInt(n, tileRows)
	m.countDown(n, unroll*m.lanes, func() {
		limits, x := rowMaxima(m, unroll, cursor, counter, resp), m.vector()
		m.broadcastArg(x, "share")
		for _, limit := range limits {
			m.op(mul, limit, limit, x)
		}
		m.move(out, live)
		overColumns(m, cursor, counter, resp, func() {
			m.setInt(bits, 0)
			for u, limit := range limits {
				m.load(x, at(cursor, u*m.vectorBytes()))
				m.markAbove(bits, u*m.lanes, x, limit)
			}
			m.storeInt(at(out, 0), bits, m.lanes)
			m.advance(out, tileRows/8)
		})
		m.advance(live, m.lanes)
		m.advance(resp, unroll*m.vectorBytes())
	})
}
