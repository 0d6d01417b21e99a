package lower

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/mlir"
)

// A pointer is two scalars: the number of its memory, and an index that counts
// bytes. Since accesses go by the memory and not by the pointer's address space, a
// function that takes generic pointers is specialized by being inlined.

func init() {
	register(map[mlir.Code]rule{
		mlir.LLVMGetElementPtr: (*lowerer).getElementPtr,
		mlir.LLVMLoad:          (*lowerer).loadThroughPointer,
		mlir.LLVMStore:         (*lowerer).storeThroughPointer,
		mlir.LLVMAddrSpaceCast: func(l *lowerer, op *mlir.Op) { l.set(op, l.get(op.Operands[0])) },
	})
}

func (l *lowerer) pointerArgument(arg *mlir.Value) value {
	if l.hasBase(arg) {
		refuse(l.errorf("a pointer argument must point to the start of its buffer"))
	}
	return value{l.buffer(arg, core.Type{}, 0), l.zero(l.index)}
}

// typeBarePointers gives the buffer of each pointer the type of its first access.
func (l *lowerer) typeBarePointers() {
	untyped := func(m *core.Memory) bool { return m != nil && m.Elem == core.Type{} }
	l.Kernel.Body.Walk(func(op *core.Op) {
		if untyped(op.Mem) {
			op.Mem.Elem, _ = op.Access()
		}
	})
	for _, m := range l.Kernel.Memories {
		if untyped(m) {
			m.Elem = core.I8
		}
	}
}

// pointee returns the type in which memory holds the scalars of a type that a pointer points to.
func (l *lowerer) pointee(t *mlir.Type) core.Type {
	if !t.Scalar().IsScalar() {
		refuse(l.errorf("%s takes numbers and vectors in a kernel, not %s", l.Origin, t))
	}
	scalar := l.scalarType(t)
	stored := storedType(scalar)
	if t.IsVector() && (stored != scalar || stored.Bits < 8) {
		refuse(l.errorf("a pointer to %s is not supported: its elements are not whole bytes", t))
	}
	if stored.Bits < 8 {
		return core.I8
	}
	return stored
}

// sizeOf returns the distance in bytes between neighbours of a type, as LLVM lays them out.
func (l *lowerer) sizeOf(t *mlir.Type) *core.Value {
	if t.Kind == mlir.KindArray {
		return l.multiplySizes(l.indexConst(t.Shape[0]), l.sizeOf(t.Elem))
	}
	return l.indexConst(int64(roundUpToPowerOfTwo(width(t) * int(l.pointee(t).Bits) / 8)))
}

func (l *lowerer) getElementPtr(op *mlir.Op) {
	pointer := l.get(op.Operands[0])
	bytes, t := pointer[1], op.TypeAttr("elem_type")
	for _, index := range op.GEPIndices() {
		bytes = l.Binary(core.Add, bytes, l.multiplySizes(l.mixedIndex(index), l.sizeOf(t)))
		t = t.Elem
	}
	l.set(op, value{pointer[0], bytes})
}

func (l *lowerer) loadThroughPointer(op *mlir.Op) {
	pointer, t := l.get(op.Operands[0]), op.Result().Type
	stored := l.pointee(t)
	start := l.bytesToScalars(pointer[1], stored)
	loaded := l.reading(pointer[0], func(m *core.Memory) value { return l.loadScalars(m, stored, start, width(t)) })
	l.set(op, mapped(loaded, func(x *core.Value) *core.Value { return l.Resize(x, l.scalarType(t), false) }))
}

func (l *lowerer) storeThroughPointer(op *mlir.Op) {
	pointer, stored := l.get(op.Operands[1]), l.pointee(op.Operands[0].Type)
	v := mapped(l.get(op.Operands[0]), func(x *core.Value) *core.Value { return l.Resize(x, stored, false) })
	start := l.bytesToScalars(pointer[1], stored)
	l.writing(pointer[0], func(m *core.Memory) value { return l.storeScalars(m, start, v) })
}
