package mlirfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/value"
)

// DynamicShared is the subject of findings about gpu.dynamic_shared_memory.
const DynamicShared = "dynamic shared memory"

func init() {
	define(evalAlloc, mlir.MemRefAlloc, mlir.MemRefAlloca)
	define(ordered(evalAlloc), mlir.GPUAlloc)
	define(evalDealloc, mlir.MemRefDealloc)
	define(ordered(evalDealloc), mlir.GPUDealloc)
	define(evalAllocaScope, mlir.MemRefAllocaScope)
	define(evalCopy, mlir.MemRefCopy)
	define(func(t *translator, op *mlir.Op) {
		t.memrefResult(t.wholeMemref(t.global(op.Target()), t.constantList(op.Result().Type.Shape)))
	}, mlir.MemRefGetGlobal)
	define(func(t *translator, op *mlir.Op) {
		size := int64(t.kernel().DynamicShared)
		if _, ok := t.memories[nil]; !ok {
			t.memories[nil] = t.placeAt(mlir.LocalAddress(op.Pos), t.Local(t.allocation(op, DynamicShared, op.Result().Type), size, nil))
		}
		t.memrefResult(t.wholeMemref(t.memories[nil], []machine.Reg{t.Constant(size)}))
	}, mlir.GPUDynamicSharedMemory)
}

// layoutOf returns the memref of a new allocation, but for its Mem.
func (t *translator) layoutOf(typ *mlir.Type, sizes []machine.Reg) machine.Ref {
	m := t.wholeMemref(t.Constant(0), sizes)
	strides, offset := typ.Strides()
	for i, stride := range strides {
		if stride != mlir.Dynamic {
			m.Strides[i] = t.Constant(stride)
		}
	}
	if offset != mlir.Dynamic {
		m.Offset = t.Constant(offset)
	}
	if layout := typ.LayoutAsMap(); layout != nil && slices.Contains([]mlir.Code{mlir.MemRefAlloc, mlir.MemRefAlloca, mlir.GPUAlloc}, t.op.Code) {
		inputs := append(t.constantList(make([]int64, len(sizes))), t.regsOf(t.op.Group("symbolOperands")...)...)
		m.Offset = t.expression(layout.Results[0], inputs, len(sizes))
		for dim := range sizes {
			inputs[dim] = t.Constant(1)
			m.Strides[dim] = t.Int(machine.SubI, 64, t.expression(layout.Results[0], inputs, len(sizes)), m.Offset)
			inputs[dim] = t.Constant(0)
		}
	}
	return m
}

func evalCopy(t *translator, op *mlir.Op) {
	if from, to := op.Operands[0], op.Operands[1]; t.launch == nil {
		t.hostCopy(from, to)
	} else {
		t.copyElements(from, to)
	}
}

// copyElements emits a copy of one element after the other.
func (t *translator) copyElements(from, to *mlir.Value) {
	if from.Type.Kind != mlir.KindMemRef || to.Type.Kind != mlir.KindMemRef {
		t.Refuse("%s needs ranked memrefs here; cast them first", t.op.Name())
	}
	sizes := t.memref(from).Sizes
	t.expectSameSizes(sizes, t.memref(to).Sizes)
	var nest func(indices []machine.Reg)
	nest = func(indices []machine.Reg) {
		if len(indices) == len(sizes) {
			t.Transfer(machine.Store, t.element(to, indices), t.loadElement(from, indices))
			return
		}
		t.For(machine.Range{From: t.Constant(0), To: sizes[len(indices)], By: t.Constant(1), Bits: 64}, nil, func(i machine.Reg) {
			nest(append(indices, i))
		})
	}
	nest(nil)
}

// attributions returns the registers of a function's workgroup and private buffers.
func (t *translator) attributions(fn *mlir.Op) []machine.Reg {
	var ids []machine.Reg
	workgroup, _ := fn.Attributions()
	for i, v := range fn.Body().Args[len(fn.Params()):] {
		typ := v.Type
		if !typ.HasStaticShape() {
			t.Refuse("%s needs a static shape", valueName(v))
		}
		a := t.allocation(fn, valueName(v), typ)
		a.Workgroup = a.Workgroup || i < len(workgroup) // whose type need not say so
		ids = append(ids, t.allocate(v.Pos, a, typ, t.constantList(typ.Shape)).Flat()...)
	}
	return ids
}

// allocation describes new memory for a memref type.
func (t *translator) allocation(op *mlir.Op, name string, typ *mlir.Type) machine.Allocation {
	return machine.Allocation{
		Site: t.site(op), Name: name, Elem: mlirvalue.Type(typ.Elem),
		Workgroup: typ.MemorySpace() == mlir.SpaceWorkgroup, Scoped: op.Code == mlir.MemRefAlloca,
	}
}

// allocate emits an allocation, and returns the memref of all of it.
func (t *translator) allocate(pos diag.Pos, a machine.Allocation, typ *mlir.Type, sizes []machine.Reg) machine.Ref {
	ref := t.layoutOf(typ, sizes)
	storage := ref
	if typ.LayoutMap() != nil {
		storage = t.wholeMemref(ref.Mem, t.constantList(typ.Storage().Shape))
	}
	ref.Mem = t.placeAt(mlir.LocalAddress(pos), t.Alloc(a, storage))
	return ref
}

func evalAlloc(t *translator, op *mlir.Op) {
	typ, dynamic := op.Result().Type, op.Segment(0)
	if op.Code == mlir.GPUAlloc {
		dynamic = op.Segment(1)
	}
	if t.launch != nil && typ.MemorySpace() == mlir.SpaceUnknown && t.launch.Kernel.Synchronizes() {
		t.needKnownSpace(typ)
	}
	t.bind(op.Results[:1], t.allocate(op.Pos, t.allocation(op, valueName(op.Result()), typ), typ, t.sizesOf(typ, dynamic)).Flat()...)
}

// needKnownSpace refuses memory that a kernel declares in a space which does not tell who shares it.
func (t *translator) needKnownSpace(typ *mlir.Type) {
	if t.launch != nil && typ.MemorySpace() == mlir.SpaceUnknown {
		t.Refuse("vkrun does not know which invocations share the memory space of %s; use #gpu.address_space<workgroup> or <private>, or allocate it on the host", typ)
	}
}

func evalDealloc(t *translator, op *mlir.Op) {
	v := op.Operands[len(op.Operands)-1]
	t.Free(valueName(v), t.memref(v).Mem)
}

func evalAllocaScope(t *translator, op *mlir.Op) {
	t.result(t.AllocaScope(t.resultSize(), t.arm(op.Regions[0]))...)
}

// global returns the register that refers to the memory of a memref.global.
func (t *translator) global(op *mlir.Op) machine.Reg {
	mem, ok := t.memories[op]
	if !ok {
		mem = t.placeAt(mlir.LocalAddress(op.Pos), t.declareGlobal(op))
		t.memories[op] = mem
	}
	return mem
}

func (t *translator) declareGlobal(op *mlir.Op) machine.Reg {
	typ, name, attr := op.TypeAttr("type").Storage(), "@"+op.SymName(), op.Attr("initial_value")
	initial := func() []byte { return t.initialBytes(typ, attr) }
	switch space := typ.MemorySpace(); {
	case t.launch == nil || op.BoolAttr("constant"):
		return t.Static(name, mlirvalue.Type(typ.Elem), initial(), op.BoolAttr("constant"))
	case space == mlir.SpaceWorkgroup || space == mlir.SpacePrivate:
		if _, ok := attr.(*mlir.DenseAttr); !ok {
			initial = nil
		}
		return t.Local(t.allocation(op, name, typ), typ.NumElements(), initial)
	}
	t.needKnownSpace(typ)
	buffer := t.launch.Globals[op]
	if buffer == nil {
		buffer = &value.Buffer{Name: name, Data: initial()}
	}
	return t.Buffer(buffer, machine.BufferUse{Elem: mlirvalue.Type(typ.Elem), Reads: true, Writes: true})
}

// initialBytes returns the contents of a global or a tensor: a dense attribute, or else zeros.
func (t *translator) initialBytes(typ *mlir.Type, initial mlir.Attr) []byte {
	bytes := typ.NumElements() * int64(elemSize(typ.Elem))
	if bytes > machine.MaxHostBytes {
		t.Refuse("%s takes more than %d GiB, the most that the reference holds", typ, machine.MaxHostBytes>>30)
	}
	t.Reserve(typ.String(), bytes)
	data := make([]byte, bytes)
	if dense, ok := initial.(*mlir.DenseAttr); ok {
		scalar := scalarOf(typ)
		for i, size := 0, scalar.Size(); i < len(data)/size; i++ {
			value.Store(data[i*size:], size, scalar.Normalize(dense.At(i)))
		}
	}
	return data
}
