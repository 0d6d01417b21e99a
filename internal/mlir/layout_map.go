package mlir

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
)

// A layout that is not strided maps an element's indices to those of a row-major array, the memref's storage.

// LayoutMap returns the layout of a memref that is not strided, and nil for any other type.
func (t *Type) LayoutMap() *AffineMap {
	if m, ok := t.Layout.(*AffineMap); ok {
		if _, strided := m.strided(); !strided {
			return m
		}
	}
	return nil
}

// Storage returns the row-major memref that a LayoutMap indexes, as --normalize-memrefs would
// make it. Any other type is its own storage.
func (t *Type) Storage() *Type {
	m := t.LayoutMap()
	if m == nil {
		return t
	}
	shape := make([]int64, len(m.Results))
	for i, e := range m.Results {
		if _, high := e.extremes(t.Shape); t.NumElements() > 0 {
			shape[i] = int64(min(max(high+1, 0), 1<<62))
		}
	}
	return MemRefType(shape, t.Elem, nil, t.Space)
}

// extremes bounds an expression whose dimensions lie within a shape. Floats stand for the
// integers so that nothing wraps. The bounds are NaN if it divides by other than a positive constant.
func (e *AffineExpr) extremes(shape []int64) (low, high float64) {
	switch e.Kind {
	case ExprConst:
		return float64(e.Value), float64(e.Value)
	case ExprDim:
		return 0, float64(shape[e.Value] - 1)
	}
	low, high = e.LHS.extremes(shape)
	least, n := e.RHS.extremes(shape)
	switch {
	case e.Kind == ExprAdd:
		return low + least, high + n
	case e.Kind == ExprMul:
		return min(low*least, low*n, high*least, high*n), max(low*least, low*n, high*least, high*n)
	case least != n || n <= 0 || math.IsNaN(high):
		return math.NaN(), math.NaN()
	case e.Kind == ExprFloorDiv:
		return math.Floor(low / n), math.Floor(high / n)
	case e.Kind == ExprCeilDiv:
		return math.Ceil(low / n), math.Ceil(high / n)
	}
	return 0, n - 1
}

// checkLayoutMap refuses a layout whose storage has no fixed size within the limits.
func checkLayoutMap(pos diag.Pos, t *Type) {
	m := t.LayoutMap()
	if m == nil {
		return
	}
	if !t.HasStaticShape() || m.NumSymbols > 0 {
		panic(inputError(pos, "a layout that is not strided needs a static shape and no symbols").Hint("mlir-opt %s removes such layouts",
			diag.ToolFlags("--normalize-memrefs")))
	}
	elements := float64(t.Elem.NumElements())
	for _, e := range m.Results {
		_, high := e.extremes(t.Shape)
		elements *= max(high+1, 1)
	}
	if math.IsNaN(elements) {
		panic(inputError(pos, "a layout can divide only by positive constants"))
	}
	if elements > MaxElements || len(m.Results) > MaxRank {
		panic(inputError(pos, "this layout passes the limit of %d elements or %d dimensions", int64(MaxElements), MaxRank))
	}
}

// takesLayoutMaps lists the ops that reach a memref's elements by their indices alone, or not at all, as linalg's structured ops do too.
// Terminators and ops with results from their regions only pass a memref on.
var takesLayoutMaps = []Code{
	FuncCall, FuncCallIndirect, ArithSelect, UBPoison, SCFFor, SCFWhile, SCFIf, SCFIndexSwitch, SCFExecuteRegion, SCFParallel,
	AffineFor, AffineIf, AffineLoad, AffineStore, AffineVectorLoad, AffineVectorStore, AffinePrefetch,
	MemRefAlloc, MemRefAlloca, MemRefAllocaScope, MemRefDealloc, MemRefLoad, MemRefStore, MemRefCopy, MemRefDim, MemRefRank, MemRefPrefetch,
	MemRefAssumeAlignment, MemRefDistinctObjects, MemRefAtomicRMW, MemRefGenericAtomicRMW, MemRefExtractAlignedPointerAsIndex,
	MemRefGetGlobal, MemRefMemorySpaceCast, VectorLoad, VectorStore, VectorMaskedLoad, VectorMaskedStore,
	VectorTransferRead, VectorTransferWrite, GPULaunchFunc, GPUAlloc, GPUDealloc, GPUMemcpy, GPUMemset,
}

// checkStrided refuses a layout that is not strided where an op needs strides.
func (c *checker) checkStrided() {
	for _, values := range [...][]*Value{c.Operands, c.Results} {
		for _, v := range values {
			if v.Type.LayoutMap() != nil && !c.Code.IsTerminator() && !c.Code.IsStructured() && !slices.Contains(takesLayoutMaps, c.Code) {
				panic(c.errorf("needs a strided layout, but has %s", v.Type).Hint("copy it to a memref with no layout first"))
			}
		}
	}
}
