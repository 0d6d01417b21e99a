package mlirfront

import (
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
)

// libm has the functions of C's math library that --convert-math-to-libm calls, by their names for double.
var libm = map[string]*machine.FloatOp{
	"acos": machine.Acos, "acosh": machine.Acosh, "asin": machine.Asin, "asinh": machine.Asinh, "atan": machine.Atan, "atan2": machine.Atan2,
	"atanh": machine.Atanh, "cbrt": machine.Cbrt, "ceil": machine.Ceil, "cos": machine.Cos, "cosh": machine.Cosh, "erf": machine.Erf,
	"erfc": machine.Erfc, "exp": machine.Exp, "exp2": machine.Exp2, "expm1": machine.Expm1, "fabs": machine.AbsF, "floor": machine.Floor,
	"fma": machine.FMA, "log": machine.Log, "log10": machine.Log10, "log1p": machine.Log1p, "log2": machine.Log2, "pow": machine.Pow,
	"round": machine.Round, "roundeven": machine.RoundEven, "rsqrt": machine.Rsqrt, "sin": machine.Sin, "sinh": machine.Sinh,
	"sqrt": machine.Sqrt, "tan": machine.Tan, "tanh": machine.Tanh, "trunc": machine.Trunc,
}

// libmOp returns what a function that is only declared computes, if it has the name and the signature of one of those, and else nil.
func libmOp(fn *mlir.Op) *machine.FloatOp {
	name, typ := fn.SymName(), fn.FuncType()
	if fn.Body() != nil || len(typ.Results) != 1 {
		return nil
	}
	float := typ.Results[0]
	if short, ok := strings.CutSuffix(name, "f"); float == mlir.F32 && ok {
		name = short
	} else if float != mlir.F64 {
		return nil
	}
	arity := max(map[string]int{"atan2": 2, "pow": 2, "fma": 3}[name], 1)
	if !slices.Equal(typ.Inputs, slices.Repeat(typ.Results, arity)) {
		return nil
	}
	return libm[name]
}
