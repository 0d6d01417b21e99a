package numeric

import (
	"math"
	"math/bits"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// The routines of this file have no branch and no loop. A significand is an I64 with its leading bit at place 62,
// so that ten bits lie below those of an f64. The lowest is sticky: it is set if any were lost.

// field returns the biased exponent of an f64.
func (x value) field() value { return x.top().and(signMask - 1).shr(binary64.topShift()) }

// leadingZeros counts in an I32, and folds a constant.
func leadingZeros(x value) value {
	if n, ok := x.Const(); ok {
		return x.typed(core.I32, int(x.Type.Bits)-bits.Len64(n))
	}
	if x.Type == core.I32 {
		return x.op(core.Clz)
	}
	low, high := x.words()
	short := high.eq(0)
	return high.except(short, low).op(core.Clz).add(short.choose(high.like(32), 0))
}

// shiftSticky shifts an I64 whose top bit is clear to the right by an I32.
func (x value) shiftSticky(by value) value {
	n := by.op(core.UMin, 63).resize(core.I64, false)
	kept := x.shr(n)
	return kept.or(kept.shl(n).ne(x).count(core.I64))
}

// separate returns the 53 bits of a magnitude's significand, and its biased exponent, which is 1 for a subnormal.
func separate(magnitude value) (significand, field value) {
	low, high := magnitude.words()
	field = high.shr(binary64.topShift()).op(core.UMax, 1)
	return joinWords(low, high.sub(field.sub(1).shl(binary64.topShift()))), field
}

// withField undoes separate. The leading bit, and a carry out of it, add to the exponent.
func withField(significand, field value) value {
	low, high := significand.words()
	return joinWords(low, high.add(field.sub(1).shl(binary64.topShift())))
}

// roundOff drops the ten lowest bits of a significand, rounding to nearest even.
func roundOff(significand value) value {
	low, _ := significand.words()
	return significand.add(low.shr(10).and(1).add(0x1ff).resize(core.I64, false)).shr(10)
}

// normal is an f64 as significand·2^(field − 1023 − 62). A zero gets an exponent so far below those of other
// numbers, and an infinity one so far above, that underflow and overflow give the right results for them.
type normal struct {
	class
	sign, field, significand value
}

const far = 1 << 12

func normalize(x value) normal {
	c := classify(x)
	significand, field := separate(x.magnitude())
	shift := leadingZeros(significand).sub(1)
	field = field.add(10).sub(shift).except(c.isZero(), -far).except(c.isInfinite(), far)
	return normal{c, x.sign(), field, significand.shl(shift.resize(core.I64, false))}
}

// pack rounds a number to an f64, or gives NaN where invalid holds. The field is from 1 to 2,048,
// and the significand lacks its leading bit only if that is 1.
func pack(sign, field, significand, invalid value) value {
	low, high := withField(roundOff(significand), field).words()
	special := high.ge(infinityTop).or(invalid)
	return join(core.F64, low.except(special, 0), high.except(special, invalid.choose(high.like(nanTop), infinityTop)).or(sign))
}

// packAny is pack for any field.
func packAny(sign, field, significand, invalid value) value {
	least := field.op(core.SMax, 1)
	return pack(sign, least.op(core.UMin, 2048), significand.shiftSticky(least.sub(field)), invalid)
}

func softAdd(x, y value) value {
	swap := x.magnitude().lt(y.magnitude())
	large, small := x.except(swap, y), y.except(swap, x)
	a, field := separate(large.magnitude())
	b, smallField := separate(small.magnitude())
	a, b = a.shl(9), b.shl(9).shiftSticky(field.sub(smallField))
	sum := a.add(b).except(x.top().xor(y.top()).isNegative(), a.sub(b))

	shift := leadingZeros(sum).sub(1).op(core.UMin, field)
	zero, special := sum.eq(0), field.eq(2047)
	invalid := classify(large).isNaN().or(special.and(zero))
	field = field.add(1).sub(shift).except(zero, 1).except(special, 2048)
	return pack(large.sign().except(zero, x.sign().and(y.sign())), field, sum.shl(shift.resize(core.I64, false)), invalid)
}

// invalidProduct tests for a NaN, and for 0·∞.
func invalidProduct(a, b normal) value {
	return a.isNaN().or(b.isNaN()).or(a.isZero().and(b.isInfinite())).or(a.isInfinite().and(b.isZero()))
}

func softMul(x, y value) value {
	if x.IsConst() {
		x, y = y, x
	}
	if n, ok := y.number(); ok {
		if fraction, k := math.Frexp(n); fraction == 0.5 {
			return softScale(x, x.typed(core.I32, k-1))
		}
	}
	a, b := normalize(x), normalize(y)
	product := wideProduct(a.significand, b.significand.shl(1))
	significand := product.high.or(product.low.ne(0).count(core.I64))
	short := significand.lt(uint64(1) << 62)
	field := a.field.add(b.field).sub(binary64.bias - 1).sub(short.count(core.I32))
	return packAny(a.sign.xor(b.sign), field, significand.except(short, significand.shl(1)), invalidProduct(a, b))
}

// wideProduct multiplies two I64, in words.
func wideProduct(x, y value) quad {
	xLow, xHigh := x.words()
	yLow, yHigh := y.words()
	zero := xLow.like(0)
	low := wordProduct(xLow, yLow)
	first := wordProduct(xHigh, yLow).add(pair{low.high, zero})
	second := wordProduct(xLow, yHigh).add(pair{first.low, zero})
	high := wordProduct(xHigh, yHigh).add(pair{first.high, zero}).add(pair{second.high, zero})
	return quad{joinWords(high.low, high.high), joinWords(low.low, second.low)}
}

// roughMulHigh is the upper half of the product of two I64, or up to 2 less.
func roughMulHigh(x, y value) value {
	xLow, xHigh := x.words()
	yLow, yHigh := y.words()
	zero := xLow.like(0)
	p := wordProduct(xHigh, yHigh).add(pair{xHigh.op(core.UMulHigh, yLow), zero}).add(pair{xLow.op(core.UMulHigh, yHigh), zero})
	return joinWords(p.low, p.high)
}

// softScale is x·2ᵏ, for |k| up to 2,100.
func softScale(x, k value) value {
	a := normalize(x)
	return packAny(a.sign, a.field.add(k), a.significand, a.isNaN())
}

// softFused is x·y + z with one rounding.
func softFused(x, y, z value) value {
	const unit = 1023 + 62 // the field at which a significand counts as the integer that it is
	a, b, c := normalize(x), normalize(y), normalize(z)
	sign := a.sign.xor(b.sign)
	product := term{sign.ne(0), a.field.add(b.field).sub(2 * unit), wideProduct(a.significand, b.significand)}
	sum := product.add(term{c.sign.ne(0), c.field.sub(unit + 63), quad{c.significand.shr(1), c.significand.like(0)}})
	n, zero := sum.normalized(), sum.high.or(sum.low).eq(0)

	infinite := a.isInfinite().or(b.isInfinite())
	invalid := invalidProduct(a, b).or(c.isNaN()).or(infinite.and(c.isInfinite()).and(sign.ne(c.sign)))
	sign = n.negative.choose(sign.like(uint64(signMask)), 0).except(zero, sign.and(c.sign))
	return packAny(sign, n.exponent.add(binary64.bias).except(zero, 1), n.significand.shl(1), invalid)
}

func softDiv(x, y value) value {
	a, b := normalize(x), normalize(y)
	divisor := b.significand.shr(9).or(uint64(1) << 53)
	quotient, rest, short := divideSignificands(a.significand.shr(9), divisor, 27, 27)
	field := a.field.sub(b.field).add(binary64.bias).sub(short.count(core.I32))
	invalid := a.isNaN().or(b.isNaN()).or(a.word.eq(b.word).and(a.isZero().or(a.isInfinite())))
	return packAny(a.sign.xor(b.sign), field, lastDigit(quotient, rest, divisor), invalid)
}

// divideSignificands divides numbers of 54 bits, and gives the quotient so many bits after its leading one. That
// counts a half if short holds. Each digit, of at most 27 bits, is estimated less than 2 too low. So a remainder stays
// below twice the divisor, and the upper bits of the products that make it are not needed.
func divideSignificands(dividend, divisor value, digits ...int) (quotient, rest, short value) {
	short = dividend.lt(divisor)
	quotient, rest = dividend.like(0), dividend.except(short, dividend.shl(1))
	inverse := reciprocal(divisor.shr(22).resize(core.I32, false))
	for _, width := range digits {
		digit := rest.shr(23).resize(core.I32, false).op(core.UMulHigh, inverse).shr(30-width).resize(core.I64, false)
		quotient, rest = quotient.shl(width).add(digit), rest.shl(width).sub(digit.mul(divisor))
	}
	return quotient, rest, short
}

// reciprocal returns 2⁶³/(x + 1) for a word whose top bit is set, too small by less than 2⁻²⁸·⁸ of it.
// A division gives 15 bits, and a step of Newton's method doubles them.
func reciprocal(x value) value {
	r := x.like(-1).div(x.shr(16).add(1)).shl(15)
	product := wordProduct(r, x).add(pair{r, r.like(0)})
	shortfall := joinWords(r.like(0), r.like(uint64(signMask))).sub(joinWords(product.low, product.high))
	return r.add(r.op(core.UMulHigh, shortfall.shr(17).resize(core.I32, false)).shr(14))
}

// lastDigit makes a significand of a 55-bit result that is 1 too low if its remainder reaches step.
func lastDigit(result, rest, step value) value {
	inexact := rest.ne(0).and(rest.ne(step))
	return result.add(rest.ge(step).count(core.I64)).shl(8).or(inexact.count(core.I64))
}

// softSqrt extends a root of 16 bits by digits that are each estimated less than 2 too low.
func softSqrt(x value) value {
	a := normalize(x)
	square := a.significand.shr(10).or(uint64(1) << 52)
	square = square.except(a.field.and(1).eq(0), square.shl(1))
	top := square.shr(22).resize(core.I32, false)
	leading := top.like(46341) // √2·2¹⁵, from which three of Heron's steps come within 1
	for range 3 {
		leading = leading.add(top.div(leading)).shr(1)
	}
	leading = leading.sub(top.div(leading).lt(leading).count(core.I32))

	root := leading.resize(core.I64, false).shl(11)
	rest, digits := square.sub(root.mul(root)), 27
	for _, more := range []int{0, 14, 14} {
		digit := rest.shl(more).shr(digits-15).resize(core.I32, false).div(leading.add(1)).resize(core.I64, false)
		root, digits = root.shl(more), digits+more
		root, rest = root.add(digit), rest.shl(2*more).sub(digit.mul(root.shl(1).add(digit)))
	}
	field := a.field.add(binary64.bias).shr(1)
	invalid := a.isNaN().or(x.hasSignBit())
	v := pack(field.like(0), field, lastDigit(root, rest, root.shl(1).or(1)), invalid.or(a.isInfinite()))
	return v.except(a.isZero().or(a.isInfinite().and(invalid.not())), x)
}

// softPolynomial evaluates coefficients in fixed point, where a step takes a tenth of the code and errs less.
// It is right for |x| ≤ 1, and some finite number for any other x.
func softPolynomial(x value, coefficients []float64) value {
	var bound float64
	for _, c := range coefficients {
		bound += math.Abs(c)
	}
	_, whole := math.Frexp(bound)
	fraction := 62 - whole
	fixed := func(c float64) value { return x.typed(core.I64, uint64(int64(math.Ldexp(c, fraction)))) }

	size, xSign := scaledMagnitude(x, 64).except(x.field().ge(binary64.bias), -1), x.top().ashr(31)
	// Inverting the bits is within a unit of a negation.
	invert := func(v, mask value) value { return v.xor(joinWords(mask, mask)) }
	last := len(coefficients) - 1
	sum := fixed(coefficients[last])
	for i := last - 1; i >= 0; i-- {
		_, high := sum.words()
		sign := high.ashr(31)
		sum = invert(roughMulHigh(invert(sum, sign), size), sign.xor(xSign)).add(fixed(coefficients[i]))
	}
	return fromFixed(sum, true, fraction)
}

// joinWords makes an I64, and folds constants.
func joinWords(low, high value) value {
	if a, ok := low.Const(); ok {
		if b, ok := high.Const(); ok {
			return low.typed(core.I64, a|b<<32)
		}
	}
	return join(core.I64, low, high)
}
