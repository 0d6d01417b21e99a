package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// ExpandIntegers rewrites the integer ops that have no instruction, or one that
// is not defined for all arguments. Afterwards there is no SRem and no IPowI;
// bit counts and high products take i32 only; a Bool takes part only in logic;
// and a Split or a Join is a bitcast between types that the target has, or
// between 64 bits and two words.
func ExpandIntegers(k *core.Kernel, t *target.Target) error {
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		switch op.Code {
		case core.Split:
			if !isVectorBitcast(t, op.Args[0].Type, op.Results) {
				return splitByShifts(value{op.Args[0], b}, op.Result().Type), true
			}
		case core.Join:
			if !isVectorBitcast(t, op.Result().Type, op.Args) {
				return unwrap(joinByShifts(wrap(b, op.Args), op.Result().Type)), true
			}
		case core.Trunc, core.ZExt, core.SExt:
			if x, to := op.Args[0], op.Result().Type; x.Type == core.Bool || to == core.Bool {
				return unwrap(value{x, b}.resize(to, op.Code == core.SExt)), true
			}
		default:
			if isIntArithmetic(op.Code) && !hasInstruction(op.Code, op.Args[0].Type) {
				return unwrap(integerOp(op.Code, wrap(b, op.Args)...)), true
			}
		}
		return nil, false
	})
	return nil
}

func isIntArithmetic(code core.Code) bool { return core.Add <= code && code <= core.SLe }

func hasInstruction(code core.Code, t core.Type) bool {
	switch code {
	case core.And, core.Or, core.Xor, core.Eq, core.Ne:
		return true
	case core.SRem, core.IPowI:
		return false
	case core.UMulHigh, core.SMulHigh, core.Clz, core.Ctz, core.PopCount:
		return t == core.I32
	}
	return t != core.Bool
}

// readsSigned reports whether an op takes its first argument as a signed number.
func readsSigned(code core.Code) bool {
	switch code {
	case core.SMulHigh, core.SDiv, core.SRem, core.AShr, core.SMin, core.SMax, core.IPowI, core.Abs, core.SLt, core.SLe:
		return true
	}
	return false
}

// integerOp computes any integer op with those that have an instruction.
func integerOp(code core.Code, args ...value) value {
	x, y := args[0], args[len(args)-1]
	switch {
	case hasInstruction(code, x.Type) && len(args) == 1:
		return x.op(code)
	case hasInstruction(code, x.Type):
		return x.op(code, y)
	case x.Type != container(x.Type):
		return inContainer(code, args)
	case code == core.SRem: // Vulkan's is undefined for negative operands
		// The least integer over -1 overflows. A remainder by 1 is 0 as well.
		y = y.except(y.eq(y.Type.Mask()), 1)
		return x.sub(x.op(core.SDiv, y).mul(y))
	case code == core.IPowI:
		return intPower(x, y)
	case code == core.UMulHigh, code == core.SMulHigh:
		return mulHigh64(x, y, code == core.SMulHigh)
	}
	low, high := x.words()
	var count value
	switch code {
	case core.Clz:
		count = high.op(code).except(high.eq(0), low.op(code).add(32))
	case core.Ctz:
		count = low.op(code).except(low.eq(0), high.op(code).add(32))
	default:
		count = low.op(code).add(high.op(code))
	}
	return count.resize(core.I64, false)
}

// inContainer computes an op on its arguments extended to 32 or 64 bits.
func inContainer(code core.Code, args []value) value {
	narrow, wide := args[0].Type, container(args[0].Type)
	bits, spare := int(narrow.Bits), int(wide.Bits-narrow.Bits)
	for i, arg := range args {
		args[i] = arg.resize(wide, readsSigned(code))
	}
	switch code {
	case core.UMulHigh, core.SMulHigh:
		args[0] = args[0].shl(spare)
	case core.Ctz:
		args[0] = args[0].or(uint64(1) << bits)
	}
	v := integerOp(code, args...)
	switch {
	case code.IsIntCompare():
		return v
	case code == core.Clz:
		v = v.sub(spare)
	}
	return v.resize(narrow, false)
}

// intPower is xⁿ by squaring. A negative n gives 1/x⁻ⁿ, rounded toward zero.
func intPower(x, n value) value {
	negative := n.isNegative()
	power := repeat([]value{x.like(1), x, n.except(negative, n.and(1))},
		func(s []value) value { return s[2].ne(0) },
		func(s []value) []value {
			product, square, rest := s[0], s[1], s[2]
			return []value{product.except(rest.and(1).ne(0), product.mul(square)), square.mul(square), rest.shr(1)}
		})[0]
	return power.except(negative.and(x.abs().ne(1)), 0)
}

func mulHigh64(x, y value, signed bool) value {
	p, q := pairOf(x), pairOf(y)
	wide := func(word value) value { return word.resize(core.I64, false) }
	product := func(a, b value) value { return wide(a).mul(wide(b)) }
	first := pairOf(product(p.high, q.low).add(wide(pairOf(product(p.low, q.low)).high)))
	second := pairOf(product(p.low, q.high).add(wide(first.low)))
	high := product(p.high, q.high).add(wide(first.high)).add(wide(second.high))
	if signed {
		return high.sub(x.ashr(63).and(y)).sub(y.ashr(63).and(x))
	}
	return high
}

// isVectorBitcast reports whether the later passes can take a Split or a Join as it is.
func isVectorBitcast(t *target.Target, whole core.Type, parts []*core.Value) bool {
	const maxLanes = 4
	part := parts[0].Type
	return whole.Bits == 64 && part == core.I32 ||
		len(parts) <= maxLanes && part != core.Bool && supports(t, whole) && supports(t, part)
}

func splitByShifts(whole value, part core.Type) []*core.Value {
	bits, width := whole.bits(), int(part.Bits)
	var parts []value
	for at := 0; at < int(whole.Type.Bits); at += width {
		parts = append(parts, bits.shr(at).resize(core.Int(width), false).bitcast(part))
	}
	return unwrap(parts...)
}

func joinByShifts(parts []value, whole core.Type) value {
	bits := parts[0].typed(core.Int(int(whole.Bits)), 0)
	for i, part := range parts {
		bits = bits.or(part.bits().resize(bits.Type, false).shl(i * int(part.Type.Bits)))
	}
	return bits.bitcast(whole)
}
