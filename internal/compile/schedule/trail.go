package schedule

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// A trail is a store that each step of the reduction makes to an element of its own, in a buffer that nothing
// else accesses. Softmax leaves one of the exponentials that it sums.

// takeTrails removes from the cells those that the reduction moves, and reports whether all of these are trails.
func (n *nest) takeTrails() bool {
	for _, c := range slices.Clone(n.cells) {
		if c.index.uses()&setOf(n.reduced...) == 0 {
			continue
		}
		inBuffer := func(a placed) bool { return a.op.Mem == c.access.Mem }
		depth, others := n.own[slices.IndexFunc(n.own, inBuffer)].depth, slices.DeleteFunc(slices.Clone(n.own), inBuffer)
		if c.access.Code != core.Store || depth < len(n.loops) || len(others)+1 < len(n.own) || !n.separates(c.index, n.parallel|setOf(n.reduced...), 0) {
			return false
		}
		n.trails, n.own, n.cells = append(n.trails, c.access), others, slices.DeleteFunc(n.cells, func(other *cell) bool { return other == c })
	}
	return true
}

// storeTrails makes the stores of a step, if that exists.
func (e *emitter) storeTrails(s *scope, at point, exists *core.Value) {
	for _, store := range e.trails {
		index, value := e.evaluate(s, store.Args[0], at), e.evaluate(s, store.Args[1], at)
		e.when(e.Binary(core.And, exists, e.inSpace(s, at)), nil, func() []*core.Value {
			e.Pos, e.Origin = store.Pos, store.Origin
			e.Store(store.Mem, index, value)
			return nil
		})
	}
}
