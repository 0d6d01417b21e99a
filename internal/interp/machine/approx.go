package machine

import (
	"math"

	"github.com/vkrun/vkrun/internal/strictmath"
)

// approx is a float and a bound on how far a device's may be from it. A bound
// of infinity says nothing; a NaN or an infinity has that or 0. In a register,
// though, a NaN that arithmetic made has the least bound, since its sign and
// its payload are the device's choice.
//
// A floatFunc returns the unrounded result, and a bound on how far a device's
// unrounded result may be from it. Rounding is monotonic, so roundResult has only to
// round the two ends of that range.
type approx struct{ v, e float64 }

type floatFunc func(f *format, x, y, z approx) approx

var infinite = math.Inf(1)

// operand returns a float as arithmetic sees it: a subnormal may be flushed.
func (f *format) operand(bits uint64, e float64) approx { return (*choices)(nil).operand(f, bits, e) }

// operand is that of a variant, which flushes or does not, or if c is nil that of an ordinary run.
func (c *choices) operand(f *format, bits uint64, e float64) approx {
	v := f.decode(bits)
	if size := math.Abs(v); size < f.minNormal && size > e {
		if c != nil {
			return approx{c.flush(f, v, false), e}
		}
		e = size
	} else if !finite(size) && finite(e) {
		e = 0
	}
	return approx{v, e}
}

// roundResult rounds a result, and returns its bits and its bound.
func (f *format) roundResult(t approx) (uint64, float64) {
	size := math.Abs(t.v)
	if f == single && t.e > 0 && size-t.e > 0x1p-100 && size < 0x1p100 {
		r := float32(t.v)
		return uint64(math.Float32bits(r)), widen(t, r)
	}
	if f.small != nil {
		return f.roundSmallResult(t)
	}
	bits := f.encode(t.v)
	switch {
	case t.e == 0 && (size >= f.minNormal || size == 0):
		return bits, 0
	case !finite(t.e):
		return bits, infinite
	case math.IsNaN(size):
		return bits, f.tiny
	case !finite(size):
		return bits, 0
	}
	reach := t.e + float64(size*double.ulp) // t.v was itself rounded to a float64
	r, low, high := f.decode(bits), f.round(t.v-reach), f.round(t.v+reach)
	var e float64
	if low != high {
		if e = max(high-r, r-low); !finite(e) {
			return bits, infinite
		}
	}
	if size-reach < f.minNormal {
		e = max(e, math.Abs(r), f.tiny)
	}
	return bits, e
}

func addF(_ *format, x, y, _ approx) approx { return approx{x.v + y.v, x.e + y.e} }

func subF(_ *format, x, y, _ approx) approx { return approx{x.v - y.v, x.e + y.e} }

func mulF(_ *format, x, y, _ approx) approx { return product(x, y) }

func product(x, y approx) approx {
	p := approx{float64(x.v * y.v), float64(math.Abs(x.v)*y.e) + float64(math.Abs(y.v)*x.e) + float64(x.e*y.e)}
	if p.e == 0 && (!signKnown(x) || !signKnown(y)) {
		p.e = double.tiny // a zero of either sign
	}
	if !finite(p.e) {
		p.e = infinite
		// An infinity stays one if the sign of the other factor is sure.
		if !finite(p.v) && signKnown(x) && signKnown(y) {
			p.e = 0
		}
	}
	return p
}

func signKnown(x approx) bool { return x.e == 0 || x.e < math.Abs(x.v) }

// fmaF allows for a device that rounds the product first, as Vulkan does.
func fmaF(f *format, x, y, z approx) approx {
	p := product(x, y)
	unfused := f.rounding(p)
	if overflowed(x, y, p) {
		unfused = infinite
	}
	if f == double {
		if finite(p.v) {
			unfused = max(unfused, math.Abs(math.FMA(x.v, y.v, -p.v)))
		}
		return approx{math.FMA(x.v, y.v, z.v), p.e + unfused + z.e}
	}
	return approx{oddSum(p.v, z.v), p.e + unfused + z.e}
}

// exactFMAF rounds once.
func exactFMAF(f *format, x, y, z approx) approx {
	p := product(x, y)
	if f != double {
		return approx{oddSum(p.v, z.v), p.e + z.e}
	}
	if overflowed(x, y, p) && x.e+y.e > 0 {
		p.e = infinite
	}
	return approx{math.FMA(x.v, y.v, z.v), p.e + z.e}
}

// overflowed reports whether p, a product or a quotient, is finite but too large even for a float64.
func overflowed(x, y, p approx) bool {
	return math.IsInf(p.v, 0) && finite(x.v) && finite(y.v) && y.v != 0
}

// rounding bounds what rounding would change in an unrounded result.
func (f *format) rounding(t approx) float64 {
	size := math.Abs(t.v)
	switch {
	case !finite(size):
		return 0
	case size+t.e > f.max:
		return infinite
	case size-t.e < f.minNormal:
		return min(size+t.e, f.minNormal) + float64((size+t.e)*f.ulp/2)
	case t.e == 0:
		return math.Abs(t.v - f.round(t.v))
	}
	return max(size+t.e, f.leastNormal()) * f.ulp / 2
}

// oddSum returns x + y rounded to odd, which then rounds to a narrower format as the exact sum would.
func oddSum(x, y float64) float64 {
	sum := x + y
	fromY := sum - x
	lost := (x - (sum - fromY)) + (y - fromY)
	if lost != 0 && math.Float64bits(sum)&1 == 0 && finite(sum) {
		return math.Nextafter(sum, math.Copysign(infinite, lost))
	}
	return sum
}

func divF(f *format, x, y, _ approx) approx {
	q := x.v / y.v
	size, divisor := math.Abs(q), math.Abs(y.v)
	// A device may multiply by the reciprocal, and flush that.
	vanishes := finite(y.v) && divisor+y.e > 1/f.minNormal
	switch {
	case !signKnown(y), !finite(x.e), y.v == 0 && !signKnown(x), vanishes && math.IsInf(x.v, 0):
		return approx{q, infinite}
	case !finite(y.v) && !signKnown(x):
		return approx{q, f.tiny}
	case !finite(q) || !finite(y.v), f.width <= 8 && x.e+y.e == 0 && !vanishes:
		return approx{q, 0}
	}
	e := (x.e + float64(size*y.e)) / (divisor - y.e)
	if e += float64(2.5 * f.unit * (size + e)); e == 0 && x.e+size != 0 {
		e = f.tiny
	}
	if vanishes {
		e += size
	}
	return approx{q, e}
}

func remF(_ *format, x, y, _ approx) approx {
	r := math.Mod(x.v, y.v)
	if x.e == 0 && y.e == 0 {
		return approx{r, 0}
	}
	e := x.e
	if y.e != 0 {
		e += float64(math.Abs(x.v/y.v) * y.e)
	}
	if size := math.Abs(r); !signKnown(y) || !finite(x.e) {
		e = infinite
	} else if size <= e || size+e >= math.Abs(y.v)-y.e {
		e += math.Abs(y.v) + y.e // the quotient may be another
	}
	return approx{r, e}
}

// larger returns the greater number; a NaN wins.
func larger(f *format, x, y approx) approx {
	if x.v < y.v {
		x, y = y, x
	}
	e := x.e
	if reach := y.e - (x.v - y.v); reach > e || !finite(y.e) {
		e = min(reach, y.e)
	}
	if f.mayCompareAsZero(x) && f.mayCompareAsZero(y) {
		e = max(e, x.v-y.v, x.v-max(y.v-y.e, -f.minNormal)) // any subnormal in y's range may be passed on whole
	}
	if math.IsNaN(e) {
		e = infinite
	}
	return approx{max(x.v, y.v), e}
}

// mayCompareAsZero reports whether x is zero, or its range reaches the subnormals.
func (f *format) mayCompareAsZero(x approx) bool {
	return x.v == 0 || x.e > 0 && math.Abs(x.v)-x.e < f.minNormal
}

func negated(x approx) approx { return approx{-x.v, x.e} }

func maximumF(f *format, x, y, _ approx) approx { return larger(f, x, y) }

func minimumF(f *format, x, y, _ approx) approx { return negated(larger(f, negated(x), negated(y))) }

// maxNumF ignores a NaN, and may give either of two zeros.
func maxNumF(f *format, x, y, _ approx) approx {
	switch {
	case math.IsNaN(x.v):
		return approx{y.v, max(x.e, y.e)}
	case math.IsNaN(y.v):
		return approx{x.v, max(x.e, y.e)}
	case x.v == 0 && y.v == 0 && math.Signbit(x.v) != math.Signbit(y.v):
		x.e = max(x.e, f.tiny)
	}
	return larger(f, x, y)
}

func minNumF(f *format, x, y, z approx) approx { return negated(maxNumF(f, negated(x), negated(y), z)) }

// clampF limits x to a range. Whether it keeps a NaN is not defined.
func clampF(f *format, x, low, high approx) approx {
	r := maximumF(f, minimumF(f, x, high, approx{}), low, approx{})
	if math.IsNaN(r.v) || low.v > high.v {
		r.e = infinite
	} else if r.v == 0 && (low.v == 0 || high.v == 0) {
		r.e = max(r.e, f.tiny)
	}
	return r
}

func negF(_ *format, x, _, _ approx) approx { return negated(x) }

func absF(_ *format, x, _, _ approx) approx { return approx{math.Abs(x.v), x.e} }

func copySignF(f *format, x, y, _ approx) approx {
	if !signKnown(y) || math.IsNaN(y.v) {
		x.e += 2*math.Abs(x.v) + f.tiny
	}
	return approx{math.Copysign(x.v, y.v), x.e}
}

// summation adds floats, and bounds the error of adding them in any order.
type summation struct {
	// positive and negative sum the terms of each sign; no partial sum is beyond them.
	positive, negative float64
	err                float64 // of the terms themselves
	// grain is the greatest power of two that divides every term, or 0 before the first.
	grain float64
	count int64 // of the terms that are not zero
	// overflowed is set if finite terms of one sign have added up to more than a float64 holds.
	overflowed bool
}

func (s *summation) add(x approx) {
	s.err += x.e
	if x.v == 0 && x.e == 0 {
		return
	}
	s.count++
	side, size := &s.positive, math.Abs(x.v)
	if x.v < 0 {
		side = &s.negative
	}
	s.overflowed = s.overflowed || !finite(*side+size) && finite(*side) && finite(size)
	*side += size
	if x.v == 0 {
		return
	}
	if grain := grainOf(size); s.grain == 0 || grain < s.grain {
		s.grain = grain
	}
}

// grainOf returns the greatest power of two that divides x, which is not zero.
func grainOf(x float64) float64 {
	size := math.Abs(x)
	if b := math.Float64bits(size); b<<12 != 0 {
		return size - math.Float64frombits(b&(b-1))
	}
	return size
}

// bound returns how far from r, the sum in one order, another order may come.
func (s *summation) bound(f *format, r float64) float64 {
	reach := max(s.positive, s.negative) + s.err
	switch {
	case !finite(s.err), s.overflowed && s.count > 2:
		return infinite
	case !finite(s.positive) || !finite(s.negative):
		// An infinity or a NaN decides, unless the rest can overflow against it.
		if other := min(s.positive, s.negative); finite(other) && other > f.max {
			return infinite
		}
		return f.scalar(approx{v: r}).err
	case s.count <= 1:
		return s.err
	case s.err <= s.grain*f.ulp/8 && s.grain >= f.minNormal && reach < min(2*s.grain/f.ulp, f.max):
		// Every partial sum is representable. So small an error is that of zeros, and any other term absorbs it.
		if r == 0 {
			return 2 * s.err
		}
		return 0
	case s.count == 2: // which have only one order
		_, e := f.roundResult(approx{s.positive - s.negative, s.err})
		return e
	case reach > f.max:
		return infinite
	}
	// Each addition errs by at most half an ulp of a partial sum, or is flushed.
	additions := float64(s.count - 1)
	slip := float64(additions * f.ulp / 2)
	if slip < 1 {
		slip *= 1 + slip // which is more than e^slip - 1
	} else {
		slip = strictmath.Expm1(slip)
	}
	blur := float64(2 * additions * double.ulp * reach) // of positive and negative
	drift := float64(slip * reach)
	// An ulp is that of the power of two below, so no partial sum has a greater one than this.
	if top := reach + drift + blur + float64(additions*f.minNormal); finite(top) {
		_, exponent := math.Frexp(top)
		drift = min(drift, additions*math.Ldexp(f.ulp/2, exponent-1))
	}
	return math.Abs(r-(s.positive-s.negative)) + s.err + drift + blur + float64(additions*f.minNormal)
}

// extent tracks how large and how small a partial product of some floats can be, in any order.
type extent struct {
	// up and down are log2 of the products of the factors above 1, and below it.
	up, down float64
}

func (p *extent) multiply(x approx) {
	if size := math.Abs(x.v); finite(size) && size+x.e != 0 {
		p.up, p.down = p.up+max(strictmath.Log2(size+x.e), 0), p.down+min(strictmath.Log2(max(size-x.e, 0)), 0)
	}
}

// inRange reports whether no order can overflow or be flushed.
func (p *extent) inRange(f *format) bool { return p.up < float64(f.bias) && p.down > float64(2-f.bias) }
