package numeric

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/target"
)

// HidePatterns makes values opaque where a driver's optimizer would miscompile the pattern
// that they are part of. Package workaround describes each fault. It returns the workarounds
// that have hidden something, of those without which only a value can go wrong.
func HidePatterns(k *core.Kernel, t *target.Target, on workaround.Set) workaround.Set {
	h := newHider(k, t, on)
	if on.Has(workaround.ExpandAbs) { // first, since it makes a negation
		expandAbs(k)
	}
	folds := foldableOf(k)
	h.replaceIntegerOps(k, folds)
	h.hideNegations(k, folds)
	h.hideIntegers(k, folds)
	if on.Has(workaround.HideZeroOperands) || on.Has(workaround.HideSelectConstants) {
		h.hideZeros(k)
	}
	if slices.ContainsFunc(k.ValueTypes(), core.Type.IsFloat) {
		h.hideSpecialConstants(k)
		h.hideFloats(k)
	}
	if slices.ContainsFunc(k.ValueTypes(), func(t core.Type) bool { return t.Elem() == core.F16 }) {
		h.hideHalves(k)
	}
	if on.Has(workaround.HideRotatedValues) {
		h.hideRotatedValues(k)
	}
	if on.Has(workaround.HidePrivateCopies) {
		h.hidePrivateCopies(k)
	}
	if on.Has(workaround.HideFunctionOperands) {
		h.hideFunctionOperands(k)
	}
	h.finish()
	return h.applied
}

// hidePrivateCopies hides each value that goes straight from private memory into private memory.
func (h *hider) hidePrivateCopies(k *core.Kernel) {
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if op.Code == core.Store && op.Mem.Space == core.Private {
			if load := op.Args[1].From(core.Load); load != nil && load.Mem.Space == core.Private {
				op.Args[1] = h.hide(b, op.Args[1])
			}
		}
		return nil, false
	})
}

// hideFunctionOperands hides an operand of each GLSL.std.450 function that spirv-opt has a rule to fold. Its constant
// propagation takes a loop's values for their initial ones until they are shown to vary, so any operand but an input may fold.
func (h *hider) hideFunctionOperands(k *core.Kernel) {
	folded := []core.Code{core.UMin, core.UMax, core.SMin, core.SMax, core.MinNum, core.MaxNum,
		core.Sqrt, core.Exp, core.Exp2, core.Ln, core.Log2, core.Sin, core.Cos}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if !slices.Contains(folded, op.Code) || slices.ContainsFunc(op.Args, h.isInput) || !h.apply(workaround.HideFunctionOperands) {
			return nil, false
		}
		if last := &op.Args[len(op.Args)-1]; (*last).Type.IsInt() && !(*last).IsConst() {
			*last = h.hideOnes(b, *last)
		} else {
			*last = h.hide(b, *last)
		}
		return nil, false
	})
}

// hideRotatedValues keeps a loop's phi from being the operand of another, in a kernel that has a barrier.
func (h *hider) hideRotatedValues(k *core.Kernel) {
	var loops []*core.Op
	hasBarrier := false
	k.Body.Walk(func(op *core.Op) {
		if hasBarrier = hasBarrier || op.Code == core.Barrier; op.Code == core.Loop {
			loops = append(loops, op)
		}
	})
	if !hasBarrier {
		return
	}
	b := core.NewBuilder(k)
	for _, loop := range loops {
		carried, body := loop.Blocks[0].Args, loop.Blocks[1]
		b.Block = body
		for i, next := range body.Yield {
			if next != carried[i] && slices.Contains(carried, next) && next.Type != core.Bool {
				body.Yield[i] = h.hide(b, next)
			}
		}
	}
}
