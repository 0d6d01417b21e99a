package forward

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// removeBarriers removes each workgroup barrier for which no access since the barrier before it
// conflicts with one up to the barrier after it.
func removeBarriers(k *core.Kernel) { removeBarriersIn(&position{block: k.Body}) }

// position is that of an op.
type position struct {
	block *core.Block
	index int
	outer *position // of the op that holds the block
}

func removeBarriersIn(at *position) {
	for ; at.index < len(at.block.Ops); at.index++ {
		op := at.block.Ops[at.index]
		for _, inner := range op.Blocks {
			removeBarriersIn(&position{block: inner, outer: at})
		}
		if op.Code == core.Barrier && !at.reach(-1).conflicts(at.reach(1)) {
			at.block.Ops = slices.Delete(at.block.Ops, at.index, at.index+1)
			at.index--
		}
	}
}

// accesses sums up what some ops do that other invocations can tell.
type accesses struct {
	written map[*core.Memory]bool // has each memory that is accessed
	// orders is set by an atomic or an exit, either of which may make any access depend on the barrier.
	orders bool
}

// reach returns the accesses that may be made between an op and the nearest barrier, in a direction of 1 or -1.
func (at *position) reach(direction int) *accesses {
	a := &accesses{written: map[*core.Memory]bool{}}
	for ; at != nil && !a.scan(at.block, at.index+direction, direction); at = at.outer {
		if at.outer == nil {
			continue
		}
		if loop := at.outer.block.Ops[at.outer.index]; loop.Code == core.Loop {
			test, body := loop.Blocks[0], loop.Blocks[1]
			test.Walk(a.add)
			a.scan(body, max(-direction, 0)*(len(body.Ops)-1), direction)
		}
	}
	return a
}

// scan adds the ops of a block from an index on, and reports whether a barrier has stopped it.
func (a *accesses) scan(block *core.Block, from, direction int) bool {
	for i := from; 0 <= i && i < len(block.Ops); i += direction {
		if block.Ops[i].Code == core.Barrier {
			return true
		}
		(&core.Block{Ops: block.Ops[i : i+1]}).Walk(a.add)
	}
	return false
}

func (a *accesses) add(op *core.Op) {
	a.orders = a.orders || op.Code.IsAtomic() || op.Code == core.ExitIf
	if op.Mem != nil && op.Mem.Space != core.Private {
		a.written[op.Mem] = a.written[op.Mem] || op.Code.Writes()
	}
}

func (a *accesses) conflicts(b *accesses) bool {
	for m, writes := range a.written {
		for other, otherWrites := range b.written {
			if m.Overlaps(other) && (writes || otherWrites) {
				return true
			}
		}
	}
	return a.orders || b.orders
}
