package main

import "math"

const (
	mantissaBits = 52
	exponentBias = 1023
	// ln2High has trailing zeros, so that a small integer times it is exact (Cody and Waite 1980).
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

// expCoefficients approximates exp on |r| <= ln(2)/2 with degree 10, to 3e-16: the Taylor
// series, economised with Chebyshev polynomials (Numerical Recipes, 3rd edition, 5.11).
// The conversions forbid fused operations, so that every host writes the same constants.
func expCoefficients() []float64 {
	const degree, terms, radius = 10, 16, math.Ln2 / 2
	series := []float64{1}
	// monic[n] is the monic Chebyshev polynomial of degree n on [-radius, radius].
	monic := [][]float64{{2}, {0, 1}}
	for n := 1; n < terms; n++ {
		series = append(series, series[n-1]/float64(n))
		next := append([]float64{0}, monic[n]...)
		for i, c := range monic[n-1] {
			next[i] -= float64(c * (radius * radius / 4))
		}
		monic = append(monic, next)
	}
	for n := terms - 1; n > degree; n-- {
		for i, c := range monic[n][:n] {
			series[i] -= float64(series[n] * c)
		}
	}
	return series[:degree+1]
}

// polynomial sets each p to the polynomial at x by Horner's rule, interleaved to hide latency.
func polynomial(m *machine, p, x []vec, coefficients []float64) {
	m.scope(func() {
		c, leading := m.vector(), m.vector()
		last := len(coefficients) - 1
		m.float(leading, coefficients[last])
		for i := last - 1; i >= 0; i-- {
			m.float(c, coefficients[i])
			for u := range p {
				if i == last-1 {
					m.mulAdd(p[u], leading, x[u], c)
				} else {
					m.mulAdd(p[u], p[u], x[u], c)
				}
			}
		}
	})
}

// exp replaces each x in [-700, 0] with 2^n exp(r), where x = n ln 2 + r.
// It parks 2^n in memory at park, to leave registers for more vectors in flight.
func exp(m *machine, x []vec, park gp) {
	// Adding this rounds to an integer, and leaves n's biased exponent in the low bits.
	const rounder = 3<<(mantissaBits-1) + exponentBias
	m.scope(func() {
		p := m.vectors(len(x))
		m.scope(func() {
			c, round, t := m.vector(), m.vector(), m.vector()
			m.float(c, math.Log2E)
			m.float(round, rounder)
			for u := range x {
				m.mulAdd(t, x[u], c, round)
				m.op(sub, p[u], t, round)
				m.shiftBits(t, mantissaBits)
				m.store(at(park, u*m.vectorBytes()), t)
			}
			for _, part := range []float64{ln2High, ln2Low} {
				m.float(c, -part)
				for u := range x {
					m.mulAdd(x[u], p[u], c, x[u])
				}
			}
		})
		polynomial(m, p, x, expCoefficients())
		for u := range x {
			m.load(x[u], at(park, u*m.vectorBytes()))
			m.op(mul, x[u], x[u], p[u])
		}
	})
}

// addLog adds the logarithm of each x >= 1 to the vectors at total, and overwrites x.
// With x = 2^n f and f within sqrt(2) of 1, log x = n ln 2 + 2 atanh((f-1)/(f+1)).
func addLog(m *machine, x []vec, total gp) {
	one := math.Float64bits(1)
	series := make([]float64, 10)
	for i := range series {
		series[i] = 2 / float64(2*i+1)
	}
	m.scope(func() {
		a, b := m.vectors(len(x)), m.vectors(len(x))
		m.scope(func() {
			c, sum := m.vector(), m.vector()
			m.constant(c, math.Float64bits(math.Sqrt2/2))
			for u := range x {
				m.op(subBits, a[u], x[u], c)
				m.shiftBits(a[u], -mantissaBits)
			}
			m.float(c, 1<<mantissaBits)
			for u := range x {
				m.op(addBits, b[u], a[u], c)
				m.op(sub, b[u], b[u], c)
				m.shiftBits(a[u], mantissaBits)
				m.op(subBits, a[u], x[u], a[u])
			}
			m.float(c, math.Ln2)
			for u := range x {
				// The integer steps lose a NaN; x - x brings it back.
				m.op(sub, x[u], x[u], x[u])
				m.load(sum, at(total, u*m.vectorBytes()))
				m.op(add, sum, sum, x[u])
				m.mulAdd(sum, b[u], c, sum)
				m.store(at(total, u*m.vectorBytes()), sum)
			}
			m.constant(c, one)
			for u := range x {
				m.op(add, b[u], a[u], c)
				m.op(sub, a[u], a[u], c)
				m.op(div, x[u], a[u], b[u])
				m.op(mul, a[u], x[u], x[u])
			}
		})
		polynomial(m, b, a, series)
		for u := range x {
			m.load(a[u], at(total, u*m.vectorBytes()))
			m.mulAdd(a[u], x[u], b[u], a[u])
			m.store(at(total, u*m.vectorBytes()), a[u])
		}
	})
}
