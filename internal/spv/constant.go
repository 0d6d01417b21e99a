package spv

import (
	"fmt"
	"slices"
)

// SpecConstant is a specialization constant.
type SpecConstant struct {
	ID   uint32 // its SpecId
	Name string
	// Element is a scalar; a boolean has one bit.
	Element
	// Default has the bits of its value.
	Default uint64
}

// SpecConstants lists the specialization constants of a binary. Several may have one ID.
func SpecConstants(data []byte) ([]SpecConstant, error) {
	_, a, err := annotated(data)
	if err != nil {
		return nil, err
	}
	var list []SpecConstant
	for _, inst := range a.Instructions {
		if c, ok := a.specConstant(inst); ok {
			list = append(list, c)
		}
	}
	return list, nil
}

func (a *annotations) specConstant(inst *Instruction) (c SpecConstant, ok bool) {
	c = SpecConstant{Name: a.Name(inst.Result), Element: Element{Bits: 1, Lanes: 1}}
	switch inst.Op {
	case OpSpecConstantTrue:
		c.Default = 1
	case OpSpecConstantFalse:
	case OpSpecConstant:
		typ := a.Definition(inst.Type)
		c.Float, c.Bits = typ.Op == OpTypeFloat, int(typ.Words[0])
		c.Default = truncate(LiteralValue(inst.Words), c.Bits)
	default:
		return c, false
	}
	c.ID, ok = a.Decoration(inst.Result, DecorationSpecId)
	return c, ok
}

// Specialize returns a binary whose specialization constants have other defaults: the bits in
// values, by ID. As in Vulkan, an ID that the binary does not have is ignored.
func Specialize(data []byte, values map[uint32]uint64) ([]byte, error) {
	words, a, err := annotated(data)
	if err != nil {
		return nil, err
	}
	for _, inst := range a.Instructions {
		c, ok := a.specConstant(inst)
		bits, given := values[c.ID]
		switch {
		case !ok || !given:
		case inst.Op == OpSpecConstant:
			bits = truncate(bits, c.Bits)
			if !c.Float && a.Definition(inst.Type).Words[1] != 0 {
				bits = uint64(signed(bits, c.Bits)) // a narrow literal fills its word by its signedness
			}
			copy(inst.Words, []uint32{uint32(bits), uint32(bits >> 32)})
		case bits != 0:
			words[inst.Offset] = words[inst.Offset]&^0xffff | uint32(OpSpecConstantTrue)
		default:
			words[inst.Offset] = words[inst.Offset]&^0xffff | uint32(OpSpecConstantFalse)
		}
	}
	return Bytes(words), nil
}

// BlockConstants returns the values of specialization constants, by ID, that give the workgroups a size.
func (m *Module) BlockConstants(block [3]int) map[uint32]uint64 {
	values := map[uint32]uint64{}
	for _, inst := range m.Instructions {
		var sizes []uint32
		if builtin, ok := m.Decoration(inst.Result, DecorationBuiltIn); ok && builtin == BuiltInWorkgroupSize && inst.Op == OpSpecConstantComposite {
			sizes = inst.Words
		} else if inst.Op == OpExecutionModeId && inst.Words[1] == ExecutionModeLocalSizeId {
			sizes = inst.Words[2:]
		}
		for axis, size := range sizes[:min(len(sizes), len(block))] {
			if id, ok := m.Decoration(size, DecorationSpecId); ok {
				values[id] = uint64(block[axis])
			}
		}
	}
	return values
}

// Integer returns the value of an integer or boolean constant. A specialization constant has its default, and an
// operation on such its result. It reports false for any other id, and for a result that is undefined.
func (a *annotations) Integer(id uint32) (int64, bool) {
	lanes, typ := a.integers[id], a.TypeOf(id)
	switch {
	case len(lanes) != 1:
		return 0, false
	case typ.Op == OpTypeInt && typ.Words[1] != 0:
		return signed(lanes[0], int(typ.Words[0])), true
	}
	return int64(lanes[0]), true
}

// length returns a constant as a size, or 0 if it is none.
func (a *annotations) length(id uint32) int64 {
	n, _ := a.Integer(id)
	return min(max(n, 0), maxSize)
}

// arrayLength returns the length of an OpTypeArray.
func (a *annotations) arrayLength(typ *Instruction) (int64, error) {
	if n := a.length(typ.Words[1]); n > 0 {
		return n, nil
	}
	return 0, fmt.Errorf("the length of type %d is not a positive integer", typ.Result)
}

func truncate(bits uint64, width int) uint64 { return bits << (64 - width) >> (64 - width) }
func signed(bits uint64, width int) int64    { return int64(bits<<(64-width)) >> (64 - width) }

// integerShape returns the width and lanes of an integer or boolean type, or of a vector of such; else zeros.
func (a *annotations) integerShape(typ *Instruction) (width, lanes int) {
	lanes = 1
	if typ.Op == OpTypeVector {
		typ, lanes = a.Definition(typ.Words[0]), int(typ.Words[1])
	}
	switch typ.Op {
	case OpTypeBool:
		return 1, lanes
	case OpTypeInt:
		return int(typ.Words[0]), lanes
	}
	return 0, 0
}

// evaluate returns the lanes of a constant of integers or booleans, or nil.
func (a *annotations) evaluate(inst *Instruction) (result []uint64) {
	width, lanes := a.integerShape(a.Definition(inst.Type))
	if width == 0 {
		return nil
	}
	switch inst.Op {
	case OpConstantTrue, OpSpecConstantTrue:
		result = []uint64{1}
	case OpConstantFalse, OpSpecConstantFalse, OpConstantNull:
		result = make([]uint64, lanes)
	case OpConstant, OpSpecConstant:
		result = []uint64{LiteralValue(inst.Words)}
	case OpConstantComposite, OpSpecConstantComposite:
		for _, id := range inst.Words {
			result = append(result, a.integers[id]...)
		}
	case OpSpecConstantOp:
		result = a.operate(Op(inst.Words[0]), inst.Words[1:], lanes)
	}
	if len(result) != lanes {
		return nil
	}
	for i := range result {
		result[i] = truncate(result[i], width)
	}
	return result
}

// operate returns the result of the operation of an OpSpecConstantOp, or nil.
func (a *annotations) operate(op Op, operands []uint32, lanes int) (result []uint64) {
	switch {
	case len(operands) == 0:
		return nil
	case op == OpCompositeExtract:
		return a.extract(operands[0], operands[1:])
	case op == OpCompositeInsert:
		part, vector := a.integers[operands[0]], slices.Clone(a.integers[operands[1]])
		if len(operands) != 3 || len(part) != 1 || int64(operands[2]) >= int64(len(vector)) {
			return nil
		}
		vector[operands[2]] = part[0]
		return vector
	case op == OpVectorShuffle:
		first, second := a.integers[operands[0]], a.integers[operands[1]]
		both := slices.Concat(first, second)
		for _, lane := range operands[2:] {
			if first == nil || int64(lane) >= int64(len(both)) {
				return nil
			}
			result = append(result, both[lane])
		}
		return result
	}
	width, _ := a.integerShape(a.TypeOf(operands[0]))
	for lane := range lanes {
		var x [3]uint64
		for i, id := range operands {
			value := a.integers[id]
			if i >= len(x) || value == nil {
				return nil
			}
			x[i] = value[min(lane, len(value)-1)]
		}
		bits, defined := scalarOp(op, x, width)
		if !defined {
			return nil
		}
		result = append(result, bits)
	}
	return result
}

func (a *annotations) extract(id uint32, indices []uint32) []uint64 {
	for i, index := range indices {
		composite := a.Definition(id)
		switch vector := a.integers[id]; {
		case i == len(indices)-1 && int64(index) < int64(len(vector)):
			return []uint64{vector[index]}
		case composite.Op != OpConstantComposite && composite.Op != OpSpecConstantComposite, int64(index) >= int64(len(composite.Words)):
			return nil
		}
		id = composite.Words[index]
	}
	return slices.Clone(a.integers[id])
}

// scalarOp applies an operation to operands of which the first has a width.
func scalarOp(op Op, operands [3]uint64, width int) (bits uint64, defined bool) {
	x, y := operands[0], operands[1]
	sx, sy := signed(x, width), signed(y, width)
	switch op {
	case OpUDiv, OpUMod, OpSDiv, OpSRem, OpSMod:
		if y == 0 {
			return 0, false
		}
	case OpShiftLeftLogical, OpShiftRightLogical, OpShiftRightArithmetic:
		if y >= uint64(width) {
			return 0, false
		}
	}
	switch op {
	case OpUConvert, OpBitcast:
		return x, true
	case OpSConvert:
		return uint64(sx), true
	case OpSNegate:
		return -x, true
	case OpNot, OpLogicalNot:
		return ^x, true
	case OpIAdd:
		return x + y, true
	case OpISub:
		return x - y, true
	case OpIMul:
		return x * y, true
	case OpUDiv:
		return x / y, true
	case OpUMod:
		return x % y, true
	case OpSDiv:
		return uint64(sx / sy), true
	case OpSRem:
		return uint64(sx % sy), true
	case OpSMod:
		if rest := sx % sy; rest != 0 && rest < 0 != (sy < 0) {
			return uint64(rest + sy), true
		}
		return uint64(sx % sy), true
	case OpShiftLeftLogical:
		return x << y, true
	case OpShiftRightLogical:
		return x >> y, true
	case OpShiftRightArithmetic:
		return uint64(sx >> y), true
	case OpBitwiseOr, OpLogicalOr:
		return x | y, true
	case OpBitwiseAnd, OpLogicalAnd:
		return x & y, true
	case OpBitwiseXor:
		return x ^ y, true
	case OpSelect:
		return operands[2-x&1], true
	}
	holds, defined := map[Op]bool{
		OpIEqual: x == y, OpLogicalEqual: x == y, OpINotEqual: x != y, OpLogicalNotEqual: x != y,
		OpULessThan: x < y, OpULessThanEqual: x <= y, OpUGreaterThan: x > y, OpUGreaterThanEqual: x >= y,
		OpSLessThan: sx < sy, OpSLessThanEqual: sx <= sy, OpSGreaterThan: sx > sy, OpSGreaterThanEqual: sx >= sy,
	}[op]
	if holds {
		bits = 1
	}
	return bits, defined
}
