package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/filecheck"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/pool"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/internal/compile/legalize/collective"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/target"
)

// Serve is a worker process: it runs the tests that Run sends to its standard input.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	// The session is never closed: the process ends with it, and a driver may be stuck.
	session := engine.NewSession()
	return pool.Serve(ctx, in, out, func(ctx context.Context, job *pool.Job, r request) reply {
		t := &test{request: r, session: session, job: job}
		t.reply.Result = t.run(ctx)
		return t.reply
	})
}

// A test is one file while it runs.
type test struct {
	request
	session *engine.Session
	job     *pool.Job
	reply   reply

	source  engine.Source
	notes   *annotations
	options *engine.Options // nil if the flags are wrong, which the run then reports
}

func (t *test) run(ctx context.Context) Result {
	var err error
	if t.source, err = engine.ReadSource(t.Path); err != nil {
		return failed(err)
	}
	if t.notes, err = readAnnotations(diag.NewFile(t.source.Name, t.source.Text)); err != nil {
		return failed(err)
	}
	if program, err := engine.Resolve(t.source, t.Flags, false); err == nil {
		t.options = program.Options
		t.job.Allow(t.options.Timeout + hangMargin)
	}
	var has func(string) bool
	if t.options != nil && len(t.notes.requires)+len(t.notes.unsupported)+len(t.notes.xfail) > 0 {
		if has, err = t.features(ctx); err != nil {
			return failed(err)
		}
		if missing, ok := firstWhere(t.notes.requires, has, false); ok {
			return Result{Status: Skip, Reason: "requires " + missing}
		}
		if present, ok := firstWhere(t.notes.unsupported, has, true); ok {
			return Result{Status: Skip, Reason: "unsupported with " + present}
		}
	}

	var result Result
	if len(t.notes.expected) > 0 {
		result = t.expectErrors(ctx)
	} else {
		result = t.expectOutput(ctx)
	}
	if has == nil || result.Status == Skip {
		return result
	}
	switch cause, expected := firstWhere(t.notes.xfail, has, true); {
	case !expected:
		return result
	case result.Status == Pass:
		return Result{Status: Fail, Reason: fmt.Sprintf("it passed, but is marked XFAIL: %s", cause)}
	}
	return Result{Status: Pass, Reason: "failed as expected: " + result.Reason}
}

func failed(err error) Result {
	d := diag.From(err, diag.Input)
	return Result{Status: Fail, Reason: firstLine(d.Message), Detail: strings.TrimSpace(d.Render())}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// device opens the test's device, and notes it for the suite.
func (t *test) device(ctx context.Context) (device.Info, error) {
	info, err := t.session.Info(ctx, t.options.Device)
	if err == nil {
		t.reply.Device = Device{info.Name, info.API}
	} else if t.options.Device == t.suiteDevice() {
		d := diag.From(err, diag.Device)
		t.reply.NoDevice = &failure{d.Kind, d.Message, d.Hints}
	}
	return info, err
}

// suiteDevice returns the value of --device for the files that name none.
func (t *test) suiteDevice() string {
	if slices.Contains(t.Flags, "--device") {
		return t.options.Device // the caller's flags win
	}
	return os.Getenv("VKRUN_DEVICE")
}

// features returns the test of whether a condition's feature is there.
func (t *test) features(ctx context.Context) (func(string) bool, error) {
	info, err := t.device(ctx)
	if err != nil {
		return nil, err
	}
	notWord := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	names := append(strings.FieldsFunc(info.Name, notWord), info.API, cmp.Or(t.options.Compiler, "vkrun"))
	if info.Software {
		names = append(names, "software")
	}
	if info.LoopLimit != 0 {
		names = append(names, "loop-limit")
	}
	size := t.options.SubgroupSize
	if info.Target != nil {
		size = cmp.Or(size, info.Target.Subgroup.Size)
	}
	names = append(names, "subgroup-size-"+strconv.Itoa(cmp.Or(size, collective.DefaultSize)))
	offered := func(name string) bool { return target.Capability(name).Known() } // to the reference
	if info.Target != nil {
		left, err := info.Target.Without(t.options.Without...)
		if err != nil {
			return nil, err
		}
		offered = func(name string) bool {
			return left.Has(target.Capability(name)) || left.HasFeature(name) || left.HasExtension(name)
		}
	}
	return func(feature string) bool {
		return offered(feature) || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(underscored(name), feature) })
	}, nil
}

// execute runs a source as `vkrun run` would.
func (t *test) execute(ctx context.Context, src engine.Source) *engine.Report {
	flags := t.Flags
	if t.notes.timed {
		flags = append([]string{"--timing"}, flags...)
	}
	run := t.session.Run(ctx, engine.Request{Source: src, Flags: flags})
	switch {
	case run.DeviceFailed:
		t.job.Retire()
	case run.Device.Name == "" && run.Err != nil && run.Entry != nil && t.options != nil:
		_, _ = t.device(ctx) // to learn whether that was the cause
	}
	if run.Device.Name != "" {
		t.reply.Device = Device{run.Device.Name, run.Device.API}
	}
	return run
}

// expectOutput judges a test that has to pass and to meet its CHECK lines.
func (t *test) expectOutput(ctx context.Context) Result {
	run := t.execute(ctx, t.source)
	if run.Program == nil || run.Status == engine.Error {
		return t.verdict(run)
	}
	prefixes := run.Program.Options.CheckPrefixes
	if len(prefixes) == 0 {
		prefixes = t.notes.prefixes
	}
	script, err := filecheck.Parse(run.Program.Text, prefixes...)
	if err != nil {
		return t.checkFailed(err, "")
	}
	output := run.Stdout + report.Values(run)
	switch {
	case run.Status != engine.Pass && !assertsAsChecked(run, script, output):
		return t.verdict(run)
	case script.Empty() && len(prefixes) > 0:
		return Result{Status: Fail, Reason: "the file has no line with the check prefix " + strings.Join(prefixes, " or ")}
	}
	if err := script.Match(output); err != nil {
		return t.checkFailed(err, output)
	}
	return Result{Status: Pass}
}

// verdict is the result for a run that did not pass.
func (t *test) verdict(run *engine.Report) Result {
	result := Result{Status: Fail, Detail: strings.TrimSpace(report.Problems(run))}
	switch {
	case run.Err != nil && errors.Is(run.Err, engine.ErrUnsupported):
		return Result{Status: Skip, Reason: firstLine(run.Err.Message)}
	case run.Err != nil:
		result.Reason = firstLine(run.Err.Message)
	case len(run.Findings) > 0:
		result.Reason = fmt.Sprintf("%s: %s", run.Findings[0].Kind, firstLine(run.Findings[0].Message))
	case outrunsDriver(run):
		return Result{Status: Skip, Reason: fmt.Sprintf("the driver silently ends a kernel's loops after %d iterations in all, and this one needs more", run.Device.LoopLimit)}
	case run.Total.Failed > 0:
		result.Reason = "the device and the reference differ"
	default:
		result.Reason = "a result differs from its --expect"
	}
	return result
}

// outrunsDriver reports whether the first launch that went wrong could not have been
// right, because it loops for longer than the driver allows.
func outrunsDriver(run *engine.Report) bool {
	i := slices.IndexFunc(run.Launches, (*engine.Launch).Failed)
	return i >= 0 && run.Launches[i].LoopsCut && run.Launches[i].Iterations > run.Device.LoopLimit
}

func (t *test) checkFailed(err error, output string) Result {
	result := Result{Status: Fail, Reason: err.Error()}
	if syntax, ok := errors.AsType[*filecheck.SyntaxError](err); ok {
		result.Reason = fmt.Sprintf("line %d: %s", syntax.Line, syntax.Message)
	}
	if m, ok := errors.AsType[*filecheck.Mismatch](err); ok {
		result.Reason = fmt.Sprintf("the output does not meet the check on line %d", m.Line)
		result.Detail = fmt.Sprintf("%s:%v", t.Path, m)
		if output == "" {
			result.Detail += "\nhint: for a kernel, --print N shows an argument"
		}
	}
	return result
}
