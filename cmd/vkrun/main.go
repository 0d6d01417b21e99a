// Command vkrun compiles GPU kernels written in MLIR to SPIR-V, runs them, checks
// them against a CPU reference and times them. docs/reference/cli.md is its manual.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/crash"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

func main() {
	status := execute()
	safefile.Shutdown()
	os.Exit(status)
}

// newRootCommand returns vkrun itself, which without a subcommand is vkrun run. It
// leaves out the subcommands that are of no use for these arguments.
func newRootCommand(args ...string) *cobra.Command {
	root := newRunCommand()
	root.Use = "vkrun FILE"
	root.Short = "Compile, run, check and time GPU kernels written in MLIR"
	root.Version = buildVersion()
	root.SetVersionTemplate("vkrun {{.Version}}\n")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return spec.FlagError(cmd.Flags(), err).Hint("%s --help lists the flags", cmd.CommandPath())
	})
	if root.AddCommand(newCompileCommand()); len(args) > 0 && args[0] == "compile" {
		return root // setting up the others takes as long as compiling a small kernel
	}
	root.AddCommand(
		newRunCommand(),
		newDiffCommand(),
		newFuzzCommand(),
		newReduceCommand(),
		newTestCommand(),
		newBenchCommand(),
		newTuneCommand(),
		newProfileCommand(),
		newViewCommand(),
		newDevicesCommand(),
		newKernelsCommand(),
		newVersionCommand(),
		newManCommand(),
		newServeCommand(),
	)
	return root
}

// exitStatus is the error of a command that has printed all that it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exitCode returns the exit status for a command's verdict, which is no error.
func exitCode(status verdict.Status, given *spec.Spec) int {
	if status == verdict.Inconclusive && given.Allows(diag.Inconclusive) {
		return 0
	}
	return status.ExitCode(nil)
}

// exitWith returns the error, if any, that ends a command with an exit status.
func exitWith(status int) error {
	if status == 0 {
		return nil
	}
	return exitStatus(status)
}

// execute runs the command line, and returns the exit status.
func execute() int {
	ctx := handleSignals()
	memlimit.PaceCollector()
	asJSON := slices.Contains(os.Args, "--json")
	reportDriverCrashes(asJSON)
	stdout := &checkedWriter{to: os.Stdout}
	root := newRootCommand(os.Args[1:]...)
	root.SetOut(stdout)
	root.SetArgs(respellRunnerFlags(os.Args[1:]))
	err := root.ExecuteContext(ctx)

	status, printed := errors.AsType[exitStatus](err)
	if err != nil && !printed {
		d := diag.From(err, diag.Input)
		status = exitStatus(d.Kind.ExitCode())
		if asJSON && !stdout.used {
			_ = report.WriteJSON(stdout, report.Failure(d)) // stdout keeps the error
		} else {
			fmt.Fprint(os.Stderr, d.Render())
		}
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return exitInterrupted
	case stdout.err != nil && int(status) < diag.Input.ExitCode():
		fmt.Fprintln(os.Stderr, "error: cannot write the output:", stdout.err)
		return diag.Input.ExitCode()
	}
	return int(status)
}

// reportDriverCrashes makes a crash of the driver an error of the device.
func reportDriverCrashes(asJSON bool) {
	to := os.Stderr
	if asJSON {
		to = os.Stdout
	}
	crash.Handle(to, diag.Device.ExitCode(), func(signal string) string {
		d := diag.Errorf(diag.Pos{}, diag.Device, "the device's driver crashed (%s)", signal).
			Hint("try -O0, another --device or a newer driver; a --spirv binary that is not valid, or too little memory, can also do this")
		if !asJSON {
			return d.Render()
		}
		var text strings.Builder
		_ = report.WriteJSON(&text, report.Failure(d)) // a Builder cannot fail
		return text.String()
	})
}

// respellRunnerFlags gives a second dash to the flags that mlir-runner takes with one.
func respellRunnerFlags(args []string) []string {
	args = append([]string{}, args...)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); name == "-shared-libs" || name == "-entry-point-result" {
			args[i] = "-" + arg
		}
	}
	return args
}

// checkedWriter keeps the first error, so that commands need not check each print.
type checkedWriter struct {
	mu   sync.Mutex
	to   io.Writer
	used bool
	err  error
}

func (w *checkedWriter) Write(p []byte) (n int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.used = true; w.err == nil {
		n, w.err = w.to.Write(p)
	}
	return n, w.err
}
