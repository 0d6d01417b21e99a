package spirv

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/spv"
)

// matrixOf returns the type that a MatrixLoad or a MatrixStore moves.
func matrixOf(op *core.Op) core.Type {
	if op.Code == core.MatrixStore {
		return op.Args[2].Type
	}
	return op.Result().Type
}

// matrix writes a matrix op that has a result.
func (f *function) matrix(op *core.Op) id {
	t := op.Result().Type
	switch op.Code {
	case core.MatrixLoad:
		pointer, operands := f.matrixAccess(op)
		return f.emit(spv.OpCooperativeMatrixLoadKHR, f.typ(t), append([]uint32{pointer}, operands...)...)
	case core.MatrixSplat:
		return f.splat(t, op.Args[0])
	case core.MatrixMulAdd:
		return f.multiplyMatrices(op)
	case core.MatrixMap:
		return f.mapMatrices(op)
	}
	if position, _ := op.Args[1].Const(); op.Flags.Has(core.Native) {
		if op.Code == core.MatrixExtract {
			return f.emit(spv.OpCompositeExtract, f.typ(t), f.value(op.Args[0]), uint32(position))
		}
		return f.emit(spv.OpCompositeInsert, f.typ(t), f.value(op.Args[2]), f.value(op.Args[0]), uint32(position))
	}
	held := f.hold(op.Args[0])
	pointer := f.matrixElement(held, op.Args[0].Type, f.value(op.Args[1]))
	if op.Code == core.MatrixExtract {
		return f.emit(spv.OpLoad, f.typ(t), pointer)
	}
	f.code.add(spv.OpStore, pointer, f.value(op.Args[2]))
	return f.emit(spv.OpLoad, f.typ(t), held)
}

func (f *function) splat(t core.Type, scalar *core.Value) id {
	if scalar.IsConst() {
		return f.composite(f.typ(t), []id{f.value(scalar)})
	}
	return f.emit(spv.OpCompositeConstruct, f.typ(t), f.value(scalar))
}

func (f *function) matrixStore(op *core.Op) {
	pointer, operands := f.matrixAccess(op)
	f.code.add(spv.OpCooperativeMatrixStoreKHR, append([]uint32{pointer, f.value(op.Args[2])}, operands...)...)
}

// matrixAccess returns the pointer of a load or store, and its operands from the layout on.
func (f *function) matrixAccess(op *core.Op) (pointer id, operands []uint32) {
	v := accessView(op)
	if !isBuffer(op.Mem) {
		if own := ownView(op.Mem); own.bytes() == v.bytes() {
			v = own
		} else {
			f.illegal("matrix access in steps of %d bytes to elements of %d", v.bytes(), own.bytes())
		}
	}
	layout := uint32(spv.CooperativeMatrixLayoutRowMajorKHR)
	if op.Flags.Has(core.ColumnMajor) {
		layout = spv.CooperativeMatrixLayoutColumnMajorKHR
	}
	stride := f.value(op.Args[1])
	if bits, ok := op.Args[1].Const(); ok {
		stride = f.word(uint32(bits))
	} else if op.Args[1].Type != core.I32 {
		stride = f.emit(spv.OpUConvert, f.typ(core.I32), stride)
	}
	operands = append([]uint32{f.word(layout), stride}, f.accessOperands(v, op.Code == core.MatrixStore)...)
	return f.element(v, f.value(op.Args[0])), operands
}

func (f *function) multiplyMatrices(op *core.Op) id {
	const signedSums = spv.CooperativeMatrixOperandsMatrixCSignedComponentsKHR |
		spv.CooperativeMatrixOperandsMatrixResultSignedComponentsKHR
	t, operands := op.Result().Type, f.valueList(op.Args)
	var signs uint32
	if op.Flags.Has(core.SignedA) {
		signs |= spv.CooperativeMatrixOperandsMatrixASignedComponentsKHR | signedSums
	}
	if op.Flags.Has(core.SignedB) {
		signs |= spv.CooperativeMatrixOperandsMatrixBSignedComponentsKHR | signedSums
	}
	if signs != 0 && t.Kind == core.Integer {
		operands = append(operands, signs)
	}
	return f.emit(spv.OpCooperativeMatrixMulAddKHR, f.typ(t), operands...)
}

// hold puts a matrix in a variable, through which its elements can be reached.
func (f *function) hold(matrix *core.Value) id {
	variable := f.local(f.typ(matrix.Type))
	f.code.add(spv.OpStore, variable, f.value(matrix))
	return variable
}

func (f *function) matrixElement(variable id, t core.Type, position id) id {
	return f.emit(spv.OpAccessChain, f.pointerType(spv.StorageClassFunction, f.typ(t.Elem())), variable, position)
}

// wholeMatrixOps are the ops whose instructions also take matrices.
var wholeMatrixOps = []core.Code{core.FAdd, core.FSub, core.FMul, core.FDiv, core.FNeg, core.Add, core.Sub, core.Mul,
	core.SDiv, core.UDiv, core.FConvert, core.Trunc, core.ZExt, core.SExt, core.FToS, core.FToU, core.SToF, core.UToF}

// mapMatrices writes a MatrixMap: on whole matrices if it can, else as a loop
// over the elements that the invocation holds.
func (f *function) mapMatrices(op *core.Op) id {
	t, block := op.Result().Type, op.Blocks[0]
	if !slices.ContainsFunc(block.Ops, func(inner *core.Op) bool {
		return !slices.Contains(wholeMatrixOps, inner.Code) || inner.Imm != 0
	}) {
		return f.mapWholeMatrices(op)
	}
	held := make([]id, len(op.Args))
	for i, arg := range op.Args {
		held[i] = f.hold(arg)
	}
	word, result := f.typ(core.I32), f.local(f.typ(t))
	length := f.emit(spv.OpCooperativeMatrixLengthKHR, word, f.typ(t))
	f.repeat([]id{word}, []id{f.word(0)}, spv.LoopControlUnroll,
		func(position []id) id { return f.emit(spv.OpULessThan, f.typ(core.Bool), position[0], length) },
		func(position []id) []id {
			for i, arg := range block.Args {
				f.define(arg, f.emit(spv.OpLoad, f.typ(arg.Type), f.matrixElement(held[i], op.Args[i].Type, position[0])))
			}
			f.block(block)
			f.code.add(spv.OpStore, f.matrixElement(result, t, position[0]), f.value(block.Yield[0]))
			return []id{f.plus(position[0], core.I32, 1)}
		})
	return f.emit(spv.OpLoad, f.typ(t), result)
}

func (f *function) mapWholeMatrices(op *core.Op) id {
	shape, block := op.Result().Type, op.Blocks[0]
	matrixType := func(v *core.Value) core.Type { return core.Matrix(v.Type, int(shape.Rows), int(shape.Cols), shape.Use) }
	matrices := map[*core.Value]id{}
	for i, arg := range block.Args {
		matrices[arg] = f.value(op.Args[i])
	}
	matrix := func(v *core.Value) id {
		if matrices[v] == 0 {
			matrices[v] = f.splat(matrixType(v), v)
		}
		return matrices[v]
	}
	for _, inner := range block.Ops {
		f.noteFloats(inner)
		var args []id
		for _, arg := range inner.Args {
			args = append(args, matrix(arg))
		}
		result := f.emit(instructions[inner.Code].op, f.typ(matrixType(inner.Result())), args...)
		f.keepRounding(inner, result)
		matrices[inner.Result()] = result
	}
	return matrix(block.Yield[0])
}
