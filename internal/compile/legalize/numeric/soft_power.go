package numeric

import (
	"math/bits"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// Exponentials, logarithms and powers of an emulated f64. Built from emulated sums and
// products, as the other functions are, a power would take five times the code.

// series evaluates positive coefficients in fixed point, lowest power first, at x/2⁶⁴.
func series(x value, coefficients []uint64) value {
	last := len(coefficients) - 1
	sum := x.like(coefficients[last])
	for i := last - 1; i >= 0; i-- {
		sum = roughMulHigh(sum, x).add(coefficients[i])
	}
	return sum
}

// softExp2 is 2 to the power of x·y, or NaN where invalid holds.
func softExp2(x, y extended, invalid value) value {
	const beyondRange = 12
	// Taylor's series of 2ᵗ, with 62 bits after the point.
	taylor := []uint64{1 << 62}
	for n := range uint64(17) {
		next, _ := bits.Mul64(taylor[n], extendedLn2.significand)
		taylor = append(taylor, next/(n+1))
	}
	exponent := x.exponent.add(y.exponent).op(core.SMin, beyondRange)
	t := wideProduct(x.significand, y.significand).shiftSticky(exponent.like(62).sub(exponent)).negateIf(x.negative.xor(y.negative))
	whole := t.high.resize(core.I32, false)
	return packAny(whole.like(0), whole.add(binary64.bias), series(t.low, taylor), invalid)
}

// softLog2 is log₂|x|, within 2⁻⁶¹ of itself. With |x| = m·2ᵏ and m between √½ and √2,
// that is k + 2·atanh(s)/ln 2, for s = (m − 1)/(m + 1).
func softLog2(x value) extended {
	const (
		root2 = uint64(0x16a09e667f3bcd)
		point = 116 // of the sum, which leaves 11 bits for k
	)
	n := normalize(x)
	m := n.significand.shr(10)
	halved := m.ge(root2)
	k, one := n.field.sub(binary64.bias).add(halved.count(core.I32)), halved.choose(m.like(uint64(1)<<53), uint64(1)<<52)
	difference := m.sub(one).except(halved, one.sub(m))
	zeros := leadingZeros(difference.or(1)).sub(10)
	s, _, short := divideSignificands(difference.shl(zeros.resize(core.I64, false)), m.add(one).or(uint64(1)<<53), 27, 27, 9)
	zeros = zeros.add(short.count(core.I32)) // |s| is s/2^(63 + zeros), and below a quarter

	// The series of atanh(s)/(s·ln 2), with 63 bits after the point.
	atanh := make([]uint64, 12)
	for i := range atanh {
		atanh[i] = extendedLog2E.significand / uint64(2*i+1)
	}
	atanh[0]++ // for what its last product loses
	square := roughMulHigh(s, s).shr(zeros.shl(1).sub(2).op(core.UMin, 63).resize(core.I64, false))
	fraction := wideProduct(s, series(square, atanh)).shiftSticky(zeros.add(125 - point)).negateIf(halved)
	sum := quad{fraction.high.add(k.resize(core.I64, true).shl(point - 64)), fraction.low}

	log, special := sum.extended(point), n.isZero().or(n.isInfinite())
	return extended{log.negative.except(special, n.isZero()), log.exponent.except(special, far), log.significand.except(special, signBit(core.I64))}
}

// softExp is 2 to the power of x·factor.
func softExp(x value, factor constant64) value {
	return softExp2(extend64(x), factor.beside(x), classify(x).isNaN())
}

// softLog is log₂(x)·factor.
func softLog(x value, factor constant64) value {
	return softLog2(x).times(factor, classify(x).isNaN().or(x.hasSignBit().and(classify(x).isZero().not())))
}

// softPower is |x|ʸ, or NaN where invalid holds.
func softPower(x value, y extended, invalid value) value {
	return softExp2(softLog2(x), y, invalid.or(classify(x).isNaN()))
}
