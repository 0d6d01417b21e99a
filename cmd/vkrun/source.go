package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/amber"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/serve"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/shell"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/source"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/kernels"
)

// readRequest reads the FILE of one run. A --timeout on the command line covers
// the wait for it too; the default does not, as a pipe may come from a slow tool.
func readRequest(cmd *cobra.Command, name string, given spec.Spec) (request engine.Request, err error) {
	request.Spec = given
	ctx := cmd.Context()
	if timeout := given.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		request.Start = time.Now()
		ctx, cancel = context.WithTimeoutCause(ctx, timeout,
			diag.Stopped(diag.Pos{}, context.DeadlineExceeded, "timeout after %s: the source was still being read", timeout).Hint("raise %s", diag.Flag("--timeout")))
		defer cancel()
	}
	request.Source, err = readSourceUntil(ctx, cmd, name)
	return request, err
}

// readSource reads a FILE argument: a path, - for standard input, or the name of
// a library kernel if no file has that name.
func readSource(cmd *cobra.Command, name string) (load.Source, error) {
	return readSourceUntil(cmd.Context(), cmd, name)
}

func readSourceUntil(ctx context.Context, cmd *cobra.Command, name string) (load.Source, error) {
	if data, ok := serve.From(ctx).Source(name); ok {
		return load.Bytes(name, data)
	}
	if amber.IsScript(name) {
		return load.Source{}, diag.Errorf(diag.Pos{}, diag.Input, "%s is a script of Amber's, which only vkrun test runs", name).
			Hint("run: vkrun test %s", shell.Line(shell.Path(name)))
	}
	if info, err := os.Stat(name); err != nil || info.IsDir() {
		if src, ok := librarySource(name); ok {
			return src, nil
		}
	}
	type result struct {
		src load.Source
		err error
	}
	done := make(chan result, 1)
	go func() { // a pipe can block, and Ctrl-C must not wait for it
		if name != "-" {
			src, err := load.File(name)
			done <- result{src, err}
			return
		}
		var src load.Source
		data, err := source.Read("<stdin>", cmd.InOrStdin())
		if err == nil {
			src, err = load.Bytes("<stdin>", data)
		}
		src.Path = "/dev/stdin" // the shell may have put a file there, which no output is to replace
		done <- result{src, err}
	}()
	select {
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return load.Source{}, context.Cause(ctx)
		}
		return load.Source{}, errors.New("interrupted")
	case r := <-done:
		if !errors.Is(r.err, fs.ErrNotExist) {
			return r.src, r.err
		}
		if near := diag.Closest(strings.TrimSuffix(name, ".mlir"), slices.Concat(commandNames(cmd), libraryNames())); near != "" {
			return r.src, diag.From(r.err, diag.Input).Hint("did you mean %s?", near)
		}
		return r.src, r.err
	}
}

func commandNames(cmd *cobra.Command) []string {
	var names []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return names
}

// libraryNames lists the library's kernels in order of name.
func libraryNames() []string {
	names, _ := fs.Glob(kernels.FS, "*.mlir") // the pattern is well formed
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".mlir")
	}
	return names
}

// librarySource returns the library kernel of that name.
func librarySource(name string) (src load.Source, ok bool) {
	text, err := fs.ReadFile(kernels.FS, name+".mlir")
	return load.Source{Name: name, Text: string(text)}, err == nil
}
