package reference

import (
	"encoding/binary"
	"slices"

	"github.com/vkrun/vkrun/internal/mlir"
)

// Buffer is one allocation of host memory.
type Buffer struct {
	// Name stands for the buffer in messages.
	Name string
	// Data is laid out as in a little-endian .npy file: index takes 8 bytes,
	// i1 is a byte of 0 or 1, and other narrow integers are extended to fill
	// 1, 2, 4 or 8 bytes.
	Data []byte
}

// View is a memref or a pointer. The element at indices i starts at byte
// ByteShift + (Offset + Σ i·Strides)·ElemSize(Elem). Views that alias share a Buffer.
type View struct {
	Buffer            *Buffer
	Elem              *mlir.Type
	ByteShift, Offset int64
	Sizes, Strides    []int64
}

// NewView returns the row-major view of all of b.
func NewView(b *Buffer, elem *mlir.Type, sizes []int64) *View {
	strides := make([]int64, len(sizes))
	stride := int64(1)
	for i, size := range slices.Backward(sizes) {
		strides[i] = stride
		stride *= size
	}
	return &View{Buffer: b, Elem: elem, Sizes: sizes, Strides: strides}
}

// Value is an argument or a result.
type Value struct {
	Type *mlir.Type
	// Bits holds a word for each scalar, a vector's in row-major order and a
	// complex number's real part first. Integers are sign-extended, except that
	// true is 1; a float has the bits of its own type.
	Bits []uint64
	// Poison is set for a kernel's argument that the host left undefined. Its bits are zero.
	Poison bool
	// View is set for a memref or a pointer.
	View *View
}

// ElemSize returns the bytes that an element of type t takes in a Buffer.
func ElemSize(t *mlir.Type) int {
	switch t.Kind {
	case mlir.KindVector, mlir.KindArray:
		return int(t.NumElements()) * ElemSize(t.Elem)
	case mlir.KindComplex:
		return 2 * ElemSize(t.Elem)
	case mlir.KindInt, mlir.KindFloat:
		size := 1
		for 8*size < t.Bits {
			size *= 2
		}
		return size
	}
	return 8
}

// Float returns the value of a float of type t.
func Float(t *mlir.Type, bits uint64) float64 { return formatOf(t).decode(bits) }

// leaf returns the scalar type that t is made of.
func leaf(t *mlir.Type) *mlir.Type {
	for t.Elem != nil {
		t = t.Elem
	}
	return t
}

// scalarCount returns the scalars of a scalar, complex, vector or array type.
func scalarCount(t *mlir.Type) int { return ElemSize(t) / ElemSize(leaf(t)) }

// signExtend returns the low bits of x as a signed number.
func signExtend(x uint64, bits uint) uint64 { return uint64(int64(x<<(64-bits)) >> (64 - bits)) }

// zeroExtend returns the low bits of x.
func zeroExtend(x uint64, bits uint) uint64 { return x << (64 - bits) >> (64 - bits) }

// boolean returns b as a register holds an i1: sign-extended like any integer.
func boolean(b bool) uint64 {
	if b {
		return ^uint64(0)
	}
	return 0
}

// codec moves scalars of one type between memory and registers.
type codec struct {
	size  int64  // bytes in memory
	shift uint8  // a loaded word is shifted up and down by this to extend its sign
	mask  uint64 // the bits that are stored
	// integer tells integers from floats.
	integer bool
}

func newCodec(t *mlir.Type, indexBits uint) codec {
	c := codec{size: int64(ElemSize(t)), mask: ^uint64(0), integer: !t.IsFloat()}
	switch t.Kind {
	case mlir.KindIndex:
		c.shift = uint8(64 - indexBits)
	case mlir.KindInt:
		c.shift = uint8(64 - t.Bits)
		if t.Bits == 1 || t.Sign == mlir.Unsigned {
			c.mask = zeroExtend(c.mask, uint(t.Bits))
		}
	}
	return c
}

// canonical returns bits as a register holds them.
func (c codec) canonical(bits uint64) uint64 {
	return uint64(int64(bits<<(c.shift&63)) >> (c.shift & 63))
}

func (c codec) read(data []byte, at int64) uint64 { return c.canonical(readWord(data[at:], c.size)) }

func (c codec) write(data []byte, at int64, bits uint64) { writeWord(data[at:], c.size, bits&c.mask) }

func readWord(data []byte, size int64) uint64 {
	switch size {
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	case 2:
		return uint64(binary.LittleEndian.Uint16(data))
	case 8:
		return binary.LittleEndian.Uint64(data)
	}
	return uint64(data[0])
}

func writeWord(data []byte, size int64, bits uint64) {
	switch size {
	case 4:
		binary.LittleEndian.PutUint32(data, uint32(bits))
	case 2:
		binary.LittleEndian.PutUint16(data, uint16(bits))
	case 8:
		binary.LittleEndian.PutUint64(data, bits)
	default:
		data[0] = byte(bits)
	}
}

// gather reads the scalar at addrs[l]+delta into to[l], for each lane.
func (c codec) gather(data []byte, addrs []int64, delta int64, ls lanes, to []uint64) {
	if c.size == 4 && !c.integer {
		for _, l := range ls {
			to[l] = uint64(binary.LittleEndian.Uint32(data[addrs[l]+delta:]))
		}
		return
	}
	for _, l := range ls {
		to[l] = c.canonical(readWord(data[addrs[l]+delta:], c.size))
	}
}
