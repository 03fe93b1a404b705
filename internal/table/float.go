package table

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// scanFloat reads a plain decimal number at text[at:], exactly rounded, and returns where it ends.
// It declines (end < 0) anything unusual, which is then left to strconv. Reading the number while looking
// for the cell's end, eight digits at a time, is what makes it faster than strconv.
func scanFloat(text []byte, at int, point byte) (value float64, end int) {
	if at >= len(text) {
		return 0, -1
	}
	var sign uint64
	if text[at] == '-' {
		sign = 1
	}
	i := at + int(sign)
	first := i
	var mantissa uint64
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + uint64(text[i]-'0')
	}
	digits, exponent := i-first, 0
	if i < len(text) && text[i] == point {
		i++
		fraction := i
		for i+8 <= len(text) {
			word := binary.LittleEndian.Uint64(text[i:])
			if ((word+0x4646464646464646)|(word-0x3030303030303030))&0x8080808080808080 != 0 {
				break
			}
			mantissa = mantissa*1e8 + eightDigits(word)
			i += 8
		}
		for ; i < len(text) && text[i]-'0' <= 9; i++ {
			mantissa = mantissa*10 + uint64(text[i]-'0')
		}
		exponent = fraction - i
		digits -= exponent
	}
	if digits == 0 || digits > 19 && digits-leadingZeros(text[first:i], point) > 19 {
		return 0, -1
	}
	if i < len(text) && text[i]|0x20 == 'e' {
		var power int
		if power, i = scanExponent(text, i+1); i < 0 {
			return 0, -1
		}
		exponent += power
	}
	magnitude, ok := nearestFloat(mantissa, exponent)
	if !ok {
		return 0, -1
	}
	return math.Float64frombits(magnitude | sign<<63), i
}

// eightDigits sums pairs, then fours, then all eight (Lemire 2021, "Number parsing at a gigabyte per second").
func eightDigits(word uint64) uint64 {
	word -= 0x3030303030303030
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return (word*10000 + word>>32) & 0xffffffff
}

func leadingZeros(number []byte, point byte) (zeros int) {
	for _, c := range number {
		if c == '0' {
			zeros++
		} else if c != point {
			break
		}
	}
	return zeros
}

func scanExponent(text []byte, i int) (power, end int) {
	sign := 1
	if i < len(text) && (text[i] == '-' || text[i] == '+') {
		if text[i] == '-' {
			sign = -1
		}
		i++
	}
	first := i
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		power = power*10 + int(text[i]-'0')
	}
	if i == first || i-first > 4 {
		return 0, -1
	}
	return sign * power, i
}

// maxPower keeps every product far from overflow and from subnormal numbers.
const maxPower = 64

// powerOfTen is 10^q = (mantissa + δ)·2^exponent, with the mantissa's top bit set and 0 ≤ δ < 1.
type powerOfTen struct {
	mantissa uint64
	exponent int
}

var powersOfTen = func() (table [2*maxPower + 1]powerOfTen) {
	const guard = 320 // bits, so that 10^-maxPower keeps more than 64
	for i := range table {
		scaled := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(i)), nil)
		scaled.Lsh(scaled, guard).Quo(scaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(maxPower), nil))
		excess := scaled.BitLen() - 64
		table[i] = powerOfTen{scaled.Rsh(scaled, uint(excess)).Uint64(), excess - guard}
	}
	return table
}()

// nearestFloat returns the bits of the float64 nearest to mantissa·10^exponent, by the first step of
// the Eisel-Lemire algorithm. The true product lies in [high, high+2), so unless that range touches a
// half-way point between two floats (1 case in 500), high rounds as the true product does.
func nearestFloat(mantissa uint64, exponent int) (uint64, bool) {
	if mantissa == 0 {
		return 0, true
	}
	if exponent < -maxPower || exponent > maxPower {
		return 0, false
	}
	power := powersOfTen[exponent+maxPower]
	shift := bits.LeadingZeros64(mantissa)
	high, _ := bits.Mul64(mantissa<<shift, power.mantissa)
	spare := 10 + high>>63 // bits below the 53 that are kept
	half := uint64(1) << (spare - 1)
	if rest := high & (2*half - 1); rest == half || rest == half-1 {
		return 0, false
	}
	rounded := (high>>(spare-1) + 1) >> 1
	// Adding the rounded mantissa, leading bit included, raises the exponent field by one, or two on a carry.
	biased := power.exponent - shift + 64 + int(spare) + 52 + 1023 - 1
	return uint64(biased)<<52 + rounded, true
}

// appendFloat writes the shortest text that reads back as v, and nothing for NaN.
func appendFloat(dst []byte, v float64, bitSize int) []byte {
	if math.IsNaN(v) {
		return dst
	}
	if size := math.Abs(v); size != 0 && (size < 1e-5 || size >= 1e16) {
		return strconv.AppendFloat(dst, v, 'e', -1, bitSize)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, bitSize)
}

// halfFloat widens an IEEE 754 binary16 number.
func halfFloat(h uint16) float64 {
	exponent, fraction := int(h>>10&31), float64(h&1023)
	v := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		v = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		v = math.Inf(1)
	case exponent == 31:
		v = math.NaN()
	}
	if h>>15 == 1 {
		return -v
	}
	return v
}
