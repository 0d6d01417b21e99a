package codegen

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/foreign"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value/input"
)

// given is the binary that --spirv has for a gpu.module.
type given struct {
	path string
	// binary is nil if a folder lacks the file.
	binary *foreign.Binary
	// alone says that only one kernel can be run from it, so that its entry point may have any name.
	alone bool
}

// ReadSPIRV reads what --spirv names, if anything: one binary for all that an entry
// may launch, or a folder with one for each gpu.module, as vkrun compile writes it.
func (p *Provider) ReadSPIRV(ctx context.Context, entry *mlir.Op) error {
	flag := p.Spec.SPIRV
	if flag.Value == "" {
		return nil
	}
	root := entry
	for root.Parent() != nil {
		root = root.Parent()
	}
	kernels, path := (&mlir.Module{Op: root}).Kernels(), flag.Resolve(flag.Value)
	p.spirv = map[*mlir.Op]given{}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		binary, err := p.readBinary(ctx, path)
		for _, kernel := range kernels {
			p.spirv[kernel.Parent()] = given{path, binary, entry.IsKernel() || len(kernels) == 1}
		}
		return err
	}
	var modules []*mlir.Op
	var names []string
	for _, kernel := range kernels {
		if module := kernel.Parent(); len(modules) == 0 || modules[len(modules)-1] != module {
			modules, names = append(modules, module), append(names, module.SymName())
		}
	}
	for i, name := range foreign.FileNames(names) {
		if entry.IsKernel() && entry.Parent() != modules[i] {
			continue
		}
		g := given{path: filepath.Join(path, name+".spv"), alone: entry.IsKernel() || len(kernelsOf(modules[i])) == 1}
		if _, err := os.Stat(g.path); !os.IsNotExist(err) {
			if g.binary, err = p.readBinary(ctx, g.path); err != nil {
				return err
			}
		}
		p.spirv[modules[i]] = g
	}
	return nil
}

func kernelsOf(module *mlir.Op) []*mlir.Op {
	return slices.DeleteFunc(slices.Clone(module.Body().Ops), func(op *mlir.Op) bool { return !op.IsKernel() })
}

func (p *Provider) readBinary(ctx context.Context, path string) (*foreign.Binary, error) {
	flag := p.Spec.SPIRV
	data, err := input.ReadRegular(ctx, path, spv.MaxBytes)
	if errors.Is(err, memlimit.ErrOutOfMemory) {
		return nil, err
	} else if err != nil {
		return nil, diag.Errorf(flag.Pos(), diag.Input, "%s: %w", diag.Flag("--spirv"), err)
	}
	binary, err := foreign.Read(path, data)
	if err != nil {
		return nil, err
	}
	if p.givenOpenCL = p.givenOpenCL || binary.OpenCL; flag.InFile() {
		return binary, nil // a line of a file starts no program, not even the validator
	}
	return binary, binary.Validate(ctx)
}

// givenFor returns the binary that --spirv has for a kernel.
func (p *Provider) givenFor(kernel *mlir.Op) (given, error) {
	g := p.spirv[kernel.Parent()]
	if g.binary == nil {
		return g, diag.Errorf(kernel.Pos, diag.Input, "%s: there is no file %s for gpu.module @%s", diag.Flag("--spirv"), g.path, kernel.Parent().SymName()).
			Hint("the folder needs a binary for each gpu.module, named as vkrun compile -o FOLDER/ names it")
	}
	return g, nil
}
