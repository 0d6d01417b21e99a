// Package tools starts the outside programs that vkrun can use. No other package does,
// so what a source can make vkrun run is decided by who calls this one.
package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
)

// ErrMissing is in the chain of an error that says that a tool is not installed.
var ErrMissing = errors.New("not installed")

// find returns the path of the first of the names that is on PATH. The tool is for a purpose, and comes in a Debian package.
func find(purpose, debian string, names ...string) (string, error) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", diag.Errorf(diag.Pos{}, diag.Input, "%s needs %s, which is %w", purpose, filepath.Base(names[0]), ErrMissing).
		Hint("install it (the package %s on Debian), and put it on PATH", debian)
}

// failure is a tool's unsuccessful end.
type failure struct {
	tool string
	// complaint is all that it printed.
	complaint string
	err       error
}

// Error returns the start of what the tool complained of.
func (f *failure) Error() string {
	const longest = 300
	reason := strings.TrimSpace(f.complaint)
	if _, message, found := strings.Cut(reason, "error: "); found {
		reason = message
	} else if exit, ok := errors.AsType[*exec.ExitError](f.err); reason == "" && (!ok || exit.Exited()) {
		reason = f.err.Error()
	} else if reason == "" || strings.Contains(reason, "Stack dump") {
		reason = "crashed: " + f.err.Error()
	}
	reason, _, _ = strings.Cut(reason, "\n")
	return fmt.Sprintf("%s: %.*s", f.tool, longest, reason)
}

// run returns a tool's output. If the tool fails, the error is a *failure.
func run(ctx context.Context, input []byte, path string, args ...string) ([]byte, error) {
	return runIn(ctx, "", input, path, args...)
}

// runIn is like run, in a folder.
func runIn(ctx context.Context, dir string, input []byte, path string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, path, args...)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = dir, bytes.NewReader(input), &complaint, time.Second
	output, err := cmd.Output()
	if err == nil {
		return output, nil
	}
	if complaint.Len() == 0 {
		complaint.Write(output)
	}
	return nil, &failure{tool: filepath.Base(path), complaint: complaint.String(), err: err}
}

// explain turns a tool's failure on a file into a diagnostic. locate finds the first error in its complaint, or returns nil.
func explain(ctx context.Context, err error, name string, locate func(complaint string) *diag.Diagnostic) error {
	f, failed := errors.AsType[*failure](err)
	switch {
	case !failed:
		return err
	case ctx.Err() != nil:
		return diag.Stopped(diag.Pos{}, ctx.Err(), "%s was still at work on %s", f.tool, name)
	}
	if d := locate(f.complaint); d != nil {
		return d
	}
	return diag.Errorf(diag.Pos{}, diag.Input, "%s: %w", name, f)
}

var unknownToValidator = lazy.Regexp(`Invalid (opcode|[\w -]+ operand): \d+`)

// ValidateSPIRV returns what spirv-val objects to in a binary. It returns nil if that is
// not installed, or is too old to know an opcode or an enumerant of the binary or to take a null constant as an index, as clang writes it.
func ValidateSPIRV(ctx context.Context, binary []byte) error {
	path, err := exec.LookPath("spirv-val")
	if err != nil {
		return nil
	}
	_, err = run(ctx, binary, path, "-")
	if f, failed := errors.AsType[*failure](err); failed && (unknownToValidator().MatchString(f.complaint) ||
		strings.Contains(f.complaint, "to index into a structure must be an OpConstant") && strings.Contains(f.complaint, "OpConstantNull")) {
		return nil
	}
	return err
}
