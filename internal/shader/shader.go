// Package shader describes an entry point of a SPIR-V binary that has no MLIR behind it: it finds
// its parameters by reflection, and turns their values into what the interpreter or a device is handed.
package shader

import (
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/interp/spvfront"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// Kernel is an entry point. It is the entry.Body of a shader.
type Kernel struct {
	*spvfront.Binary
	Point *spv.EntryPoint

	entry    *entry.Entry
	portable *spv.Module
	buffers  []*buffer
	values   []*passed
	// reads and writes are by parameter.
	reads, writes []bool
}

// buffer is memory that the kernel is handed.
type buffer struct {
	Buffer
	// param is one of the parameters that lie in it.
	param int
	// blank, unless zero, is the size of a uniform block that has only addresses, and so no parameter.
	blank int64
	// address is set if it is Addressed.
	address addressPlace
}

// passed is bytes that are passed by copy: the push constants, or a parameter of an OpenCL kernel.
type passed struct {
	position int // of the OpenCL parameter
	bytes    int64
	// places has the offset of each scalar of each parameter in it.
	places map[int][]int64
	// local, unless zero, makes it workgroup memory: param counts elements of so many bytes.
	local int64
	param int
}

// Reads implements entry.Body.
func (k *Kernel) Reads() []bool { return k.reads }

// Writes implements entry.Body.
func (k *Kernel) Writes() []bool { return k.writes }

// Pointee implements entry.Body. A pointer that is used as nothing else is one to bytes.
func (k *Kernel) Pointee(int) *value.Type { return value.I8 }

// Thresholds implements entry.Body, with the constants of comparisons and switches in the order that they come.
func (k *Kernel) Thresholds(map[diag.Pos]bool) (t entry.Thresholds) {
	m := k.Module
	for _, inst := range m.Instructions {
		switch {
		case inst.Op == spv.OpSwitch && scalarType(m.TypeOf(inst.Words[0])) == value.I32:
			for i := 2; i < len(inst.Words); i += 2 {
				t.Add(value.I32, uint64(inst.Words[i]))
			}
		case spv.OpIEqual <= inst.Op && inst.Op <= spv.OpFUnordGreaterThanEqual:
			for _, id := range inst.Words {
				if c, scalar := m.Definition(id), scalarType(m.TypeOf(id)); scalar != nil && (c.Op == spv.OpConstant || c.Op == spv.OpSpecConstant) {
					t.Add(scalar, value.Load(spv.Bytes(c.Words), scalar.Size()))
				}
			}
		}
	}
	return t
}

// scalarType returns the type of an OpTypeInt or an OpTypeFloat, or else nil.
func scalarType(typ *spv.Instruction) *value.Type {
	if typ.Op != spv.OpTypeInt && typ.Op != spv.OpTypeFloat {
		return nil
	}
	return TypeOf(spv.Element{Float: typ.Op == spv.OpTypeFloat, Bits: int(typ.Words[0])}, false)
}

// TypeOf returns the type of an element's scalars, or nil for a float that vkrun has no type for.
func TypeOf(e spv.Element, unsigned bool) *value.Type {
	switch {
	case e.Float:
		return map[int]*value.Type{16: value.F16, 32: value.F32, 64: value.F64}[e.Bits]
	case unsigned:
		return value.Int(e.Bits, value.Unsigned)
	}
	return value.Int(e.Bits, value.Signless)
}

// NarrowestFloat implements entry.Body.
func (k *Kernel) NarrowestFloat() int {
	bits := 64
	for _, inst := range k.Module.Instructions {
		if inst.Op == spv.OpTypeFloat {
			bits = min(bits, int(inst.Words[0]))
		}
	}
	return bits
}

// UsesMatrices implements entry.Body.
func (k *Kernel) UsesMatrices() bool {
	return slices.ContainsFunc(k.Module.Instructions, func(inst *spv.Instruction) bool { return inst.Op == spv.OpCooperativeMatrixMulAddKHR })
}

// Block returns the workgroup size: the binary's, or else the given one. A note tells of a default.
func (k *Kernel) Block(given [3]int) (block [3]int, note *diag.Diagnostic, err error) {
	text := func(size [3]int) string { return fmt.Sprintf("%dx%dx%d", size[0], size[1], size[2]) }
	switch own, none := k.Point.Block, [3]int{}; {
	case own == none && given == none:
		return [3]int{1, 1, 1}, diag.Errorf(k.entry.Pos, diag.Remark, "nothing gives the block size of %s, so it is 1x1x1", k.entry).Hint("set it with %s", diag.Flag("--block")), nil
	case own == none:
		return given, nil, nil
	case given != none && given != own:
		return block, nil, diag.Errorf(k.entry.Pos, diag.Input, "the block size of %s is %s by %s but %s by the shader", k.entry, text(given), diag.Flag("--block"), text(own)).
			Hint("leave out %s, or make the size ${BLOCK} or a specialization constant", diag.Flag("--block"))
	default:
		return own, nil, nil
	}
}
