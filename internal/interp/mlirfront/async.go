package mlirfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
)

// The async dialect. A token is one register, and an !async.value is a token followed by the value.

func init() {
	define(evalExecute, mlir.AsyncExecute)
	define(func(t *translator, op *mlir.Op) {
		regs := t.operand(0)
		t.await(op, regs[0])
		t.result(t.ValueOf(regs[0], regs[1:])...)
	}, mlir.AsyncAwait)
	define(func(t *translator, _ *mlir.Op) { t.result(t.NewGroup(t.scalarOperand(0))) }, mlir.AsyncCreateGroup, mlir.AsyncRuntimeCreateGroup)
	define(func(t *translator, _ *mlir.Op) { t.result(t.AddToGroup(t.scalarOperand(1), t.scalarOperand(0))) }, mlir.AsyncAddToGroup, mlir.AsyncRuntimeAddToGroup)
	define(func(t *translator, op *mlir.Op) { t.await(op, t.GroupToken(t.scalarOperand(0))) }, mlir.AsyncAwaitAll)
	define(func(t *translator, op *mlir.Op) {
		callee := op.Target()
		if callee.Body() == nil {
			t.Refuse("@%s is an async.func that is only declared", callee.SymName())
		}
		var values []machine.Reg
		token := t.Coroutine(func() {
			t.Holding(t.liveTensors(), func() { values = t.Call(t.function(callee), t.regsOf(op.Operands...)) })
		})
		t.futures(token, values)
	}, mlir.AsyncCall)
}

// await waits for a token. In an async.func's own body that lets the caller go on.
func (t *translator) await(op *mlir.Op, token machine.Reg) {
	if op.Enclosing(mlir.AsyncExecute, mlir.AsyncFunc, mlir.FuncFunc).Code == mlir.AsyncFunc {
		t.Suspend(token)
	} else {
		t.Wait([]machine.Reg{token})
	}
	t.RequireSuccess(token, canFailTask(op))
}

// canFailTask reports whether an op stands directly in the one block of a task's body.
func canFailTask(op *mlir.Op) bool {
	region := op.Block.Region
	return (region.Op.Code == mlir.AsyncExecute || region.Op.Code == mlir.AsyncFunc) && len(region.Blocks) == 1
}

// tokenOf returns the token of an op's operand, which may be a value or a group.
func (t *translator) tokenOf(op *mlir.Op) machine.Reg {
	if op.Operands[0].Type == mlir.TaskGroup {
		return t.GroupToken(t.scalarOperand(0))
	}
	return t.operand(0)[0]
}

func evalExecute(t *translator, op *mlir.Op) {
	var after, args, values []machine.Reg
	for i := range op.Operands {
		after = append(after, t.scalarOperand(i))
	}
	types := mlir.Awaited(mlir.TypesOf(op.Results)...)
	n, body := t.sizeOfTypes(types...), func() []machine.Reg {
		for i, token := range after {
			t.RequireSuccess(token, true)
			args = append(args, t.ValueOf(token, t.operand(i)[1:])...)
		}
		return t.region(op.Regions[0], args, types)
	}
	token := t.Async(after, func() {
		values = t.AllocaScope(n, func() []machine.Reg { return t.TaskBody(n, body) })
	})
	t.futures(token, values)
}

// futures binds the current op's results, which are all ready with one token.
func (t *translator) futures(token machine.Reg, values []machine.Reg) {
	var regs []machine.Reg
	for _, result := range t.op.Results {
		n := t.size(result.Type) - 1
		regs, values = slices.Concat(regs, []machine.Reg{token}, values[:n]), values[n:]
	}
	t.result(regs...)
}

// returnedTypes returns the types of what a function's body returns.
func returnedTypes(fn *mlir.Op) []*mlir.Type {
	if fn.Code == mlir.AsyncFunc {
		return mlir.Awaited(fn.FuncType().Results...)
	}
	return fn.FuncType().Results
}
