package foreign

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
)

// ErrUpstream is wrapped by the error for a kernel of which upstream made no usable binary.
var ErrUpstream = errors.New("upstream cannot lower")

// Upstream makes binaries with MLIR's own tools.
type Upstream struct {
	// Dir holds mlir-opt and mlir-translate; if empty they are looked for.
	Dir string
	// Pipeline replaces the default passes, and must leave a spirv.module.
	Pipeline string
}

// pipelines returns the pipelines to try, in order. The second default is the
// conversion that upstream's own Vulkan tests use: it takes more ops, but has
// only 32-bit indices and is missing from builds without test passes.
func (u Upstream) pipelines(indexBits int) []string {
	const (
		prepare = "inline{default-pipeline=cse},symbol-dce,fold-memref-alias-ops,expand-strided-metadata,lower-affine,arith-expand,convert-math-to-spirv"
		finish  = "spirv.module(reconcile-unrealized-casts,spirv-lower-abi-attrs,spirv-update-vce)"
	)
	switch {
	case strings.HasPrefix(u.Pipeline, "builtin.module("):
		return []string{u.Pipeline}
	case u.Pipeline != "":
		return []string{"builtin.module(" + u.Pipeline + ")"}
	case indexBits == 64:
		return []string{"builtin.module(gpu.module(" + prepare + "),convert-gpu-to-spirv{use-64bit-index=true}," + finish + ")"}
	}
	return []string{
		"builtin.module(gpu.module(" + prepare + "),convert-gpu-to-spirv," + finish + ")",
		"builtin.module(gpu.module(canonicalize," + prepare + "),test-convert-to-spirv{convert-gpu-modules=true}," + finish + ")",
	}
}

// Compile lowers one kernel for a block size and a target.
func (u Upstream) Compile(ctx context.Context, kernel *mlir.Op, block [3]int, t *target.Target, indexBits int) (*Binary, error) {
	opt, err := u.find("mlir-opt")
	if err != nil {
		return nil, err
	}
	translate, err := u.find("mlir-translate")
	if err != nil {
		return nil, err
	}
	text, err := isolate(kernel, block, t)
	if err != nil {
		return nil, diag.From(err, diag.Internal)
	}
	var first error
	for _, pipeline := range u.pipelines(indexBits) {
		binary, err := lower(ctx, opt, translate, text, pipeline)
		if err == nil {
			return binary, nil
		}
		first = cmp.Or(first, err)
	}
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("upstream's tools were still running: %w", ctx.Err())
	case u.Pipeline != "" && strings.Contains(first.Error(), "registered pass"):
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "--pipeline: %w", first)
	}
	return nil, diag.Errorf(kernel.Pos, diag.Input, "%w @%s", ErrUpstream, kernel.SymName()).Note(diag.Pos{}, "%s", diag.From(first, diag.Input).Message)
}

func lower(ctx context.Context, opt, translate, text, pipeline string) (*Binary, error) {
	lowered, err := runTool(ctx, []byte(text), opt, "--pass-pipeline="+pipeline, "--mlir-print-local-scope")
	if err != nil {
		return nil, err
	}
	module, found := cutSPIRVModule(lowered)
	if !found {
		return nil, errors.New("the pipeline left no spirv.module")
	}
	data, err := runTool(ctx, module, translate, "--no-implicit-module", "--serialize-spirv")
	if err != nil {
		return nil, err
	}
	binary, err := Read("upstream's binary", data)
	if err != nil {
		return nil, err
	}
	return binary, binary.Validate(ctx)
}

// find looks for a tool on PATH, and then in the newest of Debian's folders for LLVM.
func (u Upstream) find(tool string) (string, error) {
	candidates := []string{filepath.Join(u.Dir, tool)}
	if u.Dir == "" {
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
	return "", diag.Errorf(diag.Pos{}, diag.Input, "--compiler mlir-opt needs %s, which is not in %s", tool, cmp.Or(u.Dir, "PATH")).
		Hint("install MLIR's tools (mlir-22-tools on Debian), or name their folder with --mlir-bin")
}

// runTool returns a tool's output, or as an error the start of what it complained of.
func runTool(ctx context.Context, input []byte, path string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, path, args...)
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(input), &complaint, time.Second
	output, err := cmd.Output()
	if err == nil {
		return output, nil
	}
	const longest = 300
	reason := strings.TrimSpace(complaint.String())
	if _, message, found := strings.Cut(reason, "error: "); found {
		reason = message
	} else if reason == "" || strings.Contains(reason, "Stack dump") {
		reason = "crashed: " + err.Error()
	}
	reason, _, _ = strings.Cut(reason, "\n")
	return nil, fmt.Errorf("%s: %.*s", filepath.Base(path), longest, reason)
}

// Validate has spirv-val check the binary, if it is installed and knows all that
// the binary uses. Drivers do not check, and may crash.
func (b *Binary) Validate(ctx context.Context) error {
	path, err := exec.LookPath("spirv-val")
	if err != nil {
		return nil
	}
	_, err = runTool(ctx, spv.Bytes(b.Words), path, "-")
	if err == nil || strings.Contains(err.Error(), "Invalid capability operand") {
		return nil
	}
	return diag.Errorf(diag.Pos{}, diag.Input, "%s is not valid SPIR-V: %w", b.Name, cmp.Or(ctx.Err(), err))
}

// cutSPIRVModule returns the first spirv.module of mlir-opt's output, which ends
// at the next line that is indented no deeper.
func cutSPIRVModule(output []byte) (module []byte, found bool) {
	var end []byte
	for line := range bytes.Lines(output) {
		text := bytes.TrimLeft(line, " ")
		if end == nil && bytes.HasPrefix(text, []byte("spirv.module ")) {
			end = append(bytes.Clone(line[:len(line)-len(text)]), '}')
		}
		if end == nil {
			continue
		}
		if module = append(module, line...); bytes.HasPrefix(line, end) {
			return module, true
		}
	}
	return nil, false
}
