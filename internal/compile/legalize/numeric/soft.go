package numeric

import "github.com/vkrun/vkrun/internal/compile/core"

// In software, an f64 addition takes about 140 integer instructions, exp 550, powf 1,400 and sin 1,600. Atomics on f64
// still need Int64Atomics. TestSoftFloat64 holds each op to Go's float64, on as many values as -samples says.

// FindFloat64 returns the first op that takes or gives an f64, or nil.
func FindFloat64(k *core.Kernel) (first *core.Op) {
	k.Body.Walk(func(op *core.Op) {
		if _, found := findType(op, func(t core.Type) bool { return t.Elem() == core.F64 }); found && first == nil {
			first = op
		}
	})
	return first
}

// EmulateFloat64 computes the f64 ops that [ExpandMath] leaves with integers, in a kernel that has SoftFloat64 set.
// Each gives what IEEE 754 defines for rounding to nearest even, subnormals included.
func EmulateFloat64(k *core.Kernel) {
	if !k.SoftFloat64 {
		return
	}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if _, found := findType(op, func(t core.Type) bool { return t == core.F64 }); !found || !isFloatArithmetic(op.Code) {
			return nil, false
		}
		return unwrap(softOp(op, wrap(b, op.Args))), true
	})
}

// isSoft reports whether x is an f64 that is emulated.
func (x value) isSoft() bool { return x.Type == core.F64 && x.b.Kernel.SoftFloat64 }

func softOp(op *core.Op, args []value) value {
	x, y, result := args[0], args[len(args)-1], op.Result().Type
	switch op.Code {
	case core.FAdd:
		return softAdd(x, y)
	case core.FSub:
		return softAdd(x, softNeg(y))
	case core.FMul:
		return softMul(x, y)
	case core.FDiv:
		return softDiv(x, y)
	case core.Sqrt:
		return softSqrt(x)
	case core.Fma:
		if op.Flags.Has(core.OneRounding) {
			return softFused(x, args[1], args[2])
		}
		return softAdd(softMul(x, args[1]), args[2])
	case core.FNeg:
		return softNeg(x)
	case core.FAbs:
		return x.magnitude().bitcast(core.F64)
	case core.FCmp:
		return softCompare(op.Imm, x, y)
	case core.MinNum:
		return x.except(classify(x).isNaN().or(softCompare(core.Less, y, x)), y)
	case core.MaxNum:
		return x.except(classify(x).isNaN().or(softCompare(core.Less, x, y)), y)
	case core.Floor, core.Ceil, core.FTrunc, core.RoundEven:
		return softWhole(op.Code, x)
	case core.FToS, core.FToU:
		return softToInt(x, op.Code == core.FToS).resize(result, false)
	case core.SToF, core.UToF:
		return fromFixed(x, op.Code == core.SToF, 0)
	case core.FConvert:
		if result == core.F64 {
			return softWiden(x)
		}
		return narrow(x, formatOf(result), core.NearestEven)
	}
	panic("numeric: " + op.Code.String() + " on f64 was not expanded")
}

// The upper word of an f64.
const (
	signMask    = 1 << 31
	infinityTop = 0x7ff << 20
	nanTop      = infinityTop | 1<<19
)

// sign returns the sign bit of an f32 or an f64, at the top of a word.
func (x value) sign() value { return x.top().and(uint64(signMask)) }

// magnitude returns the bits of an f64 but for its sign.
func (x value) magnitude() value {
	low, high := x.words()
	return joinWords(low, high.and(signMask-1))
}

// withSign makes an f64 of the bits of its magnitude, and a word that has just its sign.
func (x value) withSign(sign value) value {
	low, high := x.words()
	return join(core.F64, low, high.or(sign))
}

func softNeg(x value) value { return x.bits().xor(signBit(core.F64)).bitcast(core.F64) }

// class is one word that tells zeros, infinities and NaN apart.
type class struct{ word value }

func classify(x value) class {
	low, high := x.magnitude().words()
	return class{high.or(low.ne(0).count(core.I32))}
}

func (c class) isZero() value     { return c.word.eq(0) }
func (c class) isInfinite() value { return c.word.eq(infinityTop) }
func (c class) isNaN() value      { return c.word.gt(infinityTop) }

func softCompare(mask int64, x, y value) value {
	key := func(v value) value { return v.magnitude().except(v.hasSignBit(), v.magnitude().neg()) }
	holds := x.typed(core.Bool, 0)
	switch a, b := key(x), key(y); mask &^ core.Unordered {
	case core.Less:
		holds = a.op(core.SLt, b)
	case core.Less | core.Equal:
		holds = a.op(core.SLe, b)
	case core.Greater:
		holds = b.op(core.SLt, a)
	case core.Greater | core.Equal:
		holds = b.op(core.SLe, a)
	case core.Equal:
		holds = a.eq(b)
	case core.Less | core.Greater:
		holds = a.ne(b)
	case core.Less | core.Equal | core.Greater:
		holds = holds.not()
	}
	unordered := classify(x).isNaN().or(classify(y).isNaN())
	if mask&core.Unordered != 0 {
		return holds.or(unordered)
	}
	return holds.and(unordered.not())
}

// softWhole is Floor, Ceil, FTrunc or RoundEven. A carry out of the fraction adds to the exponent.
func softWhole(code core.Code, x value) value {
	const one, half, fractionMask = uint64(0x3ff) << 52, uint64(0x3fe) << 52, uint64(1)<<52 - 1
	m := x.magnitude()
	places := x.field().sub(binary64.bias).op(core.UMin, 63)
	below := m.like(fractionMask).shr(places.resize(core.I64, false))
	away := x.typed(core.Bool, 0)
	switch code {
	case core.Floor:
		away = x.hasSignBit()
	case core.Ceil:
		away = x.hasSignBit().not()
	}
	increment, toOne := away.choose(below, 0), away.and(m.ne(0))
	if code == core.RoundEven {
		isOdd := m.and(below.add(1)).ne(0)
		increment, toOne = below.shr(1).add(isOdd.count(core.I64)).and(below), m.gt(half)
	}
	return m.add(increment).and(below.not()).except(x.field().lt(binary64.bias), toOne.choose(m.like(one), 0)).withSign(x.sign())
}

// scaledMagnitude returns |x|·2ⁿ rounded toward zero, as an I64. It is any value if that is out of range.
func scaledMagnitude(x value, n int) value {
	drop := x.typed(core.I32, binary64.bias+63-n).sub(x.field())
	significand := x.bits().shl(11).or(signBit(core.I64))
	return drop.lt(64).choose(significand.shr(drop.and(63).resize(core.I64, false)), 0)
}

func softToInt(x value, signed bool) value {
	v := scaledMagnitude(x, 0)
	if signed {
		return v.except(x.hasSignBit(), v.neg())
	}
	return v
}

// fromFixed converts an I32 or an I64 to f64, and divides it by 2ⁿ.
func fromFixed(x value, signed bool, n int) value {
	sign := x.typed(core.I32, 0)
	if signed {
		negative := x.isNegative()
		sign, x = sign.except(negative, uint64(signMask)), x.except(negative, x.neg())
	}
	zeros := leadingZeros(x.or(1))
	field := zeros.like(binary64.bias+int(x.Type.Bits)-1-n).sub(zeros).except(x.eq(0), 1)
	top := x.shl(zeros.resize(x.Type, false))
	if x.Type == core.I32 {
		return withField(top.resize(core.I64, false).shl(21), field).withSign(sign)
	}
	return withField(roundOff(top.shr(1).or(top.and(1))), field).withSign(sign)
}

// softWiden converts an f32 to f64.
func softWiden(x value) value {
	magnitude := x.bits().and(signMask - 1)
	isSubnormal := magnitude.lt(1 << binary32.topShift())
	shift := isSubnormal.choose(leadingZeros(magnitude.or(1)).sub(8), 0)
	low, high := magnitude.shl(shift).resize(core.I64, false).shl(binary64.digits - binary32.digits).words()
	high = high.add(shift.like(binary64.bias-binary32.bias).sub(shift).shl(binary64.topShift())).
		except(magnitude.ge(binary32.infinity()), high.or(infinityTop)).except(magnitude.eq(0), 0)
	return join(core.F64, low, high.or(x.sign()))
}
