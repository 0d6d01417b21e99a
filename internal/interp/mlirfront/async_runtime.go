package mlirfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
)

// async.runtime and async.coro. A coroutine runs to its end as it starts, like any task: where it
// suspends it is resumed at once, and what it does from then on is no longer ordered against its caller.

// workerThreads is what a program is told, so that it splits its work in the same way on every machine.
const workerThreads = 4

func init() {
	define(func(t *translator, op *mlir.Op) { t.Wait([]machine.Reg{t.tokenOf(op)}) }, mlir.AsyncRuntimeAwait)
	define(func(t *translator, op *mlir.Op) { t.result(t.HasFailed(t.tokenOf(op))) }, mlir.AsyncRuntimeIsError)
	define(func(t *translator, _ *mlir.Op) { t.result(t.Constant(workerThreads)) }, mlir.AsyncRuntimeNumWorkerThreads)
	define(func(t *translator, op *mlir.Op) { t.CountReferences(t.scalarOperand(0), op.IntAttr("count")) }, mlir.AsyncRuntimeAddRef)
	define(func(t *translator, op *mlir.Op) { t.CountReferences(t.scalarOperand(0), -op.IntAttr("count")) }, mlir.AsyncRuntimeDropRef)
	define(func(t *translator, op *mlir.Op) {
		if memPlace(op.Result().Type) >= 0 {
			t.Refuse("%s cannot make a value for a tensor; bufferize the program first", op.Name())
		}
		t.result(append([]machine.Reg{t.NewCell()}, t.constantList(make([]int64, t.resultSize()-1))...)...)
	}, mlir.AsyncRuntimeCreate)
	define(func(t *translator, op *mlir.Op) {
		t.SetCell(t.scalarOperand(0), op.Code == mlir.AsyncRuntimeSetError)
	}, mlir.AsyncRuntimeSetAvailable, mlir.AsyncRuntimeSetError)
	define(func(t *translator, _ *mlir.Op) { t.StoreCell(t.scalarOperand(1), t.operand(0)) }, mlir.AsyncRuntimeStore)
	define(func(t *translator, _ *mlir.Op) { t.result(t.ValueOf(t.scalarOperand(0), t.operand(0)[1:])...) }, mlir.AsyncRuntimeLoad)
	define(evalResume, mlir.AsyncRuntimeResume, mlir.AsyncRuntimeAwaitAndResume)
	define(func(t *translator, _ *mlir.Op) { t.result(t.Constant(0)) }, mlir.AsyncCoroID, mlir.AsyncCoroBegin, mlir.AsyncCoroSave)
	define(func(*translator, *mlir.Op) {}, mlir.AsyncCoroFree, mlir.AsyncCoroEnd)
}

// isCoroutine reports whether a function may suspend itself with async.coro.suspend.
func isCoroutine(fn *mlir.Op) bool {
	return slices.ContainsFunc(fn.Body().Ops, func(op *mlir.Op) bool { return op.Code == mlir.AsyncCoroBegin })
}

func evalResume(t *translator, op *mlir.Op) {
	handle := op.Operand("handle").Def
	if handle == nil || handle.Code != mlir.AsyncCoroBegin || handle.Block != handle.Enclosing(mlir.FuncFunc, mlir.AsyncFunc).Body() ||
		op.Block.Terminator().Code != mlir.AsyncCoroSuspend || op.Block.Region != handle.Block.Region {
		t.Refuse("%s is supported only for the coroutine that it is in, ahead of its async.coro.suspend", op.Name())
	}
	if op.Code == mlir.AsyncRuntimeResume {
		t.Suspend()
	} else {
		t.Suspend(t.tokenOf(op))
	}
}

// successorsOf returns the blocks that a terminator may go to. A coroutine is always resumed.
func (t *translator) successorsOf(op *mlir.Op) []*mlir.Block {
	if op.Code != mlir.AsyncCoroSuspend {
		return op.Successors
	}
	if !slices.ContainsFunc(op.Block.Ops, func(op *mlir.Op) bool {
		return op.Code == mlir.AsyncRuntimeResume || op.Code == mlir.AsyncRuntimeAwaitAndResume
	}) {
		t.Fail(diag.Errorf(op.Pos, diag.Input, "%s is supported only after an op in its block that resumes the coroutine", op.Name()))
	}
	return op.Successors[1:2]
}
