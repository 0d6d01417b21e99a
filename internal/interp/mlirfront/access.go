package mlirfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
)

func init() {
	define(func(t *translator, op *mlir.Op) {
		indices := t.regsOf(op.Operands[1:]...)
		t.expectAligned(op, t.element(op.Operands[0], indices))
		t.result(t.loadElement(op.Operands[0], indices)...)
	}, mlir.MemRefLoad, mlir.TensorExtract)
	define(func(t *translator, op *mlir.Op) {
		at := t.element(op.Operands[1], t.regsOf(op.Operands[2:]...))
		t.expectAligned(op, at)
		t.Transfer(machine.Store, at, t.operand(0))
	}, mlir.MemRefStore)
	define(func(t *translator, op *mlir.Op) {
		t.atomic(op.Operands[1], op.Operands[2:], op.Enum("kind"), t.scalarOperand(0))
	}, mlir.MemRefAtomicRMW)
	define(evalGenericAtomic, mlir.MemRefGenericAtomicRMW)
}

// element returns the address of an element of a memref value.
func (t *translator) element(v *mlir.Value, indices []machine.Reg) machine.Address {
	ref := t.memref(v)
	if m := v.Type.LayoutMap(); m != nil { // its strides are zero, so the indices are only checked
		offset, sizes := t.Constant(0), v.Type.Storage().Shape
		for i, e := range m.Results {
			offset = t.add(t.mul(offset, t.Constant(sizes[i])), t.expression(e, indices, m.NumDims))
		}
		ref.Offset = t.add(ref.Offset, offset)
	}
	return machine.Address{Name: valueName(v), Ref: ref, Indices: indices, Elem: mlirvalue.Type(v.Type.Elem)}
}

// pointee returns the address of what a pointer points to, as the given type.
func (t *translator) pointee(v *mlir.Value, as *mlir.Type) machine.Address {
	return machine.Address{Name: valueName(v), Ref: t.memref(v), Elem: mlirvalue.Type(as)}
}

// loadElement returns the registers of an element of a memref value.
func (t *translator) loadElement(v *mlir.Value, indices []machine.Reg) []machine.Reg {
	ids := t.tempsFor(v.Type.Elem)
	t.Transfer(machine.Load, t.element(v, indices), ids)
	return ids
}

// atomic translates the current op as a read-modify-write of a kind that memref.atomic_rmw has.
func (t *translator) atomic(v *mlir.Value, indices []*mlir.Value, kind string, operand machine.Reg) {
	at, observed := t.element(v, t.regsOf(indices...)), t.used[t.op.Result().ID]
	if t.op.Code == mlir.MemRefAtomicRMW && t.op.HasAttr(mlir.Relaxed) {
		at.NoAcquire, at.NoRelease = true, true
	}
	if kind == "assign" {
		t.result(t.AtomicExchange(at, operand, observed))
		return
	}
	t.result(t.Atomic(at, t.combiner(kind, v.Type.Elem), operand, observed))
}

func evalGenericAtomic(t *translator, op *mlir.Op) {
	v, indices, body := op.Operands[0], op.Operands[1:], op.Body()
	if sole := soleOp(body); sole != nil {
		if i := slices.Index(sole.Operands, body.Args[0]); i >= 0 {
			t.atomic(v, indices, commuting[sole.Code], t.regsOf(sole.Operands[1-i])[0])
			return
		}
	}
	t.result(t.AtomicUpdate(t.element(v, t.regsOf(indices...)), t.used[op.Result().ID], func(old machine.Reg) machine.Reg {
		return t.region(op.Regions[0], []machine.Reg{old}, mlir.TypesOf(op.Results))[0]
	}))
}
