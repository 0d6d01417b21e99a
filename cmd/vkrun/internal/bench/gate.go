package bench

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/verdict"
)

// What the gate does with results that are hard to judge:
//
//   - What does not pass is measured again, up to three times in all, for --time each. An attempt that passes stands by
//     itself; the others are pooled.
//   - A time from fewer than three samples counts as known within a factor of two. A baseline that short takes this
//     run's spread.
//   - A run whose median is over 25% above its fastest repeat was disturbed. It is slower only if that repeat is also
//     25% past the threshold.
//   - Runs cannot be compared if their devices differ or only one has --cold. Nor does a result pass with under 90% of
//     the baseline's data or against a baseline with a slow clock, or fail with a slow clock of its own. Another driver
//     only gets a warning.
//   - A result of the baseline that this run lacks is listed in missing, and the exit status is 4. A new result, and a
//     launch that a timed program no longer makes, get a warning. A baseline with no name in common is an error.

// Change compares a result with the one of its name in a baseline.
type Change struct {
	Median float64 `json:"median_s"` // the baseline's
	Ratio  float64 `json:"ratio"`    // of the time now to that, as it was judged
	// ByProcessor says that the ratio is of processor time, with the drift taken out.
	ByProcessor bool `json:"processor_time,omitempty"`
	// Drift is the probe's time over the baseline's, and Margin the share by which the result could have been slower and passed.
	Drift  float64 `json:"drift,omitempty"`
	Margin float64 `json:"margin"`
	// P is the chance of rounds this far apart had nothing changed, by Mann and Whitney's test.
	P       float64       `json:"p"`
	Verdict verdict.Speed `json:"verdict"`
	// Reason says why the verdict is Unsure, and what to do.
	Reason string `json:"reason,omitempty"`
}

const (
	// sameSize is the least share of the baseline's work that counts as the same problem.
	sameSize = 0.9
	// noticeable is how far past the threshold a margin is worth a warning.
	noticeable = 0.01
)

// conditions are those under which two scores are compared.
type conditions struct {
	threshold float64
	// isPart says that they are of some launches of a program, whose processor time cannot be told from the others'.
	isPart bool
	// newDriver keeps the probe out, which would hide the slowdown of a driver.
	newDriver bool
	words     diag.Spelling
}

// compare judges two scores by their times alone. It returns nil for a part on a busy machine.
func (k conditions) compare(old, now *Score) *Change {
	c := &Change{Median: old.Median, P: benchmath.AssumeNothing.Compare(old.sample(), now.sample()).P}
	sameProbe := old.Drift != nil && now.Drift != nil && old.Drift.Probe == now.Drift.Probe && !k.newDriver
	var j verdict.Judgement
	if old.Drift.hasWork() && now.Drift.hasWork() {
		before, after := old.Drift.work(old.Timing), now.Drift.work(now.Timing)
		if sameProbe && old.Drift.Groups == now.Drift.Groups {
			c.Drift = after.Probe.Value / before.Probe.Value
		} else {
			before, after = before.WithoutProbe(), after.WithoutProbe()
		}
		switch {
		case !k.isPart:
			j = verdict.CompareWork(before, after, k.threshold)
		case before.Busy || after.Busy:
			return nil
		default:
			j = verdict.CompareElapsed(before, after, k.threshold)
		}
	} else {
		if sameProbe {
			c.Drift = now.Drift.Seconds / old.Drift.Seconds
		}
		j = verdict.CompareDrifted(old.figures(), now.figures(), cmp.Or(c.Drift, 1), k.threshold)
	}
	c.Verdict, c.Reason, c.Ratio, c.ByProcessor, c.Margin = j.Speed, k.words.Sprintf("%s", j.Reason), j.Ratio, j.ByProcessor, j.Margin
	return c
}

func (t Timing) figures() verdict.Timing {
	figures := verdict.Timing{Median: t.Median, Min: t.Min, Rounds: t.Rounds}
	figures.Low, figures.High = t.interval()
	return figures
}

func (c *Change) passes() bool { return c.Verdict.Status() == verdict.Pass }

// scoreOf returns the time stored under a name, or nil. The report may be nil too.
func (r *Report) scoreOf(name string) *Score {
	if r == nil {
		return nil
	}
	i := slices.IndexFunc(r.Results, func(result *Result) bool { return result.Name == name && result.Score != nil && result.Median > 0 })
	if i < 0 {
		return nil
	}
	return r.Results[i].Score
}

// Compare fills in each result's Change, and lists in Undecided all that it cannot
// vouch for. It returns the results that are slower by more than a share of the
// baseline's time. It fails if the two have no name in common.
func (r *Report) Compare(base *Report, threshold float64) (slower []*Result, err error) {
	if r.Device != base.Device {
		r.warn(fmt.Sprintf("the devices differ: the baseline is from %s, and this run from %s", base.Device, r.Device))
	}
	compared, widest := false, 0.0
	for _, result := range r.Results {
		old := base.scoreOf(result.Name)
		switch {
		case result.Score == nil:
			continue
		case old == nil:
			r.warn("the baseline has no time for " + result.Name)
			continue
		}
		k := conditions{threshold: threshold, isPart: result.PartOf != "", newDriver: r.Device.Driver != base.Device.Driver, words: r.words}
		if result.Change = k.compare(old, result.Score); result.Change == nil {
			r.warn("the machine was busy, so " + result.PartOf + " is judged as a whole and not launch by launch")
			continue
		}
		compared = true
		if result.Drift != nil && (old.Drift == nil || old.Drift.Probe != result.Drift.Probe) {
			r.warn(r.words.Sprintf("the baseline lacks this vkrun's probe kernel, so the machine's drift is not allowed for; save a new one with %s", diag.Flag("--out")))
		}
		if reason := r.incomparable(result, old, base.Device); reason != "" {
			result.Change.Verdict, result.Change.Reason = verdict.Unsure, reason
		}
		switch result.Change.Verdict {
		case verdict.Same:
			if !k.isPart {
				widest = max(widest, result.Change.Margin)
			}
		case verdict.Slowdown:
			slower = append(slower, result)
		case verdict.Unsure:
			r.Undecided = append(r.Undecided, result.Name+": "+result.Change.Reason)
		}
	}
	if widest > threshold+noticeable {
		r.warn(fmt.Sprintf("this machine's noise and drift are allowed for, so a slowdown of up to about %.0f%% would have passed", 100*widest))
	}
	inBase := func(result *Result) bool {
		return result.Score != nil && slices.ContainsFunc(base.Results, func(old *Result) bool { return old.Name == result.Name })
	}
	if r.HasScore() && !slices.ContainsFunc(r.Results, inBase) {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "the baseline has none of these results").
			Hint("results are matched by name, and its first is %q", base.Results[0].Name)
	}
	if r.noteMissing(base); !compared && len(r.Undecided) == 0 {
		r.Undecided = append(r.Undecided, r.words.Sprintf("no result has a time in both runs; save a new baseline with %s", diag.Flag("--out")))
	}
	return slower, nil
}

// incomparable says why a result's verdict would not be about its code, or is "".
// A new driver is no such reason: catching its slowdowns is one use of a baseline.
func (r *Report) incomparable(result *Result, old *Score, was Device) string {
	if old.Cold != result.Cold {
		r.warn(r.words.Sprintf("%s was timed with %s in only one of the two runs", result.Name, diag.Switch("--cold")))
	}
	if old.Bytes != result.Bytes && old.Bytes != 0 && result.Bytes != 0 {
		r.warn(fmt.Sprintf("%s moved %d bytes in the baseline, and %d now", result.Name, old.Bytes, result.Bytes))
	}
	shrunk := func(old, now int64) bool { return now > 0 && float64(now) < sameSize*float64(old) }
	counted := old.Checked == 1 && result.Checked == 1 // a sampled check only estimates the bytes
	was.Driver = r.Device.Driver
	switch passes := result.Change.passes(); {
	case was.Name != "" && was != r.Device:
		return r.words.Sprintf("the baseline is from another device; save one on this device with %s", diag.Flag("--out"))
	case old.Cold != result.Cold:
		return r.words.Sprintf("only one of the runs has %s; give both the same flags", diag.Switch("--cold"))
	case passes && (counted && shrunk(old.Bytes, result.Bytes) || shrunk(old.BufferBytes, result.BufferBytes)):
		return r.words.Sprintf("it has less data than in the baseline; use the same sizes, or save a new baseline with %s", diag.Flag("--out"))
	case passes && (old.Checked == 0 || result.Checked == 0) && shrunk(old.Invocations, result.Invocations):
		return r.words.Sprintf("it has fewer invocations than in the baseline, and %s cannot count whether they do the same work; run both with the check", diag.Flag("--check", "off"))
	case passes && old.Drift.hasWork() && result.Drift.hasWork() && (old.Drift.Busy || result.Drift.Busy) && result.Workgroups < min(old.Workgroups, int64(runtime.NumCPU())):
		return "it has too few workgroups for the cores that the baseline used, and a busy machine hides what that costs; use a quieter machine"
	case passes && old.Speed.isLow():
		return r.words.Sprintf("the device's clock was slow for the baseline; save a new one with %s", diag.Flag("--out"))
	case !passes && result.Speed.isLow():
		return "the device's clock was slow; run it again"
	}
	return ""
}

// noteMissing names the baseline's times that this run has nothing to hold against.
func (r *Report) noteMissing(base *Report) {
	for _, old := range base.Results {
		ran := func(name string) bool {
			return slices.ContainsFunc(r.Results, func(now *Result) bool { return now.Name == name && now.Status != Skipped })
		}
		if old.Score == nil || ran(old.Name) {
			continue
		}
		r.Missing = append(r.Missing, old.Name)
		switch {
		case old.PartOf == "":
			r.Undecided = append(r.Undecided, r.words.Sprintf("%s: the baseline has it, and this run lacks it; run it too, or save a new baseline with %s", old.Name, diag.Flag("--out")))
		case r.scoreOf(old.PartOf) != nil: // the whole program's time covers whatever took its place
			r.warn("the baseline has " + old.Name + ", and this run lacks it")
		}
	}
}

// Conclude sets Status. A failure outranks what is undecided.
func (r *Report) Conclude() {
	if !r.HasScore() && !slices.ContainsFunc(r.Results, func(result *Result) bool { return result.Status != Skipped }) {
		r.Undecided = append(r.Undecided, "nothing was timed")
	}
	if r.Status = verdict.Pass; len(r.Undecided) > 0 {
		r.Status = verdict.Inconclusive
	}
	for _, result := range r.Results {
		if r.Status = verdict.Worst(r.Status, result.Status); result.Score != nil && result.Change != nil {
			r.Status = verdict.Worst(r.Status, result.Change.Verdict.Status())
		}
	}
}
