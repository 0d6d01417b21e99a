package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/bench"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/shard"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/testrun"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/spec"
)

// defaultMaxJobs bounds the default of --jobs, since each worker opens the device.
const defaultMaxJobs = 8

// testCommand holds the flags of vkrun test.
type testCommand struct {
	filter, junit, shard           string
	jobs                           int
	asJSON, verbose, merge, worker bool
	update                         bool
	flags                          *spec.Parser
}

func newTestCommand() *cobra.Command {
	c := &testCommand{}
	cmd := &cobra.Command{
		Use:   "test PATH...",
		Short: "Run files and folders as a regression suite",
		Long: `Each .mlir file is a test. It passes if it runs with its "// vkrun:" flags, agrees with
the reference and meets its CHECK lines. It may also hold expected-error, REQUIRES,
UNSUPPORTED and XFAIL comments. Flags of vkrun run apply to every test.
Each .amber file is a test too, and passes if its EXPECT lines hold.
With --passes, each test runs on the reference, and each stage of the pipeline has to refine it.

The exit status is 1 if a test failed, and 4 if none failed and none passed.`,
		Example: `  vkrun test tests/
  vkrun test tests/ --filter atomics -O2 --junit results.xml
  vkrun test tests/ --shard 1/2 --json > 1.json
  vkrun test --merge 1.json 2.json`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.filter, "filter", "", "run only the tests whose path matches this `REGEX`")
	flags.IntVarP(&c.jobs, "jobs", "j", min(runtime.GOMAXPROCS(0), defaultMaxJobs), "run `N` tests at a time")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "list the tests that pass as well")
	flags.BoolVar(&c.asJSON, "json", false, "print one JSON object and nothing else")
	flags.StringVar(&c.junit, "junit", "", "also write the results to `FILE` as JUnit XML")
	flags.StringVar(&c.shard, "shard", "", "run part `I/N` of the suite, I from 1 (default: this task's in a Slurm job array)")
	flags.BoolVar(&c.update, "update", false, "renew each .npy file of --expect that an otherwise passing test does not meet")
	flags.BoolVar(&c.merge, "merge", false, "run nothing: join the --json reports of all shards, which PATH names")
	flags.BoolVar(&c.worker, "worker", false, "")
	flags.Lookup("worker").Hidden = true
	c.flags = spec.AddFlags(flags, spec.CompileFlags|spec.RunFlags|spec.RunnerFlags|spec.PassFlag)
	for _, name := range []string{"check-prefix", "check-prefixes"} {
		flags.Lookup(name).Hidden, flags.Lookup(name).Usage = false, "match the lines with this prefix in place of CHECK"
	}
	return cmd
}

func (c *testCommand) run(cmd *cobra.Command, paths []string) error {
	if c.worker {
		return testrun.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
	}
	if len(paths) == 0 {
		return diag.Errorf(diag.Pos{}, diag.Input, "no PATH was given").Hint("name .mlir or .amber files or folders, or with --merge the reports")
	}
	if err := checkOutput(diag.Flag("--junit", c.junit)); err != nil {
		return err
	}
	var results *testrun.Report
	var err error
	if c.merge {
		results, err = c.mergeReports(cmd, paths)
	} else {
		results, err = c.runSuite(cmd, paths)
	}
	if err != nil {
		return err
	}
	if c.asJSON {
		_ = report.WriteJSON(cmd.OutOrStdout(), results) // stdout keeps the error
	} else {
		printTotals(cmd.OutOrStdout(), results)
	}
	if c.junit != "" {
		if err := safefile.Write(c.junit, results.WriteJUnit); err != nil {
			return err
		}
	}
	given, _ := c.flags.Spec() // an error has ended the command by now
	return exitWith(exitCode(results.Status, &given))
}

func (c *testCommand) mergeReports(cmd *cobra.Command, paths []string) (*testrun.Report, error) {
	if given, err := c.flags.Spec(); err != nil || len(given.Split()) > len(given.Allow) || c.filter != "" || c.shard != "" || c.update {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "--merge runs nothing, so it takes only --allow, --json, --junit and --verbose")
	}
	files, err := testrun.ReportFiles(paths)
	if err != nil {
		return nil, err
	}
	if err := safefile.Apart([]string{c.junit}, files); err != nil {
		return nil, err
	}
	results, err := testrun.Merge(files)
	if err != nil {
		return nil, err
	}
	for _, result := range results.Tests {
		c.printResult(cmd.OutOrStdout(), result)
	}
	return results, nil
}

func (c *testCommand) runSuite(cmd *cobra.Command, paths []string) (*testrun.Report, error) {
	given, err := c.flags.Spec()
	if err != nil {
		return nil, err
	}
	if given.Passes != "" {
		if err := checkPasses(cmd, given); err != nil {
			return nil, err
		}
	}
	if c.jobs < 1 {
		return nil, fmt.Errorf("--jobs %d: want 1 or more", c.jobs)
	}
	filter, err := regexp.Compile(c.filter)
	if err != nil {
		return nil, fmt.Errorf("--filter: %w", err)
	}
	part, err := shard.Choose(c.shard, os.Getenv)
	if err != nil {
		return nil, err
	}
	suite, err := testrun.Find(paths, filter)
	if err != nil {
		return nil, err
	}
	if c.junit != "" {
		if err := safefile.Apart([]string{c.junit}, suite.InputFiles(given)); err != nil {
			return nil, err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	bar, done, total := newProgress("testing", "tests"), int64(0), int64(len(testrun.Share(suite.Tests, part)))
	defer bar.clear()
	return testrun.Run(cmd.Context(), suite, testrun.Options{
		Program: os.Args[0], Version: buildVersion(), Worker: []string{self, "test", "--worker"},
		Jobs: c.jobs, Spec: given, Update: c.update, Shard: part,
		Finished: func(result testrun.Result) error {
			var text strings.Builder
			if c.printResult(&text, result); text.Len() > 0 {
				bar.clear()
				if _, err := io.WriteString(cmd.OutOrStdout(), text.String()); err != nil {
					return fmt.Errorf("cannot write the output: %w", err)
				}
			}
			if done++; bar.terminal && !c.asJSON {
				bar.update(done, total)
			}
			return nil
		},
	})
}

func (c *testCommand) printResult(w io.Writer, r testrun.Result) {
	if c.asJSON || r.Status == testrun.Pass && r.Reason == "" && len(r.Warnings)+len(r.Updated) == 0 && !c.verbose {
		return
	}
	fmt.Fprintln(w, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", strings.ToUpper(string(r.Status)), r.Name, r.Reason), ": "))
	indent := func(text string) {
		for line := range strings.Lines(text) {
			fmt.Fprintln(w, "   ", strings.TrimSuffix(line, "\n"))
		}
	}
	for _, warning := range r.Warnings {
		indent(warning.Text(r.Name))
	}
	for _, path := range r.Updated {
		indent("updated " + bench.OneLine(path))
	}
	if r.Status == testrun.Fail {
		indent(r.Detail)
		fmt.Fprintf(w, "    to repeat: %s\n\n", r.Command)
	}
}

func printTotals(w io.Writer, r *testrun.Report) {
	for _, warning := range r.SuiteWarnings() {
		fmt.Fprint(w, warning.Text(""))
	}
	if r.Passed+r.Failed == 0 {
		cause := "every test was skipped"
		if len(r.Tests) == 0 {
			cause = "this shard has no test"
		}
		fmt.Fprintf(w, "%s: %s, so nothing was shown to be right\n", r.Status, cause)
	}
	var about []string
	if r.Device.Name != "" {
		about = append(about, r.Device.Name)
	}
	if r.Shard != shard.Whole {
		about = append(about, fmt.Sprintf("shard %s of %d tests", r.Shard, r.Total))
	}
	about = append(about, report.Duration(time.Duration(r.Seconds*float64(time.Second))))
	fmt.Fprintln(w, strings.Join(about, "; "))
	fmt.Fprintln(w, r.Summary())
}
