package numeric

import (
	"cmp"
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
)

// replaceIntegerOps computes in other ways the integer ops that a driver gets wrong by themselves.
func (h *hider) replaceIntegerOps(k *core.Kernel, folds *foldable) {
	facts := core.Analyze(k)
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		switch {
		case op.Code == core.Abs && mayBeLeast(op.Args[0], facts) && h.apply(workaround.HideNegation):
			// The driver holds an absolute value to be positive. It knows nothing of this maximum, which is one instruction too.
			x := op.Args[0]
			negated := b.Binary(core.Sub, h.zero(x.Type), x)
			if h.widensExtrema(x.Type) {
				return []*core.Value{h.inWords(b, core.SMax, x, negated)}, true
			}
			return []*core.Value{b.Emit(core.SMax, x.Type, x, negated)}, true
		case isMinMax(op.Code) && h.widensExtrema(op.Result().Type):
			return []*core.Value{h.inWords(b, op.Code, op.Args[0], op.Args[1])}, true
		case op.Code == core.ZExt && selectsByte(op.Args[0], folds) && h.apply(workaround.HideNarrowShift),
			op.Code == core.SExt && op.Args[0].Type == core.I32 && h.apply(workaround.HideSignExtension):
			return []*core.Value{h.hide(b, b.Emit(op.Code, op.Result().Type, op.Args...))}, true
		}
		return nil, false
	})
}

// widensExtrema reports whether a minimum or maximum of a type is computed in 32 bits. The driver
// packs two narrow ones into one instruction, and then fuses the use of one half with both.
func (h *hider) widensExtrema(t core.Type) bool { return t.Bits < 32 && h.apply(workaround.HideMinMax) }

// mayBeLeast reports whether an integer may be the least of its type, whose negation overflows.
func mayBeLeast(v *core.Value, facts *core.Facts) bool {
	isSmall := func(v *core.Value) bool {
		bits, isConst := v.Const()
		limit := v.Type.Mask() >> 2
		return isConst && -bits&v.Type.Mask() <= limit || facts.Max(v) <= limit || v.From(core.SExt) != nil && v.Def.Args[0].Type.Bits <= v.Type.Bits/2
	}
	sum := cmp.Or(v.From(core.Add), v.From(core.Sub))
	return v.Type.Bits < 32 || !isSmall(v) && (sum == nil || !isSmall(sum.Args[0]) || !isSmall(sum.Args[1]))
}

func givesInteger(op *core.Op, _ int) bool {
	return op.Result().Type.IsInt() && op.Result().Type != core.Bool
}

// inWords computes a narrow op in 32 bits, with an operand hidden so that a driver cannot narrow it again.
func (h *hider) inWords(b *core.Builder, code core.Code, x, y *core.Value) *core.Value {
	signed := readsSigned(code)
	return b.Resize(b.Emit(code, core.I32, b.Resize(x, core.I32, signed), h.hide(b, b.Resize(y, core.I32, signed))), x.Type, false)
}

// selectsByte reports whether a driver could find v to be the upper byte of an i16.
func selectsByte(v *core.Value, folds *foldable) bool {
	shift := v.From(core.LShr)
	return shift != nil && v.Type == core.I16 && (shift.Args[1].Is(8) || folds.computed(shift.Args[1]))
}

func isMinMax(code core.Code) bool {
	return code == core.SMin || code == core.SMax || code == core.UMin || code == core.UMax
}

// hideIntegers hides the integer operands about which a driver draws wrong conclusions.
func (h *hider) hideIntegers(k *core.Kernel, folds *foldable) {
	f := &flow{kernel: k}
	comparisons, bounded := comparisonsOf(k), boundedBelow(k, f, folds)
	highHalves := f.trace(forward, resultsOf(k, func(op *core.Op) bool { return op.Code == core.UMulHigh }), movesOnly)
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		confused := comparisons.confuses(op) && h.apply(workaround.HideComparisons)
		for i, v := range op.Args {
			switch {
			case op.Code == core.AShr && i == 0 && bounded.has(v) && h.apply(workaround.HideArithmeticShift),
				(op.Code == core.SMin || op.Code == core.SMax) && bounded.has(v) && h.apply(workaround.HideMinMax):
				op.Args[i] = h.hideOnes(b, v)
			case confused,
				i == 1 && h.mayShiftWordBy31(op, folds) && h.apply(workaround.HideWideShift),
				(op.Code == core.Add || op.Code == core.Sub) && highHalves.has(v) && h.apply(workaround.HideMulHigh),
				// These are the bits of the driver's canonical NaN, which a float negation would not change.
				op.Code == core.Loop && v.Type == core.I32 && v.Is(math.MaxInt32) && h.apply(workaround.HideLoopStart):
				op.Args[i] = h.hide(b, v)
			}
		}
		return nil, false
	})
}

// mayShiftWordBy31 reports whether a driver could find that op shifts an i64 that fits in a word left by 31.
// NVIDIA's multiplies the word by 2³¹, which as a signed word is negative.
func (h *hider) mayShiftWordBy31(op *core.Op, folds *foldable) bool {
	if op.Code != core.Shl && op.Code != core.Mul || op.Result().Type != core.I64 || h.fillsTwoWords(op.Args[0], 2) {
		return false
	}
	x, by := op.Args[0], op.Args[1]
	if op.Code == core.Mul {
		return by.Is(1 << 31)
	}
	return by.Is(31) || folds.computed(by) || by.IsConst() && x.From(core.Shl) != nil
}

// fillsTwoWords reports whether the few ops before an i64 show that a driver can have no bound on it.
func (h *hider) fillsTwoWords(v *core.Value, depth int) bool {
	if h.isInput(v) || v.Def == nil {
		return h.isInput(v)
	}
	switch args := v.Def.Args; v.Def.Code {
	case core.Join:
		return h.isInput(args[len(args)-1])
	case core.Mul:
		bits, _ := args[1].Const()
		return bits>>32 != 0 && -bits>>32 != 0
	case core.Add, core.Sub, core.Xor:
		return depth > 0 && (h.fillsTwoWords(args[0], depth-1) || h.fillsTwoWords(args[1], depth-1))
	}
	return false
}

// boundedBelow returns the values that may be negative, and in which a driver may know some bits to be set. NVIDIA's
// gets the range wrong when a signed op reads one: that of a shift if it knows the sign bit, and that of an extremum
// if it knows an unsigned lower bound.
func boundedBelow(k *core.Kernel, f *flow, folds *foldable) traced {
	facts := core.Analyze(k)
	bounded := f.trace(forward, resultsOf(k, func(op *core.Op) bool { return setsBits(op, facts, folds) }), givesInteger)
	for _, v := range argumentsOf(k, func(op *core.Op) bool { return readsSigned(op.Code) }) {
		if bounded.has(v) && facts.NonNegative(v) {
			bounded[v.ID] = false
		}
	}
	return bounded
}

// setsBits reports whether a driver may know ones in the result of an op, although it knows none in its computed arguments.
func setsBits(op *core.Op, facts *core.Facts, folds *foldable) bool {
	isNegative := func(v *core.Value) bool { return v.IsConst() && v.Type.IsInt() && !facts.NonNegative(v) }
	switch op.Code {
	case core.UMax:
		return true
	case core.Or, core.Xor:
		return slices.ContainsFunc(op.Args, folds.has)
	case core.Add, core.Sub:
		for i, c := range op.Args {
			// A constant shows through the leading or the trailing zeros of the other term.
			x, mask := op.Args[1-i], c.Type.Mask()
			bits, isConst := c.Const()
			if isConst && (facts.Max(x) < mask && (bits > mask>>2 || op.Code == core.Sub) || facts.Zeros(c) < facts.Zeros(x)) {
				return true
			}
		}
	case core.Select:
		return isNegative(op.Args[1]) && isNegative(op.Args[2])
	case core.If:
		return slices.ContainsFunc(op.Blocks[0].Yield, isNegative) && slices.ContainsFunc(op.Blocks[1].Yield, isNegative)
	}
	return false
}

// comparisons describes what a kernel compares.
type comparisons struct {
	// unsigned holds the pairs that are compared as unsigned, each both ways round.
	unsigned map[[2]*core.Value]bool
	// flags holds the integers that are computed from conditions and constants alone.
	flags *foldable
}

func comparisonsOf(k *core.Kernel) comparisons {
	c := comparisons{map[[2]*core.Value]bool{}, &foldable{}}
	k.Body.Walk(func(op *core.Op) {
		switch {
		case op.Code == core.ULt || op.Code == core.ULe:
			x, y := op.Args[0], op.Args[1]
			c.unsigned[[2]*core.Value{x, y}], c.unsigned[[2]*core.Value{y, x}] = true, true
		case op.Code == core.Select:
			c.flags.set(op.Result(), c.flags.has(op.Args[1]) && c.flags.has(op.Args[2]))
		case op.Code == core.If:
			for i, v := range op.Results {
				c.flags.set(v, op.Blocks[0].Yield[i].IsConst() && op.Blocks[1].Yield[i].IsConst())
			}
		case c.flags.computes(op):
			c.flags.note(op)
		}
	})
	return c
}

// confuses reports whether the driver could take op for another comparison: the
// unsigned one of the same values, or one of the conditions that its operands stand for.
func (c comparisons) confuses(op *core.Op) bool {
	if !op.Code.IsIntCompare() || op.Code.Commutes() {
		return false
	}
	return readsSigned(op.Code) && c.unsigned[[2]*core.Value(op.Args)] || c.flags.has(op.Args[0]) && c.flags.has(op.Args[1])
}

// expandAbs replaces the built-in absolute value with a selection.
func expandAbs(k *core.Kernel) {
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if op.Code != core.Abs {
			return nil, false
		}
		x := value{op.Args[0], b}
		return unwrap(x.except(x.op(core.SLt, 0), x.like(0).sub(x))), true
	})
}
