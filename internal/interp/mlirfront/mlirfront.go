// Package mlirfront is the machine's front end for MLIR, and with it the
// reference that devices are checked against. It binds MLIR values to the
// machine's registers, has one evaluator for each op, and runs host functions.
//
// It interprets a module as written, and shares no folding, rounding or
// rewriting with the compiler. The checks themselves are the machine's.
package mlirfront

import (
	"context"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/value"
)

// MaxCallDepth bounds how deeply calls are followed, in a run and in an analysis.
const MaxCallDepth = machine.MaxCallDepth

// Options adjust a run. MLIR adds none to the machine's.
type Options = machine.Options

// Launch is one dispatch of a kernel.
type Launch struct {
	Kernel      *mlir.Op
	Grid, Block [3]int
	// DynamicShared is the size of gpu.dynamic_shared_memory in bytes.
	DynamicShared int
	Args          []value.Value
	// Globals holds the contents of mutable memref.globals. One that is
	// missing starts from its initial value.
	Globals map[*mlir.Op]*value.Buffer
}

var hints = machine.Hints{
	OutOfBounds:          "guard the access with scf.if, or fit the grid and the block to the data",
	RaceInWorkgroup:      "put a gpu.barrier between the two, or make both atomic",
	RaceAcrossWorkgroups: "no barrier orders two workgroups: give each its own elements, use atomics, or use two launches",
	LaterWorkgroup:       "wait only for workgroups with lower ids, let the last one to arrive do the rest, or use two launches",
	RaceInLoop:           "a loop that carries a dependence has to be sequential; a sum can be a reduction of the loop, or an atomic",
	RaceOnHost:           "pass the async op's token to the later op, or to a gpu.wait or an async.await before it",
	Deadlock:             diag.Textf("see that locks and flags start at the right value%s, and that every path releases them", diag.Optional(" (%s)", diag.Flag("--arg"))),
	LockstepWait:         "do the locked work and the release inside the loop that takes the lock, or let one lane of each subgroup take it",
	Divergence:           "move it out of the branch or the loop that only some invocations take",
	VaryingSize:          "allocate the largest size and take a memref.subview",
	TooManyRecords:       "print from fewer invocations, with scf.if",
	Recursion:            "look for a recursion that does not end, or write it as a loop",
}

// Run interprets a launch, and leaves in its buffers what a device should.
// Faults of the kernel are no error: they are the result's findings.
func Run(ctx context.Context, l Launch, o Options) (*machine.Result, error) {
	if err := checkArguments(l.Kernel, l.Args); err != nil {
		return nil, err
	}
	t := newTranslator(&l)
	result, err := machine.Run(ctx, t.program(l.Kernel, func() { t.body(l.Kernel, t.arguments()) }), l.Grid, l.Block, o)
	if err == nil {
		result.Executed = t.coverage.executed(l.Kernel)
	}
	return result, err
}

// arguments returns the registers of the kernel's arguments.
func (t *translator) arguments() []machine.Reg {
	var ids []machine.Reg
	use := new(usages).of(t.launch.Kernel, 0)
	for i, param := range t.launch.Kernel.Params() {
		arg := t.launch.Args[i]
		switch {
		case param.Type.Kind == mlir.KindMMAMatrix:
			ids = append(ids, t.ConstantMatrix(int(param.Type.NumElements()), scalarOf(param.Type), arg.View.Buffer.Data)...)
		case arg.View != nil:
			mem, _ := t.Known(t.placeAt(mlirvalue.Address(t.launch.Args, i), t.Buffer(arg.View.Buffer, machine.BufferUse{
				Name: valueName(param), Elem: arg.View.Elem, Reads: use.reads[i], Writes: use.writes[i], Untyped: param.Type.Kind == mlir.KindPointer,
			})))
			for _, size := range arg.View.Sizes {
				if value.SignExtend(uint64(size), int(t.indexBits)) != size {
					t.Refuse("%s has a size of %d, too large for an index of %d bits; use %s", valueName(param), size, t.indexBits, diag.Flag("--index-bits", 64))
				}
			}
			ids = append(ids, t.constantList(viewWords(arg.View, mem, param.Type))...)
		default:
			for j, bits := range arg.Bits {
				ids = append(ids, t.Argument(t.literal(leaf(param.Type), bits), arg.Shadow, j))
			}
		}
	}
	return ids
}

// checkArguments refuses arguments that do not fit a function.
func checkArguments(fn *mlir.Op, args []value.Value) error {
	if fn.Body() == nil {
		return diag.Errorf(fn.Pos, diag.Input, "@%s has no body", fn.SymName())
	}
	return checkValues(fn, "argument", args, fn.FuncType().Inputs)
}

func checkValues(op *mlir.Op, what string, values []value.Value, types []*mlir.Type) error {
	if len(values) != len(types) {
		return diag.Errorf(op.Pos, diag.Input, "%s has %d %ss, but was given %d", op.Name(), len(types), what, len(values))
	}
	for i, typ := range types {
		v := values[i]
		ok := v.View != nil
		switch typ.Kind {
		case mlir.KindMemRef, mlir.KindTensor:
			ok = ok && len(v.View.Sizes) == typ.Storage().Rank() && len(v.View.Strides) == len(v.View.Sizes)
		case mlir.KindMMAMatrix:
			ok = ok && len(v.View.Buffer.Data) >= int(typ.NumElements())*elemSize(typ.Elem)
		case mlir.KindUnrankedMemRef, mlir.KindUnrankedTensor, mlir.KindPointer:
		default:
			ok = len(v.Bits) == scalarCount(typ)
		}
		if !ok {
			return diag.Errorf(op.Pos, diag.Input, "%s %d is not a value of type %s", what, i, typ)
		}
	}
	return nil
}
