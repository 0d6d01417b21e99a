package compile

import (
	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile/instrument"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
)

// Level is how hard the optimizer works. Its zero value is the default, O1.
type Level int

// The levels.
const (
	O0 Level = iota - 1 // no optimization
	O1                  // keeps the launch as written
	O2                  // may schedule loops and reshape the launch; see abi.Reshape
)

// Options says how to compile. The zero value works.
type Options struct {
	// Target overrides the environment that the source declares.
	Target *target.Target
	// Device is what the kernel will run on. With it, a declared environment
	// that is too narrow is widened with a warning, and an error that the
	// device's limits cause is of kind diag.Device. Without it the compiler
	// holds strictly to the environment.
	Device *target.Target
	// Without names capabilities to hide from the target.
	Without []string
	// Workarounds chooses which faults of drivers to avoid.
	Workarounds workaround.Choice

	Level Level
	// IndexBits is 32 or 64. Zero means the width in the module's data layout, or else
	// DefaultIndexBits, with a warning where that is not proved to give what 64 would.
	IndexBits int
	// ExpectedGrid, unless zero, is the grid that this proof is for.
	ExpectedGrid [3]int64
	// FusedFMA has the widths of float for which the driver's fma rounds once; math.fma
	// is emulated for the others. If it is nil, math.fma is always the driver's.
	FusedFMA map[int]bool
	// MatrixLayout, unless nil, returns the Lanes of a valid abi.MatrixLayout that the device
	// has in subgroups of a size, or nil. The ABI lists those that the binary relies on.
	MatrixLayout func(t abi.MatrixType, subgroup int) ([][]int, error)
	// SubgroupSize is the size that the kernel is to see; zero means the target's.
	SubgroupSize int

	// Block is the workgroup size; zero leaves it to the source, as Block says.
	Block [3]int
	// DynamicSharedBytes is the size of gpu.dynamic_shared_memory.
	DynamicSharedBytes int
	// SharedBytesGiven says that it holds even if it is zero, which otherwise leaves the size to the source.
	SharedBytesGiven bool
	// Grid is the number of workgroups as written, or zero if it is not known.
	// The binary is good for this grid only.
	Grid [3]int64
	// SplitGrid makes the first workgroup's id and the whole grid parameters,
	// so that the host can split a dispatch.
	SplitGrid bool
	// Args holds what is known of each argument, or is nil. The binary is good
	// only for launches of which it is true.
	Args []ArgFacts
	// SizeBounds is what IndexProver.BoundSizes has found of those launches, or nil.
	SizeBounds SizeBounds

	// Plain, unless nil, asks for a plain build: one that checks the bounds of every access, fills
	// a report, prints nothing, and is neither widened nor reshaped. It needs Grid.
	Plain *instrument.Report

	// Lines adds the source and its line numbers to the binary, and changes nothing else in it.
	Lines bool
	// KeepCore fills Result.Core.
	KeepCore bool
	// Verify checks the core IR after every pass.
	Verify bool
	// Disable names optional passes to leave out.
	Disable []string
}

// ArgFacts is what the host knows of one argument. The zero value claims only
// that a buffer overlaps no other and starts where its binding does.
type ArgFacts struct {
	// AliasGroup, unless zero, is shared by the buffers that may overlap.
	AliasGroup int
	// HasBase says that the data does not start where the binding does; the
	// kernel then takes an abi.Base field.
	HasBase bool
	// Address, unless zero, is what the kernel is told if it asks where the buffer lies.
	Address int64

	// Exact lets -O2 schedule a kernel whose sizes are dynamic.
	Exact Exact

	// The rest are powers of two that divide a value; zero means unknown.
	ValueDivisor   int // of an integer scalar
	BaseDivisor    int
	OffsetDivisor  int
	SizeDivisors   []int // by dimension
	StrideDivisors []int // by dimension
}

// Exact has the numbers of an integer scalar or of a memref, if Known is set.
type Exact struct {
	Known               bool
	Value, Base, Offset int64
	Sizes, Strides      []int64
}

// Result is one compiled binary.
type Result struct {
	Words []uint32
	ABI   *abi.Module
	// Target is the environment that the binary was compiled against.
	Target *target.Target
	// Diagnostics are of the kinds diag.Warning and diag.Remark.
	Diagnostics []*diag.Diagnostic
	// Applied has the workarounds that have added code, of those without which only a value can go wrong.
	Applied workaround.Set
	// Core is the text of the core IR as it went to the emitter.
	Core string
	// VaryingStores has, for each buffer of Options.Plain, whether rounding or the order
	// of atomics may decide which of its elements are stored to.
	VaryingStores []bool
}
