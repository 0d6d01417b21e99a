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
			return unwrap(newtonQuotient(args[0], args[1])), true
		case core.Sqrt:
			return unwrap(newtonRoot(args[0])), true
		case core.FConvert:
			return unwrap(widenSingle(args[0])), true
		}
		return nil, false
	})
}

// widenNormal converts an f32 that is positive and normal to f64.
func widenNormal(x value) value {
	from, to := binary32, binary64
	shift := from.topShift() - to.topShift()
	return join(core.F64, x.bits().shl(32-shift), x.bits().shr(shift).add((to.bias-from.bias)<<to.topShift()))
}

// widenSingle converts any f32 to f64.
func widenSingle(x value) value {
	from := binary32
	magnitude := x.bits().and(signBit(core.F32) - 1)
	wide := widenNormal(magnitude.bitcast(core.F32))
	subnormal := magnitude.emit(core.SToF, core.F64).mul(powerOfTwo(2 - from.bias - from.digits))
	wide = wide.except(magnitude.lt(1<<from.topShift()), subnormal).
		except(magnitude.eq(from.infinity()), infinity).except(magnitude.gt(from.infinity()), nan)
	return wide.withTop(wide.top().or(x.bits().xor(magnitude)))
}

// isFiniteNonZero is false for zeros, infinities and NaN.
func isFiniteNonZero(x value) value { return x.abs().gt(0).and(x.abs().lt(infinity)) }

// The initial estimates come from f32. Each step doubles their digits, and the last,
// which works on the remainder, makes a result exact where that is possible.

func newtonQuotient(x, y value) value {
	top, bottom := factor(x.abs()), factor(y.abs())
	single := reformat(bottom.m, core.F32)
	inverse := widenNormal(single.like(1).div(single))
	for range 2 {
		inverse = inverse.mulAdd(bottom.m.neg().mulAdd(inverse, 1), inverse)
	}
	q := top.m.mul(inverse)
	q = bottom.m.neg().mulAdd(q, top.m).mulAdd(inverse, q)
	const beyondRange = 2000
	q = q.scale(top.k.sub(bottom.k).op(core.SMin, beyondRange).op(core.SMax, -beyondRange))

	// If x or y is zero, infinite or NaN, only the class of y matters.
	kind := y.abs().except(isFiniteNonZero(y), 1).except(y.eq(0), infinity).except(y.abs().eq(infinity), 0)
	magnitude := x.abs().mul(kind).except(isFiniteNonZero(x).and(isFiniteNonZero(y)), q)
	return magnitude.withTop(magnitude.top().or(x.top().xor(y.top()).and(signBit(core.I32))))
}

func newtonRoot(x value) value {
	f := factor(x)
	half := f.k.ashr(1)
	m := f.m.mul(binary64.twoTo(f.k.sub(half.shl(1))))
	inverse := widenNormal(reformat(m, core.F32).op(core.Rsqrt))
	for range 2 {
		inverse = inverse.mul(0.5).mulAdd(m.mul(inverse).neg().mulAdd(inverse, 1), inverse)
	}
	root := m.mul(inverse)
	root = root.neg().mulAdd(root, m).mulAdd(inverse.mul(0.5), root)
	return x.except(isFiniteNonZero(x), root.mul(binary64.twoTo(half)))
}
