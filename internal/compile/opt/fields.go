package opt

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// The layout of an f32.
const (
	fractionBits = 23
	exponentBias = 127
	exponentMask = 0xff << fractionBits
)

// ConvertFields converts bit fields narrower than a byte, such as quantized weights, to f32 without
// a conversion instruction, which GPUs issue at a fraction of the rate of an addition. The field stays where
// it is, in the fraction of a float whose exponent gives its lowest bit the weight 1. Subtracting
// that power of two is exact, and takes a constant zero point with it.
func ConvertFields(k *core.Kernel) {
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if op.Code != core.SToF && op.Code != core.UToF || op.Result().Type != core.F32 {
			return nil, false
		}
		t, signed := op.Args[0].Type, op.Code == core.SToF
		base, bits := splitOffset(op.Args[0])
		if base == nil || t.Bits > 32 {
			return nil, false
		}
		f, offset := fieldOf(base, maxFieldDepth), t.Signed(bits)
		if f.width == int(t.Bits) {
			f.signed = signed
		}
		if f.width >= 8 || !f.fits(offset, t, signed) {
			return nil, false
		}
		return []*core.Value{f.toFloat(b, offset)}, true
	})
}

// field is some adjacent bits of a word, extended with zeros or with their sign.
type field struct {
	word       *core.Value
	low, width int
	signed     bool
}

// maxFieldDepth bounds the ops that are looked through, so that compile time stays linear.
const maxFieldDepth = 8

// fieldOf returns the field that an integer of up to 32 bits is. At worst that is all of itself.
func fieldOf(v *core.Value, depth int) field {
	op, bits := v.Def, int(v.Type.Bits)
	whole := field{word: v, width: bits}
	if op == nil || depth == 0 || len(op.Args) == 0 || !op.Args[0].Type.IsInt() || op.Args[0].Type.Bits > 32 || op.Args[0].Type == core.Bool {
		return whole
	}
	switch op.Code {
	case core.Trunc, core.Split, core.ZExt, core.SExt, core.And, core.LShr, core.AShr:
	default:
		return whole
	}
	f := fieldOf(op.Args[0], depth-1)
	if f.width == int(op.Args[0].Type.Bits) {
		f.signed = op.Code == core.SExt || op.Code == core.AShr
	}
	n, isConst := op.Args[len(op.Args)-1].Const()
	kept, isMask := log2(n + 1)
	switch {
	case op.Code == core.Trunc:
		f.width = min(f.width, bits)
	case op.Code == core.Split && f.width == int(op.Args[0].Type.Bits):
		f.low, f.width = f.low+bits*slices.Index(op.Results, v), bits
	case op.Code == core.SExt, op.Code == core.ZExt && !f.signed:
	case op.Code == core.And && isConst && isMask && 0 < kept && kept <= f.width:
		f.width, f.signed = kept, false
	case (op.Code == core.AShr || op.Code == core.LShr && !f.signed) && isConst && n < uint64(f.width):
		f.low, f.width = f.low+int(n), f.width-int(n)
	default:
		return whole
	}
	return f
}

// least returns the field's least value.
func (f field) least() int64 {
	if f.signed {
		return -1 << (f.width - 1)
	}
	return 0
}

// fits reports whether the field plus a small offset never wraps in a type, read as signed or not.
func (f field) fits(offset int64, t core.Type, signed bool) bool {
	const maxOffset = 1 << 16
	first, floor := f.least()+offset, field{width: int(t.Bits), signed: signed}.least()
	return -maxOffset <= offset && offset <= maxOffset && floor <= first && first+1<<f.width <= floor+1<<t.Bits
}

// toFloat leaves each field one AND and one addition. The ops before those are the same for
// the other fields of the word, so Simplify shares them.
func (f field) toFloat(b *core.Builder, offset int64) *core.Value {
	word, low := b.Resize(f.word, core.I32, false), f.low
	if f.signed {
		// Flipping the sign bit adds its weight, which makes the field unsigned.
		var signs int64
		for bit := (low + f.width - 1) % f.width; bit < 32; bit += f.width {
			signs |= 1 << bit
		}
		word = b.BinaryInt(core.Xor, word, signs)
	}
	if low+f.width > fractionBits {
		const shift = 32 - fractionBits
		word, low = b.BinaryInt(core.LShr, word, shift), low-shift
	}
	exponent := fractionBits - low
	mask := int64(exponentBias+exponent)<<fractionBits | (1<<f.width-1)<<low
	biased := b.BinaryInt(core.And, b.BinaryInt(core.Or, word, exponentMask), mask)
	terms := []*core.Value{b.Bitcast(biased, core.F32), b.Float(core.F32, float64(f.least()+offset-1<<exponent))}
	return b.Append(&core.Op{Code: core.FAdd, Flags: core.Native, Args: terms}, core.F32).Result()
}
