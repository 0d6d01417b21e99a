package codegen

import (
	"cmp"
	"context"

	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/foreign"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/target"
)

// WantsOpenCL reports whether --target or the binary of --spirv is of that flavour.
func (p *Provider) WantsOpenCL() bool {
	return p.Spec.Target == string(target.OpenCL) || p.givenOpenCL
}

// foreignBinary returns the binary of --spirv or --compiler for a launch.
func (p *Provider) foreignBinary(ctx context.Context, l *exec.Launch, k *kernel) (Binary, error) {
	key := variant{Block: l.Block, Shared: l.DynamicShared}.key()
	if k.binaries[key] == nil {
		code, err := p.fit(ctx, l, k)
		if err != nil {
			return Binary{}, err
		}
		k.binaries[key] = &Binary{code: exec.NewCode(code), Assumes32Bits: k.indexBits == 0 && code.Kernel.IndexBits == 32}
	}
	b := k.binaries[key]
	return *b, checkGrid(l, b.code.Name, b.code.Kernel.WrittenGrid)
}

// checkGrid refuses a launch whose binary is good only for another grid.
func checkGrid(l *exec.Launch, binary string, only spec.Dims) error {
	if grid := spec.DimsOf(l.Grid); !only.IsZero() && only != grid {
		return diag.Errorf(l.Pos(), diag.Input, "%s does not fit @%s: it is compiled for the grid %s, and that of the launch is %s", binary, l.Entry.Op().SymName(), only, grid).
			Hint("compile it with %s, or for any grid with %s", diag.Flag("--grid", grid), diag.Flag("-O1"))
	}
	return nil
}

// fit gets the binary, and finds its ABI.
func (p *Provider) fit(ctx context.Context, l *exec.Launch, k *kernel) (*device.Code, error) {
	onDevice := p.Device.Target
	options, err := p.optionsFor(variant{Block: l.Block, Shared: l.DynamicShared, IndexBits: cmp.Or(k.indexBits, compile.DefaultIndexBits(onDevice))})
	if err != nil {
		return nil, err
	}
	options.Level = min(options.Level, compile.O1)
	request := foreign.Request{Launch: l.MLIR(), Device: onDevice, IndexBits: k.indexBits, SubgroupSize: k.subgroupSize}
	environment, err := cmp.Or(options.Target, onDevice).Without(p.Spec.Without...)
	if err != nil {
		return nil, err
	}
	// Another compiler may take a kernel that vkrun's refuses.
	if own, err := compile.Kernel(ctx, l.Entry.Op(), options); err == nil {
		request.Own, environment = own, own.Target
	} else if ctx.Err() != nil {
		return nil, err
	}
	if p.Spec.Compiler == spec.Upstream {
		request.IndexBits = options.IndexBits
	}
	g, err := p.binaryFor(ctx, l, foreign.Job{Target: environment, IndexBits: request.IndexBits})
	if err != nil {
		return nil, err
	}
	binary, err := g.binary.WithBlock(l.Block)
	if err != nil {
		return nil, err
	}
	if request.Entry, err = binary.EntryFor(l.Entry.Op(), g.alone); err != nil {
		return nil, err
	}
	if err := checkGrid(l, binary.Name, request.Entry.WrittenGrid); err != nil {
		return nil, err
	}
	options.Grid = spec.DimsOf(l.Grid)
	binary.Recognize(ctx, &request, options)
	code, notes, err := binary.Fit(request)
	if err != nil && p.spirv == nil && diag.KindOf(err) == diag.Input {
		misfit := diag.From(err, diag.Input)
		return nil, p.Compiler.Unlowered(l.Entry.Pos, l.Entry.Op()).Note(misfit.Pos, "%s", misfit.Text())
	}
	if p.Note(notes...); err == nil {
		code.Name, code.OrderedAtomics = binary.Name, !binary.IsSigned() && p.relaxesAtomics()
		err = p.checkLayouts(ctx, binary.Name, request.Entry, code.Kernel.SubgroupSize)
	}
	return code, err
}

// binaryFor returns the binary that holds a launch's kernel. The job lacks its kernels.
func (p *Provider) binaryFor(ctx context.Context, l *exec.Launch, job foreign.Job) (g given, err error) {
	launched := l.Entry.Op()
	if p.spirv != nil {
		return p.givenFor(launched)
	}
	// Upstream gets the kernel alone, so that one which it cannot lower does not cost the others.
	if job.Kernels = []*mlir.Op{launched}; p.Spec.Compiler != spec.Upstream && l.Site != nil {
		job.Kernels = kernelsOf(launched.Parent())
	}
	for _, kernel := range job.Kernels {
		block := l.Block
		if kernel != launched {
			// If the source gives it no one size, it is compiled again when it is launched.
			if block, _, err = compile.Block(kernel, [3]int{}, ""); err != nil {
				block = [3]int{1, 1, 1}
			}
		}
		job.Blocks = append(job.Blocks, block)
	}
	g.alone = len(job.Kernels) == 1
	g.binary, err = p.Compiler.Compile(ctx, job)
	return g, err
}
