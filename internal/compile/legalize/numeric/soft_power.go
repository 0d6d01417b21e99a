package numeric

import (
	"math/bits"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// Exponentials, logarithms and powers of an emulated f64. Built from emulated sums and
// products, as the other functions are, a power would take five times the code.

// extended is significand·2^(exponent − 63), with 64 digits. Zeros and infinities are as in [normal].
type extended struct{ negative, exponent, significand value }

func extend64(x value) extended {
	n := normalize(x)
	return extended{x.hasSignBit(), n.field.sub(binary64.bias), n.significand.shl(1)}
}

// extendInt converts a signed I32 or I64.
func extendInt(n value) extended {
	size := n.except(n.isNegative(), n.neg()).resize(core.I64, false)
	zeros := leadingZeros(size.or(1))
	return extended{n.isNegative(), zeros.like(63).sub(zeros), size.shl(zeros.resize(core.I64, false))}
}

// constant64 is a positive constant, in the terms of extended.
type constant64 struct {
	exponent    int
	significand uint64
}

var (
	extendedOne      = constant64{0, 1 << 63}
	extendedLog2E    = constant64{0, 0xb8aa3b295c17f0bc}
	extendedLn2      = constant64{-1, 0xb17217f7d1cf79ac}
	extendedLog10Of2 = constant64{-2, 0x9a209a84fbcff799}
)

func (c constant64) beside(x value) extended {
	return extended{x.typed(core.Bool, 0), x.typed(core.I32, c.exponent), x.typed(core.I64, c.significand)}
}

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

	negative := sum.high.isNegative()
	significand, zeros := sum.negateIf(negative).leading()
	special := n.isZero().or(n.isInfinite())
	return extended{negative.except(special, n.isZero()), zeros.like(127-point).sub(zeros).except(special, far), significand.except(special, signBit(core.I64))}
}

// leading returns the 64 bits from the first that is set on, and the number of zeros ahead of them.
func (x quad) leading() (top, zeros value) {
	short := x.high.eq(0)
	high, low := x.high.except(short, x.low), x.low.except(short, 0)
	zeros = leadingZeros(high.or(1))
	n := zeros.resize(core.I64, false)
	return high.shl(n).or(low.shr(1).shr(n.xor(63))), zeros.except(short, zeros.add(64))
}

// softExp is 2 to the power of x·factor.
func softExp(x value, factor constant64) value {
	return softExp2(extend64(x), factor.beside(x), classify(x).isNaN())
}

// softLog is log₂(x)·factor.
func softLog(x value, factor constant64) value {
	log := softLog2(x)
	product := wideProduct(log.significand, log.significand.like(factor.significand)).high
	long := product.isNegative()
	field := log.exponent.add(factor.exponent+binary64.bias).add(long.count(core.I32)).op(core.UMin, 2048).except(product.eq(0), 1)
	invalid := classify(x).isNaN().or(x.hasSignBit().and(classify(x).isZero().not()))
	return pack(log.negative.choose(field.like(uint64(signMask)), 0), field, product.except(long, product.shr(1)), invalid)
}

// softPower is |x|ʸ, or NaN where invalid holds.
func softPower(x value, y extended, invalid value) value {
	return softExp2(softLog2(x), y, invalid.or(classify(x).isNaN()))
}
