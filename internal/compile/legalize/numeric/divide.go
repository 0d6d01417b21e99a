package numeric

import (
	"math/bits"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// ExpandInt64Division expands the divisions of 64-bit integers, for which a driver would call a
// library routine. It follows [WidenIntegers].
func ExpandInt64Division(k *core.Kernel) {
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if !op.Code.Traps() || op.Result().Type != core.I64 {
			return nil, false
		}
		x, y := value{op.Args[0], b}, value{op.Args[1], b}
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

// quotient64 divides unsigned numbers. Most that are not constants fit in a word.
func quotient64(x, y value) value {
	if divisor, ok := y.Const(); ok && divisor != 0 {
		return quotientByConstant(x, divisor)
	}
	top, bottom := pairOf(x), pairOf(y)
	return join(core.I64, top.high.or(bottom.high).eq(0).branch(
		func() []value { return []value{top.low.div(bottom.low), top.low.like(0)} },
		func() []value {
			q := top.div(bottom)
			return []value{q.low, q.high}
		})...)
}

// quotientByConstant multiplies by a reciprocal that is rounded up (Granlund and Montgomery, 1994).
func quotientByConstant(x value, divisor uint64) value {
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
