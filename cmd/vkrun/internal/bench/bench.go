package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/bind"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/mlir"
)

// Options say how to time.
type Options struct {
	// Time bounds the sampling of one kernel or program, warm-up included.
	Time time.Duration
	// Cold empties the caches before each repeat.
	Cold bool
	// Brief times the whole alone: no launches apart, no peaks, no advice.
	Brief bool
}

// Bench times programs on the devices of a session. Close it before the session.
type Bench struct {
	session *engine.Session
	options Options
	probe   *probe
	report  Report
}

// New returns a Bench that has timed nothing yet.
func New(session *engine.Session, options Options) *Bench {
	return &Bench{session: session, options: options, report: Report{Schema: Schema, Results: []*Result{}}}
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

// Run checks a kernel or a host program and, if it passes, times it. It adds the
// results to the report, and returns the one for the whole with the checked run.
// A failure in timing becomes that run's error.
func (b *Bench) Run(ctx context.Context, name string, request engine.Request) (*Result, *engine.Report) {
	request.Record, request.Advise = true, !b.options.Brief
	run := b.session.Run(ctx, request)
	if b.report.Device.Name == "" && run.Device.Name != "" {
		b.report.Device = describe(run.Device)
	}
	results := []*Result{{Name: name}}
	if run.Status == engine.Pass {
		if timed, err := b.measure(ctx, name, run); err != nil {
			run.Status, run.Err = engine.Error, diag.From(err, diag.Device)
		} else {
			results = timed
		}
	}
	results[0].Status, results[0].Error = string(run.Status), reason(run)
	b.report.Results = append(b.report.Results, results...)
	return results[0], run
}

// LacksDevice reports whether a run found no device that can be timed, as would every other.
func LacksDevice(run *engine.Report) bool {
	return run.Device.API == device.Reference || run.Status == engine.Error && run.Err.Kind == diag.Device && run.Device.API == ""
}

func describe(info device.Info) Device {
	d := Device{Name: info.Name, API: info.API, Driver: info.Driver, Software: info.Software, Clock: "host"}
	if info.Timestamps {
		d.Clock = "timestamps"
	}
	return d
}

// reason says in one line why a run did not pass.
func reason(run *engine.Report) string {
	switch run.Status {
	case engine.Pass:
		return ""
	case engine.Error:
		return run.Err.Message
	case engine.Fault:
		return fmt.Sprintf("%s: %s", run.Findings[0].Kind, run.Findings[0].Message)
	}
	return "the device's results differ from those expected"
}

// timer times one run that has passed.
type timer struct {
	*Bench
	run      *engine.Report
	replay   *bind.Replay
	launches []*engine.Launch // those of the replay, in its order
	repeat   bind.Repeat
}

func (b *Bench) measure(ctx context.Context, name string, run *engine.Report) ([]*Result, error) {
	// Sampling, the launches apart and the lesser measurements each have a budget.
	limit := run.Program.Options.Timeout + 3*b.options.Time
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("timing took more than %s: %w", limit, context.DeadlineExceeded))
	defer cancel()
	t := timer{Bench: b, run: run, launches: slices.DeleteFunc(slices.Clone(run.Launches), func(l *engine.Launch) bool { return !l.Ran })}
	var err error
	if t.replay, err = b.session.Replay(ctx, run); err != nil {
		return nil, err
	}
	defer t.replay.Close()
	if len(t.launches) == 0 {
		return nil, diag.Errorf(run.Entry.Pos, diag.Input, "@%s launches no kernel, so there is nothing to time", run.Entry.SymName())
	}
	if b.probe == nil || b.probe.device != t.replay.Device {
		b.Close()
		b.probe = newProbe(t.replay.Device)
	}
	if b.options.Cold {
		if t.repeat.Before, err = b.probe.evict(ctx); err != nil {
			return nil, err
		}
	}
	return t.results(ctx, name)
}

func (t *timer) sample(ctx context.Context, repeat bind.Repeat, budget time.Duration) ([][]time.Duration, error) {
	s := sampler{run: t.replay.Run, repeat: repeat, launches: len(t.launches)}
	return s.collect(ctx, budget)
}

func (t *timer) results(ctx context.Context, name string) ([]*Result, error) {
	repeats, err := t.sample(ctx, t.repeat, t.options.Time)
	if err != nil {
		return nil, err
	}
	whole := &Result{Name: name, Score: t.score(meanOf(repeats, nil), t.launches)}
	whole.Launches, whole.Compile = len(t.launches), (t.run.Total.Compile + t.run.Total.Pipeline).Seconds()
	if len(t.launches) == 1 {
		whole.Driver = statistics(t.replay.Statistics[0])
	}
	if t.options.Brief {
		return []*Result{whole}, nil
	}
	if whole.Submit, err = t.submitTime(ctx); err != nil {
		return nil, err
	}
	if whole.Notes, err = t.notes(ctx, whole.Score); err != nil {
		return nil, err
	}
	if err := t.setAgainstPeaks(ctx, whole.Score, t.launches); err != nil {
		return nil, err
	}
	if len(t.launches) == 1 || !t.run.Device.Timestamps {
		return []*Result{whole}, nil
	}
	parts, err := t.parts(ctx, name)
	return append([]*Result{whole}, parts...), err
}

// score sums up samples, each of which covers all the launches.
func (t *timer) score(samples []float64, launches []*engine.Launch) *Score {
	s := &Score{Timing: summarize(samples), Cold: t.options.Cold}
	var checked, workgroups int64
	for _, l := range launches {
		s.Bytes, s.Flops, checked, workgroups = s.Bytes+l.Bytes, s.Flops+l.Flops, checked+l.Checked, workgroups+l.Workgroups
	}
	s.Checked, s.GB, s.GFlops = float64(checked)/float64(workgroups), rate(s.Bytes, s.Median), rate(s.Flops, s.Median)
	return s
}

// parts times the launches of a host program one by one. Those of one kernel,
// grid and block make one result, that of their mean.
func (t *timer) parts(ctx context.Context, program string) ([]*Result, error) {
	repeat := t.repeat
	repeat.EachLaunch = true
	repeats, err := t.sample(ctx, repeat, t.options.Time/2)
	if err != nil {
		return nil, err
	}
	var results []*Result
	seen := map[string]int{}
	for _, group := range t.groups() {
		launches := make([]*engine.Launch, len(group))
		for i, at := range group {
			launches[i] = t.launches[at]
		}
		name := program + "/" + launches[0].Kernel.SymName()
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, seen[name])
		}
		s, n := t.score(meanOf(repeats, group), launches), int64(len(group))
		s.Launches, s.Bytes, s.Flops, s.Driver = len(group), s.Bytes/n, s.Flops/n, statistics(t.replay.Statistics[group[0]])
		s.GB, s.GFlops = rate(s.Bytes, s.Median), rate(s.Flops, s.Median)
		if err := t.setAgainstPeaks(ctx, s, launches[:1]); err != nil {
			return nil, err
		}
		results = append(results, &Result{Name: name, Status: string(engine.Pass), PartOf: program, Score: s})
	}
	return results, nil
}

// groups returns the positions of the launches that are alike, in the order of the first of each.
func (t *timer) groups() [][]int {
	type shape struct {
		kernel      *mlir.Op
		grid, block engine.Dims
	}
	var groups [][]int
	index := map[shape]int{}
	for i, l := range t.launches {
		key := shape{l.Kernel, l.Grid, l.Block}
		if _, ok := index[key]; !ok {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], i)
	}
	return groups
}

func statistics(list []device.Statistic) map[string]float64 {
	byName := map[string]float64{}
	for _, s := range list {
		byName[s.Name] = s.Value
	}
	return byName
}

// submitTime is the median time of the host for one repeat by itself.
func (t *timer) submitTime(ctx context.Context) (float64, error) {
	const enough = 15
	var walls []float64
	for spent := time.Duration(0); len(walls) == 0 || len(walls) < enough && spent < t.options.Time/10; {
		_, wall, err := t.replay.Run(ctx, bind.Repeat{Count: 1})
		if err != nil {
			return 0, err
		}
		walls, spent = append(walls, wall.Seconds()), spent+wall
	}
	return median(walls), nil
}

func (t *timer) notes(ctx context.Context, s *Score) (notes []string, err error) {
	if t.run.Program.Options.Check == engine.CheckOff {
		notes = append(notes, "not checked; with --check off the reference counts no bytes or operations")
	}
	if i := slices.IndexFunc(t.launches, func(l *engine.Launch) bool { return l.Reshapable }); i >= 0 {
		notes = append(notes, fmt.Sprintf("-O2 would reshape the launch of @%s", t.launches[i].Kernel.SymName()))
	}
	if s.Samples < leastSamples {
		notes = append(notes, "too few samples for an interval; raise --time")
	}
	// No API tells the size of the caches, so what they save is measured.
	if t.options.Cold || !t.run.Device.Timestamps || t.replay.Bytes > t.probe.bytes/2 || leastSamples*s.Median > t.options.Time.Seconds()/5 {
		return notes, nil
	}
	evict, err := t.probe.evict(ctx)
	if err != nil {
		return notes, t.tolerate(ctx, "the effect of the cache", err)
	}
	repeats, _, err := t.replay.Run(ctx, bind.Repeat{Count: leastSamples, Before: evict})
	if err != nil {
		return nil, err
	}
	const noticeable = 1.1
	if cold := summarize(meanOf(repeats, nil)); cold.Min > noticeable*s.High {
		notes = append(notes, fmt.Sprintf("the data (%s) fits in the cache; with --cold it takes about %s", bind.FormatBytes(t.replay.Bytes), FormatSeconds(cold.Median)))
	}
	return notes, nil
}

// tolerate turns a probe's failure into a warning, unless the device is of no
// more use: a score is good without what the probe would add.
func (t *timer) tolerate(ctx context.Context, what string, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, device.ErrLost) {
		return err
	}
	if warning := fmt.Sprintf("%s could not be measured: %v", what, err); !slices.Contains(t.report.Warnings, warning) {
		t.report.Warnings = append(t.report.Warnings, warning)
	}
	return nil
}

// setAgainstPeaks finds which of bandwidth and arithmetic a score uses more of.
func (t *timer) setAgainstPeaks(ctx context.Context, s *Score, launches []*engine.Launch) error {
	arithmetic, kept := f32Peak, &t.report.Peaks.F32
	if t.probe.hasMatrices() && slices.ContainsFunc(launches, func(l *engine.Launch) bool { return usesMatrices(l.Kernel) }) {
		arithmetic, kept = matrixPeak, &t.report.Peaks.Matrix
	}
	for _, limit := range []struct {
		name     string
		achieved float64
		kept     *float64
	}{{copyPeak, s.GB, &t.report.Peaks.Copy}, {arithmetic, s.GFlops, kept}} {
		if limit.achieved == 0 {
			continue
		}
		peak, err := t.probe.peak(ctx, limit.name)
		if err := t.tolerate(ctx, "the "+limit.name+" peak", err); err != nil {
			return err
		}
		if *limit.kept = peak; peak > 0 && limit.achieved/peak > s.Share {
			s.Bound, s.Share = limit.name, limit.achieved/peak
		}
	}
	return nil
}

// usesMatrices reports whether a function, or one that it calls, multiplies matrices.
func usesMatrices(fn *mlir.Op) bool {
	seen := map[*mlir.Op]bool{fn: true}
	for pending := []*mlir.Op{fn}; len(pending) > 0; pending = pending[1:] {
		for op := range pending[0].Walk() {
			if op.Code == mlir.GPUSubgroupMMACompute {
				return true
			}
			if op.Code == mlir.FuncCall && !seen[op.Target()] {
				seen[op.Target()], pending = true, append(pending, op.Target())
			}
		}
	}
	return false
}
