package spv

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/vkrun/vkrun/internal/abi"
)

// Module is a binary that has been decoded and checked, with its interface.
type Module struct {
	*annotations
	Words []uint32
	Minor int // of its version, 1.x
	// OpenCL is set for the Kernel flavour, whose pointers have AddressBits.
	OpenCL       bool
	AddressBits  int
	Capabilities []string
	Extensions   []string
	// EntryPoints has the compute entry points; there is at least one.
	EntryPoints []EntryPoint
	// Bindings has the buffers that the binary declares, whether an entry point uses them or not.
	Bindings []Binding
}

// EntryPoint is a kernel with the variables that it, or a function that it calls, uses.
type EntryPoint struct {
	Name string
	// Function is the id of its OpFunction.
	Function uint32
	// Block is the workgroup size, or zero if an OpenCL kernel leaves it open.
	Block [3]int
	// Bindings are in order of set and binding. Several may share both.
	Bindings []Binding
	// Push is the layout of the push constants, or nil.
	Push *Layout
	// PushBlock is the id of their struct.
	PushBlock uint32
	// Params are an OpenCL kernel's parameters.
	Params      []Param
	SharedBytes int64
	// MatrixLayouts are those that it states it relies on.
	MatrixLayouts []abi.MatrixLayout
	// WrittenGrid, unless zero, is the only grid that it states it is good for.
	WrittenGrid [3]int64
	// WrittenBlock, unless zero, is the block that it states it has been reshaped from.
	WrittenBlock [3]int
}

// Binding is one variable that stands for a buffer.
type Binding struct {
	Set, Binding int
	Uniform      bool // a uniform buffer, not a storage buffer
	// Count is the length of an array of descriptors: 1 if it is no array, and 0 if the length is open.
	Count int
	// Variable and Block are the ids of the variable and of its struct.
	Variable, Block uint32
	Layout
}

// Layout is a block, flattened.
type Layout struct {
	Members []Member
	// Bytes is where the last member of a fixed length ends.
	Bytes int64
}

// Member is Count elements, each Stride bytes after the one before.
type Member struct {
	Offset int64
	Element
	Count  int64 // 0 for a runtime array, 1 if it is not an array
	Stride int64
}

// Element is a scalar or a vector; a physical pointer is a 64-bit integer. It is zero for any other type.
type Element struct {
	Float bool
	Bits  int
	Lanes int
}

func (e Element) String() string {
	text := fmt.Sprintf("i%d", e.Bits)
	if e.Float {
		text = fmt.Sprintf("f%d", e.Bits)
	}
	if e.Lanes > 1 {
		return fmt.Sprintf("vector<%dx%s>", e.Lanes, text)
	}
	return text
}

// Param is a parameter of an OpenCL kernel: an element, or a pointer to such.
type Param struct {
	Element
	Pointer   bool
	Workgroup bool // it points to workgroup memory
}

// Read returns the interface of a binary that need not be trusted. It refuses
// one that is malformed, or that wants resources other than buffers.
func Read(data []byte) (*Module, error) {
	words, d, err := annotated(data)
	if err != nil {
		return nil, err
	}
	r := reader{annotations: d, sizes: map[uint32]int64{}, blocks: map[uint32][3]int{}}
	m := &Module{annotations: d, Words: words, Minor: d.minor}
	for _, inst := range d.Instructions {
		r.note(m, inst)
	}
	none := errors.New("the binary has no compute entry point")
	for _, inst := range d.Instructions {
		if inst.Op != OpEntryPoint {
			continue
		}
		name := inst.operands[2].text()
		switch model := inst.Words[0]; {
		case model != ExecutionModelGLCompute && model != ExecutionModelKernel:
			none = fmt.Errorf("the binary has no compute entry point: %q is a %s shader, and vkrun runs no other stage", name, kindExecutionModel.find(model).name)
			continue
		case m.OpenCL != (inst.Words[0] == ExecutionModelKernel):
			return nil, fmt.Errorf("entry point %q is not of the flavour of the binary's memory model", name)
		case len(m.EntryPoints) == maxEntryPoints:
			return nil, fmt.Errorf("the binary has more than %d entry points", maxEntryPoints)
		}
		entry, err := r.entryPoint(name, inst.Words[1], m.OpenCL)
		if err != nil {
			return nil, fmt.Errorf("entry point %q: %w", name, err)
		}
		m.EntryPoints = append(m.EntryPoints, entry)
	}
	if len(m.EntryPoints) == 0 {
		return nil, none
	}
	if err := cmp.Or(m.readLayouts(), m.readGrids()); err != nil {
		return nil, err
	}
	var all EntryPoint
	for _, inst := range d.Instructions {
		if inst.Op == OpVariable && (inst.Words[0] == StorageClassStorageBuffer || inst.Words[0] == StorageClassUniform) {
			_ = r.addVariable(&all, inst, m.OpenCL) // no entry point uses one that cannot be bound
		}
	}
	m.Bindings = all.Bindings
	return m, nil
}

// Bounds on what is read, far above what compilers write.
const (
	maxEntryPoints = 1024
	maxMembers     = 1 << 18 // in all blocks, flattened
	maxDescriptors = 1 << 16 // in one array
	maxDepth       = 255     // of types in types, and of calls
	maxSize        = 1 << 48 // at which a type's size saturates
)

type reader struct {
	*annotations
	sizes  map[uint32]int64  // of types without their padding, in bytes
	blocks map[uint32][3]int // by function
	// builtinBlock is the constant decorated WorkgroupSize, which overrides blocks.
	builtinBlock *Instruction
	members      int
}

func (r *reader) constants(ids []uint32) (size [3]int) {
	for axis := range min(len(ids), 3) {
		size[axis] = int(r.length(ids[axis]))
	}
	return size
}

// product multiplies two sizes, and saturates.
func product(a, b int64) int64 {
	if b != 0 && a > maxSize/b {
		return maxSize
	}
	return a * b
}

// note records what one instruction says of the interface.
func (r *reader) note(m *Module, inst *Instruction) {
	switch w := inst.Words; inst.Op {
	case OpCapability:
		m.Capabilities = append(m.Capabilities, kindCapability.find(w[0]).name)
	case OpExtension:
		m.Extensions = append(m.Extensions, inst.operands[0].text())
	case OpMemoryModel:
		m.OpenCL = w[1] == MemoryModelOpenCL
		m.AddressBits = map[uint32]int{AddressingModelPhysical32: 32, AddressingModelPhysical64: 64}[w[0]]
	case OpExecutionMode, OpExecutionModeId:
		switch w[1] {
		case ExecutionModeLocalSize:
			r.blocks[w[0]] = [3]int{int(w[2]), int(w[3]), int(w[4])}
		case ExecutionModeLocalSizeId:
			r.blocks[w[0]] = r.constants(w[2:])
		}
	case OpConstantComposite, OpSpecConstantComposite:
		if builtin, ok := r.Decoration(inst.Result, DecorationBuiltIn); ok && builtin == BuiltInWorkgroupSize {
			r.builtinBlock = inst
		}
	case OpTypeForwardPointer:
		r.sizes[w[0]] = pointerBytes
	case OpTypePointer:
		r.sizes[inst.Result] = pointerBytes
	case OpTypeBool:
		r.sizes[inst.Result] = 4
	case OpTypeInt, OpTypeFloat:
		r.sizes[inst.Result] = int64(w[0] / 8)
	case OpTypeVector, OpTypeMatrix:
		r.sizes[inst.Result] = product(r.sizes[w[0]], int64(w[1]))
	case OpTypeArray:
		r.sizes[inst.Result] = product(r.sizes[w[0]], r.length(w[1]))
	case OpTypeStruct:
		for _, member := range w {
			r.sizes[inst.Result] = min(r.sizes[inst.Result]+r.sizes[member], maxSize)
		}
	}
}

func (r *reader) entryPoint(name string, function uint32, openCL bool) (EntryPoint, error) {
	e := EntryPoint{Name: name, Function: function, Block: r.blocks[function]}
	if r.builtinBlock != nil {
		e.Block = r.constants(r.builtinBlock.Words)
	}
	if slices.Contains(e.Block[:], 0) && (!openCL || e.Block != [3]int{}) {
		return e, errors.New("it has no workgroup size, or one that is zero")
	}
	for _, inst := range r.bodies[function] {
		if inst.Op == OpFunctionParameter {
			if what := r.opaque(r.Definition(inst.Type)); what != "" {
				return e, fmt.Errorf("parameter %s is %s, and only buffers can be bound", r.describe(inst.Result), what)
			}
			e.Params = append(e.Params, r.param(r.Definition(inst.Type)))
		}
	}
	if !openCL && len(e.Params) > 0 {
		return e, errors.New("a Vulkan entry point cannot have parameters")
	}
	variables := map[uint32]bool{}
	if err := r.findVariables(function, 0, map[uint32]bool{}, variables); err != nil {
		return e, err
	}
	for _, id := range slices.Sorted(maps.Keys(variables)) {
		if err := r.addVariable(&e, r.Definition(id), openCL); err != nil {
			return e, fmt.Errorf("variable %s: %w", r.describe(id), err)
		}
	}
	slices.SortStableFunc(e.Bindings, func(a, b Binding) int {
		return cmp.Or(cmp.Compare(a.Set, b.Set), cmp.Compare(a.Binding, b.Binding))
	})
	return e, nil
}

// findVariables collects the global variables that a function and its callees
// use. finished has the functions visited so far; it is false for those still on the call stack.
func (r *reader) findVariables(function uint32, depth int, finished, variables map[uint32]bool) error {
	if done, met := finished[function]; done {
		return nil
	} else if met {
		return fmt.Errorf("the function %s calls itself, which SPIR-V does not allow: write it as a loop", cmp.Or(r.Name(function), fmt.Sprint("%", function)))
	} else if depth > maxDepth {
		return fmt.Errorf("calls nest deeper than %d", maxDepth)
	}
	finished[function] = false
	for _, inst := range r.bodies[function] {
		for _, o := range inst.operands {
			if id := o.Words[0]; o.isID() && r.Definition(id).Op == OpVariable && r.owners[id] == 0 {
				variables[id] = true
			}
		}
		if inst.Op == OpFunctionCall {
			if err := r.findVariables(inst.Words[0], depth+1, finished, variables); err != nil {
				return err
			}
		}
	}
	finished[function] = true
	return nil
}

func (r *reader) addVariable(e *EntryPoint, variable *Instruction, openCL bool) error {
	typ := r.Definition(r.Definition(variable.Type).Words[1])
	switch class := variable.Words[0]; {
	case r.opaque(typ) != "":
		return fmt.Errorf("it is %s, and only buffers can be bound", r.opaque(typ))
	case class == StorageClassWorkgroup:
		if _, overlaid := r.Decoration(typ.Result, DecorationBlock); overlaid {
			e.SharedBytes = max(e.SharedBytes, r.sizes[typ.Result])
		} else {
			e.SharedBytes = min(e.SharedBytes+r.sizes[typ.Result], maxSize)
		}
	case openCL || class == StorageClassInput || class == StorageClassPrivate:
	case class == StorageClassPushConstant:
		if e.Push != nil {
			return errors.New("it is a second block of push constants")
		}
		e.Push, e.PushBlock = &Layout{}, typ.Result
		return r.layOut(e.Push, typ)
	case class == StorageClassStorageBuffer || class == StorageClassUniform:
		set, hasSet := r.Decoration(variable.Result, DecorationDescriptorSet)
		binding, hasBinding := r.Decoration(variable.Result, DecorationBinding)
		count := 1
		switch typ.Op {
		case OpTypeArray:
			typ, count = r.Definition(typ.Words[0]), int(r.length(typ.Words[1]))
			if count == 0 || count > maxDescriptors {
				return fmt.Errorf("it is an array of no descriptors, or of more than %d", maxDescriptors)
			}
		case OpTypeRuntimeArray:
			typ, count = r.Definition(typ.Words[0]), 0
		}
		if !hasSet || !hasBinding || typ.Op != OpTypeStruct {
			return errors.New("it is not one block with a descriptor set and a binding")
		}
		_, oldStorage := r.Decoration(typ.Result, DecorationBufferBlock)
		b := Binding{Set: int(set), Binding: int(binding), Uniform: class == StorageClassUniform && !oldStorage,
			Count: count, Variable: variable.Result, Block: typ.Result}
		if err := r.layOut(&b.Layout, typ); err != nil {
			return err
		}
		e.Bindings = append(e.Bindings, b)
	default:
		return fmt.Errorf("it is in the storage class %s, and only buffers can be bound", kindStorageClass.find(class).name)
	}
	return nil
}

// opaque says what a type is if it is a resource other than a buffer, or an array of such.
func (r *reader) opaque(typ *Instruction) string {
	for depth := 0; (typ.Op == OpTypeArray || typ.Op == OpTypeRuntimeArray) && depth < maxDepth; depth++ {
		typ = r.Definition(typ.Words[0])
	}
	switch typ.Op {
	case OpTypeImage, OpTypeSampledImage:
		return "an image"
	case OpTypeSampler:
		return "a sampler"
	case OpTypeAccelerationStructureKHR:
		return "an acceleration structure"
	case OpTypePipe:
		return "a pipe"
	}
	return ""
}

func (r *reader) element(typ *Instruction) Element {
	if typ.Op == OpTypePointer && typ.Words[0] == StorageClassPhysicalStorageBuffer {
		return Element{Bits: 8 * pointerBytes, Lanes: 1}
	}
	scalar, lanes := typ, 1
	if typ.Op == OpTypeVector {
		scalar, lanes = r.Definition(typ.Words[0]), int(typ.Words[1])
	}
	if scalar.Op != OpTypeInt && scalar.Op != OpTypeFloat {
		return Element{}
	}
	return Element{Float: scalar.Op == OpTypeFloat, Bits: int(scalar.Words[0]), Lanes: lanes}
}

func (r *reader) param(typ *Instruction) Param {
	if typ.Op != OpTypePointer {
		return Param{Element: r.element(typ)}
	}
	pointee := r.Definition(typ.Words[1])
	for depth := 0; pointee.Op == OpTypeArray && depth < maxDepth; depth++ {
		pointee = r.Definition(pointee.Words[0])
	}
	return Param{Element: r.element(pointee), Pointer: true, Workgroup: typ.Words[0] == StorageClassWorkgroup}
}

// layOut describes a block.
func (r *reader) layOut(l *Layout, block *Instruction) error {
	fields, err := r.fields(block.Result, &r.members)
	if err != nil {
		return err
	}
	for _, f := range fields {
		if !f.Open() {
			l.Bytes = max(l.Bytes, f.End(0))
		}
	}
	r.flatten(l, block, 0)
	return nil
}

// flatten adds the members of a type that lies at an offset in a block, whose layout is sound.
func (r *reader) flatten(l *Layout, typ *Instruction, offset int64) {
	member := Member{Offset: offset, Element: r.element(typ), Count: 1, Stride: r.sizes[typ.Result]}
	switch typ.Op {
	case OpTypeStruct:
		for i, id := range typ.Words {
			at, _ := r.MemberDecoration(typ.Result, i, DecorationOffset)
			r.flatten(l, r.Definition(id), offset+int64(at))
		}
		return
	case OpTypeArray, OpTypeRuntimeArray:
		stride, _ := r.Decoration(typ.Result, DecorationArrayStride)
		member.Element, member.Stride, member.Count = r.element(r.Definition(typ.Words[0])), int64(stride), 0
		if typ.Op == OpTypeArray {
			member.Count = r.length(typ.Words[1])
		}
	}
	l.Members = append(l.Members, member)
}
