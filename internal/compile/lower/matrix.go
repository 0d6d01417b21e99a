package lower

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	register(map[mlir.Code]rule{
		mlir.GPUSubgroupMMALoadMatrix:         (*lowerer).loadMatrixOp,
		mlir.GPUSubgroupMMAStoreMatrix:        (*lowerer).storeMatrixOp,
		mlir.GPUSubgroupMMACompute:            (*lowerer).multiplyMatrices,
		mlir.GPUSubgroupMMAConstantMatrix:     (*lowerer).constantMatrix,
		mlir.GPUSubgroupMMAElementwise:        (*lowerer).mapMatrices,
		mlir.GPUSubgroupMMAExtractThreadLocal: (*lowerer).extractFromMatrix,
		mlir.GPUSubgroupMMAInsertThreadLocal:  (*lowerer).insertIntoMatrix,
	})
}

// matrixPlace is where a matrix lies, counted in its elements.
type matrixPlace struct {
	which, start, stride *core.Value
	flags                core.Flags
}

// placeOfMatrix reads the operands of a load or store from its memref on.
func (l *lowerer) placeOfMatrix(op *mlir.Op, t core.Type, operands []*mlir.Value) matrixPlace {
	m := l.memref(operands[0])
	if stored := l.storedType(m); stored.Bits != t.Bits {
		refuse(l.errorf("%s cannot move a matrix of %s through a memref of %s", op.Name(), t.Elem(), m.elem))
	}
	place := matrixPlace{
		which:  m.which,
		start:  l.address(m, l.scalars(operands[1:])),
		stride: l.toScalars(m, l.indexConst(op.IntAttr("leadDimension"))),
	}
	if op.BoolAttr("transpose") {
		place.flags = core.ColumnMajor
	}
	return place
}

func (l *lowerer) loadMatrix(t core.Type, at matrixPlace) value {
	return l.reading(at.which, func(m *core.Memory) value {
		return value{l.Append(&core.Op{Code: core.MatrixLoad, Mem: m, Flags: at.flags, Args: value{at.start, at.stride}}, t).Result()}
	})
}

func (l *lowerer) loadMatrixOp(op *mlir.Op) {
	t := l.matrixType(op.Result().Type)
	l.set(op, l.loadMatrix(t, l.placeOfMatrix(op, t, op.Operands)))
}

func (l *lowerer) storeMatrixOp(op *mlir.Op) {
	matrix := l.scalar(op.Operands[0])
	at := l.placeOfMatrix(op, matrix.Type, op.Operands[1:])
	l.writing(at.which, func(m *core.Memory) value {
		l.Append(&core.Op{Code: core.MatrixStore, Mem: m, Flags: at.flags, Args: value{at.start, at.stride, matrix}})
		return nil
	})
}

// multiplyMatrices ignores a_transpose and b_transpose, which only repeat how the operands were loaded.
func (l *lowerer) multiplyMatrices(op *mlir.Op) {
	product := &core.Op{Code: core.MatrixMulAdd, Args: l.scalars(op.Operands)}
	for i, signed := range []core.Flags{core.SignedA, core.SignedB} {
		if elem := op.Operands[i].Type.Elem; elem.IsInt() && elem.Sign != mlir.Unsigned {
			product.Flags |= signed
		}
	}
	l.setScalars(op, l.Append(product, product.Args[2].Type).Result())
}

func (l *lowerer) constantMatrix(op *mlir.Op) {
	l.setScalars(op, l.Emit(core.MatrixSplat, l.matrixType(op.Result().Type), l.scalar(op.Operands[0])))
}

// matrixOps gives the operand count of each elementwise op, and whether it takes floats.
var matrixOps = map[string]struct {
	code     core.Code
	operands int
	float    bool
}{
	"addf": {core.FAdd, 2, true}, "subf": {core.FSub, 2, true}, "mulf": {core.FMul, 2, true}, "divf": {core.FDiv, 2, true},
	"maxf": {core.Maximum, 2, true}, "minf": {core.Minimum, 2, true},
	"negatef": {core.FNeg, 1, true}, "extf": {core.FConvert, 1, true}, "truncf": {core.FConvert, 1, true},
	"addi": {core.Add, 2, false}, "subi": {core.Sub, 2, false}, "muli": {core.Mul, 2, false},
	"divs": {core.SDiv, 2, false}, "divu": {core.UDiv, 2, false}, "negates": {core.Sub, 1, false},
}

func (l *lowerer) mapMatrices(op *mlir.Op) {
	name, args, t := op.Enum("opType"), l.scalars(op.Operands), l.matrixType(op.Result().Type)
	f := matrixOps[name]
	misfits := func(x *core.Value) bool {
		return x.Type.Elem().IsFloat() != f.float || f.code != core.FConvert && x.Type.Elem() != t.Elem()
	}
	if len(args) != f.operands || t.Elem().IsFloat() != f.float || slices.ContainsFunc(args, misfits) {
		refuse(l.errorf("the elementwise op %s cannot make a %s of these operands", name, op.Result().Type))
	}
	block := l.NewBlock(mapped(args, func(x *core.Value) core.Type { return x.Type.Elem() })...)
	l.Fill(block, func() []*core.Value {
		switch x := slices.Clone(block.Args); {
		case f.code == core.FConvert:
			return value{l.toFloat(x[0], t.Elem())}
		case name == "negates":
			return value{l.Binary(core.Sub, l.zero(t.Elem()), x[0])}
		default:
			return value{l.Emit(f.code, t.Elem(), x...)}
		}
	})
	l.setScalars(op, l.Append(&core.Op{Code: core.MatrixMap, Args: args, Blocks: []*core.Block{block}}, t).Result())
}

// heldPosition returns the place among the elements that an invocation holds.
func (l *lowerer) heldPosition(operands []*mlir.Value) *core.Value {
	indices := l.scalars(operands)
	if len(indices) == 0 || slices.ContainsFunc(indices[1:], func(index *core.Value) bool { return !index.Is(0) }) {
		refuse(l.errorf("%s takes one index: an invocation's share of a matrix has no rows or columns", l.Origin))
	}
	return l.Resize(indices[0], core.I32, false)
}

func (l *lowerer) extractFromMatrix(op *mlir.Op) {
	matrix := l.scalar(op.Operands[0])
	l.setScalars(op, l.Emit(core.MatrixExtract, matrix.Type.Elem(), matrix, l.heldPosition(op.Operands[1:])))
}

func (l *lowerer) insertIntoMatrix(op *mlir.Op) {
	matrix := l.scalar(op.Operands[1])
	l.setScalars(op, l.Emit(core.MatrixInsert, matrix.Type, matrix, l.heldPosition(op.Operands[2:]), l.scalar(op.Operands[0])))
}
