package schedule

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// owned marks, beside the dims that a value depends on, one that comes from a cell or an
// accumulator. Only the invocation that stores the point's results has its true value.
const owned dimSet = 1 << 63

// flow is what the values of a nest depend on.
type flow struct {
	depends map[*core.Value]dimSet
	// step has the ops that each step of the reduction repeats, and invariants what they take from outside it.
	step       []*core.Op
	invariants []*core.Value
	// stagedStep has those of them that are left if the reads are staged, and the ops that the stages stand for.
	stagedStep []*core.Op
	// reads are the loads of buffers that are not written.
	reads []*read
	// unknown says that some value is of a loop's making, and yet no accumulator.
	unknown bool
}

// resolve returns the value that a load of a cell gives, or v itself.
func (n *nest) resolve(v *core.Value) *core.Value {
	for n.same[v] != nil {
		v = n.same[v]
	}
	return v
}

// trace fills in the flow, and reports whether every point can be computed from it.
func (n *nest) trace() bool {
	n.depends = map[*core.Value]dimSet{}
	reduced := setOf(n.reduced...)
	for _, a := range n.accumulators {
		n.depends[a.current], n.depends[a.result] = n.parallel|reduced|owned|stepping, n.parallel|owned
	}
	var made []*core.Value
	for _, a := range n.accumulators {
		n.dependsOn(a.init)
		n.findStep(a.next)
		made = append(made, a.next)
	}
	for _, store := range n.trails {
		n.findStep(store.Args[1])
		made = append(made, store.Args[1])
	}
	for _, c := range n.cells {
		n.dependsOn(c.value)
	}
	for _, v := range made {
		n.stagedStep = n.cone(n.stagedStep, v, func(v *core.Value) bool {
			return n.varies(v) && !slices.ContainsFunc(n.reads, func(r *read) bool { return r.ahead == v })
		})
	}
	n.stagedStep = slices.DeleteFunc(n.stagedStep, func(op *core.Op) bool { return !slices.Contains(n.step, op) })
	return !n.unknown && !n.trustsOwned()
}

// stepping marks a value that comes from an accumulator during the reduction, even if that has one step.
const stepping dimSet = 1 << 62

// varies reports whether a value may change from one step of the reduction to the next.
func (n *nest) varies(v *core.Value) bool {
	return n.dependsOn(v)&(setOf(n.reduced...)|stepping) != 0
}

func (n *nest) isOwned(v *core.Value) bool { return n.dependsOn(v)&owned != 0 }

func (n *nest) dependsOn(v *core.Value) dimSet {
	v = n.resolve(v)
	dims, seen := n.depends[v]
	if seen || v.IsConst() {
		return dims
	}
	if f, ok := n.form(v); ok {
		return n.sources(f.uses())
	}
	op := v.Def
	if op == nil || op.Code == core.Loop {
		n.unknown = true
		return 0
	}
	for _, input := range inputsOf(op) {
		dims |= n.dependsOn(input)
	}
	if n.written[op.Mem] {
		dims |= owned
	}
	for _, result := range op.Results {
		n.depends[result] = dims
	}
	n.noteRead(op, op)
	for _, b := range op.Blocks {
		b.Walk(func(inner *core.Op) { n.noteRead(inner, op) })
	}
	return dims
}

// inputsOf returns an op's arguments, and the values that its blocks take from outside.
func inputsOf(op *core.Op) []*core.Value {
	inputs, inside := slices.Clone(op.Args), map[*core.Op]bool{}
	for _, b := range op.Blocks {
		inputs = append(inputs, b.Yield...)
		for _, inner := range b.Ops {
			inputs, inside[inner] = append(inputs, inputsOf(inner)...), true
		}
	}
	return slices.DeleteFunc(inputs, func(v *core.Value) bool { return inside[v.Def] })
}

func (n *nest) findStep(v *core.Value) {
	v = n.resolve(v)
	switch _, isLinear := n.form(v); {
	case isLinear || v.IsConst():
	case !n.varies(v):
		if !slices.Contains(n.invariants, v) {
			n.invariants = append(n.invariants, v)
		}
	case v.Def != nil && !slices.Contains(n.step, v.Def):
		n.step = append(n.step, v.Def)
		for _, input := range inputsOf(v.Def) {
			n.findStep(input)
		}
	}
}

// cone appends to a list the ops that compute a value from linear forms. It goes past those values that it is told to.
func (n *nest) cone(ops []*core.Op, v *core.Value, goesPast func(*core.Value) bool) []*core.Op {
	v = n.resolve(v)
	if _, isLinear := n.form(v); isLinear || v.Def == nil || v.Def.Code == core.Loop || slices.Contains(ops, v.Def) {
		return ops
	}
	if ops = append(ops, v.Def); goesPast(v) {
		for _, input := range inputsOf(v.Def) {
			ops = n.cone(ops, input, goesPast)
		}
	}
	return ops
}

// trustsOwned reports whether a step would be undefined for some owned value. An invocation
// that is past the edge of the space repeats a point within it, but has zeros for those.
func (n *nest) trustsOwned() bool {
	mayFail := func(op *core.Op) bool {
		return op.Code == core.Load || op.Code.Traps() && (!op.Args[1].IsConst() || op.Args[1].Is(^uint64(0)) || op.Code == core.IPowI)
	}
	return n.ownedDecides(n.step, mayFail) || n.ownedDecides(n.step, (*core.Op).MayBeUnspecified) && n.ownedDecides(n.step, (*core.Op).MayBranch)
}

// ownedDecides reports whether an op of some kind takes an owned value, or stands in a branch on one.
func (n *nest) ownedDecides(ops []*core.Op, isOfKind func(*core.Op) bool) bool {
	return slices.ContainsFunc(ops, func(op *core.Op) bool {
		if slices.ContainsFunc(op.Args, n.isOwned) {
			return op.IsOrContains(isOfKind)
		}
		return slices.ContainsFunc(op.Blocks, func(b *core.Block) bool { return n.ownedDecides(b.Ops, isOfKind) })
	})
}

// work returns the instructions in a step of the reduction.
func (n *nest) work() int64 { return workOf(n.step) }

// stagedWork is work where the reads are staged.
func (n *nest) stagedWork() int64 {
	isStaged := func(op *core.Op) bool {
		return slices.ContainsFunc(n.reads, func(r *read) bool { return r.stageable() && r.ahead.Def == op })
	}
	return workOf(slices.DeleteFunc(slices.Clone(n.stagedStep), isStaged))
}

// workOf returns the instructions that some ops become, apart from loads and fused products, and at least 1.
func workOf(ops []*core.Op) int64 {
	work := int64(0)
	for _, op := range ops {
		if fuses := op.Code == core.FMul && op.Flags.Has(core.Contract); op.Code != core.Load && !fuses {
			work += weight(op)
		}
	}
	return max(work, 1)
}

// weight estimates how many instructions an op becomes.
func weight(op *core.Op) int64 {
	const expanded = 16
	switch code := op.Code; {
	case code >= core.Sqrt && code <= core.Erfc, code.Traps(), code == core.FDiv, code == core.FRem, code == core.Pow, code == core.Atan2, code == core.FPowI:
		return expanded
	case isFloatExtremum(code):
		return expanded / 2
	}
	ops := int64(1)
	for _, b := range op.Blocks {
		for _, inner := range b.Ops {
			ops += weight(inner)
		}
	}
	return ops
}
