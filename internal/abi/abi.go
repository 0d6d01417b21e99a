// Package abi describes how a host launches a compiled kernel: where its
// arguments go, what the device must have, and how to read its log.
//
// The JSON form is a stored format; docs/reference/abi.md describes it.
package abi

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Schema is the version of the JSON form.
const Schema = 1

// Module describes one binary.
type Module struct {
	Schema       int      `json:"schema"`
	Name         string   `json:"module"`
	API          string   `json:"api"` // "vulkan" or "opencl"
	SPIRVVersion string   `json:"spirv_version"`
	Capabilities []string `json:"capabilities"`
	Extensions   []string `json:"extensions,omitempty"` // of SPIR-V
	Features     []string `json:"features,omitempty"`   // of Vulkan, which the host must enable
	Kernels      []Kernel `json:"kernels"`
}

// Kernel describes one entry point.
type Kernel struct {
	Entry     string `json:"entry_point"`
	Block     [3]int `json:"block"` // as compiled; see Reshape for the one as written
	IndexBits int    `json:"index_bits"`
	Args      []Arg  `json:"arguments"`

	// Fields are the values that are passed by copy.
	Fields    []Field `json:"fields,omitempty"`
	PushBytes int     `json:"push_constant_bytes"`
	// Spill is a read-only storage buffer for the fields that do not fit in the
	// push constants.
	Spill *Spill `json:"spill,omitempty"`

	Globals []Global `json:"globals,omitempty"`
	Log     *Log     `json:"log,omitempty"`

	SharedBytes int `json:"workgroup_memory_bytes"`
	// DynamicShared is OpenCL's trailing __local parameter.
	DynamicShared *DynamicShared `json:"dynamic_workgroup_memory,omitempty"`

	// SubgroupSize, unless zero, is the size that the pipeline must have.
	SubgroupSize int `json:"subgroup_size,omitempty"`
	// FullSubgroups asks for a pipeline with full subgroups, where the device
	// can promise them.
	FullSubgroups bool `json:"full_subgroups,omitempty"`
	// MatrixLayouts are those that the code relies on. It is wrong on a device that has others.
	MatrixLayouts []MatrixLayout `json:"matrix_layouts,omitempty"`

	// WrittenGrid, unless zero, is the only grid as written that the binary is good for.
	WrittenGrid [3]int64 `json:"written_grid,omitzero"`
	Reshape     *Reshape `json:"reshape,omitempty"`
}

// Slot is a descriptor. For OpenCL, Set is zero and Binding is the position of
// the kernel function's parameter.
type Slot struct {
	Set     int `json:"set"`
	Binding int `json:"binding"`
}

// Access says what a kernel may do with a buffer.
type Access string

// The kinds of access. An atomic both reads and writes.
const (
	None      Access = "none"
	Read      Access = "read"
	Write     Access = "write"
	ReadWrite Access = "read_write"
)

// AccessOf returns the access of a kernel that does or does not read and write.
func AccessOf(reads, writes bool) Access {
	switch {
	case reads && writes:
		return ReadWrite
	case reads:
		return Read
	case writes:
		return Write
	}
	return None
}

// Writes reports whether the kernel may change the buffer.
func (a Access) Writes() bool { return a == Write || a == ReadWrite }

// Arg is one argument of the kernel as written; Args has them all, in order.
type Arg struct {
	Name string `json:"name,omitempty"` // without the %
	Type string `json:"type"`           // as MLIR prints it
	// Buffer is nil for an argument that is passed by value, in fields.
	Buffer *Buffer `json:"buffer,omitempty"`
}

// Buffer is the storage buffer behind a memref or a pointer.
type Buffer struct {
	Slot
	// ElementBits is the distance between scalars in the buffer: 8 for i1, the
	// index width for index, 2 or 4 for packed integers. A vector or complex
	// element is that many scalars in a row, without padding.
	ElementBits int    `json:"element_bits"`
	Access      Access `json:"access"`
}

// FieldKind says what a field holds.
type FieldKind string

// The kinds of field. Sizes, strides and offsets count elements of the memref.
const (
	Scalar FieldKind = "scalar" // lane Index of argument Arg; 0 unless a vector or complex
	Size   FieldKind = "size"   // dimension Index of argument Arg
	Stride FieldKind = "stride" // dimension Index of argument Arg
	Offset FieldKind = "offset" // of argument Arg, as its layout has it
	// Base is where the data of argument Arg starts in its binding, in scalars, or for a pointer in bytes.
	Base FieldKind = "base"
	// BaseWorkgroup is the id, along axis Index, of the first workgroup of this
	// part of a split dispatch. The three are 32-bit push constants in a row.
	BaseWorkgroup FieldKind = "base_workgroup"
	// Grid is the number of workgroups along axis Index of the whole dispatch.
	Grid FieldKind = "grid"
)

// Field is one little-endian value that the host passes. A value narrower than
// its field is zero-extended; a float is passed as its bits.
type Field struct {
	Kind  FieldKind `json:"kind"`
	Arg   int       `json:"arg"` // -1 if it belongs to no argument
	Index int       `json:"index"`
	Bytes int       `json:"bytes"` // 4 or 8; for OpenCL also 1 or 2
	// Offset is in bytes, within the push constants or the spill buffer. For
	// OpenCL it is the position of the kernel function's parameter.
	Offset  int  `json:"offset"`
	Spilled bool `json:"spilled,omitempty"`
	// Slot is set for a scalar to which spirv.interface_var_abi gives a storage
	// buffer of its own. Offset is then within that buffer.
	Slot *Slot `json:"slot,omitempty"`
}

// Put stores a value in the block that holds the field.
func (f Field) Put(block []byte, value uint64) {
	for i := range f.Bytes {
		block[f.Offset+i] = byte(value >> (8 * i))
	}
}

// Spill is the buffer of spilled fields.
type Spill struct {
	Slot
	Bytes int `json:"bytes"`
}

// Global is a memref.global, or a constant tensor, that lives in a buffer which the host provides.
type Global struct {
	Name string `json:"name"`
	Buffer
	Bytes int `json:"bytes"`
	// Constant marks a table that is too large to be part of the binary.
	Constant bool `json:"constant,omitempty"`
	// Init is the contents before the first launch; zeros follow its end.
	Init []byte `json:"init,omitempty"`
}

// DynamicShared is workgroup memory whose size the host sets.
type DynamicShared struct {
	Param int `json:"parameter"`
	Bytes int `json:"bytes"`
}

// Reshape says that the kernel is not launched as written.
type Reshape struct {
	WrittenBlock [3]int `json:"written_block"`
	// PerGroup is how many invocations as written each workgroup carries out.
	PerGroup int `json:"invocations_per_workgroup"`
	// Workgroups, unless zero, is their number: it is larger than that of the invocations as
	// written. Only a binary that vkrun makes for a launch of its own can have it.
	Workgroups int64 `json:"workgroups,omitempty"`
	// Schedule says in words how the work was arranged, if more than the launch changed.
	Schedule string `json:"schedule,omitempty"`
}

// Dispatch returns the workgroups to dispatch for a grid as written.
func (k *Kernel) Dispatch(grid [3]int64) [3]int64 {
	r := k.Reshape
	if r == nil {
		return grid
	}
	if r.Workgroups != 0 {
		return [3]int64{r.Workgroups, 1, 1}
	}
	invocations := int64(1)
	for axis := range grid {
		invocations *= grid[axis] * int64(r.WrittenBlock[axis])
	}
	return [3]int64{(invocations + int64(r.PerGroup) - 1) / int64(r.PerGroup), 1, 1}
}

// Slots returns every descriptor of the kernel.
func (k *Kernel) Slots() []Slot {
	var slots []Slot
	for _, arg := range k.Args {
		if arg.Buffer != nil {
			slots = append(slots, arg.Buffer.Slot)
		}
	}
	for _, f := range k.Fields {
		if f.Slot != nil && f.Offset == 0 {
			slots = append(slots, *f.Slot)
		}
	}
	for _, g := range k.Globals {
		slots = append(slots, g.Slot)
	}
	if k.Log != nil {
		slots = append(slots, k.Log.Slot)
	}
	if k.Spill != nil {
		slots = append(slots, k.Spill.Slot)
	}
	return slots
}

// BaseWorkgroupOffset returns where the three BaseWorkgroup fields start in
// the push constants, if the kernel has them.
func (k *Kernel) BaseWorkgroupOffset() (offset int, ok bool) {
	for _, f := range k.Fields {
		if f.Kind == BaseWorkgroup && f.Index == 0 {
			return f.Offset, true
		}
	}
	return 0, false
}

// Kernel returns the entry point of that name, or nil.
func (m *Module) Kernel(entry string) *Kernel {
	for i := range m.Kernels {
		if m.Kernels[i].Entry == entry {
			return &m.Kernels[i]
		}
	}
	return nil
}

// JSON returns the indented JSON form.
func (m *Module) JSON() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // types are full of < and >
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(m); err != nil {
		return nil, fmt.Errorf("writing the ABI: %w", err)
	}
	return out.Bytes(), nil
}
