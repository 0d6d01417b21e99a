package engine

import (
	"math"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/reference"
)

// loopMargin allows for what a driver counts and the reference does not: loops
// of emulated ops, and the iterations of neighbouring invocations.
const loopMargin = 8

// explainMismatch names the driver's loop limit where it may have changed the results.
func (l *launcher) explainMismatch(record *Launch, expected *reference.Result) {
	limit := l.info.LoopLimit
	record.Iterations = expected.MaxIterations
	record.LoopsCut = limit != 0 && record.Failed() && expected.MaxIterations > limit/loopMargin
	if record.LoopsCut || limit != 0 && expected.MaxIterations > limit {
		l.report.note(diag.Errorf(record.Kernel.Pos, diag.Remark,
			"lavapipe silently ends a kernel's loops after %d iterations in all, and an invocation of this one runs %d", limit, expected.MaxIterations).
			Hint("run it on a GPU, or spread the work over more invocations"))
	}
}

// warnOfLoopLimit does the same for a kernel that ran unchecked.
func (l *launcher) warnOfLoopLimit(kernel *mlir.Op) {
	state := l.kernels[kernel]
	if limit := l.info.LoopLimit; limit != 0 && !state.loopsJudged && mostIterations(kernel, map[*mlir.Op]float64{}) > float64(limit) {
		l.report.note(diag.Errorf(kernel.Pos, diag.Remark,
			"lavapipe silently ends a kernel's loops after %d iterations in all, and with --check off nothing tells whether this one runs more", limit))
	}
	state.loopsJudged = true
}

// mostIterations bounds the loop iterations in an op; it is infinite unless the source shows them.
func mostIterations(op *mlir.Op, functions map[*mlir.Op]float64) (total float64) {
	if op.Code == mlir.FuncCall {
		callee := op.Target()
		if _, known := functions[callee]; !known {
			functions[callee] = math.Inf(1) // while it is being counted
			functions[callee] = mostIterations(callee, functions)
		}
		return functions[callee]
	}
	for _, successor := range op.Successors {
		if successor.Index <= op.Block.Index {
			return math.Inf(1)
		}
	}
	for _, region := range op.Regions {
		for _, block := range region.Blocks {
			for _, inner := range block.Ops {
				total += mostIterations(inner, functions)
			}
		}
	}
	switch op.Code {
	case mlir.SCFFor:
		low, lowKnown := op.Operands[0].ConstantInt()
		high, highKnown := op.Operands[1].ConstantInt()
		if step, _ := op.Operands[2].ConstantInt(); lowKnown && highKnown && step > 0 {
			return max(math.Ceil((float64(high)-float64(low))/float64(step)), 1) * (total + 1)
		}
		return math.Inf(1)
	case mlir.SCFWhile, mlir.AffineFor:
		return math.Inf(1)
	}
	return total
}
