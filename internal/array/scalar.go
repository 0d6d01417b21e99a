// Package array makes, reads and shows the values of arguments: scalars and
// memrefs in host memory, which has the layout of a .npy file.
package array

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/reference"
)

// Leaf returns the integer, index or float type that an element is made of, and
// how many of those it holds: a vector's lanes, a complex number's two parts.
func Leaf(elem *mlir.Type) (scalar *mlir.Type, count int) {
	switch elem.Kind {
	case mlir.KindVector, mlir.KindArray:
		scalar, count = Leaf(elem.Elem)
		return scalar, count * int(elem.NumElements())
	case mlir.KindComplex:
		return elem.Elem, 2
	}
	return elem, 1
}

// Width returns the bits of a scalar type on the host.
func Width(t *mlir.Type) int {
	if t.Kind == mlir.KindIndex {
		return 64
	}
	return t.Bits
}

// Load reads a little-endian number of size bytes from the start of data.
func Load(data []byte, size int) uint64 {
	switch size {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(data))
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	}
	return binary.LittleEndian.Uint64(data)
}

// Store writes the low size bytes of bits at the start of data.
func Store(data []byte, size int, bits uint64) {
	switch size {
	case 1:
		data[0] = byte(bits)
	case 2:
		binary.LittleEndian.PutUint16(data, uint16(bits))
	case 4:
		binary.LittleEndian.PutUint32(data, uint32(bits))
	default:
		binary.LittleEndian.PutUint64(data, bits)
	}
}

// ZeroExtend keeps the low width bits.
func ZeroExtend(bits uint64, width int) uint64 { return bits << (64 - width) >> (64 - width) }

// SignExtend reads the low width bits as a signed number.
func SignExtend(bits uint64, width int) int64 { return int64(bits<<(64-width)) >> (64 - width) }

// Normalize returns a scalar as host memory holds it: integers sign-extended,
// except i1 and unsigned ones.
func Normalize(t *mlir.Type, bits uint64) uint64 {
	if t.IsFloat() || isUnsigned(t) {
		return ZeroExtend(bits, t.Bits)
	}
	return uint64(SignExtend(bits, Width(t)))
}

// ValueBits returns a scalar as a reference.Value holds it.
func ValueBits(t *mlir.Type, bits uint64) uint64 {
	if t.Sign == mlir.Unsigned && t.Bits > 1 {
		return uint64(SignExtend(bits, t.Bits))
	}
	return Normalize(t, bits)
}

// Number returns a scalar's value, rounded if it is a large integer.
func Number(t *mlir.Type, bits uint64) float64 {
	switch {
	case t.IsFloat():
		return mlir.FloatAttr{Type: t, Bits: bits}.Float64()
	case isUnsigned(t):
		return float64(ZeroExtend(bits, t.Bits))
	}
	return float64(SignExtend(bits, Width(t)))
}

// FromNumber returns the scalar nearest to value; an integer wraps.
func FromNumber(t *mlir.Type, value float64) uint64 {
	if t.IsFloat() {
		return mlir.NewFloatAttr(t, value).Bits
	}
	return Normalize(t, uint64(int64(value)))
}

func isUnsigned(t *mlir.Type) bool { return t.Sign == mlir.Unsigned || t.Bits == 1 }

// Format writes a scalar with the fewest digits that read back as the same bits.
func Format(t *mlir.Type, bits uint64) string {
	switch {
	case t == mlir.F64 || t == mlir.F32:
		return strconv.FormatFloat(Number(t, bits), 'g', -1, t.Bits)
	case t.IsFloat():
		value := Number(t, bits)
		const enough = 5
		for digits := 1; digits < enough; digits++ {
			short, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
			if FromNumber(t, short) == bits {
				return strconv.FormatFloat(short, 'g', -1, 64)
			}
		}
		return strconv.FormatFloat(value, 'g', enough, 64)
	case isUnsigned(t):
		return strconv.FormatUint(ZeroExtend(bits, t.Bits), 10)
	}
	return strconv.FormatInt(SignExtend(bits, Width(t)), 10)
}

// parseScalar reads a number of type t. A signless integer may be written in
// its signed or its unsigned range.
func parseScalar(t *mlir.Type, text string) (uint64, error) {
	if t.IsFloat() {
		value, err := strconv.ParseFloat(text, max(t.Bits, 32))
		if errors.Is(err, strconv.ErrSyntax) {
			return 0, fmt.Errorf("%q is not a number", text)
		}
		bits := FromNumber(t, value)
		if err != nil || math.IsInf(Number(t, bits), 0) && !math.IsInf(value, 0) {
			return 0, fmt.Errorf("%s is too large for %s", text, t)
		}
		return bits, nil
	}
	if t.Bits == 1 {
		if truth, err := strconv.ParseBool(text); err == nil && truth {
			return 1, nil
		} else if err == nil {
			return 0, nil
		}
	}
	return parseInteger(t, text)
}

func parseInteger(t *mlir.Type, text string) (uint64, error) {
	digits, negative := text, false
	if digits != "" && (digits[0] == '-' || digits[0] == '+') {
		digits, negative = digits[1:], digits[0] == '-'
	}
	base := 10
	if len(digits) > 2 && (digits[:2] == "0x" || digits[:2] == "0X") {
		digits, base = digits[2:], 16
	}
	magnitude, err := strconv.ParseUint(digits, base, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, fmt.Errorf("%q is not an integer, which %s needs", text, t)
	}
	largest := ZeroExtend(math.MaxUint64, Width(t))
	switch {
	case negative && t.Sign == mlir.Unsigned:
		largest = 0
	case negative:
		largest = largest/2 + 1
	case t.Sign == mlir.Signed:
		largest /= 2
	}
	if err != nil || magnitude > largest {
		return 0, fmt.Errorf("%s does not fit in %s", text, t)
	}
	if negative {
		magnitude = -magnitude
	}
	return Normalize(t, magnitude), nil
}

// scalarSize is the bytes that one scalar of an element takes.
func scalarSize(elem *mlir.Type) int {
	scalar, _ := Leaf(elem)
	return reference.ElemSize(scalar)
}
