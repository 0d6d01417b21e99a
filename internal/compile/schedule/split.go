package schedule

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// combiner returns the op that joins an accumulator with a term, if the terms may be joined in any order, and else nil.
func (n *nest) combiner(a *accumulator) *core.Op {
	op := n.resolve(a.next).Def
	if op == nil || len(op.Args) != 2 || op.Result().Type.IsFloat() && !op.Flags.Has(core.Reassoc) || identity(&core.Builder{Kernel: n.kernel}, op) == nil {
		return nil
	}
	for i, arg := range op.Args {
		if n.resolve(arg) == a.current && n.dependsOn(op.Args[1-i])&owned == 0 {
			return op
		}
	}
	return nil
}

// splits reports whether several invocations may share the reduction.
func (n *nest) splits() bool {
	return !slices.ContainsFunc(n.accumulators, func(a *accumulator) bool { return n.combiner(a) == nil })
}

// identity returns the value that the further parts of a split reduction start from, or nil if an op's is not split.
func identity(b *core.Builder, op *core.Op) *core.Value {
	isExtremum := op.Code == core.Minimum || op.Code == core.Maximum
	if op.Code == core.MinNum || op.Code == core.MaxNum || isExtremum && op.Flags.Has(core.NoInf) {
		return nil
	}
	return b.Identity(op.Code, op.Result().Type)
}

// share returns what this invocation's part of a reduction starts from.
func (e *emitter) share(a *accumulator, init *core.Value) *core.Value {
	if e.axes[depth].invocations == 1 {
		return init
	}
	return e.Select(e.leads(), init, identity(e.Builder, e.combiner(a)))
}

// parts says how a split reduction is joined. Ids that share one are apart by a multiple of step.
// So many of them are in one subgroup, and so many such groups are in the workgroup.
func (p *plan) parts() (step, lanes, groups int64) {
	step = 1
	for _, d := range p.digits {
		if d.axis == depth {
			lanes = clamp(p.device.Subgroup/step, 1, d.count)
			return step, lanes, d.count / lanes
		}
		step *= d.count
	}
	return step, 1, 1
}

// partsBytes returns the workgroup memory that joining an accumulator's parts takes.
func (p *plan) partsBytes(a *accumulator) int64 {
	if _, _, groups := p.parts(); groups > 1 {
		return max(groups*p.axes[across].tile()*bytesOf(wordOf(a.current.Type)), core.MaxAccessBits/8)
	}
	return 0
}

// join applies the combiner of the i-th of a list of sums.
func (e *emitter) join(i int, x, y *core.Value) *core.Value {
	op := e.combiner(e.accumulators[i%len(e.accumulators)])
	e.Pos, e.Origin = op.Pos, op.Origin
	return e.Append(&core.Op{Code: op.Code, Flags: op.Flags, Args: []*core.Value{x, y}}, x.Type).Result()
}

// combine joins the parts of a split reduction, by shuffles and then through workgroup memory, for the invocation that leads.
func (e *emitter) combine(sums []*core.Value) []*core.Value {
	step, lanes, groups := e.parts()
	for apart := step; apart < step*lanes; apart *= 2 {
		for i, sum := range sums {
			sums[i] = e.join(i, sum, e.Emit(core.ShuffleXor, sum.Type, sum, e.Int(core.I32, apart)))
		}
	}
	if groups == 1 {
		return sums
	}
	var memories []*core.Memory
	for _, a := range e.accumulators {
		memories = append(memories, e.Kernel.AddMemory(&core.Memory{
			Name: "parts", Pos: e.Pos, Space: core.Workgroup, Elem: wordOf(a.current.Type), Bytes: e.partsBytes(a),
		}))
	}
	slot := func(i int, group *core.Value) (*core.Memory, *core.Value) {
		x := &e.axes[across]
		row := e.Binary(core.Add, e.BinaryInt(core.Mul, group, x.tile()), e.first[across])
		return memories[i%len(memories)], e.BinaryInt(core.Add, row, x.offset(int64(i/len(memories))))
	}
	span := lanes * e.axes[depth].run
	e.If(e.BinaryInt(core.Eq, e.BinaryInt(core.URem, e.first[depth], span), 0), func() []*core.Value {
		for i, sum := range sums {
			m, index := slot(i, e.BinaryInt(core.UDiv, e.first[depth], span))
			e.Store(m, index, e.toWord(sum))
		}
		return nil
	}, nil)
	e.Append(&core.Op{Code: core.Barrier})
	return e.when(e.leads(), sums, func() []*core.Value {
		one := e.Int(core.I32, 1)
		return e.For(core.ULt, one, e.Int(core.I32, groups), one, sums, func(group *core.Value, sums []*core.Value) (next []*core.Value) {
			for i, sum := range sums {
				m, index := slot(i, group)
				next = append(next, e.join(i, sum, e.fromWord(e.Load(m, m.Elem, index), sum.Type)))
			}
			return next
		})
	})
}
