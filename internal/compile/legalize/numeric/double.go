package numeric

import "github.com/vkrun/vkrun/internal/compile/core"

// ExpandFloat64 expands f64 division, f64 square root and widening from f32, for which a driver
// would call a library routine. It follows [EmulateFloat64], and needs an fma that is fused.
func ExpandFloat64(k *core.Kernel) {
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if len(op.Results) != 1 || op.Result().Type != core.F64 {
			return nil, false
		}
		switch args := wrap(b, op.Args); op.Code {
		case core.FDiv:
			return unwrap(quotient(args[0], args[1])), true
		case core.Sqrt:
			return unwrap(squareRoot(args[0])), true
		case core.FConvert:
			return unwrap(widenSingle(args[0])), true
		}
		return nil, false
	})
}

// widenSingle converts any f32 to f64. With its fields moved into place, a finite one is too
// small by just the difference of the biases.
func widenSingle(x value) value {
	from, to := binary32, binary64
	shift := from.topShift() - to.topShift()
	// The exponent's upper bits are set only for an infinity or a NaN, as are those of x − x.
	const upper = 0x70000000
	top := x.bits().ashr(shift).and(^upper).or(x.sub(x).bits().and(upper))
	return join(core.F64, x.bits().shl(32-shift), top).mul(powerOfTwo(to.bias - from.bias))
}

// isFiniteNonZero is false for zeros, infinities and NaN.
func isFiniteNonZero(x value) value { return x.abs().gt(0).and(x.abs().lt(infinity)) }

// isModerate reports whether a top word is that of a positive f64 from 2⁻⁴⁸⁰ to 2⁴⁸⁰. No step of
// Newton's method on such numbers overflows or underflows.
func isModerate(top value) value {
	const reach = 480
	shift := binary64.topShift()
	return top.sub((binary64.bias - reach) << shift).lt(2 * reach << shift)
}

func quotient(x, y value) value {
	const unsigned = 1<<31 - 1
	return isModerate(x.top().and(unsigned)).and(isModerate(y.top().and(unsigned))).branch(
		func() []value { return []value{newtonQuotient(x, y)} },
		func() []value { return []value{scaledQuotient(x, y)} })[0]
}

func squareRoot(x value) value {
	return isModerate(x.top()).branch(
		func() []value { return []value{newtonRoot(x)} },
		func() []value { return []value{scaledRoot(x)} })[0]
}

// scaledQuotient divides any two numbers.
func scaledQuotient(x, y value) value {
	top, bottom := factor(x.abs()), factor(y.abs())
	const beyondRange = 2000
	q := newtonQuotient(top.m, bottom.m).scale(top.k.sub(bottom.k).op(core.SMin, beyondRange).op(core.SMax, -beyondRange))

	// If x or y is zero, infinite or NaN, only the class of y matters.
	kind := y.abs().except(isFiniteNonZero(y), 1).except(y.eq(0), infinity).except(y.abs().eq(infinity), 0)
	magnitude := x.abs().mul(kind).except(isFiniteNonZero(x).and(isFiniteNonZero(y)), q)
	return magnitude.withTop(magnitude.top().or(x.top().xor(y.top()).and(signBit(core.I32))))
}

// scaledRoot takes the root of any number.
func scaledRoot(x value) value {
	f := factor(x)
	half := f.k.ashr(1)
	root := newtonRoot(f.m.mul(binary64.twoTo(f.k.sub(half.shl(1)))))
	return x.except(isFiniteNonZero(x), root.mul(binary64.twoTo(half))).except(x.lt(0), nan)
}

// Newton's method starts from an f32 estimate for the top word alone, which has about 19 digits. One
// step of the third order gives them all, and the last, which works on the remainder, makes a
// result exact where that is possible.

// minus negates a factor of an fma. Unless a negation may be fused, it takes an instruction of its own.
func minus(x value) value {
	negated := x.neg()
	negated.Def.Flags |= core.Contract | core.Reassoc
	return negated
}

func newtonQuotient(x, y value) value {
	shift, rebias := binary32.topShift()-binary64.topShift(), (binary64.bias-binary32.bias)<<binary64.topShift()
	// A signed power of two takes y to between 1 and 2.
	reduced := y.top().and(1<<binary64.topShift() - 1).or(y.like(1).top())
	single := reduced.sub(rebias).shl(shift).bitcast(core.F32)
	top := single.like(1).div(single).bits().shr(shift).add(rebias).add(reduced).sub(y.top())
	inverse := join(core.F64, top.like(0), top)
	miss := minus(y).mulAdd(inverse, 1)
	inverse = inverse.mulAdd(miss.mulAdd(miss, miss), inverse)
	q := x.mul(inverse)
	return minus(y).mulAdd(q, x).mulAdd(inverse, q)
}

func newtonRoot(x value) value {
	inverse := normalInverseRoot(x)
	root := x.mul(inverse)
	return minus(root).mulAdd(root, x).mulAdd(inverse.withTop(inverse.top().sub(1<<binary64.topShift())), root)
}
