package opt

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// Hoist is loop-invariant code motion (LICM): it moves invariant pure ops to just before their loop.
// Ops under a branch stay: the branch may be there to avoid their cost.
func Hoist(k *core.Kernel) {
	h := hoister{depth: make([]int, k.NumValues()), unspecified: make([]bool, k.NumValues())}
	h.block(k.Body, 0)
}

type hoister struct {
	depth []int // for each value, the loop depth of its definition
	// unspecified marks the values that come from an op whose result may be so.
	unspecified []bool
}

func (h *hoister) define(values []*core.Value, depth int) {
	for _, v := range values {
		h.depth[v.ID] = depth
	}
}

func (h *hoister) block(b *core.Block, depth int) {
	h.define(b.Args, depth)
	ops := b.Ops
	if b.Ops = ops[:0]; slices.ContainsFunc(ops, func(op *core.Op) bool { return op.Code == core.Loop }) {
		b.Ops = make([]*core.Op, 0, len(ops))
	}
	for _, op := range ops {
		for _, inner := range op.Blocks {
			if op.Code == core.Loop {
				h.block(inner, depth+1)
				b.Ops = h.lift(inner, depth, b.Ops)
			} else {
				h.block(inner, depth)
			}
		}
		h.define(op.Results, depth)
		for _, result := range op.Results {
			h.unspecified[result.ID] = op.MayBeUnspecified() || op.Code.IsPure() && h.takesUnspecified(op)
		}
		b.Ops = append(b.Ops, op)
	}
}

func (h *hoister) takesUnspecified(op *core.Op) bool {
	return slices.ContainsFunc(op.Args, func(v *core.Value) bool { return h.unspecified[v.ID] })
}

// lift moves the invariant ops of a loop's block to the end of outer, which is at depth.
func (h *hoister) lift(b *core.Block, depth int, outer []*core.Op) []*core.Op {
	kept := b.Ops[:0]
	for _, op := range b.Ops {
		invariant := canSpeculate(op) && (!h.takesUnspecified(op) || !op.MayBranch())
		for _, arg := range op.Args {
			invariant = invariant && h.depth[arg.ID] <= depth
		}
		if invariant {
			h.define(op.Results, depth)
			outer = append(outer, op)
		} else {
			kept = append(kept, op)
		}
	}
	b.Ops = kept
	return outer
}

// canSpeculate reports whether op may run where it would not have.
func canSpeculate(op *core.Op) bool {
	if !op.Code.Traps() {
		return op.Code.IsPure()
	}
	divisor, ok := op.Args[1].Const()
	return ok && op.Args[1].Type.Signed(divisor) > 0
}
