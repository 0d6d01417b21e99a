package numeric

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
)

// hideHalves hides the f16 values that a driver could overwrite, or fail to round.
func (h *hider) hideHalves(k *core.Kernel) {
	uses := core.CountUses(k)
	narrowings := resultsOf(k, func(op *core.Op) bool {
		// A forwarded element stands for a load of what was stored.
		forwarded := op.Code == core.MatrixExtract && op.Flags.Has(core.Native) && op.Args[0].From(core.MatrixMulAdd) == nil
		return (op.Code == core.FConvert || forwarded) && op.Result().Type == core.F16
	})
	// Some drivers replace an f32 that is narrowed and widened again with the f32 itself, whatever the decorations say.
	f := &flow{kernel: k}
	narrowed := f.trace(forward, narrowings, func(op *core.Op, _ int) bool {
		return !slices.Contains([]core.Code{core.FAdd, core.FSub, core.FMul, core.Fma, core.FConvert, core.FCmp}, op.Code)
	})
	depths := loopDepthsOf(k)
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		switch {
		case op.Code == core.FConvert && op.Args[0].Type == core.F16 && narrowed.has(op.Args[0]) && h.apply(workaround.KeepHalfRounding):
			op.Args[0] = h.hide(b, op.Args[0])
		case widensHalves(op) && !h.isInput(op.Args[0]) && op.Args[0].From(core.MatrixMulAdd) == nil && h.apply(workaround.KeepHalfRounding):
			op.Args[0] = h.hideElements(b, op.Args[0])
		case op.Code == core.If:
			h.hideYieldedHalves(b, op)
		case op.Code == core.Select && op.Result().Type == core.F16:
			// The driver pairs f16 ops, and so may move one past a selection that has overwritten its operand.
			earlier := usedUpTo(op)
			for i, v := range op.Args {
				lives := uses.Of(v) > earlier[v] || depths.outside(v, op.Result())
				if i > 0 && !v.IsConst() && lives && h.apply(workaround.HideHalfSelect) {
					op.Args[i] = h.hide(b, v)
				}
			}
		}
		return nil, false
	})
}

// usedUpTo counts the uses of values by an op and by those that compute its arguments, which cannot run after it.
func usedUpTo(op *core.Op) map[*core.Value]int {
	uses, ops := map[*core.Value]int{}, []*core.Op{op}
	for _, v := range op.Args {
		if v.Def != nil && !slices.Contains(ops, v.Def) {
			ops = append(ops, v.Def)
		}
	}
	for _, user := range ops {
		for _, v := range user.Args {
			uses[v]++
		}
	}
	return uses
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
