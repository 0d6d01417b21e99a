package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// HideZeros keeps a target with FoldsFloatZero from learning that an operand of
// float arithmetic is zero. The driver folds constants itself, through branches,
// loops and memory, so every operand is hidden that is not plainly safe.
func HideZeros(k *core.Kernel, t *target.Target) error {
	if !t.FoldsFloatZero {
		return nil
	}
	written := map[*core.Memory]bool{}
	k.Body.Walk(func(op *core.Op) { written[op.Mem] = written[op.Mem] || op.Code != core.Load })
	safe := func(v *core.Value) bool {
		if bits, ok := v.Const(); ok {
			return bits<<(65-v.Type.Bits) != 0
		}
		def := v.Def
		return def != nil && (foldsZero(def) || def.Code == core.ReadParam || def.Code == core.Load && !written[def.Mem] && def.Mem.Space != core.Constant)
	}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if op.Code == core.Select || op.Code == core.MinNum || op.Code == core.MaxNum {
			// The driver's patterns for these take the constant −0 for +0.
			for i, v := range op.Args {
				if v.Type.IsFloat() && v.IsConst() && !safe(v) {
					op.Args[i] = hide(b, v, b.Float(v.Type, hiddenAlternative))
				}
			}
		}
		if !foldsZero(op) {
			return nil, false
		}
		constant := true // its result must be unknown too
		for i, v := range op.Args {
			if constant = constant && v.IsConst(); !safe(v) || constant && i == len(op.Args)-1 {
				op.Args[i] = hide(b, v, b.Float(v.Type, hiddenAlternative))
			}
		}
		return nil, false
	})
	return nil
}

// hiddenAlternative is never chosen. It is no number that a kernel is likely to hold.
const hiddenAlternative = 251

func foldsZero(op *core.Op) bool {
	switch op.Code {
	case core.FAdd, core.FSub, core.FMul, core.FDiv, core.Fma:
		return op.Result().Type.IsFloat()
	}
	return false
}
