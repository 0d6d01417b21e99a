package core

import "fmt"

// Kind is the family of a scalar type.
type Kind uint8

// The kinds of scalar.
const (
	Integer Kind = iota + 1 // signless: the op says how to read the bits
	Float                   // IEEE 754 binary16, binary32 or binary64
	BFloat                  // bfloat16
	// Each small float has a kind of its own, from this one on.
	firstSmallFloat
)

// MatrixUse is the operand of a matrix multiply-add that a matrix can be.
type MatrixUse uint8

// The uses of a matrix. A scalar has none.
const (
	UseA MatrixUse = iota + 1
	UseB
	UseAccumulator
)

// Type is a scalar, or a matrix of scalars that a subgroup holds together.
// Types compare with ==.
type Type struct {
	Kind       Kind
	Bits       uint8
	Use        MatrixUse
	isIndex    bool
	Rows, Cols uint16
}

// The common scalar types.
var (
	Bool = Int(1)
	I8   = Int(8)
	I16  = Int(16)
	I32  = Int(32)
	I64  = Int(64)
	F16  = Type{Kind: Float, Bits: 16}
	BF16 = Type{Kind: BFloat, Bits: 16}
	F32  = Type{Kind: Float, Bits: 32}
	F64  = Type{Kind: Float, Bits: 64}
)

// Index is a 64-bit integer that stands for MLIR's index, apart from I64. It occurs only in
// a kernel that is lowered for package ranges. No constant of it is folded in a way that
// would depend on its width.
var Index = Type{Kind: Integer, Bits: 64, isIndex: true}

// Int returns the integer type of 1 to 64 bits.
func Int(bits int) Type { return Type{Kind: Integer, Bits: uint8(bits)} }

// Matrix returns a matrix type.
func Matrix(elem Type, rows, cols int, use MatrixUse) Type {
	return Type{Kind: elem.Kind, Bits: elem.Bits, Use: use, Rows: uint16(rows), Cols: uint16(cols)}
}

// IsMatrix reports whether t is a matrix.
func (t Type) IsMatrix() bool { return t.Use != 0 }

// IsInt reports whether t is a scalar integer, Bool included.
func (t Type) IsInt() bool { return t.Kind == Integer && t.Use == 0 }

// IsFloat reports whether t is a scalar float of any format.
func (t Type) IsFloat() bool { return t.Kind >= Float && t.Use == 0 }

// Elem returns a matrix's element type, or a scalar type itself.
func (t Type) Elem() Type { return Type{Kind: t.Kind, Bits: t.Bits, isIndex: t.isIndex} }

// Mask returns the value with all of the type's bits set.
func (t Type) Mask() uint64 { return ^uint64(0) >> (64 - t.Bits) }

// Signed reads the low bits of a word as a two's complement number of this type.
func (t Type) Signed(bits uint64) int64 {
	shift := 64 - t.Bits
	return int64(bits<<shift) >> shift
}

var useNames = []string{UseA: "A", UseB: "B", UseAccumulator: "C"}

func (u MatrixUse) String() string { return useNames[u] }

func (t Type) String() string {
	switch {
	case t.IsMatrix():
		return fmt.Sprintf("matrix<%dx%dx%s, %s>", t.Rows, t.Cols, t.Elem(), t.Use)
	case t.isIndex:
		return "index"
	case t.Small() != nil:
		return t.Small().Name
	}
	return fmt.Sprintf("%s%d", [...]string{"?", "i", "f", "bf"}[t.Kind], t.Bits)
}
