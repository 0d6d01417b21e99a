package numeric

import (
	"math"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// exponential is the number (1 + excess)·2ᵏ, with |excess| below a half.
type exponential struct{ excess, k value }

// expLimit is an argument past which exp, and exp of its negative, are out of range.
func (f *format) expLimit() float64 { return float64(f.bias+f.digits+8) * math.Ln2 }

func expNearZero(r, k value) exponential {
	return exponential{r.mul(r).mulAdd(r.polynomial(r.format().expm1), r), k.toInt()}
}

// reduceExp returns exp(x + low), for |x| up to expLimit and a small low.
func reduceExp(x value, low operand) exponential {
	ln2 := x.format().ln2
	k := x.mul(math.Log2E).op(core.RoundEven)
	return expNearZero(k.mulAdd(-ln2[0], x).add(k.mulAdd(-ln2[1], low)), k)
}

func (e exponential) value() value { return e.excess.add(1).scale(e.k) }

func (e exponential) half() value { return e.excess.add(1).scale(e.k.sub(1)) }

// minusOne needs 2ᵏ⁻¹ to be a normal number.
func (e exponential) minusOne() value {
	half := e.excess.format().twoTo(e.k.sub(1))
	return half.mulAdd(e.excess, half.sub(0.5)).mul(2)
}

// identityNearZero is v, but x itself where a function that starts as x cannot
// differ from it. That preserves −0, and keeps tiny arguments from underflowing.
func identityNearZero(v, x value) value {
	return v.except(x.abs().lt(powerOfTwo(-x.format().digits)), x)
}

func exp(x value) value {
	if x.Type == core.F32 {
		return x.op(core.Exp)
	}
	if x.isSoft() {
		return softExp(x, extendedLog2E)
	}
	limit := x.format().expLimit()
	return reduceExp(x.atMost(limit).atLeast(-limit), 0).value()
}

// exp2 is for f64.
func exp2(x value) value {
	if x.isSoft() {
		return softExp(x, extendedOne)
	}
	limit := x.format().expLimit() * math.Log2E
	x = x.atMost(limit).atLeast(-limit)
	k := x.op(core.RoundEven)
	return expNearZero(x.sub(k).mul(math.Ln2), k).value()
}

// saturation is an argument from which 1 + exp(−x) rounds to 1 in every format.
const saturation = 40.0

func expm1(x value) value {
	overflow := (float64(x.format().bias) + 1.25) * math.Ln2
	return identityNearZero(reduceExp(x.atMost(overflow).atLeast(-saturation), 0).minusOne(), x)
}

func sinh(x value) value {
	a := x.abs()
	e := reduceExp(a.atMost(x.format().expLimit()), 0)
	t := e.minusOne()
	v := t.add(t.div(t.add(1))).mul(0.5).except(a.gt(saturation), e.half())
	return identityNearZero(copySign(v, x), x)
}

func cosh(x value) value {
	half := reduceExp(x.abs().atMost(x.format().expLimit()), 0).half()
	return half.add(x.like(0.25).div(half))
}

func tanh(x value) value {
	a := x.abs().mul(2)
	t := reduceExp(a.atMost(saturation), 0).minusOne()
	// A quotient that is not exactly rounded could pass 1, or never reach it.
	v := t.div(t.add(2)).except(a.gt(2), x.like(1).sub(x.like(2).div(t.add(2))))
	return identityNearZero(copySign(v, x), x)
}

// scaledErfc is exp(a²)·erfc(a), for a from 0 to erfcLimit.
func scaledErfc(a value) value {
	return a.sub(erfcPivot).div(a.add(erfcPivot)).polynomial(a.format().erfc).div(a.mulAdd(2, 1))
}

func erf(x value) value {
	f := x.format()
	a := x.abs().atMost(f.erfcLimit)
	z := a.mul(a)
	far := a.like(1).sub(scaledErfc(a).mul(exp(z.neg())))
	return copySign(a.lt(1).choose(a.mul(z.polynomial(f.erf)), far), x)
}

func erfc(x value) value {
	a := x.abs().atMost(x.format().erfcLimit)
	z := exactProduct(a, a)
	e := reduceExp(z.high.neg(), z.low.neg())
	v := scaledErfc(a).mul(e.excess.add(1)).scale(e.k)
	return v.except(x.lt(0), v.like(2).sub(v)).except(x.eq(0), 1)
}
