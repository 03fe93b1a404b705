package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestMultiplyMatchesTheDefinition(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		for d := 1; d <= 35; d++ {
			for _, triangle := range []Triangle{Lower, LowerTransposed, Whole} {
				checkMultiply(&trial{T: t, shape: shape{d: d}, rng: rand.New(rand.NewPCG(1, uint64(d))), shift: d % 8}, triangle, d%2 == 0)
				checkMultiply(&trial{T: t, shape: shape{d: d}, rng: rand.New(rand.NewPCG(2, uint64(d))), shift: d % 8}, triangle, d%2 == 1)
			}
		}
	})
}

func checkMultiply(t *trial, triangle Triangle, lowerOnly bool) {
	d := t.d
	got, a, b := t.normals(d*d), t.normals(d*d), t.normals(d*d)
	for i := 0; triangle != Whole && i < d; i++ {
		clear(a[i*d+i+1 : (i+1)*d])
	}
	t.readOnly(a, b)
	Multiply(got, a, b, d, triangle, lowerOnly)
	for at, v := range got {
		i, j, want := at/d, at%d, 0.0
		for m := 0; m < d && (j <= i || !lowerOnly); m++ {
			if triangle == LowerTransposed {
				want += a[m*d+i] * b[m*d+j]
			} else {
				want += a[i*d+m] * b[m*d+j]
			}
		}
		if !(math.Abs(v-want) < 1e-12) {
			t.Fatalf("d=%d, triangle %d: entry (%d, %d) is %g, want %g", d, triangle, i, j, v, want)
		}
	}
	for _, check := range t.checks {
		check()
	}
}
