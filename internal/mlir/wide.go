package mlir

import (
	"math/big"
	"slices"
	"strings"
)

// A wide integer has more than 64 bits. Attributes, registers and memory all hold it
// in words of 64 bits, low first, with its sign extended through the last.

// IsWide reports whether t is an integer type of more than 64 bits.
func (t *Type) IsWide() bool { return t.Kind == KindInt && t.Bits > 64 }

// Words returns how many words hold a scalar. A wide integer takes a multiple of 16 bytes, as in LLVM.
func (t *Type) Words() int {
	if !t.IsWide() {
		return 1
	}
	return (t.Bits + 127) / 128 * 2
}

// HoldsWide reports whether t is a wide integer, or a vector of them.
func (t *Type) HoldsWide() bool { return t.IsWide() || t.IsVector() && t.Elem.IsWide() }

func holdsWide(v *Value) bool { return v.Type.HoldsWide() }

// WideType returns the first wide integer type among the op's operands and results, or nil.
func (op *Op) WideType() *Type {
	for _, values := range [][]*Value{op.Operands, op.Results} {
		if i := slices.IndexFunc(values, holdsWide); i >= 0 {
			return values[i].Type.Scalar()
		}
	}
	return nil
}

// OnWords returns a copy of the op whose values have i64 in place of wide integers, and keep their IDs.
func (op *Op) OnWords() *Op {
	retyped := func(values []*Value) []*Value {
		values = slices.Clone(values)
		for i, v := range values {
			if word := *v; holdsWide(v) {
				word.Type, values[i] = v.Type.WithScalar(I64), &word
			}
		}
		return values
	}
	clone := *op
	clone.Operands, clone.Results = retyped(op.Operands), retyped(op.Results)
	return &clone
}

// WideAttr is a constant of a wide integer type.
type WideAttr struct {
	Type  *Type
	Words []uint64
}

func (a WideAttr) String() string { return wideText(a.Words, a.Type) + " : " + a.Type.text }

func wideText(words []uint64, t *Type) string {
	n := new(big.Int)
	for _, word := range slices.Backward(words) {
		n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(word))
	}
	modulus := new(big.Int).Lsh(big.NewInt(1), uint(t.Bits))
	if n.Mod(n, modulus); t.Sign != Unsigned && n.BitLen() == t.Bits {
		n.Sub(n, modulus)
	}
	return n.String()
}

// wideWords returns the words of the low bits of n.
func wideWords(n *big.Int, t *Type) []uint64 {
	words := make([]uint64, t.Words())
	for i := range 64 * len(words) {
		words[i/64] |= uint64(n.Bit(min(i, t.Bits-1))) << (i % 64)
	}
	return words
}

// words is bits for any scalar type.
func (s *scanner) words(words []uint64, n number, t *Type) []uint64 {
	if !t.IsWide() || n.isFloat() || n.isBool() {
		return append(words, s.bits(n, t))
	}
	digits, base := n.text, 10
	if hex, found := strings.CutPrefix(digits, "0x"); found {
		digits, base = hex, 16
	}
	digits = "0" + strings.TrimLeft(digits, "0")
	value, _ := new(big.Int).SetString(digits[:min(len(digits), MaxIntBits)], base) // any more digits cannot fit either
	needed := value.BitLen()
	switch {
	case n.negative && value.Sign() != 0 && t.Sign == Unsigned:
		needed = t.Bits + 1
	case n.negative:
		needed = new(big.Int).Not(value.Neg(value)).BitLen() + 1
	case t.Sign == Signed:
		needed++
	}
	if needed > t.Bits {
		panic(inputError(s.file.Pos(n.off), "this number does not fit in %s", t))
	}
	return append(words, wideWords(value, t)...)
}

// decodeWide is decodeRaw for a wide type.
func decodeWide(data []byte, t *Type) (words []uint64) {
	for element := range slices.Chunk(data, rawSize(t)) {
		element = slices.Clone(element)
		slices.Reverse(element)
		words = append(words, wideWords(new(big.Int).SetBytes(element), t)...)
	}
	return words
}

// takesWide reports whether an op may have a wide integer among its operands and results.
func takesWide(op *Op) bool {
	dialect, name, _ := strings.Cut(op.Name(), ".")
	among := func(names string) bool { return slices.Contains(strings.Fields(names), name) }
	switch dialect {
	case "arith", "async", "bufferization", "builtin", "func", "index", "linalg", "math", "tensor", "ub":
		return true
	case "scf":
		return op.Code != SCFFor || !holdsWide(op.Operands[0])
	case "cf":
		return op.Code != CFSwitch || !holdsWide(op.Operands[0])
	case "affine":
		return op.Code != AffineParallel
	case "memref":
		return !among("atomic_rmw generic_atomic_rmw")
	case "gpu":
		return among("launch_func return memset shuffle rotate subgroup_broadcast")
	case "vector":
		if op.Code == VectorContract {
			return op.Result().Type.HoldsWide() && op.Operands[0].Type.Scalar().IsInt() && op.Operands[1].Type.Scalar().IsInt()
		}
		indexed := op.Code == VectorGather || op.Code == VectorScatter
		return indexed && !holdsWide(op.Operands[len(op.Operands)-3]) || among(`bitcast broadcast compressstore deinterleave expandload
			extract extract_strided_slice from_elements insert insert_strided_slice interleave load mask maskedload maskedstore multi_reduction
			outerproduct print reduction shape_cast shuffle store to_elements transfer_read transfer_write transpose yield`)
	}
	return false
}

func (c *checker) checkWide() {
	if t := c.WideType(); t != nil && !takesWide(c.Op) {
		panic(c.errorf("on %s is not supported: it takes integers of at most 64 bits", t).
			Hint("docs/reference/ops.md lists what wider integers can do"))
	}
}
