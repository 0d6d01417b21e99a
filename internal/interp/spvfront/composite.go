package spvfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
)

// A composite is a list of registers, so most of these emit nothing.

func init() {
	define(evalConstruct, spv.OpCompositeConstruct)
	define(evalReplicate, spv.OpCompositeConstructReplicateEXT)
	define(evalExtract, spv.OpCompositeExtract)
	define(evalInsert, spv.OpCompositeInsert)
	define(evalShuffle, spv.OpVectorShuffle)
	define(evalSelect, spv.OpSelect)
	define(func(t *translator) {
		if t.argType(0).op == spv.OpTypePointer {
			evalPointerCast(t)
		} else {
			t.result(t.arg(0)...)
		}
	}, spv.OpCopyObject, spv.OpCopyLogical, spv.OpExpectKHR, spv.OpArithmeticFenceEXT)
	define(func(t *translator) { t.result(t.Lookup(t.arg(0), t.scalar(1), outsideVector)) }, spv.OpVectorExtractDynamic)
	define(func(t *translator) {
		vector, x, index, scalar := t.arg(0), t.scalar(1), t.scalar(2), t.resultType().scalar
		t.result(mapN(len(vector), func(i int) reg {
			either := t.Select(scalar, t.CompareInts(machine.Equal, false, index, t.Constant(int64(i))), x, vector[i])
			return t.PoisonIf(either, index, index, outsideVector, func(at, _ int64) bool { return uint64(at) >= uint64(len(vector)) })
		})...)
	}, spv.OpVectorInsertDynamic)
}

const outsideVector = "has an index outside its vector"

func evalConstruct(t *translator) {
	y := t.resultType()
	if y.op == spv.OpTypeCooperativeMatrixKHR {
		evalReplicate(t)
		return
	}
	var regs []reg
	for i := 0; i < len(t.args) && len(regs) <= t.size(y); i++ {
		regs = append(regs, t.arg(i)...)
	}
	t.result(regs...)
}

func evalReplicate(t *translator) {
	part, n := t.arg(0), t.size(t.resultType())
	t.Charge(n)
	t.result(slices.Repeat(part, n/max(len(part), 1))...)
}

// partAt returns the registers of a composite that some indices name, and the cooperative matrix that they are an element of, if any.
func (t *translator) partAt(y *typ, indices []uint32) (first, count int, matrix *typ) {
	for _, index := range indices {
		if y.op == spv.OpTypeCooperativeMatrixKHR {
			return first, t.size(y), y
		}
		inner, offset := t.part(y, int64(index))
		y, first = inner, first+int(offset)
	}
	return first, t.size(y), nil
}

func evalExtract(t *translator) {
	regs := t.arg(0)
	first, count, matrix := t.partAt(t.argType(0), t.args[1:])
	if t.result(regs[first:][:count:count]...); matrix != nil {
		t.result(t.matrixElement(matrix, t.bound.regs, t.args[len(t.args)-1]))
	}
}

func evalInsert(t *translator) {
	regs := slices.Clone(t.arg(1))
	first, count, matrix := t.partAt(t.argType(1), t.args[2:])
	if part := regs[first:][:count]; matrix != nil {
		copy(part, t.withMatrixElement(matrix, part, t.args[len(t.args)-1], t.scalar(0)))
	} else {
		copy(part, t.sized(0, count))
	}
	t.result(regs...)
}

func evalShuffle(t *translator) {
	both, components := slices.Concat(t.arg(0), t.arg(1)), t.args[2:]
	t.result(mapN(len(components), func(i int) reg {
		if components[i] == ^uint32(0) {
			return t.undef("a component")
		}
		if int64(components[i]) >= int64(len(both)) {
			t.malformed("there is no component %d", components[i])
		}
		return both[components[i]]
	})...)
}

func evalSelect(t *translator) {
	types := t.scalarTypes(nil, t.resultType())
	cond, yes, no := t.arg(0), t.sized(1, len(types)), t.sized(2, len(types))
	if len(cond) != 1 && len(cond) != len(types) {
		t.malformed("the operands have different sizes")
	}
	t.result(mapN(len(types), func(i int) reg {
		if types[i] == nil && yes[i] == no[i] {
			return yes[i] // which keeps a pointer's memory known
		}
		return t.Select(types[i], cond[i%len(cond)], yes[i], no[i])
	})...)
}
