package numeric

import (
	"math"
	"math/big"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// factored is a positive number as m·2ᵏ, with m between √½ and √2.
type factored struct {
	m, k value
	// normal is the number, scaled up if it was subnormal: so it is 0 on a
	// device that flushes those, whichever way its comparisons take them.
	normal value
}

func factor(x value) factored {
	f := x.format()
	subnormal := x.lt(x.leastNormal())
	normal := x.except(subnormal, x.mul(powerOfTwo(f.digits)))
	top := normal.top()
	k := top.sub(x.like(math.Sqrt2 / 2).top()).ashr(f.topShift())
	return factored{normal.withTop(top.sub(k.shl(f.topShift()))), k.except(subnormal, k.sub(f.digits)), normal}
}

func (x factored) exponent() value { return x.k.emit(core.SToF, x.m.Type) }

// logM is ln(m) = 2·atanh(s), for s = (m − 1)/(m + 1). Writing 2s as
// (m − 1)(1 − s) keeps most of the quotient's error out of it.
func (x factored) logM() value {
	d := x.m.sub(1)
	s := d.div(x.m.add(1))
	z := s.mul(s)
	return s.mulAdd(z.mulAdd(z.polynomial(z.format().log), d.neg()), d)
}

// ln is the logarithm plus a small correction.
func (x factored) ln(correction operand) value {
	k, ln2 := x.exponent(), x.m.format().ln2
	return x.logCases(k.mulAdd(ln2[0], x.logM().add(k.mulAdd(ln2[1], correction))))
}

// logCases is the logarithm v if the number is positive and finite, else what C gives.
func (x factored) logCases(v value) value {
	n := x.normal
	return n.lt(infinity).choose(v, n).except(n.eq(0), -infinity).except(n.lt(0), nan)
}

func ln(x value) value {
	if x.isSoft() {
		return softLog(x, extendedLn2)
	}
	return factor(x).ln(0)
}

func log2(x value) value {
	if x.isSoft() {
		return softLog(x, extendedOne)
	}
	p := factor(x)
	return p.logCases(p.logM().mulAdd(math.Log2E, p.exponent()))
}

func log10(x value) value {
	if x.isSoft() {
		return softLog(x, extendedLog10Of2)
	}
	p := factor(x)
	return p.logCases(p.exponent().mulAdd(math.Ln2/math.Ln10, p.logM().mul(math.Log10E)))
}

func log1p(x value) value {
	sum := exactSum(x.like(1), x)
	if x.isSoft() {
		correction := sum.low.div(sum.high)
		return identityNearZero(ln(sum.high).add(correction.except(correction.isNaN(), 0)), x)
	}
	return identityNearZero(factor(sum.high).ln(sum.low.div(sum.high)), x)
}

// logOfSum is ln(1 + t), where 1 + t is a + √(a² ± 1), as in asinh and acosh.
func logOfSum(a, t value) value {
	huge := a.gt(powerOfTwo(a.format().digits))
	return log1p(t.except(huge, a)).add(huge.choose(a.like(math.Ln2), 0))
}

func asinh(x value) value {
	a, z := x.abs(), x.mul(x)
	return copySign(logOfSum(a, a.add(z.div(z.add(1).op(core.Sqrt).add(1)))), x)
}

func acosh(x value) value {
	d := x.sub(1)
	return logOfSum(x, d.add(d.mul(x.add(1)).op(core.Sqrt))).except(x.lt(1), nan)
}

func atanh(x value) value {
	a := x.abs()
	return copySign(log1p(a.add(a).div(a.like(1).sub(a))).mul(0.5), x).except(a.gt(1), nan)
}

// cbrt takes whole powers of 8 out, and refines the f32 instructions' estimate
// for the rest by Newton's method.
func cbrt(x value) value {
	const offset = 400 // makes any exponent's third positive
	f, p := x.format(), factor(x.abs())
	third := p.k.add(3 * offset).div(3).sub(offset)
	a := p.m.mul(f.twoTo(p.k.sub(third.mul(3))))
	root := reformat(reformat(a, core.F32).op(core.Log2).mul(1.0/3).op(core.Exp2), x.Type)
	for digits := 19; digits < f.digits; digits *= 2 {
		root = a.div(root.mul(root)).sub(root).mulAdd(1.0/3, root)
	}
	ordinary := p.normal.gt(0).and(p.normal.lt(infinity))
	return copySign(ordinary.choose(root.mul(f.twoTo(third)), p.normal), x)
}

// twoThirds returns ⅔ with twice the digits of x's type.
func twoThirds(x value) double {
	exact := new(big.Float).SetPrec(128).SetRat(big.NewRat(2, 3))
	rounded := new(big.Float).SetPrec(uint(x.format().digits)).Set(exact)
	high, _ := rounded.Float64()
	low, _ := exact.Sub(exact, rounded).Float64()
	return double{x.like(high), x.like(low)}
}

// preciseLn is ln(a) with 10 more digits than its type has, which a power
// needs because its exponent magnifies the error.
func preciseLn(a value) double {
	f, p := a.format(), factor(a)
	d := p.m.sub(1)
	sum := exactSum(d.like(2), d)
	s := d.div(sum.high)
	back := exactProduct(s, sum.high)
	sLow := d.sub(back.high).sub(back.low).sub(s.mul(sum.low)).div(sum.high)

	z := exactProduct(s, s)
	cube := exactProduct(z.high, s)
	cube.low = z.low.mulAdd(s, cube.low)
	term := cube.mul(twoThirds(a))
	slope := z.high.polynomial([]float64{2, 2, 2}) // of 2·atanh at s
	low := cube.high.mul(z.high).mulAdd(z.high.polynomial(f.logTail), sLow.mulAdd(slope, term.low))

	k := p.exponent()
	logM := exactSum(s.add(s), term.high)
	total := exactSum(k.mul(f.ln2[0]), logM.high)
	total = exactSum(total.high, total.low.add(k.mulAdd(f.ln2[1], logM.low.add(low))))
	return double{p.logCases(total.high), total.low}
}

// powMagnitude is |x|ʸ, unless y is 0 or |x| is 1.
func powMagnitude(x value, y double) value {
	limit := x.format().expLimit()
	t := y.mul(preciseLn(x.abs()))
	return reduceExp(t.high.atMost(limit).atLeast(-limit), t.high.abs().lt(limit).choose(t.low, 0)).value()
}

// signedPower gives the magnitude of a power of x its sign.
func signedPower(magnitude, x, isZero, isOdd value) value {
	v := magnitude.except(isZero.or(x.abs().eq(1)), 1)
	return v.except(isOdd, copySign(v, x))
}

// powCases adds the sign and the special cases of C's pow(x, y) to |x|ʸ.
func powCases(x, y, magnitude value) value {
	half := y.mul(0.5)
	whole := y.whole(core.FTrunc).eq(y)
	v := signedPower(magnitude, x, y.eq(0), whole.and(half.whole(core.FTrunc).ne(half)))
	return v.except(whole.not().and(x.lt(0)).and(x.gt(-infinity)), nan)
}

// maxProductPower is the largest constant exponent that is multiplied out.
const maxProductPower = 8

func productPower(x value, n int) value {
	switch {
	case n == 0:
		return x.like(1)
	case n == 1:
		return x
	case n%2 == 1:
		return productPower(x, n-1).mul(x)
	}
	root := productPower(x, n/2)
	return root.mul(root)
}

func pow(x, y value) value {
	if n, ok := y.number(); ok && 0 <= n && n <= maxProductPower && n == math.Trunc(n) {
		return productPower(x, int(n))
	}
	if x.isSoft() {
		return powCases(x, y, softPower(x, extend64(y), y.isNaN()))
	}
	return powCases(x, y, powMagnitude(x, double{normalExponent(y), y.like(0)}))
}

// normalExponent replaces a subnormal exponent by the least normal one, which gives the same powers.
// Flushed, it would make a NaN of an infinite logarithm.
func normalExponent(y value) value {
	if n, known := y.number(); known && math.Abs(n) >= y.leastNormal() {
		return y
	}
	return y.except(y.abs().lt(y.leastNormal()), copySign(y.like(y.leastNormal()), y))
}

func (e expander) powInt(x, n value) value {
	n = n.resize(container(n.Type), true)
	if bits, ok := n.Const(); ok && bits <= maxProductPower {
		return productPower(x, int(bits))
	}
	if x.isSoft() {
		return signedPower(softPower(x, extendInt(n), x.typed(core.Bool, 0)), x, n.eq(0), n.and(1).ne(0))
	}
	// The exponent may have more digits than the float.
	low := n.and(1<<12 - 1)
	y := exactSum(e.intToFloat(n.sub(low), x.Type, true), e.intToFloat(low, x.Type, true))
	return signedPower(powMagnitude(x, y), x, n.eq(0), n.and(1).ne(0))
}
