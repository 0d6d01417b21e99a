package mlirfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	define(func(t *translator, op *mlir.Op) {
		if o := libmOp(op.Target()); o != nil && t.launch == nil {
			t.floatElementwise(o, scalarOf(op.Result().Type))
			return
		}
		t.calls[t.site(op)] = op
		t.Holding(t.liveTensors(), func() { t.result(t.Call(t.function(op.Target()), t.regsOf(op.Operands...))...) })
	}, mlir.FuncCall)
	define(func(t *translator, op *mlir.Op) {
		t.calls[t.site(op)] = op
		t.Holding(t.liveTensors(), func() { t.result(t.CallIndirect(t.scalarOperand(0), t.regsOf(op.Operands[1:]...), t.resultSize())...) })
	}, mlir.FuncCallIndirect)
	define(func(t *translator, op *mlir.Op) { t.result(t.FuncPointer(t.function(op.Target()))) }, mlir.FuncConstant)
}

// function returns the machine's function for a func.func or a gpu.func.
func (t *translator) function(op *mlir.Op) *machine.Func {
	if fn := t.functions[op]; fn != nil {
		return fn
	}
	typ := op.FuncType()
	fn := &machine.Func{Name: "@" + op.SymName(), Params: t.sizeOfTypes(typ.Inputs...), Results: t.sizeOfTypes(returnedTypes(op)...)}
	switch {
	case op.Body() == nil:
		fn.External = t.external(op)
	case op.Code == mlir.AsyncFunc:
		fn.Build = func(params []machine.Reg) []machine.Reg {
			return t.TaskBody(fn.Results, func() []machine.Reg { return t.body(op, params) })
		}
	default:
		fn.Build = func(params []machine.Reg) []machine.Reg { return t.body(op, params) }
	}
	t.functions[op] = fn
	return fn
}

// body translates a function with the given arguments, and returns the registers of its results.
func (t *translator) body(fn *mlir.Op, args []machine.Reg) []machine.Reg {
	const bytesPerValue = 160
	t.Reserve("the reference's form of the code", int64(fn.NumValues)*bytesPerValue)
	outerOp, outerFrame := t.op, t.frame
	t.at(fn)
	t.frame = newFrame(fn)
	if fn.Code == mlir.GPUFunc {
		args = slices.Concat(args, t.attributions(fn))
	}
	var results []machine.Reg
	if run := func() { results = t.region(fn.Regions[0], args, returnedTypes(fn)) }; isCoroutine(fn) {
		t.Coroutine(run)
	} else {
		run()
	}
	t.at(outerOp)
	t.frame = outerFrame
	return results
}
