package main

import "math"

// panelRows is how many rows of a triangle are in registers at once.
const panelRows = 4

func (m *machine) float(v vec, value float64) { m.constant(v, math.Float64bits(value)) }

// triangularProduct holds the state of |W(x - mean)|^2 for m.unroll vectors of rows.
// The pointers address the current column of x, of the mean and of a panel of W.
type triangularProduct struct {
	*machine
	x, mean, w, stride, stride3 gp
	squares                     []vec
}

// column adds one column's terms to y[first:]. The first column that a panel takes starts the sums.
func (p triangularProduct) column(y [][]vec, column, first int, start bool) {
	p.scope(func() {
		z, t := p.vectors(p.unroll), p.vector()
		p.broadcast(t, at(p.mean, column*word))
		for u := range z {
			p.subLoad(z[u], t, at(p.x, column*columnBytes+u*p.vectorBytes()))
		}
		w := at(p.w, column*word)
		rows := [panelRows]address{w, w.plus(p.stride, 1), w.plus(p.stride, 2), w.plus(p.stride3, 1)}
		for a := first; a < len(y); a++ {
			p.broadcast(t, rows[a])
			for u := range z {
				if start {
					p.op(mul, y[a][u], z[u], t)
				} else {
					p.mulAdd(y[a][u], z[u], t, y[a][u])
				}
			}
		}
	})
}

// diagonalBlock starts a panel with its triangle on the diagonal of W.
func (p triangularProduct) diagonalBlock(height int) [][]vec {
	y := make([][]vec, height)
	for a := range y {
		y[a] = p.vectors(p.unroll)
	}
	for b := range height {
		p.column(y, b, b, b == 0)
	}
	return y
}

func (p triangularProduct) addSquares(y [][]vec) {
	for _, row := range y {
		for u, v := range row {
			p.mulAdd(p.squares[u], v, v, p.squares[u])
		}
	}
}

// logJointDense cuts W into a leading triangle of 1 to 4 rows and panels of 4, so no product is wasted.
func logJointDense(m *machine) {
	mean, factor, stride := m.arg("mean"), m.arg("factor"), m.argBytes("d")
	component, row, done, t := m.newGP(), m.newGP(), m.newGP(), m.newGP()
	p := triangularProduct{machine: m, x: m.newGP(), mean: m.newGP(), w: m.newGP(), stride: stride, stride3: m.newGP()}
	m.lea(p.stride3, at(stride, 0).plus(stride, 2))
	components, rows, panels, columns, finish := "components", "rows", "panels", "columns", "finish"

	m.setInt(component, 0)
	m.label(components)
	m.setInt(row, 0)
	m.label(rows)
	p.squares = m.zeroed(m.unroll)
	m.loadArg(p.x, "tile")
	m.lea(p.x, at(p.x, 0).plus(row, word))
	m.move(p.mean, mean)
	m.move(p.w, factor)
	m.loadArg(done, "d")
	m.advance(done, -1)
	m.andInt(done, panelRows-1)
	m.advance(done, 1)
	m.choose(done, 1, panelRows, func(height int) { p.addSquares(p.diagonalBlock(height)) })
	m.shiftInt(done, 3)
	m.jumpIf(done, atLeast, stride, finish)

	m.label(panels)
	m.scope(func() {
		m.move(t, done)
		m.shiftInt(t, 7)
		m.addInt(p.x, t)
		m.addInt(p.mean, done)
		m.loadArg(p.w, "d")
		m.advance(p.w, 1)
		m.mulInt(p.w, done)
		m.addInt(p.w, factor)
		y := p.diagonalBlock(panelRows)
		// Walking left returns x and the mean to column 0, ready for the next panel.
		m.label(columns)
		m.advance(p.x, -columnBytes)
		m.advance(p.mean, -word)
		m.advance(p.w, -word)
		p.column(y, 0, 0, false)
		m.jumpIf(mean, less, p.mean, columns)
		p.addSquares(y)
	})
	m.advance(done, panelRows*word)
	m.jumpIf(done, less, stride, panels)

	m.label(finish)
	offset, minusHalf := m.vector(), m.vector()
	m.loadArg(t, "offset")
	m.broadcast(offset, at(t, 0).plus(component, word))
	m.float(minusHalf, -0.5)
	m.move(t, component)
	m.shiftInt(t, 7)
	m.addInt(t, row)
	m.loadArg(p.x, "out")
	m.lea(p.x, at(p.x, 0).plus(t, word))
	for u, v := range p.squares {
		m.mulAdd(v, v, minusHalf, offset)
		m.store(at(p.x, u*m.vectorBytes()), v)
	}
	m.advance(row, m.unroll*m.lanes)
	m.loadArg(t, "n")
	m.jumpIf(row, less, t, rows)

	m.addInt(mean, stride)
	m.loadArg(t, "d")
	m.mulInt(t, stride)
	m.addInt(factor, t)
	m.advance(component, 1)
	m.loadArg(t, "k")
	m.jumpIf(component, less, t, components)
}

func logJointDiagonal(m *machine) {
	const unroll = 8
	out, mean, factor, offset := m.arg("out"), m.arg("mean"), m.arg("factor"), m.arg("offset")
	n, k, width := m.argBytes("n"), m.arg("k"), m.argBytes("width")
	row, column, x, t := m.newGP(), m.newGP(), m.newGP(), m.newGP()
	centre, scale, z, minusHalf := m.vector(), m.vector(), m.vector(), m.vector()
	m.float(minusHalf, -0.5)
	m.countDown(k, 1, func() {
		m.countUp(row, unroll*m.vectorBytes(), n, func() {
			squares := m.zeroed(unroll)
			m.loadArg(x, "tile")
			m.addInt(x, row)
			m.countUp(column, word, width, func() {
				m.broadcast(centre, at(mean, 0).plus(column, 1))
				m.broadcast(scale, at(factor, 0).plus(column, 1))
				for u, sum := range squares {
					m.subLoad(z, centre, at(x, u*m.vectorBytes()))
					m.op(mul, z, z, scale)
					m.mulAdd(sum, z, z, sum)
				}
				m.advance(x, columnBytes)
			})
			m.lea(x, at(out, 0).plus(row, 1))
			m.loadLen(t, "offset")
			m.choose(t, 0, 1, func(hasOffset int) {
				if hasOffset == 1 {
					m.broadcast(z, at(offset, 0))
				}
				for u, sum := range squares {
					if hasOffset == 0 {
						m.load(z, at(x, u*m.vectorBytes()))
					}
					m.mulAdd(sum, sum, minusHalf, z)
					m.store(at(x, u*m.vectorBytes()), sum)
				}
			})
		})
		m.loadArg(t, "d")
		m.lea(mean, at(mean, 0).plus(t, word))
		m.lea(factor, at(factor, 0).plus(t, word))
		m.advance(offset, word)
		m.advance(out, columnBytes)
	})
}
