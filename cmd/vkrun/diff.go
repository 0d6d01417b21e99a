package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/serve"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/shell"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/spec"
)

// flagsOfDevices have no meaning where only the reference runs.
var flagsOfDevices = strings.Fields("device needs check expect spec target without optimize disable workarounds verify-passes spirv compiler pipeline lower timing")

// refuseFlags returns an error if one of some flags was given.
func refuseFlags(cmd *cobra.Command, names []string, to any) error {
	if i := slices.IndexFunc(names, cmd.Flags().Changed); i >= 0 {
		return diag.Textf("%s does not apply to %s", diag.Flag("--"+names[i]), to).Err()
	}
	return nil
}

// checkPasses refuses, ahead of a command's many runs, the flags that do not go with --passes and a pipeline that mlir-opt does not know.
func checkPasses(cmd *cobra.Command, given spec.Spec) error {
	if err := refuseFlags(cmd, flagsOfDevices, diag.Textf("%s, under which only the reference runs", diag.Flag("--passes"))); err != nil {
		return err
	}
	return engine.CheckPasses(cmd.Context(), given)
}

func hideFlags(cmd *cobra.Command, names []string) {
	for _, name := range names {
		cmd.Flags().Lookup(name).Hidden = true
	}
}

func newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff A [B]",
		Short: "Check that a pass has kept a program's meaning",
		Long: `diff runs two forms of a program on the same rounds of inputs, and says whether B refines A:
its results are equal within what A's ops allow, and it has no new fault. With --passes,
mlir-opt makes each stage of a pipeline from A, and the first pass that breaks it is named.
It needs no device.

The exit status is 0 if B refines A, 1 if not, 2 for bad input, and 4 if that cannot be told.`,
		Example: `  vkrun diff before.mlir after.mlir
  vkrun diff model.mlir --passes 'canonicalize,affine-loop-tile{tile-size=8},cse'`,
		Args: cobra.ArbitraryArgs,
	}
	flags := spec.AddFlags(cmd.Flags(), spec.PassFlag)
	out := cmd.Flags().String("out", "", "save the IR before and after a wrong pass in `DIR` (default: a new temporary folder)")
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object and nothing else")
	flags.Add(cmd.Flags(), spec.CompileFlags|spec.RunFlags)
	hideFlags(cmd, flagsOfDevices)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		given, err := flags.Spec()
		if err != nil {
			return err
		}
		request, err := diffRequest(cmd, files, given, *out)
		if err != nil {
			return err
		}
		r := engine.NewSession().Run(cmd.Context(), request) // which opens no device
		before, after, err := saveStages(r, *out)
		serve.From(cmd.Context()).Explain(r)
		if *asJSON {
			run := report.JSON(r)
			run.Before, run.After = before, after
			_ = report.WriteJSON(cmd.OutOrStdout(), run) // stdout keeps the error
		} else {
			printDiff(cmd, r, given, before, after)
		}
		if err != nil { // the verdict stands
			fmt.Fprint(cmd.ErrOrStderr(), diag.Errorf(diag.Pos{}, diag.Warning, "the IR was not saved: %w", err).Render())
		}
		return exitWith(r.ExitCode())
	}
	return cmd
}

func diffRequest(cmd *cobra.Command, files []string, given spec.Spec, out string) (request engine.Request, err error) {
	if err := refuseFlags(cmd, flagsOfDevices, "vkrun diff, which runs only the reference"); err != nil {
		return request, err
	}
	switch info, statErr := os.Stat(out); {
	case given.Passes == "" && len(files) != 2, given.Passes != "" && len(files) != 1:
		if serve.From(cmd.Context()) != nil {
			return request, diag.Textf("diff takes two sources, or one and %s", diag.Flag("--passes", "canonicalize,cse")).Err()
		}
		return request, diag.Errorf(diag.Pos{}, diag.Input, "vkrun diff takes two files, or one and %s", diag.Flag("--passes")).
			Hint("vkrun diff before.mlir after.mlir, or vkrun diff model.mlir %s 'canonicalize,cse'", diag.Flag("--passes"))
	case given.Passes == "" && out != "":
		return request, diag.Errorf(diag.Pos{}, diag.Input, "%s needs %s", diag.Flag("--out"), diag.Flag("--passes"))
	case statErr == nil && !info.IsDir():
		return request, diag.Errorf(diag.Pos{}, diag.Input, "%s is not a folder", diag.Setting{Flag: "--out", Value: out, Word: strconv.Quote(out)}).Hint("name a folder for the IR, which need not exist yet")
	case len(files) == 2 && files[0] == "-" && files[1] == "-":
		return request, diag.Errorf(diag.Pos{}, diag.Input, "only one of the two files can be standard input")
	}
	if request, err = readRequest(cmd, files[0], given); err == nil && len(files) == 2 {
		var later engine.Request
		later, err = readRequest(cmd, files[1], given)
		request.Later = &later.Source
	}
	return request, err
}

// saveStages writes the IR around a pass that has failed or could not be checked, replacing no file, and has the report name the files.
func saveStages(r *engine.Report, dir string) (before, after string, err error) {
	p := r.Pipeline
	if p == nil || p.FirstBad == nil && !p.Refused && (p.Unread == nil || r.Succeeded()) {
		return "", "", nil
	}
	if dir == "" {
		dir, err = os.MkdirTemp("", "vkrun-diff-")
	} else {
		err = os.MkdirAll(dir, 0o755)
	}
	last := cmp.Or(p.Unread, p.Stages[len(p.Stages)-1])
	stem := strings.TrimSuffix(filepath.Base(strings.Trim(p.Source, "<>")), filepath.Ext(p.Source))
	if err == nil {
		before, err = safefile.Create(filepath.Join(dir, fmt.Sprintf("%s.before-%s.mlir", stem, p.Suspects()[0].Name)), p.Before)
	}
	if err == nil && p.After != nil {
		if after, err = safefile.Create(filepath.Join(dir, fmt.Sprintf("%s.after-%s.mlir", stem, last.Name)), p.After); err == nil && p.AfterFile != nil {
			p.AfterFile.Name = after
		}
	}
	return before, after, err
}

func printDiff(cmd *cobra.Command, r *engine.Report, given spec.Spec, before, after string) {
	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	printFindings(stderr, r)
	fmt.Fprint(stdout, report.DiffSummary(r), report.Mismatches(r))
	fmt.Fprint(stderr, report.Undecided(r), report.Diagnostics(r.Err))
	for _, file := range [][2]string{{"before", before}, {"after", after}} {
		if file[1] != "" {
			fmt.Fprintf(stdout, "%-8s%s\n", file[0], diag.Visible(file[1]))
		}
	}
	if after != "" && r.Pipeline.Unread == nil && r.Diff.Original.Name == r.Pipeline.Source && r.Program.Path != "/dev/stdin" {
		if given.Passes = ""; r.Round != nil {
			given = given.With(r.Round.Inputs)
		}
		if r.Functions != nil {
			given.Entry = r.Program.Spec.Entry
		}
		fmt.Fprintln(stdout, "to repeat:", shell.Line(slices.Concat([]string{"vkrun", "diff", shell.Path(r.Pipeline.Source), shell.Path(after)}, given.Words())...))
	}
}
