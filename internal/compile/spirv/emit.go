// Package spirv writes legalized core IR as a SPIR-V binary of either flavour.
//
// Sections are collected apart, types and constants are interned, and each
// capability is requested where it is used, so that a binary declares the least
// that it needs and a missing capability names the op that wants it. Equal
// input gives equal bytes, in time linear in the input.
package spirv

import (
	"maps"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
)

// Entry is a kernel together with the places of its inputs.
type Entry struct {
	Kernel *core.Kernel
	// Slots has the descriptor, or OpenCL's parameter position, of each memory
	// that the host provides.
	Slots map[*core.Memory]abi.Slot
	// Places has one item for each of the kernel's Params.
	Places []Place
	// PairHalves asks for f16 arithmetic in vectors of two, in the Vulkan flavour.
	PairHalves bool
	// MatrixLayouts are those that the kernel relies on, which the binary is to state.
	MatrixLayouts []abi.MatrixLayout
	// WrittenGrid, unless zero, is stated too, with the block if the launch has been reshaped.
	WrittenGrid  [3]int64
	WrittenBlock [3]int
}

// Place is where a parameter is passed.
type Place struct {
	// Offset is in bytes; for OpenCL it is the function parameter's position.
	Offset int
	// Buffer holds the parameter; nil stands for the push constants.
	Buffer *abi.Slot
}

// Binary is a SPIR-V module and what it declares.
type Binary struct {
	Words        []uint32
	Version      target.Version
	Capabilities []string
	Extensions   []string
	Features     []string // of Vulkan
}

// Emit writes the entries as one module. Pointers have addressBits in the
// OpenCL flavour. The kernels must be legal for the target. With lines, the binary
// holds its source, and says where in it each instruction comes from.
func Emit(t *target.Target, workarounds workaround.Set, addressBits int, lines bool, entries []Entry) (*Binary, error) {
	m := newModule(t, workarounds, addressBits)
	m.lines = lines
	for _, entry := range entries {
		m.vulkanModel = m.vulkanModel || usesMatrices(entry.Kernel)
	}
	for _, entry := range entries {
		if emitFunction(m, entry); m.err != nil {
			return nil, m.err
		}
		for _, layout := range entry.MatrixLayouts {
			m.statements.add(spv.OpSourceExtension, spv.StateLayout(entry.Kernel.Name, layout)...)
		}
		if entry.WrittenGrid != [3]int64{} {
			m.statements.add(spv.OpSourceExtension, spv.StateGrid(entry.Kernel.Name, entry.WrittenGrid, entry.WrittenBlock)...)
		}
	}
	return m.finish()
}

// usesMatrices reports whether a kernel holds cooperative matrices, which exist
// only under the Vulkan memory model.
func usesMatrices(k *core.Kernel) bool {
	found := false
	k.Body.Walk(func(op *core.Op) {
		found = found || len(op.Results) > 0 && op.Result().Type.IsMatrix()
	})
	return found
}

// id names a result.
type id = uint32

// section is a run of instructions.
type section []uint32

func (s *section) add(op spv.Op, operands ...uint32) {
	*s = append(append(*s, uint32(len(operands)+1)<<16|uint32(op)), operands...)
}

// entryPoint is what OpEntryPoint lists.
type entryPoint struct {
	function id
	name     string
	inputs   []id
	globals  []id // listed from SPIR-V 1.4 on
}

// module is a binary that is being written.
type module struct {
	needs
	workarounds workaround.Set
	openCL      bool
	vulkanModel bool
	address     core.Type // size_t of the OpenCL flavour

	// files are those that line information names, if there is to be any.
	lines bool
	files []*diag.File

	bound       id
	extendedSet id
	entryPoints []entryPoint
	builtins    map[uint32]id
	interned    map[internKey]id
	signatures  map[string]id

	modes, statements, names, decorations, declarations, functions section
}

func newModule(t *target.Target, workarounds workaround.Set, addressBits int) *module {
	return &module{
		needs:       newNeeds(t),
		workarounds: workarounds,
		openCL:      t.Flavor == target.OpenCL,
		address:     core.Int(addressBits),
		bound:       1,
		builtins:    map[uint32]id{},
		interned:    map[internKey]id{},
		signatures:  map[string]id{},
	}
}

func (m *module) newID() id {
	m.bound++
	return m.bound - 1
}

// maxName bounds the bytes of a name, far below what an instruction can hold.
const maxName = 4096

func validName(name string) bool {
	return name != "" && len(name) <= maxName && !strings.ContainsRune(name, 0)
}

// name labels an id for readers of the disassembly.
func (m *module) name(what id, name string) {
	if validName(name) {
		m.names.add(spv.OpName, append([]uint32{what}, spv.String(name)...)...)
	}
}

func (m *module) decorate(what id, decoration ...uint32) {
	m.decorations.add(spv.OpDecorate, append([]uint32{what}, decoration...)...)
}

func (m *module) decorateMember(structure id, member int, decoration ...uint32) {
	m.decorations.add(spv.OpMemberDecorate, append([]uint32{structure, uint32(member)}, decoration...)...)
}

// models returns the operands of OpMemoryModel and the execution model, and asks
// for their capabilities.
func (m *module) models() (addressing, memory, execution uint32) {
	if m.openCL {
		// Nothing of this flavour can do without these two, so a declared
		// environment need not spell them out.
		m.declare(target.Kernel)
		m.declare(target.Addresses)
		if m.address == core.I64 {
			return spv.AddressingModelPhysical64, spv.MemoryModelOpenCL, spv.ExecutionModelKernel
		}
		return spv.AddressingModelPhysical32, spv.MemoryModelOpenCL, spv.ExecutionModelKernel
	}
	m.declare(target.Shader)
	if m.vulkanModel {
		m.require(target.VulkanMemoryModel)
		m.requireVersion(target.V1_3, "the Vulkan memory model")
		return spv.AddressingModelLogical, spv.MemoryModelVulkan, spv.ExecutionModelGLCompute
	}
	return spv.AddressingModelLogical, spv.MemoryModelGLSL450, spv.ExecutionModelGLCompute
}

// finish puts the sections together.
func (m *module) finish() (*Binary, error) {
	addressing, memory, execution := m.models()
	sources := m.sourceSection()
	if m.bound > spv.MaxID {
		m.fail(diag.Errorf(m.pos, diag.Input, "the module needs %d ids, and SPIR-V allows %d", m.bound, spv.MaxID).
			Hint("use loops in place of long vectors or repeated code"))
	}
	if m.err != nil {
		return nil, m.err
	}
	b := &Binary{Version: m.version, Extensions: m.extensionList(), Features: slices.Sorted(maps.Keys(m.features))}
	out := section{spv.Magic, 1<<16 | uint32(m.version)<<8, 0, m.bound, 0}
	for _, c := range m.capabilityList() {
		number, _ := spv.Capability(string(c))
		out.add(spv.OpCapability, number)
		b.Capabilities = append(b.Capabilities, string(c))
	}
	for _, name := range b.Extensions {
		out.add(spv.OpExtension, spv.String(name)...)
	}
	if m.extendedSet != 0 {
		set := spv.GLSLSet
		if m.openCL {
			set = spv.OpenCLSet
		}
		out.add(spv.OpExtInstImport, append([]uint32{m.extendedSet}, spv.String(set)...)...)
	}
	out.add(spv.OpMemoryModel, addressing, memory)
	for _, e := range m.entryPoints {
		operands := slices.Concat([]uint32{execution, e.function}, spv.String(e.name), e.inputs)
		if m.version >= target.V1_4 {
			operands = append(operands, e.globals...)
		}
		out.add(spv.OpEntryPoint, operands...)
	}
	b.Words = slices.Concat(out, m.modes, sources, m.statements, m.names, m.decorations, m.declarations, m.functions)
	return b, nil
}
