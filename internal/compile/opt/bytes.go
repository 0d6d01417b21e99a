package opt

import (
	"math/bits"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// byteField is an integer that is the extension of at most 8 bits of another.
type byteField struct {
	value  *core.Value
	signed bool
	// The field has the bits of source from low on. A signed one has 8.
	source     *core.Value
	low, width int
}

// maxTrace bounds the ops that are followed back from one value, which keeps the search linear.
const maxTrace = 8

// asByte reads v as a byte, if it always fits in one.
func asByte(facts *core.Facts, v *core.Value) (byteField, bool) {
	f := byteField{value: v, source: v, width: 8}
	if n, ok := v.Const(); ok {
		f.signed = v.Type.Signed(n) < 0
		return f, -128 <= v.Type.Signed(n) && v.Type.Signed(n) <= 255
	}
	if most := facts.Max(v); most <= 255 {
		f.width = max(bits.Len64(most), 1)
	} else if f.signed = isSignedByte(v); !f.signed {
		return f, false
	}
	for range maxTrace {
		source, low := bitsBehind(f.source, f.low, f.width)
		if source == nil || source.IsConst() || !source.Type.IsInt() || low < 0 || low+f.width > int(source.Type.Bits) {
			break
		}
		f.source, f.low = source, low
	}
	return f, true
}

// isSignedByte reports whether v is the sign extension of its 8 lowest bits.
func isSignedByte(v *core.Value) bool {
	for range maxTrace {
		op := v.Def
		switch {
		case v.Type.Bits <= 8:
			return true
		case op == nil:
			return false
		case op.Code == core.SExt || op.Code == core.Trunc:
			v = op.Args[0]
		default:
			n, ok := shiftOf(op, core.AShr)
			return ok && n >= int(v.Type.Bits)-8
		}
	}
	return false
}

// shiftOf returns the amount of a shift of this kind by a constant.
func shiftOf(op *core.Op, code core.Code) (int, bool) {
	if op.Code != code {
		return 0, false
	}
	n, ok := op.Args[1].Const()
	return int(n), ok && n < uint64(op.Result().Type.Bits)
}

// bitsBehind returns the argument from which the op that defines v copies some adjacent bits,
// and where they start in it, or nil. The caller checks that they all lie inside the argument.
func bitsBehind(v *core.Value, low, width int) (*core.Value, int) {
	op := v.Def
	if op == nil {
		return nil, 0
	}
	switch op.Code {
	case core.Trunc, core.ZExt, core.SExt:
		return op.Args[0], low
	case core.Split:
		for i, part := range op.Results {
			if part == v {
				return op.Args[0], low + i*int(v.Type.Bits)
			}
		}
	case core.LShr, core.AShr:
		if n, ok := shiftOf(op, op.Code); ok {
			return op.Args[0], low + n
		}
	case core.Shl, core.Mul:
		base, scale := scaled(v)
		if n, ok := log2(scale); ok && base != v {
			return base, low - n
		}
	case core.And:
		if mask, ok := op.Args[1].Const(); ok && bits.TrailingZeros64(^(mask>>low)) >= width {
			return op.Args[0], low
		}
	}
	return nil, 0
}

// scaled is like factor, but also takes a shift left for a product.
func scaled(v *core.Value) (base *core.Value, n uint64) {
	if v.Def != nil {
		if shift, ok := shiftOf(v.Def, core.Shl); ok {
			return v.Def.Args[0], 1 << shift
		}
	}
	return factor(v)
}
