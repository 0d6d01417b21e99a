package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// HidePatterns keeps a Vulkan driver from seeing the integer patterns that NVIDIA's
// driver 580, or one with MiscomparesWidened, gets wrong; docs/drivers.md lists them.
func HidePatterns(k *core.Kernel, t *target.Target) error {
	if t.Flavor != target.Vulkan {
		return nil
	}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		for i, v := range op.Args {
			if !v.IsConst() && v.From(core.Load) == nil && fusesBadly(op, v) {
				op.Args[i] = disguise(b, v)
			}
		}
		switch {
		case op.Code == core.UMulHigh, op.Code == core.SExt && t.MiscomparesWidened && op.Args[0].Type == core.I32:
			return []*core.Value{disguise(b, b.Emit(op.Code, op.Result().Type, op.Args...))}, true
		case isMinMax(op.Code) && op.Result().Type.Bits < 32:
			return []*core.Value{minMaxInWords(b, op)}, true
		}
		return nil, false
	})
	return nil
}

func isMinMax(code core.Code) bool {
	return code == core.SMin || code == core.SMax || code == core.UMin || code == core.UMax
}

// fusesBadly reports whether the driver could merge op with what computes an argument, wrongly.
func fusesBadly(op *core.Op, arg *core.Value) bool {
	switch {
	case op.Code == core.SToF:
		return true // a negation or an absolute value moves past the conversion
	case arg.Type.Bits < 32:
		return readsSigned(op.Code) || op.Code == core.SExt // or past a sign extension
	case op.Code == core.AShr:
		return op.Args[1].Is(16) || op.Args[1].Is(24) // which may also be two shifts
	}
	// Two bounds become one clamp, whatever their signedness.
	return isMinMax(op.Code) && arg.Def != nil && isMinMax(arg.Def.Code) && readsSigned(op.Code) != readsSigned(arg.Def.Code)
}

// minMaxInWords computes a narrow minimum or maximum so that the driver cannot narrow it again.
func minMaxInWords(b *core.Builder, op *core.Op) *core.Value {
	word := func(v *core.Value) *core.Value { return disguise(b, b.Resize(v, core.I32, readsSigned(op.Code))) }
	return b.Resize(b.Emit(op.Code, core.I32, word(op.Args[0]), word(op.Args[1])), op.Result().Type, false)
}

// disguise returns an integer in a form of which a driver knows nothing.
func disguise(b *core.Builder, v *core.Value) *core.Value {
	return b.Binary(core.Xor, v, hide(b, b.Int(v.Type, 0), b.Int(v.Type, -1)))
}

// hide returns v in a form that a driver cannot tell from the alternative before the launch.
func hide(b *core.Builder, v, alternative *core.Value) *core.Value {
	return b.Select(b.BinaryInt(core.Ne, b.ID(core.GroupCount, 2), 0), v, alternative)
}
