package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/bench"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/fuzz"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/fuzz/generate"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/fuzz/program"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/shard"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/shell"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/trial"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/device/sim"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/foreign"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/verdict"
)

const (
	defaultFuzzTime = time.Minute
	maxKernelSize   = 1000
	// foreignKernelSize is small, since one op that a compiler cannot lower loses the whole kernel.
	foreignKernelSize = 4
)

// fuzzCommand holds the flags of vkrun fuzz.
type fuzzCommand struct {
	fuzz.Options
	shard                 string
	types                 []string
	jobs                  int
	asJSON, print, worker bool
	flags                 *spec.Parser
}

func newFuzzCommand() *cobra.Command {
	c := &fuzzCommand{}
	cmd := &cobra.Command{
		Use:   "fuzz",
		Short: "Look for miscompiles with random kernels",
		Long: `fuzz generates well-defined kernels and compares the device with the reference, at random
levels of optimization and with random capabilities hidden. Each failure is reduced and
saved as a test file; failures that reduce to the same ops are merged. Flags that you give win
over the random ones. The feature idioms makes small trees of cheap ops on notable constants,
packed makes byte dot products and f16 pairs, and nests makes loop nests that run at -O2.
Small floats come only if --types names them. With --compiler, kernels keep to what MLIR 22 verifies.

With --passes it generates loop nests and linalg programs instead, and holds what each
pass makes of one to the program, as vkrun diff does. That needs no device.

The exit status is 1 if a kernel failed, and 4 if none was checked.`,
		Example: `  vkrun fuzz --time 10m
  vkrun fuzz --count 100000 --shard 3/8 --out findings
  vkrun fuzz --compiler mlir-opt --features arith,control
  vkrun fuzz --passes affine-loop-fusion,affine-scalrep --features affine
  vkrun fuzz --seed 42 --print`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.IntVar(&c.Count, "count", 0, "run `N` kernels, all shards together")
	flags.DurationVar(&c.Time, "time", 0, "stop after this long (default 1m, without --count)")
	flags.Uint64Var(&c.Seed, "seed", 0, "seed `N` of the first kernel; each further kernel has the next")
	flags.StringVar(&c.Dir, "out", "findings", "save the findings in `DIR`")
	flags.IntVar(&c.MaxFindings, "max-findings", 20, "stop after `N` different findings")
	flags.DurationVar(&c.ReduceTime, "reduce-time", 2*time.Minute, "reduce each failure for at most this long; 0 saves it as it is")
	flags.IntVar(&c.Kernels.Size, "size", 0, fmt.Sprintf("`N` statements in a kernel (default %d, or %d with --compiler), or loop nests with --passes (%d)",
		generate.DefaultSize, foreignKernelSize, program.DefaultSize))
	flags.StringSliceVar(&c.Kernels.Features, "features", nil, "use only this `LIST` of: "+strings.Join(generate.Features(), ", ")+
		"; with --passes: "+strings.Join(program.Features(), ", "))
	flags.StringSliceVar(&c.types, "types", nil, "compute only in i32, f32 and this `LIST` of types")
	flags.IntVarP(&c.jobs, "jobs", "j", min(runtime.GOMAXPROCS(0), defaultMaxJobs), "run `N` kernels at a time")
	flags.StringVar(&c.shard, "shard", "", "run part `I/N` of the seeds, I from 1 (default: this task's in a Slurm job array)")
	flags.BoolVar(&c.print, "print", false, "run nothing: print the kernel of --seed")
	flags.BoolVar(&c.asJSON, "json", false, "print one JSON object and nothing else")
	flags.BoolVar(&c.worker, "worker", false, "")
	flags.Lookup("worker").Hidden = true
	c.flags = spec.AddFlags(flags, spec.CompileFlags|spec.RunFlags|spec.PassFlag)
	hideFlags(cmd, flagsOfOneKernel)
	return cmd
}

// flagsOfOneKernel have no meaning for generated kernels.
var flagsOfOneKernel = strings.Fields("grid block kernel module entry shared-memory arg expect define small require spirv timing check")

// startTrials returns a runner with a worker process of its own.
func startTrials() (trial.Runner, func(), error) {
	self, err := os.Executable()
	run, stop := trial.InWorker([]string{self, "fuzz", "--worker"})
	return run, stop, err
}

func (c *fuzzCommand) run(cmd *cobra.Command, _ []string) error {
	if c.worker {
		return trial.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
	}
	if err := c.applyFlags(cmd); err != nil {
		return err
	}
	device, err := c.fitDevice(cmd)
	if err != nil {
		return err
	}
	if c.print {
		test, err := c.Test(c.Seed)
		if err == nil {
			fmt.Fprint(cmd.OutOrStdout(), test.Text())
		}
		return err
	}
	for range c.jobs {
		run, stop, err := startTrials()
		if err != nil {
			return err
		}
		defer stop()
		c.Runners = append(c.Runners, run)
	}
	progress := newProgress("fuzzing", "kernels")
	c.Progress = func(r *fuzz.Report) { progress.say("%d kernels, %d failed", r.Kernels, r.Failed) }
	if !c.asJSON {
		c.Found = func(f *fuzz.Finding) { progress.clear(); printFinding(cmd.OutOrStdout(), f) }
	}
	results, err := fuzz.Run(cmd.Context(), c.Options)
	progress.clear()
	if err != nil && cmd.Context().Err() == nil {
		return err
	}
	return c.finish(cmd, results, device)
}

// applyFlags checks the flags and fills in the defaults.
func (c *fuzzCommand) applyFlags(cmd *cobra.Command) (err error) {
	if c.Spec, err = c.flags.Spec(); err != nil {
		return err
	}
	if err := refuseFlags(cmd, flagsOfOneKernel, "vkrun fuzz, which makes its own kernels"); err != nil {
		return err
	}
	features := generate.Features()
	if c.Spec.Passes != "" {
		features = program.Features()
		if err := checkPasses(cmd, c.Spec); err != nil {
			return err
		}
	}
	for _, feature := range c.Kernels.Features {
		if !slices.Contains(features, feature) {
			return diag.Errorf(diag.Pos{}, diag.Input, "--features: there is no %q", feature).Hint("choose from %s", strings.Join(features, ", "))
		}
	}
	if err := c.chooseTypes(); err != nil {
		return err
	}
	switch {
	case c.Count < 0 || c.Time < 0 || c.ReduceTime < 0:
		return errors.New("--count, --time and --reduce-time cannot be negative")
	case c.jobs < 1 || c.MaxFindings < 1:
		return errors.New("--jobs and --max-findings must be 1 or more")
	case c.Kernels.Size < 0 || c.Kernels.Size > maxKernelSize:
		return fmt.Errorf("--size %d: want 1 to %d", c.Kernels.Size, maxKernelSize)
	case c.Count == 0 && c.Time == 0:
		c.Time = defaultFuzzTime
	}
	if info, err := os.Stat(c.Dir); !c.print && (c.Dir == "" || err == nil && !info.IsDir()) {
		return diag.Errorf(diag.Pos{}, diag.Input, "--out %q is not a folder", c.Dir).Hint("name a folder for the findings, which need not exist yet")
	}
	if c.Spec.CallsCompiler() && !c.print {
		if err := foreign.NewCompiler(&c.Spec).Check(); err != nil {
			return err
		}
	}
	c.Kernels.Strict = c.Spec.Foreign() || c.Spec.Lower != ""
	c.Vary = !c.Kernels.Strict
	if c.Spec.Lower != "" && c.Spec.IndexBits == 0 {
		c.Spec.IndexBits = 64 // as passes fold an index
	}
	c.Kernels.IndexBits, c.Kernels.SubgroupSize = c.Spec.IndexBits, c.Spec.SubgroupSize
	if c.Kernels.Strict && c.Kernels.Size == 0 {
		c.Kernels.Size = foreignKernelSize
	}
	c.Shard, err = shard.Choose(c.shard, os.Getenv)
	return err
}

func (c *fuzzCommand) chooseTypes() error {
	all := append(generate.Types(), generate.SmallFloats()...)
	if c.Kernels.Types = []*mlir.Type{mlir.I32, mlir.F32}; c.Spec.Passes != "" {
		all = program.Types()
	} else if len(c.types) == 0 {
		c.Kernels.Types = generate.Types()
	}
	for _, name := range c.types {
		i := slices.IndexFunc(all, func(t *mlir.Type) bool { return t.String() == name })
		if i < 0 {
			return diag.Errorf(diag.Pos{}, diag.Input, "--types: there is no %q", name).Hint("choose from %s", strings.Trim(fmt.Sprint(all), "[]"))
		}
		c.Kernels.Types = append(c.Kernels.Types, all[i])
	}
	return nil
}

// fitDevice keeps the kernels to what the device has, and fails early if there is none.
func (c *fuzzCommand) fitDevice(cmd *cobra.Command) (fuzz.Device, error) {
	selector := c.Spec.Selector()
	if c.Spec.Passes != "" {
		selector = spec.ReferenceDevice
	}
	session := engine.NewSession()
	ctx, cancel := context.WithTimeout(cmd.Context(), c.Spec.TimeLimit())
	defer cancel()
	info, err := session.Info(ctx, device.Options{Selector: selector})
	if err = errors.Join(err, session.Close()); err != nil {
		return fuzz.Device{}, err
	}
	if t := info.Target; t != nil {
		if t, err = t.Without(c.Spec.Without...); err != nil {
			return fuzz.Device{}, err
		}
		c.Kernels.NoWideAtomics = !t.Has(target.Int64Atomics)
	}
	if seeded := sim.Seeded(selector, 0, true); seeded != selector { // no one device stands for the campaign
		info.Name = "SPIR-V interpreter as " + strings.Replace(seeded, "0", "SEED", 1)
	}
	return fuzz.Device{Name: info.Name, API: info.API}, nil
}

func (c *fuzzCommand) finish(cmd *cobra.Command, results *fuzz.Report, device fuzz.Device) error {
	if results.Device = device; c.asJSON {
		_ = report.WriteJSON(cmd.OutOrStdout(), results) // stdout keeps the error
	} else {
		printCampaign(cmd.OutOrStdout(), results, c.Spec.Passes != "")
	}
	switch {
	case cmd.Context().Err() != nil:
		return exitStatus(exitInterrupted)
	case results.Status != verdict.Inconclusive || c.Spec.Allows(diag.Inconclusive):
		return exitWith(exitCode(results.Status, &c.Spec))
	case results.Kernels > 0 && c.Spec.Passes != "":
		return diag.Errorf(diag.Pos{}, diag.Inconclusive, "not one program was both changed by a pass and checked").
			Hint("begin the pipeline with the passes that make the input of yours; vkrun fuzz --passes … --print shows a program")
	case results.Kernels == 0:
		return diag.Errorf(diag.Pos{}, diag.Inconclusive, "not one kernel was checked").Hint("raise --time, or --count until this shard has a seed")
	}
	return diag.Errorf(diag.Pos{}, diag.Inconclusive, "not one kernel could be run").Hint("to see why, run one: vkrun fuzz --print > k.mlir; vkrun k.mlir")
}

func printFinding(w io.Writer, f *fuzz.Finding) {
	fmt.Fprintf(w, "%s at seed %d: %s\n", strings.ToUpper(string(f.Kind)), f.Seed, strings.TrimPrefix(f.Pass+" on ", " on ")+strings.Join(f.Ops, " "))
	for line := range strings.Lines(f.Detail) {
		fmt.Fprintln(w, "   ", diag.Visible(strings.TrimSuffix(line, "\n")))
	}
	fmt.Fprintf(w, "    to repeat: %s\n\n", shell.Run(f.File, f.Flags))
}

func printCampaign(w io.Writer, r *fuzz.Report, ofPasses bool) {
	const maxListed = 12
	unit, covered := "kernels", fmt.Sprintf("%d of %d", len(r.Covered), len(r.Covered)+len(r.Uncovered))
	if ofPasses {
		unit, covered = "programs", fmt.Sprint(len(r.Covered))
	}
	fmt.Fprintf(w, "%s; %d %s from seed %d", bench.OneLine(r.Device.Name), r.Kernels, unit, r.Seed)
	if r.Shard != shard.Whole {
		fmt.Fprintf(w, ", shard %s", r.Shard)
	}
	fmt.Fprintf(w, "; %s\ncovered %s ops", report.Duration(time.Duration(r.Seconds*float64(time.Second))), covered)
	if n := len(r.Uncovered); n > maxListed {
		fmt.Fprint(w, " (--json lists them)")
	} else if n > 0 {
		fmt.Fprint(w, "; not ", strings.Join(r.Uncovered, ", "))
	}
	fmt.Fprintln(w)
	reasons := slices.Sorted(maps.Keys(r.Skipped))
	slices.SortStableFunc(reasons, func(a, b string) int { return r.Skipped[b] - r.Skipped[a] })
	for _, reason := range reasons[:min(len(reasons), maxListed)] {
		fmt.Fprintf(w, "skipped %d: %s\n", r.Skipped[reason], bench.OneLine(reason))
	}
	if len(r.Unfinished) > 0 {
		fmt.Fprintln(w, "still running at the end: seeds", strings.Trim(fmt.Sprint(r.Unfinished), "[]"))
	}
	for _, f := range r.Findings {
		fmt.Fprintf(w, "failed %d: %s\n", f.Count, bench.OneLine(f.File))
	}
	fmt.Fprintf(w, "%d passed, %d failed, %d skipped\n", r.Passed, r.Failed, r.Kernels-r.Passed-r.Failed)
}
