package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/await"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/bench"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/chart"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/serve"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

// timingFlags are those that bench and tune share.
type timingFlags struct {
	bench.Options
	quick, asJSON bool
	plot          string
}

// quickTime is the default of --time with --quick.
const quickTime = 100 * time.Millisecond

func (f *timingFlags) add(cmd *cobra.Command, budget time.Duration, plotted string) {
	set := cmd.Flags()
	set.DurationVar(&f.Time, "time", budget, "the longest to sample each for")
	set.BoolVar(&f.Cold, "cold", false, "empty the device's caches before each repeat")
	set.BoolVar(&f.quick, "quick", false, "use the --small sizes on any device, and a --time of "+quickTime.String())
	set.StringVar(&f.plot, "plot", "", "draw "+plotted+" in this `FILE`, .svg or .png")
	set.BoolVar(&f.asJSON, "json", false, "print one JSON object and nothing else")
}

// check refuses bad values now, and not after a long run.
func (f *timingFlags) check(cmd *cobra.Command) error {
	if f.quick && !cmd.Flags().Changed("time") {
		f.Time = quickTime
	}
	if f.Time <= 0 || f.Time > time.Hour {
		return diag.Errorf(diag.Pos{}, diag.Input, "%s: want a time above zero and up to 1h, such as 500ms", diag.Flag("--time", f.Time))
	}
	if f.plot == "" {
		return nil
	}
	if err := chart.CheckPath(f.plot); err != nil {
		return err
	}
	return checkOutput(diag.Flag("--plot", f.plot))
}

// checkOutput refuses, ahead of a long run, a file for a report that cannot be meant.
func checkOutput(file diag.Setting) error {
	if filepath.Ext(file.Value) == ".mlir" || load.IsShaderName(file.Value) {
		return diag.Errorf(diag.Pos{}, diag.Input, "%s would put a report in the place of a source", file).
			Hint("give %s a file of its own", diag.Flag(file.Flag))
	}
	return checkFolder(file)
}

// checkFolder refuses a path at which no file can be.
func checkFolder(file diag.Setting) error {
	path := file.Value
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return diag.Errorf(diag.Pos{}, diag.Input, "%s is a folder", file).Hint("name a file in it")
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return diag.Errorf(diag.Pos{}, diag.Input, "%s: there is no folder %s", file, filepath.Dir(path))
	}
	return nil
}

type benchCommand struct {
	*cobra.Command
	timingFlags
	flags                            *spec.Parser
	given                            spec.Spec
	format, out, baseline, threshold string
	plan                             bench.Plan
}

// everyValue is a flag that also keeps each value that it is given.
type everyValue struct {
	pflag.Value
	values *[]string
}

func (v everyValue) Set(text string) error {
	*v.values = append(*v.values, text)
	return v.Value.Set(text)
}

func newBenchCommand() *cobra.Command {
	c := &benchCommand{Command: &cobra.Command{
		Use:   "bench [FILE...]",
		Short: "Check kernels and host programs, then time them",
		Long: `vkrun bench checks each FILE as vkrun run does, and times those that pass with the
device's timestamps. A host program is timed whole and launch by launch. With no
FILE it runs the kernel library. A list, as in -D N=1024,4096, sweeps the values.

With --compare they take turns on the device, and each gets its time over the first's:
files, binaries (--spirv twice) or flag sets (--flags twice).

The exit status is 1 if a file is wrong or faulty, or slower than the --baseline,
and 4 if the comparison with the baseline cannot be decided.`,
		Example: `  vkrun bench kernel.mlir --grid 4096 --block 256
  vkrun bench old.mlir new.mlir --compare
  vkrun bench kernel.mlir --compare --flags=-O1 --flags=-O2
  vkrun bench copy -D N=1024..1048576 --plot sizes.svg
  vkrun bench --out base.json
  vkrun bench --baseline base.json --threshold 5%`,
	}}
	c.add(c.Command, time.Second, "a roofline, a sweep or a comparison")
	set := c.Flags()
	set.StringVar(&c.format, "format", "table", "table, json, csv, or go for benchstat")
	set.StringVar(&c.out, "out", "", "save the results as JSON in this `FILE`")
	set.StringVar(&c.baseline, "baseline", "", "compare with the results that --out saved in this `FILE`")
	set.StringVar(&c.threshold, "threshold", "3%", "the slowdown past which --baseline fails")
	set.BoolVar(&c.plan.Compare, "compare", false, "time them in turn, and give each one's time over the first's")
	set.StringArrayVar(&c.plan.FlagSets, "flags", nil, "time each file with these further `FLAGS`; repeat it for each set")
	c.flags = spec.AddFlags(set, spec.CompileFlags|spec.RunFlags)
	binary := set.Lookup("spirv")
	binary.Value = everyValue{binary.Value, &c.plan.Binaries}
	c.RunE = func(_ *cobra.Command, args []string) error { return c.run(args) }
	return c.Command
}

// parseThreshold reads 5% or 0.05. A bare 5 can only mean the same.
func parseThreshold(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(number, 64)
	if err != nil || !(share >= 0 && share <= 1e6) {
		return 0, diag.Errorf(diag.Pos{}, diag.Input, "%s: want a share such as 5%% or 0.05", diag.Flag("--threshold", text))
	}
	if isPercent || share >= 1 {
		share /= 100
	}
	return share, nil
}

func (c *benchCommand) checkFlags() (err error) {
	switch {
	case bench.Formats[c.format] == nil:
		return diag.Errorf(diag.Pos{}, diag.Input, "%s: want one of %s", diag.Flag("--format", c.format), strings.Join(slices.Sorted(maps.Keys(bench.Formats)), ", "))
	case c.asJSON && c.Flags().Changed("format") && c.format != "json":
		return diag.Errorf(diag.Pos{}, diag.Input, "%s and %s ask for different output", diag.Flag("--json"), diag.Flag("--format", c.format)).
			Hint("%s saves JSON beside any format", diag.Flag("--out"))
	case c.plan.Compare && c.baseline != "":
		return diag.Errorf(diag.Pos{}, diag.Input, "%s and %s hold the times against different things", diag.Switch("--compare"), diag.Flag("--baseline")).Hint("give one of them")
	case c.asJSON:
		c.format = "json"
	}
	if c.given, err = c.flags.Spec(); err != nil {
		return err
	}
	if err := checkOutput(diag.Flag("--out", c.out)); err != nil {
		return err
	}
	return c.check(c.Command)
}

func (c *benchCommand) run(files []string) error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	var err error
	if c.Threshold, err = parseThreshold(c.threshold); err != nil {
		return err
	}
	if c.Baseline, err = awaitBaseline(c.Context(), c.baseline, bench.Load); err != nil {
		return err
	}
	if c.plan.Sources, err = c.sources(files); err != nil {
		return err
	}
	if !c.plan.Compare || len(c.plan.Binaries) < 2 {
		c.plan.Binaries = nil // the last holds for all, as with any flag
	}
	c.Spelling = serve.From(c.Context()).Spelling()
	c.plan.Spec, c.plan.Small, c.Stored = c.given, c.quick, c.out != "" || c.baseline != ""
	groups, err := c.plan.Groups()
	if err != nil {
		return err
	}
	if err := c.checkFiles(slices.Concat(groups...)); err != nil {
		return err
	}
	results, status, err := c.timeAll(groups, len(files) == 0)
	if err != nil {
		return err
	}
	return c.finish(results, status)
}

// checkFiles refuses outputs that would replace an input. Only --out may be the baseline, which a pass updates.
func (c *benchCommand) checkFiles(subjects []bench.Subject) error {
	var inputs []string
	for _, s := range subjects {
		inputs = append(inputs, load.InputFiles(s.Source, s.Spec)...)
	}
	if err := safefile.Apart([]string{c.out, c.plot}, inputs); err != nil {
		return err
	}
	if c.plot != "" && sameFile(c.out, c.plot) {
		return diag.Errorf(diag.Pos{}, diag.Input, "%s and %s both name %s", diag.Flag("--out"), diag.Flag("--plot"), c.plot).Hint("give each a file of its own")
	}
	return safefile.Apart([]string{c.plot}, []string{c.baseline})
}

// finish holds the results against the baseline, prints and saves them. Status is the highest exit status of the runs.
func (c *benchCommand) finish(results *bench.Report, status int) error {
	var slower []*bench.Result
	var unmatched error
	if c.Baseline != nil {
		slower, unmatched = results.Compare(c.Baseline, c.Threshold)
	}
	if results.Conclude(); unmatched != nil {
		results.Status = verdict.Error
	}
	_ = bench.Formats[c.format](results, c.OutOrStdout()) // stdout keeps the error
	say := func(format string, args ...any) {
		fmt.Fprintln(c.ErrOrStderr(), bench.OneLine(c.Spelling.Sprintf(format, args...)))
	}
	for _, warning := range results.Warnings {
		say("warning: %s", warning)
	}
	for _, text := range results.Undecided {
		say("inconclusive: %s", text)
	}
	for _, r := range slower {
		say("%s is %.1f%% slower than the baseline", r.Name, 100*(r.Change.Ratio-1))
	}
	if results.Status != verdict.Error {
		status = exitCode(results.Status, &c.given)
	}
	if results.Status != verdict.Pass && c.out != "" && sameFile(c.out, c.baseline) {
		say("note: %s is kept as it was; to accept these times, run with %s alone", c.out, diag.Flag("--out"))
		c.out = ""
	}
	if err := errors.Join(unmatched, c.save(results)); err != nil || status == 0 {
		return err
	}
	return exitStatus(status)
}

// awaitBaseline returns nil for no path. A pipe can block, and Ctrl-C must not wait for it.
func awaitBaseline[R any](ctx context.Context, path string, read func(string) (*R, error)) (*R, error) {
	if path == "" {
		return nil, nil
	}
	r, err := await.Call(ctx, func() (*R, error) { return read(path) })
	if errors.Is(err, context.Canceled) {
		return nil, errors.New("interrupted")
	}
	return r, err
}

// sources reads the files, or with none the library.
func (c *benchCommand) sources(files []string) (sources []load.Source, err error) {
	if len(files) == 0 {
		for _, name := range libraryNames() {
			src, _ := librarySource(name)
			sources = append(sources, src)
		}
	}
	for _, file := range files {
		src, err := readSource(c.Command, file)
		if err != nil {
			return nil, err
		}
		sources = append(sources, src)
	}
	return sources, nil
}

// timeAll returns the results and the exit status that the failures among them call for.
func (c *benchCommand) timeAll(groups [][]bench.Subject, isLibrary bool) (results *bench.Report, status int, err error) {
	session, release := openSession(c.Context())
	b := bench.New(session, c.Options)
	defer func() {
		b.Close()
		err = errors.Join(err, release())
	}()
	progress := newProgress("timing", "files")
	defer progress.clear()
	total := len(groups) * len(groups[0])
	for i, group := range groups {
		var all []*bench.Checked
		for j, s := range group {
			progress.update(int64(i*len(group)+j), int64(total))
			checked := b.Check(c.Context(), s.Name, engine.Request{Source: s.Source, Spec: s.Spec, Small: c.quick})
			checked.Result.Defines, all = s.Defines, append(all, checked)
			if !c.plan.Compare {
				b.Time(c.Context(), checked)
			}
			code, problems, err := c.outcome(checked, total == 1, isLibrary)
			if err != nil {
				return nil, 0, err
			}
			if status = max(status, code); problems != "" && !c.asJSON {
				progress.clear()
				fmt.Fprint(c.ErrOrStderr(), diag.Visible(problems))
			}
		}
		if c.plan.Compare {
			if _, err := b.TimeInTurn(c.Context(), all); err != nil {
				return nil, 0, err
			}
		}
	}
	return b.Report(), status, nil
}

// outcome returns the exit status and the diagnostics of a run, or the error that ends the command.
func (c *benchCommand) outcome(checked *bench.Checked, isOnly, isLibrary bool) (status int, problems string, _ error) {
	run := checked.Run
	kept := run.KeepCompiled()
	serve.From(c.Context()).Explain(run)
	switch {
	case run.Status == verdict.Inconclusive: // the report's status covers it
	case run.Status == verdict.Error && (c.Context().Err() != nil || isOnly || bench.LacksDevice(run)):
		for _, note := range kept {
			run.Err = run.Err.Note(diag.Pos{}, "%s", note.Text())
		}
		return 0, "", run.Err
	case isLibrary && run.Unsupported():
		checked.Result.Status = bench.Skipped
		return 0, "", nil
	default:
		status = run.ExitCode()
	}
	return status, report.Diagnostics(run.Notes...) + report.Warnings(run) + report.Problems(run), nil
}

// save writes --out and --plot. A run that timed nothing replaces no earlier file.
func (c *benchCommand) save(results *bench.Report) error {
	if !results.HasScore() {
		return nil
	}
	if c.out != "" {
		if err := safefile.Write(c.out, results.WriteJSON); err != nil {
			return err
		}
	}
	if c.plot != "" {
		return results.Plot().Save(c.plot)
	}
	return nil
}
