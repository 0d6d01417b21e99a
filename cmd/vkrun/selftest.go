package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/bench"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/fuzz/generate"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/selftest"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/target"
)

const defaultSelfTestReport = "vkrun-self-test.json"

// selfTestCommand holds the flags of vkrun devices --self-test.
type selfTestCommand struct {
	output string
	time   time.Duration
	flags  *spec.Parser
}

// selfTestFlags are those that need --self-test.
var selfTestFlags = []string{"device", "workarounds", "output", "time"}

func (c *selfTestCommand) addFlags(cmd *cobra.Command) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	c.flags = spec.AddFlags(all, spec.CompileFlags|spec.DeviceFlag)
	cmd.Flags().AddFlag(all.Lookup("device"))
	cmd.Flags().AddFlag(all.Lookup("workarounds"))
	cmd.Flags().StringVarP(&c.output, "output", "o", "", "write the self-test's report to `FILE` (default: a new "+defaultSelfTestReport+")")
	cmd.Flags().DurationVar(&c.time, "time", 55*time.Second, "end the self-test after this long")
}

func (c *selfTestCommand) run(cmd *cobra.Command, asJSON bool) error {
	given, err := c.flags.Spec()
	if err != nil {
		return err
	}
	if c.time <= 0 {
		return errors.New("--time must be above zero")
	}
	if c.output != "" {
		if err := cmp.Or(checkOutput(diag.Flag("-o", c.output)), safefile.Check(c.output)); err != nil {
			return err
		}
	}
	info, err := describeForSelfTest(cmd.Context(), given)
	if err != nil {
		return err
	}
	given.Device = spec.Some(info.Selector) // so that no kernel's own flags choose another
	results, err := c.runSuite(cmd.Context(), given, info.Target)
	if err != nil {
		return err
	}
	results.Version = buildVersion()
	results.Device = selftest.Device{
		Name: info.Name, API: info.API, Version: info.Version, Driver: info.Driver, SubgroupSize: info.Target.Subgroup.Size, Features: info.Target.Offered(),
	}
	var data bytes.Buffer
	_ = report.WriteJSON(&data, results) // a Buffer cannot fail
	if asJSON {
		_, _ = cmd.OutOrStdout().Write(data.Bytes()) // stdout keeps the error
	} else {
		printSelfTest(cmd.OutOrStdout(), info, results)
	}
	path := c.output
	if path == "" {
		path, err = safefile.Create(defaultSelfTestReport, data.Bytes())
	} else {
		err = safefile.WriteBytes(path, data.Bytes())
	}
	if err != nil {
		return diag.From(err, diag.Input).Hint("name a place for the report with -o")
	}
	if !asJSON {
		fmt.Fprintf(cmd.OutOrStdout(), "the report, to attach to a bug, is in %s\n", bench.OneLine(path))
	}
	return exitWith(exitCode(results.Status, &given))
}

func describeForSelfTest(ctx context.Context, given spec.Spec) (device.Info, error) {
	session := engine.NewSession()
	ctx, cancel := context.WithTimeout(ctx, given.TimeLimit())
	defer cancel()
	info, err := session.Info(ctx, device.Options{Selector: given.Selector()})
	if err = errors.Join(err, session.Close()); err == nil && info.Target == nil {
		err = diag.Errorf(diag.Pos{}, diag.Input, "--self-test holds a device to the reference, and %s is none that takes SPIR-V", info.Name).
			Hint("vkrun devices lists what --device can name")
	}
	return info, err
}

func (c *selfTestCommand) runSuite(ctx context.Context, given spec.Spec, on *target.Target) (*selftest.Report, error) {
	tests, err := selftest.Suite(generate.Options{Types: generate.Types(), NoWideAtomics: !on.Has(target.Int64Atomics)})
	if err != nil {
		return nil, err
	}
	bar := newProgress("testing", "kernels")
	defer bar.clear()
	options := selftest.Options{Spec: given, Target: on, Time: c.time, Progress: bar.update}
	// With two workers at least, one that hangs does not hold up the rest.
	for range min(max(runtime.GOMAXPROCS(0), 2), defaultMaxJobs) {
		run, stop, err := startTrials()
		if err != nil {
			return nil, err
		}
		defer stop()
		options.Runners = append(options.Runners, run)
	}
	return selftest.Run(ctx, tests, options)
}

func printSelfTest(w io.Writer, info device.Info, r *selftest.Report) {
	fmt.Fprintln(w, bench.OneLine(report.DeviceName(info)+"; driver "+info.Driver))
	for _, f := range r.Failures {
		remedy := map[selftest.Remedy]string{
			selftest.Mended: "it passes with --workarounds " + f.Workarounds, selftest.NoRemedy: "no known workaround mends it",
			selftest.Intermittent: "it passed when repeated", selftest.NotTried: "no time was left to try workarounds",
		}[f.Remedy]
		if len(f.Assumes) > 0 {
			remedy += ", which assumes that " + strings.Join(f.Assumes, " and that ")
		}
		fmt.Fprintf(w, "FAIL %s: %s, blame: %s; %s\n", f.Name, f.Kind, cmp.Or(string(f.Blame), "unknown"), remedy)
	}
	for _, g := range r.Groups {
		fmt.Fprintf(w, "%-14s %3d passed, %d failed, %d skipped\n", g.Name, g.Passed, g.Failed, g.Skipped)
	}
	for _, doubt := range r.Doubts {
		fmt.Fprintln(w, bench.OneLine(doubt))
	}
	fmt.Fprintf(w, "%s after %s\n", r.Status, report.Duration(time.Duration(r.Seconds*float64(time.Second))))
}
