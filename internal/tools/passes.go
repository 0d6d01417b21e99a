package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
)

// The ways in which a pass can fail. An error of RunPass wraps at most one.
var (
	// ErrPassBroke is that of a pass which crashes, or leaves IR that does not verify.
	ErrPassBroke = errors.New("the pass is at fault")
	// ErrPassRefused is that of a pass which reports an error in its input.
	ErrPassRefused = errors.New("the pass refuses its input")
)

// Passes is an mlir-opt that runs one pass at a time.
type Passes struct {
	opt string
	// source, unless nil, is the file that the modules come from.
	source *diag.File
}

// FindPasses looks for mlir-opt as FindMLIR does. purpose is what needs it.
func FindPasses(purpose diag.Setting, dir string) (Passes, error) {
	opt, err := findLLVMTool(purpose, dir, "mlir-opt")
	return Passes{opt: opt}, err
}

// WithLocations returns an mlir-opt that prints each op's loc(...), so that what comes of a file leads back to it.
func (p Passes) WithLocations(source *diag.File) Passes { return Passes{p.opt, source} }

func (p Passes) run(ctx context.Context, module []byte, pass string, options ...string) ([]byte, error) {
	if p.source != nil {
		options = append(options, "--mlir-print-debuginfo")
	}
	output, err := run(ctx, module, p.opt, append([]string{"--allow-unregistered-dialect", "--pass-pipeline=builtin.module(" + pass + ")"}, options...)...)
	return lastModule(output), err
}

var (
	moduleStart = lazy.Regexp(`(?m)^module[ {]`)
	// preamble matches a line that may stand ahead of a module: an alias, a comment or nothing.
	preamble = lazy.Regexp(`^([#!][\w$.]+ = |//|$)`)
)

// lastModule returns mlir-opt's output without what its passes have printed ahead of the IR.
func lastModule(output []byte) []byte {
	starts := moduleStart().FindAllIndex(output, -1)
	if starts == nil {
		return output
	}
	start := starts[len(starts)-1][0]
	for start > 0 {
		line := bytes.LastIndexByte(output[:start-1], '\n') + 1
		if !preamble().Match(output[line : start-1]) {
			break
		}
		start = line
	}
	return bytes.TrimLeft(output[start:], "\n")
}

// Reprint returns a file as mlir-opt prints it.
func (p Passes) Reprint(ctx context.Context, file *diag.File) ([]byte, error) {
	text, err := p.run(ctx, []byte(file.Text), "")
	return text, explain(ctx, err, file.Name, func(complaint string) *diag.Diagnostic { return locateInput(file, "mlir-opt: ", complaint) })
}

// RunAll returns a module after some passes, each of which is nested as it needs. Its error is not fit to be shown.
func (p Passes) RunAll(ctx context.Context, module []byte, passes []string) ([]byte, error) {
	return p.run(ctx, module, strings.Join(passes, ","))
}

// RunScript returns a module after a named sequence of a script in the transform dialect.
func (p Passes) RunScript(ctx context.Context, module []byte, script, sequence string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "vkrun-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "script.mlir")
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		return nil, err
	}
	return p.RunPass(ctx, module, fmt.Sprintf(`transform-preload-library{transform-library-paths="%s"},transform-interpreter{entry-point=%s}`, path, sequence))
}

// RunPass returns a module after one pass. A pass for functions, or for another op, is nested as it needs.
func (p Passes) RunPass(ctx context.Context, module []byte, pass string) ([]byte, error) {
	text, err := p.run(ctx, module, pass)
	f, failed := errors.AsType[*failure](err)
	if failed && strings.Contains(f.complaint, "on a PassManager intended to run on 'builtin.module'") {
		pass = "any(" + pass + ")"
		text, err = p.run(ctx, module, pass)
		f, failed = errors.AsType[*failure](err)
	}
	if !failed || ctx.Err() != nil {
		return text, explain(ctx, err, pass, func(string) *diag.Diagnostic { return nil })
	}
	d := diag.Errorf(diag.Pos{}, diag.Input, "%w", f)
	if line, column := ErrorPlace(f); p.source != nil && line > 0 {
		d.Pos = p.source.At(line, column)
	}
	if exit, ok := errors.AsType[*exec.ExitError](f.err); ok && !exit.Exited() || strings.Contains(f.complaint, "Stack dump") {
		return nil, d.Because(ErrPassBroke)
	}
	if _, err := p.run(ctx, nil, pass); err != nil && strings.Contains(f.complaint, "<unknown>:0: error: ") { // with no IR at all, so it is the pipeline's text
		return nil, d.Hint("mlir-opt %s has the names, and %s their options", diag.ToolFlags("--list-passes"), diag.ToolFlags("--help"))
	}
	if _, err := p.run(ctx, module, pass, "--verify-each=false"); err == nil {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "it leaves IR that does not verify: %w", f).Because(ErrPassBroke)
	}
	return nil, d.Because(ErrPassRefused)
}
