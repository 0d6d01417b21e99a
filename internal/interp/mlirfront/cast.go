package mlirfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/value"
)

func init() {
	define(evalConstant, mlir.ArithConstant, mlir.IndexConstant, mlir.IndexBoolConstant, mlir.ComplexConstant)
	define(evalPoison, mlir.UBPoison)
	define(evalSelect, mlir.ArithSelect)
	define(evalIntCast(true), mlir.ArithExtSI, mlir.ArithTruncI, mlir.ArithIndexCast, mlir.IndexCastS)
	define(evalIntCast(false), mlir.ArithExtUI, mlir.ArithIndexCastUI, mlir.IndexCastU)
	define(evalFloatCast, mlir.ArithExtF, mlir.ArithTruncF, mlir.ArithConvertF)
	define(evalIntToFloat, mlir.ArithSIToFP, mlir.ArithUIToFP)
	define(evalFloatToInt, mlir.ArithFPToSI, mlir.ArithFPToUI)
	define(evalBitcast, mlir.ArithBitcast, mlir.VectorBitCast, mlir.ComplexBitcast)
	define(func(t *translator, _ *mlir.Op) { t.result(t.operand(0)...) }, mlir.BuiltinConversionCast)
}

// fit returns an integer constant as a register of n bits holds it. One that
// does not fit a narrow index is refused rather than cut.
func (t *translator) fit(bits uint64, n uint) uint64 {
	extended := uint64(value.SignExtend(bits, int(n)))
	if bits != extended && bits != value.ZeroExtend(bits, int(n)) {
		t.Refuse("%d does not fit an index of %d bits; use %s", int64(bits), n, diag.Flag("--index-bits", 64))
	}
	return extended
}

// literal returns the register of a scalar constant, or of one word of a wide one.
func (t *translator) literal(typ *mlir.Type, bits uint64) machine.Reg {
	if typ.IsFloat() {
		return t.FloatConstant(scalarOf(typ), bits)
	} else if typ.IsWide() {
		typ = mlir.I64
	}
	return t.Constant(int64(t.fit(bits, t.bits(typ))))
}

// attrScalars returns the bits of each scalar of a constant of type typ.
func attrScalars(a mlir.Attr, typ *mlir.Type) []uint64 {
	var scalars []uint64
	switch a := a.(type) {
	case mlir.IntAttr:
		return []uint64{a.Bits()}
	case mlir.WideAttr:
		return a.Words
	case mlir.FloatAttr:
		if a.Type != leaf(typ) {
			return []uint64{scalarOf(typ).FromNumber(scalarOf(a.Type).Number(a.Bits))}
		}
		return []uint64{a.Bits}
	case mlir.ArrayAttr:
		for _, part := range a {
			scalars = append(scalars, attrScalars(part, typ)...)
		}
	case *mlir.DenseAttr:
		for i := range scalarCount(typ) {
			scalars = append(scalars, a.At(i))
		}
	}
	return scalars
}

func evalConstant(t *translator, op *mlir.Op) {
	typ := op.Result().Type
	if typ.Kind == mlir.KindTensor {
		mem := t.Static(valueName(op.Result()), mlirvalue.Type(typ.Elem), t.initialBytes(typ, op.Attr("value")), true)
		t.result(t.wholeMemref(mem, t.constantList(typ.Shape)).Flat()...)
		return
	}
	var ids []machine.Reg
	for _, bits := range attrScalars(op.Attr("value"), typ) {
		ids = append(ids, t.literal(leaf(typ), bits))
	}
	t.result(ids...)
}

func evalPoison(t *translator, op *mlir.Op) {
	id := t.Poison("makes poison")
	if typ := op.Result().Type; typ.IsTensor() && typ.HasStaticShape() && t.launch == nil {
		result := t.emptyResult(nil)
		t.fill(op.Result(), result, slices.Repeat([]machine.Reg{id}, scalarCount(typ.Elem))...)
		t.memrefResult(result)
		return
	}
	t.elementwise(func([]machine.Reg) machine.Reg { return id })
}

func evalSelect(t *translator, op *mlir.Op) {
	types := t.scalarTypes(op.Results)
	t.elementwise(func(args []machine.Reg) machine.Reg {
		typ := types[0]
		types = types[1:]
		return t.Select(typ, args[0], args[1], args[2])
	})
}

func evalIntCast(signed bool) evaluator {
	return func(t *translator, op *mlir.Op) {
		from, to, flags := t.bits(op.Operands[0].Type), t.bits(op.Result().Type), t.intFlags()
		t.elementwise(func(args []machine.Reg) machine.Reg { return t.Resize(t.nonNegative(args[0]), from, to, signed, flags) })
	}
}

// nonNegative returns an operand that is poison where it breaks the current op's promise of nneg.
func (t *translator) nonNegative(x machine.Reg) machine.Reg {
	if !t.op.BoolAttr("nonNeg") {
		return x
	}
	return t.PoisonIf(x, x, x, "breaks its promise of nneg", func(x, _ int64) bool { return x < 0 })
}

// roundings leaves out the default, which is to the nearest even number.
var roundings = map[string]machine.Rounding{
	"to_nearest_away": machine.ToNearestAway, "toward_zero": machine.TowardZero, "upward": machine.Upward, "downward": machine.Downward,
}

func evalFloatCast(t *translator, op *mlir.Op) {
	from, to, flags := scalarOf(op.Operands[0].Type), scalarOf(op.Result().Type), t.fastMath()
	o := machine.Conversion(to, roundings[op.Enum("roundingmode")])
	t.elementwise(func(args []machine.Reg) machine.Reg {
		result := t.FloatAs(o, flags, from, to, args[0])
		if t.mayStayWide(op) {
			return t.OrUnrounded(result, to, args[0], from)
		}
		return result
	})
}

// mayStayWide reports whether op is an arith.truncf that an arith.extf undoes, where both let the pair be contracted to nothing.
func (t *translator) mayStayWide(op *mlir.Op) bool {
	contracts := func(op *mlir.Op, code mlir.Code) bool {
		return op != nil && op.Code == code && op.HasFlag("fastmath", "contract")
	}
	if !contracts(op, mlir.ArithTruncF) {
		return false
	}
	if t.widenedAgain == nil {
		t.widenedAgain = map[*mlir.Op]bool{}
		for user := range op.Enclosing(mlir.FuncFunc, mlir.GPUFunc, mlir.AsyncFunc).Walk() {
			if contracts(user, mlir.ArithExtF) && contracts(user.Operands[0].Def, mlir.ArithTruncF) && user.Result().Type == user.Operands[0].Def.Operands[0].Type {
				t.widenedAgain[user.Operands[0].Def] = true
			}
		}
	}
	return t.widenedAgain[op]
}

func evalIntToFloat(t *translator, op *mlir.Op) {
	n, to := t.bits(op.Operands[0].Type), scalarOf(op.Result().Type)
	t.elementwise(func(args []machine.Reg) machine.Reg {
		return t.IntToFloat(t.nonNegative(args[0]), n, op.Code == mlir.ArithSIToFP, to)
	})
}

func evalFloatToInt(t *translator, op *mlir.Op) {
	from, n := scalarOf(op.Operands[0].Type), t.bits(op.Result().Type)
	t.elementwise(func(args []machine.Reg) machine.Reg {
		return t.FloatToInt(args[0], from, n, op.Code == mlir.ArithFPToSI)
	})
}

func evalBitcast(t *translator, op *mlir.Op) {
	if source := op.Operands[0].Type; source.IsMemRef() {
		t.result(t.operand(0)...)
	} else {
		t.result(t.Bitcast(t.operand(0), scalarOf(source), scalarOf(op.Result().Type))...)
	}
}
