package numeric

import (
	"math"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/target"
)

// Vulkan's instructions promise less than MLIR's ops: Pow is undefined below zero, Sin is bounded only within ±π, Round
// and conversions may round either way, and there is no f64 Exp at all.

// ExpandMath rewrites each float op, which means what MLIR's does, to Native ops
// that give that meaning with no more than the target's specification promises.
// Afterwards nothing computes with a 16-bit float that the target lacks: values
// of such a type are only moved and bitcast.
func ExpandMath(k *core.Kernel, t *target.Target, on workaround.Set) error {
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if op.Flags.Has(core.Native) || !isFloatArithmetic(op.Code) {
			return nil, false
		}
		return unwrap(expander{t, on, op.Flags}.expand(op, wrap(b, op.Args))), true
	})
	return nil
}

func isFloatArithmetic(code core.Code) bool {
	return core.FAdd <= code && code <= core.FCmp || core.FConvert <= code && code <= core.UToF
}

// expander expands one op.
type expander struct {
	target *target.Target
	on     workaround.Set
	flags  core.Flags // the op's own
}

func (e expander) expand(op *core.Op, args []value) value {
	x, result := args[0], op.Result().Type
	switch op.Code {
	case core.FConvert:
		return e.convert(x, result, op.Imm)
	case core.SToF, core.UToF:
		return e.intToFloat(x, result, op.Code == core.SToF)
	case core.FToS, core.FToU:
		return e.floatToInt(x, result, op.Code == core.FToS)
	}
	if v, ok := e.inOwnType(op, args); ok {
		return v
	}
	if x.Type.Bits > 16 {
		return e.function(op.Code, args)
	}
	// An f32 has over twice the digits, so rounding again cannot change a sum,
	// a product, a quotient or a root.
	for i, arg := range args {
		if arg.Type.IsFloat() {
			args[i] = e.convert(arg, core.F32, core.NearestEven)
		}
	}
	v, ok := e.inOwnType(op, args)
	if !ok {
		v = e.function(op.Code, args)
	}
	if op.Code == core.FCmp {
		return v
	}
	return e.convert(v, result, core.NearestEven)
}

// native emits the driver's instruction with the op's fastmath flags.
func (e expander) native(code core.Code, args ...value) value {
	op := &core.Op{Code: code, Flags: e.flags | core.Native, Args: unwrap(args...)}
	return args[0].with(args[0].b.Append(op, args[0].Type).Result())
}

// inOwnType expands the ops that need no wider type for 16-bit arguments.
func (e expander) inOwnType(op *core.Op, args []value) (value, bool) {
	x := args[0]
	if op.Code == core.CopySign {
		return copySign(x, args[1]), true
	}
	if !supports(e.target, x.Type) && !x.isSoft() {
		switch op.Code {
		case core.FNeg:
			return x.bits().xor(signBit(x.Type)).bitcast(x.Type), true
		case core.FAbs:
			return x.bits().and(signBit(x.Type) - 1).bitcast(x.Type), true
		}
		return value{}, false
	}
	switch op.Code {
	case core.FAdd, core.FSub, core.FMul, core.Fma, core.FNeg, core.FAbs, core.MinNum, core.MaxNum:
		return e.native(op.Code, args...), true
	case core.FCmp:
		return x.compare(op.Imm, args[1]), true
	case core.Minimum, core.Maximum:
		return e.extremum(op.Code == core.Maximum, x, args[1]), true
	}
	return value{}, false
}

// unary holds the functions of one f32 or f64 that no Vulkan instruction gives
// with a small relative error everywhere.
var unary = map[core.Code]func(value) value{
	core.Round: roundAway, core.Cbrt: cbrt,
	core.Exp: exp, core.Exp2: exp2, core.Expm1: expm1,
	core.Ln: ln, core.Log2: log2, core.Log10: log10, core.Log1p: log1p,
	core.Sin: sin, core.Cos: cos, core.Tan: tan,
	core.Asin: asin, core.Acos: acos, core.Atan: atan,
	core.Sinh: sinh, core.Cosh: cosh, core.Tanh: tanh,
	core.Asinh: asinh, core.Acosh: acosh, core.Atanh: atanh,
	core.Erf: erf, core.Erfc: erfc,
}

// function expands an op on f32 or f64.
func (e expander) function(code core.Code, args []value) value {
	x := args[0]
	if code == core.FPowI {
		return e.powInt(x, args[1])
	}
	if e.target.Flavor == target.OpenCL && !x.isSoft() {
		return e.native(code, args...)
	}
	if e.flags.Has(core.Approximate) && x.Type == core.F32 {
		if v, ok := e.approximate(code, args); ok {
			return v
		}
	}
	switch code {
	case core.FDiv:
		if e.flags.Has(core.Reciprocal) || e.expandsLater(x) {
			return e.native(code, args...)
		}
		return divide(x, args[1])
	case core.FRem:
		return e.remainder(x, args[1])
	case core.Pow:
		return pow(x, args[1])
	case core.Atan2:
		return atan2(x, args[1])
	case core.Floor, core.Ceil, core.FTrunc, core.RoundEven:
		if e.flags.Has(core.NoSignedZero) {
			return x.whole(code)
		}
		return copySign(x.whole(code), x)
	case core.Sqrt, core.Rsqrt:
		return e.root(code, x)
	case core.Exp, core.Exp2:
		if x.Type == core.F32 {
			return e.native(code, x)
		}
	}
	return unary[code](x)
}

// expandsLater reports whether [ExpandFloat64] will see to a division or a root of x, for all arguments.
func (e expander) expandsLater(x value) bool {
	return x.Type == core.F64 && !x.isSoft() && e.on.Has(workaround.ExpandFloat64)
}

// approximate expands the f32 ops that the flag afn makes cheaper.
func (e expander) approximate(code core.Code, args []value) (value, bool) {
	x := args[0]
	switch code {
	case core.FDiv:
		return e.native(code, args...), true
	case core.Ln, core.Log2:
		return e.logCases(x.op(code), x), true
	case core.Log10:
		return e.logCases(x.op(core.Log2).mul(math.Ln2/math.Ln10), x), true
	case core.Sin, core.Cos:
		return reduceToPi(x).op(code), true
	case core.Tan:
		angle := reduceToPi(x)
		return angle.op(core.Sin).div(angle.op(core.Cos)), true
	case core.Tanh:
		t := x.abs().mul(-2 * math.Log2E).op(core.Exp2)
		return copySign(t.like(1).sub(t).div(t.add(1)), x), true
	case core.Pow:
		exponent := x.abs().op(core.Log2).except(x.eq(0), -infinity)
		return powCases(x, args[1], exponent.mul(normalExponent(args[1])).op(core.Exp2)), true
	}
	return value{}, false
}

// logCases completes the driver's logarithm v of x, which is undefined unless x is positive.
func (e expander) logCases(v, x value) value {
	if !e.flags.Has(core.NoInf) {
		v = v.except(x.eq(0), -infinity)
	}
	return v.except(x.lt(0), nan)
}

// divide is x/y for every y. Vulkan lets a driver multiply by 1/y even where
// that underflows.
func divide(x, y value) value {
	limit := powerOfTwo(x.format().bias - 1)
	if n, ok := y.number(); ok && math.Abs(n) <= limit || x.isSoft() {
		return x.div(y)
	}
	factor := y.abs().gt(limit).choose(y.like(0.25), 1)
	return x.mul(factor).div(y.mul(factor))
}

// root is Sqrt or Rsqrt, whose instructions are undefined below zero, and the latter at zero too.
func (e expander) root(code core.Code, x value) value {
	if code == core.Sqrt && e.expandsLater(x) {
		return e.native(code, x)
	}
	var v value
	if code == core.Rsqrt && x.Type == core.F64 {
		if !x.isSoft() {
			return inverseRoot(x)
		}
		v = x.like(1).div(x.op(core.Sqrt))
	} else {
		v = e.native(code, x)
		if n, known := x.number(); code == core.Rsqrt && !e.flags.Has(core.NoInf) && (!known || n == 0) {
			v = v.except(x.eq(0), copySign(x.like(infinity), x))
		}
	}
	if e.flags.Has(core.NoNaN) {
		return v
	}
	return v.except(x.lt(0), nan)
}

func sqrt(x value) value { return x.op(core.Sqrt).except(x.lt(0), nan) }

// extremum is Minimum or Maximum: a NaN wins, and −0 is less than +0.
func (e expander) extremum(maximum bool, x, y value) value {
	plain, loses := core.MinNum, int64(core.Greater)
	if maximum {
		plain, loses = core.MaxNum, core.Less
	}
	if x.IsConst() {
		x, y = y, x
	}
	if n, ok := y.number(); ok && !math.IsNaN(n) {
		if math.Signbit(n) != maximum { // y is the zero to prefer, if it is one
			loses |= core.Equal
		}
		return x.except(x.compare(loses, y), y)
	}
	v := e.native(plain, x, y)
	if !e.flags.Has(core.NoSignedZero) {
		ifNegative, ifPositive := x, y
		if maximum {
			ifNegative, ifPositive = y, x
		}
		v = v.except(x.eq(y), x.hasSignBit().choose(ifNegative, ifPositive))
	}
	if !e.flags.Has(core.NoNaN) {
		v = v.except(x.compare(core.Unordered, y), nan)
	}
	return v
}

// whole is Floor, Ceil, FTrunc or RoundEven, except that a zero may get either sign. Vulkan
// promises only the accuracy of f32, and lavapipe does return an f64 above 2²⁴
// unchanged. Adding 2⁵² rounds one instead, since the sum has no place for a fraction.
func (x value) whole(code core.Code) value {
	if x.Type != core.F64 || x.isSoft() {
		return x.op(code)
	}
	a, limit := x.abs(), powerOfTwo(52)
	nearest := copySign(a.except(a.lt(limit), a.add(limit).sub(limit)), x)
	switch code {
	case core.Floor:
		return nearest.except(nearest.gt(x), nearest.sub(1))
	case core.Ceil:
		return nearest.except(nearest.lt(x), nearest.add(1))
	case core.FTrunc:
		return nearest.except(nearest.abs().gt(a), nearest.sub(copySign(x.like(1), x)))
	}
	return nearest
}

// roundAway rounds halves away from zero; Vulkan's Round may take them either way.
func roundAway(x value) value {
	a := x.abs()
	whole := a.whole(core.FTrunc)
	return copySign(whole.except(a.sub(whole).ge(0.5), whole.add(1)), x)
}

// remainder is C's fmod, exactly: long division of the significands, as many
// bits at a time as their integer type has to spare.
func (e expander) remainder(x, y value) value {
	f := x.format()
	fraction := f.digits - 1
	unpack := func(v value) (magnitude, significand, exponent value) {
		magnitude = v.bits().and(signBit(v.Type) - 1)
		exponent = magnitude.shr(fraction).resize(core.I32, false).op(core.UMax, 1)
		return magnitude, magnitude.sub(exponent.sub(1).resize(magnitude.Type, false).shl(fraction)), exponent
	}
	xBits, dividend, xExponent := unpack(x)
	yBits, divisor, yExponent := unpack(y)
	divisor = divisor.op(core.UMax, 1)
	rest := repeat([]value{dividend.op(core.URem, divisor), xExponent.sub(yExponent).op(core.SMax, 0)},
		func(s []value) value { return s[1].ne(0) },
		func(s []value) []value {
			step := s[1].op(core.UMin, int(x.Type.Bits)-f.digits)
			return []value{s[0].shl(step.resize(divisor.Type, false)).op(core.URem, divisor), s[1].sub(step)}
		})[0]
	v := copySign(e.intToFloat(rest, x.Type, false).scale(yExponent.sub(f.bias+fraction)), x)
	invalid := xBits.ge(f.infinity()).or(yBits.gt(f.infinity())).or(yBits.eq(0))
	return v.except(xBits.lt(yBits), x).except(invalid, nan)
}
