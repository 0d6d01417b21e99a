package numeric

import (
	"math/bits"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// ExpandInt64Division expands the divisions of 64-bit integers, for which a driver would call a
// library routine. It follows [WidenIntegers].
func ExpandInt64Division(k *core.Kernel) {
	depths := loopDepthsOf(k)
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if !op.Code.Traps() || op.Result().Type != core.I64 {
			return nil, false
		}
		x, y := value{op.Args[0], b}, value{op.Args[1], b}
		quotient64 := quotientOfAny
		switch {
		case y.IsConst() && !y.Is(0):
			quotient64 = quotientByConstant
		case depths.outside(y.Value, op.Result()): // the reciprocal can be hoisted
			quotient64 = quotientByReciprocal
		}
		switch op.Code {
		case core.UDiv:
			return unwrap(quotient64(x, y)), true
		case core.URem:
			return unwrap(x.sub(quotient64(x, y).mul(y))), true
		}
		negative := x.xor(y).ashr(63)
		return unwrap(quotient64(magnitude64(x), magnitude64(y)).xor(negative).sub(negative)), true
	})
}

// magnitude64 is the absolute value, to be read as unsigned.
func magnitude64(x value) value {
	sign := x.ashr(63)
	return x.xor(sign).sub(sign)
}

func pairOf(x value) pair {
	low, high := x.words()
	return pair{low, high}
}

// quotientOfAny divides unsigned numbers, most of which fit in a word.
func quotientOfAny(x, y value) value {
	top, bottom := pairOf(x), pairOf(y)
	return top.high.or(bottom.high).eq(0).branch(
		func() []value { return []value{top.low.div(bottom.low).resize(core.I64, false)} },
		func() []value { return []value{quotientByReciprocal(x, y)} })[0]
}

// quotientByReciprocal estimates 2⁶⁴/y from below in f32, to 19 bits. Two steps of Newton's method
// leave that short by less than 2, and so the quotient by at most 2.
func quotientByReciprocal(x, y value) value {
	bottom, unit := pairOf(y), powerOfTwo(32)
	single := bottom.high.emit(core.UToF, core.F32).mulAdd(unit, bottom.low.emit(core.UToF, core.F32)).op(core.MaxNum, 1)
	scaled := single.like(unit * (1 - powerOfTwo(-20))).div(single)
	high := scaled.emit(core.FToU, core.I32)
	reciprocal := join(core.I64, scaled.sub(high.emit(core.UToF, core.F32)).mul(unit).emit(core.FToU, core.I32), high)
	negated := y.neg()
	for range 2 {
		reciprocal = reciprocal.add(mulHigh64(reciprocal, reciprocal.mul(negated), false))
	}
	q := mulHigh64(x, reciprocal, false)
	rest := x.add(q.mul(negated))
	once := rest.ge(y)
	twice := once.and(rest.add(negated).ge(y))
	return q.add(once.count(core.I32).add(twice.count(core.I32)).resize(core.I64, false))
}

// quotientByConstant multiplies by a reciprocal that is rounded up (Granlund and Montgomery, 1994).
func quotientByConstant(x, y value) value {
	divisor, _ := y.Const()
	shift := bits.Len64(divisor) - 1
	if divisor == 1<<shift {
		return x.shr(shift)
	}
	reciprocal, rest := bits.Div64(1<<shift, 0, divisor)
	if divisor-rest <= 1<<shift {
		return mulHigh64(x, x.like(reciprocal+1), false).shr(shift)
	}
	// It needs 65 bits, of which the leading one stands for x itself.
	reciprocal, _ = bits.Div64(2<<shift-divisor, 0, divisor)
	high := mulHigh64(x, x.like(reciprocal+1), false)
	return x.sub(high).shr(1).add(high).shr(shift)
}
