package strictmath

import "math"

var (
	log2OfE  = doubleDouble{1.4426950408889634, 2.0355273740931033e-17}
	log10OfE = doubleDouble{0.4342944819032518, 1.098319650216765e-17}
)

// A number from 1/√2 to √2 has a reciprocal that is near i/logSteps, for an i in this range.
const logSteps, firstLogStep, lastLogStep = 128, 90, 182

// logarithms has ln(logSteps/i), each from its neighbour: ln((i+1)/i) is 2·atanh(1/(2i+1)).
var logarithms = func() (table [lastLogStep + 1]doubleDouble) {
	gap := func(i int) doubleDouble {
		s := exactly(1).over(exactly(float64(2*i + 1)))
		square := s.times(s)
		tail := exactly(polynomial(square.high, []float64{2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5}))
		return tail.times(square).plus(exactly(2).over(exactly(3))).times(square).plus(exactly(2)).times(s)
	}
	for i := logSteps - 1; i >= firstLogStep; i-- {
		table[i] = table[i+1].plus(gap(i))
	}
	for i := logSteps; i < lastLogStep; i++ {
		table[i+1] = table[i].plus(gap(i).negated())
	}
	return table
}()

var log1pTail = []float64{-1.0 / 10, 1.0 / 9, -1.0 / 8, 1.0 / 7, -1.0 / 6, 1.0 / 5, -1.0 / 4, 1.0 / 3}

// preciseLog returns the logarithm of a positive finite number, to about 68 bits.
func preciseLog(x float64) doubleDouble {
	m, k := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, k = m+m, k-1
	}
	i := nearest(logSteps / m)
	r := math.FMA(m, i/logSteps, -1) // exact, since i has few bits
	half := float64(r * -0.5)
	second := float64(half * r)
	rest := math.FMA(half, r, -second) + float64(r*r*r*polynomial(r, log1pTail))
	whole := float64(float64(k) * ln2.high)
	coarse := doubleDouble{whole, math.FMA(float64(k), ln2.high, -whole) + float64(float64(k)*ln2.low)}.plus(logarithms[int(i)])
	return coarse.plus(exactly(r).plus(doubleDouble{second, rest}))
}

// outsideLog returns any logarithm of a number that is not positive and finite.
func outsideLog(x float64) (result float64, isOutside bool) {
	switch {
	case x == 0:
		return math.Inf(-1), true
	case x < 0:
		return math.NaN(), true
	}
	return x, !finite(x)
}

// Log returns the natural logarithm.
func Log(x float64) float64 {
	if result, isOutside := outsideLog(x); isOutside {
		return result
	}
	return preciseLog(x).high
}

func scaledLog(x float64, factor doubleDouble) float64 {
	if result, isOutside := outsideLog(x); isOutside {
		return result
	}
	return preciseLog(x).times(factor).high
}

// Log2 returns the binary logarithm.
func Log2(x float64) float64 { return scaledLog(x, log2OfE) }

// Log10 returns the decimal logarithm.
func Log10(x float64) float64 { return scaledLog(x, log10OfE) }

// Log1p returns the natural logarithm of 1 + x.
func Log1p(x float64) float64 {
	if x == 0 {
		return x
	}
	if result, isOutside := outsideLog(1 + x); isOutside {
		return result
	}
	sum := exactly(1).plus(exactly(x))
	return preciseLog(sum.high).plus(exactly(sum.low / sum.high)).high
}

// huge is where 1 no longer shows beside a square.
const huge = 0x1p28

// Asinh returns the inverse hyperbolic sine.
func Asinh(x float64) float64 {
	size := math.Abs(x)
	if size > huge {
		return math.Copysign(Log(size)+math.Ln2, x)
	}
	square := float64(x * x)
	return math.Copysign(Log1p(size+square/(1+math.Sqrt(1+square))), x)
}

// Acosh returns the inverse hyperbolic cosine.
func Acosh(x float64) float64 {
	switch {
	case x < 1:
		return math.NaN()
	case x > huge:
		return Log(x) + math.Ln2
	}
	return Log1p(x - 1 + math.Sqrt((x-1)*(x+1)))
}

// Atanh returns the inverse hyperbolic tangent.
func Atanh(x float64) float64 {
	size := math.Abs(x)
	if size > 1 {
		return math.NaN()
	}
	return math.Copysign(Log1p((size+size)/(1-size))/2, x)
}
