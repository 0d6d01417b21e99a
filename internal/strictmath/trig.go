package strictmath

import (
	"math"
	"math/bits"
)

var halfPi = doubleDouble{1.5707963267948966, 6.123233995736766e-17}

// halfPiRest is what π/2 has beyond halfPi.
const halfPiRest = -1.4973849048591698e-33

// twoOverPi holds the binary digits of 2/π, after a word for its whole part.
var twoOverPi = [...]uint64{
	0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
	0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
	0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
	0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
	0xf0cfbc209af4361d,
}

// reduceLargeAngle writes a large finite x as a number of right angles, modulo 4, and a
// rest of at most π/4, by the method of Payne and Hanek.
func reduceLargeAngle(x float64) (quadrant uint64, rest doubleDouble) {
	fraction, exponent := math.Frexp(x)
	// The digits before these only add whole turns.
	m, first := uint64(fraction*0x1p53), uint(exponent-53+62)
	word := func(i uint) uint64 { return twoOverPi[first/64+i]<<(first%64) | twoOverPi[first/64+i+1]>>(64-first%64) }
	carry, low := bits.Mul64(m, word(2))
	top, middle := bits.Mul64(m, word(1))
	middle, carry = bits.Add64(middle, carry, 0)
	top += m*word(0) + carry
	quadrant = (top + 1<<61) >> 62
	top -= quadrant << 62
	// Each piece is exact, and the first has the sign.
	rest = doubleDouble{high: float64(int64(top) >> 12)}.
		plus(doubleDouble{high: float64(float64(top&0xfff<<40|middle>>24) * 0x1p-52)}).
		plus(doubleDouble{high: float64(float64(middle&0xffffff<<28|low>>36) * 0x1p-104)})
	return quadrant, doubleDouble{rest.high * 0x1p-50, rest.low * 0x1p-50}.times(halfPi)
}

// reduceAngle is reduceLargeAngle for any finite x that is not negative.
func reduceAngle(x float64) (quadrant uint64, rest doubleDouble) {
	switch {
	case x <= math.Pi/4:
		return 0, exactly(x)
	case x > 0x1p20:
		return reduceLargeAngle(x)
	}
	k := nearest(x * (2 / math.Pi))
	second := float64(-k * halfPi.low)
	third := math.FMA(-k, halfPi.low, -second) - float64(k*halfPiRest)
	return uint64(k), exactly(math.FMA(-k, halfPi.high, x)).plus(doubleDouble{second, third})
}

// The series of Taylor in x², less their first terms.
var (
	sinTail  = []float64{1.0 / 355687428096000, -1.0 / 1307674368000, 1.0 / 6227020800, -1.0 / 39916800, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6}
	cosTail  = []float64{1.0 / 20922789888000, -1.0 / 87178291200, 1.0 / 479001600, -1.0 / 3628800, 1.0 / 40320, -1.0 / 720, 1.0 / 24, -1.0 / 2}
	atanTail = []float64{-1.0 / 15, 1.0 / 13, -1.0 / 11, 1.0 / 9, -1.0 / 7, 1.0 / 5, -1.0 / 3}
)

// shiftedSin returns the sine of |x| plus some right angles.
func shiftedSin(x float64, rightAngles uint64) float64 {
	if !finite(x) {
		return math.NaN()
	}
	quadrant, r := reduceAngle(math.Abs(x))
	quadrant += rightAngles
	sign, square := 1-float64(quadrant&2), float64(r.high*r.high)
	if quadrant&1 != 0 {
		return float64(sign * (1 + math.FMA(square, polynomial(square, cosTail), -r.low*r.high)))
	}
	return float64(sign * (r.high + math.FMA(r.high*square, polynomial(square, sinTail), r.low*(1-float64(square/2)))))
}

// Sin returns the sine.
func Sin(x float64) float64 { return float64(math.Copysign(1, x) * shiftedSin(x, 0)) }

// Cos returns the cosine.
func Cos(x float64) float64 { return shiftedSin(x, 1) }

// Tan returns the tangent.
func Tan(x float64) float64 { return Sin(x) / Cos(x) }

// arctangents has those of 0, 1/8, 2/8 and so on.
var arctangents = [...]doubleDouble{
	{0.0, 0.0}, {0.12435499454676144, -3.1253241424539383e-18}, {0.24497866312686414, 1.0698755618734451e-17},
	{0.35877067027057225, -2.4623815582638635e-17}, {0.4636476090008061, 2.2698777452961687e-17}, {0.5585993153435624, -5.4556305485916264e-18},
	{0.6435011087932844, 1.5834785051444286e-17}, {0.7188299996216245, -2.1478388444456983e-17}, {0.7853981633974483, 3.061616997868383e-17},
}

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x float64) float64 {
	across, along := math.Abs(y), math.Abs(x)
	ratio := min(across, along) / max(across, along)
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	case across == 0:
		ratio = 0
	case across == along:
		ratio = 1
	}
	eighths := nearest(8 * ratio)
	near := float64(eighths / 8)
	t := (ratio - near) / math.FMA(ratio, near, 1)
	square := float64(t * t)
	angle := arctangents[int(eighths)].plus(doubleDouble{t, float64(t * square * polynomial(square, atanTail))})
	if across > along {
		angle = halfPi.plus(angle.negated())
	}
	if math.Signbit(x) {
		angle = halfPi.plus(halfPi).plus(angle.negated())
	}
	return math.Copysign(angle.high, y)
}

// Atan returns the inverse tangent.
func Atan(x float64) float64 { return Atan2(x, 1) }

// Asin returns the inverse sine.
func Asin(x float64) float64 { return Atan2(x, math.Sqrt((1-x)*(1+x))) }

// Acos returns the inverse cosine.
func Acos(x float64) float64 { return Atan2(math.Sqrt((1-x)*(1+x)), x) }
