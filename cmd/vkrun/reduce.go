package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/reduce"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/trial"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/source"
)

func newReduceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reduce FILE",
		Short: "Shrink a failing file while it fails in the same way",
		Long: `reduce runs FILE, and then ever smaller versions of it, and keeps the smallest that fails
in the same way: a mismatch stays a mismatch in a kernel without faults. FILE itself
is left as it is. Flags of vkrun run apply, and go into the result where they can.`,
		Example: `  vkrun reduce kernel.mlir --grid 64 -O2
  vkrun reduce kernel.mlir --compiler mlir-opt -o small.mlir`,
		Args: cobra.ArbitraryArgs,
	}
	out := cmd.Flags().StringP("output", "o", "", "write to `FILE`, or - for standard output (default: NAME.reduced.mlir beside the source)")
	limit := cmd.Flags().Duration("time", 10*time.Minute, "keep the smallest so far after this long")
	flags := engine.AddFlags(cmd.Flags(), engine.CompileFlags|engine.RunFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := fileArgument(cmd, args)
		if err != nil {
			return err
		}
		src, err := readSource(cmd, name)
		if err != nil {
			return err
		}
		test, err := reduce.Load(src, flags.Words())
		if err != nil {
			return err
		}
		if *out == "" {
			if *out = strings.TrimSuffix(name, filepath.Ext(name)) + ".reduced.mlir"; name == "-" {
				*out = "-"
			}
		}
		return reduceTest(cmd, test, *out, *limit)
	}
	return cmd
}

func reduceTest(cmd *cobra.Command, test *reduce.Test, out string, limit time.Duration) error {
	run, stop, err := startTrials()
	if err != nil {
		return err
	}
	defer stop()
	r, err := reduce.New(cmd.Context(), test, run)
	switch {
	case err != nil:
		return err
	case r.Result.Outcome == trial.Pass:
		return diag.Errorf(diag.Pos{}, diag.Input, "the file passes, so there is nothing to reduce").Hint("give the flags with which it fails")
	case r.Result.Outcome == trial.Refused || r.Result.Outcome == trial.Lacking:
		// Nearly any file can be cut down to one that is still refused, and the error has said all there is.
		fmt.Fprint(cmd.ErrOrStderr(), r.Result.Detail)
		if r.Result.Outcome == trial.Lacking {
			return exitStatus(diag.Device.ExitCode())
		}
		return exitStatus(diag.Input.ExitCode())
	}
	before, progress := test.NumOps(), newProgress("reducing", "runs")
	r.Progress = func() { progress.say("%d ops after %d runs", r.Best.NumOps(), r.Runs) }
	ctx, cancel := context.WithTimeout(cmd.Context(), limit)
	defer cancel()
	err = r.Reduce(ctx)
	progress.clear()

	// Even after Ctrl-C, the smallest so far is worth having.
	if out == "-" {
		fmt.Fprint(cmd.OutOrStdout(), r.Best.Text())
	} else if err := safefile.WriteBytes(out, []byte(r.Best.Text())); err != nil {
		return err
	}
	stderr := cmd.ErrOrStderr()
	fmt.Fprintf(stderr, "%s: reduced from %d ops to %d in %d runs\n", r.Result.Outcome, before, r.Best.NumOps(), r.Runs)
	if out != "-" {
		fmt.Fprintln(stderr, "to repeat:", source.Join(append([]string{"vkrun", out}, r.Best.Outside...)))
	}
	if errors.Is(err, context.DeadlineExceeded) {
		fmt.Fprintln(stderr, "note: --time is up; reduce the result to go on")
		return nil
	}
	return err
}
