package spvfront

import (
	"maps"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

func init() { define(evalCall, spv.OpFunctionCall) }

// frame is the state of emitting one call of a function.
type frame struct {
	fn *function
	// values has the results of instructions, and held what the variables hold now. Both retain their registers.
	values, held map[uint32]operand
	// caller is the place of the call, if that is in a source.
	caller diag.Pos
}

// nextBlock is the variable that holds the order of the block which a lane runs next.
const nextBlock = 0

var nextBlockType = &typ{op: spv.OpTypeInt, scalar: value.I64, scalars: 1}

func (t *translator) rebind(in map[uint32]operand, id uint32, o operand) {
	t.Retain(o.regs)
	t.Release(in[id].regs)
	in[id] = o
}

// inline emits a function's body, since that keeps what is known of its arguments. It returns
// what its variables hold at the end, the result among them. The caller has to release those.
func (t *translator) inline(fn *function, args []operand) map[uint32]operand {
	if fn.open {
		t.malformed("%s calls itself", t.nameOf(fn.def.Result))
	}
	outer, now := t.frame, t.current
	t.frame, fn.open = &frame{fn, map[uint32]operand{}, map[uint32]operand{}, diag.Pos{}}, true
	if outer.fn != nil {
		t.caller = t.userPosition()
	}
	for i, param := range fn.params {
		if fn.variables[param.Result] != nil {
			t.rebind(t.held, param.Result, args[i])
		} else {
			t.rebind(t.values, param.Result, args[i])
		}
	}
	t.Nested(func() { t.run(fn.units, blockSet{fn.blocks[0]}, nil) })
	t.releaseAll(t.values)
	held := t.held
	t.frame, fn.open = outer, false
	t.restore(now)
	return held
}

// releaseAll releases registers in a fixed order, so that the same binary always gets the same ones.
func (t *translator) releaseAll(operands map[uint32]operand) {
	for _, id := range slices.Sorted(maps.Keys(operands)) {
		t.Release(operands[id].regs)
	}
}

func evalCall(t *translator) {
	if t.isAssertFailure(t.args[0]) {
		evalAssertFailure(t)
		return
	}
	fn, ids := t.function(t.args[0]), t.args[1:]
	args := make([]operand, len(ids))
	for i, id := range ids {
		if t.module.Definition(id).Type != fn.params[i].Type && (!t.flows.isPointer(id) || !t.flows.isPointer(fn.params[i].Result)) {
			t.malformed("argument %d has the wrong type", i)
		}
		if y := fn.variables[fn.params[i].Result]; y != nil {
			args[i] = t.load(id, y, access{})
		} else if t.modes.byValue[fn.params[i].Result] {
			y := t.pointeeOf(t.typeOf(id))
			own := t.allocate(t.nameOf(fn.params[i].Result), y)
			t.storeTo(own, y, t.loadFrom(t.pointerOf(id), y, access{}), access{})
			args[i] = own.operand()
		} else {
			args[i] = t.operandOf(id)
		}
	}
	held := t.inline(fn, args)
	for i, param := range fn.params {
		if y := fn.variables[param.Result]; y != nil && fn.assigned[param.Result] && !t.modes.byValue[param.Result] {
			t.store(ids[i], y, held[param.Result], access{})
		}
	}
	if t.bound = held[fn.def.Result]; t.bound.regs == nil { // the function never returns a value
		t.result(t.splat(t.resultType(), t.Constant(0))...)
	}
	t.Adopt(t.bound.regs)
	t.releaseAll(held)
}

// run emits units, to which lanes come to run one of the pending blocks. It returns those that are pending
// afterwards. The loop is nil unless they are its body, which lanes then leave as soon as they can.
func (t *translator) run(units []*unit, pending blockSet, loop *openLoop) blockSet {
	for len(units) > 0 {
		u, n := units[0], 1
		waiting := pending.without(u.entries)
		switch {
		case len(waiting) == len(pending):
		case len(waiting) == 0 && u.block != nil:
			t.Scope(func() { pending = t.runBlock(u, loop) })
		case len(waiting) == 0:
			t.Scope(func() { pending = t.runLoop(u, pending) })
		default:
			// One guard serves all the units that the same lanes go through.
			exits := u.exits
			for ; n < len(units) && len(exits.without(units[n].entries)) == 0 && len(waiting.among(units[n].entries)) == 0; n++ {
				exits = units[n].exits
			}
			entering := pending.without(waiting)
			pending = waiting.with(exits...)
			t.Scope(func() { t.guard(units[:n], entering, exits, pending) })
		}
		if units = units[n:]; loop != nil {
			pending = t.leaveLoop(loop, pending)
		}
	}
	return pending
}

// isNext returns whether a lane's next block is among some.
func (t *translator) isNext(blocks blockSet) reg {
	next, found := t.variableRegs(nextBlock)[0], t.Constant(0)
	for i, b := range blocks {
		if is := t.CompareInts(machine.Equal, false, next, t.Constant(int64(b.order))); i == 0 {
			found = is
		} else {
			found = t.Int(machine.OrI, 1, found, is)
		}
	}
	return found
}

func (t *translator) setNext(b *block) {
	t.rebind(t.held, nextBlock, operand{regs: []reg{t.Constant(int64(b.order))}})
}

// guard emits units for the lanes that are entering them.
func (t *translator) guard(units []*unit, entering, exits, pending blockSet) {
	assigned := map[uint32]bool{}
	t.addAssigned(assigned, units)
	t.at(entering[0].label)
	cond := t.isNext(entering)
	t.join(assigned, exits, pending, []func(){func() { t.run(units, entering, nil) }, func() {}}, t.ifOn(cond))
}

// chooser emits a choice among arms that yield registers of some types.
type chooser func(types []*value.Type, arms []func() []reg) []reg

func (t *translator) ifOn(cond reg) chooser {
	return func(types []*value.Type, arms []func() []reg) []reg { return t.If(cond, types, arms[0], arms[1]) }
}

// needed returns, in order, the assigned variables that are live at any of some blocks, and nextBlock if it can vary.
func (t *translator) needed(assigned map[uint32]bool, at, pending blockSet) (variables []uint32) {
	t.Charge(len(assigned) * len(at))
	for id := range assigned {
		if slices.ContainsFunc(at, func(b *block) bool { return b.live[id] }) {
			variables = append(variables, id)
		}
	}
	if len(pending) > 1 {
		variables = append(variables, nextBlock)
	}
	slices.Sort(variables)
	return variables
}

func (t *translator) variableType(id uint32) *typ {
	if id == nextBlock {
		return nextBlockType
	}
	return t.fn.variables[id]
}

// variableRegs returns what some variables hold. One that holds nothing yet is dead for these lanes.
func (t *translator) variableRegs(variables ...uint32) (regs []reg) {
	for _, id := range variables {
		if o, ok := t.held[id]; ok {
			regs = append(regs, t.flat(o)...)
		} else {
			regs = append(regs, t.splat(t.variableType(id), t.Constant(0))...)
		}
	}
	return regs
}

// assign hands registers out to variables, and returns the rest.
func (t *translator) assign(variables []uint32, regs []reg) []reg {
	for _, id := range variables {
		n := t.size(t.variableType(id))
		t.rebind(t.held, id, operand{regs: regs[:n:n]})
		regs = regs[n:]
	}
	return regs
}

// yield returns the function that emits some code and yields variables, and then gives those that it may assign their old values.
func (t *translator) yield(assigned map[uint32]bool, variables []uint32, code func()) func() []reg {
	return func() []reg {
		changed := append(slices.Sorted(maps.Keys(assigned)), nextBlock)
		before := map[uint32]operand{}
		for _, id := range changed {
			if o, ok := t.held[id]; ok {
				t.rebind(before, id, o)
			}
		}
		code()
		regs := t.variableRegs(variables...)
		t.Adopt(regs)
		for _, id := range changed {
			t.Release(t.held[id].regs)
			if delete(t.held, id); before[id].regs != nil {
				t.held[id] = before[id]
			}
		}
		return regs
	}
}

// join emits a choice among arms, and merges the variables that they assign and that are needed at their exits.
func (t *translator) join(assigned map[uint32]bool, exits, pending blockSet, arms []func(), choose chooser) {
	variables, now := t.needed(assigned, exits, pending), t.current
	var types []*value.Type
	for _, id := range variables {
		types = t.scalarTypes(types, t.variableType(id))
	}
	builders := make([]func() []reg, len(arms))
	for i, arm := range arms {
		builders[i] = t.yield(assigned, variables, func() {
			arm()
			t.restore(now)
		})
	}
	if t.assign(variables, choose(types, builders)); len(pending) == 1 {
		t.setNext(pending[0])
	}
}

// runBlock emits a block with its arms, and returns the blocks that lanes go on to.
func (t *translator) runBlock(u *unit, loop *openLoop) blockSet {
	b := u.block
	t.statements(b)
	t.at(b.terminator)
	arms := make([]func(), len(b.successors))
	for i, to := range b.successors {
		arms[i] = func() {
			t.edge(b, to)
			t.run(u.arms[i], blockSet{to}, nil)
		}
	}
	if len(arms) > 1 && t.Profiling() {
		t.CountBranch(t.scalar(0), b.cases)
	}
	switch {
	case len(arms) == 0:
		t.leaveFunction()
	case len(arms) == 1:
		arms[0]()
	case t.op == spv.OpSwitch:
		selector := t.scalar(0)
		t.join(u.assigned, u.exits, u.exits, arms, func(types []*value.Type, arms []func() []reg) []reg {
			return t.Switch(selector, b.cases, len(types), arms)
		})
	case loop != nil && u.arms[0] == nil && u.arms[1] == nil && len(u.exits.among(loop.exits)) == 1:
		out := slices.IndexFunc(b.successors, loop.exits.has)
		t.leave(loop, t.scalar(0), out == 0, u.assigned, arms[out])
		arms[1-out]()
		return blockSet{b.successors[1-out]}
	default:
		t.join(u.assigned, u.exits, u.exits, arms, t.ifOn(t.scalar(0)))
	}
	return u.exits
}

// statements emits all of a block but its terminator.
func (t *translator) statements(b *block) {
	if t.probes[b] == nil {
		t.probes[b] = &machine.Probe{}
	}
	t.Probe(t.probes[b])
	if b.isMerge && t.tracksTangles() {
		t.Reconverge(t.modes.subgroupUniformFlow)
	}
	for _, phi := range b.phis {
		t.rebind(t.values, phi.Result, t.held[phi.Result])
	}
	for _, inst := range b.body {
		if _, isPath := t.fn.paths[inst.Result]; isPath && inst.Op != spv.OpVariable {
			continue
		}
		t.at(inst)
		t.Scope(func() {
			if result := t.evaluate(); inst.Type != 0 {
				t.rebind(t.values, inst.Result, t.relaxed(result))
			}
			t.trace()
			t.issue()
		})
		for _, id := range t.fn.lastUse[inst] {
			t.Release(t.values[id].regs)
			delete(t.values, id)
		}
	}
}

// edge emits a branch from one block to another.
func (t *translator) edge(from, to *block) {
	if len(from.successors) > 1 && t.tracksTangles() {
		t.Diverge(to.order)
	}
	for _, phi := range to.phis {
		t.Charge(len(phi.Words))
		i := slices.Index(phi.Words, from.label.Result)
		if i < 1 || t.module.Definition(phi.Words[i-1]).Type != phi.Type && (!t.flows.isPointer(phi.Result) || !t.flows.isPointer(phi.Words[i-1])) {
			t.malformed("the phi %s has no value of its type for this branch", t.nameOf(phi.Result))
		}
		t.rebind(t.held, phi.Result, t.operandOf(phi.Words[i-1]))
	}
	t.setNext(to)
}

func (t *translator) leaveFunction() {
	switch t.op {
	case spv.OpReturn:
	case spv.OpReturnValue:
		if t.size(t.argType(0)) != t.size(t.typeAt(t.fn.def.Type)) {
			t.malformed("the value is not of the function's type")
		}
		t.rebind(t.held, t.fn.def.Result, t.operandOf(t.args[0]))
	case spv.OpUnreachable:
		t.Unreachable()
	default:
		t.unsupported(t.op.String() + ", which is for other stages")
	}
	t.setNext(t.fn.returned)
}
