package opt

import (
	"cmp"
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

const (
	packedBlock = 256 // invocations in a reshaped workgroup
	fullBlock   = 64  // a workgroup of this size already fills a GPU's lanes
	maxJammed   = 4000
	// busyLaunch is how many invocations keep a large GPU busy several times over.
	busyLaunch = 1 << 20
)

// Reshape changes the launch of a kernel that does not depend on how its invocations are
// grouped. It packs them into full workgroups of at most maxBlock, in the order that is best
// for coalescing, and has each new invocation do the work of several neighbours (thread
// coarsening), so that Widen can vectorize their accesses. The grid must be known.
func Reshape(k *core.Kernel, maxBlock int) {
	total := 1.0
	for axis, count := range k.Grid {
		total *= float64(count) * float64(k.Block[axis])
	}
	if total <= 1 || total > math.MaxInt32 || k.Body.Contains(dependsOnGrouping) {
		return
	}
	l := launch{block: k.Block, grid: k.Grid, total: int64(total)}
	l.choose(k)
	if l.factor == 1 && (k.Invocations() >= fullBlock && l.axes[0] == 0 || l.total == int64(k.Invocations())) {
		return
	}
	written := takeBody(k)
	// The remainder is not coarsened, so the block needs an invocation for each of those.
	block := min(int64(min(packedBlock, maxBlock)), max(ceilDiv(l.total, l.factor), l.total%l.factor))
	k.Block, k.PerGroup = [3]int{int(block), 1, 1}, int(block*l.factor)
	k.Grid = [3]int64{ceilDiv(l.total, int64(k.PerGroup)), 1, 1}

	l.build(core.NewBuilder(k), written)
	Simplify(k)
	DeadCode(k)
}

// idArgs orders the arguments that stand for the ids: three for each, one to an axis.
var idArgs = []core.Code{core.GroupID, core.LocalID, core.GroupCount}

// takeBody removes the kernel's body and returns it with the ids as its arguments.
func takeBody(k *core.Kernel) *core.Block {
	body := k.Body
	for range 3 * len(idArgs) {
		body.Args = append(body.Args, k.NewValue(core.I32))
	}
	k.Rewrite(func(_ *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if i := slices.Index(idArgs, op.Code); i >= 0 {
			return []*core.Value{body.Args[3*i+int(op.Imm)]}, true
		}
		return nil, false
	})
	k.Body = nil
	return body
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

// dependsOnGrouping reports whether an op could behave differently in another grouping.
// A loop that is not counted and holds an atomic may wait for another invocation.
func dependsOnGrouping(op *core.Op) bool {
	switch op.Code {
	case core.LaneID, core.SubgroupID, core.SubgroupSize, core.SubgroupCount:
		return true
	case core.Loop:
		isAtomic := func(op *core.Op) bool { return op.Code.IsAtomic() && op.Mem.Space != core.Log }
		_, counted := endCounter(op)
		return !counted && (op.Blocks[0].Contains(isAtomic) || op.Blocks[1].Contains(isAtomic))
	}
	return op.Code.IsCollective() || op.Mem != nil && op.Mem.Space == core.Workgroup
}

// endCounter returns the counter that ends a loop.
func endCounter(op *core.Op) (core.Counter, bool) {
	for _, c := range op.Counters() {
		if c.End != nil {
			return c, true
		}
	}
	return core.Counter{}, false
}

// launch numbers the invocations of the launch as written, with axes[0] changing fastest.
type launch struct {
	block  [3]int
	grid   [3]int64
	total  int64
	axes   [3]int
	factor int64 // invocations as written for each new one
}

func (l *launch) extent(axis int) int64 { return l.grid[axis] * int64(l.block[axis]) }

// choose picks the axis along which accesses coalesce best, and the factor
// that makes the widest of the adjacent ones 128 bits.
func (l *launch) choose(k *core.Kernel) {
	best, along := 0, accesses{}
	for axis := range 3 {
		if a := l.accessesAlong(k, axis); l.extent(axis) > 1 && a.adjacent > 0 && (along.adjacent == 0 || a.isBetter(along)) {
			best, along = axis, a
		}
	}
	l.axes, l.factor = [3]int{best, (best + 1) % 3, (best + 2) % 3}, 1
	if along.adjacent == 0 || size(k.Body)+emulationSize(k, k.Body) > maxJammed || k.Body.Contains(preventsJam) {
		return
	}
	if l.total < busyLaunch && k.Body.Contains(func(op *core.Op) bool { return op.Code == core.Loop }) {
		return // fewer invocations, each with much to do, would leave the device idle
	}
	factor := int64(min(8, core.MaxAccessBits/along.widest))
	// Each row has to start at a multiple of the factor.
	for l.extent(best) != l.total && l.extent(best)%factor != 0 || factor > l.total {
		factor /= 2
	}
	l.factor = factor
}

// preventsJam reports whether an op prevents coarsening.
func preventsJam(op *core.Op) bool {
	return op.Code == core.ExitIf || op.Code.IsAtomic() || op.Mem != nil && op.Mem.Space == core.Private
}

// accesses counts the buffer accesses by what their index does from an invocation to its neighbour:
// an adjacent one's grows by one, and a scattered one's changes in any other way.
type accesses struct {
	adjacent, scattered int
	// widest is the bits of the widest adjacent element.
	widest int
}

func (a accesses) isBetter(than accesses) bool {
	return cmp.Or(cmp.Compare(than.scattered, a.scattered), cmp.Compare(a.adjacent, than.adjacent)) > 0
}

func (l *launch) accessesAlong(k *core.Kernel, axis int) (a accesses) {
	moving := core.LocalID
	if l.block[axis] == 1 {
		moving = core.GroupID
	}
	const irregular = math.MinInt64
	step := make([]int64, k.NumValues())
	k.Body.Walk(func(op *core.Op) {
		if (op.Code == core.Load || op.Code == core.Store) && op.Mem.Space == core.Buffer {
			switch elem, _ := op.Access(); step[op.Args[0].ID] {
			case 0:
			case 1:
				a.adjacent, a.widest = a.adjacent+1, max(a.widest, int(elem.Bits))
			default:
				a.scattered++
			}
		}
		var growth int64
		for _, arg := range op.Args {
			switch s := step[arg.ID]; {
			case s == 0:
			case growth == 0 && (op.Code == core.Add || op.Code == core.ZExt || op.Code == core.SExt || op.Code == core.Trunc):
				growth = s
			default:
				growth = irregular
			}
		}
		if op.Code == moving && op.Imm == int64(axis) {
			growth = 1
		}
		for _, result := range op.Results {
			step[result.ID] = growth
		}
	})
	return a
}

// build emits the new body: whole sets of neighbours together, then the remainder one by one.
func (l *launch) build(b *core.Builder, written *core.Block) {
	id := b.Binary(core.Add, b.BinaryInt(core.Mul, b.ID(core.GroupID, 0), int64(b.Kernel.Block[0])), b.ID(core.LocalID, 0))
	sets, rest := l.total/l.factor, l.total%l.factor
	b.If(b.BinaryInt(core.ULt, id, sets), func() []*core.Value {
		jam(b, written, l.neighbours(b, b.BinaryInt(core.Mul, id, l.factor), l.factor))
		return nil
	}, nil)
	if rest == 0 {
		return
	}
	b.If(b.BinaryInt(core.ULt, id, rest), func() []*core.Value {
		jam(b, written, l.neighbours(b, b.BinaryInt(core.Add, id, sets*l.factor), 1))
		return nil
	}, nil)
}

// neighbours returns the ids of n invocations as written, numbered from first.
func (l *launch) neighbours(b *core.Builder, first *core.Value, n int64) [][]*core.Value {
	all := make([][]*core.Value, n)
	for j := range all {
		all[j] = make([]*core.Value, 3*len(idArgs))
	}
	left := l.total
	for i, axis := range l.axes {
		extent, block := l.extent(axis), int64(l.block[axis])
		position := first
		if left /= extent; left == 1 {
			first = b.Int(core.I32, 0)
		} else {
			position, first = b.BinaryInt(core.URem, first, extent), b.BinaryInt(core.UDiv, first, extent)
		}
		var group, local *core.Value
		for j, ids := range all {
			if j == 0 || i == 0 {
				own := b.BinaryInt(core.Add, position, int64(j))
				if l.grid[axis] == 1 {
					group = b.Int(core.I32, 0)
				} else if j == 0 || block%n != 0 {
					group = b.BinaryInt(core.UDiv, own, block)
				}
				// Written as a difference, the local id cancels in group*block + local.
				local = b.Binary(core.Sub, own, b.BinaryInt(core.Mul, group, block))
			}
			ids[axis], ids[3+axis], ids[6+axis] = group, local, b.Int(core.I32, l.grid[axis])
		}
	}
	return all
}
