package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// RefineDoubles replaces the division and the square root of f64 with Newton's
// iteration, on a target with FragileDivision. It follows [ExpandMath].
func RefineDoubles(k *core.Kernel, t *target.Target) error {
	if !t.FragileDivision {
		return nil
	}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if op.Code != core.FDiv && op.Code != core.Sqrt || op.Result().Type != core.F64 {
			return nil, false
		}
		args := wrap(b, op.Args)
		if op.Code == core.FDiv {
			return unwrap(newtonQuotient(args[0], args[1])), true
		}
		return unwrap(newtonRoot(args[0])), true
	})
	return nil
}

// isOrdinary is false for zeros, infinities and NaN.
func isOrdinary(x value) value { return x.abs().gt(0).and(x.abs().lt(infinity)) }

// The first guesses come from f32. Each step doubles their digits, and the last,
// which works on the remainder, makes a result exact where that is possible.

func newtonQuotient(x, y value) value {
	top, bottom := factor(x.abs()), factor(y.abs())
	single := reformat(bottom.m, core.F32)
	inverse := reformat(single.like(1).div(single), core.F64)
	for range 2 {
		inverse = inverse.mulAdd(bottom.m.neg().mulAdd(inverse, 1), inverse)
	}
	q := top.m.mul(inverse)
	q = bottom.m.neg().mulAdd(q, top.m).mulAdd(inverse, q)
	const beyondRange = 2000
	q = q.scale(top.k.sub(bottom.k).op(core.SMin, beyondRange).op(core.SMax, -beyondRange))

	// Otherwise only the kind of y matters.
	kind := y.abs().except(isOrdinary(y), 1).except(y.eq(0), infinity).except(y.abs().eq(infinity), 0)
	magnitude := x.abs().mul(kind).except(isOrdinary(x).and(isOrdinary(y)), q)
	return magnitude.withTop(magnitude.top().or(x.top().xor(y.top()).and(signBit(core.I32))))
}

func newtonRoot(x value) value {
	f := factor(x)
	half := f.k.ashr(1)
	m := f.m.mul(binary64.twoTo(f.k.sub(half.shl(1))))
	inverse := reformat(reformat(m, core.F32).op(core.Rsqrt), core.F64)
	for range 2 {
		inverse = inverse.mul(0.5).mulAdd(m.mul(inverse).neg().mulAdd(inverse, 1), inverse)
	}
	root := m.mul(inverse)
	root = root.neg().mulAdd(root, m).mulAdd(inverse.mul(0.5), root)
	return x.except(isOrdinary(x), root.mul(binary64.twoTo(half)))
}
