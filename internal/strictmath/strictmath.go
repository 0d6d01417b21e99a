// Package strictmath has the elementary functions, with results that are the same bits on every host.
//
// Those of package math are not: some are assembly that differs by processor, and in the
// others Go fuses a product with a sum where the processor can. Here each fusion is a call of
// math.FMA, and every other product is rounded by a conversion. Results are within a few ulps, are
// exact where a power or a logarithm is representable, and at the ends of the domains are those of C.
package strictmath

import "math"

// doubleDouble is the unevaluated sum of two floats, which has about 106 bits.
type doubleDouble struct{ high, low float64 }

func exactly(x float64) doubleDouble { return doubleDouble{high: x} }

func (x doubleDouble) negated() doubleDouble { return doubleDouble{-x.high, -x.low} }

func (x doubleDouble) plus(y doubleDouble) doubleDouble {
	sum := x.high + y.high
	fromY := sum - x.high
	lost := (x.high - (sum - fromY)) + (y.high - fromY) + x.low + y.low
	high := sum + lost
	return doubleDouble{high, lost - (high - sum)}
}

func (x doubleDouble) times(y doubleDouble) doubleDouble {
	p := float64(x.high * y.high)
	lost := math.FMA(x.high, y.high, -p) + math.FMA(x.high, y.low, float64(x.low*y.high))
	high := p + lost
	return doubleDouble{high, lost - (high - p)}
}

func (x doubleDouble) over(y doubleDouble) doubleDouble {
	q := x.high / y.high
	return exactly(q).plus(exactly(x.plus(y.times(exactly(-q))).high / y.high))
}

// polynomial evaluates one whose coefficients start with that of the highest power. It rounds each product.
func polynomial(x float64, coefficients []float64) float64 {
	sum := coefficients[0]
	for _, c := range coefficients[1:] {
		sum = float64(sum*x) + c
	}
	return sum
}

// nearest rounds a number below 2^51 to a whole one.
func nearest(x float64) float64 { return float64(x) + 0x1.8p52 - 0x1.8p52 }

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Hypot returns √(x² + y²).
func Hypot(x, y float64) float64 {
	size, scale := max(math.Abs(x), math.Abs(y)), 1.0
	switch {
	case math.IsInf(x, 0) || math.IsInf(y, 0):
		return math.Inf(1)
	case size > 0x1p500:
		scale = 0x1p600
	case size < 0x1p-500:
		scale = 0x1p-600
	}
	x, y = x/scale, y/scale
	return float64(scale * math.Sqrt(float64(x*x)+float64(y*y)))
}
