package strictmath

import "math"

var halfLogOfTwoPi = doubleDouble{0.9189385332046728, -3.8782941580672414e-17}

// stirlingTail has B(2n) / (2n·(2n-1)) for Bernoulli's numbers, from n = 7 down.
var stirlingTail = []float64{1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12}

// logGamma returns ln |Γ(x)| and the sign of Γ(x), for an x below 2^1000 that is no pole.
func logGamma(x float64) (_ doubleDouble, sign float64) {
	if x < 0 && x > -0x1p-60 {
		return preciseLog(-x).negated(), -1
	}
	if x < 0 { // Γ(x)·Γ(-x) = π / (-x·sin πx)
		whole := math.Round(x)
		sine := Sin(float64(math.Pi * (x - whole)))
		if int64(whole)&1 != 0 {
			sine = -sine
		}
		opposite, _ := logGamma(-x)
		return opposite.plus(preciseLog(math.Abs(x * sine / math.Pi))).negated(), math.Copysign(1, sine)
	}
	log := func(x doubleDouble) doubleDouble { return preciseLog(x.high).plus(exactly(x.low / x.high)) }
	z, skipped := exactly(x), exactly(0)
	for ; z.high < 16; z = z.plus(exactly(1)) {
		skipped = skipped.plus(log(z))
	}
	tail := exactly(polynomial(1/(z.high*z.high), stirlingTail) / z.high)
	return z.plus(exactly(-0.5)).times(log(z)).plus(z.negated()).plus(halfLogOfTwoPi).plus(tail).plus(skipped.negated()), 1
}

// Gamma returns Γ(x).
func Gamma(x float64) float64 {
	switch {
	case x == 0:
		return 1 / x
	case x > 200:
		return math.Inf(1)
	case math.IsNaN(x) || x < 0 && x == math.Trunc(x):
		return math.NaN()
	}
	log, sign := logGamma(x)
	return math.Copysign(scaledExp(log, 0), sign)
}

// Lgamma returns the natural logarithm of |Γ(x)|, and the sign of Γ(x).
func Lgamma(x float64) (_ float64, sign int) {
	switch {
	case math.IsNaN(x):
		return x, 1
	case x == 0:
		return math.Inf(1), int(math.Copysign(1, x))
	case x < 0 && x == math.Trunc(x):
		return math.Inf(1), 1
	case x == 1 || x == 2:
		return 0, 1
	case x >= 0x1p1000:
		return float64(x * (Log(x) - 1)), 1
	}
	log, s := logGamma(x)
	return log.high, int(s)
}
