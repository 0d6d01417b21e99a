package numeric

import (
	"math"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// format describes a binary float type.
type format struct {
	typ    core.Type
	digits int // of the significand, the implicit one included
	bias   int
	*tables
}

// tables holds what the math functions of one format are built from.
// Polynomials list their lowest power first, and z is the square of x.
type tables struct {
	// Constants as sums, whose leading terms have so few digits that their
	// multiples in a range reduction are exact.
	ln2, halfPi []float64

	expm1   []float64 // exp(x) = 1 + x + x²·P(x), for |x| ≤ ln(2)/2
	log     []float64 // 2·atanh(x) = 2x + x³·P(z), for |x| ≤ 0.172
	logTail []float64 // 2·atanh(x) = 2x + ⅔x³ + x⁵·P(z), likewise
	sin     []float64 // sin(x) = x + x³·P(z), for |x| ≤ π/4
	cos     []float64 // cos(x) = 1 + z·P(z), likewise
	atan    []float64 // atan(x) = x + x³·P(z), for |x| ≤ 1
	erf     []float64 // erf(x) = x·P(z), for |x| ≤ 1
	// erfc(x) = exp(−z)·P((x − erfcPivot)/(x + erfcPivot))/(1 + 2x), from 0
	// to erfcLimit, where it underflows.
	erfc      []float64
	erfcLimit float64
}

var (
	binary16 = &format{core.F16, 11, 15, nil}
	bfloat16 = &format{core.BF16, 8, 127, nil}
	binary32 = &format{core.F32, 24, 127, &tables32}
	binary64 = &format{core.F64, 53, 1023, &tables64}
)

func formatOf(t core.Type) *format {
	switch t {
	case core.F16:
		return binary16
	case core.BF16:
		return bfloat16
	case core.F32:
		return binary32
	}
	return binary64
}

// topShift is where the exponent starts in the word that [value.top] returns.
func (f *format) topShift() int { return (f.digits - 1) % 32 }

// infinity returns the bits of +∞.
func (f *format) infinity() uint64 { return uint64(2*f.bias+1) << (f.digits - 1) }

func signBit(t core.Type) uint64 { return 1 << (t.Bits - 1) }

func powerOfTwo(n int) float64 { return math.Ldexp(1, n) }

var (
	infinity = math.Inf(1)
	nan      = math.Float64frombits(0x7ff8 << 48)
)

func (x value) format() *format { return formatOf(x.Type) }

func (x value) leastNormal() float64 { return powerOfTwo(1 - x.format().bias) }

// number returns the value of an f32 or f64 constant.
func (x value) number() (float64, bool) {
	bits, ok := x.Const()
	if x.Type == core.F32 {
		return float64(math.Float32frombits(uint32(bits))), ok
	}
	return math.Float64frombits(bits), ok && x.Type == core.F64
}

// top returns the bits of a float, or of an f64 the upper word, so that working
// on signs and exponents needs no 64-bit integers.
func (x value) top() value {
	if x.Type != core.F64 {
		return x.bits()
	}
	_, high := x.words()
	return high
}

// withTop replaces the bits that top returns.
func (x value) withTop(top value) value {
	if x.Type != core.F64 {
		return top.bitcast(x.Type)
	}
	low, _ := x.words()
	return join(core.F64, low, top)
}

func (x value) isNaN() value { return x.compare(core.Unordered, x) }

// hasSignBit is true for −0 too.
func (x value) hasSignBit() value { return x.top().isNegative() }

func copySign(x, sign value) value {
	top := x.top()
	bit := signBit(top.Type)
	return x.withTop(top.and(bit - 1).or(sign.top().and(bit)))
}

// atMost and atLeast limit a float, and keep a NaN.

func (x value) atMost(limit float64) value  { return x.except(x.gt(limit), limit) }
func (x value) atLeast(limit float64) value { return x.except(x.lt(limit), limit) }

// twoTo returns 2ᵏ, which must be a normal number.
func (f *format) twoTo(k value) value {
	return k.typed(f.typ, 0).withTop(k.add(f.bias).shl(f.topShift()))
}

// scale returns x·2ᵏ, for k up to twice as large as a normal exponent.
func (x value) scale(k value) value {
	if x.isSoft() {
		return softScale(x, k)
	}
	f, half := x.format(), k.ashr(1)
	return x.mul(f.twoTo(half)).mul(f.twoTo(k.sub(half)))
}

// polynomial evaluates coefficients, lowest power first, at an x from −1 to 1.
func (x value) polynomial(coefficients []float64) value {
	if x.isSoft() {
		return softPolynomial(x, coefficients)
	}
	last := len(coefficients) - 1
	sum := x.like(coefficients[last])
	for i := last - 1; i >= 0; i-- {
		sum = sum.mulAdd(x, coefficients[i])
	}
	return sum
}

// double is a double-double number: the unevaluated sum of two floats, which has nearly twice their digits.
type double struct{ high, low value }

// exactSum adds x and y, where x is 0 or has at least y's exponent.
func exactSum(x, y value) double {
	sum := x.add(y)
	return double{sum, y.sub(sum.sub(x))}
}

// halves cuts x into two floats with half its digits each.
func (x value) halves() double {
	var high value
	if x.Type == core.F64 {
		low, top := x.words()
		high = join(core.F64, low.and(-1<<27), top)
	} else {
		high = x.withTop(x.top().and(-1 << 12))
	}
	return double{high, x.sub(high)}
}

// exactProduct multiplies by Dekker's method, since a driver's fma need not fuse.
func exactProduct(x, y value) double {
	if x.isSoft() {
		product := x.mul(y)
		return double{product, softFused(x, y, product.neg())}
	}
	product, p, q := x.mul(y), x.halves(), y.halves()
	rest := p.high.mulAdd(q.high, product.neg())
	rest = p.high.mulAdd(q.low, rest)
	rest = p.low.mulAdd(q.high, rest)
	return double{product, p.low.mulAdd(q.low, rest)}
}

func (x double) mul(y double) double {
	product := exactProduct(x.high, y.high)
	return double{product.high, x.high.mulAdd(y.low, x.low.mulAdd(y.high, product.low))}
}
