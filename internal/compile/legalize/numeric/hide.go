package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// HidePatterns keeps a Vulkan driver from seeing the integer patterns that NVIDIA's driver
// 580 gets wrong. It moves a negation or an absolute value past a sign extension, and so
// makes 128 of the i8 −(−128); it misjudges whether a narrow minimum or maximum equals its
// argument; and it can miscompute sums with carries of the high halves of products.
// It does the same for a target with MiscomparesWidened.
func HidePatterns(k *core.Kernel, t *target.Target) error {
	if t.Flavor != target.Vulkan {
		return nil
	}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if readsSigned(op.Code) || op.Code == core.SExt || op.Code == core.SToF {
			for i, v := range op.Args {
				if v.Type.Bits < 32 && !v.IsConst() && v.From(core.Load) == nil {
					op.Args[i] = disguise(b, v)
				}
			}
		}
		switch op.Code {
		case core.SExt:
			if t.MiscomparesWidened && op.Args[0].Type == core.I32 {
				return []*core.Value{disguise(b, b.Emit(core.SExt, op.Result().Type, op.Args...))}, true
			}
		case core.AShr: // the second half of a sign extension within a word
			if amount := op.Args[1]; op.Args[0].Type == core.I32 && (amount.Is(16) || amount.Is(24)) {
				op.Args[0] = disguise(b, op.Args[0])
			}
		case core.SMin, core.SMax, core.UMin, core.UMax, core.UMulHigh:
			if t := op.Result().Type; t.Bits < 32 || op.Code == core.UMulHigh {
				return []*core.Value{disguise(b, b.Emit(op.Code, t, op.Args...))}, true
			}
		}
		return nil, false
	})
	return nil
}

// disguise returns an integer in a form of which a driver knows nothing.
func disguise(b *core.Builder, v *core.Value) *core.Value {
	return b.Binary(core.Xor, v, hide(b, b.Int(v.Type, 0), b.Int(v.Type, -1)))
}

// hide returns v in a form that a driver cannot tell from the alternative before the launch.
func hide(b *core.Builder, v, alternative *core.Value) *core.Value {
	return b.Select(b.BinaryInt(core.Ne, b.ID(core.GroupCount, 2), 0), v, alternative)
}
