package mlirfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	define(func(t *translator, _ *mlir.Op) { t.conditional(t.scalarOperand(0)) }, mlir.SCFIf)
	define(evalFor, mlir.SCFFor)
	define(evalWhile, mlir.SCFWhile)
	define(evalIndexSwitch, mlir.SCFIndexSwitch)
	define(func(t *translator, op *mlir.Op) {
		t.Nested(func() { t.result(t.arm(op.Regions[0])()...) })
	}, mlir.SCFExecuteRegion)
}

// region translates a region whose arguments are in the given registers, and
// returns the registers of what it yields.
func (t *translator) region(r *mlir.Region, args []machine.Reg, results []*mlir.Type) []machine.Reg {
	entry := r.Entry()
	if entry == nil {
		return nil
	}
	t.bind(entry.Args, args...)
	if len(args) > 0 {
		t.traceValues(r.Op.Pos, r.Op.Name()+" with", entry.Args)
	}
	if len(r.Blocks) > 1 || entry.Terminator().Code == mlir.UBUnreachable {
		return t.graph(r, results)
	}
	t.statements(entry)
	return t.regsOf(entry.Terminator().Operands...)
}

// caseTable maps the values of a switch to their arms, from 1.
func (t *translator) caseTable(values []int64, bits uint) map[int64]int64 {
	table := map[int64]int64{}
	for i, n := range slices.Backward(values) {
		table[int64(t.fit(uint64(n), bits))] = int64(i + 1)
	}
	return table
}

func evalFor(t *translator, op *mlir.Op) {
	span := machine.Range{
		From: t.scalarOperand(0), To: t.scalarOperand(1), By: t.scalarOperand(2),
		Bits: t.bits(op.Operands[0].Type), Unsigned: op.BoolAttr("unsignedCmp"),
	}
	t.carryingLoop(span, op.Operands[3:])
}

// carryingLoop translates scf.for or affine.for.
func (t *translator) carryingLoop(span machine.Range, inits []*mlir.Value) {
	types := mlir.TypesOf(inits)
	carried := t.tempsFor(types...)
	t.Move(carried, t.regsOf(inits...))
	t.For(span, carried, func(counter machine.Reg) {
		t.Move(carried, t.region(t.op.Regions[0], append([]machine.Reg{counter}, carried...), types))
	})
	t.result(carried...)
}

// arm returns the function that translates a region which yields the current op's results.
func (t *translator) arm(r *mlir.Region) func() []machine.Reg {
	return func() []machine.Reg { return t.region(r, nil, mlir.TypesOf(t.op.Results)) }
}

// conditional translates scf.if or affine.if.
func (t *translator) conditional(cond machine.Reg) {
	t.result(t.If(cond, t.scalarTypes(t.op.Results), t.arm(t.op.Regions[0]), t.arm(t.op.Regions[1]))...)
}

func evalIndexSwitch(t *translator, op *mlir.Op) {
	var arms []func() []machine.Reg // the default comes first
	for _, r := range op.Regions {
		arms = append(arms, t.arm(r))
	}
	t.result(t.Switch(t.scalarOperand(0), t.caseTable(op.IntsAttr("cases"), t.indexBits), t.resultSize(), arms)...)
}

func evalWhile(t *translator, op *mlir.Op) {
	passed := append([]*mlir.Type{mlir.I1}, mlir.TypesOf(op.Results)...)
	before := func(args []machine.Reg) []machine.Reg { return t.region(op.Regions[0], args, passed) }
	after := func(args []machine.Reg) []machine.Reg {
		return t.region(op.Regions[1], args, mlir.TypesOf(op.Operands))
	}
	t.result(t.While(t.regsOf(op.Operands...), t.resultSize(), before, after)...)
}

// graph translates a region of several blocks whose entry has its arguments bound.
func (t *translator) graph(r *mlir.Region, results []*mlir.Type) []machine.Reg {
	blocks := make([]machine.Block, len(r.Blocks))
	for i, block := range r.Blocks {
		blocks[i] = machine.Block{Terminator: t.site(block.Terminator()), Build: func(params []machine.Reg) machine.Exit {
			if i > 0 {
				t.bind(block.Args, params...)
			}
			t.statements(block)
			return t.exit(block.Terminator())
		}}
		if i > 0 {
			blocks[i].Params = t.sizeOfTypes(mlir.TypesOf(block.Args)...)
		}
		for _, next := range t.successorsOf(block.Terminator()) {
			blocks[i].Successors = append(blocks[i].Successors, next.Index)
		}
	}
	return t.Graph(blocks, t.sizeOfTypes(results...))
}

// exit describes the op that ends a block of a graph.
func (t *translator) exit(op *mlir.Op) (exit machine.Exit) {
	for i := range t.successorsOf(op) {
		exit.Args = append(exit.Args, t.regsOf(op.SuccessorOperands(i)...))
	}
	switch op.Code {
	case mlir.CFBr, mlir.AsyncCoroSuspend:
	case mlir.CFCondBr:
		exit.Selector = t.regsOf(op.Operands[0])[0]
	case mlir.CFSwitch:
		exit.Selector, exit.Cases = t.regsOf(op.Operands[0])[0], t.caseTable(op.IntsAttr("case_values"), t.bits(op.Operands[0].Type))
	case mlir.UBUnreachable:
		exit.Unreachable = true
	default:
		exit.Results = t.regsOf(op.Operands...)
	}
	return exit
}
