package core

import (
	"iter"
	"slices"
)

// Walk calls visit for each op in program order, an op before those in its blocks.
func (b *Block) Walk(visit func(op *Op)) {
	for _, op := range b.Ops {
		visit(op)
		for _, inner := range op.Blocks {
			inner.Walk(visit)
		}
	}
}

// Contains reports whether an op in the block, at any depth, meets a condition.
func (b *Block) Contains(matches func(*Op) bool) bool {
	return slices.ContainsFunc(b.Ops, func(op *Op) bool { return op.IsOrContains(matches) })
}

// IsOrContains reports whether the op, or one in its blocks, meets a condition.
func (op *Op) IsOrContains(matches func(*Op) bool) bool {
	return matches(op) || slices.ContainsFunc(op.Blocks, func(b *Block) bool { return b.Contains(matches) })
}

// Uses yields the op's arguments, and then what its blocks yield.
func (op *Op) Uses() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		for _, v := range op.Args {
			if !yield(v) {
				return
			}
		}
		for _, block := range op.Blocks {
			for _, v := range block.Yield {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// UseCounts says how often each value of a kernel is used.
type UseCounts struct{ byID []int }

// CountUses counts the uses of the values as the kernel is now.
func CountUses(k *Kernel) UseCounts {
	counts := make([]int, k.NumValues())
	k.Body.Walk(func(op *Op) {
		for v := range op.Uses() {
			counts[v.ID]++
		}
	})
	return UseCounts{counts}
}

// Of returns the uses of a value, or 0 for one that was made after the count.
func (c UseCounts) Of(v *Value) int {
	if v.ID >= len(c.byID) {
		return 0
	}
	return c.byID[v.ID]
}

// Written returns the memories that an op of the kernel may change.
func Written(k *Kernel) map[*Memory]bool {
	written := map[*Memory]bool{}
	k.Body.Walk(func(op *Op) {
		if op.Code.Writes() {
			written[op.Mem] = true
		}
	})
	return written
}
