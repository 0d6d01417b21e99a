package spvfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

func init() {
	define(func(t *translator) { t.result(t.Constant(-1)) }, spv.OpConstantTrue, spv.OpSpecConstantTrue)
	define(func(t *translator) { t.result(t.Constant(0)) }, spv.OpConstantFalse, spv.OpSpecConstantFalse)
	define(evalConstant, spv.OpConstant, spv.OpSpecConstant)
	define(evalConstruct, spv.OpConstantComposite, spv.OpSpecConstantComposite)
	define(evalReplicate, spv.OpConstantCompositeReplicateEXT, spv.OpSpecConstantCompositeReplicateEXT)
	define(func(t *translator) { t.result(t.null(t.resultType())...) }, spv.OpConstantNull)
	define(func(t *translator) { t.result(t.splat(t.resultType(), t.undef("its result"))...) }, spv.OpUndef)
	define(func(t *translator) { t.result(t.splat(t.resultType(), t.Poison("is poison"))...) }, spv.OpPoisonKHR)
	define(func(t *translator) {
		t.op, t.args = spv.Op(t.args[0]), t.args[1:]
		if op := t.op; op == spv.OpFunctionCall || op == spv.OpVariable || op == spv.OpExtInst || op == spv.OpLoad || op == spv.OpStore {
			t.malformed("%s is no operation on constants", op)
		}
		t.evaluate()
	}, spv.OpSpecConstantOp)
}

// constant returns the value of an instruction that stands outside functions, or of an OpUndef.
func (t *translator) constant(def *spv.Instruction) operand {
	if o, known := t.constants[def.Result]; known {
		return o
	}
	defer t.descend()()
	defer t.restore(t.current)
	if site := t.site; def.Op == spv.OpUndef && def.Offset < t.flows.firstFunction {
		// Its use is the only place in the source that an optimizer has left for it.
		t.at(def)
		t.SetSite(t.undefinedSite(site))
		return t.evaluate()
	}
	t.at(def)
	o := t.evaluate()
	// What the builder could not fold has steps, which only the lanes of this use run.
	if !slices.ContainsFunc(o.regs, func(id reg) bool { return !t.isKnown(id) }) {
		t.constants[def.Result] = o
	}
	return o
}

func (t *translator) undef(what string) reg {
	id := t.Uninitialized(what)
	t.undefined[id] = true
	return id
}

func (t *translator) isKnown(id reg) bool {
	_, known := t.Known(id)
	return known
}

// fromBits returns a constant register for a scalar.
func (t *translator) fromBits(scalar *value.Type, bits uint64) reg {
	if scalar.IsFloat() {
		return t.Constant(int64(value.ZeroExtend(bits, scalar.Bits)))
	}
	return t.Constant(value.SignExtend(bits, scalar.Bits))
}

func evalConstant(t *translator) {
	scalar, bits := t.resultType().scalar, spv.LiteralValue(t.args)
	if scalar.IsFloat() {
		t.result(t.FloatConstant(scalar, value.ZeroExtend(bits, scalar.Bits)))
		return
	}
	t.result(t.fromBits(scalar, bits))
}

func (t *translator) splat(y *typ, x reg) []reg {
	t.Charge(t.size(y))
	return slices.Repeat([]reg{x}, t.size(y))
}

// null returns the registers of a type's zero.
func (t *translator) null(y *typ) []reg {
	regs, types := t.splat(y, t.Constant(0)), t.scalarTypes(nil, y)
	for i := 0; i < len(types); i++ {
		if types[i] == nil {
			regs[i] = t.Constant(noMemory)
			i++
		}
	}
	return regs
}

// encode writes a constant into the initial contents of a memory. A table takes no registers on the way.
func (t *translator) encode(data []byte, y *typ, at place, id uint32) {
	defer t.descend()()
	t.Charge(1)
	def := t.module.Definition(id)
	switch isComposite := def.Op == spv.OpConstantComposite || def.Op == spv.OpSpecConstantComposite; {
	case def.Type != y.id:
		t.malformed("an initializer has the wrong type")
	case def.Op == spv.OpConstantNull || def.Op == spv.OpUndef:
	case def.Op == spv.OpConstant:
		t.put(data, at.offset, y.size, spv.LiteralValue(def.Words))
	case isComposite && y.op != spv.OpTypeCooperativeMatrixKHR:
		for i, part := range def.Words {
			inner, _ := t.part(y, int64(i))
			t.encode(data, inner, at.enter(y, int64(i)), part)
		}
	default:
		regs := t.regsOf(id)
		t.leaves(y, at, func(l leaf) {
			for i, x := range t.stored(l, regs[:l.regs()]) {
				bits, known := t.Known(x)
				if !known {
					t.unsupported("an initializer that is computed")
				}
				t.put(data, l.offset+int64(i*l.scalar.Size()), int64(l.scalar.Size()), value.ZeroExtend(uint64(bits), l.scalar.Bits))
			}
			regs = regs[l.regs():]
		})
	}
}

func (t *translator) put(data []byte, offset, size int64, bits uint64) {
	if offset+size > int64(len(data)) {
		t.malformed("the parts of an initializer lie outside its type")
	}
	value.Store(data[offset:], int(size), bits)
}
