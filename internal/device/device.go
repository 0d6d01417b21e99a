// Package device is what the engine needs of a compute device, whichever API
// drives it. Errors that are the device's doing are diagnostics of kind diag.Device.
package device

import (
	"context"
	"errors"
	"time"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/target"
)

// The values of Info.API.
const (
	Vulkan    = "vulkan"
	OpenCL    = "opencl"
	Reference = "reference"
)

// ErrLost is wrapped by the error of a device that has failed for good.
var ErrLost = errors.New("the device was lost")

// ErrRejected is wrapped by the error of a driver that fails to build a kernel which asks for nothing that it lacks.
var ErrRejected = errors.New("the driver rejects the kernel")

// ErrLoopsCut is wrapped by the error of a run in which the driver ended a loop early.
// All of its steps have been done.
var ErrLoopsCut = errors.New("a loop was cut short, so the results are wrong")

// Info describes a device.
type Info struct {
	// Selector is a value of --device that opens it.
	Selector string
	Name     string
	API      string
	Version  string // of the API
	Driver   string
	Kind     string // discrete, integrated, software, ...
	// Software says that the processor does the work.
	Software bool
	// Simulated says that it is the SPIR-V interpreter, which checks what it runs.
	Simulated bool
	// Target is what the compiler may use. It is nil for the reference, and for
	// a device that takes no SPIR-V.
	Target *target.Target

	// Grid bounds the workgroups of a dispatch, unless the kernel has abi.BaseWorkgroup fields.
	Grid [3]int64
	// BindingBytes bounds one buffer, and MemoryBytes all together.
	BindingBytes, MemoryBytes int64
	// BindingAlign divides the offset of a Binding.
	BindingAlign int64
	// UniformBytes and UniformAlign are the same for a uniform buffer; zero if there is no such bound.
	UniformBytes, UniformAlign int64
	// Timestamps says that Timed steps are measured.
	Timestamps bool
	// LoopLimit, unless zero, is the number of loop iterations after which the
	// driver ends a kernel's loops. Run then fails with ErrLoopsCut.
	LoopLimit int64
}

// LoopsCut returns the error for a kernel that has met the LoopLimit.
func (i Info) LoopsCut(pos diag.Pos, cause error) error {
	return diag.Errorf(pos, diag.Device, "%w: %s ends a kernel's loops after %d iterations in all", cause, i.Name, i.LoopLimit).
		Hint("run it on a GPU or with %s, or spread the work over more invocations", diag.Flag("--device", "cpu"))
}

// Options say how to open a device.
type Options struct {
	// Selector is an index or part of a name; "" is the best device.
	Selector string
	// Robust keeps out-of-bounds accesses inside their buffers, where the API can.
	Robust bool
}

// Device is an open device. It is safe for concurrent use.
type Device interface {
	Info() Info
	// NewBuffer allocates memory with undefined contents. Steps may use its
	// size rounded up to a multiple of four.
	NewBuffer(size int64) (Buffer, error)
	NewPipeline(ctx context.Context, code *Code) (Pipeline, error)
	// Run does the steps in order, and returns when they or ctx have ended. It
	// never touches the steps' slices after it has returned.
	Run(ctx context.Context, steps ...Step) (Outcome, error)
	// Close frees the device with all that it made, without waiting for it.
	Close() error
}

// Buffer is device memory.
type Buffer interface {
	// Address is where a shader's physical pointers find it, or 0 if the device has none.
	Address() uint64
	Close()
}

// Pipeline is a kernel that the driver has compiled.
type Pipeline interface {
	Statistics() []Statistic
	Close()
}

// Statistic is a figure from the driver's compiler, such as "Register Count".
type Statistic struct {
	Name  string
	Value float64
}

// Code is one entry point of a SPIR-V binary.
type Code struct {
	Words []uint32
	// Kernel is its interface. A slot that Kernel.Slots lists more than once is an
	// array of descriptors, with its elements in that order.
	Kernel *abi.Kernel
	// Uniform holds the slots that are uniform buffers, which only other compilers use.
	Uniform map[abi.Slot]bool
	// VaryingSubgroups lets the device choose the size of subgroups. Kernel.SubgroupSize is then 0.
	VaryingSubgroups bool
	// OrderedAtomics says that the code counts on its driver to order every atomic, whatever its semantics.
	OrderedAtomics bool
	// Statistics asks for the figures of Pipeline.Statistics.
	Statistics bool

	// Name, if any, stands for the binary in findings.
	Name string
	// Source, unless nil, returns the source file that debug information names, or nil.
	Source func(name string) *diag.File
}

// A Step is an Upload, Download, Copy, Fill, Dispatch or Timed. Offsets and sizes are in bytes.
type Step interface{ isStep() }

// Upload copies Data into a buffer.
type Upload struct {
	To     Buffer
	Offset int64
	Data   []byte
}

// Download fills Data from a buffer.
type Download struct {
	From   Buffer
	Offset int64
	Data   []byte
}

// Copy copies the start of one buffer to another.
type Copy struct {
	To, From Buffer
	Size     int64
}

// Fill zeroes the start of a buffer. Size is a multiple of four.
type Fill struct {
	To   Buffer
	Size int64
}

// Dispatch runs a pipeline.
type Dispatch struct {
	Pipeline Pipeline
	Bindings []Binding // one for each of abi.Kernel.Slots
	Fields   []uint64  // one for each of abi.Kernel.Fields; spilled ones are in their buffer already
	Grid     [3]int64  // workgroups
	// Push is the start of the push constants, for a shader whose ABI has no fields.
	Push []byte
	// Addressed has the buffers that the shader may reach through their addresses.
	Addressed []Buffer
	// Params has the parameters of an OpenCL kernel that are neither bindings nor fields.
	Params []Param
	// Checks are for a simulated device.
	Checks Checks
	// Concurrent says that it needs no barrier: it has no hazard with the steps since the last that is not Concurrent.
	Concurrent bool
}

// Checks says how the interpreter is to run a dispatch. The zero value runs all of it.
// The fields are the machine's options of those names.
type Checks struct {
	Budget, MaxWork time.Duration
	Seed            uint64
	Only            []int64
	Variant         int
	Generated       bool
	Allowed         func(kind diag.Kind, subject string) bool
	Profile         *machine.MemoryModel
	// SubgroupSize is for a kernel that requires none, and FusedFMA for a Variant: the driver is known to fuse.
	SubgroupSize int
	FusedFMA     bool
	// KeepSpecialValues spares a binary the worst device's loss of NaN, infinities and the sign of zero.
	KeepSpecialValues bool
}

// Argument is a parameter of an OpenCL kernel: a Binding, the Bytes of a value, or so many LocalBytes of workgroup memory.
type Argument struct {
	Binding
	Bytes      []byte
	LocalBytes int64
}

// Arguments puts the buffers and values of a dispatch of an OpenCL kernel at the positions that the ABI gives them.
func (d Dispatch) Arguments(k *abi.Kernel) (args []Argument) {
	put := func(position int, arg Argument) {
		args = append(args, make([]Argument, max(position+1-len(args), 0))...)
		args[position] = arg
	}
	for i, slot := range k.Slots() {
		put(slot.Binding, Argument{Binding: d.Bindings[i]})
	}
	for i, field := range k.Fields {
		value := make([]byte, field.Bytes)
		abi.Field{Bytes: field.Bytes}.Put(value, d.Fields[i])
		put(field.Offset, Argument{Bytes: value})
	}
	for _, param := range d.Params {
		put(param.Position, Argument{Bytes: param.Bytes, LocalBytes: param.LocalBytes})
	}
	if shared := k.DynamicShared; shared != nil {
		put(shared.Param, Argument{LocalBytes: int64(shared.Bytes)})
	}
	return args
}

// Param is the parameter of an OpenCL kernel at a position: the Bytes of a value, or so many LocalBytes of workgroup memory.
type Param struct {
	Position   int
	Bytes      []byte
	LocalBytes int64
}

// PushConstants returns the push constants of a dispatch of a Vulkan kernel.
func (d Dispatch) PushConstants(k *abi.Kernel) []byte {
	push := make([]byte, k.PushBytes)
	copy(push, d.Push)
	for i, field := range k.Fields {
		if !field.Spilled && field.Slot == nil {
			field.Put(push, d.Fields[i])
		}
	}
	return push
}

// Binding is the part of a buffer that a kernel sees.
type Binding struct {
	Buffer Buffer
	Offset int64
	// Size is 0 for the rest of the buffer. An OpenCL driver takes no notice of it.
	Size int64
	// Name, if any, stands for it in findings.
	Name string
}

// Timed is copies, fills and dispatches that are measured as one span.
type Timed []Step

func (Upload) isStep()   {}
func (Download) isStep() {}
func (Copy) isStep()     {}
func (Fill) isStep()     {}
func (Dispatch) isStep() {}
func (Timed) isStep()    {}

// Outcome says how long a run took, and what a device that checks its kernels found.
type Outcome struct {
	// Spans has the device's time for each Timed step, or is nil without Info.Timestamps.
	Spans []time.Duration
	// Wall is the host's time from submission to completion.
	Wall time.Duration
	// Findings are faults of the kernels, and Warnings those that do not fail a run.
	Findings, Warnings []*diag.Diagnostic
	// OutsideDomain says that a warning is of a function's domain.
	OutsideDomain bool
	// Sampled says that Checks have left some workgroups out.
	Sampled bool
	// Profile is that of the last dispatch, if Checks ask for one.
	Profile *machine.Profile
	// Open, unless nil, reports whether the last dispatch may have left anything at a byte of a buffer.
	Open func(b Buffer, at int64) bool
}
