package schedule

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// A nest is a kernel seen as independent points, each of which may reduce over further dims and then stores
// to elements of its own. Written memory has become values, so that all else can be computed in any order.
type nest struct {
	indices
	parallel dimSet
	// reduced has the dims of the reduction, innermost first.
	reduced []dim
	loops   []*loop // outermost first
	written map[*core.Memory]bool
	// own has the loads and stores of written memory, in program order.
	own          []placed
	cells        []*cell
	trails       []*core.Op
	accumulators []*accumulator
	// same maps the result of a load to the value that its cell is known to hold.
	same map[*core.Value]*core.Value
	flow
}

type loop struct {
	op      *core.Op
	dim     dim
	counter *core.Value
	reduces bool
}

// placed is an access that stands inside so many loops, and before or after the next.
type placed struct {
	op    *core.Op
	depth int
	after bool
}

// A cell is an element that one point alone accesses.
type cell struct {
	access *core.Op
	index  linear
	// value is what it holds, as far as the kernel has been followed. It is nil until the first access.
	value  *core.Value
	stored *core.Op
}

// An accumulator starts as init. Each step of the reduction takes it from current to next, and the last leaves result.
type accumulator struct {
	init, current, next, result *core.Value
}

// Kernels past these bounds are not naive, and are left as their authors made them.
const (
	maxOps          = 600
	maxAccumulators = 4
	maxCells        = 4
)

// analyze returns the nest of a kernel, or nil if it is none. It leaves the kernel as it is.
func analyze(k *core.Kernel, param func(*core.Param) (int64, bool)) *nest {
	n := &nest{indices: newIndices(k, param), written: map[*core.Memory]bool{}, same: map[*core.Value]*core.Value{}}
	if !n.checkOps() || !n.walk(k.Body) {
		return nil
	}
	k.Body.Walk(func(op *core.Op) {
		if op.Mem != nil {
			n.form(op.Args[0]) // which may split dims
		}
	})
	if n.settled = true; !n.applyBounds() || !n.classify() || !n.ownsCells() || !n.promote() {
		return nil
	}
	n.mergeAdjacent()
	if n.size(n.parallel) > math.MaxInt32/2 || n.size(setOf(n.reduced...)) > math.MaxInt32/2 || !n.trace() {
		return nil
	}
	return n
}

// checkOps reports whether the kernel only computes, loads and stores, and no written buffer overlaps another.
func (n *nest) checkOps() bool {
	ops, ok := 0, true
	n.kernel.Body.Walk(func(op *core.Op) {
		switch ops++; op.Code {
		case core.If, core.Loop:
		case core.Load, core.Store:
			_, lanes := op.Access()
			ok = ok && lanes == 1 && (op.Mem.Space == core.Buffer || op.Mem.Space == core.Constant)
			if op.Code == core.Store {
				n.written[op.Mem], ok = true, ok && !op.Mem.Aliased
			}
		case core.LaneID, core.SubgroupID, core.SubgroupSize, core.SubgroupCount:
			ok = false
		default:
			ok = ok && op.Code.IsPure()
		}
	})
	return ok && ops <= maxOps && len(n.written) > 0
}

// walk finds the guards around the whole kernel, the loops, one in each, and the accesses to written memory.
func (n *nest) walk(b *core.Block) bool {
	depth := len(n.loops)
	for i, op := range b.Ops {
		switch {
		case n.written[op.Mem]:
			n.own = append(n.own, placed{op, depth, len(n.loops) > depth})
		case op.Code == core.Loop:
			if len(n.loops) > depth || !n.onlyComputes(op.Blocks[0]) {
				return false
			}
			d, counter, ok := n.count(op)
			if n.loops = append(n.loops, &loop{op: op, dim: d, counter: counter}); !ok || !n.walk(op.Blocks[1]) {
				return false
			}
		case op.Code == core.If && !n.onlyComputes(op.Blocks...):
			isGuard := i == len(b.Ops)-1 && len(n.own)+len(n.loops)+len(op.Blocks[1].Ops) == 0
			return isGuard && n.guard(op.Args[0]) && n.walk(op.Blocks[0])
		}
	}
	return true
}

// onlyComputes reports whether some blocks can be copied for any point: they have no loop, no id and no access to written memory.
func (n *nest) onlyComputes(blocks ...*core.Block) bool {
	barred := []core.Code{core.Loop, core.LocalID, core.GroupID, core.GroupCount}
	isBarred := func(op *core.Op) bool { return slices.Contains(barred, op.Code) || n.written[op.Mem] }
	return !slices.ContainsFunc(blocks, func(b *core.Block) bool { return b.Contains(isBarred) })
}

// classify finds the cells. A loop that moves them all is parallel, and any other reduces.
func (n *nest) classify() bool {
	moveAll := n.live
	for _, a := range n.own {
		index, ok := n.form(a.op.Args[0])
		if !ok || !n.isLive(index) {
			return false
		}
		if moveAll &= index.uses(); n.cellOf(a.op) == nil {
			n.cells = append(n.cells, &cell{access: a.op, index: index})
		}
	}
	n.parallel = n.live & (n.launched | moveAll)
	for _, l := range slices.Backward(n.loops) {
		// A loop of one iteration moves nothing, and may be either.
		if l.reduces = !n.parallel.has(l.dim) && (n.live.has(l.dim) || len(l.op.Args) > 1); l.reduces {
			n.reduced = append(n.reduced, l.dim)
		} else if len(l.op.Args) > 1 {
			return false
		}
	}
	n.reduced = slices.DeleteFunc(n.reduced, func(d dim) bool { return !n.live.has(d) })
	return len(n.cells) <= maxCells && n.takeTrails() && len(n.cells) > 0
}

func (n *nest) cellOf(access *core.Op) *cell {
	index, _ := n.form(access.Args[0])
	for _, c := range n.cells {
		if c.access.Mem == access.Mem && c.index == index && elemOf(c.access) == elemOf(access) {
			return c
		}
	}
	return nil
}

func elemOf(access *core.Op) core.Type {
	elem, _ := access.Access()
	return elem
}

// ownsCells proves that no two points, and no two cells, share an element. The cells of a memory may differ only in their offsets.
func (n *nest) ownsCells() bool {
	for _, c := range n.cells {
		reach := int64(0)
		for _, other := range n.cells {
			if other.access.Mem != c.access.Mem {
				continue
			}
			if other.index.stride != c.index.stride || elemOf(other.access) != elemOf(c.access) {
				return false
			}
			reach = max(reach, abs(other.index.offset-c.index.offset))
		}
		if !n.separates(c.index, n.parallel, reach) {
			return false
		}
	}
	return true
}

// separates reports whether an index moves with just some dims, and each stride passes all that the smaller ones reach.
func (n *nest) separates(index linear, dims dimSet, reach int64) bool {
	if index.uses() != dims {
		return false
	}
	for _, d := range index.ordered(dims) {
		if index.distance(d) <= reach {
			return false
		}
		reach += index.distance(d) * (n.extents[d] - 1)
	}
	return true
}

// promote turns the cells, and what the loops carry, into values and accumulators.
// The loops that reduce have to be a perfect nest, with all of its work in the innermost.
func (n *nest) promote() bool {
	reducing := slices.DeleteFunc(slices.Clone(n.loops), func(l *loop) bool { return !l.reduces })
	var before, during, after []*core.Op
	for _, a := range n.own {
		around := 0
		for _, l := range n.loops[:a.depth] {
			if l.reduces {
				around++
			}
		}
		switch {
		case around == 0 && !a.after:
			before = append(before, a.op)
		case around == 0:
			after = append(after, a.op)
		case around == len(reducing):
			during = append(during, a.op)
		default:
			return false
		}
	}
	n.follow(before)
	if len(reducing) > 0 && !n.carry(reducing) {
		return false
	}
	n.accumulate(during)
	n.follow(after)
	n.cells = slices.DeleteFunc(n.cells, func(c *cell) bool { return c.stored == nil })
	return len(n.accumulators) <= maxAccumulators && (len(n.accumulators) > 0 || len(n.trails) == 0)
}

// follow forwards stores to loads. The first load of a cell that has no value stays.
func (n *nest) follow(accesses []*core.Op) {
	for _, op := range accesses {
		switch c := n.cellOf(op); {
		case op.Code == core.Store:
			c.value, c.stored = op.Args[1], op
		case c.value == nil:
			c.value = op.Result()
		default:
			n.same[op.Result()] = c.value
		}
	}
}

// accumulate makes an accumulator of each cell that a step of the reduction stores to.
func (n *nest) accumulate(step []*core.Op) {
	of := map[*cell]*accumulator{}
	for _, c := range n.cells {
		accesses := slices.DeleteFunc(slices.Clone(step), func(op *core.Op) bool { return n.cellOf(op) != c })
		if !slices.ContainsFunc(accesses, func(op *core.Op) bool { return op.Code == core.Store }) {
			continue
		}
		t := elemOf(c.access)
		a := &accumulator{init: c.value, current: n.kernel.NewValue(t), result: n.kernel.NewValue(t)}
		switch {
		case accesses[0].Code == core.Store:
			a.init = n.kernel.Const(t, 0) // nothing reads it
		case a.init == nil:
			load := *accesses[0]
			a.init = n.kernel.NewValue(t)
			a.init.Def, load.Results = &load, []*core.Value{a.init}
		}
		c.value, of[c], n.accumulators = a.current, a, append(n.accumulators, a)
	}
	n.follow(step)
	for c, a := range of {
		a.next, c.value = c.value, a.result
	}
}

// carry makes accumulators of the values that each loop hands to the next, and takes back unchanged.
func (n *nest) carry(loops []*loop) bool {
	outermost := loops[0]
	for i, arg := range outermost.op.Blocks[0].Args {
		if arg == outermost.counter {
			continue
		}
		a := &accumulator{init: outermost.op.Args[i], current: arg, next: outermost.op.Blocks[1].Yield[i], result: outermost.resultOf(arg)}
		for _, l := range loops[1:] {
			j := slices.Index(l.op.Args, a.current)
			if j < 0 || l.resultOf(l.op.Blocks[0].Args[j]) != a.next {
				return false
			}
			a.current, a.next = l.op.Blocks[0].Args[j], l.op.Blocks[1].Yield[j]
		}
		if a.result == nil {
			a.result = n.kernel.NewValue(arg.Type)
		}
		n.accumulators = append(n.accumulators, a)
	}
	return true
}

// resultOf returns the result that is the last value of a carried one, or nil.
func (l *loop) resultOf(carried *core.Value) *core.Value {
	if i := slices.Index(l.op.Blocks[0].Yield[1:], carried); i >= 0 {
		return l.op.Results[i]
	}
	return nil
}

// mergeAdjacent joins each two dims that all linear accesses treat as one, without changing the order of the reduction.
func (n *nest) mergeAdjacent() {
	var indices []*core.Value
	n.kernel.Body.Walk(func(op *core.Op) {
		if op.Mem != nil {
			indices = append(indices, op.Args[0])
		}
	})
	adjacent := func(high, low dim) bool {
		return n.hasRoom() && n.size(setOf(high, low)) <= math.MaxInt32 && !slices.ContainsFunc(indices, func(index *core.Value) bool {
			f, _ := n.form(index)
			return f.stride[high] != f.stride[low]*n.extents[low]
		})
	}
	mergeAll := func(dims []dim) []dim {
		for i := len(dims) - 1; i > 0; i-- {
			if adjacent(dims[i], dims[i-1]) {
				dims = slices.Replace(dims, i-1, i+1, n.merge(dims[i], dims[i-1]))
			}
		}
		return dims
	}
	n.parallel, n.reduced = setOf(mergeAll(n.cells[0].index.ordered(n.parallel))...), mergeAll(n.reduced)
	for _, c := range n.cells {
		c.index = n.current(c.index)
	}
}
