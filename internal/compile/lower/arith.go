package lower

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/lower/scalars"
	"github.com/vkrun/vkrun/internal/mlir"
)

// intOps and floatOps are the ops that core has as they are.
var (
	intOps = map[mlir.Code]core.Code{
		mlir.ArithAddI: core.Add, mlir.ArithSubI: core.Sub, mlir.ArithMulI: core.Mul,
		mlir.ArithDivSI: core.SDiv, mlir.ArithDivUI: core.UDiv, mlir.ArithRemSI: core.SRem, mlir.ArithRemUI: core.URem,
		mlir.ArithAndI: core.And, mlir.ArithOrI: core.Or, mlir.ArithXOrI: core.Xor,
		mlir.ArithShLI: core.Shl, mlir.ArithShRSI: core.AShr, mlir.ArithShRUI: core.LShr,
		mlir.ArithMaxSI: core.SMax, mlir.ArithMaxUI: core.UMax, mlir.ArithMinSI: core.SMin, mlir.ArithMinUI: core.UMin,

		mlir.IndexAdd: core.Add, mlir.IndexSub: core.Sub, mlir.IndexMul: core.Mul,
		mlir.IndexDivS: core.SDiv, mlir.IndexDivU: core.UDiv, mlir.IndexRemS: core.SRem, mlir.IndexRemU: core.URem,
		mlir.IndexAnd: core.And, mlir.IndexOr: core.Or, mlir.IndexXor: core.Xor,
		mlir.IndexShl: core.Shl, mlir.IndexShrS: core.AShr, mlir.IndexShrU: core.LShr,
		mlir.IndexMaxS: core.SMax, mlir.IndexMaxU: core.UMax, mlir.IndexMinS: core.SMin, mlir.IndexMinU: core.UMin,

		mlir.MathAbsI: core.Abs, mlir.MathCtlz: core.Clz, mlir.MathCttz: core.Ctz, mlir.MathCtpop: core.PopCount,
		mlir.MathIPowI: core.IPowI,
	}
	floatOps = map[mlir.Code]core.Code{
		mlir.ArithAddF: core.FAdd, mlir.ArithSubF: core.FSub, mlir.ArithMulF: core.FMul, mlir.ArithDivF: core.FDiv,
		mlir.ArithRemF: core.FRem, mlir.ArithNegF: core.FNeg,
		mlir.ArithMaximumF: core.Maximum, mlir.ArithMinimumF: core.Minimum,
		mlir.ArithMaxNumF: core.MaxNum, mlir.ArithMinNumF: core.MinNum,

		mlir.MathAbsF: core.FAbs, mlir.MathCopySign: core.CopySign,
		mlir.MathFloor: core.Floor, mlir.MathCeil: core.Ceil, mlir.MathTrunc: core.FTrunc,
		mlir.MathRound: core.Round, mlir.MathRoundEven: core.RoundEven,
		mlir.MathSqrt: core.Sqrt, mlir.MathRsqrt: core.Rsqrt, mlir.MathCbrt: core.Cbrt,
		mlir.MathPowF: core.Pow, mlir.MathFPowI: core.FPowI,
		mlir.MathExp: core.Exp, mlir.MathExp2: core.Exp2, mlir.MathExpm1: core.Expm1,
		mlir.MathLog: core.Ln, mlir.MathLog2: core.Log2, mlir.MathLog10: core.Log10, mlir.MathLog1p: core.Log1p,
		mlir.MathSin: core.Sin, mlir.MathCos: core.Cos, mlir.MathTan: core.Tan,
		mlir.MathAsin: core.Asin, mlir.MathAcos: core.Acos, mlir.MathAtan: core.Atan, mlir.MathAtan2: core.Atan2,
		mlir.MathSinh: core.Sinh, mlir.MathCosh: core.Cosh, mlir.MathTanh: core.Tanh,
		mlir.MathAsinh: core.Asinh, mlir.MathAcosh: core.Acosh, mlir.MathAtanh: core.Atanh,
		mlir.MathErf: core.Erf, mlir.MathErfc: core.Erfc,
	}
)

func init() {
	for from, to := range intOps {
		rules[from] = elementwise(intOp(to))
	}
	for from, to := range floatOps {
		rules[from] = elementwise(floatOp(to))
	}
	register(map[mlir.Code]rule{
		mlir.ArithConstant:     (*lowerer).constant,
		mlir.IndexConstant:     (*lowerer).constant,
		mlir.IndexBoolConstant: (*lowerer).constant,
		mlir.ComplexConstant:   (*lowerer).constant,
		mlir.IndexSizeOf:       func(l *lowerer, op *mlir.Op) { l.SetScalars(op, l.IndexConst(l.IndexWidth())) },
		mlir.UBPoison:          func(l *lowerer, op *mlir.Op) { l.Set(op, l.Placeholder(op.Result().Type)) },
		mlir.ArithSelect:       (*lowerer).selectOp,

		mlir.ArithCeilDivSI: binary((*lowerer).ceilDivSigned), mlir.IndexCeilDivS: binary((*lowerer).ceilDivSigned),
		mlir.ArithCeilDivUI: binary((*lowerer).ceilDivUnsigned), mlir.IndexCeilDivU: binary((*lowerer).ceilDivUnsigned),
		mlir.ArithFloorDivSI: binary((*lowerer).floorDivSigned), mlir.IndexFloorDivS: binary((*lowerer).floorDivSigned),

		mlir.ArithAddUIExtended: elementwise(intOp(core.Add), carry),
		mlir.ArithSubUIExtended: elementwise(intOp(core.Sub), intOp(core.ULt)),
		mlir.ArithMulSIExtended: elementwise(intOp(core.Mul), intOp(core.SMulHigh)),
		mlir.ArithMulUIExtended: elementwise(intOp(core.Mul), intOp(core.UMulHigh)),

		mlir.ArithCmpI: elementwise(compareInts("predicate")),
		mlir.IndexCmp:  elementwise(compareInts("pred")),
		mlir.ArithCmpF: elementwise(compareFloats),

		mlir.ArithExtSI: resize(true), mlir.ArithIndexCast: resize(true), mlir.IndexCastS: resize(true),
		mlir.ArithExtUI: resize(false), mlir.ArithIndexCastUI: resize(false), mlir.IndexCastU: resize(false),
		mlir.ArithTruncI: resize(false),
		mlir.ArithExtF:   elementwise(convertFloat), mlir.ArithTruncF: elementwise(convertFloat),
		mlir.ArithSIToFP: convert(core.SToF), mlir.ArithUIToFP: convert(core.UToF),
		mlir.ArithFPToSI: convert(core.FToS), mlir.ArithFPToUI: convert(core.FToU),
		mlir.ArithConvertF: elementwise(convertSameWidth), mlir.ArithFlushDenormals: classify((*lowerer).flushDenormal),
		mlir.ArithBitcast: (*lowerer).bitcastOp,

		mlir.BuiltinConversionCast: (*lowerer).concatenate,

		mlir.MathFma: elementwise(fma), mlir.VectorFMA: elementwise(fma),
		mlir.MathSinCos:   elementwise(floatOp(core.Sin), floatOp(core.Cos)),
		mlir.MathClampF:   elementwise(clamp),
		mlir.MathIsNaN:    classify((*lowerer).isNaN),
		mlir.MathIsInf:    classify((*lowerer).isInf),
		mlir.MathIsFinite: classify((*lowerer).isFinite),
		mlir.MathIsNormal: classify((*lowerer).isNormal),
	})
}

// element computes one element of a result from that element of each operand.
type element func(l *lowerer, op *mlir.Op, x []*core.Value) *core.Value

// elementwise makes the rule of an op on scalars or vectors, given each of its results.
func elementwise(results ...element) rule {
	return func(l *lowerer, op *mlir.Op) {
		l.Set(op, scalars.Map(results, func(f element) scalars.List {
			return scalars.Generate(scalars.Width(op.Result().Type), func(i int) *core.Value {
				return f(l, op, scalars.Map(op.Operands, func(v *mlir.Value) *core.Value { return l.Get(v)[i] }))
			})
		})...)
	}
}

func binary(f func(l *lowerer, x, y *core.Value) *core.Value) rule {
	return elementwise(func(l *lowerer, _ *mlir.Op, x []*core.Value) *core.Value { return f(l, x[0], x[1]) })
}

func classify(f func(l *lowerer, x *core.Value) *core.Value) rule {
	return elementwise(func(l *lowerer, _ *mlir.Op, x []*core.Value) *core.Value { return f(l, x[0]) })
}

func intOp(code core.Code) element {
	return func(l *lowerer, _ *mlir.Op, x []*core.Value) *core.Value {
		if len(x) == 1 {
			return l.Emit(code, x[0].Type, x...)
		}
		return l.Binary(code, x[0], x[1])
	}
}

func floatOp(code core.Code) element {
	return func(l *lowerer, op *mlir.Op, x []*core.Value) *core.Value { return l.FloatOp(code, fastMath(op), x...) }
}

// fma rounds once, unless its flags allow another grouping or an approximation.
func fma(l *lowerer, op *mlir.Op, x []*core.Value) *core.Value {
	flags := fastMath(op)
	if flags&(core.Reassoc|core.Approximate) == 0 {
		flags |= core.OneRounding
	}
	return l.FloatOp(core.Fma, flags, x...)
}

var fastMathFlags = map[mlir.KeywordAttr]core.Flags{
	"reassoc": core.Reassoc, "nnan": core.NoNaN, "ninf": core.NoInf, "nsz": core.NoSignedZero,
	"arcp": core.Reciprocal, "contract": core.Contract, "afn": core.Approximate, "fast": core.FastMath,
}

func fastMath(op *mlir.Op) (flags core.Flags) {
	if attr, ok := op.Attr("fastmath").(*mlir.DialectAttr); ok {
		for _, param := range attr.Params {
			word, _ := param.Value.(mlir.KeywordAttr)
			flags |= fastMathFlags[word]
		}
	}
	return flags
}

func (l *lowerer) constant(op *mlir.Op) {
	t := op.Result().Type
	switch attr := op.Attr("value").(type) {
	case mlir.IntAttr:
		l.SetScalars(op, l.Constant(t, attr.Bits()))
	case mlir.WideAttr:
		l.Set(op, scalars.Map(attr.Words, func(word uint64) *core.Value { return l.Constant(t, word) }))
	case mlir.FloatAttr:
		l.SetScalars(op, l.Constant(t, attr.Bits))
	case mlir.ArrayAttr:
		l.Set(op, scalars.Map(attr, func(part mlir.Attr) *core.Value {
			number, _ := part.(mlir.FloatAttr)
			return l.Constant(t, number.Bits)
		}))
	case *mlir.DenseAttr:
		if t.Kind == mlir.KindTensor {
			l.Set(op, l.memory.ConstantTensor(attr))
			return
		}
		l.Set(op, scalars.Generate(scalars.Width(t), func(i int) *core.Value { return l.Constant(t, attr.At(i)) }))
	default:
		scalars.Refuse(l.Errorf("a kernel cannot hold the constant %s", attr))
	}
}

func (l *lowerer) selectOp(op *mlir.Op) {
	cond, then, otherwise := l.Get(op.Operands[0]), l.Get(op.Operands[1]), l.Get(op.Operands[2])
	l.CheckSameRank(then, otherwise)
	l.Set(op, scalars.Generate(len(then), func(i int) *core.Value {
		return l.Select(cond[i%len(cond)], then[i], otherwise[i])
	}))
}

func carry(l *lowerer, _ *mlir.Op, x []*core.Value) *core.Value {
	return l.Binary(core.ULt, l.Not(x[0]), x[1])
}

// roundedQuotient divides, and moves an inexact quotient by step (1 or -1) if it
// was rounded the other way. No step overflows where the true result fits.
func (l *lowerer) roundedQuotient(x, y *core.Value, step int64) *core.Value {
	quotient := l.Binary(core.SDiv, x, y)
	inexact := l.Binary(core.Ne, l.Binary(core.Mul, quotient, y), x)
	moves := l.BinaryInt(core.SLt, l.Binary(core.Xor, x, y), 0)
	if step > 0 {
		moves = l.Not(moves)
	}
	return l.Select(l.Binary(core.And, inexact, moves), l.BinaryInt(core.Add, quotient, step), quotient)
}

func (l *lowerer) ceilDivSigned(x, y *core.Value) *core.Value { return l.roundedQuotient(x, y, 1) }

func (l *lowerer) floorDivSigned(x, y *core.Value) *core.Value { return l.roundedQuotient(x, y, -1) }

func (l *lowerer) ceilDivUnsigned(x, y *core.Value) *core.Value {
	above := l.BinaryInt(core.Add, l.Binary(core.UDiv, l.BinaryInt(core.Sub, x, 1), y), 1)
	return l.Select(l.BinaryInt(core.Eq, x, 0), l.Zero(x.Type), above)
}

var intPredicates = map[string]struct {
	code    core.Code
	swapped bool
}{
	"eq": {core.Eq, false}, "ne": {core.Ne, false},
	"slt": {core.SLt, false}, "sle": {core.SLe, false}, "sgt": {core.SLt, true}, "sge": {core.SLe, true},
	"ult": {core.ULt, false}, "ule": {core.ULe, false}, "ugt": {core.ULt, true}, "uge": {core.ULe, true},
}

func compareInts(attr string) element {
	return func(l *lowerer, op *mlir.Op, x []*core.Value) *core.Value {
		predicate := intPredicates[op.Enum(attr)]
		if predicate.swapped {
			slices.Reverse(x)
		}
		return l.Binary(predicate.code, x[0], x[1])
	}
}

var floatPredicates = map[string]int64{
	"oeq": core.Equal, "ogt": core.Greater, "oge": core.Greater | core.Equal,
	"olt": core.Less, "ole": core.Less | core.Equal, "one": core.Less | core.Greater,
	"ord": core.Less | core.Equal | core.Greater, "uno": core.Unordered,
	"ueq": core.Unordered | core.Equal, "une": core.Unordered | core.Less | core.Greater,
	"ugt": core.Unordered | core.Greater, "uge": core.Unordered | core.Greater | core.Equal,
	"ult": core.Unordered | core.Less, "ule": core.Unordered | core.Less | core.Equal,
}

func compareFloats(l *lowerer, op *mlir.Op, x []*core.Value) *core.Value {
	predicate := op.Enum("predicate")
	mask, depends := floatPredicates[predicate]
	if !depends {
		return l.Bool(predicate == "true")
	}
	return l.Append(&core.Op{Code: core.FCmp, Imm: mask, Flags: fastMath(op), Args: x}, core.Bool).Result()
}

func resize(signed bool) rule {
	return elementwise(func(l *lowerer, op *mlir.Op, x []*core.Value) *core.Value {
		to := op.Result().Type
		if to.Scalar() == mlir.Index {
			return l.ToIndex(x[0], signed)
		}
		return l.Resize(x[0], l.ScalarType(to), signed)
	})
}

func convert(code core.Code) rule {
	return elementwise(func(l *lowerer, op *mlir.Op, x []*core.Value) *core.Value {
		return l.Emit(code, l.ScalarType(op.Result().Type), x...)
	})
}

var roundings = map[string]core.Rounding{
	"downward": core.Downward, "upward": core.Upward, "toward_zero": core.TowardZero, "to_nearest_away": core.NearestAway,
}

func convertFloat(l *lowerer, op *mlir.Op, x []*core.Value) *core.Value {
	converted := &core.Op{Code: core.FConvert, Imm: roundings[op.Enum("roundingmode")], Flags: fastMath(op), Args: x}
	return l.Append(converted, l.ScalarType(op.Result().Type)).Result()
}

// convertSameWidth takes the small floats through f32, which holds every value of theirs.
func convertSameWidth(l *lowerer, op *mlir.Op, x []*core.Value) *core.Value {
	if x[0].Type == core.F16 {
		return convertFloat(l, op, x)
	}
	return convertFloat(l, op, scalars.List{l.toFloat(x[0], core.F32)})
}

// flushDenormal works on the bits, since a device's own arithmetic may or may not flush.
func (l *lowerer) flushDenormal(x *core.Value) *core.Value {
	bits := l.Bitcast(x, core.Int(int(x.Type.Bits)))
	sign := l.Binary(core.And, bits, l.Kernel.Const(bits.Type, 1<<(x.Type.Bits-1)))
	if f := x.Type.Small(); f != nil && f.Specials == core.NaNNegativeZero {
		sign = l.Zero(bits.Type)
	}
	stays := l.Binary(core.Or, l.isNormal(x), l.Not(l.isFinite(x)))
	return l.Bitcast(l.Select(stays, bits, sign), x.Type)
}

// toFloat converts a float to a type, which may be its own.
func (l *lowerer) toFloat(x *core.Value, to core.Type) *core.Value {
	if x.Type == to {
		return x
	}
	return l.Emit(core.FConvert, to, x)
}

// bitcastOp lowers the bitcasts of arith, vector and complex.
func (l *lowerer) bitcastOp(op *mlir.Op) {
	from, t := l.Get(op.Operands[0]), op.Result().Type
	if t.Scalar() == mlir.Index || op.Operands[0].Type.Scalar() == mlir.Index {
		l.IndexWidth()
	}
	if t.IsMemRef() {
		l.Set(op, from) // a memory has no fixed type
		return
	}
	to := l.ScalarType(t)
	if len(from)*int(from[0].Type.Bits) != scalars.Width(t)*int(to.Bits) {
		scalars.Refuse(l.Errorf("%s and %s differ in size when an index has %d bits", op.Operands[0].Type, t, l.Index.Bits))
	}
	l.Set(op, l.regroup(from, to))
}

// regroup reads the bits of a list of scalars, low first, as scalars of another type.
func (l *lowerer) regroup(from scalars.List, to core.Type) scalars.List {
	size := from[0].Type.Bits
	if size == to.Bits {
		return scalars.Map(from, func(x *core.Value) *core.Value { return l.Bitcast(x, to) })
	}
	common := size
	for size%common != 0 || to.Bits%common != 0 {
		common--
	}
	var parts, result scalars.List
	for _, x := range from {
		if x = l.Bitcast(x, core.Int(int(size))); common == size {
			parts = append(parts, x)
		} else {
			parts = append(parts, l.Split(x, core.Int(int(common)))...)
		}
	}
	for group := range slices.Chunk(parts, int(to.Bits/common)) {
		whole := group[0]
		if len(group) > 1 {
			whole = l.Emit(core.Join, core.Int(int(to.Bits)), group...)
		}
		result = append(result, l.Bitcast(whole, to))
	}
	return result
}

func clamp(l *lowerer, op *mlir.Op, x []*core.Value) *core.Value {
	flags := fastMath(op)
	return l.FloatOp(core.Maximum, flags, l.FloatOp(core.Minimum, flags, x[0], x[2]), x[1])
}

// compareMagnitude compares |x| with a constant.
func (l *lowerer) compareMagnitude(x *core.Value, mask int64, bound float64) *core.Value {
	if x.Type.Small() != nil { // which may have no infinity to compare with
		x = l.toFloat(x, core.F32)
	}
	return l.FCmp(mask, l.FloatOp(core.FAbs, 0, x), l.Float(x.Type, bound))
}

func (l *lowerer) isNaN(x *core.Value) *core.Value { return l.FCmp(core.Unordered, x, x) }

func (l *lowerer) isInf(x *core.Value) *core.Value {
	return l.compareMagnitude(x, core.Equal, math.Inf(1))
}

func (l *lowerer) isFinite(x *core.Value) *core.Value {
	return l.compareMagnitude(x, core.Less, math.Inf(1))
}

func (l *lowerer) isNormal(x *core.Value) *core.Value {
	smallest := 0x1p-126
	switch x.Type {
	case core.F16:
		smallest = 0x1p-14
	case core.F64:
		smallest = 0x1p-1022
	case core.F8E8M0FNU:
		return l.isFinite(x)
	default:
		if f := x.Type.Small(); f != nil {
			smallest = math.Ldexp(1, 1-f.Bias)
		}
	}
	return l.Binary(core.And, l.compareMagnitude(x, core.Greater|core.Equal, smallest), l.isFinite(x))
}
