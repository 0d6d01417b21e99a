package spvfront

import (
	"maps"
	"math"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/strictmath"
	"github.com/vkrun/vkrun/internal/value"
)

// The functions of floats in OpenCL.std. They have C's results outside their domains.

// openCLUlps is the most that OpenCL allows any of them.
const openCLUlps = 16

// quickPrecision is what the half_ and fast_ functions may err by. That of the native_ ones is a device's choice.
var quickPrecision = machine.Latitude(0x1p-10, 0x1p-10)

func quick(exact evaluator) evaluator {
	return func(t *translator) {
		exact(t)
		f := t.floatsOf(t.resultType())
		t.result(mapRegs(t.bound.regs, func(x reg) reg { return f.apply(quickPrecision, x) })...)
	}
}

func of1(ulps float64, eval func(x float64) float64) evaluator {
	return floatOp(1, machine.Function(ulps, eval))
}

func of2(ulps float64, eval func(x, y float64) float64) evaluator {
	return floatOp(2, machine.Function2(ulps, eval))
}

// inHalfTurns returns a function whose result is divided by π.
func inHalfTurns(operands int, op *machine.FloatOp) evaluator {
	scale := machine.Function(2, func(x float64) float64 { return x / math.Pi })
	return onFloats(operands, func(f floats, x []reg) reg { return f.apply(scale, f.apply(op, x...)) })
}

// ofHalfTurns returns a function whose argument is multiplied by π. Libraries differ in the signs of its zeros.
func ofHalfTurns(eval func(x float64) float64) evaluator {
	op := machine.Function(openCLUlps, eval)
	return onFloats(1, func(f floats, x []reg) reg {
		f.flags.NoSignedZero = true
		return f.apply(op, x[0])
	})
}

// sinPi reduces its argument exactly.
func sinPi(x float64) float64 {
	r := math.Remainder(x, 2)
	if math.Abs(r) > 0.5 {
		r = math.Copysign(1, r) - r
	}
	if r == 0 {
		return math.Copysign(0, x)
	}
	return strictmath.Sin(math.Pi * r)
}

func cosPi(x float64) float64 { return sinPi(0.5 - math.Abs(math.Remainder(x, 2))) }

func logGamma(x float64) float64 {
	y, _ := strictmath.Lgamma(x)
	return y
}

func root(x float64, n int64) float64 {
	if n == 0 || x < 0 && n%2 == 0 {
		return math.NaN()
	}
	r := strictmath.Pow(math.Abs(x), 1/float64(n))
	if n%2 != 0 {
		return math.Copysign(r, x)
	}
	return r
}

// byMagnitude returns the operand whose magnitude is in a relation to the other's, or else what an op makes of them.
func byMagnitude(wins machine.Relation, tie *machine.FloatOp) evaluator {
	return onFloats(2, func(f floats, x []reg) reg {
		a, b := f.apply(machine.AbsF, x[0]), f.apply(machine.AbsF, x[1])
		return f.choose(f.compare(wins, a, b), x[0], f.choose(f.compare(wins, b, a), x[1], f.apply(tie, x...)))
	})
}

func nextAfter(f floats, x []reg) reg {
	word, n := value.Int(f.of.Bits, value.Signless), uint(f.of.Bits)
	upward := f.compare(machine.Less, x[0], x[1])
	next := f.IntFunction(n, func(x []int64) int64 {
		switch least, _ := limits(n, true); {
		case x[0]&^least == 0:
			return least&^x[1] | 1
		case x[0] < 0 == (x[1] != 0):
			return x[0] - 1
		}
		return x[0] + 1
	}, f.Bitcast(x[:1], f.of, word)[0], upward)
	stays := f.choose(f.compare(machine.Equal, x[0], x[1]), x[1], f.add(x[0], x[1]))
	return f.choose(f.compare(machine.Less|machine.Greater, x[0], x[1]), f.Bitcast([]reg{next}, word, f.of)[0], stays)
}

func evalRemquo(t *translator) {
	f, y := t.floatsOf(t.resultType()), t.pointeeOf(t.argType(2))
	quotients := t.each(2, func(x []reg) reg {
		return t.IntOfFloats(t.bitsOf(y), f.of, func(x, y float64) int64 {
			const kept = 128 // the seven bits that OpenCL promises
			reduced := math.Mod(x, kept*y)
			if q := math.Round((reduced - math.Remainder(x, y)) / y); !math.IsNaN(q) && !math.IsInf(q, 0) {
				return int64(q) % kept
			}
			return 0
		}, x...)
	})
	t.storeTo(t.pointerOf(t.args[2]), y, quotients, access{})
	of2(0, math.Remainder)(t)
}

func init() {
	set := extended[spv.OpenCLSet]
	maps.Copy(set, map[uint32]evaluator{
		spv.CLAcos: floatOp(1, machine.Acos), spv.CLAcosh: floatOp(1, machine.Acosh), spv.CLAcospi: inHalfTurns(1, machine.Acos),
		spv.CLAsin: floatOp(1, machine.Asin), spv.CLAsinh: floatOp(1, machine.Asinh), spv.CLAsinpi: inHalfTurns(1, machine.Asin),
		spv.CLAtan: floatOp(1, machine.Atan), spv.CLAtanh: floatOp(1, machine.Atanh), spv.CLAtanpi: inHalfTurns(1, machine.Atan),
		spv.CLAtan2: floatOp(2, machine.Atan2), spv.CLAtan2pi: inHalfTurns(2, machine.Atan2),
		spv.CLCos: floatOp(1, machine.Cos), spv.CLCosh: floatOp(1, machine.Cosh), spv.CLCospi: ofHalfTurns(cosPi),
		spv.CLSin: floatOp(1, machine.Sin), spv.CLSinh: floatOp(1, machine.Sinh), spv.CLSinpi: ofHalfTurns(sinPi),
		spv.CLTan: floatOp(1, machine.Tan), spv.CLTanh: floatOp(1, machine.Tanh), spv.CLTanpi: ofHalfTurns(func(x float64) float64 { return sinPi(x) / cosPi(x) }),
		spv.CLCbrt: floatOp(1, machine.Cbrt), spv.CLSqrt: floatOp(1, machine.Sqrt), spv.CLRsqrt: floatOp(1, machine.Rsqrt),
		spv.CLErf: floatOp(1, machine.Erf), spv.CLErfc: floatOp(1, machine.Erfc), spv.CLTgamma: of1(4*openCLUlps, strictmath.Gamma),
		spv.CLLgamma: quick(of1(0, logGamma)), // which has no bound in OpenCL
		spv.CLExp:    floatOp(1, machine.Exp), spv.CLExp2: floatOp(1, machine.Exp2), spv.CLExpm1: floatOp(1, machine.Expm1),
		spv.CLExp10: onFloats(1, func(f floats, x []reg) reg { return f.apply(machine.Pow, f.number(10), x[0]) }),
		spv.CLLog:   floatOp(1, machine.Log), spv.CLLog2: floatOp(1, machine.Log2), spv.CLLog10: floatOp(1, machine.Log10), spv.CLLog1p: floatOp(1, machine.Log1p),
		spv.CLLogb: of1(0, math.Logb), spv.CLHypot: of2(openCLUlps, strictmath.Hypot), spv.CLPow: floatOp(2, machine.Pow),
		spv.CLPowr: onFloats(2, func(f floats, x []reg) reg {
			return f.choose(f.compare(machine.Less, x[0], f.number(0)), f.number(math.NaN()), f.apply(machine.Pow, x...))
		}),
		spv.CLPown:  onFloats(2, func(f floats, x []reg) reg { return f.PowI(f.of, x[0], x[1]) }),
		spv.CLRootn: onFloats(2, func(f floats, x []reg) reg { return f.FloatAndInt(16*openCLUlps, f.of, root, x[0], x[1]) }),
		spv.CLLdexp: onFloats(2, floats.ldexp),

		spv.CLCeil: floatOp(1, machine.Ceil), spv.CLFloor: floatOp(1, machine.Floor), spv.CLTrunc: floatOp(1, machine.Trunc),
		spv.CLRint: floatOp(1, machine.RoundEven), spv.CLRound: floatOp(1, machine.Round),
		spv.CLFabs: floatOp(1, machine.AbsF), spv.CLCopysign: floatOp(2, machine.CopySign), spv.CLFdim: of2(0, math.Dim),
		spv.CLFma: floatOp(3, machine.FusedFMA), spv.CLMad: floatOp(3, machine.MulAdd),
		spv.CLFmax: floatOp(2, machine.MaxNumF), spv.CLFmin: floatOp(2, machine.MinNumF),
		spv.CLMaxmag: byMagnitude(machine.Greater, machine.MaxNumF), spv.CLMinmag: byMagnitude(machine.Less, machine.MinNumF),
		spv.CLFmod: floatOp(2, machine.RemF), spv.CLRemainder: of2(0, math.Remainder), spv.CLRemquo: evalRemquo,
		spv.CLNextafter: onFloats(2, nextAfter),
		spv.CLNan:       onFloats(1, func(f floats, _ []reg) reg { return f.add(f.number(math.NaN()), f.number(0)) }),
		spv.CLIlogb: onInts(1, func(t *translator, n uint, x []reg) reg {
			return t.IntOfFloats(n, t.floatOf(t.argType(0)), func(x, _ float64) int64 { return int64(math.Ilogb(x)) }, x[0])
		}),

		spv.CLModf: throughPointer(splitWhole), spv.CLFrexp: throughPointer(splitExponent),
		spv.CLFract: throughPointer(func(f floats, _ *typ, x reg) (reg, reg) {
			floor, belowOne := f.apply(machine.Floor, x), nextAfter(f, []reg{f.number(1), f.number(0)})
			return f.choose(f.Classify(machine.IsFinite, f.of, x), f.apply(machine.MinNumF, f.sub(x, floor), belowOne), f.apply(fraction, x)), floor
		}),
		spv.CLSincos: throughPointer(func(f floats, _ *typ, x reg) (reg, reg) { return f.apply(machine.Sin, x), f.apply(machine.Cos, x) }),
		spv.CLLgammaR: throughPointer(func(f floats, second *typ, x reg) (reg, reg) {
			return f.apply(quickPrecision, f.apply(machine.Function(0, logGamma), x)), f.IntOfFloats(f.bitsOf(second), f.of, func(x, _ float64) int64 {
				_, sign := strictmath.Lgamma(x)
				return int64(sign)
			}, x)
		}),

		spv.CLFclamp:     onFloats(3, func(f floats, x []reg) reg { return f.Within(crossed, f.of, f.clamp(x[0], x[1], x[2]), x[1:]...) }),
		spv.CLFmaxCommon: onFloats(2, func(f floats, x []reg) reg { return f.ofNumbers().apply(machine.MaxNumF, x...) }),
		spv.CLFminCommon: onFloats(2, func(f floats, x []reg) reg { return f.ofNumbers().apply(machine.MinNumF, x...) }),
		spv.CLDegrees:    of1(2, func(x float64) float64 { return x * (180 / math.Pi) }), spv.CLRadians: of1(2, func(x float64) float64 { return x * (math.Pi / 180) }),
		spv.CLMix: onFloats(3, floats.mix), spv.CLStep: onFloats(2, floats.step), spv.CLSmoothstep: onFloats(3, floats.smoothStep),
		spv.CLSign: onFloats(1, func(f floats, x []reg) reg {
			return f.choose(f.Classify(machine.IsNaN, f.of, x[0]), f.number(0), f.apply(sign, x[0]))
		}),
	})
	divide, reciprocal := floatOp(2, machine.DivF), onFloats(1, func(f floats, x []reg) reg { return f.div(f.number(1), x[0]) })
	set[spv.CLHalfDivide], set[spv.CLNativeDivide], set[spv.CLHalfRecip], set[spv.CLNativeRecip] = quick(divide), quick(divide), quick(reciprocal), quick(reciprocal)
	for exact, variants := range map[uint32][]uint32{
		spv.CLCos: {spv.CLHalfCos, spv.CLNativeCos}, spv.CLSin: {spv.CLHalfSin, spv.CLNativeSin}, spv.CLTan: {spv.CLHalfTan, spv.CLNativeTan},
		spv.CLExp: {spv.CLHalfExp, spv.CLNativeExp}, spv.CLExp2: {spv.CLHalfExp2, spv.CLNativeExp2}, spv.CLExp10: {spv.CLHalfExp10, spv.CLNativeExp10},
		spv.CLLog: {spv.CLHalfLog, spv.CLNativeLog}, spv.CLLog2: {spv.CLHalfLog2, spv.CLNativeLog2}, spv.CLLog10: {spv.CLHalfLog10, spv.CLNativeLog10},
		spv.CLSqrt: {spv.CLHalfSqrt, spv.CLNativeSqrt}, spv.CLRsqrt: {spv.CLHalfRsqrt, spv.CLNativeRsqrt}, spv.CLPowr: {spv.CLHalfPowr, spv.CLNativePowr},
	} {
		for _, variant := range variants {
			set[variant] = quick(set[exact])
		}
	}
}
