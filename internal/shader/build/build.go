// Package build makes the SPIR-V of a shader with the installed tools, and picks and describes its entry point.
package build

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/interp/spvfront"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/shader"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/tools"
)

// glslang and clang would open any file that a source names. So glslang gets copies in which only vkrun's own #include
// lines are left, and clang a virtual file system that holds nothing else.
//
// An #include is looked for beside the file that has it, and then beside the source. ${…} is not filled in there. A
// disassembly has the version of its "; Version:" line, or else the first from 1.3 that it is valid in.

// compiled is a shader's binary, with what its source says beyond that.
type compiled struct {
	binary []byte
	// declared is the kernel of OpenCL C or HIP, which is the binary's only entry point.
	declared *kernel
	// portable, unless nil, is the build for a device.
	portable *spv.Module
}

// kernel is a kernel as its source declares it.
type kernel struct {
	// symbol is the name of its entry point.
	name, symbol string
	pos          diag.Pos
	params       []shader.Declaration
	item         *irItem
}

// Shader returns the entry of a program that is a shader.
func Shader(ctx context.Context, p *load.Program) (*entry.Entry, error) {
	if p.Spec.Foreign() {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s is %s, so no other binary can stand in for it", p.Name, p.Language).
			Hint("%s and %s are for MLIR kernels", diag.Flag("--spirv"), diag.Flag("--compiler"))
	}
	main := diag.NewFile(p.Name, p.Text)
	c, err := compile(ctx, p, main)
	if err != nil {
		return nil, err
	}
	if c.binary, err = specialize(p, c.binary); err != nil {
		return nil, err
	}
	module, err := spv.Read(c.binary)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s: %w", p.Name, err)
	}
	if p.Language == load.SPIRV || p.Language == load.SPIRVAssembly || p.Language == load.SPIRVDialect {
		if err := tools.ValidateSPIRV(ctx, spv.StripDebugInfo(c.binary)); err != nil {
			return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s is not valid SPIR-V: %w", p.Name, cmp.Or(ctx.Err(), err))
		}
	}
	point, declared := &module.EntryPoints[0], c.declared
	if declared == nil {
		kernels := make([]*kernel, len(module.EntryPoints))
		for i, e := range module.EntryPoints {
			kernels[i] = &kernel{name: e.Name, symbol: e.Name}
		}
		if declared, err = pick(p, kernels); err != nil {
			return nil, err
		}
		point = &module.EntryPoints[slices.Index(kernels, declared)]
	}
	binary := &spvfront.Binary{Name: p.Name, Module: module, Source: func(name string) *diag.File {
		if name == main.Name && p.Language != load.SPIRV {
			return main
		}
		return p.Included(name)
	}}
	given := map[string]string{}
	for _, a := range p.Spec.Args {
		given[a.Arg] = a.Value
	}
	return shader.Describe(binary, point, shader.Options{
		Given: given, Name: declared.name, Declared: declared.params, Portable: c.portable,
		LocalBytes: int64(p.Spec.SharedMemory.Value), Locate: locator(cmp.Or(declared.pos, main.Pos(0))),
	})
}

var needsNewerSPIRV = lazy.Regexp(`requires .*SPIR-V 1\.|targeted SPIR-V version`)

func compile(ctx context.Context, p *load.Program, main *diag.File) (c compiled, err error) {
	switch p.Language {
	case load.GLSL:
		env := ""
		if strings.HasPrefix(p.Spec.Target, "vulkan") {
			env = p.Spec.Target
		}
		c.binary, err = tools.CompileGLSL(ctx, tools.GLSL{Name: p.Name, Text: p.Text, TargetEnv: env, Debug: true, Include: p.Include})
		if d, ok := errors.AsType[*diag.Diagnostic](err); ok && d.Kind == diag.Input && !errors.Is(err, tools.ErrMissing) && !strings.Contains(p.Text, "#version") {
			err = d.Hint("begin the shader with #version 450")
		} else if ok && env != "vulkan1.3" && needsNewerSPIRV().MatchString(d.Message) {
			err = d.Hint("add %s", diag.Flag("--target", "vulkan1.3"))
		}
	case load.SPIRVAssembly:
		c.binary, err = assembleInAnyVersion(ctx, main)
	case load.SPIRVDialect:
		c.binary, err = serialize(ctx, p, main)
	case load.OpenCLC, load.HIP:
		return compileC(ctx, p, main)
	default:
		c.binary = p.Binary
	}
	return c, err
}

// pick returns the kernel that --kernel or --entry names, or the only one.
func pick(p *load.Program, kernels []*kernel) (found *kernel, err error) {
	wanted := cmp.Or(p.Spec.Kernel, p.Spec.Entry)
	var all, matching []string
	overloads := map[string]int{}
	for _, k := range kernels {
		overloads[k.name]++
	}
	for _, k := range kernels {
		name := k.name
		template, _, _ := strings.Cut(name, "<")
		if overloads[name] > 1 { // they have only their mangled names to tell them apart
			name = k.symbol
		}
		if all = append(all, name); slices.Contains([]string{"", k.name, template, k.symbol}, wanted) {
			matching, found = append(matching, name), k
		}
	}
	switch {
	case len(matching) == 1:
		return found, nil
	case len(all) == 0:
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s has %w", p.Name, load.ErrNoKernel).
			Hint("a kernel is a function marked __kernel or __global__; a template has to be instantiated")
	case len(matching) > 1:
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s has %d kernels to choose from", p.Name, len(matching)).Hint("pick one with %s: %s",
			diag.Flag("--kernel"), diag.List(matching))
	}
	return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s has no kernel %s", p.Name, wanted).Hint("its kernels are %s", diag.List(all))
}

// locator returns a function that finds the first use of a name from a position on, outside comments. In these languages that declares it.
func locator(from diag.Pos) func(name string) diag.Pos {
	var first map[string]int
	return func(name string) diag.Pos {
		if first == nil {
			first = map[string]int{}
			text := from.File.Text[from.Offset:]
			for _, at := range regexp.MustCompile(`//.*|/\*(?s:.*?)\*/|(?m:^\s*;.*)|\w+`).FindAllStringIndex(text, -1) {
				if _, known := first[text[at[0]:at[1]]]; !known {
					first[text[at[0]:at[1]]] = at[0]
				}
			}
		}
		if at, found := first[name]; found {
			return from.File.Pos(from.Offset + at)
		}
		return diag.Pos{}
	}
}
