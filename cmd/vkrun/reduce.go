package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/await"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/reduce"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/shell"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/trial"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

func newReduceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reduce FILE",
		Short: "Shrink a failing file while it fails in the same way",
		Long: `reduce runs FILE, and then ever smaller versions of it, and keeps the smallest that fails
in the same way: a mismatch stays a mismatch in a kernel without faults. FILE itself
is left as it is. Flags of vkrun run apply, and go into the result where they can.
With --passes it shrinks a program that a pass breaks, and the pipeline too.

For a failed --expect or assertion it only deletes ops. After --time or Ctrl-C it writes the
smallest so far. A default name that is taken gets a number, as in NAME.reduced-2.mlir. With -o
in another folder, @file paths are rewritten, or move to the command that repeats the failure.

The exit status is 4 if an empty kernel fails in the same way, or --time ends the first run.`,
		Example: `  vkrun reduce kernel.mlir --grid 64 -O2
  vkrun reduce kernel.mlir --compiler mlir-opt -o small.mlir
  vkrun reduce model.mlir --passes 'canonicalize,affine-loop-fusion'`,
		Args: cobra.ArbitraryArgs,
	}
	out := cmd.Flags().StringP("output", "o", "", "write to `FILE`, or - for standard output (default: NAME.reduced.mlir beside the source)")
	limit := cmd.Flags().Duration("time", 10*time.Minute, "keep the smallest so far after this long")
	flags := spec.AddFlags(cmd.Flags(), spec.CompileFlags|spec.RunFlags|spec.PassFlag)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := fileArgument(cmd, args)
		if err != nil {
			return err
		}
		if *limit <= 0 {
			return diag.Errorf(diag.Pos{}, diag.Input, "--time %s: want a time above zero, such as 2m", *limit)
		}
		given, err := flags.Spec()
		if err != nil {
			return err
		}
		if given.Passes != "" {
			if err := checkPasses(cmd, given); err != nil {
				return err
			}
		}
		src, err := readSource(cmd, name)
		if err != nil {
			return err
		}
		to, err := chooseDestination(*out, src, given)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *limit)
		defer cancel()
		return reduceSource(ctx, cmd, src, given, to)
	}
	return cmd
}

// destination is where a reduced test goes.
type destination struct {
	path string // "" for standard output
	// named says that the user gave the path, so that its file may be replaced.
	named bool
}

func chooseDestination(out string, src load.Source, given spec.Spec) (destination, error) {
	info, err := os.Stat(src.Path)
	isPipe := src.Name == "<stdin>" || err == nil && !info.Mode().IsRegular()
	switch {
	case out == "-" || out == "" && isPipe:
		return destination{}, nil
	case out == "":
		return destination{path: strings.TrimSuffix(src.Name, filepath.Ext(src.Name)) + ".reduced.mlir"}, nil
	}
	if err := checkFolder(diag.Flag("-o", out)); err != nil {
		return destination{}, err
	}
	return destination{out, true}, safefile.Apart([]string{out}, load.InputFiles(src, given))
}

// save writes a test, and returns the command that runs it, unless that goes without saying.
func (d destination) save(cmd *cobra.Command, test *reduce.Test) (command string, err error) {
	test = test.MovedTo(filepath.Dir(d.path))
	switch {
	case d.path == "":
		text := test.Text()
		if isTerminal(os.Stdout) {
			text = diag.Visible(text)
		}
		fmt.Fprint(cmd.OutOrStdout(), text)
		if d.path = "FILE"; len(test.Outside.Words()) == 0 {
			return "", nil
		}
	case d.named:
		err = safefile.WriteBytes(d.path, []byte(test.Text()))
	default:
		d.path, err = safefile.Create(d.path, []byte(test.Text()))
	}
	return shell.Run(d.path, test.Outside.Words()), err
}

// loadTest loads a source at the sizes that vkrun run would give it on the device.
func loadTest(ctx context.Context, src load.Source, given spec.Spec) (*reduce.Test, error) {
	own, err := src.Spec()
	if err != nil {
		return nil, err
	}
	var info device.Info
	if all := own.With(given); given.Passes != "" {
		info.Software = true // as the reference is
	} else if len(all.Small) > 0 {
		session := engine.NewSession()
		info, err = session.Info(ctx, device.Options{Selector: all.Selector()})
		if err = errors.Join(err, session.Close()); err != nil {
			return nil, err
		}
	}
	return reduce.Load(src, given, info.Software)
}

// firstRun returns a reducer for a source that fails in a way that can be reduced.
func firstRun(ctx context.Context, cmd *cobra.Command, src load.Source, given spec.Spec, run trial.Runner) (*reduce.Reducer, error) {
	var r *reduce.Reducer
	test, err := await.Call(ctx, func() (*reduce.Test, error) { return loadTest(ctx, src, given) })
	if err == nil {
		r, err = reduce.New(ctx, test, run)
	}
	switch {
	case cmd.Context().Err() != nil && err != nil:
		return nil, errors.New("interrupted")
	case ctx.Err() != nil && err != nil:
		return nil, diag.Errorf(diag.Pos{}, diag.Inconclusive, "--time was up before the file had run once").Hint("raise --time, or lower --timeout for a file that hangs")
	case err != nil:
		return nil, err
	case r.Result.Outcome == verdict.Passed:
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "the file passes, so there is nothing to reduce").Hint("give the flags with which it fails")
	}
	// Nearly any file can be cut down to one that still ends so, and the error has said all there is.
	if kind, ok := map[verdict.Outcome]diag.Kind{verdict.Refused: diag.Input, verdict.Lacking: diag.Device, verdict.Undecided: diag.Inconclusive}[r.Result.Outcome]; ok {
		fmt.Fprint(cmd.ErrOrStderr(), diag.Visible(r.Result.Detail))
		return nil, exitStatus(kind.ExitCode())
	}
	return r, nil
}

func reduceSource(ctx context.Context, cmd *cobra.Command, src load.Source, given spec.Spec, to destination) error {
	run, stop, err := startTrials()
	if err != nil {
		return err
	}
	defer stop()
	r, err := firstRun(ctx, cmd, src, given, run)
	if err != nil {
		return err
	}
	stderr := cmd.ErrOrStderr()
	before, progress := r.Best.NumOps(), newProgress("reducing", "runs")
	r.Progress = func() { progress.say("%d ops after %d runs", r.Best.NumOps(), r.Runs) }
	if err = r.Vet(ctx); err == nil {
		err = r.Reduce(ctx)
	} else if ctx.Err() == nil {
		fmt.Fprint(stderr, diag.Visible(r.Result.Detail))
		return err
	}
	progress.clear()

	// Even after Ctrl-C, the smallest so far is worth having.
	command, saveErr := to.save(cmd, r.Best)
	if saveErr != nil {
		return saveErr
	}
	fmt.Fprintf(stderr, "%s: reduced from %d ops to %d in %d runs\n", r.Result.Outcome, before, r.Best.NumOps(), r.Runs)
	if command != "" {
		fmt.Fprintln(stderr, "to repeat:", command)
	}
	switch {
	case err != nil && cmd.Context().Err() != nil:
		return exitStatus(exitInterrupted)
	case errors.Is(err, context.DeadlineExceeded):
		fmt.Fprintln(stderr, "note: --time is up; reduce the result to go on")
		return nil
	}
	return err
}
