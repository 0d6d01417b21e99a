package spvfront

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// GLSL.std.450. Where Vulkan says that a function inherits its precision from a formula, it is that formula.

var (
	negative    = machine.Domain{Why: "is given a negative number", Excludes: func(x, _ float64) bool { return x < 0 }}
	notPositive = machine.Domain{Why: "is given a number that is not positive", Excludes: func(x, _ float64) bool { return x <= 0 }}
	beyondOne   = machine.Domain{Why: "is given a number outside [-1, 1]", Excludes: func(x, _ float64) bool { return math.Abs(x) > 1 }}
	reachingOne = machine.Domain{Why: "is given a number outside (-1, 1)", Excludes: func(x, _ float64) bool { return math.Abs(x) >= 1 }}
	belowOne    = machine.Domain{Why: "is given a number below 1", Excludes: func(x, _ float64) bool { return x < 1 }}
	origin      = machine.Domain{Why: "is given two zeros", Excludes: func(y, x float64) bool { return x == 0 && y == 0 }}
	badPower    = machine.Domain{Why: "is given a negative base, or zero with an exponent that is not positive", Excludes: func(x, y float64) bool { return x < 0 || x == 0 && y <= 0 }}
	crossed     = machine.Domain{Why: "is given a lower limit above the upper", Excludes: func(low, high float64) bool { return low > high }}
	noGap       = machine.Domain{Why: "is given a first edge that is not below the second", Excludes: func(low, high float64) bool { return low >= high }}
	notFinite   = machine.Domain{Why: "is given an infinity or a NaN", Excludes: func(x, _ float64) bool { return math.IsInf(x, 0) || math.IsNaN(x) }}
)

// within is floatOp for a function that has a domain.
func within(d machine.Domain, operands int, op *machine.FloatOp) evaluator {
	return onFloats(operands, func(f floats, x []reg) reg { return f.Within(d, f.of, f.apply(op, x...), x...) })
}

var (
	sign = machine.Function(0, func(x float64) float64 {
		if x == 0 || math.IsNaN(x) {
			return x
		}
		return math.Copysign(1, x)
	})
	// Round may take a half either way.
	roundDown = machine.Function(0, func(x float64) float64 {
		if r := math.Round(x); math.Abs(r-x) != 0.5 {
			return r
		}
		return math.Trunc(x)
	})
	mantissa = machine.Function(0, func(x float64) float64 {
		m, _ := math.Frexp(x)
		return m
	})
	fraction = machine.Function(0, func(x float64) float64 {
		if math.IsInf(x, 0) {
			return math.Copysign(0, x)
		}
		_, part := math.Modf(x)
		return part
	})
)

func init() {
	scaling := func(factor float64) evaluator {
		return onFloats(1, func(f floats, x []reg) reg {
			return f.apply(machine.Function(2, func(x float64) float64 { return x * factor }), x[0])
		})
	}
	onVectors := func(eval func(f floats) []reg) evaluator {
		return func(t *translator) { t.result(eval(t.floatsOf(t.resultType()))...) }
	}
	extended[spv.GLSLSet] = map[uint32]evaluator{
		spv.GLSLRoundEven: floatOp(1, machine.RoundEven), spv.GLSLTrunc: floatOp(1, machine.Trunc),
		spv.GLSLFloor: floatOp(1, machine.Floor), spv.GLSLCeil: floatOp(1, machine.Ceil),
		spv.GLSLFAbs: floatOp(1, machine.AbsF), spv.GLSLFSign: floatOp(1, sign),
		spv.GLSLRadians: scaling(math.Pi / 180), spv.GLSLDegrees: scaling(180 / math.Pi),
		spv.GLSLRound: onFloats(1, func(f floats, x []reg) reg {
			return f.Either(f.of, f.apply(machine.Round, x[0]), f.apply(roundDown, x[0]))
		}),
		spv.GLSLFract: onFloats(1, func(f floats, x []reg) reg { return f.sub(x[0], f.apply(machine.Floor, x[0])) }),

		spv.GLSLSin: floatOp(1, machine.Sin), spv.GLSLCos: floatOp(1, machine.Cos), spv.GLSLTan: floatOp(1, machine.Tan),
		spv.GLSLAsin: within(beyondOne, 1, machine.Asin), spv.GLSLAcos: within(beyondOne, 1, machine.Acos),
		spv.GLSLAtan: floatOp(1, machine.Atan), spv.GLSLAtan2: within(origin, 2, machine.Atan2),
		spv.GLSLSinh: floatOp(1, machine.VulkanSinh), spv.GLSLCosh: floatOp(1, machine.VulkanCosh), spv.GLSLTanh: floatOp(1, machine.VulkanTanh),
		spv.GLSLAsinh: floatOp(1, machine.Asinh), spv.GLSLAcosh: within(belowOne, 1, machine.Acosh), spv.GLSLAtanh: within(reachingOne, 1, machine.Atanh),
		spv.GLSLPow: within(badPower, 2, machine.Pow), spv.GLSLExp: floatOp(1, machine.Exp), spv.GLSLExp2: floatOp(1, machine.Exp2),
		spv.GLSLLog: within(notPositive, 1, machine.Log), spv.GLSLLog2: within(notPositive, 1, machine.Log2),
		spv.GLSLSqrt: within(negative, 1, machine.Sqrt), spv.GLSLInverseSqrt: within(notPositive, 1, machine.Rsqrt),

		spv.GLSLNMin: floatOp(2, machine.MinNumF), spv.GLSLNMax: floatOp(2, machine.MaxNumF),
		spv.GLSLFMin: onFloats(2, func(f floats, x []reg) reg { return f.ofNumbers().apply(machine.MinNumF, x...) }),
		spv.GLSLFMax: onFloats(2, func(f floats, x []reg) reg { return f.ofNumbers().apply(machine.MaxNumF, x...) }),
		spv.GLSLFClamp: onFloats(3, func(f floats, x []reg) reg {
			return f.Within(crossed, f.of, f.ofNumbers().clamp(x[0], x[1], x[2]), x[1:]...)
		}),
		spv.GLSLNClamp:     onFloats(3, func(f floats, x []reg) reg { return f.Within(crossed, f.of, f.clamp(x[0], x[1], x[2]), x[1:]...) }),
		spv.GLSLFMix:       onFloats(3, floats.mix),
		spv.GLSLStep:       onFloats(2, floats.step),
		spv.GLSLSmoothStep: onFloats(3, floats.smoothStep),
		spv.GLSLFma:        floatOp(3, machine.FMA),
		spv.GLSLLdexp:      onFloats(2, floats.ldexpInRange),

		spv.GLSLModf: throughPointer(splitWhole), spv.GLSLModfStruct: asStruct(splitWhole),
		spv.GLSLFrexp: throughPointer(splitFinite), spv.GLSLFrexpStruct: asStruct(splitFinite),

		spv.GLSLDeterminant:   onVectors(func(f floats) []reg { return []reg{f.determinant(f.squareAt(0))} }),
		spv.GLSLMatrixInverse: evalInverse,
		spv.GLSLLength:        onVectors(func(f floats) []reg { return []reg{f.length(f.arg(0))} }),
		spv.GLSLDistance:      onVectors(func(f floats) []reg { return []reg{f.distance()} }),
		spv.GLSLCross:         onVectors(floats.cross),
		spv.GLSLNormalize:     onVectors(floats.normalize),
		spv.GLSLFaceForward:   onVectors(floats.faceForward),
		spv.GLSLReflect:       onVectors(floats.reflect),
		spv.GLSLRefract:       onVectors(floats.refract),

		spv.GLSLSAbs:  unaryInt(machine.AbsI),
		spv.GLSLSSign: intFunction(1, func(_ uint, x []int64) int64 { return max(min(x[0], 1), -1) }),
		spv.GLSLSMin:  intOp(machine.MinS), spv.GLSLUMin: intOp(machine.MinU), spv.GLSLSMax: intOp(machine.MaxS), spv.GLSLUMax: intOp(machine.MaxU),
		spv.GLSLSClamp: clampInts(true), spv.GLSLUClamp: clampInts(false),
		spv.GLSLFindILsb: intFunction(1, func(_ uint, x []int64) int64 { return int64(bits.Len64(uint64(x[0]&-x[0]))) - 1 }),
		spv.GLSLFindSMsb: intFunction(1, func(_ uint, x []int64) int64 { return int64(bits.Len64(uint64(x[0]^x[0]>>63))) - 1 }),
		spv.GLSLFindUMsb: intFunction(1, func(n uint, x []int64) int64 { return int64(bits.Len64(unsigned(x[0], n))) - 1 }),

		spv.GLSLPackSnorm4x8: packNormalized(8, true), spv.GLSLPackUnorm4x8: packNormalized(8, false),
		spv.GLSLPackSnorm2x16: packNormalized(16, true), spv.GLSLPackUnorm2x16: packNormalized(16, false),
		spv.GLSLUnpackSnorm4x8: unpackNormalized(8, true), spv.GLSLUnpackUnorm4x8: unpackNormalized(8, false),
		spv.GLSLUnpackSnorm2x16: unpackNormalized(16, true), spv.GLSLUnpackUnorm2x16: unpackNormalized(16, false),
		spv.GLSLPackDouble2x32: evalBitcast, spv.GLSLUnpackDouble2x32: evalBitcast,
		spv.GLSLPackHalf2x16: func(t *translator) {
			mode, given := t.rounding(value.F16)
			halves := mapRegs(t.sized(0, 2), func(x reg) reg { return t.convert(x, value.F32, value.F16, mode, given) })
			t.result(t.Bitcast(halves, value.F16, value.I32)...)
		},
		spv.GLSLUnpackHalf2x16: func(t *translator) {
			halves := t.Bitcast(t.sized(0, 1), value.I32, value.F16)
			t.result(mapRegs(halves, func(x reg) reg { return t.convert(x, value.F16, value.F32, machine.ToNearestEven, true) })...)
		},
	}
}

// ofNumbers returns the arithmetic that promises nothing of a NaN.
func (f floats) ofNumbers() floats {
	f.flags.NoNaN = true
	return f
}

func (f floats) clamp(x, low, high reg) reg {
	return f.apply(machine.MinNumF, f.apply(machine.MaxNumF, x, low), high)
}

// mix allows for both of the usual formulas.
func (f floats) mix(x []reg) reg {
	weighted := f.add(f.mul(x[0], f.sub(f.number(1), x[2])), f.mul(x[1], x[2]))
	return f.Either(f.of, weighted, f.add(x[0], f.mul(f.sub(x[1], x[0]), x[2])))
}

func (f floats) step(x []reg) reg {
	return f.choose(f.compare(machine.Less, x[1], x[0]), f.number(0), f.number(1))
}

func (f floats) smoothStep(x []reg) reg {
	along := f.clamp(f.div(f.sub(x[2], x[0]), f.sub(x[1], x[0])), f.number(0), f.number(1))
	return f.Within(noGap, f.of, f.mul(f.mul(along, along), f.sub(f.number(3), f.mul(f.number(2), along))), x[:2]...)
}

func (f floats) ldexp(x []reg) reg {
	const beyondAny = 1 << 12
	return f.flushed(f.of, f.FloatAndInt(0, f.of, func(x float64, n int64) float64 { return math.Ldexp(x, int(max(min(n, beyondAny), -beyondAny))) }, x[0], x[1]))
}

// ldexpInRange is Vulkan's, which may multiply by a power of two that is a float itself.
func (f floats) ldexpInRange(x []reg) reg {
	greatest := map[int]float64{16: 16, 32: 128, 64: 1024}[f.of.Bits]
	tooLarge := machine.Domain{Why: fmt.Sprint("is given an exponent above ", greatest), Excludes: func(n, _ float64) bool { return n > greatest }}
	exponent, result := f.IntToFloat(x[1], f.bitsOf(f.argType(1)), true, value.F64), f.ldexp(x)
	mayFlush := f.CompareFloats(machine.Less, machine.FastMath{}, value.F64, exponent, f.Number(value.F64, 2-greatest))
	return f.Within(tooLarge, value.F64, f.choose(mayFlush, f.Either(f.of, result, f.number(0)), result), exponent)
}

// A splitter returns the two results of a function of one float. The second has the type that is given.
type splitter func(f floats, second *typ, x reg) (reg, reg)

func splitWhole(f floats, _ *typ, x reg) (part, whole reg) {
	return f.apply(fraction, x), f.apply(machine.Trunc, x)
}

func splitExponent(f floats, second *typ, x reg) (significand, exponent reg) {
	return f.apply(mantissa, x), f.IntOfFloats(f.bitsOf(second), f.of, func(x, _ float64) int64 {
		_, exponent := math.Frexp(x)
		return int64(exponent)
	}, x)
}

func splitFinite(f floats, second *typ, x reg) (significand, exponent reg) {
	significand, exponent = splitExponent(f, second, x)
	return f.Within(notFinite, f.of, significand, x), f.Within(notFinite, f.of, exponent, x)
}

func (t *translator) split(by splitter, second *typ) (firsts, seconds []reg) {
	f := t.floatsOf(t.argType(0))
	for _, x := range t.arg(0) {
		a, b := by(f, second, x)
		firsts, seconds = append(firsts, a), append(seconds, b)
	}
	return firsts, seconds
}

// throughPointer returns the evaluator that stores the second result through its second operand.
func throughPointer(by splitter) evaluator {
	return func(t *translator) {
		y := t.pointeeOf(t.argType(1))
		firsts, seconds := t.split(by, y)
		t.storeTo(t.pointerOf(t.args[1]), y, seconds, access{})
		t.result(firsts...)
	}
}

// asStruct returns the evaluator whose result has both.
func asStruct(by splitter) evaluator {
	return func(t *translator) {
		second, _ := t.part(t.resultType(), 1)
		firsts, seconds := t.split(by, second)
		t.result(slices.Concat(firsts, seconds)...)
	}
}

func (f floats) length(x []reg) reg {
	if len(x) == 1 {
		return f.Either(f.of, f.apply(machine.AbsF, x[0]), f.apply(machine.Sqrt, f.dot(x, x)))
	}
	return f.apply(machine.Sqrt, f.dot(x, x))
}

func (f floats) differences() []reg {
	return f.each(2, func(x []reg) reg { return f.sub(x[0], x[1]) })
}

func (f floats) distance() reg { return f.length(f.differences()) }

// cross takes vectors of three, or of four whose last component is left out.
func (f floats) cross() []reg {
	n := max(f.size(f.resultType()), 3)
	x, y := f.sized(0, n), f.sized(1, n)
	return mapN(n, func(i int) reg {
		if j, k := (i+1)%3, (i+2)%3; i < 3 {
			return f.sub(f.mul(x[j], y[k]), f.mul(x[k], y[j]))
		}
		return f.number(0)
	})
}

func (f floats) normalize() []reg {
	squares := f.dot(f.arg(0), f.arg(0))
	scale := f.Within(machine.Domain{Why: "is given a vector of length zero", Excludes: notPositive.Excludes}, f.of, f.apply(machine.Rsqrt, squares), squares)
	return f.each(1, func(x []reg) reg { return f.mul(x[0], scale) })
}

func (f floats) faceForward() []reg {
	faces := f.compare(machine.Less, f.dot(f.arg(2), f.arg(1)), f.number(0))
	return f.each(1, func(x []reg) reg { return f.choose(faces, x[0], f.apply(machine.NegF, x[0])) })
}

func (f floats) reflect() []reg {
	twice := f.mul(f.number(2), f.dot(f.arg(1), f.arg(0)))
	return f.each(2, func(x []reg) reg { return f.sub(x[0], f.mul(twice, x[1])) })
}

func (f floats) refract() []reg {
	eta, along, one := f.scalar(2), f.dot(f.arg(1), f.arg(0)), f.number(1)
	if given := f.floatOf(f.argType(2)); given != f.of {
		eta = f.convert(eta, given, f.of, machine.ToNearestEven, false)
	}
	k := f.sub(one, f.mul(f.mul(eta, eta), f.sub(one, f.mul(along, along))))
	reflected, scale := f.compare(machine.Less, k, f.number(0)), f.add(f.mul(eta, along), f.apply(machine.Sqrt, k))
	return f.each(2, func(x []reg) reg {
		return f.choose(reflected, f.number(0), f.sub(f.mul(eta, x[0]), f.mul(scale, x[1])))
	})
}

func clampInts(signed bool) evaluator {
	return onInts(3, func(t *translator, n uint, x []reg) reg {
		lesser, greater := machine.MinU, machine.MaxU
		if signed {
			lesser, greater = machine.MinS, machine.MaxS
		}
		return t.PoisonIf(t.Int(lesser, n, t.Int(greater, n, x[0], x[1]), x[2]), x[1], x[2], crossed.Why, func(low, high int64) bool {
			return signed && low > high || !signed && uint64(low) > uint64(high)
		})
	})
}

// normalizedRange returns the least float that an integer of n bits stands for, and the integer that stands for 1.
func normalizedRange(n uint, signed bool) (least, scale float64) {
	if signed {
		return -1, float64(int(1)<<(n-1) - 1)
	}
	return 0, float64(int(1)<<n - 1)
}

func packNormalized(n uint, signed bool) evaluator {
	least, scale := normalizedRange(n, signed)
	return func(t *translator) {
		f := t.floatsAs(value.F32)
		fields := mapRegs(t.sized(0, int(32/n)), func(x reg) reg {
			x = f.mul(f.clamp(x, f.number(least), f.number(1)), f.number(scale))
			return t.FloatToInt(t.Either(f.of, f.apply(machine.RoundEven, x), t.Either(f.of, f.apply(machine.Round, x), f.apply(roundDown, x))), f.of, n, signed)
		})
		t.result(t.Bitcast(fields, value.Int(int(n), value.Signless), value.I32)...)
	}
}

func unpackNormalized(n uint, signed bool) evaluator {
	least, scale := normalizedRange(n, signed)
	return func(t *translator) {
		f := t.floatsAs(value.F32)
		t.result(mapRegs(t.Bitcast(t.sized(0, 1), value.I32, value.Int(int(n), value.Signless)), func(x reg) reg {
			return f.apply(machine.MaxNumF, f.div(t.IntToFloat(x, n, signed, f.of), f.number(scale)), f.number(least))
		})...)
	}
}
