package numeric

import (
	"math"
	"math/bits"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// reduceToPi brings an angle into the range where Vulkan bounds the error
// of its Sin and Cos, at the cost of a rounding error of x.
func reduceToPi(x value) value {
	periods := x.mul(1 / (2 * math.Pi))
	return periods.sub(periods.op(core.RoundEven)).mul(2 * math.Pi)
}

// reduceToQuadrant returns r and q with a = r + q·π/2 and |r| ≤ π/4, for a ≥ 0.
// Only the low two bits of q count.
func reduceToQuadrant(a value) (r, q value) {
	if a.isSoft() { // with no branch, a sine and a cosine share nearly all their code
		results, small := reduceHuge(a), a.lt(math.Pi/4)
		return results[0].except(small, a), results[1].except(small, 0)
	}
	// Up to this limit the multiples of halfPi's terms are exact.
	limit := powerOfTwo(12)
	if a.Type == core.F64 {
		limit = powerOfTwo(20)
	}
	results := a.gt(limit).branch(func() []value { return reduceHuge(a) }, func() []value {
		k, rest := a.mul(2/math.Pi).op(core.RoundEven), a
		for _, term := range a.format().halfPi {
			rest = k.mulAdd(-term, rest)
		}
		return []value{rest, k.toInt()}
	})
	return results[0], results[1]
}

// reduceHuge is reduceToQuadrant by Payne and Hanek's method: it multiplies the
// significand by just those digits of 2/π that matter modulo 4.
func reduceHuge(a value) []value {
	f, top := a.format(), a.top()
	implicit := 1 << f.topShift()
	significand := []value{top.and(implicit - 1).or(implicit)}
	if a.Type == core.F64 {
		low, _ := a.words()
		significand = []value{low, significand[0]}
	}
	// The product is in fixed point, with two bits before the point.
	product := multiplyWords(f.twoOverPiWindow(top.shr(f.topShift()), 3*len(significand)), significand)
	last := len(product) - 1
	q := product[last].add(1 << 29).shr(30)
	product[last] = product[last].sub(q.shl(30))
	if a.isSoft() {
		top := quad{joinWords(product[last-1], product[last]), joinWords(product[last-3], product[last-2])}
		return []value{top.extended(126).times(extendedHalfPi, a.field().eq(2047)), q}
	}
	sign := product[last].ashr(31)
	r := a.like(0)
	for i, word := range product {
		r = word.xor(sign).emit(core.UToF, a.Type).mulAdd(powerOfTwo(32*(i-last)-30), r)
	}
	r = r.mul(math.Pi / 2)
	return []value{r.except(sign.ne(0), r.neg()).except(a.eq(infinity), nan), q}
}

// twoOverPiWindow returns n words of 2/π, the least significant first. They
// start at the digit that counts 2 when multiplied by the last place of a float
// with this biased exponent. Selects replace a table, which every
// invocation would have to fill on some drivers.
func (f *format) twoOverPiWindow(exponent value, n int) []value {
	const padding = 2 // words of zeros before the point
	offset := 32*padding - 2 - (f.bias + f.digits - 1)
	start := exponent.add(offset)
	lastIndex := (2*f.bias + 1 + offset) / 32

	var words []value
	for _, word := range append(make([]uint32, padding), twoOverPi[:lastIndex+n+1-padding]...) {
		words = append(words, start.like(uint64(word)))
	}
	for step := 1 << (bits.Len(uint(lastIndex)) - 1); step > 0; step /= 2 {
		skip := start.and(32 * step).ne(0)
		for i := 0; i < n+step && i+step < len(words); i++ {
			words[i] = words[i].except(skip, words[i+step])
		}
	}
	window, shift := make([]value, n), start.and(31)
	for i := range window {
		window[i] = words[i].funnel(words[i+1], shift)
	}
	slices.Reverse(window)
	return window
}

// multiplyWords returns as many low words of x·y as x has, the least significant first.
func multiplyWords(x, y []value) []value {
	zero := x[0].like(0)
	product := slices.Repeat([]value{zero}, len(x))
	for j, factor := range y {
		carry := pair{zero, zero}
		for i, word := range x[:len(x)-j] {
			sum := wordProduct(word, factor).add(pair{product[i+j], zero}).add(carry)
			product[i+j], carry.low = sum.low, sum.high
		}
	}
	return product
}

func sinCosNearZero(r value) (sine, cosine value) {
	f, z := r.format(), r.mul(r)
	return r.mul(z).mulAdd(z.polynomial(f.sin), r), z.mulAdd(z.polynomial(f.cos), 1)
}

// sinInQuadrant is sin(r + q·π/2).
func sinInQuadrant(r, q value) value {
	sine, cosine := sinCosNearZero(r)
	v := sine.except(q.and(1).ne(0), cosine)
	return v.except(q.and(2).ne(0), v.neg())
}

// odd turns f(|x|) into f(x), for an odd function.
func odd(v, x value) value { return v.except(x.hasSignBit(), v.neg()) }

func sin(x value) value { return odd(sinInQuadrant(reduceToQuadrant(x.abs())), x) }

func cos(x value) value {
	r, q := reduceToQuadrant(x.abs())
	return sinInQuadrant(r, q.add(1))
}

func tan(x value) value {
	r, q := reduceToQuadrant(x.abs())
	sine, cosine := sinCosNearZero(r)
	swap := q.and(1).ne(0)
	return odd(sine.except(swap, cosine.neg()).div(cosine.except(swap, sine)), x)
}

func atan2(y, x value) value {
	// A division may flush subnormals that a comparison keeps, so neither gets two of them.
	ay, ax := y.abs(), x.abs()
	if n, known := x.number(); !known || math.Abs(n) < x.leastNormal() {
		factor := ay.lt(x.leastNormal()).and(ax.lt(x.leastNormal())).choose(x.like(powerOfTwo(x.format().digits)), 1)
		ay, ax = ay.mul(factor), ax.mul(factor)
	}
	steep := ay.gt(ax)
	t := divide(ay.except(steep, ax), ax.except(steep, ay))
	t = t.except(ay.eq(ax), ax.eq(0).choose(t.like(0), 1))
	z := t.mul(t)
	angle := t.mul(z).mulAdd(z.polynomial(t.format().atan), t)
	angle = angle.except(steep, t.like(math.Pi/2).sub(angle))
	angle = angle.except(x.hasSignBit(), t.like(math.Pi).sub(angle))
	return copySign(angle, y)
}

func atan(x value) value { return atan2(x, x.like(1)) }

// sqrtOneMinusSquare is √(1 − x²).
func sqrtOneMinusSquare(x value) value { return sqrt(x.like(1).sub(x).mul(x.add(1))) }

func asin(x value) value { return atan2(x, sqrtOneMinusSquare(x)) }
func acos(x value) value { return atan2(sqrtOneMinusSquare(x), x) }
