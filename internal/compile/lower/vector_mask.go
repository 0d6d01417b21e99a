package lower

import (
	"strings"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/lower/scalars"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	register(map[mlir.Code]rule{mlir.VectorMask: (*lowerer).vectorMask})
}

// vectorMask lowers the one op inside a vector.mask, leaving out the elements whose mask bit is clear.
func (l *lowerer) vectorMask(op *mlir.Op) {
	mask := l.Get(op.Operand("mask"))
	if inner := op.Masked(); inner != nil {
		l.At(inner)
		l.underMask(inner, mask)
	}
	results := l.GetAll(op.Body().Terminator().Operands)
	if passthru := op.Operand("passthru"); passthru != nil {
		each := passthru.Type.Scalar().Words()
		results[0] = scalars.Generate(len(results[0]), func(i int) *core.Value { return l.Select(mask[i/each], results[0][i], l.Get(passthru)[i]) })
	}
	l.Set(op, results...)
}

func (l *lowerer) underMask(op *mlir.Op, mask scalars.List) {
	if reduce := wideReductions[op.Code]; reduce != nil && op.WideType() != nil {
		l.reduceWide(op, mask, reduce)
		return
	}
	switch op.Code {
	case mlir.VectorReduction:
		l.reduction(op, l.maskedTerms(op, mask))
	case mlir.VectorMultiReduction:
		l.multiReduction(op, l.maskedTerms(op, mask))
	case mlir.VectorContract:
		l.contract(op, mask)
	case mlir.VectorOuterProduct:
		l.outerProduct(op, mask)
	default:
		l.memory.UnderMask(op, mask)
	}
}

// maskedTerms returns the source of a reduction with the neutral element in place of each masked-off term.
func (l *lowerer) maskedTerms(reduction *mlir.Op, mask scalars.List) scalars.List {
	source := l.Get(reduction.Operands[0])
	neutral := l.neutralElement(reduction.Enum("kind"), source[0].Type)
	return scalars.Generate(len(source), func(i int) *core.Value { return l.Select(mask[i], source[i], neutral) })
}

// neutralElement returns the value that leaves a reduction of that kind unchanged.
func (l *lowerer) neutralElement(kind string, t core.Type) *core.Value {
	if t == core.Index && strings.HasSuffix(kind, "si") {
		l.IndexWidth()
	}
	return l.Identity(l.Combiner(kind, t), t)
}

// ifEnabled returns updated where bit i of a mask is set, and else old. A nil mask has every bit set.
func (l *lowerer) ifEnabled(mask scalars.List, i int, updated, old *core.Value) *core.Value {
	if mask == nil {
		return updated
	}
	return l.Select(mask[i], updated, old)
}
