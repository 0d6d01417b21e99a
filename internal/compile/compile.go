// Package compile turns the kernels of a parsed module into SPIR-V. It picks
// the target environment, runs the table of passes, assigns the ABI and calls
// the emitter. It is safe for concurrent use.
package compile

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/instrument"
	"github.com/vkrun/vkrun/internal/compile/lower/memory"
	"github.com/vkrun/vkrun/internal/compile/spirv"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/target"
)

// Module compiles every kernel of a gpu.module into one binary.
func Module(ctx context.Context, gpuModule *mlir.Op, opts Options) (*Result, error) {
	kernels := slices.DeleteFunc(slices.Clone(gpuModule.Body().Ops), func(op *mlir.Op) bool { return !op.IsKernel() })
	if len(kernels) == 0 {
		return nil, diag.Errorf(gpuModule.Pos, diag.Input, "gpu.module @%s has no kernel", gpuModule.SymName()).
			Hint(`mark a gpu.func with "kernel"`)
	}
	return interruptible(ctx, func(p *progress) (*Result, error) { return compile(p, gpuModule, kernels, &opts) })
}

// Kernel compiles one kernel into a binary of its own.
func Kernel(ctx context.Context, kernel *mlir.Op, opts Options) (*Result, error) {
	return interruptible(ctx, func(p *progress) (*Result, error) { return compile(p, kernel.Parent(), []*mlir.Op{kernel}, &opts) })
}

func compile(p *progress, gpuModule *mlir.Op, kernels []*mlir.Op, opts *Options) (*Result, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	env, err := chooseEnvironment(gpuModule, opts)
	if err != nil {
		return nil, err
	}
	result, err := compileFor(p, env.target, env.omitsFloat64(opts), kernels, opts)
	var lack *diag.Diagnostic
	if errors.As(err, &lack) && lack.Kind == diag.Device && !errors.Is(err, memlimit.ErrOutOfMemory) {
		switch {
		case opts.Device == nil:
			lack.Kind = diag.Input // the target was the user's choice
			if env.declared.IsValid() {
				err = lack.Note(env.declared, "the environment is declared for this module").Hint("widen it%s",
					diag.Optional(", or override it with %s", diag.Flag("--target")))
			}
		case env.wider != nil:
			env.warning = diag.Errorf(lack.Pos, diag.Warning, "%s; compiling for the device instead", lack.Text())
			result, err = compileFor(p, env.wider, false, kernels, opts)
		}
	}
	if err != nil {
		return nil, err
	}
	if env.warning == nil && env.limits != nil {
		env.warning = exceeded(kernels, result.ABI, env.limits)
	}
	if env.warning != nil {
		result.Diagnostics = append(result.Diagnostics, env.warning)
	}
	return result, nil
}

func (opts *Options) check() error {
	switch size := opts.SubgroupSize; {
	case opts.IndexBits != 0 && opts.IndexBits != 32 && opts.IndexBits != 64:
		return diag.Errorf(diag.Pos{}, diag.Input, "an index has 32 or 64 bits, not %d", opts.IndexBits)
	case size < 0 || size > maxSubgroupSize || size&(size-1) != 0:
		return diag.Errorf(diag.Pos{}, diag.Input, "a subgroup's size is a power of two up to %d, not %d", maxSubgroupSize, size)
	case opts.Level < O0 || opts.Level > O2:
		return diag.Errorf(diag.Pos{}, diag.Input, "the levels of optimization are 0, 1 and 2, not %d", opts.Level-O0)
	case opts.DynamicSharedBytes < 0:
		return diag.Errorf(diag.Pos{}, diag.Input, "dynamic shared memory cannot have %d bytes", opts.DynamicSharedBytes)
	}
	for _, name := range opts.Disable {
		if !slices.Contains(OptionalPasses(), name) {
			return diag.Errorf(diag.Pos{}, diag.Input, "no optional pass is named %q; there are %v", name, OptionalPasses())
		}
	}
	return nil
}

// warnOfUnsafe warns of each workaround that assumes more than the target is known to guarantee.
func warnOfUnsafe(workarounds workaround.Set, t *target.Target) (warnings []*diag.Diagnostic) {
	for _, toggle := range workarounds.Toggles() {
		if !toggle.SafeFor(t) {
			warnings = append(warnings, diag.Errorf(diag.Pos{}, diag.Warning,
				"the workaround %s is correct only if %s, which is not known of %s", toggle, toggle.Assumes(), t.Name))
		}
	}
	return warnings
}

// unit is one kernel on its way through the passes.
type unit struct {
	source      *mlir.Op
	target      *target.Target
	workarounds workaround.Set
	pairHalves  bool
	opts        *Options
	indexBits   int
	progress    *progress
	// declaresNoFloat64 makes an op on f64 an error; see [environment.omitsFloat64].
	declaresNoFloat64 bool

	kernel *core.Kernel
	// block is the workgroup size as written.
	block [3]int
	// schedule describes the one that -O2 has given it, if any.
	schedule string
	// elementBits is each buffer's element width before legalization.
	elementBits map[*core.Memory]int
	// tables has the constants that have become buffers.
	tables  map[*core.Memory]bool
	formats []abi.Format
	// openSizes is that of lower.Result.
	openSizes []memory.OpenSize
	notes     []*diag.Diagnostic
	// matrixLayouts are those that the kernel relies on.
	matrixLayouts []abi.MatrixLayout
	// applied is that of Result.
	applied workaround.Set
	// plain is set for a plain build.
	plain *instrument.Build
}

func compileFor(p *progress, t *target.Target, declaresNoFloat64 bool, kernels []*mlir.Op, opts *Options) (*Result, error) {
	gpuModule := kernels[0].Parent()
	result := &Result{Target: t, ABI: &abi.Module{Schema: abi.Schema, Name: gpuModule.SymName(), API: string(t.Flavor)}}
	asked, err := AskedIndexBits(kernels[0], opts.IndexBits)
	if err != nil {
		return nil, err
	}
	indexBits := cmp.Or(asked, DefaultIndexBits(cmp.Or(opts.Device, t)))
	workarounds := opts.Workarounds.For(t)
	result.Diagnostics = warnOfUnsafe(workarounds, t)
	var entries []spirv.Entry
	var u *unit
	for _, source := range kernels {
		u = &unit{source: source, target: t, workarounds: workarounds, opts: opts, indexBits: indexBits, progress: p, declaresNoFloat64: declaresNoFloat64}
		if err := u.runPasses(); err != nil {
			return nil, err
		}
		if asked == 0 && indexBits == 32 {
			u.warnOfNarrowIndex()
		}
		entry, description, err := assignABI(u)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
		result.ABI.Kernels = append(result.ABI.Kernels, description)
		result.Diagnostics = append(result.Diagnostics, u.notes...)
		result.Applied |= u.applied
		if u.plain != nil {
			result.VaryingStores = u.plain.VaryingStores
		}
		if opts.KeepCore {
			result.Core += u.kernel.String()
		}
	}
	// OpenCL's pointers are as wide as an index, if the target has such integers.
	// A device has only the one width.
	addressBits := min(indexBits, DefaultIndexBits(t))
	if opts.Device != nil || t.AddressBits != 0 {
		addressBits = cmp.Or(t.AddressBits, 64)
	}
	err = u.guard("emit", func() error {
		binary, err := spirv.Emit(t, workarounds, addressBits, opts.Lines, entries)
		if err == nil {
			result.Words, result.ABI.SPIRVVersion = binary.Words, binary.Version.String()
			result.ABI.Capabilities, result.ABI.Extensions, result.ABI.Features = binary.Capabilities, binary.Extensions, binary.Features
		}
		return err
	})
	return result, err
}
