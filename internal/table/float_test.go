package table

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

// agreesWithStrconv reports whether the fast path took the text.
func agreesWithStrconv(t *testing.T, text string) bool {
	got, end := scanFloat([]byte(text), 0, '.')
	if end < 0 {
		return false
	}
	if want, err := strconv.ParseFloat(text[:end], 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q gave %v, want %v (%v)", text[:end], got, want, err)
	}
	return true
}

func TestScanFloatIsExactlyRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	const trials = 100_000
	taken := 0
	for range trials {
		v := random.NormFloat64() * math.Pow(10, float64(random.IntN(60)-30))
		if agreesWithStrconv(t, strconv.FormatFloat(v, 'g', -1, 64)) {
			taken++
		}
		agreesWithStrconv(t, strconv.FormatFloat(v, "ef"[random.IntN(2)], random.IntN(24), 64))
		agreesWithStrconv(t, strconv.FormatUint(random.Uint64()>>random.IntN(64), 10)+"e"+strconv.Itoa(random.IntN(160)-80))
		// Half-way between two floats, and either side of it.
		tie := (random.Uint64()>>11|1<<52)<<1 | 1
		agreesWithStrconv(t, strconv.FormatUint(tie<<random.IntN(10)+uint64(random.IntN(3))-1, 10))
		agreesWithStrconv(t, strconv.FormatUint(tie/2, 10)+[]string{".5", ".499", ".501"}[random.IntN(3)])
	}
	if taken < trials*99/100 {
		t.Errorf("the fast path took only %d of %d ordinary numbers", taken, trials)
	}
	for _, text := range []string{"-0", "0e9999", "1e", "-", ".", "1.", ".5", "1.99999999999999999", "18446744073709551616", "0.000000000000000000001234567"} {
		agreesWithStrconv(t, text)
	}
}

func TestHalfFloat(t *testing.T) {
	for bits, want := range map[uint16]float64{0x3c00: 1, 0xc100: -2.5, 0x7bff: 65504, 1: 0x1p-24, 0xfc00: math.Inf(-1), 0x7e00: nan} {
		if got := halfFloat(bits); !sameBits([]float64{got}, []float64{want}) {
			t.Errorf("%#x gave %v, want %v", bits, got, want)
		}
	}
}
