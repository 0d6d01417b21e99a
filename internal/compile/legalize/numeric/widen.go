package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// WidenIntegers holds each integer narrower than 64 bits that the target lacks
// in an i32 or an i64. It follows [ExpandIntegers]. A narrow load or store
// stays, next to its conversion: storage capabilities allow just that.
func WidenIntegers(k *core.Kernel, t *target.Target) error { return retype(k, widening{t}) }

// widening holds an integer zero-extended.
type widening struct{ target *target.Target }

func (w widening) holder(t core.Type) (core.Type, int) {
	if t.IsInt() && t.Bits < 64 && !supports(w.target, t) {
		return container(t), 1
	}
	return t, 0
}

// keepLow clears the bits above a held value of type t.
func keepLow(x value, t core.Type) value { return x.and(t.Mask()) }

// signExtend fills the bits above a held value of type t with its sign.
func signExtend(x value, t core.Type) value {
	spare := int(x.Type.Bits - t.Bits)
	return x.shl(spare).ashr(spare)
}

func (w widening) compute(b *core.Builder, op *core.Op, parts [][]value) ([]value, bool) {
	args := lowParts(parts)
	switch op.Code {
	case core.Load:
		loaded := reissue(b, op, args, core.Types(op.Results)...)
		for i, v := range loaded {
			loaded[i] = v.resize(container(v.Type), false)
		}
		return loaded, true
	case core.Store:
		for i := 1; i < len(args); i++ {
			args[i] = args[i].emit(core.Trunc, op.Args[i].Type)
		}
		return reissue(b, op, args), true
	case core.Bitcast: // from or to f16, which a word holds two of
		if x := args[0]; x.Type == core.F16 {
			return []value{join(core.I32, x, x.like(0))}, true
		}
		return wrap(b, b.Split(args[0].Value, core.F16)[:1]), true
	case core.Trunc, core.ZExt, core.SExt:
		x, to := args[0], op.Result().Type
		held, _ := w.holder(to)
		if op.Code == core.SExt {
			x = signExtend(x, op.Args[0].Type)
		}
		if x = x.resize(held, op.Code == core.SExt); op.Code != core.ZExt {
			x = keepLow(x, to)
		}
		return []value{x}, true
	}
	if !isIntArithmetic(op.Code) {
		return nil, false
	}
	return []value{widenedOp(op.Code, op.Args[0].Type, args)}, true
}

func widenedOp(code core.Code, t core.Type, args []value) value {
	if readsSigned(code) {
		args[0] = signExtend(args[0], t)
		if len(args) == 2 && code != core.AShr {
			args[1] = signExtend(args[1], t)
		}
	}
	v := integerOp(code, args...)
	switch code {
	case core.Add, core.Sub, core.Mul, core.SDiv, core.Shl, core.LShr, core.AShr, core.SMin, core.SMax:
		return keepLow(v, t)
	}
	return v
}
