package tools

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
)

// MLIR is an installation of upstream's tools.
type MLIR struct{ opt, translate string }

// FindMLIR looks for mlir-opt and mlir-translate in a folder or, if that is "", on
// PATH and then in the newest of Debian's folders for LLVM.
func FindMLIR(dir string) (m MLIR, err error) {
	purpose := diag.Flag("--compiler", "mlir-opt")
	if m.opt, err = findLLVMTool(purpose, dir, "mlir-opt"); err == nil {
		m.translate, err = findLLVMTool(purpose, dir, "mlir-translate")
	}
	return m, err
}

// missing is an ErrMissing in words of its own.
type missing string

func (m missing) Error() string   { return string(m) }
func (missing) Is(err error) bool { return err == ErrMissing }

func findLLVMTool(purpose any, dir, tool string) (string, error) {
	candidates := []string{filepath.Join(dir, tool)}
	if dir == "" {
		installed, _ := filepath.Glob("/usr/lib/llvm-[0-9][0-9]/bin/" + tool) // the pattern is well formed
		slices.Reverse(installed)
		candidates = append(candidates, installed...)
	} else if absolute, err := filepath.Abs(candidates[0]); err == nil {
		candidates[0] = absolute
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", diag.Errorf(diag.Pos{}, diag.Input, "%s needs %s, which is %w", purpose, tool, missing("not in "+cmp.Or(dir, "PATH"))).
		Hint("install MLIR's tools (mlir-22-tools on Debian)%s", diag.Optional(", or name their folder with %s", diag.Flag("--mlir-bin")))
}

// Opt runs a pass pipeline on a module, with more options of mlir-opt. The pipeline may leave out the builtin.module(…) around it.
func (m MLIR) Opt(ctx context.Context, module []byte, pipeline string, options ...string) ([]byte, error) {
	if pipeline = strings.TrimSpace(pipeline); !strings.HasPrefix(pipeline, "builtin.module(") {
		pipeline = "builtin.module(" + pipeline + ")"
	}
	return run(ctx, module, m.opt, append([]string{"--pass-pipeline=" + pipeline}, options...)...)
}

// SerializeSPIRV returns the binary of a spirv.module.
func (m MLIR) SerializeSPIRV(ctx context.Context, module []byte) ([]byte, error) {
	return run(ctx, module, m.translate, "--no-implicit-module", "--serialize-spirv")
}

// Transform returns what a pipeline, which may be empty, makes of a file of text or bytecode. Each op has a loc(...), which is
// in "<stdin>" unless the file gave it one. dir is as for FindMLIR, and purpose is what needs mlir-opt.
func Transform(ctx context.Context, purpose, dir string, file *diag.File, pipeline string) (text string, err error) {
	var m MLIR
	if m.opt, err = findLLVMTool(purpose, dir, "mlir-opt"); err != nil {
		return "", err
	}
	output, err := m.Opt(ctx, []byte(file.Text), pipeline, "--allow-unregistered-dialect", "--mlir-print-debuginfo")
	return string(output), explain(ctx, err, file.Name, func(complaint string) *diag.Diagnostic {
		if m := translateError().FindStringSubmatch(complaint); m != nil && number(m[1]) > 0 {
			return diag.Errorf(file.At(number(m[1]), number(m[2])), diag.Input, "mlir-opt: %.300s", m[3])
		}
		return nil
	})
}

var translateError = lazy.Regexp(`<stdin>:(\d+):(\d+): error: (.*)`)

// SerializeSPIRV returns the binary of a text that is one spirv.module, and whose lines are those of a file. dir is as for FindMLIR.
func SerializeSPIRV(ctx context.Context, dir string, file *diag.File, text string) (binary []byte, err error) {
	var m MLIR
	if m.translate, err = findLLVMTool("a spirv.module", dir, "mlir-translate"); err != nil {
		return nil, err
	}
	binary, err = m.SerializeSPIRV(ctx, []byte(text))
	return binary, explain(ctx, err, file.Name, func(complaint string) *diag.Diagnostic { return locateInput(file, "", complaint) })
}

// locateInput returns the first error that a tool has found in a file on its standard input, or nil.
func locateInput(file *diag.File, prefix, complaint string) *diag.Diagnostic {
	if m := translateError().FindStringSubmatch(complaint); m != nil {
		return diag.Errorf(file.At(number(m[1]), number(m[2])), diag.Input, "%s%s", prefix, m[3])
	}
	return nil
}
