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
	folds := foldable{}
	k.Body.Walk(func(op *core.Op) {
		if op.Code == core.Loop { // Rewrite visits a loop's blocks before the loop
			for i, carried := range op.Blocks[0].Args {
				folds[carried] = carried.Type.IsInt() && op.Args[i].IsConst()
			}
		}
	})
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		for i, v := range op.Args {
			if h.mergesBadly(op, i) || op.Code == core.FCmp && folds.has(v) && h.decidedBySign(v, op.Args[1-i]) {
				op.Args[i] = h.hide(b, v)
			}
		}
		if op.Code == core.If {
			h.hideYieldedHalves(b, op)
		}
		if widensHalves(op) && !h.isInput(op.Args[0]) && op.Args[0].From(core.MatrixMulAdd) == nil && h.apply(workaround.KeepHalfRounding) {
			op.Args[0] = h.hideElements(b, op.Args[0])
		}
		if zz("hidewiden") && op.Code == core.FConvert && op.Args[0].Type == core.F16 && h.isComputed(op.Args[0]) {
			op.Args[0] = h.hide(b, op.Args[0])
		}
		if folds.computes(op) && op.Result().Type.IsFloat() && h.apply(workaround.HideFloatConstants) {
			op.Args[0] = h.hide(b, op.Args[0])
		}
		folds.note(op)
		return nil, false
	})
}

// widensHalves reports whether an op converts a matrix of f16, which a driver could cancel
// against an earlier conversion to f16.
func widensHalves(op *core.Op) bool {
	return op.Code == core.MatrixMap && op.Args[0].Type.Elem() == core.F16 && op.Result().Type.Elem() != core.F16
}

// hideElements hides a matrix in its own type. Matrices of two types need not have their elements in the same lanes.
func (h *hider) hideElements(b *core.Builder, matrix *core.Value) *core.Value {
	each := b.NewBlock(matrix.Type.Elem())
	b.Fill(each, func() []*core.Value { return []*core.Value{h.hide(b, each.Args[0])} })
	return b.Append(&core.Op{Code: core.MatrixMap, Args: []*core.Value{matrix}, Blocks: []*core.Block{each}}, matrix.Type).Result()
}

// hideYieldedHalves treats a branch as the selection that a driver may make of it.
// A value that is computed inside the branch has no later use, so overwriting it is harmless.
func (h *hider) hideYieldedHalves(b *core.Builder, op *core.Op) {
	for _, block := range op.Blocks {
		b.Fill(block, func() []*core.Value {
			for i, v := range block.Yield {
				if v.Type == core.F16 && !v.IsConst() && !slices.Contains(block.Ops, v.Def) && h.apply(workaround.HideHalfSelect) {
					block.Yield[i] = h.hide(b, v)
				}
			}
			return block.Yield
		})
	}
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
	// Two f16 values share a register, and a selection can overwrite the one that is not selected.
	selected := v.From(core.Select) != nil || v.From(core.If) != nil
	if v.Type == core.F16 && !v.IsConst() && (op.Code == core.Select || op.Code.IsPure() && selected) && h.apply(workaround.HideHalfSelect) {
		return true
	}
	switch op.Code {
	case core.FNeg:
		return v.From(core.FAbs) != nil && h.apply(workaround.HideFloatAbs)
	case core.FMul:
		return v.From(core.FAbs) != nil && op.Args[1-i].IsConst() && h.apply(workaround.HideFloatAbs)
	case core.MinNum, core.MaxNum:
		// With 0 as a bound, a clamp becomes a saturation, which makes NaN 0.
		nested := v.Type == core.F16 && (v.From(core.MinNum) != nil || v.From(core.MaxNum) != nil)
		return (v.Is(0) || v.From(core.FNeg) != nil || nested) && h.apply(workaround.HideClampBounds)
	}
	return false
}

// foldable holds the values that a driver could trace to constants, and so fold.
type foldable map[*core.Value]bool

func (f foldable) has(v *core.Value) bool { return v.IsConst() || f[v] }

// computes reports whether op is arithmetic on foldable values alone.
func (f foldable) computes(op *core.Op) bool {
	return op.Code.IsPure() && op.Code != core.Select && len(op.Args) > 0 &&
		!slices.ContainsFunc(op.Args, func(v *core.Value) bool { return !f.has(v) })
}

// note records which results of op are foldable.
func (f foldable) note(op *core.Op) {
	// One constant is enough among integers, whose bits may be a float's -0.
	either := func(x, y *core.Value) bool {
		return f.has(x) && f.has(y) || x.Type.IsInt() && (f.has(x) || f.has(y))
	}
	for i, result := range op.Results {
		switch op.Code {
		case core.Select:
			f[result] = either(op.Args[1], op.Args[2])
		case core.If:
			f[result] = either(op.Blocks[0].Yield[i], op.Blocks[1].Yield[i])
		case core.Loop:
			f[result] = f.has(op.Blocks[0].Yield[1+i])
		case core.Load:
			f[result] = op.Mem.Space == core.Private || op.Mem.Space == core.Constant
		default:
			f[result] = f.computes(op)
		}
	}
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
