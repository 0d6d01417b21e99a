package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// HideNarrowPatterns keeps a Vulkan driver from seeing the patterns on bytes and halves
// that NVIDIA's driver 580 gets wrong. It negates, or takes the absolute value, after a
// sign extension that should come second, and so makes 128 of the i8 −(−128); and it
// misjudges whether a minimum or maximum equals its argument.
func HideNarrowPatterns(k *core.Kernel, t *target.Target) error {
	if t.Flavor != target.Vulkan {
		return nil
	}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		for i, v := range op.Args {
			if bits, ok := v.Const(); ok && negates(op.Code, i, uint8(bits)) {
				op.Args[i] = hide(b, v, b.Kernel.Const(v.Type, bits^2))
			}
		}
		switch op.Code {
		case core.Abs, core.SMin, core.SMax, core.UMin, core.UMax:
			if t := op.Result().Type; t.Bits < 32 {
				return []*core.Value{b.Binary(core.Xor, b.Emit(op.Code, t, op.Args...), hide(b, b.Int(t, 0), b.Int(t, -1)))}, true
			}
		}
		return nil, false
	})
	return nil
}

// negates reports whether an op negates its other argument, given the low byte of the one at a position.
func negates(code core.Code, position int, low uint8) bool {
	if code == core.Sub {
		return position == 0 && low == 0
	}
	return (code == core.Mul || code == core.SDiv && position == 1) && low == 0xFF
}

// hide returns v in a form that a driver cannot tell from the alternative before the launch.
func hide(b *core.Builder, v, alternative *core.Value) *core.Value {
	return b.Select(b.BinaryInt(core.Ne, b.ID(core.GroupCount, 2), 0), v, alternative)
}
