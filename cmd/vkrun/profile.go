package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/bench"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/profile"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/serve"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

type profileCommand struct {
	*cobra.Command
	flags                          *spec.Parser
	model                          profile.Model
	annotate, quick, asJSON        bool
	html, out, baseline, threshold string
}

// checkingFlags are the flags of a run that a profile has no use for.
var checkingFlags = []string{"expect", "rounds", "atol", "rtol", "timing"}

func newProfileCommand() *cobra.Command {
	c := &profileCommand{Command: &cobra.Command{
		Use:   "profile FILE",
		Short: "Count what each source line costs, and say why a kernel is slow; needs no device",
		Long: `vkrun profile runs the compiled binary on the SPIR-V interpreter, and counts sectors,
bank conflicts, contention, divergence and instructions for each line of the source.
The counts are the same on every machine. FILE is as for vkrun run.

The exit status is 1 if a kernel has a fault or costs more than in the --baseline,
and 4 if the two cannot be compared.`,
		Example: `  vkrun profile kernel.mlir --grid 64 --annotate
  vkrun profile transpose --html transpose.html
  vkrun profile kernel.mlir --baseline counts.json`,
		Args: cobra.ArbitraryArgs,
	}}
	set := c.Flags()
	set.BoolVar(&c.annotate, "annotate", false, "list the source with its costs")
	set.StringVar(&c.html, "html", "", "write that as one page, with a picture of each access, to this `FILE`")
	set.BoolVar(&c.asJSON, "json", false, "print one JSON object and nothing else")
	set.StringVar(&c.out, "out", "", "save the counts as JSON in this `FILE`")
	set.StringVar(&c.baseline, "baseline", "", "compare with the counts that --out saved in this `FILE`")
	set.StringVar(&c.threshold, "threshold", "0%", "the rise in a kernel's cost past which --baseline fails")
	set.IntVar(&c.model.SectorBytes, "sector-size", profile.DefaultModel.SectorBytes, "the `BYTES` in which a buffer is moved")
	set.IntVar(&c.model.Banks, "banks", profile.DefaultModel.Banks, "workgroup memory has `N` banks of 4 bytes")
	set.BoolVar(&c.quick, "quick", false, "use the --small sizes")
	c.flags = spec.AddFlags(set, spec.CompileFlags|spec.RunFlags)
	for name, usage := range map[string]string{
		"device":        "ask this device's driver for registers, spills and occupancy",
		"check":         "with full, run every workgroup of a large launch and not a sample",
		"check-time":    "the processor time, such as `6s`, past which a launch is sampled (default 6s)",
		"subgroup-size": "invocations in a subgroup (default 32)",
		"small":         "like -D, but only with --quick",
	} {
		set.Lookup(name).Usage = usage
	}
	hideFlags(c.Command, checkingFlags)
	c.RunE = func(_ *cobra.Command, args []string) error { return c.run(args) }
	return c.Command
}

func (c *profileCommand) checkFlags() error {
	for _, name := range checkingFlags {
		if c.Flags().Changed(name) {
			return diag.Errorf(diag.Pos{}, diag.Input, "%s is for a checked run, and a profile compares no results", diag.Flag("--"+name)).Hint("leave it out, or use vkrun run")
		}
	}
	if c.asJSON && c.annotate && serve.From(c.Context()) == nil {
		return diag.Errorf(diag.Pos{}, diag.Input, "%s and %s ask for different output", diag.Flag("--json"), diag.Switch("--annotate")).
			Hint("%s saves JSON beside the listing", diag.Flag("--out"))
	}
	powerOfTwo := func(flag diag.Setting, n, least, most int) error {
		if n < least || n > most || n&(n-1) != 0 {
			return diag.Errorf(diag.Pos{}, diag.Input, "%s: want a power of two from %d to %d", diag.Flag(flag.Flag, n), least, most)
		}
		return nil
	}
	return cmp.Or(powerOfTwo(diag.Flag("--sector-size"), c.model.SectorBytes, 4, 4096), powerOfTwo(diag.Flag("--banks"), c.model.Banks, 1, 128),
		checkOutput(diag.Flag("--out", c.out)), checkOutput(diag.Flag("--html", c.html)))
}

// checkFiles refuses outputs that would replace an input, or cannot be written. Only --out may be the baseline, which a pass updates.
func (c *profileCommand) checkFiles(request engine.Request) error {
	err := cmp.Or(safefile.Apart([]string{c.out, c.html}, load.InputFiles(request.Source, request.Spec)), safefile.Apart([]string{c.html}, []string{c.baseline}))
	for _, path := range []string{c.out, c.html} {
		if err == nil && path != "" {
			err = safefile.Check(path)
		}
	}
	return err
}

func (c *profileCommand) run(args []string) error {
	name, err := fileArgument(c.Command, args)
	if err != nil {
		return err
	}
	given, badFlag := c.flags.Spec()
	threshold, err := parseThreshold(c.threshold)
	if err := cmp.Or(badFlag, err, c.checkFlags()); err != nil {
		return err
	}
	baseline, err := awaitBaseline(c.Context(), c.baseline, profile.Load)
	if err != nil {
		return err
	}
	request, err := readRequest(c.Command, name, given)
	if err != nil {
		return err
	}
	if err := c.checkFiles(request); err != nil {
		return err
	}
	counts, err := c.count(request)
	if err != nil {
		return err
	}
	if baseline != nil {
		if err := counts.Compare(baseline, threshold); err != nil {
			return err
		}
	}
	if err := c.save(counts); err != nil {
		return err
	}
	c.print(counts)
	return exitWith(exitCode(counts.Status, &given))
}

// count returns the profile, or else reports why the run has none.
func (c *profileCommand) count(request engine.Request) (*profile.Report, error) {
	session, release := openSession(c.Context())
	request.Small = c.quick
	counts, run := profile.Run(c.Context(), session, request, c.model, request.Spec.Device, serve.From(c.Context()).Spelling())
	run.KeepCompiled()
	run.FailAfterwards(release())
	serve.From(c.Context()).Explain(run)
	stderr := c.ErrOrStderr()
	if !c.asJSON {
		printFindings(stderr, run)
	}
	switch {
	case run.Succeeded():
		return counts, nil
	case c.asJSON:
		_ = report.WriteJSON(c.OutOrStdout(), report.JSON(run)) // stdout keeps the error
	case run.Err != nil:
		fmt.Fprint(stderr, run.Err.Render())
	case run.Status == verdict.Inconclusive:
		fmt.Fprint(stderr, report.Undecided(run))
	default:
		fmt.Fprintf(stderr, "note: a program with a fault gets no profile; mend it, or pass %s\n", diag.Flag("--allow", "KIND"))
	}
	return nil, exitStatus(run.ExitCode())
}

func (c *profileCommand) print(counts *profile.Report) {
	stdout := c.OutOrStdout()
	if c.asJSON {
		_ = report.WriteJSON(stdout, counts) // stdout keeps the error
		if c.annotate {
			serve.From(c.Context()).ReturnFile([]byte(counts.Annotated()))
		}
		return
	}
	if fmt.Fprint(stdout, counts.Text()); c.annotate {
		fmt.Fprint(stdout, "\n", counts.Annotated())
	}
	say := func(format string, args ...any) {
		fmt.Fprintln(c.ErrOrStderr(), bench.OneLine(fmt.Sprintf(format, args...)))
	}
	for _, text := range counts.Undecided {
		say("inconclusive: %s", text)
	}
	for _, k := range counts.Kernels {
		if k.Change != nil && k.Change.Verdict == verdict.Slowdown {
			say("%s costs %.3g%% more than in the baseline", k.Name, 100*(k.Change.Ratio-1))
		}
	}
	if c.keepsBaseline(counts) {
		say("note: %s is kept as it was; to accept these counts, run with %s alone", c.out, diag.Flag("--out"))
	} else if c.out != "" && counts.Summary().Sampled {
		say("note: %s has a sample's counts, so no run can pass it as a %s; use a smaller size, or %s", c.out, diag.Flag("--baseline"), diag.Flag("--check", "full"))
	}
}

func (c *profileCommand) keepsBaseline(counts *profile.Report) bool {
	return counts.Status != verdict.Pass && c.out != "" && sameFile(c.out, c.baseline)
}

// save writes --out and --html. A run that counted nothing replaces no earlier file.
func (c *profileCommand) save(counts *profile.Report) error {
	if len(counts.Kernels) == 0 && c.out+c.html != "" {
		return diag.Errorf(diag.Pos{}, diag.Input, "%s launches no kernel, so there is nothing to save", counts.Source).
			Hint("name a function that launches one with %s, run a kernel by itself with %s, or make kernels with %s", diag.Flag("--entry"), diag.Flag("--grid"), diag.Flag("--lower", "auto"))
	}
	if c.out != "" && !c.keepsBaseline(counts) {
		if err := safefile.Write(c.out, func(w io.Writer) error { return report.WriteJSON(w, counts) }); err != nil {
			return err
		}
	}
	if c.html != "" {
		return safefile.WriteBytes(c.html, counts.HTML())
	}
	return nil
}
