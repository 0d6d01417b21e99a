package build

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/shader"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/tools"
)

var (
	//go:embed prelude/hip.h
	hipPrelude string
	//go:embed prelude/opencl.h
	openCLPrelude string
	//go:embed prelude/hip_fp16.h
	halfHeader string
	//go:embed prelude/limits.h
	limitsHeader string
)

const (
	preludeName = "vkrun-prelude.h"
	// coveredHeaders are those whose device side HIP's prelude declares.
	coveredHeaders = "hip/hip_runtime.h hip/hip_vector_types.h hip/device_functions.h hip/math_functions.h hip/hip_runtime_api.h " +
		"assert.h cassert stdio.h cstdio math.h cmath stdlib.h cstdlib cstdint cstddef cfloat climits string.h cstring algorithm"
	// portableMacro has the prelude leave out what OpenCL drivers do not take.
	portableMacro = "__VKRUN_PORTABLE__"
)

// extensions let a binary keep what the source says: its float atomics, and that a signed sum is not to wrap.
var extensions = []string{"SPV_EXT_shader_atomic_float_add", "SPV_EXT_shader_atomic_float_min_max", "SPV_KHR_no_integer_wrap_decoration"}

var undeclared = lazy.Regexp(`undeclared identifier|unknown type name|there is no file`)

// compileC compiles OpenCL C or HIP. clang's SPIR-V has neither lines nor the types that parameters
// point to, so the compilation stops at LLVM IR, whose debug information has both.
func compileC(ctx context.Context, p *load.Program, main *diag.File) (compiled, error) {
	clang, err := tools.FindClang(ctx, string(p.Language))
	if err != nil {
		return compiled{}, err
	}
	src := tools.C{File: main, Dir: p.Dir, HIP: p.Language == load.HIP, Included: p.MayInclude(), Include: p.Include}
	if src.Prelude, src.Headers = preludeName, map[string]string{preludeName: openCLPrelude}; src.HIP {
		src.Headers = map[string]string{preludeName: hipPrelude, "hip/hip_fp16.h": halfHeader, "limits": limitsHeader}
		for name := range strings.FieldsSeq(coveredHeaders) {
			src.Headers[name] = ""
		}
	}
	c, m, err := compileWith(ctx, p, clang, src)
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok && src.HIP && undeclared().MatchString(d.Message) {
		return c, d.Hint("vkrun declares the common part of HIP's device side, and no more: take out host code and the C++ library, or declare this yourself")
	}
	if err == nil && src.HIP && !p.Spec.ReferenceOnly() && !isPortable(m) {
		src.Defines = []string{portableMacro}
		_, c.portable, err = compileWith(ctx, p, clang, src)
	}
	return c, err
}

// isPortable reports whether a binary has none of what portableMacro replaces.
func isPortable(m *spv.Module) bool {
	return !shader.Asserts(m) && !shader.Prints(m) && !slices.ContainsFunc(m.Instructions, func(inst *spv.Instruction) bool { return inst.Op == spv.OpAtomicFAddEXT })
}

func compileWith(ctx context.Context, p *load.Program, clang tools.Clang, src tools.C) (c compiled, m *spv.Module, err error) {
	ir, err := clang.EmitIR(ctx, src)
	if err != nil {
		return c, nil, err
	}
	e := newIREditor(ir)
	if c.declared, err = pick(p, e.kernels); err != nil {
		return c, nil, err
	}
	text, err := e.edit(c.declared, p.Spec.SharedMemory.Value)
	if err != nil {
		return c, nil, err
	}
	if c.binary, err = clang.EmitSPIRV(ctx, p.Name, text, extensions...); err != nil {
		return c, nil, err
	}
	if m, err = spv.Read(c.binary); err == nil {
		c.binary = e.withLines(m)
		m, err = spv.Read(c.binary)
	}
	if err != nil {
		return c, nil, diag.Errorf(diag.Pos{}, diag.Input, "%s: %w", p.Name, err)
	}
	return c, m, nil
}

// withLines returns a binary with an OpLine for each call of lineMarker, and with the source's names for its variables.
func (e *irEditor) withLines(m *spv.Module) []byte {
	isMarker := func(id uint32) bool { return m.Name(id) == lineMarker }
	w := newLineWriter(m)
	var pos diag.Pos
	var function uint32
	for _, inst := range m.Instructions {
		if inst.Op == spv.OpFunction {
			function, pos = inst.Result, diag.Pos{}
		}
		switch {
		case isMarker(function), (inst.Op == spv.OpName || inst.Op == spv.OpDecorate) && isMarker(inst.Words[0]):
		case inst.Op == spv.OpFunctionCall && isMarker(inst.Words[0]):
			if i, ok := m.Integer(inst.Words[1]); ok && uint64(i) < uint64(len(e.positions)) {
				pos = e.positions[i]
			}
		case inst.Op == spv.OpName && e.names[inst.Text(1)] != "":
			w.name(inst.Words[0], e.names[inst.Text(1)])
		default:
			w.copy(inst, pos)
		}
	}
	return w.binary()
}
