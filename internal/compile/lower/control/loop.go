package control

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/lower/scalars"
	"github.com/vkrun/vkrun/internal/mlir"
)

// loop builds a Loop that carries whole values; test and body are as in core.Builder.Loop.
func (l *Lowerer) loop(init []scalars.List, test func(carried []scalars.List) (*core.Value, []scalars.List), body func(carried []scalars.List) []scalars.List) []scalars.List {
	var results []scalars.List
	before := len(l.Kernel.Memories)
	flat := l.Loop(slices.Concat(init...),
		func(carried []*core.Value) (cond *core.Value, _ []*core.Value) {
			cond, results = test(regrouped(carried, init))
			return cond, slices.Concat(results...)
		},
		func(carried []*core.Value) []*core.Value { return l.flatten(body(regrouped(carried, init)), init) })
	l.finishLoop(before)
	return regrouped(flat, results)
}

// flatten joins values that must have the same lengths as those of like.
func (l *Lowerer) flatten(values, like []scalars.List) []*core.Value {
	for i, v := range values {
		l.CheckSameRank(v, like[i])
	}
	return slices.Concat(values...)
}

// regrouped cuts scalars into values with the lengths of those of like.
func regrouped(flat []*core.Value, like []scalars.List) []scalars.List {
	return scalars.Map(like, func(v scalars.List) scalars.List {
		head := slices.Clone(flat[:len(v)])
		flat = flat[len(v):]
		return head
	})
}

func (l *Lowerer) whileOp(op *mlir.Op) {
	var forwarded []scalars.List
	l.Set(op, l.loop(l.GetAll(op.Operands),
		func(carried []scalars.List) (*core.Value, []scalars.List) {
			condition := l.Body(op.Regions[0], carried...)
			forwarded = condition[1:]
			return condition[0][0], forwarded
		},
		func([]scalars.List) []scalars.List { return l.Body(op.Regions[1], forwarded...) })...)
}

func (l *Lowerer) forOp(op *mlir.Op) {
	r := Span{Start: l.Scalar(op.Operands[0]), End: l.Scalar(op.Operands[1]), Step: l.Scalar(op.Operands[2]), Less: core.SLt}
	if op.BoolAttr("unsignedCmp") {
		r.Less = core.ULt
	}
	l.CountedRegion(op, r, op.Operands[3:])
}

// CountedRegion lowers a loop whose region takes a counter and the carried values.
func (l *Lowerer) CountedRegion(op *mlir.Op, r Span, init []*mlir.Value) {
	l.Set(op, l.counted(r, l.GetAll(init), func(i *core.Value, carried []scalars.List) []scalars.List {
		return l.Body(op.Regions[0], append([]scalars.List{{i}}, carried...)...)
	})...)
	if disablesUnrolling(op) {
		for _, loop := range slices.Backward(l.Block.Ops) {
			if loop.Code == core.Loop {
				loop.Imm = core.KeepRolled
				break
			}
		}
	}
}

// disablesUnrolling reports whether a loop has #llvm.loop_annotation<unroll = <disable = true>>.
func disablesUnrolling(op *mlir.Op) bool {
	attr := op.Attr("loop_annotation")
	for _, name := range []string{"unroll", "disable"} {
		outer, ok := attr.(*mlir.DialectAttr)
		if !ok {
			return false
		}
		attr = outer.Get(name)
	}
	disable, _ := attr.(mlir.IntAttr)
	return disable.Value != 0
}

// Span is the values Start, Start+Step and so on that are less than End.
type Span struct {
	Start, End, Step *core.Value
	Less             core.Code // SLt or ULt
}

// cannotWrap reports whether the first value that is not less than end fits the type.
func (r Span) cannotWrap() bool {
	largest := r.End.Type.Mask()
	if r.Less == core.SLt {
		largest >>= 1
	}
	end, endIsConst := r.End.Const()
	step, stepIsConst := r.Step.Const()
	return r.Step.Is(1) || endIsConst && stepIsConst && step-1 <= (largest-end)&r.End.Type.Mask()
}

// counted builds a loop over a span, which ends even where the counter would overflow.
func (l *Lowerer) counted(r Span, init []scalars.List, body func(i *core.Value, carried []scalars.List) []scalars.List) []scalars.List {
	iteration := func(i *core.Value, carried []*core.Value) []*core.Value {
		return l.flatten(body(i, regrouped(carried, init)), init)
	}
	flat, t, before := slices.Concat(init...), r.Start.Type, len(l.Kernel.Memories)
	switch {
	case l.Index == core.Index:
		flat = l.For(r.Less, r.Start, r.End, r.Step, flat, iteration)
		l.Block.Ops[len(l.Block.Ops)-1].Flags = core.NoWrap
	case r.cannotWrap():
		flat = l.For(r.Less, r.Start, r.End, r.Step, flat, iteration)
	case r.Step.IsConst() && !r.Step.Is(0):
		// Loop over the trip count, with the counter as a carried value, so that the loop can still be unrolled.
		last := l.Binary(core.UDiv, l.BinaryInt(core.Sub, l.Binary(core.Sub, r.End, r.Start), 1), r.Step)
		trips := l.Select(l.Binary(r.Less, r.Start, r.End), l.BinaryInt(core.Add, last, 1), l.Zero(t))
		flat = l.For(core.ULt, l.Zero(t), trips, l.Int(t, 1), append(scalars.List{r.Start}, flat...),
			func(_ *core.Value, c []*core.Value) []*core.Value {
				next := iteration(c[0], c[1:])
				return append(scalars.List{l.Binary(core.Add, c[0], r.Step)}, next...)
			})[1:]
	default:
		// Test before each step that it stays below the end, which needs no division.
		flat = l.Loop(append(scalars.List{l.Binary(r.Less, r.Start, r.End), r.Start}, flat...),
			func(c []*core.Value) (*core.Value, []*core.Value) { return c[0], c[2:] },
			func(c []*core.Value) []*core.Value {
				next := iteration(c[1], c[2:])
				room := l.Binary(core.ULt, r.Step, l.Binary(core.Sub, r.End, c[1]))
				return append(scalars.List{room, l.Binary(core.Add, c[1], r.Step)}, next...)
			})
	}
	l.finishLoop(before)
	return regrouped(flat, init)
}

// Nest builds loops over several spans, the first outermost.
func (l *Lowerer) Nest(spans []Span, init []scalars.List, body func(indices []*core.Value, carried []scalars.List) []scalars.List) []scalars.List {
	indices := make([]*core.Value, len(spans))
	var from func(dim int, carried []scalars.List) []scalars.List
	from = func(dim int, carried []scalars.List) []scalars.List {
		if dim == len(spans) {
			return body(indices, carried)
		}
		return l.counted(spans[dim], carried, func(i *core.Value, carried []scalars.List) []scalars.List {
			indices[dim] = i
			return from(dim+1, carried)
		})
	}
	return from(0, init)
}
