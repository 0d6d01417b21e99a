package spvfront

import (
	"math"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

func init() {
	define(onInts(1, convertInteger), spv.OpUConvert, spv.OpSConvert, spv.OpSatConvertSToU, spv.OpSatConvertUToS)
	define(onInts(1, floatToInteger), spv.OpConvertFToU, spv.OpConvertFToS)
	define(onFloats(1, integerToFloat), spv.OpConvertUToF, spv.OpConvertSToF)
	define(onFloats(1, func(f floats, x []reg) reg {
		mode, given := f.rounding(f.of)
		return f.convert(x[0], f.floatOf(f.argType(0)), f.of, mode, given)
	}), spv.OpFConvert)
	define(onFloats(1, func(f floats, x []reg) reg {
		half := f.Float(machine.FlushToZero, machine.FastMath{}, value.F16, f.convert(x[0], f.of, value.F16, machine.ToNearestEven, false))
		return f.convert(half, value.F16, f.of, machine.ToNearestEven, true)
	}), spv.OpQuantizeToF16)
	define(evalBitcast, spv.OpBitcast)
}

// convert converts a float. Unless a mode is given, a device may round either way.
func (t *translator) convert(x reg, from, to *value.Type, mode machine.Rounding, given bool) reg {
	op := machine.Conversion(to, mode)
	switch {
	case given || to.Bits > from.Bits:
	case t.launch.Worst != nil:
		op = machine.Conversion(to, machine.TowardZero)
	default:
		op = machine.EitherNeighbour
	}
	x = t.FloatAs(op, machine.FastMath{}, from, to, t.lossy(from, t.flushed(from, x)))
	return t.lossy(to, t.flushed(to, x))
}

func convertInteger(t *translator, n uint, x []reg) reg {
	from, fromSigned := t.bitsOf(t.argType(0)), t.op == spv.OpSConvert || t.op == spv.OpSatConvertSToU
	if (t.op == spv.OpUConvert || t.op == spv.OpSConvert) && !t.has(t.inst.Result, spv.DecorationSaturatedConversion) {
		return t.Resize(x[0], from, n, fromSigned, 0)
	}
	least, greatest := limits(n, t.op == spv.OpSConvert || t.op == spv.OpSatConvertUToS)
	return t.IntFunction(n, func(x []int64) int64 {
		if fromSigned && x[0] < 0 {
			return max(x[0], least)
		}
		return int64(min(unsigned(x[0], from), unsigned(greatest, n)))
	}, x[0])
}

var wholeNumbers = map[machine.Rounding]*machine.FloatOp{machine.ToNearestEven: machine.RoundEven, machine.Upward: machine.Ceil, machine.Downward: machine.Floor}

func floatToInteger(t *translator, n uint, x []reg) reg {
	from, signed := t.floatOf(t.argType(0)), t.op == spv.OpConvertFToS
	if mode, ok := t.module.Decoration(t.inst.Result, spv.DecorationFPRoundingMode); ok && mode != spv.FPRoundingModeRTZ {
		x[0] = t.Float(wholeNumbers[roundings[mode%4]], machine.FastMath{}, from, x[0])
	}
	if !t.has(t.inst.Result, spv.DecorationSaturatedConversion) {
		return t.FloatToInt(x[0], from, n, signed)
	}
	least, greatest := limits(n, signed)
	return t.IntOfFloats(n, from, func(x, _ float64) int64 {
		switch {
		case math.IsNaN(x):
			return 0
		case x <= float64(least):
			return least
		case x >= float64(unsigned(greatest, n)):
			return greatest
		case x < 0:
			return int64(x)
		}
		return int64(uint64(x))
	}, x[0])
}

func integerToFloat(f floats, x []reg) reg {
	n, signed := f.bitsOf(f.argType(0)), f.op == spv.OpConvertSToF
	switch mode, given := f.rounding(f.of); {
	case mode != machine.ToNearestEven:
		return f.IntToFloatAs(x[0], n, signed, f.of, mode)
	case given || f.of == value.F64:
		return f.IntToFloat(x[0], n, signed, f.of)
	}
	return f.convert(f.IntToFloat(x[0], n, signed, value.F64), value.F64, f.of, machine.ToNearestEven, false)
}

func evalBitcast(t *translator) {
	from, to := t.argType(0), t.resultType()
	if from.op == spv.OpTypePointer && to.op == spv.OpTypePointer {
		evalPointerCast(t)
		return
	}
	scalarOf := func(y *typ) *value.Type {
		if y.op == spv.OpTypePointer {
			return value.I64
		}
		if y.scalar == nil || y.scalar == value.I1 {
			t.malformed("a type has no bits")
		}
		return y.scalar
	}
	regs := t.arg(0)
	if from.op == spv.OpTypePointer {
		regs = []reg{t.addressOf(regs)}
	}
	if scalarOf(from) != scalarOf(to) {
		regs = t.Bitcast(regs, scalarOf(from), scalarOf(to))
	}
	if to.op == spv.OpTypePointer && len(regs) == 1 {
		regs = t.pointerAt(regs[0])
	}
	t.result(regs...)
}
