package schedule

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// combiner returns the op that joins an accumulator with a term, and the argument that is not the accumulator.
// The op is nil unless the terms may be joined in any order.
func (n *nest) combiner(a *accumulator) (join *core.Op, term *core.Value) {
	op := n.resolve(a.next).Def
	if op == nil || len(op.Results) != 1 {
		return nil, nil
	}
	join = &core.Op{Code: op.Code, Flags: op.Flags & core.FastMath, Pos: op.Pos, Origin: op.Origin}
	at := slices.IndexFunc(op.Args, func(arg *core.Value) bool { return n.resolve(arg) == a.current })
	if op.Code == core.Fma && at == 2 {
		join.Code = core.FAdd
	}
	// Unlike minnumf and maxnumf, these say which zero wins.
	anyOrder := !op.Result().Type.IsFloat() || op.Flags.Has(core.Reassoc) || op.Code == core.Minimum || op.Code == core.Maximum
	if at < 0 || !anyOrder || (&core.Builder{Kernel: n.kernel}).Identity(join.Code, op.Result().Type) == nil {
		return nil, nil
	}
	terms := slices.Delete(slices.Clone(op.Args), at, at+1)
	if slices.ContainsFunc(terms, n.isOwned) {
		return nil, nil
	}
	return join, terms[0]
}

// splits reports whether several invocations may share the reduction.
func (n *nest) splits() bool {
	keepsOrder := func(a *accumulator) bool {
		join, _ := n.combiner(a)
		return join == nil
	}
	return !slices.ContainsFunc(n.accumulators, keepsOrder) && !slices.ContainsFunc(n.trails, func(store *core.Op) bool { return n.isOwned(store.Args[1]) })
}

// share returns what this invocation's part of a result's reduction starts from.
func (e *emitter) share(s *scope, a *accumulator, at point) *core.Value {
	init := e.evaluate(s, a.init, at)
	if e.axes[depth].invocations == 1 {
		return init
	}
	join, term := e.combiner(a)
	if !isFloatExtremum(join.Code) {
		return e.Select(e.leads(), init, e.Identity(join.Code, init.Type))
	}
	// The identity is an infinity or a NaN, which fastmath may rule out. To take the first term twice changes nothing.
	first := e.positions(s, at)
	first[depth] = position{base: e.Int(core.I32, 0), run: 1}
	return e.Select(e.leads(), init, e.evaluateAt(term, first))
}

func isFloatExtremum(code core.Code) bool { return code >= core.Minimum && code <= core.MaxNum }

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
	op, _ := e.combiner(e.accumulators[i%len(e.accumulators)])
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
