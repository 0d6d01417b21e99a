package strictmath

import "math"

var ln2 = doubleDouble{0.6931471805599453, 2.3190468138462996e-17}

// expSteps is the number of entries of powersOfTwo.
const expSteps = 64

// powersOfTwo has 2^(i/expSteps).
var powersOfTwo = func() (table [expSteps]doubleDouble) {
	x, step := ln2.over(exactly(expSteps)), exactly(1)
	for n := 14.0; n > 0; n-- {
		step = step.times(x).over(exactly(n)).plus(exactly(1))
	}
	table[0] = exactly(1)
	for i := 1; i < expSteps; i++ {
		table[i] = table[i-1].times(step)
	}
	return table
}()

// expParts returns e^x, for x within ±1000, as (power + rest) · 2^exponent.
func expParts(x doubleDouble) (power, rest float64, exponent int) {
	k := nearest(x.high * (expSteps / math.Ln2))
	steps := float64(k / -expSteps)
	r := math.FMA(steps, ln2.high, x.high) + math.FMA(steps, ln2.low, x.low)
	square := float64(r * r)
	tail := float64(r*(1.0/120)) + 1.0/24 + float64(square*(1.0/720))
	series := r + float64(square*(float64(r*(1.0/6))+0.5+float64(square*tail)))
	entry := powersOfTwo[int(k)&(expSteps-1)]
	return entry.high, float64(entry.high*series) + entry.low, int(k) >> 6
}

// scaledExp returns e^x · 2^scale.
func scaledExp(x doubleDouble, scale int) float64 {
	switch {
	case math.IsNaN(x.high):
		return x.high
	case x.high > 1000:
		return math.Inf(1)
	case x.high < -1000:
		return 0
	}
	power, rest, exponent := expParts(x)
	if exponent += scale; -1000 < exponent && exponent < 1000 {
		return float64((power + rest) * math.Float64frombits(uint64(exponent+1023)<<52))
	}
	return math.Ldexp(power+rest, exponent)
}

// Exp returns e^x.
func Exp(x float64) float64 { return scaledExp(exactly(x), 0) }

// Exp2 returns 2^x.
func Exp2(x float64) float64 { return scaledExp(ln2.times(exactly(min(max(x, -2000), 2000))), 0) }

// Expm1 returns e^x - 1.
func Expm1(x float64) float64 {
	switch {
	case x == 0:
		return x
	case !(math.Abs(x) < 40):
		return Exp(x) - 1
	}
	power, rest, exponent := expParts(exactly(x))
	scale := math.Float64frombits(uint64(exponent+1023) << 52)
	return float64(power*scale) - 1 + float64(rest*scale)
}

// Pow returns x^y.
func Pow(x, y float64) float64 {
	size, sign := math.Abs(x), 1.0
	isWhole := y == math.Trunc(y)
	if math.Signbit(x) && isWhole && math.Abs(y) < 0x1p53 && int64(y)&1 != 0 {
		sign = -1
	}
	switch {
	case y == 0 || x == 1:
		return 1
	case math.IsNaN(x) || math.IsNaN(y) || x < 0 && finite(x) && !isWhole:
		return math.NaN()
	case size == 1:
		return sign
	case size != 0 && finite(size) && math.Abs(y) < 0x1p70:
		return math.Copysign(scaledExp(preciseLog(size).times(exactly(y)), 0), sign)
	case size < 1 == (y < 0):
		return math.Copysign(math.Inf(1), sign)
	}
	return math.Copysign(0, sign)
}

// Cbrt returns the cube root.
func Cbrt(x float64) float64 {
	if x == 0 || !finite(x) {
		return x
	}
	return math.Copysign(scaledExp(preciseLog(math.Abs(x)).over(exactly(3)), 0), x)
}

// negligible is where e^-x no longer shows beside e^x.
const negligible = 20

// Sinh returns the hyperbolic sine.
func Sinh(x float64) float64 {
	if math.Abs(x) > negligible {
		return math.Copysign(Cosh(x), x)
	}
	e := Expm1(math.Abs(x))
	return math.Copysign((e+e/(e+1))/2, x)
}

// Cosh returns the hyperbolic cosine.
func Cosh(x float64) float64 {
	half := scaledExp(exactly(math.Abs(x)), -1)
	return half + 0.25/half
}

// Tanh returns the hyperbolic tangent.
func Tanh(x float64) float64 {
	e := Expm1(float64(2 * min(math.Abs(x), negligible)))
	return math.Copysign(e/(e+2), x)
}
