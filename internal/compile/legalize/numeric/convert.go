package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/target"
)

// roundsToNearest reports whether the target's conversions to a type are bound
// to round to nearest even. Vulkan leaves that open without a float control.
func (e expander) roundsToNearest(to core.Type) bool {
	if !supports(e.target, to) {
		return false
	}
	feature := "shaderRoundingModeRTEFloat64"
	switch to {
	case core.F16:
		feature = "shaderRoundingModeRTEFloat16"
	case core.F32:
		feature = "shaderRoundingModeRTEFloat32"
	}
	return e.target.Flavor == target.OpenCL || e.target.HasFeature(feature)
}

// reformat is the driver's conversion between float types, which may be the same.
func reformat(x value, to core.Type) value {
	if x.Type == to {
		return x
	}
	return x.emit(core.FConvert, to)
}

// convert changes the type of a float, rounding once.
func (e expander) convert(x value, to core.Type, mode core.Rounding) value {
	if x.Type.Bits == 16 && to == core.BF16 { // which holds every subnormal f16, although a driver may flush it on the way
		x = extendBits(x)
	} else if x.Type.Bits == 16 {
		x = e.extend(x)
	}
	// Drivers take f64 to f16 through f32, which rounds twice.
	oneStep := x.Type.Bits == 2*to.Bits
	switch {
	case to.Bits >= x.Type.Bits, mode == core.NearestEven && oneStep && e.roundsToNearest(to):
		return reformat(x, to)
	case mode == core.NearestEven && oneStep && to == core.BF16:
		bits := x.bits()
		rounded := bits.add(bits.shr(16).and(1)).add(0x7fff).shr(16)
		return formatOf(to).fromWord(rounded).except(x.isNaN(), nan)
	}
	return narrow(x, formatOf(to), mode)
}

// extend converts a 16-bit float to f32.
func (e expander) extend(x value) value {
	if supports(e.target, x.Type) {
		return reformat(x, core.F32)
	}
	return extendBits(x)
}

// extendBits is extend with integer ops.
func extendBits(x value) value {
	bits := x.bits().resize(core.I32, false)
	if x.Type == core.BF16 {
		return bits.shl(16).bitcast(core.F32)
	}
	from, to := binary16, binary32
	magnitude := bits.and(signBit(x.Type) - 1)
	moved := magnitude.shl(to.digits - from.digits)
	wide := moved.add((to.bias-from.bias)<<to.topShift()).except(magnitude.ge(from.infinity()), moved.or(to.infinity()))
	subnormal := magnitude.emit(core.SToF, core.F32).mul(powerOfTwo(2 - from.bias - from.digits))
	wide = wide.except(magnitude.lt(1<<from.topShift()), subnormal.bits())
	return wide.or(bits.xor(magnitude).shl(16)).bitcast(core.F32)
}

// fromWord reads the low bits of an integer as a float.
func (f *format) fromWord(word value) value {
	return word.resize(core.Int(int(f.typ.Bits)), false).bitcast(f.typ)
}

// unpacked is the number ±significand·2^(exponent − leadingBit). Its lowest bit
// is set if any were cut off. The leading bit is clear only in a zero, or at an
// exponent where no narrower format has normal numbers of its own.
type unpacked struct{ negative, exponent, significand value }

// leadingBit leaves a word the room to round a significand away entirely. In an I64 it is 32 more.
const leadingBit = 29

// sticky keeps the upper bits of two words down to a shift of the lower one.
func sticky(high, low value, shift int) value {
	return high.shl(32 - shift).or(low.shr(shift)).or(low.shl(32 - shift).ne(0).count(core.I32))
}

// round returns the bits of x's magnitude in a format that is no wider than x's significand.
func (f *format) round(x unpacked, mode core.Rounding) value {
	return f.roundBelow(x, mode, f.infinity())
}

// roundBelow is round for a format whose finite magnitudes end just below the bits of overflow.
func (f *format) roundBelow(x unpacked, mode core.Rounding, overflow uint64) value {
	t := x.significand.Type
	biased := x.exponent.add(f.bias)
	field := biased.op(core.SMax, 1)
	drop := field.sub(biased).add(leadingBit+int(t.Bits)-31-f.digits).op(core.UMin, int(t.Bits)-1).resize(t, false)
	below := drop.like(1).shl(drop).sub(1)
	increment, limit := drop.like(0), drop.like(overflow)
	switch mode {
	case core.NearestEven:
		increment = below.shr(1).add(x.significand.shr(drop).and(1))
	case core.NearestAway:
		increment = below.shr(1).add(1)
	case core.TowardZero:
		limit = limit.sub(1)
	case core.Upward:
		increment, limit = x.negative.choose(0, below), limit.except(x.negative, limit.sub(1))
	case core.Downward:
		increment, limit = x.negative.choose(below, 0), x.negative.choose(limit, limit.sub(1))
	}
	// The leading bit, and a carry out of it, add to the exponent field.
	base := field.op(core.UMin, (overflow-1)>>(f.digits-1)+1).sub(1).resize(t, false).shl(f.digits - 1)
	return base.add(x.significand.add(increment).shr(drop)).op(core.UMin, limit)
}

// signed makes a float of the bits of its magnitude.
func (f *format) signed(magnitude, negative value) value {
	return f.fromWord(magnitude.except(negative, magnitude.or(signBit(f.typ))))
}

// unpack takes an f32 or an f64 apart. field is its biased exponent, but at least 1.
func unpack(x value) (parts unpacked, field value) {
	from, top := x.format(), x.top()
	shift := from.topShift()
	magnitude := top.and(signBit(core.I32) - 1)
	field = magnitude.shr(shift).op(core.UMax, 1)
	significand := magnitude.sub(field.sub(1).shl(shift))
	if x.Type == core.F64 {
		low, _ := x.words()
		significand = sticky(significand, low, 32+shift-leadingBit)
	} else {
		significand = significand.shl(leadingBit - shift)
	}
	negative := top.isNegative()
	return unpacked{negative, field.sub(from.bias), significand}, field
}

// narrow converts an f32 or an f64 to a narrower format with integer ops.
func narrow(x value, to *format, mode core.Rounding) value {
	parts, field := unpack(x)
	bits := to.round(parts, mode)
	quiet := uint64(1) << (to.digits - 2)
	special := parts.significand.eq(1<<leadingBit).choose(bits.like(to.infinity()), to.infinity()|quiet)
	return to.signed(bits.except(field.eq(2*x.format().bias+1), special), parts.negative)
}

// intToFloat converts an integer, rounding once to nearest even.
func (e expander) intToFloat(x value, to core.Type, signed bool) value {
	if to == core.F16 { // what f32 must round is too large for f16 anyway
		return e.convert(e.intToFloat(x, core.F32, signed), to, core.NearestEven)
	}
	code := core.UToF
	if signed {
		code = core.SToF
	}
	exact := int(x.Type.Bits) <= formatOf(to).digits
	x = x.resize(container(x.Type), signed)
	switch {
	case supports(e.target, x.Type) && supports(e.target, to) && (exact || e.roundsToNearest(to)),
		to == core.F64 && x.b.Kernel.SoftFloat64:
		return x.emit(code, to)
	case to == core.F64: // both halves are exact, so only their sum is rounded
		low, high := x.words()
		return high.emit(code, to).mulAdd(powerOfTwo(32), low.emit(core.UToF, to))
	case to == core.F32 && x.Type == core.I32:
		low := x.and(0xffff)
		return x.sub(low).emit(code, to).add(low.emit(core.UToF, to))
	}
	negative := x.typed(core.Bool, 0)
	if signed {
		negative, x = x.isNegative(), x.abs()
	}
	zeros := x.op(core.Clz)
	low, high := x.typed(core.I32, 0), x.shl(zeros.and(int(x.Type.Bits)-1))
	if x.Type == core.I64 {
		low, high = high.words()
	}
	significand := sticky(low.like(0), high.or(low.ne(0).count(core.I32)), 31-leadingBit)
	exponent := low.like(int(x.Type.Bits) - 1).sub(zeros.resize(core.I32, false))
	f := formatOf(to)
	return f.signed(f.round(unpacked{negative, exponent, significand}, core.NearestEven).except(x.eq(0), 0), negative)
}

// toInt converts a whole number that an I32 can hold, or a NaN, whose conversion would be undefined.
func (x value) toInt() value { return x.except(x.isNaN(), 0).emit(core.FToS, core.I32) }

// floatToInt rounds toward zero; a result out of range is any value.
func (e expander) floatToInt(x value, to core.Type, signed bool) value {
	if x.Type.Bits == 16 {
		x = e.extend(x)
	}
	wide := container(to)
	callsLibrary := x.Type == core.F32 && wide == core.I64 && e.on.Has(workaround.SplitInt64)
	if supports(e.target, wide) && !callsLibrary || x.isSoft() {
		code := core.FToU
		if signed || to != wide {
			code = core.FToS
		}
		return x.emit(code, wide).resize(to, false)
	}
	a := x.abs()
	high := a.mul(powerOfTwo(-32)).whole(core.FTrunc)
	v := join(core.I64, high.mulAdd(-powerOfTwo(32), a).emit(core.FToU, core.I32), high.emit(core.FToU, core.I32))
	if signed {
		v = v.except(x.lt(0), v.neg())
	}
	return v.resize(to, false)
}
