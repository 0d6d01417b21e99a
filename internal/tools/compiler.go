package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
)

// FindCompiler returns the path of the program that --compiler names. A bare name is looked for on PATH, then in the working folder.
func FindCompiler(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil && filepath.Base(program) == program {
		if _, absent := os.Stat(program); absent == nil {
			path, err = exec.LookPath("." + string(filepath.Separator) + program)
		}
	}
	if err == nil {
		return filepath.Abs(path)
	}
	reason := "there is no such program"
	if _, absent := os.Stat(program); absent == nil {
		reason = "it is not an executable file"
	}
	return "", diag.Errorf(diag.Pos{}, diag.Input, "%s: %w", diag.Flag("--compiler", program), missing(reason)).
		Hint("give vkrun, mlir-opt, or a program that is called as PROGRAM IN.mlir OUT.spv; put further arguments in a script")
}

// Compile runs "path IN.mlir OUT.spv" on a module, and returns the binary, which may have so many bytes.
// What a program wrote before it failed is returned with the error.
func Compile(ctx context.Context, path, module string, limit int64) ([]byte, error) {
	dir, err := os.MkdirTemp("", "vkrun-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	in, out := filepath.Join(dir, "in.mlir"), filepath.Join(dir, "out.spv")
	if err := os.WriteFile(in, []byte(module), 0o600); err != nil {
		return nil, err
	}
	_, failed := run(ctx, nil, path, in, out)
	var binary []byte
	switch info, absent := os.Stat(out); {
	case absent != nil || !info.Mode().IsRegular() || info.Size() == 0:
		err = fmt.Errorf("%s ended with status 0, and wrote no binary to its second argument", filepath.Base(path))
	case info.Size() > limit:
		err = fmt.Errorf("%s wrote more than the limit of %d MiB", filepath.Base(path), limit>>20)
	default:
		binary, err = os.ReadFile(out)
	}
	if failed != nil {
		return binary, failed
	}
	return binary, err
}

var errorPlace = lazy.Regexp(`(?m)(?:<stdin>|\bin\.mlir):(\d+):(\d+): error: `)

// ErrorPlace returns the line and column of its input at which a tool has reported its first error, or zeros.
func ErrorPlace(err error) (line, column int) {
	if f, failed := errors.AsType[*failure](err); failed {
		if m := errorPlace().FindStringSubmatch(f.complaint); m != nil {
			return number(m[1]), number(m[2])
		}
	}
	return 0, 0
}

// Complaint returns all that a tool printed before it failed.
func Complaint(err error) string {
	if f, failed := errors.AsType[*failure](err); failed {
		return f.complaint
	}
	return ""
}
