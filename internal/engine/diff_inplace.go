package engine

import (
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/mlir"
)

// Bufferization computes a tensor in the buffer of its op's destination. If that is an argument,
// --drop-equivalent-buffer-results leaves the caller to read the result there.

// The destinations of a tensor that are no argument.
const (
	ownBuffer     = -1
	unknownBuffer = -2
)

// deepestCall is how far calls are followed.
const deepestCall = 4

// resultsInPlace returns the argument in which a function computes each of so many tensor results, by their positions.
// It is nil unless just so many have one.
func resultsInPlace(fn *mlir.Op, count int) map[int]int {
	places := map[int]int{}
	for i, t := range fn.FuncType().Results {
		if !t.IsTensor() {
			continue
		}
		switch arg := resultDestination(fn, i, 0); arg {
		case unknownBuffer:
			return nil
		case ownBuffer:
		default:
			places[i] = arg
		}
	}
	if len(places) != count {
		return nil
	}
	return places
}

// resultDestination follows a function's tensor result from destination to destination, and returns the position of the argument where that ends.
func resultDestination(fn *mlir.Op, result, depth int) int {
	if fn.Body() == nil || len(fn.Regions[0].Blocks) > 1 || fn.Body().Terminator().Code != mlir.FuncReturn || depth > deepestCall {
		return unknownBuffer
	}
	v := fn.Body().Terminator().Operands[result]
	for v.Def != nil {
		switch op := v.Def; {
		case op.Code == mlir.FuncCall:
			arg := resultDestination(op.Target(), v.Index, depth+1)
			if arg < 0 {
				return arg
			}
			v = op.Operands[arg]
		case op.Code == mlir.VectorMask:
			v = op.Body().Terminator().Operands[v.Index]
		case op.Code == mlir.TensorCast:
			v = op.Operands[0]
		case op.Code == mlir.TensorInsert || op.Code == mlir.TensorInsertSlice || op.Code == mlir.VectorTransferWrite ||
			op.Code == mlir.BufferizationMaterialize || op.Code == mlir.LinalgPack || op.Code == mlir.LinalgUnpack:
			v = op.Operands[1]
		case op.Code == mlir.SCFFor || op.Code == mlir.SCFForall || op.Code == mlir.AffineFor || strings.HasPrefix(op.Name(), "linalg."):
			v = op.Operands[len(op.Operands)-len(op.Results)+v.Index]
		case op.Code.IsElementwise(): // as --convert-elementwise-to-linalg chooses
			i := slices.IndexFunc(op.Operands, func(operand *mlir.Value) bool { return operand.Type == v.Type })
			if i < 0 {
				return ownBuffer
			}
			v = op.Operands[i]
		case op.Code == mlir.TensorEmpty || op.Code == mlir.BufferizationAllocTensor || op.Code == mlir.ArithConstant:
			return ownBuffer
		default:
			return unknownBuffer
		}
	}
	if i := slices.Index(fn.Params(), v); i >= 0 {
		return i
	}
	return unknownBuffer
}
