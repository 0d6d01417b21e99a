package compiler

// ABI tells a host how to launch the kernels of a binary. docs/reference/abi.md describes
// each field under its JSON key; [Binary.ABI] is the same as a document.
type ABI struct {
	Schema       int    `json:"schema"`
	Module       string `json:"module"`
	API          string `json:"api"` // "vulkan" or "opencl"
	SPIRVVersion string `json:"spirv_version"`
	// Capabilities and Extensions are SPIR-V's, and Features what a Vulkan device must have enabled.
	Capabilities []string `json:"capabilities"`
	Extensions   []string `json:"extensions,omitempty"`
	Features     []string `json:"features,omitempty"`
	Kernels      []Kernel `json:"kernels"`
}

// Kernel is one entry point.
type Kernel struct {
	EntryPoint string     `json:"entry_point"`
	Block      [3]int     `json:"block"`
	IndexBits  int        `json:"index_bits"`
	Arguments  []Argument `json:"arguments"`
	// Fields are the values that are passed by copy.
	Fields            []Field `json:"fields,omitempty"`
	PushConstantBytes int     `json:"push_constant_bytes"`
	// Spill takes the fields that do not fit in the push constants.
	Spill                *Spill   `json:"spill,omitempty"`
	Globals              []Global `json:"globals,omitempty"`
	Log                  *Log     `json:"log,omitempty"`
	WorkgroupMemoryBytes int      `json:"workgroup_memory_bytes"`
	// DynamicWorkgroupMemory is OpenCL's trailing __local parameter.
	DynamicWorkgroupMemory *LocalParameter `json:"dynamic_workgroup_memory,omitempty"`
	// SubgroupSize, unless zero, is the size that the pipeline must have.
	SubgroupSize  int  `json:"subgroup_size,omitempty"`
	FullSubgroups bool `json:"full_subgroups,omitempty"`
}

// Slot is a descriptor. For OpenCL, Binding is the position of a parameter.
type Slot struct {
	Set     int `json:"set"`
	Binding int `json:"binding"`
}

// Argument is one of the kernel's as written. Buffer is nil if it is passed in fields.
type Argument struct {
	Name   string  `json:"name,omitempty"`
	Type   string  `json:"type"`
	Buffer *Buffer `json:"buffer,omitempty"`
}

// Buffer is the storage buffer behind a memref or a pointer.
type Buffer struct {
	Slot
	ElementBits int    `json:"element_bits"`
	Access      string `json:"access"` // "none", "read", "write" or "read_write"
}

// Field is a little-endian value at an Offset in the push constants, in the spill buffer or in the buffer at Slot.
type Field struct {
	Kind    string `json:"kind"` // "scalar", "size", "stride" or "offset"
	Arg     int    `json:"arg"`
	Index   int    `json:"index"` // the lane or the dimension
	Bytes   int    `json:"bytes"`
	Offset  int    `json:"offset"`
	Spilled bool   `json:"spilled,omitempty"`
	Slot    *Slot  `json:"slot,omitempty"`
}

// Spill is a read-only buffer of fields.
type Spill struct {
	Slot
	Bytes int `json:"bytes"`
}

// Global is a memref.global in a buffer that the host provides. Zeros follow the end of Init.
type Global struct {
	Name string `json:"name"`
	Buffer
	Bytes    int    `json:"bytes"`
	Constant bool   `json:"constant,omitempty"`
	Init     []byte `json:"init,omitempty"`
}

// Log is the buffer that gpu.printf and failed assertions write to.
type Log struct {
	Slot
	Formats []LogFormat `json:"formats"`
}

// LogFormat describes the records of one op.
type LogFormat struct {
	Assert bool       `json:"assert,omitempty"`
	Text   string     `json:"text"`
	Values []LogValue `json:"values,omitempty"`
	Line   int        `json:"line"`
	Column int        `json:"column"`
}

// LogValue is a scalar of a record.
type LogValue struct {
	Type string `json:"type"`
	Bits int    `json:"bits"`
}

// LocalParameter is workgroup memory whose size the host sets.
type LocalParameter struct {
	Parameter int `json:"parameter"`
	Bytes     int `json:"bytes"`
}
