package spv

import (
	"errors"
	"slices"
	"strings"
)

// layer is a part of a module's logical layout, in the order that they come.
type layer int

const (
	capabilityLayer layer = iota
	extensionLayer
	importLayer
	memoryModelLayer
	entryPointLayer
	modeLayer
	debugLayer
	annotationLayer
	declarationLayer
	functionLayer
)

func isType(op Op) bool { return strings.HasPrefix(op.String(), "OpType") }

func isConstant(op Op) bool {
	name := op.String()
	return strings.HasPrefix(name, "OpConstant") || strings.HasPrefix(name, "OpSpecConstant")
}

func isExtended(op Op) bool { return op == OpExtInst || op == OpExtInstWithForwardRefsKHR }

// layerOf returns where an instruction belongs when it stands outside functions.
func layerOf(op Op) layer {
	switch op {
	case OpCapability:
		return capabilityLayer
	case OpExtension:
		return extensionLayer
	case OpExtInstImport:
		return importLayer
	case OpMemoryModel:
		return memoryModelLayer
	case OpEntryPoint:
		return entryPointLayer
	case OpExecutionMode, OpExecutionModeId:
		return modeLayer
	case OpString, OpSource, OpSourceContinued, OpSourceExtension, OpName, OpMemberName, OpModuleProcessed:
		return debugLayer
	case OpDecorate, OpMemberDecorate, OpDecorationGroup, OpGroupDecorate, OpGroupMemberDecorate,
		OpDecorateId, OpDecorateString, OpMemberDecorateString:
		return annotationLayer
	case OpVariable, OpUndef, OpExtInst, OpExtInstWithForwardRefsKHR:
		return declarationLayer
	}
	if isType(op) || isConstant(op) {
		return declarationLayer
	}
	return functionLayer
}

var terminators = []Op{OpBranch, OpBranchConditional, OpSwitch, OpReturn, OpReturnValue, OpUnreachable, OpKill, OpTerminateInvocation}

// checker refuses the structural errors of a damaged or badly generated
// binary. It is no full validator: it checks neither dominance nor the rules
// of structured control flow, and of types only the commonest instructions'.
type checker struct {
	*decoded
	// bodies has each function's instructions, and owners the function of each id in one.
	bodies map[uint32][]*Instruction
	owners map[uint32]uint32
	// promised has the types that OpTypeForwardPointer declares before their definition.
	promised map[uint32]bool
}

func check(d *decoded) (*checker, error) {
	c := &checker{decoded: d, bodies: map[uint32][]*Instruction{}, owners: map[uint32]uint32{}, promised: map[uint32]bool{}}
	if err := c.checkLayout(); err != nil {
		return nil, err
	}
	var function uint32
	for _, inst := range d.Instructions {
		if inst.Op == OpFunction {
			function = inst.Result
		}
		if err := c.checkReferences(inst, function); err != nil {
			return nil, err
		}
		if !c.wellTyped(inst) {
			return nil, inst.errorf("its operands or its result have the wrong type")
		}
	}
	return c, nil
}

// Body returns the instructions of a function, between its OpFunction and its OpFunctionEnd.
func (c *checker) Body(function uint32) []*Instruction { return c.bodies[function] }

func (c *checker) checkLayout() error {
	reached, models := capabilityLayer, 0
	for i := 0; i < len(c.Instructions); i++ {
		inst := c.Instructions[i]
		layer := layerOf(inst.Op)
		switch {
		case inst.Op == OpLine || inst.Op == OpNoLine || isExtended(inst.Op) && reached == functionLayer:
			continue
		case layer < reached || layer == functionLayer && inst.Op != OpFunction:
			return inst.errorf("it is out of place")
		case inst.Op == OpMemoryModel:
			models++
		case inst.Op == OpFunction:
			length := slices.IndexFunc(c.Instructions[i:], func(inst *Instruction) bool { return inst.Op == OpFunctionEnd })
			if length < 0 {
				return inst.errorf("the binary ends inside this function")
			}
			if err := c.checkBody(inst, c.Instructions[i+1:i+length]); err != nil {
				return err
			}
			i += length
		}
		reached = layer
	}
	if models != 1 {
		return errors.New("the binary must have one OpMemoryModel")
	}
	return nil
}

func (c *checker) checkBody(function *Instruction, body []*Instruction) error {
	c.bodies[function.Result] = body
	blocks, open := 0, false
	signature := []uint32{function.Type}
	for _, inst := range body {
		if inst.Result != 0 {
			c.owners[inst.Result] = function.Result
		}
		layer := layerOf(inst.Op)
		switch {
		// spirv-opt, and so DXC and Slang, end a debug scope after the last terminator.
		case inst.Op == OpLine || inst.Op == OpNoLine || isExtended(inst.Op) && c.isNonSemantic(inst):
		case inst.Op == OpFunctionParameter && blocks == 0:
			signature = append(signature, inst.Type)
		case inst.Op == OpLabel && !open:
			blocks, open = blocks+1, true
		case inst.Op == OpLabel:
			return inst.errorf("the block before it has no terminator")
		case !open:
			return inst.errorf("it stands outside any block")
		case slices.Contains(terminators, inst.Op):
			open = false
		case inst.Op == OpVariable && blocks == 1, inst.Op == OpUndef, inst.Op == OpExtInst:
		case layer != functionLayer, inst.Op == OpFunction, inst.Op == OpFunctionParameter:
			return inst.errorf("it is out of place")
		}
	}
	if open {
		return function.errorf("its last block has no terminator")
	}
	if typ := c.Definition(function.Words[1]); typ.Op != OpTypeFunction || !slices.Equal(typ.Words, signature) {
		return function.errorf("its parameters and result are not those of its type")
	}
	return nil
}

// checkReferences checks that every id is defined, and where it may be.
func (c *checker) checkReferences(inst *Instruction, function uint32) error {
	if typ := c.Definition(inst.Type); inst.Type != 0 && (!isType(typ.Op) || typ.Offset > inst.Offset) {
		return inst.errorf("its result type, id %d, is no type defined before it", inst.Type)
	}
	if inst.Op == OpTypeForwardPointer {
		c.promised[inst.Words[0]] = true
	}
	describes := layerOf(inst.Op) < declarationLayer
	for i, o := range inst.operands {
		if !o.isID() {
			continue
		}
		id := o.Words[0]
		switch used, owner := c.Definition(id), c.owners[id]; {
		case used == nothing:
			return inst.errorf("id %d is not defined", id)
		case describes || isExtended(inst.Op) && c.extendedSet(inst.Words[0]) == nil:
		case owner != 0 && owner != function:
			return inst.errorf("id %d belongs to another function", id)
		case (used.Op == OpLabel) != wantsLabel(inst.Op, i):
			return inst.errorf("operand %d, id %d, is an %s", i, id, used.Op)
		case used.Offset >= inst.Offset && used.Op != OpLabel && used.Op != OpFunction && inst.Op != OpPhi && !c.promised[id]:
			return inst.errorf("id %d is used before it is defined", id)
		}
	}
	return nil
}

// wantsLabel reports whether an instruction's operand that is an id names a block.
func wantsLabel(op Op, operand int) bool {
	switch op {
	case OpBranch, OpSelectionMerge, OpLoopMerge:
		return true
	case OpBranchConditional, OpSwitch:
		return operand > 0
	case OpPhi:
		return operand%2 == 1
	}
	return false
}

// scalarOf returns the element type of a vector or a cooperative matrix, or any other type itself.
func (c *checker) scalarOf(typ *Instruction) *Instruction {
	if typ.Op == OpTypeVector || strings.HasPrefix(typ.Op.String(), "OpTypeCooperative") {
		return c.Definition(typ.Words[0])
	}
	return typ
}

// points reports whether a value is a pointer to that type, or may be one.
func (c *checker) points(pointer, to uint32) bool {
	typ := c.TypeOf(pointer)
	return typ.Op == OpTypePointer && typ.Words[1] == to || typ.Op == OpTypeUntypedPointerKHR
}

func (c *checker) wellTyped(inst *Instruction) bool {
	w, typ := inst.Words, c.Definition(inst.Type)
	all := func(ids []uint32, holds func(id uint32) bool) bool {
		return !slices.ContainsFunc(ids, func(id uint32) bool { return !holds(id) })
	}
	aType := func(id uint32) bool { return isType(c.Definition(id).Op) }
	anInteger := func(id uint32) bool { return c.scalarOf(c.TypeOf(id)).Op == OpTypeInt }
	likeResult := func(id uint32) bool { return c.Definition(id).Type == inst.Type }
	switch inst.Op {
	case OpEntryPoint:
		return c.Definition(w[1]).Op == OpFunction
	case OpTypeInt, OpTypeFloat:
		return slices.Contains([]uint32{8, 16, 32, 64}, w[0])
	case OpTypeVector:
		return aType(w[0]) && slices.Contains([]uint32{2, 3, 4, 8, 16}, w[1])
	case OpTypeArray:
		return aType(w[0]) && isConstant(c.Definition(w[1]).Op) && anInteger(w[1])
	case OpTypeRuntimeArray, OpTypeStruct, OpTypeFunction:
		return all(w, aType)
	case OpTypePointer:
		return aType(w[1])
	case OpVariable:
		return typ.Op == OpTypePointer && typ.Words[0] == w[0]
	case OpLoad, OpAtomicLoad, OpAtomicIAdd, OpAtomicExchange, OpAtomicCompareExchange:
		return c.points(w[0], inst.Type)
	case OpStore:
		return c.points(w[0], c.Definition(w[1]).Type)
	case OpAccessChain, OpInBoundsAccessChain:
		return all(w[1:], anInteger) && c.chainIsTyped(inst)
	case OpFunctionCall:
		callee := c.Definition(w[0])
		return callee.Op == OpFunction && callee.Type == inst.Type && len(c.Definition(callee.Words[1]).Words) == len(w)
	case OpBranchConditional:
		return c.TypeOf(w[0]).Op == OpTypeBool
	case OpFAdd, OpFSub, OpFMul, OpFDiv, OpFRem, OpFMod, OpFNegate:
		return c.scalarOf(typ).Op == OpTypeFloat && all(w, likeResult)
	case OpIAdd, OpISub, OpIMul, OpUDiv, OpSDiv, OpUMod, OpSRem, OpSMod, OpBitwiseAnd, OpBitwiseOr, OpBitwiseXor:
		return c.scalarOf(typ).Op == OpTypeInt && all(w, anInteger)
	case OpSelect:
		return c.scalarOf(c.TypeOf(w[0])).Op == OpTypeBool && all(w[1:], likeResult)
	}
	return true
}

// chainIsTyped reports whether an access chain's indices lead to what its result points to.
func (c *checker) chainIsTyped(chain *Instruction) bool {
	base, result := c.TypeOf(chain.Words[0]), c.Definition(chain.Type)
	if base.Op != OpTypePointer || result.Op != OpTypePointer || base.Words[0] != result.Words[0] {
		return false
	}
	typ := c.Definition(base.Words[1])
	for _, index := range chain.Words[1:] {
		member := uint64(0)
		if typ.Op == OpTypeStruct {
			constant := c.Definition(index)
			if constant.Op != OpConstant {
				return false
			}
			member = LiteralValue(constant.Words)
		}
		if typ.Op == OpTypeInt || typ.Op == OpTypeFloat || member >= uint64(len(typ.Words)) {
			return false
		}
		typ = c.Definition(typ.Words[member])
	}
	return typ.Result == result.Words[1]
}
