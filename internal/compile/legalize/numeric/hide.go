package numeric

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/target"
)

// HidePatterns makes values opaque where a driver's optimizer would miscompile the pattern
// that they are part of. Package workaround describes each fault. It returns the workarounds
// that have hidden something, but for the one without which a value can be uninitialized.
func HidePatterns(k *core.Kernel, t *target.Target, on workaround.Set) workaround.Set {
	h := newHider(k, t.Flavor, on)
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
	h.hideSpecialConstants(k)
	h.hideFloats(k)
	h.hideHalves(k)
	if on.Has(workaround.HideRotatedValues) {
		h.hideRotatedValues(k)
	}
	h.finish()
	return h.applied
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
