package mlir

import (
	"math"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
)

// maskedOp reads "vector.mask %mask, %passthru { op } : type -> results" and
// replaces it with ops that need no wrapper. It returns the results.
func (p *parser) maskedOp(pos diag.Pos) []*Value {
	mask := p.operand()
	var passthru *Value
	if p.accept(",") {
		passthru = p.operand()
	}
	p.expect("{")
	p.enter()
	mark := len(p.names.order)
	p.op()
	last := len(p.block.Ops) - 1
	inner := p.block.Ops[last]
	if p.accept("vector.yield") {
		if yielded := p.operands(); len(yielded) > 0 {
			p.expect(":")
			p.typesOf(yielded)
			if !slices.Equal(yielded, inner.Results) {
				panic(inputError(pos, "vector.mask must yield the results of its op"))
			}
		}
	}
	p.names.dropFrom(mark)
	p.leave()
	p.expect("}")
	p.expect(":")
	p.typesOf([]*Value{mask})
	assertTypes(pos, inner.Results, p.arrowTypes())

	if slices.ContainsFunc(inner.Operands, func(v *Value) bool { return v.Type == nil }) {
		panic(inputError(pos, "the operands of a masked op must be defined above it"))
	}
	(&checker{inner, inner.Code.def()}).checkForm()
	st := &opState{op: inner}
	p.block.Ops = p.block.Ops[:last]
	switch code := inner.Code; {
	case (code == VectorTransferRead || code == VectorTransferWrite) && inner.Operand("mask") == nil:
		sizes := slices.Clone(inner.IntsAttr(segmentSizes))
		sizes[len(sizes)-1] = 1
		inner.Operands = append(inner.Operands, mask)
		st.set(segmentSizes, DenseArrayAttr{I32, sizes})
	case code == VectorGather:
		own := &inner.Operands[len(inner.Operands)-2]
		*own = p.emit(st, ArithAndI, mask.Type, nil, *own, mask)
	case (code == VectorReduction || code == VectorMultiReduction) && passthru == nil:
		source := inner.Operands[0]
		fill := &DenseAttr{source.Type, []uint64{neutral(inner, source.Type.Elem)}}
		others := p.emit(st, ArithConstant, source.Type, DictAttr{{"value", fill}})
		inner.Operands[0] = p.emit(st, ArithSelect, source.Type, nil, mask, source, others)
	default:
		panic(unmaskable(inner))
	}
	p.block.Ops = append(p.block.Ops, inner)
	if passthru == nil || len(inner.Results) == 0 {
		return inner.Results
	}
	return []*Value{p.emit(st, ArithSelect, inner.Result().Type, nil, mask, inner.Result(), passthru)}
}

func unmaskable(op *Op) *diag.Diagnostic {
	return inputError(op.Pos, "vector.mask around this %s is not supported", op.Name()).
		Hint("it takes transfers, gathers and reductions; elsewhere use arith.select")
}

// neutral returns the bits of the element that a reduction ignores.
func neutral(op *Op, t *Type) uint64 {
	kind := op.Enum("kind")
	if t.IsFloat() {
		value := map[string]float64{
			"add": math.Copysign(0, -1), "mul": 1, "minimumf": math.Inf(1), "maximumf": math.Inf(-1),
			"minnumf": math.NaN(), "maxnumf": math.NaN(),
		}[kind]
		return NewFloatAttr(t, value).Bits
	}
	if t == Index && strings.HasSuffix(kind, "si") { // its extremes depend on the target
		panic(unmaskable(op))
	}
	ones := IntAttr{t, -1}.Bits()
	return map[string]uint64{"mul": 1, "and": ones, "minui": ones, "minsi": ones >> 1, "maxsi": ones ^ ones>>1}[kind]
}
