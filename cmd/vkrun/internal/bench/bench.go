package bench

import (
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

// Options say how to time.
type Options struct {
	// Time bounds the sampling of one kernel or program, warm-up included.
	Time time.Duration
	// Cold empties the caches before each repeat.
	Cold bool
	// Brief times the whole alone: no launches apart, no peaks, no advice.
	Brief bool
	// Stored says that the times are to be a baseline or held to one, which is worth more samples on a busy machine.
	Stored bool
	// Baseline, unless nil, has times that are to be met within Threshold. What misses its time is sampled again.
	Baseline  *Report
	Threshold float64
	// Spelling is how the report's sentences name settings.
	Spelling diag.Spelling
}

// Bench times programs on the devices of a session. Close it before the session.
type Bench struct {
	session *engine.Session
	options Options
	probe   *probe
	clock   governor
	report  Report
}

// New returns a Bench that has timed nothing yet.
func New(session *engine.Session, options Options) *Bench {
	return &Bench{session: session, options: options, report: Report{Schema: Schema, Results: []*Result{}, words: options.Spelling}}
}

// Close frees what the Bench has on the device.
func (b *Bench) Close() {
	if b.probe != nil {
		b.probe.close()
		b.probe = nil
	}
}

// Report returns the results so far.
func (b *Bench) Report() *Report { return &b.report }

// Checked is a run that has been checked, with its result in the report.
type Checked struct {
	Result *Result
	Run    *engine.Report
}

// Check checks a kernel or a host program, and adds a result that has no score yet.
func (b *Bench) Check(ctx context.Context, name string, request engine.Request) *Checked {
	name = storable(name)
	request.Record, request.Advise = true, !b.options.Brief
	b.meetDevice(ctx, request)
	run := b.session.Run(ctx, request)
	if b.report.Device.Name == "" && run.Device.Name != "" {
		b.report.Device = describe(run.Device)
	}
	if here := describe(run.Device); run.Succeeded() && !LacksDevice(run) && here != b.report.Device {
		run.FailAfterwards(diag.Errorf(diag.Pos{}, diag.Input, "%s runs on %s, and these results are of %s", name, here, b.report.Device).Hint("time it in a command of its own"))
	}
	c := &Checked{&Result{Name: name}, run}
	c.setStatus(b.options.Spelling)
	if run.Succeeded() && run.Program.Spec.Check.Value == spec.CheckOff && !b.options.Brief {
		b.report.warn(b.options.Spelling.Sprintf("with %s the results are not checked, and no bytes or operations are counted", diag.Flag("--check", "off")))
	}
	b.report.Results = append(b.report.Results, c.Result)
	return c
}

func (c *Checked) setStatus(words diag.Spelling) {
	*c.Result = Result{Name: c.Result.Name, Status: c.Run.Status, Error: reason(words, c.Run), Defines: c.Result.Defines}
	if c.Run.Succeeded() && c.Run.Status != verdict.Pass {
		c.Result.Status, c.Result.Error, c.Result.Notes = verdict.Pass, "", []string{"its check was inconclusive"}
	}
}

// Time times what was checked last, if it passed, and adds the results of its launches. A failure becomes the run's error.
func (b *Bench) Time(ctx context.Context, c *Checked) {
	if !c.Run.Succeeded() {
		return
	}
	parts, err := b.measure(ctx, c.Result, c.Run)
	if err != nil {
		c.Run.FailAfterwards(err)
		c.setStatus(b.options.Spelling)
	}
	b.report.Results = append(b.report.Results, parts...)
}

// storable returns a name that comes back from JSON as it went in, so that a baseline matches it.
func storable(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return diag.Visible(name)
}

// useDevice makes sure that the probe is on a device.
func (b *Bench) useDevice(d device.Device) {
	if b.probe == nil || b.probe.device != d {
		b.Close()
		b.probe = newProbe(d)
	}
}

// hasClock reports whether a device has a clock of its own that can be watched.
func hasClock(info device.Info) bool { return info.Timestamps && !info.Software }

// meetDevice opens the device ahead of the first check, and notes its speed while
// the driver still has the clock raised. Any failure comes again in the run.
func (b *Bench) meetDevice(ctx context.Context, request engine.Request) {
	if b.probe != nil {
		return
	}
	p, err := load.Resolve(request.Source, request.Spec, request.Small)
	if err != nil || p.Spec.ReferenceOnly() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, p.Spec.TimeLimit())
	defer cancel()
	d, err := b.session.Open(ctx, device.Options{Selector: p.Spec.Selector()})
	if err != nil || !hasClock(d.Info()) {
		return
	}
	b.useDevice(d)
	if _, err := b.probe.load(ctx); err == nil {
		_, _ = b.clock.share(ctx, b.probe)
	}
}

// LacksDevice reports whether a run found no device that can be timed, as would every other.
func LacksDevice(run *engine.Report) bool {
	return run.Device.API == device.Reference || run.Device.Simulated || run.Status == verdict.Error && run.Err.Kind == diag.Device && run.Device.API == ""
}

func describe(info device.Info) Device {
	d := Device{Name: info.Name, API: info.API, Driver: info.Driver, Software: info.Software, Clock: "host"}
	if info.Timestamps {
		d.Clock = "timestamps"
	}
	return d
}

// reason says in one line why a run did not pass.
func reason(words diag.Spelling, run *engine.Report) string {
	switch run.Status {
	case verdict.Pass:
		return ""
	case verdict.Error:
		return words.Diagnostic(run.Err).Message
	case verdict.Inconclusive:
		return words.Diagnostic(run.Undecided[0].Diagnostic).Message
	case verdict.Fault:
		return fmt.Sprintf("%s: %s", run.Findings[0].Kind, words.Diagnostic(run.Findings[0]).Message)
	}
	return "the device's results differ from those expected"
}
