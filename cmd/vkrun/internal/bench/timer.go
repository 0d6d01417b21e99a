package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

// timer times one run that has passed.
type timer struct {
	*Bench
	run      *engine.Report
	replay   *bind.Replay
	launches []*engine.Launch // those of the replay, in its order
	repeat   bind.Repeat
	groups   int64 // of the probe on a software device, once chosen
}

func (b *Bench) newTimer(run *engine.Report) *timer {
	return &timer{Bench: b, run: run, launches: slices.DeleteFunc(slices.Clone(run.Launches), func(l *engine.Launch) bool { return !l.Ran })}
}

func withLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("timing took more than %s: %w", limit, context.DeadlineExceeded))
}

// measure gives a result its score, and returns those of its launches.
func (b *Bench) measure(ctx context.Context, whole *Result, run *engine.Report) (parts []*Result, err error) {
	// The whole and the launches apart may each be sampled twice for the clock's sake.
	sampling := b.options.Time
	if b.options.Baseline != nil {
		sampling *= maxAttempts
	}
	if b.options.Stored {
		sampling *= overtime
	}
	ctx, cancel := withLimit(ctx, run.Program.Spec.TimeLimit()+4*(sampling+maxRamp))
	defer cancel()
	t := b.newTimer(run)
	defer unload(t)
	if err := upload(ctx, t); err != nil {
		return nil, err
	}
	all := []series{{name: whole.Name}}
	m, speed, err := t.sample(ctx, all, t.options.Time)
	if err != nil {
		return nil, err
	}
	s := m.timed(all[0])
	s.Speed = speed
	if err := t.describe(ctx, whole, s); err != nil || t.options.Brief || len(t.launches) == 1 || !run.Device.Timestamps {
		return nil, err
	}
	return t.parts(ctx, whole.Name)
}

// upload puts the launches of some runs on their one device.
func upload(ctx context.Context, timers ...*timer) (err error) {
	for _, t := range timers {
		if t.replay, err = t.session.Replay(ctx, t.run); err != nil {
			return err
		}
		if len(t.launches) == 0 {
			return diag.Errorf(t.run.Entry.Pos, diag.Input, "%s launches no kernel, so there is nothing to time", t.run.Entry)
		}
		if t.useDevice(t.replay.Device); t.options.Cold {
			if t.repeat.Before, err = t.probe.evict(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func unload(timers ...*timer) {
	for _, t := range timers {
		if t.replay != nil {
			t.replay.Close()
			t.replay = nil
		}
	}
}

// The probe changes when the device is reopened.

func (b *Bench) tick(ctx context.Context) (time.Duration, error) { return b.probe.tick(ctx) }
func (b *Bench) load(ctx context.Context) (time.Duration, error) { return b.probe.load(ctx) }

// atFullSpeed calls collect with the timers' device at full speed. The Speed is nil if that cannot be watched.
func (b *Bench) atFullSpeed(ctx context.Context, timers []*timer, collect func() error) (_ *Speed, err error) {
	reopen := func() error {
		unload(timers...)
		b.Close()
		if err := b.session.Close(); err != nil {
			return err
		}
		return upload(ctx, timers...)
	}
	if hasClock(timers[0].run.Device) {
		if _, err = b.tick(ctx); err == nil {
			return b.clock.atFullSpeed(ctx, b, reopen, collect)
		}
	}
	if err = b.tolerate(ctx, "the clock's speed", err); err == nil {
		err = collect()
	}
	return nil, err
}

func (t *timer) sampler() *sampler {
	return &sampler{run: t.replay.Run, repeat: t.repeat, launches: len(t.launches)}
}

// sample times repeats, and again if they miss the baseline.
func (t *timer) sample(ctx context.Context, all []series, budget time.Duration) (m *measurement, speed *Speed, err error) {
	speed, err = t.atFullSpeed(ctx, []*timer{t}, func() (err error) {
		m, err = t.options.retime(ctx, all, t.report.Device, func() (*measurement, error) { return t.attempt(ctx, all, budget) })
		return err
	})
	return m, speed, err
}

// attempt times repeats once, with the probe that suits the device.
func (t *timer) attempt(ctx context.Context, all []series, budget time.Duration) (m *measurement, err error) {
	s := t.sampler()
	s.repeat.EachLaunch = all[0].spans != nil
	if t.run.Device.Software && !t.options.Brief && processorTime() > 0 {
		_, err := t.probe.steady(ctx, 1)
		if err == nil {
			return t.besideProbe(ctx, s, all[0].name, budget)
		}
		if err := t.tolerate(ctx, "the machine's drift", err); err != nil {
			return nil, err
		}
	}
	m = &measurement{}
	if m.repeats, err = s.collect(ctx, budget); err != nil || !hasClock(t.run.Device) || t.options.Brief {
		return m, err
	}
	m.tick, err = t.tick(ctx)
	m.probeID = t.probe.ids[tickProbe]
	return m, t.tolerate(ctx, "the machine's drift", err)
}

// describe gives the result for the whole a score, of which it has the times, and its lesser figures.
func (t *timer) describe(ctx context.Context, whole *Result, s *Score) (err error) {
	t.count(s, t.launches)
	s.Launches, s.Compile, s.BufferBytes = len(t.launches), (t.run.Total.Compile + t.run.Total.Pipeline).Seconds(), t.replay.Bytes
	if whole.Score = s; len(t.launches) == 1 {
		s.Code = DescribeCode(t.replay.Statistics[0])
	}
	if t.options.Brief {
		return nil
	}
	if s.Submit, err = t.submitTime(ctx); err != nil {
		return err
	}
	notes, err := t.notes(ctx, s)
	if err != nil {
		return err
	}
	s.Workarounds, err = t.workaroundCosts(ctx)
	if err := t.tolerate(ctx, "the cost of workarounds", err); err != nil {
		return err
	}
	for _, cost := range s.Workarounds {
		notes = append(notes, cost.String())
	}
	whole.Notes = append(notes, whole.Notes...)
	return t.setAgainstPeaks(ctx, s, t.launches)
}

// count adds to a score what its launches do.
func (t *timer) count(s *Score, launches []*engine.Launch) {
	var checked, workgroups int64
	for _, l := range launches {
		s.Bytes, s.Flops, checked, workgroups = s.Bytes+l.Bytes, s.Flops+l.Flops, checked+l.Checked, workgroups+l.Workgroups
		s.Invocations += l.Workgroups * l.Block.Count()
	}
	s.Cold, s.Workgroups = t.options.Cold, workgroups/int64(len(launches))
	s.Checked, s.GB, s.GFlops = float64(checked)/float64(workgroups), rate(s.Bytes, s.Median), rate(s.Flops, s.Median)
}

// parts times the launches of a host program one by one. Those of one kernel,
// grid and block make one result, that of their mean.
func (t *timer) parts(ctx context.Context, program string) ([]*Result, error) {
	var all []series
	seen := map[string]int{}
	for _, group := range t.alike() {
		name := program + "/" + storable(t.launches[group[0]].Kernel.Name)
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, seen[name])
		}
		all = append(all, series{name, group})
	}
	m, speed, err := t.sample(ctx, all, t.options.Time/2)
	if err != nil {
		return nil, err
	}
	var results []*Result
	for _, part := range all {
		group := part.spans
		launches := make([]*engine.Launch, len(group))
		for i, at := range group {
			launches[i] = t.launches[at]
		}
		s, n := m.timed(part), int64(len(group))
		t.count(s, launches)
		s.Speed = speed
		s.Launches, s.Bytes, s.Flops, s.Code = len(group), s.Bytes/n, s.Flops/n, DescribeCode(t.replay.Statistics[group[0]])
		s.GB, s.GFlops = rate(s.Bytes, s.Median), rate(s.Flops, s.Median)
		if err := t.setAgainstPeaks(ctx, s, launches[:1]); err != nil {
			return nil, err
		}
		results = append(results, &Result{Name: part.name, Status: verdict.Pass, PartOf: program, Score: s})
	}
	return results, nil
}

// alike returns the positions of the launches of one kernel, grid and block, in the order of the first of each.
func (t *timer) alike() [][]int {
	type shape struct {
		kernel      *entry.Entry
		grid, block spec.Dims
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
	return verdict.Median(walls), nil
}

func (t *timer) notes(ctx context.Context, s *Score) (notes []string, err error) {
	if i := slices.IndexFunc(t.launches, func(l *engine.Launch) bool { return l.Reshapable }); i >= 0 {
		notes = append(notes, t.options.Spelling.Sprintf("%s would reshape the launch of @%s", diag.Flag("-O2"), t.launches[i].Kernel.Name))
	}
	if s.Samples < leastSamples {
		notes = append(notes, t.options.Spelling.Sprintf("too few samples for an interval; raise %s", diag.Flag("--time")))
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
		notes = append(notes, t.options.Spelling.Sprintf("the data (%s) fits in the cache; with %s it takes about %s",
			diag.FormatBytes(t.replay.Bytes), diag.Switch("--cold"), FormatSeconds(cold.Median)))
	}
	return notes, nil
}

// tolerate turns a probe's failure into a warning, unless the device is of no
// more use: a score is good without what the probe would add.
func (b *Bench) tolerate(ctx context.Context, what string, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, device.ErrLost) {
		return err
	}
	b.report.warn(fmt.Sprintf("%s could not be measured: %v", what, err))
	return nil
}

// setAgainstPeaks finds which of bandwidth and arithmetic a score uses more of.
func (t *timer) setAgainstPeaks(ctx context.Context, s *Score, launches []*engine.Launch) error {
	arithmetic, kept := f32Peak, &t.report.Peaks.F32
	if t.probe.hasMatrices() && slices.ContainsFunc(launches, func(l *engine.Launch) bool { return l.Kernel.UsesMatrices() }) {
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
