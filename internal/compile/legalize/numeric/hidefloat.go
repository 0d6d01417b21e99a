package numeric

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
)

// hideSpecialConstants hides the constants −0 and NaN.
func (h *hider) hideSpecialConstants(k *core.Kernel) {
	hideAmong := func(values []*core.Value) {
		for i, v := range values {
			if isNegativeZeroOrNaN(v) && h.apply(workaround.HideFloatConstants) {
				values[i] = h.constant(v)
			}
		}
	}
	k.Body.Walk(func(op *core.Op) {
		hideAmong(op.Args)
		for _, block := range op.Blocks {
			hideAmong(block.Yield)
		}
	})
}

// hideFloats hides the float patterns in which a driver forgets a sign or a NaN: whatever
// it could fold to −0 or NaN, and a few pairs of ops.
func (h *hider) hideFloats(k *core.Kernel) {
	folds := foldableOf(k)
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		for i, v := range op.Args {
			if h.mergesBadly(op, i) || op.Code == core.FCmp && folds.has(v) && h.decidedBySign(v, op.Args[1-i]) {
				op.Args[i] = h.hide(b, v)
			}
		}
		if folds.computes(op) && op.Result().Type.IsFloat() && h.apply(workaround.HideFloatConstants) {
			op.Args[0] = h.hide(b, op.Args[0])
		}
		folds.note(op) // what has a hidden operand no longer folds
		return nil, false
	})
}

func isNegativeZeroOrNaN(v *core.Value) bool {
	bits, ok := v.Const()
	if !ok || !v.Type.IsFloat() {
		return false
	}
	magnitude := bits & (v.Type.Mask() >> 1)
	return bits != 0 && magnitude == 0 || magnitude > formatOf(v.Type).infinity()
}

// decidedBySign reports whether a driver could fold a comparison of x with the constant c
// because it traces x to an absolute value, although x may be NaN.
func (h *hider) decidedBySign(c, x *core.Value) bool {
	bits, _ := c.Const()
	return !h.isInput(x) && (c.Type.Signed(bits) <= 0 || x.From(core.FNeg) != nil) && h.apply(workaround.HideFloatAbs)
}

// mergesBadly reports whether a driver could miscompile op by fusing it with the op that computes its argument i.
func (h *hider) mergesBadly(op *core.Op, i int) bool {
	v := op.Args[i]
	switch op.Code {
	case core.FNeg:
		return v.From(core.FAbs) != nil && h.apply(workaround.HideFloatAbs)
	case core.FMul:
		return v.From(core.FAbs) != nil && op.Args[1-i].IsConst() && h.apply(workaround.HideFloatAbs)
	case core.MinNum, core.MaxNum:
		// With 0 as a bound, a clamp becomes a saturation, which makes NaN 0. That is right if the maximum comes first.
		saturates := v.Is(0) && (op.Code == core.MinNum || !h.isInput(op.Args[1-i]) && !isArithmetic(op.Args[1-i]))
		nested := v.Type == core.F16 && v.From(op.Code) != nil
		return (saturates || v.From(core.FNeg) != nil || nested) && h.apply(workaround.HideClampBounds)
	}
	return false
}

// isArithmetic reports whether v comes from an op that a driver does not see through.
func isArithmetic(v *core.Value) bool {
	return v.Def != nil && slices.Contains([]core.Code{core.FAdd, core.FSub, core.FMul, core.Fma, core.SToF, core.UToF}, v.Def.Code) &&
		!slices.ContainsFunc(v.Def.Args, func(arg *core.Value) bool { return arg.Is(0) || readsAsOne(arg) })
}

// hideZeros hides the operands of float arithmetic that might be zero, and the zeros and ones
// of selections. Mesa propagates constants through branches, loops and memory, so every
// operand is hidden that is not evidently safe.
func (h *hider) hideZeros(k *core.Kernel) {
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		for i, v := range op.Args {
			safe := v.IsConst() && !v.Is(0) || h.isInput(v) || v.Def != nil && foldsZero(v.Def)
			selected := op.Code == core.Select && (v.Type.IsFloat() && v.Is(0) || readsAsOne(v))
			if foldsZero(op) && !safe && h.apply(workaround.HideZeroOperands) || selected && h.apply(workaround.HideSelectConstants) {
				op.Args[i] = h.hide(b, v)
			}
		}
		for _, block := range op.Blocks {
			for i, v := range block.Yield {
				if readsAsOne(v) && h.apply(workaround.HideSelectConstants) {
					block.Yield[i] = h.constant(v)
				}
			}
		}
		return nil, false
	})
}

// readsAsOne reports whether a constant has the bits of the float ±1. Mesa's constants have no type, and it takes a
// choice between that and a zero for a converted bool, whatever the sign of the zero.
func readsAsOne(v *core.Value) bool {
	bits, ok := v.Const()
	return ok && slices.ContainsFunc([]*format{binary16, binary32, binary64}, func(f *format) bool {
		return f.typ.Bits == v.Type.Bits && bits&(f.typ.Mask()>>1) == uint64(f.bias)<<(f.digits-1)
	})
}

func foldsZero(op *core.Op) bool {
	switch op.Code {
	case core.FAdd, core.FSub, core.FMul, core.FDiv, core.Fma, core.FAbs:
		return op.Result().Type.IsFloat()
	}
	return false
}
