package codegen

import (
	"cmp"
	"context"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/foreign"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
)

// Compile compiles each gpu.module of a program that has a kernel, or what --module or
// --kernel picks, for any launch that the ABI allows. Only --target device opens a device.
func Compile(ctx context.Context, p *load.Program, probes *Probes, keepCore bool) (results []*compile.Result, err error) {
	module, err := p.Parse(ctx)
	if err != nil {
		return nil, err
	}
	options, err := standaloneOptions(ctx, &p.Spec, probes)
	if err != nil {
		return nil, err
	}
	options.KeepCore = keepCore
	if p.Spec.CallsCompiler() {
		return compileForeign(ctx, p, module, options)
	}
	var unprobed error
	if p.Spec.Target == spec.TargetDevice {
		options.FusedFMA, unprobed = probes.fusedFMA(ctx, p.Spec.Selector(), module.Kernels()...)
	}
	if results, err = compileOwn(ctx, p, module, options); err == nil && unprobed != nil && len(results) > 0 {
		results[0].Diagnostics = append(results[0].Diagnostics,
			diag.Errorf(diag.Pos{}, diag.Warning, "fma is emulated, since the driver's own could not be tried").
				Note(diag.Pos{}, "%s", diag.From(unprobed, diag.Device).Text()).Hint("fastmath<afn> gives the driver's instruction"))
	}
	return results, err
}

func compileOwn(ctx context.Context, p *load.Program, module *mlir.Module, options compile.Options) ([]*compile.Result, error) {
	if p.Spec.Kernel != "" {
		kernel, err := p.Kernel(module)
		if err != nil {
			return nil, err
		}
		result, err := compile.Kernel(ctx, kernel, options)
		return []*compile.Result{result}, err
	}
	modules, err := p.GPUModules(module)
	if err != nil {
		return nil, err
	}
	results := make([]*compile.Result, len(modules))
	for i, gpuModule := range modules {
		if results[i], err = compile.Module(ctx, gpuModule, options); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// compileForeign is Compile with --compiler. Of a result's ABI only the name is known.
func compileForeign(ctx context.Context, p *load.Program, module *mlir.Module, options compile.Options) (results []*compile.Result, err error) {
	var jobs []foreign.Job
	if p.Spec.Kernel != "" {
		kernel, err := p.Kernel(module)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, foreign.Job{Kernels: []*mlir.Op{kernel}})
	} else {
		modules, err := p.GPUModules(module)
		if err != nil {
			return nil, err
		}
		for _, gpuModule := range modules {
			jobs = append(jobs, foreign.Job{Kernels: kernelsOf(gpuModule)})
		}
	}
	compiler := foreign.NewCompiler(&p.Spec)
	for _, job := range jobs {
		gpuModule := job.Kernels[0].Parent()
		result := &compile.Result{ABI: &abi.Module{Name: gpuModule.SymName()}}
		if job.Target, err = compile.Target(gpuModule, options); err != nil {
			return nil, err
		}
		if job.IndexBits, err = compile.AskedIndexBits(job.Kernels[0], options.IndexBits); err != nil {
			return nil, err
		}
		if p.Spec.Compiler == spec.Upstream {
			job.IndexBits = cmp.Or(job.IndexBits, compile.DefaultIndexBits(job.Target))
		}
		for _, kernel := range job.Kernels {
			block, note, err := compile.Block(kernel, options.Block, diag.Flag("--block"))
			if err != nil {
				return nil, err
			}
			if job.Blocks = append(job.Blocks, block); note != nil {
				result.Diagnostics = append(result.Diagnostics, note)
			}
		}
		binary, err := compiler.Compile(ctx, job)
		if err != nil {
			if kept := compiler.Keep(gpuModule); kept != nil {
				err = diag.From(err, diag.Input).Note(diag.Pos{}, "%s", kept.Text())
			}
			return nil, err
		}
		result.Words, results = binary.Words, append(results, result)
	}
	return results, nil
}

func standaloneOptions(ctx context.Context, s *spec.Spec, probes *Probes) (options compile.Options, err error) {
	if options, err = Options(s, nil); err != nil {
		return options, err
	}
	// The binary is for any grid, unless -O2 needs to know it.
	if options.ExpectedGrid = options.Grid; options.Level != compile.O2 {
		options.Grid = spec.Dims{}
	}
	if s.Target != spec.TargetDevice {
		return options, nil
	}
	info, err := probes.Devices.Info(ctx, device.Options{Selector: s.Selector()})
	if err != nil {
		return options, err
	}
	if options.Target = info.Target; info.Target == nil {
		return options, diag.Errorf(diag.Pos{}, diag.Input, "%s needs a device that takes SPIR-V, and %s takes none", diag.Flag("--target", "device"), info.Name)
	}
	options.MatrixLayout = probes.matrixLayouts(ctx, s.Selector())
	return options, nil
}
