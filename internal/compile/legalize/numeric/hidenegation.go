package numeric

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
)

// NVIDIA's driver turns a negation into a modifier of the operand that uses it. That is wrong where the
// operand is narrow and then extended, and the instruction that does two minima or maxima at once drops it.
// A negation that is written as one is always hidden, which takes no instruction. The driver also finds some
// by folding, as in the first iteration of a loop; those are hidden only where they may be such an operand.

// hideNegations keeps a driver from seeing a negation.
func (h *hider) hideNegations(k *core.Kernel, folds *foldable) {
	f := &flow{kernel: k}
	var negative, carriesZero traced
	if argumentsOf(k, extendsNarrow) != nil {
		negative = f.trace(forward, resultsOf(k, func(op *core.Op) bool { return givesNegativeTerm(op, folds) }), givesInteger)
	}
	nested := f.trace(backward, nestedExtremaArguments(k, f), func(op *core.Op, arg int) bool { return mayBeIdentity(op, arg, folds) })
	if nested != nil {
		carriesZero = f.trace(forward, resultsOf(k, func(op *core.Op) bool { return op.Code == core.Sub }), isLinear)
	}
	depths := loopDepthsOf(k)
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		for i, v := range op.Args {
			switch {
			case negative.has(v) && h.isLastChance(op) && h.apply(workaround.HideNegation):
				op.Args[i] = h.hide(b, v)
			case !mayNegate(op, i, folds) || h.isZero(v):
			case isNegation(op, i):
				if h.apply(workaround.HideNegation) {
					op.Args[i] = h.constant(v)
				}
			case !nested.has(op.Result()) || !h.apply(workaround.HideMinMax):
			case op.Code != core.Sub:
				op.Args[i] = h.hide(b, v)
			default:
				h.hideDifference(b, op, slices.ContainsFunc(op.Args, carriesZero.has), depths)
			}
		}
		return nil, false
	})
}

// isLastChance reports whether op's arguments are the last values that can be hidden before a narrow one is extended.
// A type that the target only stores has no op to hide it with, so it is hidden before it is narrowed.
func (h *hider) isLastChance(op *core.Op) bool {
	onlyStored := func(t core.Type) bool { return (t == core.I8 || t == core.I16) && !supports(h.target, t) }
	return op.Code == core.Trunc && onlyStored(op.Result().Type) || extendsNarrow(op) && !onlyStored(op.Args[0].Type)
}

// hideDifference adds the opaque zero to a subtraction, which costs little since one instruction adds three terms. Beside
// a loop-invariant one, the zero even leaves the loop. If it may cancel against another, the difference is hidden instead.
func (h *hider) hideDifference(b *core.Builder, op *core.Op, mayCancel bool, depths loopDepths) {
	x, y := op.Args[0], op.Args[1]
	switch zero := h.zero(x.Type); {
	case mayCancel:
		op.Code, op.Args[0], op.Args[1] = core.Or, b.Binary(core.Sub, x, y), zero
	case x.IsConst():
		op.Args[0] = h.constant(x)
	case depths.outside(x, y):
		op.Args[0] = b.Binary(core.Add, x, zero)
	default:
		op.Code, op.Args[1] = core.Add, b.Binary(core.Sub, zero, y)
	}
}

// givesNegativeTerm reports whether a driver could fold what is computed from an op's result to a negation.
func givesNegativeTerm(op *core.Op, folds *foldable) bool {
	switch op.Code {
	case core.Sub, core.Abs, core.SDiv:
		return true
	case core.Mul, core.Xor:
		return slices.ContainsFunc(op.Args, func(v *core.Value) bool {
			bits, isConst := v.Const()
			return folds.computed(v) || isConst && bits&(bits-1) != 0
		})
	}
	return false
}

// isLinear reports whether a driver may take an op for a part of a sum.
func isLinear(op *core.Op, _ int) bool {
	return slices.Contains([]core.Code{core.Add, core.Sub, core.Mul, core.Shl, core.Xor, core.Trunc, core.ZExt, core.SExt}, op.Code)
}

// mayNegate reports whether a driver could find a value for an op's argument i that makes the op a negation.
func mayNegate(op *core.Op, i int, folds *foldable) bool {
	switch v := op.Args[i]; op.Code {
	case core.Sub:
		return i == 0
	case core.Mul:
		return folds.computed(v) || isNegation(op, i)
	case core.SDiv:
		bits, _ := v.Const()
		return i == 1 && (folds.computed(v) || v.Type.Signed(bits) < 0)
	case core.Add: // of 1 to a complement
		return (folds.computed(v) || v.Is(1)) && op.Args[1-i].From(core.Xor) != nil
	}
	return false
}

// isNegation reports whether an op's argument i is a constant that makes it a negation, perhaps of the low part of a word.
func isNegation(op *core.Op, i int) bool {
	c := op.Args[i]
	return op.Code == core.Sub && c.Is(0) || op.Code == core.Mul && (c.Is(math.MaxUint8) || c.Is(math.MaxUint16) || c.Is(math.MaxUint64))
}

// mayBeIdentity reports whether a driver could find that an op leaves an argument as it is, or its low bits.
func mayBeIdentity(op *core.Op, arg int, folds *foldable) bool {
	switch op.Code {
	case core.Trunc, core.ZExt, core.SExt, core.Split, core.Join, core.Bitcast:
		return true
	case core.Add, core.Or, core.Xor, core.UDiv, core.SDiv:
		return folds.computed(op.Args[1-arg])
	case core.Mul, core.Shl, core.LShr, core.AShr, core.And, core.URem, core.UMin, core.UMax, core.SMin, core.SMax:
		return folds.has(op.Args[1-arg])
	}
	return false
}

// extendsNarrow reports whether an op needs more of a narrow integer than the low bits of its register.
func extendsNarrow(op *core.Op) bool {
	switch op.Code {
	case core.Add, core.Sub, core.Mul, core.And, core.Or, core.Xor, core.Shl, core.Trunc, core.Select:
		return false
	case core.AShr: // which after a shift left extends a type that the target lacks
		if op.Args[0].From(core.Mul) != nil || op.Args[0].From(core.Shl) != nil {
			return true
		}
	}
	return op.Code.IsPure() && len(op.Args) > 0 && (op.Args[0].Type == core.I8 || op.Args[0].Type == core.I16)
}

// nestedExtremaArguments returns the arguments of the minima and maxima that feed, or are fed by, one of their own kind.
func nestedExtremaArguments(k *core.Kernel, f *flow) []*core.Value {
	byCode := map[core.Code][]*core.Op{}
	k.Body.Walk(func(op *core.Op) {
		if isMinMax(op.Code) {
			byCode[op.Code] = append(byCode[op.Code], op)
		}
	})
	var nested []*core.Value
	for _, ops := range byCode {
		var args, results []*core.Value
		for _, op := range ops {
			args, results = append(args, op.Args...), append(results, op.Result())
		}
		feeds, fed := f.trace(backward, args, movesOnly), f.trace(forward, results, movesOnly)
		for _, op := range ops {
			if feeds.has(op.Result()) || slices.ContainsFunc(op.Args, fed.has) {
				nested = append(nested, op.Args...)
			}
		}
	}
	return nested
}
