// Package compiler turns GPU kernels written in MLIR into SPIR-V.
//
// It needs no device, no LLVM and no cgo. [Compile] is safe for concurrent use,
// and equal input gives equal output.
package compiler

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/vkrun/vkrun/diagnostic"
	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/goapi"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/target"
)

// Options says what to compile and how. The zero value works. Where a field is zero, the
// source's "// vkrun:" lines supply Defines, Block, IndexBits, SubgroupSize and SharedMemory.
// They choose neither the target nor the level of optimization.
type Options struct {
	// Filename names the source in messages.
	Filename string
	// Defines has the value of each ${NAME} in the source.
	Defines map[string]string
	// Module names the gpu.module to compile, where there are several.
	Module string

	// Target is "vulkan1.0" to "vulkan1.4", or "opencl". If it is empty, the
	// environment that the source declares applies, or else "vulkan1.1".
	Target string
	// Without names SPIR-V capabilities to do without, such as "Int64".
	Without []string

	// Block is the workgroup size, for kernels whose source does not give it.
	// Unless all three are zero, a size of zero counts as one.
	Block [3]int
	// IndexBits is the width of the index type: 32 or 64. Zero means the width
	// in the module's dlti.dl_spec, or else 32 for Vulkan and 64 for OpenCL;
	// Binary.Notes then warns where 32 are not proved to be enough.
	IndexBits int
	// SubgroupSize, unless zero, is the subgroup size that kernels see.
	SubgroupSize int
	// SharedMemory is the size of gpu.dynamic_shared_memory in bytes. Zero means the largest constant
	// at the kernel's launches in the source; Binary.Notes warns where that leaves it unknown.
	SharedMemory int
}

// Binary is a compiled gpu.module, with an entry point for each of its kernels.
type Binary struct {
	// SPIRV is the words of the binary.
	SPIRV []uint32
	// ABI is a versioned JSON document that tells a host how to launch the
	// kernels. It is what "vkrun compile --emit abi" prints.
	ABI []byte
	// Notes are remarks and warnings for people to read.
	Notes []string

	// Layout is the ABI as a value.
	Layout ABI
	// Warnings are the Notes as values.
	Warnings []*diagnostic.Diagnostic
	// Grid is the number of workgroups that the source's "// vkrun:" lines ask for, or zero. The binary takes any.
	Grid [3]int
}

// Compile compiles one gpu.module of an MLIR source. An error in the source wraps
// a [diagnostic.Diagnostic], and its text starts with "file:line:column: error:".
func Compile(ctx context.Context, src string, opts Options) (*Binary, error) {
	binary, err := build(ctx, src, opts)
	return binary, goapi.Compiler.Error(err, nil)
}

func build(ctx context.Context, src string, opts Options) (*Binary, error) {
	text, err := load.Bytes(cmp.Or(opts.Filename, "input.mlir"), []byte(src))
	if err != nil {
		return nil, err
	}
	program, err := load.Resolve(text, spec.Spec{Defines: spec.DefinesOf(opts.Defines)}, false)
	if err != nil {
		return nil, err
	}
	module, err := program.Parse(ctx)
	if err != nil {
		return nil, err
	}
	gpuModule, err := choose(module.GPUModules(), opts.Module)
	if err != nil {
		return nil, err
	}
	lines := program.Spec
	if lines.Kernel != "" && len(module.Kernels()) > 1 { // the launch is that of one kernel among several
		lines.Grid, lines.Block = spec.Dims{}, spec.Dims{}
	}
	options, err := opts.over(lines)
	if err != nil {
		return nil, err
	}
	result, err := compile.Module(ctx, gpuModule, options)
	if err != nil {
		return nil, err
	}
	binary := &Binary{SPIRV: result.Words, Warnings: goapi.Compiler.Diagnostics(slices.Concat(program.Notes, result.Diagnostics)...)}
	if options.Block == lines.Block.Ints() { // the grid is meant for no other
		binary.Grid = lines.Grid.Ints()
	}
	for _, d := range binary.Warnings {
		binary.Notes = append(binary.Notes, d.Error())
	}
	if binary.ABI, err = result.ABI.JSON(); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(binary.ABI, &binary.Layout); err != nil {
		return nil, err
	}
	return binary, nil
}

// over returns the compiler's options, with defaults from the source's lines.
func (o Options) over(lines spec.Spec) (options compile.Options, err error) {
	options = compile.Options{
		Without: o.Without, Block: lines.Block.Ints(), ExpectedGrid: lines.Grid,
		DynamicSharedBytes: cmp.Or(o.SharedMemory, lines.SharedMemory.Value), SharedBytesGiven: lines.SharedMemory.Given,
		IndexBits: cmp.Or(o.IndexBits, lines.IndexBits), SubgroupSize: cmp.Or(o.SubgroupSize, lines.SubgroupSize),
	}
	if o.Block != [3]int{} {
		for axis, size := range o.Block {
			options.Block[axis] = cmp.Or(size, 1)
		}
	}
	if o.Target == spec.TargetDevice {
		return options, diag.Errorf(diag.Pos{}, diag.Input, "%s needs a device, and this package opens none", diag.Flag("--target", o.Target)).
			Hint("name one of %s, or use package runtime, which compiles for its device", diag.List(target.Names()))
	}
	if o.Target != "" {
		options.Target, err = target.Named(o.Target)
	}
	return options, err
}

func choose(modules []*mlir.Op, name string) (*mlir.Op, error) {
	var names []string
	for _, module := range modules {
		if module.SymName() == name || name == "" && len(modules) == 1 {
			return module, nil
		}
		names = append(names, module.SymName())
	}
	switch {
	case len(modules) == 0:
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "the source has no gpu.module")
	case name == "":
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "the source has the modules %q; name one in Options.Module", names)
	}
	return nil, diag.Errorf(diag.Pos{}, diag.Input, "the source has no module %q, only %q", name, names)
}
