package forward

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// removeBarriers removes each workgroup barrier for which no access since the barrier before it
// conflicts with one up to the barrier after it.
func removeBarriers(k *core.Kernel) { removeBarriersIn(&position{block: k.Body}, byInvocation(k)) }

// position is that of an op.
type position struct {
	block *core.Block
	index int
	outer *position // of the op that holds the block
	// stages is set in the body of a loop whose iterations are known, and whose test is pure.
	stages *stages
}

func removeBarriersIn(at *position, invocations *tables) {
	for ; at.index < len(at.block.Ops); at.index++ {
		op := at.block.Ops[at.index]
		for i, block := range op.Blocks {
			inner := &position{block: block, outer: at}
			if op.Code == core.Loop && i == 1 && !slices.ContainsFunc(op.Blocks[0].Ops, func(test *core.Op) bool { return !test.Code.IsPure() }) {
				if iterations := byIteration(op); iterations != nil {
					inner.stages = &stages{invocations, iterations, map[*core.Op][]extent{}}
				}
			}
			removeBarriersIn(inner, invocations)
		}
		if isBarrier(op) && !at.ordersAccesses() {
			at.block.Ops = slices.Delete(at.block.Ops, at.index, at.index+1)
			at.index--
		}
	}
}

func isBarrier(op *core.Op) bool { return op.Code == core.Barrier }

// An access is an op that other invocations can tell of, near a barrier.
type access struct {
	*core.Op
	// inBlock says that it is in the barrier's block, and then distance by how many iterations it is away.
	inBlock  bool
	distance int
}

// ordersAccesses reports whether the barrier at a position is needed.
func (at *position) ordersAccesses() bool {
	before, after := at.reach(-1), at.reach(1)
	// An atomic or an exit may make any access depend on the barrier.
	if slices.ContainsFunc(slices.Concat(before, after), func(a access) bool { return a.Code.IsAtomic() || a.Code == core.ExitIf }) {
		return true
	}
	// Without another barrier in the loop, invocations could be any number of iterations apart.
	inStep := at.stages != nil && (slices.ContainsFunc(at.block.Ops[:at.index], isBarrier) || slices.ContainsFunc(at.block.Ops[at.index+1:], isBarrier))
	for _, x := range before {
		for _, y := range after {
			if x.Mem.Overlaps(y.Mem) && (x.Code.Writes() || y.Code.Writes()) && (!inStep || !at.stages.apart(x, y)) {
				return true
			}
		}
	}
	return false
}

// reach returns the accesses that may be made between an op and the nearest barrier, in a direction of 1 or -1.
func (at *position) reach(direction int) (found []access) {
	add := func(ops []*core.Op, inBlock bool, distance int) {
		(&core.Block{Ops: ops}).Walk(func(op *core.Op) {
			if op.Code == core.ExitIf || op.Mem != nil && op.Mem.Space != core.Private {
				found = append(found, access{op, inBlock, distance})
			}
		})
	}
	// scan adds the ops of a block from an index on, and reports whether a barrier has stopped it.
	scan := func(block *core.Block, from, distance int) bool {
		for i := from; 0 <= i && i < len(block.Ops); i += direction {
			if isBarrier(block.Ops[i]) {
				return true
			}
			add(block.Ops[i:i+1], block == at.block, distance)
		}
		return false
	}
	// The barrier's block comes up again only as the body of its loop, or within an op of an outer one.
	for here := at; !scan(here.block, here.index+direction, 0) && here.outer != nil; here = here.outer {
		if loop := here.outer.block.Ops[here.outer.index]; loop.Code == core.Loop {
			test, body := loop.Blocks[0], loop.Blocks[1]
			add(test.Ops, false, 0)
			scan(body, max(-direction, 0)*(len(body.Ops)-1), 1)
		}
	}
	return found
}
