package spvfront

import (
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// floats emits arithmetic on one float type, with the latitude of the current instruction.
type floats struct {
	*translator
	of    *value.Type
	flags machine.FastMath
}

func (t *translator) floatsOf(y *typ) floats { return t.floatsAs(t.floatOf(y)) }

func (t *translator) floatsAs(scalar *value.Type) floats {
	return floats{t, scalar, t.fastMath(scalar)}
}

// singlePrecision is all that Vulkan asks of an inexact function of doubles.
var singlePrecision = machine.Latitude(5*0x1p-23, 0)

func (f floats) apply(op *machine.FloatOp, args ...reg) reg {
	isInexact := op == machine.DivF || op == machine.Sqrt || op == machine.Rsqrt
	if op == machine.Floor || op == machine.Ceil || op == machine.Sqrt || op == sign {
		f.flags.NoSignedZero = false // the machine would take it for any tiny number, at which these jump
	}
	if mode, _ := f.rounding(f.of); mode != machine.ToNearestEven && (op == machine.AddF || op == machine.SubF || op == machine.MulF) {
		op = machine.RoundedAs(op, mode)
	}
	result := f.Float(op, f.flags, f.of, mapRegs(args, func(x reg) reg { return f.flushed(f.of, x) })...)
	if isInexact && f.of == value.F64 && !f.module.OpenCL {
		result = f.Float(singlePrecision, machine.FastMath{}, f.of, result)
	}
	return f.flushed(f.of, result)
}

func (f floats) number(x float64) reg { return f.Number(f.of, x) }
func (f floats) add(x, y reg) reg     { return f.apply(machine.AddF, x, y) }
func (f floats) sub(x, y reg) reg     { return f.apply(machine.SubF, x, y) }
func (f floats) mul(x, y reg) reg     { return f.apply(machine.MulF, x, y) }
func (f floats) div(x, y reg) reg     { return f.apply(machine.DivF, x, y) }

func (f floats) compare(holds machine.Relation, x, y reg) reg {
	if worst := f.launch.Worst; worst != nil && worst.ExactComparisons {
		f.flags.Loss.Subnormals = false
	}
	return f.CompareFloats(holds, f.flags, f.of, f.flushed(f.of, x), f.flushed(f.of, y))
}

func (f floats) choose(cond, yes, no reg) reg { return f.Select(f.of, cond, yes, no) }

// dot returns the sum of the products, which a device may add in any order.
func (f floats) dot(x, y []reg) reg {
	if len(x) != len(y) || len(x) == 0 {
		f.malformed("the operands have different sizes")
	}
	multiply := machine.FusibleMul
	if f.flags.Reassoc { // (A·B)·v may become A·(B·v), and overflow elsewhere
		multiply = machine.MulF
	}
	products := mapN(len(x), func(i int) reg { return f.Float(multiply, f.flags, f.of, x[i], y[i]) })
	return f.Reduce(machine.Combiner{Float: machine.AddF, Type: f.of}, f.flags, products)
}

// onFloats returns the evaluator of a function of each scalar of some operands, of the result's type.
func onFloats(operands int, eval func(f floats, x []reg) reg) evaluator {
	return func(t *translator) {
		f := t.floatsOf(t.resultType())
		t.elementwise(operands, func(x []reg) reg { return eval(f, x) })
	}
}

// floatOp is onFloats for an op of the machine.
func floatOp(operands int, op *machine.FloatOp) evaluator {
	return onFloats(operands, func(f floats, x []reg) reg { return f.apply(op, x...) })
}

var zeroDivisor = machine.Domain{Why: "divides by zero", Excludes: func(_, y float64) bool { return y == 0 }}

// remainder is OpFRem or OpFMod. Vulkan computes them from a quotient, which is cut off or rounded down.
func remainder(whole *machine.FloatOp) evaluator {
	return onFloats(2, func(f floats, x []reg) reg {
		if !f.module.OpenCL {
			return f.Within(zeroDivisor, f.of, f.sub(x[0], f.mul(x[1], f.apply(whole, f.div(x[0], x[1])))), x...)
		}
		r := f.apply(machine.RemF, x...)
		if whole == machine.Trunc {
			return r
		}
		opposite := f.compare(machine.Less, f.apply(machine.CopySign, r, f.mul(r, x[1])), f.number(0))
		return f.choose(opposite, f.add(r, x[1]), r)
	})
}

func init() {
	define(floatOp(1, machine.NegF), spv.OpFNegate)
	define(floatOp(2, machine.AddF), spv.OpFAdd)
	define(floatOp(2, machine.SubF), spv.OpFSub)
	define(floatOp(2, machine.MulF), spv.OpFMul, spv.OpVectorTimesScalar)
	define(floatOp(2, machine.DivF), spv.OpFDiv)
	define(floatOp(3, machine.FusedFMA), spv.OpFmaKHR)
	define(remainder(machine.Trunc), spv.OpFRem)
	define(remainder(machine.Floor), spv.OpFMod)

	const less, equal, greater, unordered = machine.Less, machine.Equal, machine.Greater, machine.Unordered
	for op, holds := range map[spv.Op]machine.Relation{
		spv.OpFOrdEqual: equal, spv.OpFOrdNotEqual: less | greater, spv.OpLessOrGreater: less | greater,
		spv.OpFOrdLessThan: less, spv.OpFOrdGreaterThan: greater,
		spv.OpFOrdLessThanEqual: less | equal, spv.OpFOrdGreaterThanEqual: greater | equal,
		spv.OpFUnordEqual: equal | unordered, spv.OpFUnordNotEqual: less | greater | unordered,
		spv.OpFUnordLessThan: less | unordered, spv.OpFUnordGreaterThan: greater | unordered,
		spv.OpFUnordLessThanEqual: less | equal | unordered, spv.OpFUnordGreaterThanEqual: greater | equal | unordered,
		spv.OpOrdered: less | equal | greater, spv.OpUnordered: unordered,
	} {
		define(func(t *translator) {
			f := t.floatsOf(t.argType(0))
			t.elementwise(2, func(x []reg) reg { return f.compare(holds, x[0], x[1]) })
		}, op)
	}
	for op, class := range map[spv.Op]machine.FloatClass{
		spv.OpIsNan: machine.IsNaN, spv.OpIsInf: machine.IsInf, spv.OpIsFinite: machine.IsFinite, spv.OpIsNormal: machine.IsNormal,
	} {
		define(func(t *translator) {
			scalar := t.floatOf(t.argType(0))
			loss := t.loss(scalar)
			t.elementwise(1, func(x []reg) reg {
				if class == machine.IsNaN && loss.NaNs || class == machine.IsInf && loss.Infinities {
					return t.Constant(0)
				}
				return t.Classify(class, scalar, x[0])
			})
		}, op)
	}
	define(func(t *translator) {
		f := t.floatsOf(t.argType(0))
		t.elementwise(1, func(x []reg) reg {
			return t.CompareInts(less, true, t.Bitcast(x, f.of, value.Int(f.of.Bits, value.Signless))[0], t.Constant(0))
		})
	}, spv.OpSignBitSet)
}
