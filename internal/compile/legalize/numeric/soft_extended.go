package numeric

import "github.com/vkrun/vkrun/internal/compile/core"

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

// extended cuts a signed number, of which so many bits lie after the point, down to 64 digits.
func (x quad) extended(point int) extended {
	negative := x.high.isNegative()
	x = x.negateIf(negative)
	short := x.high.eq(0)
	high, low := x.high.except(short, x.low), x.low.except(short, 0)
	zeros := leadingZeros(high.or(1))
	n := zeros.resize(core.I64, false)
	return extended{negative, short.choose(zeros.like(63-point), 127-point).sub(zeros), high.shl(n).or(low.shr(1).shr(n.xor(63)))}
}

// times rounds a product that is not subnormal to an f64, or gives NaN where invalid holds.
func (x extended) times(factor constant64, invalid value) value {
	product := wideProduct(x.significand, x.significand.like(factor.significand)).high
	long := product.isNegative()
	field := x.exponent.add(factor.exponent+binary64.bias).add(long.count(core.I32)).op(core.UMin, 2048).except(product.eq(0), 1)
	return pack(x.negative.choose(field.like(uint64(signMask)), 0), field, product.except(long, product.shr(1)), invalid)
}

// constant64 is a positive constant, in the terms of extended.
type constant64 struct {
	exponent    int
	significand uint64
}

var (
	extendedOne      = constant64{0, 1 << 63}
	extendedLog2E    = constant64{0, 0xb8aa3b295c17f0bc}
	extendedHalfPi   = constant64{0, 0xc90fdaa22168c235}
	extendedLn2      = constant64{-1, 0xb17217f7d1cf79ac}
	extendedLog10Of2 = constant64{-2, 0x9a209a84fbcff799}
)

func (c constant64) beside(x value) extended {
	return extended{x.typed(core.Bool, 0), x.typed(core.I32, c.exponent), x.typed(core.I64, c.significand)}
}
