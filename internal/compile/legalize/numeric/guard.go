package numeric

import (
	"math"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/target"
)

// GuardFunctions keeps NaN, infinities and the sign of zero from depending on GLSL.std.450. Vulkan lets those
// instructions ignore all three even under SignedZeroInfNanPreserve, and flush subnormals under DenormPreserve.
// It follows [ExpandMath], which has dealt with arguments outside a function's domain.
func GuardFunctions(k *core.Kernel, t *target.Target) error {
	if t.Flavor != target.Vulkan || workaround.KeepsSpecialValues.KnownOf(t) {
		return nil
	}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		guard := guards[op.Code]
		if guard == nil || op.Flags.Has(core.NoNaN|core.NoInf|core.NoSignedZero) {
			return nil, false
		}
		return unwrap(guard(op.Code, wrap(b, op.Args))), true
	})
	return nil
}

var guards = map[core.Code]func(core.Code, []value) value{
	core.FAbs:   func(_ core.Code, x []value) value { return magnitude(x[0]) },
	core.MinNum: guardExtremum, core.MaxNum: guardExtremum,
	core.Floor: guardWhole, core.Ceil: guardWhole, core.FTrunc: guardWhole, core.RoundEven: guardWhole,
	core.Sqrt: guardSqrt, core.Rsqrt: guardRsqrt,
	core.Exp: guardExp, core.Exp2: guardExp,
	core.Ln: guardLog, core.Log2: guardLog,
	core.Sin: guardSinCos, core.Cos: guardSinCos,
}

func magnitude(x value) value {
	top := x.top()
	return x.withTop(top.and(signBit(top.Type) - 1))
}

func guardExtremum(code core.Code, args []value) value {
	x, y := args[0], args[1]
	loses := x.gt(y)
	if code == core.MaxNum {
		loses = x.lt(y)
	}
	return x.except(loses.or(x.isNaN()), y)
}

// guardWhole leaves the sign of a zero open, as [value.whole] does.
func guardWhole(code core.Code, args []value) value {
	x := args[0]
	return magnitude(x).lt(infinity).choose(x.op(code), x)
}

func guardSqrt(code core.Code, args []value) value {
	x := args[0]
	return x.gt(0).and(x.lt(infinity)).choose(x.op(code), x)
}

// guardRsqrt takes a subnormal for zero, since the instruction may where a comparison does not.
func guardRsqrt(code core.Code, args []value) value {
	x := args[0]
	v := x.lt(infinity).choose(x.op(code), x.except(x.eq(infinity), 0))
	return v.except(x.lt(x.leastNormal()), copySign(x.like(infinity), x))
}

// guardExp also clears the sign, which a result that is flushed to zero may have.
func guardExp(code core.Code, args []value) value {
	x := args[0]
	f, unit := x.format(), 1.0
	if code == core.Exp {
		unit = math.Ln2
	}
	overflows, vanishes := float64(f.bias+1)*unit, -float64(f.bias+f.digits)*unit
	return x.lt(overflows).choose(magnitude(x.op(code)), x.add(infinity)).except(x.lt(vanishes), 0)
}

// guardLog takes a subnormal for zero, like guardRsqrt.
func guardLog(code core.Code, args []value) value {
	x := args[0]
	return x.lt(infinity).choose(x.op(code), x).except(x.lt(x.leastNormal()), -infinity)
}

// guardSinCos takes an angle from reduceToPi, which is never infinite.
func guardSinCos(code core.Code, args []value) value {
	x := args[0]
	return x.op(code).except(x.isNaN(), x)
}
