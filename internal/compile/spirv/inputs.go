package spirv

import (
	"cmp"
	"slices"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
)

// parameter says how to read one of the kernel's Params: as a member of a
// Vulkan block, or as an OpenCL function parameter.
type parameter struct {
	variable id
	class    uint32
	member   int
	paired   bool // the function parameter is a vector of the low and the high word
}

// declareParameterBlocks declares the push constants and the buffers of parameters.
func (f *function) declareParameterBlocks() {
	f.params = make([]parameter, len(f.Places))
	var buffers []*abi.Slot
	members := map[*abi.Slot][]int{}
	for i, place := range f.Places {
		if members[place.Buffer] == nil {
			buffers = append(buffers, place.Buffer)
		}
		members[place.Buffer] = append(members[place.Buffer], i)
	}
	for _, buffer := range buffers {
		params := members[buffer]
		slices.SortFunc(params, func(a, b int) int { return cmp.Compare(f.Places[a].Offset, f.Places[b].Offset) })
		f.declareParameterBlock(buffer, params)
	}
}

func (f *function) declareParameterBlock(buffer *abi.Slot, params []int) {
	types := make([]id, len(params))
	for member, i := range params {
		types[member] = f.typ(f.Kernel.Params[i].Type)
	}
	structure := f.newType(spv.OpTypeStruct, types...)
	class, block := uint32(spv.StorageClassPushConstant), uint32(spv.DecorationBlock)
	if buffer != nil {
		class, block = f.bufferClass()
	}
	f.decorate(structure, block)
	variable := f.global(class, structure)
	f.name(variable, "parameters")
	if buffer != nil {
		f.bind(variable, *buffer)
	}
	for member, i := range params {
		f.decorateMember(structure, member, spv.DecorationOffset, uint32(f.Places[i].Offset))
		if buffer != nil {
			f.decorateMember(structure, member, spv.DecorationNonWritable)
		}
		f.params[i] = parameter{variable: variable, class: class, member: member}
	}
}

// declareParameters writes an OpenCL kernel's parameters and returns their types.
func (f *function) declareParameters(out *section) []id {
	type declared struct{ typ, result id }
	byPosition := map[int]declared{}
	for _, m := range f.Kernel.Memories {
		if slot, ok := f.Slots[m]; ok {
			typ, result := f.declarePointer(m)
			byPosition[slot.Binding] = declared{typ, result}
		}
	}
	params := f.Kernel.Params
	f.params = make([]parameter, len(params))
	for i, p := range params {
		if p.High {
			f.params[i] = parameter{variable: f.params[i-1].variable, member: 1, paired: true}
			continue
		}
		typ, result, paired := f.typ(p.Type), f.newID(), i+1 < len(params) && params[i+1].High
		if paired {
			typ = f.vectorType(typ, 2)
		}
		f.name(result, p.Name)
		f.params[i] = parameter{variable: result, paired: paired}
		byPosition[f.Places[i].Offset] = declared{typ, result}
	}
	types := make([]id, len(byPosition))
	for position := range types {
		types[position] = byPosition[position].typ
		out.add(spv.OpFunctionParameter, types[position], byPosition[position].result)
	}
	return types
}

// declarePointer makes the parameter for a memory that the host provides.
func (f *function) declarePointer(m *core.Memory) (typ, result id) {
	elem := m.Elem
	if elem.Kind == core.BFloat || elem.Bits < 8 || !f.computesWith(elem) {
		elem = core.Int(max(int(elem.Bits), 8))
	}
	if !f.computesWith(elem) {
		elem = core.I32
	}
	a := array{f.newID(), spv.StorageClassCrossWorkgroup}
	if m.Space == core.Workgroup {
		a.class = spv.StorageClassWorkgroup
	} else if u := f.plan.of(m); !u.written {
		f.decorate(a.variable, spv.DecorationFuncParamAttr, spv.FunctionParameterAttributeNoWrite)
	}
	if !m.Aliased && !f.plan.shares(m) {
		f.decorate(a.variable, spv.DecorationFuncParamAttr, spv.FunctionParameterAttributeNoAlias)
	}
	f.name(a.variable, m.Name)
	f.arrays[view{memory: m}], f.pointees[a.variable] = a, elem
	return f.pointerType(a.class, f.typ(elem)), a.variable
}

func (f *function) readParam(op *core.Op) id {
	p, typ := f.params[op.Imm], f.typ(op.Result().Type)
	switch {
	case p.paired:
		return f.emit(spv.OpCompositeExtract, typ, p.variable, uint32(p.member))
	case f.openCL:
		return p.variable
	}
	return f.emit(spv.OpLoad, typ, f.emit(spv.OpAccessChain, f.pointerType(p.class, typ), p.variable, f.word(uint32(p.member))))
}

type builtin struct {
	number  uint32
	name    string
	hasAxes bool
}

var builtins = map[core.Code]builtin{
	core.LocalID:       {spv.BuiltInLocalInvocationId, "LocalInvocationId", true},
	core.GroupID:       {spv.BuiltInWorkgroupId, "WorkgroupId", true},
	core.GroupCount:    {spv.BuiltInNumWorkgroups, "NumWorkgroups", true},
	core.LaneID:        {spv.BuiltInSubgroupLocalInvocationId, "SubgroupLocalInvocationId", false},
	core.SubgroupID:    {spv.BuiltInSubgroupId, "SubgroupId", false},
	core.SubgroupSize:  {spv.BuiltInSubgroupSize, "SubgroupSize", false},
	core.SubgroupCount: {spv.BuiltInNumSubgroups, "NumSubgroups", false},
}

func (f *function) readID(op *core.Op) id {
	b, word := builtins[op.Code], f.typ(core.I32)
	if !b.hasAxes {
		if !f.openCL {
			f.require(target.GroupNonUniform)
		}
		return f.loadBuiltin(b, word)
	}
	elem := word
	if f.openCL {
		elem = f.addressType()
	}
	result := f.emit(spv.OpCompositeExtract, elem, f.loadBuiltin(b, f.vectorType(elem, 3)), uint32(op.Imm))
	if elem != word {
		result = f.emit(spv.OpUConvert, word, result)
	}
	return result
}

func (f *function) loadBuiltin(b builtin, typ id) id {
	variable := f.builtins[b.number]
	if variable == 0 {
		variable = f.global(spv.StorageClassInput, typ)
		f.builtins[b.number] = variable
		f.decorate(variable, spv.DecorationBuiltIn, b.number)
		if f.openCL {
			f.decorate(variable, spv.DecorationConstant)
			f.name(variable, "__spirv_BuiltIn"+b.name)
		} else {
			f.name(variable, b.name)
		}
	}
	if !slices.Contains(f.entry.inputs, variable) {
		f.entry.inputs = append(f.entry.inputs, variable)
	}
	return f.emit(spv.OpLoad, typ, variable)
}
