package lower

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/diag"
)

// A memref or pointer names its memory by a number, an I32 that control flow passes
// on like any other: one more than the place in Kernel.Memories, or 0 for none. The
// number is nearly always a constant. Where it is not, the accesses are built on a
// stand-in, and copied for each possible memory once the whole kernel is known.

// memories is what lowering knows of the kernel's memories.
type memories struct {
	// named holds the number of each memory that several ops share.
	named map[any]*core.Value
	// choices holds the Ifs that wrap accesses to a memory that is not known yet.
	choices map[*core.Op]choice
	// allocations holds the numbers of the memories that an op allocates, in order.
	allocations []uint64
	// loops holds the loops whose turns each allocate anew.
	loops  []allocatingLoop
	stores int // how many have been built
}

type choice struct {
	which   *core.Value
	standIn *core.Memory
	writes  bool
}

type allocatingLoop struct {
	op          *core.Op
	allocations []uint64
}

// addMemory declares a memory and returns its number.
func (l *lowerer) addMemory(m *core.Memory) *core.Value {
	l.Kernel.AddMemory(m)
	return l.Int(core.I32, int64(len(l.Kernel.Memories)))
}

// namedMemory returns the number of the memory that belongs to key, which it makes at first use.
func (l *lowerer) namedMemory(key any, create func() *core.Memory) *core.Value {
	if l.memories.named[key] == nil {
		l.memories.named[key] = l.addMemory(create())
	}
	return l.memories.named[key]
}

// reading builds accesses that only read the memory with this number, and returns their results.
func (l *lowerer) reading(which *core.Value, access func(*core.Memory) value) value {
	return l.accessing(choice{which: which}, access)
}

// writing is reading for accesses that may write.
func (l *lowerer) writing(which *core.Value, access func(*core.Memory) value) value {
	return l.accessing(choice{which: which, writes: true}, access)
}

func (l *lowerer) accessing(c choice, access func(*core.Memory) value) value {
	if number, ok := c.which.Const(); ok && number != 0 {
		m := l.Kernel.Memories[number-1]
		if c.writes && m.Space == core.Constant {
			refuse(l.errorf("%s writes to a constant", l.Origin).Note(m.Pos, "it is declared constant here"))
		}
		return access(m)
	}
	c.standIn = &core.Memory{}
	block := l.Fill(&core.Block{}, func() []*core.Value { return access(c.standIn) })
	op := l.Append(&core.Op{Code: core.If, Blocks: []*core.Block{block}}, core.Types(block.Yield)...)
	l.memories.choices[op] = c
	return slices.Clone(op.Results)
}

// load reads a scalar, which memory may hold in a wider type.
func (l *lowerer) load(m *core.Memory, t core.Type, index *core.Value) *core.Value {
	return l.Resize(l.Load(m, storedType(t), index), t, false)
}

// store writes a scalar, which memory may hold in a wider type.
func (l *lowerer) store(m *core.Memory, index, x *core.Value) {
	l.memories.stores++
	l.Store(m, index, l.Resize(x, storedType(x.Type), false))
}

// finishLoop follows each loop, given how many allocations came before it. All turns
// share one memory for each allocation, so resolveChoices refuses one that outlives its turn.
func (l *lowerer) finishLoop(before int) {
	l.reserve(0)
	if made := l.memories.allocations[before:]; len(made) > 0 {
		l.memories.loops = append(l.memories.loops, allocatingLoop{l.Block.Ops[len(l.Block.Ops)-1], made})
	}
}

// resolveChoices replaces each access to a stand-in by one for each memory that it can be.
func (l *lowerer) resolveChoices() {
	if len(l.memories.choices) == 0 {
		return
	}
	possible := l.possibleMemories()
	for _, loop := range l.memories.loops {
		l.refuseEscapes(loop, possible)
	}
	var copies core.Substitution
	l.Kernel.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		c, ok := l.memories.choices[op]
		if !ok {
			return nil, false
		}
		l.Builder = b
		numbers := slices.DeleteFunc(slices.Clone(possible[c.which]), func(number uint64) bool {
			return c.writes && l.Kernel.Memories[number-1].Space == core.Constant
		})
		if len(numbers) == 0 {
			return mapped(core.Types(op.Results), l.zero), true // any access is undefined
		}
		return l.dispatch(c, op.Blocks[0], numbers, &copies), true
	})
}

// dispatch builds a search among memories, with a copy of the accesses at each leaf.
func (l *lowerer) dispatch(c choice, accesses *core.Block, numbers []uint64, copies *core.Substitution) []*core.Value {
	if middle := len(numbers) / 2; middle > 0 {
		return l.If(l.BinaryInt(core.ULt, c.which, int64(numbers[middle])),
			func() []*core.Value { return l.dispatch(c, accesses, numbers[:middle], copies) },
			func() []*core.Value { return l.dispatch(c, accesses, numbers[middle:], copies) })
	}
	l.memories.stores += len(accesses.Ops)
	l.reserve(0)
	start := len(l.Block.Ops)
	results := l.Inline(accesses, nil, copies)
	(&core.Block{Ops: l.Block.Ops[start:]}).Walk(func(op *core.Op) {
		if op.Mem == c.standIn {
			op.Mem = l.Kernel.Memories[numbers[0]-1]
		}
	})
	return results
}

func (l *lowerer) refuseEscapes(loop allocatingLoop, possible map[*core.Value][]uint64) {
	for _, carried := range loop.op.Blocks[0].Args {
		for _, number := range possible[carried] {
			if _, found := slices.BinarySearch(loop.allocations, number); found {
				refuse(diag.Errorf(l.Kernel.Memories[number-1].Pos, diag.Input, "this allocation is passed on to the next turn of a loop, so the memory that the kernel needs has no bound").
					Hint("allocate before the loop"))
			}
		}
	}
}

// possibleMemories returns, for each number that an access depends on, the
// constants other than 0 that can flow to it, in order.
func (l *lowerer) possibleMemories() map[*core.Value][]uint64 {
	sources := flowSources(l.Kernel)
	users := map[*core.Value][]*core.Value{}
	var stack []*core.Value
	seen := map[*core.Value]bool{}
	for _, c := range l.memories.choices {
		stack = append(stack, c.which)
	}
	for len(stack) > 0 {
		v := pop(&stack)
		if seen[v] {
			continue
		}
		seen[v] = true
		for _, source := range sources[v] {
			users[source], stack = append(users[source], v), append(stack, source)
		}
	}
	possible := map[*core.Value][]uint64{}
	for i := range l.Kernel.Memories {
		number := uint64(i + 1)
		for stack = append(stack, l.Kernel.Const(core.I32, number)); len(stack) > 0; {
			v := pop(&stack)
			if known := possible[v]; len(known) == 0 || known[len(known)-1] != number {
				possible[v], stack = append(known, number), append(stack, users[v]...)
				l.copies++
			}
		}
		l.reserve(0)
	}
	return possible
}

// flowSources maps each value that is only a choice among others to those.
func flowSources(k *core.Kernel) map[*core.Value][]*core.Value {
	sources := map[*core.Value][]*core.Value{}
	flow := func(from, to []*core.Value) {
		for i, v := range to {
			sources[v] = append(sources[v], from[i])
		}
	}
	k.Body.Walk(func(op *core.Op) {
		switch op.Code {
		case core.Select:
			sources[op.Result()] = op.Args[1:]
		case core.If:
			for _, block := range op.Blocks {
				flow(block.Yield, op.Results)
			}
		case core.Loop:
			test, body := op.Blocks[0], op.Blocks[1]
			flow(op.Args, test.Args)
			flow(body.Yield, test.Args)
			flow(test.Yield[1:], op.Results)
		}
	})
	return sources
}

func pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	top := (*stack)[last]
	*stack = (*stack)[:last]
	return top
}
