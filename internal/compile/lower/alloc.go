package lower

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	register(map[mlir.Code]rule{
		mlir.MemRefAlloca:           (*lowerer).allocate,
		mlir.MemRefAlloc:            (*lowerer).allocate,
		mlir.MemRefGetGlobal:        (*lowerer).getGlobal,
		mlir.GPUDynamicSharedMemory: (*lowerer).dynamicSharedMemory,
	})
}

// newMemory returns a memory that is just large enough for a memref.
func (l *lowerer) newMemory(name string, space core.Space, m memref) *core.Memory {
	size, known := l.extent(m)
	if !known {
		refuse(l.errorf("the size of memory that a kernel allocates must be a constant, or have a constant bound").
			Hint("bound it with arith.minui or affine.min, or use gpu.dynamic_shared_memory"))
	}
	if size < 0 {
		refuse(l.errorf("the size of this allocation is negative"))
	}
	elem := l.storedType(m)
	// No array may be empty.
	size = max(size, int64(elem.Bits+7)/8)
	return &core.Memory{Name: name, Pos: l.Pos, Space: space, Elem: elem, Bytes: size}
}

// nextOf returns a function that gives the operands one after the other, or nil if there are none.
func (l *lowerer) nextOf(operands []*mlir.Value) func(int) *core.Value {
	if len(operands) == 0 {
		return nil
	}
	return func(int) *core.Value {
		next := l.scalar(operands[0])
		operands = operands[1:]
		return next
	}
}

func (l *lowerer) allocate(op *mlir.Op) {
	result, space := op.Result(), core.Private
	if result.Type.MemorySpace() == mlir.SpaceWorkgroup {
		space = core.Workgroup
	}
	m := l.layout(result.Type, l.nextOf(op.Segment(0)), nil)
	largest := m
	if slices.ContainsFunc(m.sizes, func(size *core.Value) bool { return !size.IsConst() }) {
		next := l.nextOf(op.Segment(0))
		largest = l.layout(result.Type, func(dim int) *core.Value { return l.largest(next(dim)) }, nil)
	}
	m.which = l.addMemory(l.newMemory(result.Name, space, largest))
	l.memories.allocations = append(l.memories.allocations, uint64(len(l.Kernel.Memories)))
	l.set(op, m.value())
}

func (l *lowerer) dynamicSharedMemory(op *mlir.Op) {
	size := l.indexConst(int64(l.opts.DynamicSharedBytes))
	m := l.layout(op.Result().Type, func(int) *core.Value { return size }, nil)
	m.which = l.namedMemory(mlir.GPUDynamicSharedMemory, func() *core.Memory {
		memory := l.newMemory("dynamic_shared", core.Workgroup, m)
		memory.Dynamic = true
		return memory
	})
	l.set(op, m.value())
}

func (l *lowerer) getGlobal(op *mlir.Op) {
	global := op.Target()
	m := l.layout(op.Result().Type, nil, nil)
	m.which = l.namedMemory(global, func() *core.Memory { return l.globalMemory(global, m) })
	l.set(op, m.value())
}

func (l *lowerer) globalMemory(global *mlir.Op, m memref) *core.Memory {
	memory := l.newMemory(global.SymName(), core.Buffer, m)
	memory.Pos = global.Pos
	t := global.TypeAttr("type")
	contents, _ := global.Attr("initial_value").(*mlir.DenseAttr)
	if contents != nil {
		memory.Init = l.encode(contents, m, memory)
	}
	switch space := t.MemorySpace(); {
	case contents != nil && global.BoolAttr("constant"):
		memory.Space = core.Constant
	case space == mlir.SpaceWorkgroup && contents != nil:
		refuse(l.errorf("@%s is workgroup memory, which cannot have an initial value", global.SymName()).
			Hint("declare it uninitialized, and fill it in the kernel before a gpu.barrier"))
	case space == mlir.SpaceWorkgroup:
		memory.Space = core.Workgroup
	case space == mlir.SpacePrivate && contents != nil:
		refuse(l.errorf("@%s is private memory with an initial value, so it must be constant", global.SymName()).
			Hint("copy a constant global into a memref.alloca"))
	case space == mlir.SpacePrivate:
		memory.Space = core.Private
	case !global.HasAttr("initial_value"):
		refuse(l.errorf("@%s is used in a kernel but defined elsewhere", global.SymName()).
			Note(global.Pos, "it is declared here").
			Hint("give it a value, or write = uninitialized"))
	default:
		memory.Arg = -1
	}
	return memory
}

// constantTensor returns the descriptor of a memory that holds a tensor.
func (l *lowerer) constantTensor(contents *mlir.DenseAttr) value {
	m := l.layout(contents.Type, nil, nil)
	m.which = l.namedMemory(contents, func() *core.Memory {
		memory := l.newMemory("tensor", core.Constant, m)
		memory.Init = l.encode(contents, m, memory)
		return memory
	})
	return m.value()
}

// encode returns the bytes of a memory that holds the given elements.
func (l *lowerer) encode(contents *mlir.DenseAttr, m memref, memory *core.Memory) []byte {
	if contents.IsSplat() && contents.At(0)|contents.At(1) == 0 && memory.Bytes > MaxConstantBytes {
		return nil
	}
	if memory.Bytes > MaxConstantBytes {
		refuse(l.errorf("a constant of %d bytes passes the limit of %d", memory.Bytes, MaxConstantBytes).
			Hint("pass it as an argument"))
	}
	size, count := int(memory.Elem.Bits), int(contents.Type.NumElements())*width(m.elem)
	if !m.offset.Is(0) || !l.isRowMajor(m) {
		refuse(l.errorf("a global with an initial value must have the default layout"))
	}
	data := make([]byte, memory.Bytes)
	mask := l.scalarType(m.elem).Mask()
	for i := range count {
		bits := contents.At(i)
		if contents.Type.Elem == mlir.Index {
			l.checkIndex(int64(bits))
		}
		for done, at := 0, i*size; done < size; done += 8 {
			data[(at+done)/8] |= byte(bits&mask>>done) << (at % 8)
		}
	}
	return data
}

func (l *lowerer) isRowMajor(m memref) bool {
	for i, stride := range l.rowMajor(m.sizes, l.indexConst(1)) {
		if stride != m.strides[i] && !m.sizes[i].Is(1) {
			return false
		}
	}
	return true
}
