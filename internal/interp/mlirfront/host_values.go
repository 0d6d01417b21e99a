package mlirfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/value"
)

// This file moves values between a host function's registers and the outside.

// viewWords returns the contents of a view's registers as a value of the given type.
func viewWords(v *value.View, mem int64, typ *mlir.Type) []int64 {
	if typ.Kind == mlir.KindPointer {
		return []int64{mem, v.ByteShift + v.Offset*int64(v.Elem.Size()), 0}
	}
	if typ.LayoutMap() != nil { // the view is of its storage
		v = &value.View{ByteShift: v.ByteShift, Offset: v.Offset, Sizes: typ.Shape}
	}
	rank := typ.Rank()
	if typ.IsUnranked() {
		rank = mlir.MaxRank
	}
	padded := func(list []int64) []int64 { return slices.Concat(list, make([]int64, rank-len(list))) }
	words := slices.Concat([]int64{mem, v.ByteShift, v.Offset}, padded(v.Sizes), padded(v.Strides), padded(nil), padded(v.Sizes))
	if typ.IsUnranked() {
		words = append(words, int64(len(v.Sizes)))
	}
	return words
}

// importValues puts values from outside in registers.
func importValues(h machine.Host, values []value.Value, types []*mlir.Type, ids []machine.Reg) {
	var words []int64
	for i, v := range values {
		if v.View != nil {
			words = append(words, viewWords(v.View, h.Adopt(v.View.Buffer), types[i])...)
			continue
		}
		scalar := scalarOf(types[i])
		for _, bits := range v.Bits {
			if scalar.IsInt() {
				bits = uint64(value.SignExtend(bits, scalar.Bits))
			}
			words = append(words, int64(bits))
		}
	}
	h.SetWords(ids, words)
}

// wordReader returns the contents of a value's registers, and its shadow if it keeps one.
type wordReader func(h machine.Host, ids []machine.Reg) (words []int64, shadow any)

func definedWords(h machine.Host, ids []machine.Reg) ([]int64, any) { return h.Words(ids), nil }

// exportValues makes Values of registers, for op to use. read takes those that are not memory.
func (t *translator) exportValues(h machine.Host, op *mlir.Op, types []*mlir.Type, ids []machine.Reg, read wordReader) []value.Value {
	values := make([]value.Value, len(types))
	for i, typ := range types {
		v, own := &values[i], ids[:t.size(typ)]
		v.Type, ids = mlirvalue.Type(typ), ids[len(own):]
		if isReference(typ) {
			v.View = exportView(h, op, typ, h.Words(own))
			continue
		}
		scalar := scalarOf(typ)
		words, shadow := read(h, own)
		for _, n := range words {
			bits := uint64(n)
			if scalar.IsInt() {
				bits = scalar.Normalize(bits)
			}
			v.Bits = append(v.Bits, bits)
		}
		v.Shadow = shadow
	}
	return values
}

// exportView makes a View of a memref's words, and checks that all of it may be used.
func exportView(h machine.Host, op *mlir.Op, typ *mlir.Type, words []int64) *value.View {
	buffer, room := h.Buffer(words[0]), (len(words)-3)/4
	rank := room
	if typ.IsUnranked() {
		rank = int(words[len(words)-1])
	}
	v := &value.View{Buffer: buffer, Elem: mlirvalue.Type(typ.Elem), ByteShift: words[1], Offset: words[2], Sizes: words[3:][:rank:rank], Strides: words[3+room:][:rank:rank]}
	if typ.LayoutMap() != nil {
		v = value.NewView(buffer, v.Elem, typ.Storage().Shape)
	}
	if v.Address = mlir.BufferAddress(words[0]); typ.Kind == mlir.KindPointer {
		v.Elem = value.I8
		return v
	}
	first, last := float64(v.Offset), float64(v.Offset)
	for i, size := range v.Sizes {
		if size <= 0 {
			return v
		}
		span := float64(size-1) * float64(v.Strides[i])
		first, last = first+min(span, 0), last+max(span, 0)
	}
	size, shift := float64(v.Elem.Size()), float64(v.ByteShift)
	if first, last = shift+float64(first*size), shift+float64((last+1)*size); op.Code != mlir.GPULaunchFunc && (first < 0 || last > float64(len(buffer.Data))) {
		h.Fault(diag.OutOfBounds, "is given a view of bytes %.0f to %.0f of %s, which has %d", first, last-1, buffer.Name, len(buffer.Data))
	}
	return v
}
