package numeric

import (
	"math"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// HidePatterns keeps a Vulkan driver from seeing the patterns that NVIDIA's driver 580
// or Mesa gets wrong; docs/drivers.md lists them.
func HidePatterns(k *core.Kernel, t *target.Target) error {
	if t.Flavor != target.Vulkan {
		return nil
	}
	w := newVeil(k)
	hideIntegers(k, t, w)
	if t.FoldsFloatZero {
		hideZeroOperands(k, w)
	}
	hideFloats(k, w)
	w.finish()
	return nil
}

func hideIntegers(k *core.Kernel, t *target.Target, w *veil) {
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if (isMinMax(op.Code) || op.Code == core.Abs) && op.Result().Type.Bits < 32 {
			return []*core.Value{inWords(w, b, op)}, true
		}
		for i, v := range op.Args {
			if v.IsConst() && misreadsConstant(op, i) || !v.IsConst() && !w.isInput(v) && fusesBadly(op, v) {
				op.Args[i] = w.hide(b, v)
			}
		}
		if op.Code == core.UMulHigh || op.Code == core.Abs || op.Code == core.SExt && t.MiscomparesWidened && op.Args[0].Type == core.I32 {
			return []*core.Value{w.hide(b, b.Emit(op.Code, op.Result().Type, op.Args...))}, true
		}
		return nil, false
	})
}

func isMinMax(code core.Code) bool {
	return code == core.SMin || code == core.SMax || code == core.UMin || code == core.UMax
}

// misreadsConstant reports whether the driver could draw a wrong conclusion from the constant that is op's argument i.
func misreadsConstant(op *core.Op, i int) bool {
	switch c := op.Args[i]; op.Code {
	case core.Sub: // a negation, which it holds never to overflow
		return i == 0 && c.Is(0)
	case core.Mul: // likewise, perhaps of a word's low part
		return c.Is(math.MaxUint8) || c.Is(math.MaxUint16) || c.Is(math.MaxUint64)
	case core.Loop: // the bits of its NaN, which no negation changes
		return c.Type == core.I32 && c.Is(math.MaxInt32)
	}
	return false
}

// fusesBadly reports whether the driver could merge op with what computes an argument, wrongly.
func fusesBadly(op *core.Op, arg *core.Value) bool {
	switch {
	case op.Code == core.SToF:
		return true // a negation that it has found moves past the conversion
	case arg.Type.Bits < 32:
		return readsSigned(op.Code) || op.Code == core.SExt // or past a sign extension
	case op.Code == core.AShr:
		return op.Args[1].Is(16) || op.Args[1].Is(24) // which may also be two shifts
	}
	// Bounds merge with each other and with a difference, and lose signs on the way.
	return isMinMax(op.Code)
}

// inWords computes a narrow op so that the driver cannot narrow it again.
func inWords(w *veil, b *core.Builder, op *core.Op) *core.Value {
	words := make([]*core.Value, len(op.Args))
	for i, v := range op.Args {
		words[i] = w.hide(b, b.Resize(w.hide(b, v), core.I32, readsSigned(op.Code)))
	}
	return b.Resize(w.hide(b, b.Emit(op.Code, core.I32, words...)), op.Result().Type, false)
}
