package spvfront

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// In two registers, a pointer is a memory and a byte in it. As an integer, it has the
// memory's number plus one above offsetBits, so that no arithmetic leads from one memory into another.
const (
	offsetBits = 40
	noMemory   = -1
)

// pointer is what is known of a pointer while its function is emitted. None is changed once it is made.
type pointer struct {
	// name stands for what it points to, in messages.
	name      string
	mem, base reg
	// dims are the indices that lead on from base, each of which has to stay in its array.
	dims []dim
	// end, if there is one, is the byte at which a runtime array ends.
	end []reg
	// place has the layout here; its offset is 0.
	place
	// incoherent says that other workgroups need not see what is stored.
	incoherent bool
	// inStruct is set for what is, or lies in, one of several members.
	inStruct bool
	// inMatrix is set for an element of a lane's share of a cooperative matrix.
	inMatrix bool
	// table is set for a variable that is a constant in all but name.
	table bool
	// uncast is the type that it pointed to before it was cast.
	uncast *typ

	// descriptors, unless nil, are the elements of the array that it points to.
	descriptors []*pointer
	// uniform has the index that chose its descriptor, unless a NonUniform decoration lets that differ within a subgroup.
	uniform []reg
	// builtin, unless nil, is the variable that it points to. Only dims then applies.
	builtin *spv.Instruction
}

type dim struct {
	index, count reg
	stride       int64
}

// place is a position within a type.
type place struct {
	offset int64
	matrix matrixLayout
	// rowStride, unless 0, is the distance between the components of this column of a matrix.
	rowStride int64
}

// strideIn returns the distance between the elements of a type that lies here.
func (p place) strideIn(y *typ) int64 {
	if y.op == spv.OpTypeMatrix {
		column, _ := p.matrix.strides(y)
		return column
	}
	return cmp.Or(p.rowStride, y.stride)
}

// enter returns the place of a part of the composite that lies here.
func (p place) enter(y *typ, index int64) place {
	switch y.op {
	case spv.OpTypeStruct:
		return place{offset: p.offset + y.members[index].offset, matrix: y.members[index].matrix}
	case spv.OpTypeMatrix:
		_, row := p.matrix.strides(y)
		return place{offset: p.offset + index*p.strideIn(y), rowStride: row}
	}
	return place{offset: p.offset + times(index, p.strideIn(y)), matrix: p.matrix}
}

func (p *pointer) operand() operand {
	regs := slices.Concat([]reg{p.mem, p.base}, p.end, p.uniform)
	for _, d := range p.dims {
		regs = append(regs, d.index, d.count)
	}
	return operand{regs, p}
}

func init() {
	define(evalChain, spv.OpAccessChain, spv.OpInBoundsAccessChain, spv.OpPtrAccessChain, spv.OpInBoundsPtrAccessChain)
	define(evalPointerCast, spv.OpPtrCastToGeneric, spv.OpGenericCastToPtr)
	define(evalArrayLength, spv.OpArrayLength)
	define(func(t *translator) {
		t.result(t.Resize(t.addressOf(t.sized(0, 2)), 64, t.bitsOf(t.resultType()), false, 0))
	}, spv.OpConvertPtrToU)
	define(func(t *translator) {
		t.result(t.pointerAt(t.Resize(t.scalar(0), t.bitsOf(t.argType(0)), 64, false, 0))...)
	}, spv.OpConvertUToPtr)
	define(func(t *translator) { t.result(t.comparePointers(machine.Equal)) }, spv.OpPtrEqual)
	define(func(t *translator) { t.result(t.comparePointers(machine.Less | machine.Greater)) }, spv.OpPtrNotEqual)
	define(func(t *translator) {
		bytes := t.Int(machine.SubI, 64, t.addressOf(t.sized(0, 2)), t.addressOf(t.sized(1, 2)))
		elements := t.Int(machine.DivS, 64, bytes, t.Constant(t.elementStride(t.argType(0))))
		t.result(t.Resize(elements, 64, t.bitsOf(t.resultType()), true, 0))
	}, spv.OpPtrDiff)
	define(func(t *translator) { t.result(t.Constant(t.pointeeOf(t.argType(0)).size)) }, spv.OpSizeOf)
}

// plus adds two 64-bit integers.
func (t *translator) plus(x, y reg) reg {
	switch zero := t.Constant(0); zero {
	case x:
		return y
	case y:
		return x
	}
	return t.Int(machine.AddI, 64, x, y)
}

// scaled multiplies a 64-bit integer.
func (t *translator) scaled(x reg, factor int64) reg {
	if factor == 1 {
		return x
	}
	return t.Int(machine.MulI, 64, x, t.Constant(factor))
}

// byteOf returns the byte of its memory that a pointer points to.
func (t *translator) byteOf(p *pointer) reg {
	at := p.base
	for _, d := range p.dims {
		at = t.plus(at, t.scaled(d.index, d.stride))
	}
	return at
}

// flatten returns a pointer's two registers.
func (t *translator) flatten(p *pointer) []reg {
	if p.builtin != nil || p.descriptors != nil || p.matrix != (matrixLayout{}) || p.rowStride != 0 {
		t.unsupported("a variable pointer to " + p.name + ", which is a built-in, an array of descriptors or part of a matrix")
	}
	return []reg{p.mem, t.byteOf(p)}
}

func (t *translator) addressOf(flat []reg) reg {
	if t.module.AddressBits == 32 {
		t.unsupported("a 32-bit pointer as an integer or in memory")
	}
	return t.plus(t.scaled(t.plus(flat[0], t.Constant(1)), 1<<offsetBits), flat[1])
}

func (t *translator) pointerAt(address reg) []reg {
	number := t.Int(machine.FloorDivS, 64, t.plus(address, t.Constant(1<<offsetBits/2)), t.Constant(1<<offsetBits))
	return []reg{t.plus(number, t.Constant(-1)), t.Int(machine.SubI, 64, address, t.scaled(number, 1<<offsetBits))}
}

func (t *translator) comparePointers(holds machine.Relation) reg {
	x, y := t.sized(0, 2), t.sized(1, 2)
	join := machine.OrI
	if holds == machine.Equal {
		join = machine.AndI
	}
	return t.Int(join, 1, t.CompareInts(holds, false, x[0], y[0]), t.CompareInts(holds, false, x[1], y[1]))
}

// pointerOf returns what is known of the pointer that an id holds.
func (t *translator) pointerOf(id uint32) *pointer {
	t.pointeeOf(t.typeOf(id))
	o := t.operandOf(id)
	if o.pointer != nil {
		return o.pointer
	}
	p := &pointer{name: cmp.Or(t.module.Name(id), "memory"), mem: o.regs[0], base: o.regs[1]}
	root := t.flows.rootOf(id)
	if def := t.module.Definition(root); def.Op == spv.OpVariable && def.Words[0] != spv.StorageClassFunction {
		t.global(def)
	}
	// Accesses are quicker, and taint less, where their memory is known.
	if only := t.globals[root]; only != nil && only.descriptors == nil && only.builtin == nil {
		p.name, p.mem = only.name, only.mem
	}
	return p
}

// elementStride returns the distance between the elements that a pointer of a type steps over.
func (t *translator) elementStride(y *typ) int64 {
	stride, _ := t.module.Decoration(y.id, spv.DecorationArrayStride)
	return max(cmp.Or(int64(stride), t.pointeeOf(y).size), 1)
}

// advanced returns a pointer so many strides further.
func (t *translator) advanced(from *pointer, index reg, stride int64) *pointer {
	p := *from
	switch n := len(p.dims) - 1; {
	case index == t.Constant(0):
	case n >= 0 && p.dims[n].stride == stride:
		p.dims = slices.Clone(p.dims)
		p.dims[n].index = t.plus(p.dims[n].index, index)
	default:
		p.base, p.dims, p.uncast = t.plus(t.byteOf(from), t.scaled(index, stride)), nil, nil
	}
	return &p
}

func evalChain(t *translator) {
	p, y, first := t.pointerOf(t.word(0)), t.pointeeOf(t.argType(0)), 1
	if t.op == spv.OpPtrAccessChain || t.op == spv.OpInBoundsPtrAccessChain {
		p, first = t.advanced(p, t.scalar(1), t.elementStride(t.argType(0))), 2
	}
	for i := first; i < len(t.args); i++ {
		switch {
		case y.op == spv.OpTypeStruct:
			index := t.literal(i)
			inner, _ := t.part(y, index)
			p, y = t.member(p, y, index), inner
		case y.elem != nil:
			p, y = t.element(p, y, t.scalar(i)), y.elem
		default:
			t.malformed("an index goes into a scalar")
		}
	}
	t.pointeeOf(t.resultType())
	// Vulkan wants the decoration on the pointer that is accessed. Older compilers put it on the way there.
	if p.uniform != nil && slices.ContainsFunc(append(t.inst.IDs(), t.inst.Result), t.isNonUniform) {
		p = p.nonUniform()
	}
	t.bound = p.operand()
}

func (t *translator) isNonUniform(id uint32) bool { return t.has(id, spv.DecorationNonUniform) }

func (p pointer) nonUniform() *pointer {
	p.uniform = nil
	return &p
}

func (t *translator) member(from *pointer, y *typ, index int64) *pointer {
	p, m := *from, y.members[index]
	p.place, p.inStruct = from.enter(y, index), p.inStruct || len(y.members) > 1
	p.base, p.offset, p.incoherent, p.uncast = t.plus(p.base, t.Constant(p.offset)), 0, p.incoherent && !m.coherent, nil
	if named := t.module.MemberName(y.id, int(index)) != "" && !t.module.IsWrapper(y.id); named && len(p.name) < 200 {
		p.name = strings.TrimPrefix(p.name+"."+m.name, ".")
	}
	return &p
}

func (t *translator) element(from *pointer, y *typ, index reg) *pointer {
	if from.descriptors != nil {
		return t.descriptor(from, index)
	}
	p, stride, count := *from, from.strideIn(y), t.Constant(y.count)
	p.place, p.inMatrix, p.uncast = from.enter(y, 0), y.op == spv.OpTypeCooperativeMatrixKHR, nil
	if y.op == spv.OpTypeRuntimeArray && p.end != nil {
		count = t.lengthAt(from, stride)
	}
	// In C, and through a physical pointer, only the memory as a whole has bounds.
	if p.builtin == nil && (t.module.OpenCL || y.op == spv.OpTypeRuntimeArray && p.end == nil) {
		p.base = t.plus(p.base, t.scaled(index, stride))
	} else {
		p.dims = append(slices.Clip(p.dims), dim{index, count, stride})
	}
	return &p
}

// lengthAt returns the length of the runtime array that a pointer points to.
func (t *translator) lengthAt(p *pointer, stride int64) reg {
	bytes := t.Int(machine.MaxS, 64, t.Int(machine.SubI, 64, p.end[0], p.base), t.Constant(0))
	return t.Int(machine.DivS, 64, bytes, t.Constant(max(stride, 1)))
}

// descriptor returns an element of an array of descriptors.
func (t *translator) descriptor(array *pointer, index reg) *pointer {
	pick := func(of func(*pointer) reg) reg {
		return t.Lookup(mapN(len(array.descriptors), func(i int) reg { return of(array.descriptors[i]) }), index, "indexes past the end of an array of descriptors")
	}
	return &pointer{
		name: array.name, incoherent: array.incoherent, uniform: []reg{index},
		mem: pick(func(p *pointer) reg { return p.mem }), base: pick(func(p *pointer) reg { return p.base }), end: []reg{pick(func(p *pointer) reg { return p.end[0] })},
	}
}

func evalArrayLength(t *translator) {
	block, index := t.pointeeOf(t.argType(0)), int64(t.args[1])
	array, _ := t.part(block, index)
	p := t.pointerOf(t.args[0])
	if block.op != spv.OpTypeStruct || p.end == nil {
		t.unsupported("the length of an array behind a variable pointer")
	}
	t.result(t.Resize(t.lengthAt(t.member(p, block, index), array.stride), 64, t.bitsOf(t.resultType()), false, 0))
}

// evalPointerCast changes a pointer's type or storage class.
func evalPointerCast(t *translator) {
	p := *t.pointerOf(t.word(0))
	t.pointeeOf(t.resultType())
	if from := t.module.Definition(t.argType(0).pointee); p.uncast == nil && from.Op != spv.OpTypeOpaque {
		p.uncast = t.pointeeOf(t.argType(0))
	}
	t.bound = p.operand()
}

// leaf is a run of scalars in memory, or a pointer.
type leaf struct {
	offset    int64
	scalar    *value.Type
	count     int
	isPointer bool
}

// regs returns how many registers its value takes.
func (l leaf) regs() int {
	if l.isPointer {
		return 2
	}
	return l.count
}

// leaves visits the scalars of a type that lies at a place, in the order of their registers.
func (t *translator) leaves(y *typ, at place, visit func(leaf)) {
	t.Charge(1)
	switch {
	case t.size(y) == 0:
	case y.op == spv.OpTypePointer:
		visit(leaf{at.offset, value.I64, 1, true})
	case y.op == spv.OpTypeStruct:
		for i, m := range y.members {
			t.leaves(m.typ, at.enter(y, int64(i)), visit)
		}
	case y.elem == nil:
		visit(leaf{at.offset, y.scalar, 1, false})
	case y.elem.scalars == 1 && y.elem.scalar != nil && at.strideIn(y) == y.elem.size:
		visit(leaf{at.offset, y.elem.scalar, int(y.count), false})
	default:
		for i := range y.count {
			t.leaves(y.elem, at.enter(y, i), visit)
		}
	}
}

// stored returns a leaf's value as memory holds it.
func (t *translator) stored(l leaf, regs []reg) []reg {
	if l.isPointer {
		return []reg{t.addressOf(regs)}
	}
	return regs
}
