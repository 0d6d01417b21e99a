package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/serve"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a kernel or a host program, and check it against the reference",
		Long: `vkrun compiles MLIR to SPIR-V, runs it on a device and checks the results against a
CPU reference. With --grid or --kernel it runs one kernel; otherwise it runs the host
function @main. FILE may be - for standard input, or a name from "vkrun kernels".
It may also be a shader: .comp, .spv, .spvasm, a spirv.module, .cl or .hip.

The exit status is 0 for a pass, 1 for a mismatch or a fault in the kernel, 2 for bad
input, 3 for a device that is missing, lacks something or ran out of time, and 4 if
nothing was shown to be wrong but the run cannot vouch for its result.`,
		Example: `  vkrun kernel.mlir --grid 64x1x1
  vkrun kernel.mlir --grid 64 --arg 0=@in.npy --save 1=out.npy
  vkrun shader.comp --grid 64 --arg 0=1024:random
  vkrun saxpy`,
		Args: cobra.ArbitraryArgs,
	}
	flags := spec.AddFlags(cmd.Flags(), spec.AllFlags)
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object and nothing else")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := fileArgument(cmd, args)
		if err != nil {
			return err
		}
		given, err := flags.Spec()
		if err != nil {
			return err
		}
		request, err := readRequest(cmd, name, given)
		if err != nil {
			return err
		}
		return run(cmd, request, *asJSON)
	}
	return cmd
}

// fileArgument returns the one FILE. Where vkrun stands in for mlir-runner, none means standard input.
func fileArgument(cmd *cobra.Command, args []string) (string, error) {
	switch flags := cmd.Flags(); {
	case len(args) == 1:
		return args[0], nil
	case len(args) > 1:
		d := diag.Errorf(diag.Pos{}, diag.Input, "%s takes one FILE, and got %d: %s", cmd.CommandPath(), len(args), strings.Join(args, " "))
		if near := diag.Closest(args[0], commandNames(cmd)); near != "" {
			return "", d.Hint("did you mean vkrun %s?", near)
		}
		return "", d.Hint("vkrun test runs several files")
	case flags.Changed("shared-libs") || flags.Changed("entry-point-result"):
		return "-", nil
	case flags.NFlag() == 0 && !cmd.HasParent():
		fmt.Fprint(cmd.ErrOrStderr(), cmd.UsageString())
		return "", exitStatus(diag.Input.ExitCode())
	}
	return "", diag.Errorf(diag.Pos{}, diag.Input, "no FILE was given").Hint("name a .mlir file, - for standard input, or a kernel from: vkrun kernels")
}

func run(cmd *cobra.Command, request engine.Request, asJSON bool) error {
	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	programOutput, programErrors := dataWriter(stdout, os.Stdout), stderr
	if isTerminal(os.Stderr) {
		programErrors = &visibleWriter{to: stderr}
	}
	progress := newProgress("checking", "workgroups")
	if !asJSON {
		request.Stdout, request.Stderr, request.Progress = programOutput, programErrors, progress.update
	}
	session, release := openSession(cmd.Context())
	r := session.Run(cmd.Context(), request)
	progress.clear()
	_ = programOutput.Flush() // stdout keeps the error
	r.KeepCompiled()
	r.FailAfterwards(release())
	call := serve.From(cmd.Context())
	call.Explain(r)
	call.ReturnValues(r)
	if asJSON {
		_ = report.WriteJSON(stdout, report.JSON(r))
	} else {
		printReport(stdout, stderr, r)
	}
	return exitWith(r.ExitCode())
}

// maxFindings is how many findings are printed: one fault in unrolled code can make thousands.
const maxFindings = 50

func printFindings(stderr io.Writer, r *engine.Report) {
	fmt.Fprint(stderr, report.Diagnostics(r.Notes...), report.Warnings(r), report.Diagnostics(r.Findings[:min(len(r.Findings), maxFindings)]...))
	if more := len(r.Findings) - maxFindings; more > 0 {
		fmt.Fprintf(stderr, "note: and %d more, which --json lists\n", more)
	}
}

func printReport(stdout, stderr io.Writer, r *engine.Report) {
	printFindings(stderr, r)
	fmt.Fprint(stdout, report.Values(r))
	if r.Status == verdict.Error {
		fmt.Fprint(stderr, report.Mismatches(r), r.Err.Render())
		return
	}
	if r.IsHost() {
		stdout = stderr // the program owns standard output
	}
	fmt.Fprint(stdout, report.Summary(r), report.Mismatches(r))
	fmt.Fprint(stderr, report.Undecided(r))
}
