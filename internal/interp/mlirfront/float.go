package mlirfront

import (
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/value"
)

var floatOps = map[mlir.Code]*machine.FloatOp{
	mlir.ArithAddF: machine.AddF, mlir.ArithSubF: machine.SubF, mlir.ArithMulF: machine.MulF, mlir.ArithDivF: machine.DivF,
	mlir.ArithRemF: machine.RemF, mlir.ArithNegF: machine.NegF, mlir.MathAbsF: machine.AbsF, mlir.MathCopySign: machine.CopySign,
	mlir.MathFma: machine.FMA, mlir.VectorFMA: machine.FMA,
	mlir.ArithMaximumF: machine.MaximumF, mlir.ArithMinimumF: machine.MinimumF,
	mlir.ArithMaxNumF: machine.MaxNumF, mlir.ArithMinNumF: machine.MinNumF, mlir.MathClampF: machine.ClampF,
	mlir.MathAtan2: machine.Atan2, mlir.MathPowF: machine.Pow,
	mlir.MathCeil: machine.Ceil, mlir.MathFloor: machine.Floor, mlir.MathTrunc: machine.Trunc,
	mlir.MathRound: machine.Round, mlir.MathRoundEven: machine.RoundEven, mlir.MathSqrt: machine.Sqrt,
	mlir.MathRsqrt: machine.Rsqrt, mlir.MathCbrt: machine.Cbrt, mlir.MathExp: machine.Exp,
	mlir.MathExp2: machine.Exp2, mlir.MathExpm1: machine.Expm1, mlir.MathLog: machine.Log,
	mlir.MathLog2: machine.Log2, mlir.MathLog10: machine.Log10, mlir.MathLog1p: machine.Log1p,
	mlir.MathSin: machine.Sin, mlir.MathCos: machine.Cos, mlir.MathTan: machine.Tan,
	mlir.MathAsin: machine.Asin, mlir.MathAcos: machine.Acos, mlir.MathAtan: machine.Atan,
	mlir.MathSinh: machine.Sinh, mlir.MathCosh: machine.Cosh, mlir.MathTanh: machine.Tanh,
	mlir.MathAsinh: machine.Asinh, mlir.MathAcosh: machine.Acosh, mlir.MathAtanh: machine.Atanh,
	mlir.MathErf: machine.Erf, mlir.MathErfc: machine.Erfc,
}

var floatClasses = map[mlir.Code]machine.FloatClass{
	mlir.MathIsNaN: machine.IsNaN, mlir.MathIsInf: machine.IsInf, mlir.MathIsFinite: machine.IsFinite, mlir.MathIsNormal: machine.IsNormal,
}

func init() {
	for code, o := range floatOps {
		define(func(t *translator, op *mlir.Op) { t.floatElementwise(o, scalarOf(op.Result().Type)) }, code)
	}
	for code, class := range floatClasses {
		define(func(t *translator, op *mlir.Op) {
			t.elementwise(func(args []machine.Reg) machine.Reg { return t.Classify(class, scalarOf(op.Operands[0].Type), args[0]) })
		}, code)
	}
	define(evalFlushDenormals, mlir.ArithFlushDenormals)
	define(evalSinCos, mlir.MathSinCos)
	define(func(t *translator, op *mlir.Op) {
		t.elementwise(func(args []machine.Reg) machine.Reg { return t.PowI(scalarOf(op.Result().Type), args[0], args[1]) })
	}, mlir.MathFPowI)
	define(func(t *translator, op *mlir.Op) {
		holds, flags, typ := floatPredicate(op.Enum("predicate")), t.fastMath(), scalarOf(op.Operands[0].Type)
		t.elementwise(func(args []machine.Reg) machine.Reg { return t.CompareFloats(holds, flags, typ, args[0], args[1]) })
	}, mlir.ArithCmpF)
}

// fastMath returns the flags of the current op.
func (t *translator) fastMath() machine.FastMath {
	has := func(flag string) bool { return t.op.HasFlag("fastmath", flag) }
	return machine.FastMath{
		Reassoc: has("reassoc") || t.reassociate, Contract: has("contract"),
		NoNaN: has("nnan"), NoInf: has("ninf"), NoSignedZero: has("nsz"), Approximate: has("afn"),
	}
}

// floatElementwise translates the current op as o on each scalar.
func (t *translator) floatElementwise(o *machine.FloatOp, typ *value.Type) {
	flags := t.fastMath()
	if (o == machine.DivF || o == machine.Sqrt) && t.host.RoundsCorrectly && flags == (machine.FastMath{}) && !t.op.HasFlag("fastmath", "arcp") {
		o = o.CorrectlyRounded()
	}
	t.elementwise(func(args []machine.Reg) machine.Reg { return t.Float(o, flags, typ, args...) })
}

func evalFlushDenormals(t *translator, op *mlir.Op) {
	typ := scalarOf(op.Result().Type)
	t.elementwise(func(args []machine.Reg) machine.Reg {
		x := args[0]
		tiny := t.Int(machine.XorI, 1, t.Classify(machine.IsFinite, typ, x), t.Classify(machine.IsNormal, typ, x))
		return t.Select(typ, tiny, t.Float(machine.CopySign, machine.FastMath{}, typ, t.FloatConstant(typ, 0), x), x)
	})
}

func evalSinCos(t *translator, op *mlir.Op) {
	var results []machine.Reg
	for _, o := range []*machine.FloatOp{machine.Sin, machine.Cos} {
		for _, x := range t.operand(0) {
			results = append(results, t.Float(o, t.fastMath(), scalarOf(op.Result().Type), x))
		}
	}
	t.result(results...)
}

// orderings maps the last two letters of a predicate to the relations in which it holds.
var orderings = map[string]machine.Relation{"eq": machine.Equal, "ne": machine.Less | machine.Greater, "lt": machine.Less, "le": machine.Less | machine.Equal, "gt": machine.Greater, "ge": machine.Greater | machine.Equal}

// floatPredicate returns the relations in which a predicate of arith.cmpf holds.
func floatPredicate(name string) machine.Relation {
	switch name {
	case "false":
		return 0
	case "true":
		return machine.Less | machine.Equal | machine.Greater | machine.Unordered
	case "ord":
		return machine.Less | machine.Equal | machine.Greater
	case "uno":
		return machine.Unordered
	}
	if name[0] == 'u' {
		return orderings[name[1:]] | machine.Unordered
	}
	return orderings[name[1:]]
}
