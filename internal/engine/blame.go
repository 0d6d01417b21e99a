package engine

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// The binary on the interpreter: the level between the source and the device.
//
// The compiler is also blamed if one of 8 variants, which take the latitude that SPIR-V gives, is about as wrong as the
// device. Of a large launch, only the workgroup that stored the first wrong element is run. Another compiler's binary
// that takes over 100 times the work of its source makes the run inconclusive.

const (
	// blameBudget is the counted processor time for all the runs that place one mismatch.
	blameBudget = 10 * time.Second
	// blameVariants is how many conforming devices are tried on a binary that is right as the interpreter rounds.
	blameVariants = 8
)

// checksFor returns how the interpreter is to run a launch's binary.
func (r *run) checksFor(l *exec.Launch) device.Checks {
	checks := device.Checks{Generated: l.Generated || r.round.number > 1, Seed: r.spec.Seed.Value, Allowed: r.allowedIn(l)}
	checks.KeepSpecialValues = r.round.number > 1 && r.isLax(l)
	if r.report.sourceFaults > 0 { // the binary may have them under any name and kind
		checks.Allowed = func(diag.Kind, string) bool { return true }
	}
	return checks
}

// findInBinary enters what the interpreter has found in a launch's binary.
func (r *run) findInBinary(l *exec.Launch, result exec.Result) {
	report := r.report
	report.warn(result.Warnings...)
	report.outsideDomain = report.outsideDomain || result.OutsideDomain
	if report.sourceFaults > 0 {
		return
	}
	known := len(report.Findings)
	r.find(l, result.Findings...)
	report.faultInBinary = report.faultInBinary || len(report.Findings) > known
}

// checkForeign puts another compiler's binary through the interpreter's checks, since a device may be lucky.
func (r *run) checkForeign(ctx context.Context, record *Launch, l *exec.Launch, want compare.Reference) error {
	// Emulation takes many instructions for an op. A binary that takes more than this may not end at all.
	const mostGrowth = 100
	checks := r.checksFor(l)
	checks.Budget, checks.MaxWork = r.budget(), mostGrowth*want.Work+time.Second
	result, err := r.session.Simulate(ctx, r.report.Device, l, checks, false)
	r.report.Total.Reference += result.Interpreting
	if err == nil {
		r.findInBinary(l, result)
		return nil
	}
	reason := diag.From(err, diag.Input)
	if ctx.Err() != nil || errors.Is(err, memlimit.ErrOutOfMemory) || reason.Kind != diag.Input {
		return err
	}
	unchecked := diag.Errorf(l.Pos(), diag.Inconclusive, "the binary could not be checked for races and undefined behavior")
	if errors.Is(err, machine.ErrWorkLimit) {
		unchecked = unchecked.Note(diag.Pos{}, "it runs over %d times as long as its source", mostGrowth)
	} else {
		unchecked = unchecked.Note(reason.Pos, "%s", reason.Text())
	}
	r.report.undecided(record, "", unchecked.Hint("to go by the device's results alone, pass %s", diag.Flag("--allow", "inconclusive")))
	return nil
}

// keepInputs returns the contents that a launch's written buffers begin with, which blame needs. It returns
// nil if they are large, and the round is then repeated if it fails.
func (r *run) keepInputs(l *exec.Launch, want compare.Reference, t *ensemble) map[*value.Buffer][]byte {
	var size int64
	for b := range want.Buffers {
		size += int64(len(b.Data))
	}
	if t.initial != nil || l.Shader() != nil || r.report.Device.Simulated ||
		size > largeOutputs && !r.round.blames || memlimit.Reserve("the launch's inputs", size) != nil {
		return t.initial
	}
	initial := map[*value.Buffer][]byte{}
	for b := range want.Buffers {
		initial[b] = bytes.Clone(b.Data)
	}
	return initial
}

// A trial asks the interpreter whether a launch's binary is right where the device was wrong.
type trial struct {
	*run
	launch  *exec.Launch
	want    compare.Reference
	initial map[*value.Buffer][]byte
	// wrong has the comparison of each operand, or nil. printed says that the logs differ.
	wrong   []*compare.Buffer
	printed bool
	// ensemble is that of the launch.
	ensemble *ensemble
}

// blame says whether the compiler or the driver has made a launch go wrong.
func (t trial) blame(ctx context.Context) verdict.Blame {
	switch {
	case t.launch.Shader() != nil && t.want.Checked < t.want.Workgroups:
		return "" // a workgroup outside the sample may race with one inside
	case t.launch.Shader() != nil && t.report.Device.Simulated:
		return verdict.BlameKernel // it relies on what the worst device does not do
	case t.launch.Shader() != nil:
		return verdict.BlameDriver
	case t.report.Device.Simulated:
		return verdict.BlameCompiler
	case t.initial == nil:
		t.report.lacksInputs = true
		return ""
	}
	checks, witnesses := t.checks()
	deadline := time.Now().Add(blameBudget)
	twin, result, err := t.simulate(ctx, checks)
	switch {
	case err != nil:
		return ""
	case t.report.sourceFaults == 0 && len(result.Findings) > 0:
		t.report.warn(result.Findings...)
		return verdict.BlameCompiler
	case t.printed && !result.LogCut && t.want.CompareLog(result.Log) != nil,
		slices.ContainsFunc(witnesses, func(w witness) bool { return !w.MetBy(twin.Operands[w.operand].View) }),
		len(witnesses) == 0 && !t.printed && t.ensemble.accuses(t.launch, twin):
		return verdict.BlameCompiler
	case result.Sampled && checks.Only == nil:
		return "" // the stray store may be another workgroup's
	}
	// A variant takes all the latitude that SPIR-V gives. It has to be about as wrong, or to find that another compiler has left the result open.
	for checks.Variant = 1; checks.Variant <= blameVariants && len(witnesses) > 0 && time.Now().Before(deadline) && !t.clock.isLate(); checks.Variant++ {
		twin, result, err := t.simulate(ctx, checks)
		if err == nil && slices.ContainsFunc(witnesses, func(w witness) bool {
			view := twin.Operands[w.operand].View
			return w.RepeatedBy(view) || t.spec.Foreign() && result.Open(view.Buffer, w.At)
		}) {
			return verdict.BlameCompiler
		}
	}
	return verdict.BlameDriver
}

// A witness is a wrong scalar of an operand.
type witness struct {
	compare.Difference
	operand int
}

// checks returns how to run the binary, and the witnesses to ask it about. Of a large launch
// that is one, with the workgroup that stores it or, if none should, with a sample.
func (t trial) checks() (checks device.Checks, witnesses []witness) {
	checks = t.checksFor(t.launch)
	checks.MaxWork, checks.FusedFMA = blameBudget, t.launch.ExactFMA
	large := t.want.Checked < t.want.Workgroups
	for i, b := range t.wrong {
		switch {
		case b == nil || len(b.First) == 0:
		case !large:
			for _, d := range b.First {
				witnesses = append(witnesses, witness{d, i})
			}
		case b.Writer == nil:
			checks.Budget, witnesses = t.session.SampleBudget, []witness{{b.First[0], i}}
		default:
			if id, grid := b.Writer.Workgroup, t.launch.Grid; t.launch.Code.Kernel.Reshape == nil {
				checks.Only = []int64{int64(id[0] + grid[0]*(id[1]+grid[1]*id[2]))}
			}
			checks.Budget = 0
			return checks, []witness{{b.First[0], i}}
		}
	}
	return checks, witnesses
}

// simulate runs the binary on the launch's inputs, and returns the launch with its results.
func (t trial) simulate(ctx context.Context, checks device.Checks) (*exec.Launch, exec.Result, error) {
	copies := map[*value.Buffer]*value.Buffer{}
	for b, before := range t.want.Buffers {
		data, written := t.initial[b]
		if !written {
			data = before.Data // an input that the device has changed
		}
		if err := memlimit.Reserve("the interpreter's copy of "+b.Name, int64(len(data))); err != nil {
			return nil, exec.Result{}, err
		}
		copies[b] = &value.Buffer{Name: b.Name, Data: bytes.Clone(data)}
	}
	twin := t.launch.On(copies)
	result, err := t.session.Simulate(ctx, t.report.Device, twin, checks, true)
	t.report.Total.Reference += result.Interpreting
	return twin, result, err
}

// blameByRepeating runs a failed round again and keeps its inputs this time, if they were too large to keep in case.
func (r *run) blameByRepeating(ctx context.Context) {
	report := r.report
	if !report.lacksInputs || report.Total.Failed == 0 || report.blame != "" || r.clock.isLate() {
		return
	}
	inputs := spec.Spec{Seed: spec.Some(r.spec.Seed.Value)}
	if report.Round != nil {
		inputs = spec.Spec{Args: report.Round.Inputs.Args, Seed: spec.Some(report.Round.Inputs.Seed.Or(r.spec.Seed.Value))}
	}
	again, _ := r.runRound(ctx, inputs, round{number: report.Rounds + 1, confirms: true, blames: true}) // the mismatch stands whatever happens now
	report.blame = again.blame
}

// Blame says at which level a run's failure begins, if that is known.
func (r *Report) Blame() verdict.Blame {
	switch {
	case r.Status != verdict.Fault && r.Status != verdict.Mismatch:
		return ""
	case r.Total.Failed > 0:
		return r.blame
	case r.Diff.failed() && !r.faultInBinary || r.Pipeline != nil && r.Pipeline.FirstBad != nil || r.Lowering != nil && r.Lowering.PassBroke:
		return verdict.BlamePass
	case r.Total.Checked == 0 && r.Diff == nil:
		return "" // nothing has looked at the source
	case r.faultInBinary:
		return verdict.BlameCompiler
	}
	return verdict.BlameKernel
}

// FaultInBinary reports whether the findings are those of the binary, and not of the source.
func (r *Report) FaultInBinary() bool { return r.faultInBinary }
