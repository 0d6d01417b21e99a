package spvfront

import (
	"fmt"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// Cooperative matrices (tensor cores). Arithmetic and conversions on them are those of vectors.

// maxCooperativeElements bounds a matrix.
const maxCooperativeElements = 1 << 16

func init() {
	define(func(t *translator) {
		regs := t.Temps(t.size(t.resultType()))
		t.transferMatrix(machine.Load, t.resultType(), regs, 1)
		t.result(regs...)
	}, spv.OpCooperativeMatrixLoadKHR)
	define(func(t *translator) { t.transferMatrix(machine.Store, t.argType(1), t.arg(1), 2) }, spv.OpCooperativeMatrixStoreKHR)
	define(evalMultiplyAdd, spv.OpCooperativeMatrixMulAddKHR)
	define(func(t *translator) { t.result(t.Constant(t.typeAt(t.word(0)).count)) }, spv.OpCooperativeMatrixLengthKHR)
}

func (t *translator) cooperativeType(y *typ, w []uint32) {
	rows, columns := t.positive(w[2]), t.positive(w[3])
	if scope, _ := t.module.Integer(w[1]); scope != spv.ScopeSubgroup || times(rows, columns) > maxCooperativeElements {
		t.unsupported("a cooperative matrix that is not a subgroup's, or has more than 65536 elements")
	}
	y.rows, y.columns = int(rows), int(columns)
	y.repeat(t.scalarAt(w[0]), int64(t.MatrixSize(y.rows*y.columns)))
	y.scalar = y.elem.scalar
	use, _ := t.module.Integer(w[4])
	element := fmt.Sprint(map[bool]string{false: "i", true: "f"}[y.scalar.IsFloat()], y.scalar.Bits)
	for _, layout := range t.launch.Entry.MatrixLayouts {
		if layout.Use != matrixUses[use] || layout.Rows != y.rows || layout.Columns != y.columns || layout.Element != element {
			continue
		}
		if y.shares = layout.Lanes; len(y.shares) != t.SubgroupSize() {
			t.Refuse("%s relies on how %d lanes share a matrix, and a subgroup has %d", t.launch.Name, len(y.shares), t.SubgroupSize())
		}
	}
}

// matrixUses names the values of Cooperative Matrix Use as a stated layout does.
var matrixUses = map[int64]string{0: "A", 1: "B", 2: "C"}

// heldAt returns the element that each lane holds at a position of its share, or nil if the binary does not state that.
func (y *typ) heldAt(position uint32) []int {
	if y.shares == nil || int64(position) >= y.count {
		return nil
	}
	elements := make([]int, len(y.shares))
	for lane, share := range y.shares {
		elements[lane] = share[position]
	}
	return elements
}

func (t *translator) matrixElement(y *typ, regs []reg, position uint32) reg {
	if elements := y.heldAt(position); elements != nil {
		return t.MatrixElements(matrixOf(y, regs), elements)
	}
	return t.MatrixExtract(matrixOf(y, regs), t.Constant(int64(position)))
}

func (t *translator) withMatrixElement(y *typ, regs []reg, position uint32, x reg) []reg {
	if elements := y.heldAt(position); elements != nil {
		return t.SetMatrixElements(matrixOf(y, regs), elements, x)
	}
	return t.MatrixInsert(matrixOf(y, regs), t.Constant(int64(position)), x)
}

func matrixOf(y *typ, regs []reg) machine.Matrix {
	return machine.Matrix{Rows: y.rows, Columns: y.columns, Elem: y.scalar, Regs: regs}
}

// transferMatrix emits a load or a store, whose layout and stride are the operands from a position on.
func (t *translator) transferMatrix(kind machine.AccessKind, y *typ, regs []reg, first int) {
	layout := t.literal(first)
	if y.op != spv.OpTypeCooperativeMatrixKHR || layout != spv.CooperativeMatrixLayoutRowMajorKHR && layout != spv.CooperativeMatrixLayoutColumnMajorKHR {
		t.unsupported("this type or layout in " + t.site.Name)
	}
	p, size, a := *t.pointerOf(t.args[0]), int64(y.scalar.Size()), t.accessAt(first+2, kind)
	p.base, p.dims = t.byteOf(&p), nil
	stride := t.scaled(t.Resize(t.scalar(first+1), t.bitsOf(t.argType(first+1)), 64, false, 0), t.pointeeOf(t.argType(0)).size)
	transposed := layout == spv.CooperativeMatrixLayoutColumnMajorKHR
	t.checkMatrixAlignment(&p, stride, y, transposed)
	if bytes, known := t.Known(stride); known && bytes%size == 0 && bytes >= 0 && bytes < 1<<offsetBits {
		t.TransferMatrix(kind, t.address(&p, 0, y.scalar, 1, a), matrixOf(y, regs), bytes/size, transposed)
		return
	}
	t.PromiseUniform([]reg{p.mem, p.base, stride}, "is given different places by the lanes of one subgroup")
	// Each lane moves its own share, laid out as the machine has it.
	for i := range regs {
		e := t.Int(machine.RemU, 64, t.plus(t.LaneID(), t.Constant(int64(i*t.SubgroupSize()))), t.Constant(int64(y.rows*y.columns)))
		line, along := t.Int(machine.DivU, 64, e, t.Constant(int64(y.columns))), t.Int(machine.RemU, 64, e, t.Constant(int64(y.columns)))
		if transposed {
			line, along = along, line
		}
		at := t.advanced(&p, t.plus(t.Int(machine.MulI, 64, line, stride), t.scaled(along, size)), 1)
		t.Transfer(kind, t.address(at, 0, y.scalar, 1, a), regs[i:i+1])
	}
}

// checkMatrixAlignment emits the check of Vulkan's rule that each row, or column, is aligned to its size or to 16 bytes.
func (t *translator) checkMatrixAlignment(p *pointer, stride reg, y *typ, transposed bool) {
	line := int64(y.columns * y.scalar.Size())
	if transposed {
		line = int64(y.rows * y.scalar.Size())
	}
	aligned := min(line&-line, 16)
	t.Promise([]reg{p.base, stride}, func(n []int64) bool { return (n[0]|n[1])%aligned == 0 }, func(n []int64) string {
		return fmt.Sprintf("starts at byte %d of %s with a stride of %d bytes, and both have to be multiples of %d", n[0], p.name, n[1], aligned)
	})
}

func evalMultiplyAdd(t *translator) {
	var operands uint32
	if len(t.args) > 3 {
		operands = t.args[3]
	}
	matrix := func(i int, signedBit uint32) machine.Matrix {
		m := matrixOf(t.argType(i), t.arg(i))
		if m.Rows == 0 {
			t.malformed("operand %d is no cooperative matrix", i)
		}
		if !m.Elem.IsFloat() && operands&signedBit == 0 {
			m.Elem = value.Int(m.Elem.Bits, value.Unsigned)
		}
		return m
	}
	a, b := matrix(0, spv.CooperativeMatrixOperandsMatrixASignedComponentsKHR), matrix(1, spv.CooperativeMatrixOperandsMatrixBSignedComponentsKHR)
	c := matrix(2, spv.CooperativeMatrixOperandsMatrixCSignedComponentsKHR)
	switch {
	case a.Columns != b.Rows || a.Rows != c.Rows || b.Columns != c.Columns:
		t.malformed("the matrices do not fit each other")
	case operands&spv.CooperativeMatrixOperandsSaturatingAccumulationKHR != 0:
		t.unsupported("saturating accumulation of cooperative matrices")
	case t.resultType().scalar != t.argType(2).scalar, !a.Elem.IsFloat() && a.Elem.Bits+b.Elem.Bits > 32:
		t.unsupported("these component types in " + t.site.Name)
	}
	t.result(t.MatrixMultiplyAdd(a, b, c)...)
}
