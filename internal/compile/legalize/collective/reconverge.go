package collective

import (
	"cmp"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/target"
)

// chooseReconvergence sees to it that a subgroup op gets all the lanes that reach it. Vulkan promises that they
// meet again after a branch only where the whole workgroup has come to that branch, and later passes add branches of
// their own. So any other subgroup op needs an execution mode that promises more, or else predication.
func (l *legalizer) chooseReconvergence() {
	k, t := l.kernel, l.target
	switch {
	case l.hardware == 1 || subgroupOpsAreUniform(k, 0):
	case t.HasExtension(target.ExtSubgroupUniformFlow) && l.size >= l.hardware && subgroupOpsAreUniform(k, cmp.Or(l.size, maxSize)):
		k.Reconvergence = core.SubgroupUniform
	case t.HasExtension(target.ExtMaximalReconvergence):
		k.Reconvergence = core.Maximal
	default:
		l.predicatesAll = !workaround.Reconverges.KnownOf(t)
	}
	if l.predicatesAll && l.size == 0 && UsesMatrices(k) { // which are then emulated, for a known size
		l.size, l.hardware = DefaultSize, DefaultSize
		if !l.ordersLanes() && !l.canNumber() {
			l.shunSubgroups()
		}
	}
}

// involvesLanes reports whether an op needs other lanes of the subgroup to run it at the same time.
func involvesLanes(op *core.Op) bool { return op.Code.IsCollective() && isSubgroupOp(op) }

// subgroupOpsAreUniform reports whether all such ops are provably in control flow that
// is uniform in subgroups of a size, or in the workgroup if that is 0.
func subgroupOpsAreUniform(k *core.Kernel, subgroup int) bool {
	if !k.Body.Contains(involvesLanes) {
		return true
	}
	u := analyzeUniformity(k, subgroup)
	// exited is set once only some invocations may have ended.
	var exited, diverged bool
	var visit func(block *core.Block, uniform bool)
	visit = func(block *core.Block, uniform bool) {
		for _, op := range block.Ops {
			switch op.Code {
			case core.ExitIf:
				exited = exited || !uniform || !u.isUniform(op.Args[0])
			case core.If:
				visit(op.Blocks[0], uniform && u.isUniform(op.Args[0]))
				visit(op.Blocks[1], uniform && u.isUniform(op.Args[0]))
			case core.Loop:
				before, inside := exited, uniform && u.isUniform(op.Blocks[0].Yield[0])
				visit(op.Blocks[0], inside)
				visit(op.Blocks[1], inside)
				// An exit also comes before the ops of the next iteration.
				diverged = diverged || exited != before && (op.Blocks[0].Contains(involvesLanes) || op.Blocks[1].Contains(involvesLanes))
			default:
				diverged = diverged || involvesLanes(op) && (exited || !uniform)
			}
		}
	}
	visit(k.Body, true)
	return !diverged
}
