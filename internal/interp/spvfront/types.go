package spvfront

import (
	"cmp"
	"fmt"

	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

const (
	// maxValueScalars bounds a value that is held in registers.
	maxValueScalars = 1 << 20
	// maxCount is where sizes and counts saturate.
	maxCount = 1 << 44
)

// typ is a type with its layout: the one that decorations give, or else that of C.
type typ struct {
	op spv.Op
	id uint32
	// scalar is the type of the scalars, unless it is an array, a struct or a pointer.
	scalar *value.Type
	// A vector, a matrix of columns, an array or a lane's share of a cooperative matrix has count elements, stride bytes apart.
	elem          *typ
	count, stride int64
	members       []member
	// shares has the elements that each lane holds of a cooperative matrix, if the binary states them.
	shares [][]int
	// rows and columns are those of a cooperative matrix.
	rows, columns int
	// class and pointee are those of a pointer.
	class, pointee uint32

	size, align int64
	// scalars is how many registers a value takes.
	scalars int64
}

type member struct {
	*typ
	name string
	// offset counts bytes, and first registers.
	offset, first int64
	matrix        matrixLayout
	coherent      bool
}

// matrixLayout is what a member's decorations say of the matrices in it. The zero value packs their columns.
type matrixLayout struct {
	stride   int64
	rowMajor bool
}

// strides returns the bytes from one column of a matrix to the next, and from one row to the next.
func (l matrixLayout) strides(matrix *typ) (column, row int64) {
	column, row = cmp.Or(l.stride, matrix.stride), matrix.elem.stride
	if l.rowMajor {
		return row, column
	}
	return column, row
}

func times(a, b int64) int64 {
	if b != 0 && a > maxCount/b {
		return maxCount
	}
	return a * b
}

func alignUp(n, align int64) int64 { return (n + align - 1) / align * align }

// typeOf returns the type of a value.
func (t *translator) typeOf(id uint32) *typ { return t.typeAt(t.module.Definition(id).Type) }

// typeAt returns the type that an id declares.
func (t *translator) typeAt(id uint32) *typ {
	if known := t.types[id]; known != nil {
		return known
	}
	defer t.descend()()
	def := t.module.Definition(id)
	y, w := &typ{op: def.Op, id: id, align: 1}, def.Words
	switch def.Op {
	case spv.OpTypeVoid:
	case spv.OpTypeBool:
		y.setScalar(value.I1)
	case spv.OpTypeInt:
		y.setScalar(value.Int(int(w[0]), value.Signless))
	case spv.OpTypeFloat:
		y.setScalar(t.floatType(w))
	case spv.OpTypeEvent:
		y.setScalar(value.I64)
	case spv.OpTypePointer:
		y.class, y.pointee, y.scalars, y.size = w[0], w[1], 2, int64(cmp.Or(t.module.AddressBits, 64)/8)
		y.align = y.size
	case spv.OpTypeVector:
		y.repeat(t.scalarAt(w[0]), int64(w[1]))
		if y.scalar = y.elem.scalar; t.module.OpenCL {
			y.size = (y.count + y.count&1) * y.stride
			y.align = y.size
		}
	case spv.OpTypeMatrix:
		if y.repeat(t.typeAt(w[0]), int64(w[1])); y.elem.op != spv.OpTypeVector || y.count < 2 || y.count > 4 {
			t.malformed("a matrix does not have 2 to 4 columns that are vectors")
		}
		y.scalar = y.elem.scalar
	case spv.OpTypeCooperativeMatrixKHR:
		t.cooperativeType(y, w)
	case spv.OpTypeArray, spv.OpTypeRuntimeArray:
		t.arrayType(y, w)
	case spv.OpTypeStruct:
		t.structType(y, w)
	case spv.OpNop:
		t.malformed("an operand has no type")
	default:
		t.unsupported(def.Op.String())
	}
	t.types[id] = y
	return y
}

func (y *typ) setScalar(scalar *value.Type) {
	y.scalar, y.scalars, y.size, y.align = scalar, 1, int64(scalar.Size()), int64(scalar.Size())
}

func (y *typ) repeat(elem *typ, count int64) {
	y.elem, y.count, y.stride = elem, count, cmp.Or(y.stride, elem.size)
	y.size, y.align, y.scalars = times(count, y.stride), elem.align, times(count, elem.scalars)
}

func (t *translator) scalarAt(id uint32) *typ {
	y := t.typeAt(id)
	if y.scalar == nil || y.elem != nil {
		t.unsupported("a vector or a matrix of " + y.op.String())
	}
	return y
}

func (t *translator) floatType(w []uint32) *value.Type {
	const bfloat16 = 0
	switch {
	case len(w) > 1 && w[0] == 16 && w[1] == bfloat16:
		return value.BF16
	case len(w) > 1 || w[0] == 8:
		t.unsupported(fmt.Sprintf("this encoding of %d-bit floats", w[0]))
	}
	return map[uint32]*value.Type{16: value.F16, 32: value.F32, 64: value.F64}[w[0]]
}

// positive returns a constant that is a length.
func (t *translator) positive(id uint32) int64 {
	n, _ := t.module.Integer(id)
	if n <= 0 {
		t.malformed("a type's length is not a positive integer")
	}
	return min(n, maxCount)
}

func (t *translator) arrayType(y *typ, w []uint32) {
	var count int64
	if y.op == spv.OpTypeArray {
		count = t.positive(w[1])
	}
	stride, _ := t.module.Decoration(y.id, spv.DecorationArrayStride)
	y.stride = int64(stride)
	y.repeat(t.typeAt(w[0]), count)
}

func (t *translator) structType(y *typ, w []uint32) {
	t.Charge(len(w))
	packed := t.has(y.id, spv.DecorationCPacked)
	for i, id := range w {
		decoration := func(kind uint32) (uint32, bool) { return t.module.MemberDecoration(y.id, i, kind) }
		m := member{typ: t.typeAt(id), name: cmp.Or(t.module.MemberName(y.id, i), fmt.Sprint(i)), offset: y.size, first: y.scalars}
		if !packed {
			m.offset, y.align = alignUp(y.size, m.align), max(y.align, m.align)
		}
		if offset, ok := decoration(spv.DecorationOffset); ok {
			m.offset = int64(offset)
		}
		stride, _ := decoration(spv.DecorationMatrixStride)
		_, m.matrix.rowMajor = decoration(spv.DecorationRowMajor)
		_, coherent := decoration(spv.DecorationCoherent)
		_, volatile := decoration(spv.DecorationVolatile)
		m.matrix.stride, m.coherent = int64(stride), coherent || volatile
		size := m.size
		if m.op == spv.OpTypeMatrix && stride != 0 {
			size = int64(stride) * m.count
			if m.matrix.rowMajor {
				size = int64(stride) * m.elem.count
			}
		}
		y.members, y.size, y.scalars = append(y.members, m), min(max(y.size, m.offset+size), maxCount), min(y.scalars+m.scalars, maxCount)
	}
	y.size = alignUp(y.size, y.align)
}

// size returns how many registers a value of a type takes.
func (t *translator) size(y *typ) int {
	if y.scalars > maxValueScalars {
		t.Refuse("a value has %d scalars; the interpreter takes %d", y.scalars, maxValueScalars)
	}
	return int(y.scalars)
}

// part returns the type of a composite's part at an index, and its first register.
func (t *translator) part(y *typ, index int64) (_ *typ, first int64) {
	switch {
	case y.elem != nil && index >= 0 && index < y.count:
		return y.elem, times(index, y.elem.scalars)
	case index < 0 || index >= int64(len(y.members)):
		t.malformed("the index %d is outside its composite", index)
	}
	return y.members[index].typ, y.members[index].first
}

// scalarTypes appends the type of each register of a value, or nil for those of a pointer.
func (t *translator) scalarTypes(types []*value.Type, y *typ) []*value.Type {
	t.Charge(1)
	switch n := t.size(y); {
	case n == 0:
	case y.op == spv.OpTypeStruct:
		for _, m := range y.members {
			types = t.scalarTypes(types, m.typ)
		}
	case y.op == spv.OpTypeArray:
		for range y.count {
			types = t.scalarTypes(types, y.elem)
		}
	default:
		for range n {
			types = append(types, y.scalar)
		}
	}
	return types
}

// floatOf returns the scalar type of a type that has to be made of floats.
func (t *translator) floatOf(y *typ) *value.Type {
	if y.scalar == nil || !y.scalar.IsFloat() {
		t.malformed("a type is not made of floats")
	}
	return y.scalar
}

// bitsOf returns the width of a type that has to be made of integers or booleans.
func (t *translator) bitsOf(y *typ) uint {
	if y.scalar == nil || y.scalar.IsFloat() {
		t.malformed("a type is not made of integers")
	}
	return uint(y.scalar.Bits)
}

// pointeeOf returns what a type that has to be a pointer points to.
func (t *translator) pointeeOf(y *typ) *typ {
	if y.op != spv.OpTypePointer {
		t.malformed("a type is not a pointer")
	}
	return t.typeAt(y.pointee)
}
