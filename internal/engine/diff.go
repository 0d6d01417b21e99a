package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// Two forms of a program. The run is that of the original, which names the arguments and chooses the
// rounds. In each round the original runs on the reference, and then the later form on a copy of the inputs.
//
// The entry is chosen as in a run, and may be a kernel. If several public functions could be it, each is compared in
// turn, with the --arg flags that name its arguments; a warning names those that @main leaves out. Three more rounds mix
// NaN and infinity into the floats, other than complex ones, and give integers their extremes. Flags and // vkrun: lines
// of the original, A, apply to both, and name A's arguments. The later form's own lines may give it another launch.
//
// Arguments with dynamic strides or offsets are given twice, contiguous and with gaps. Printed numbers are compared in
// all their bits, and the clock and random numbers are the same for both. Memory that A never writes may be anything in
// the other form.
//
// A finding in the later form alone is blamed on the pass. One in A fails the first round, and drops a later one. A
// race that a plain run only warns of counts, and so does freeing an argument that A keeps.

// Diff is how a later form of a program compares with the original, in one round.
type Diff struct {
	// Original and Later are their sources.
	Original, Later *diag.File
	// Values has the comparison of each buffer argument, of each result, and of what is printed.
	Values []compare.Refinement
	// NewFault says that the report's findings are the later form's, on inputs that the original takes.
	NewFault bool
	// Spread says that it has failed only on arguments that are not contiguous.
	Spread bool
	// SecondCall says that it has failed only when called for a second time.
	SecondCall bool

	// keepsState says that either form has changed a global.
	keepsState bool
}

// failed reports whether the later form does not refine the original. d may be nil.
func (d *Diff) failed() bool {
	return d != nil && (d.NewFault || slices.ContainsFunc(d.Values, func(v compare.Refinement) bool { return v.Mismatches > 0 }))
}

// ErrUnreadable is wrapped by the error of a later form that vkrun cannot read, run or set beside the original.
var ErrUnreadable = errors.New("the later form cannot be compared")

// unreadable marks an error of the later form that is a refusal.
func unreadable(err error) error {
	if err == nil || errors.Is(err, errFault) || diag.KindOf(err) != diag.Input {
		return err
	}
	return diag.From(err, diag.Input).Because(ErrUnreadable)
}

func refuseShader(src load.Source) error {
	if !src.IsShader() {
		return nil
	}
	return diag.Errorf(diag.Pos{}, diag.Input, "%s is a shader, and only MLIR programs can be compared", src.Name).
		Hint("to hold a binary to its MLIR source, run: vkrun SOURCE %s", diag.Flag("--spirv", "BINARY"))
}

// loadLater prepares the later form. It has the original's flags, but for what its own "// vkrun:" lines say of the launch.
func (r *run) loadLater(ctx context.Context) error {
	if err := cmp.Or(refuseShader(r.request.Source), refuseShader(*r.request.Later)); err != nil {
		return err
	}
	r.noteUncompared()
	inherited, err := r.request.Source.Spec()
	if err != nil {
		return err
	}
	own, err := r.request.Later.Spec()
	if err != nil {
		return err
	}
	if e := r.report.Entry; e.Host { // a pass may add functions, or drop the calls of some
		inherited.Entry = e.Op().SymName()
	}
	flags := inherited.With(own, r.request.Spec)
	flags.Args, flags.Expects, flags.Prints = nil, nil, nil
	later := &run{session: r.session, request: r.request, clock: r.clock, report: &Report{}}
	later.request.Source, later.request.Spec = *r.request.Later, flags
	if err = later.load(ctx); err == nil {
		err = later.findEntry(ctx)
	}
	if err == nil {
		err = later.prepareLaunch(ctx)
	}
	r.later, r.clock = later, later.clock
	return unreadable(err)
}

// form returns a run of one of the two forms within the current round.
func (r *run) form(of *run, report *Report, original bool) *run {
	next := *of
	next.later, next.report, next.round, next.shared, next.clock, next.memory = nil, report, r.round, r.shared, r.clock, exec.Memory{}
	next.observed, next.stdout = newObservation(original), &limitedWriter{to: io.Discard}
	next.request.Stderr, next.written.Generated = nil, r.written.Generated
	return &next
}

// A trialCall has the arguments that each form is called with.
type trialCall struct {
	inputs [2][]value.Value
	// earlier has those of a call ahead of it, if there is to be one.
	earlier [2][]value.Value
}

// compareForms runs both forms on the current round's arguments, and holds the later one to the original. It does so again with
// the same values spread out in memory, where their layouts leave room for that, and in a second call, if a global has changed.
func (r *run) compareForms(ctx context.Context) error {
	inputs, err := inputsFor(r.later.written.Entry, r.written.Entry, r.written.Args)
	if err != nil {
		return unreadable(err)
	}
	spread, err := r.spreadInputs()
	if err != nil {
		return err
	}
	second, err := r.secondCall(ctx)
	if err == nil {
		err = r.compareOn(ctx, trialCall{inputs: [2][]value.Value{r.written.Args, inputs}})
	}
	if err == nil && spread[0] != nil && !r.report.mismatched() {
		err = r.compareAgain(ctx, trialCall{inputs: spread})
		r.report.Diff.Spread = r.report.Diff.failed()
	}
	if err == nil && second != nil && r.report.Diff.keepsState && !r.report.mismatched() {
		err = r.compareAgain(ctx, *second)
		r.report.Diff.SecondCall = r.report.Diff.failed()
	}
	return err
}

// compareAgain is a further comparison in a round. It counts only if the later form fails, since the original may not be made for it.
func (r *run) compareAgain(ctx context.Context, call trialCall) error {
	again := *r
	again.report = &Report{Program: r.report.Program, Device: r.report.Device, Entry: r.report.Entry}
	err := again.compareOn(ctx, call)
	if !again.report.Diff.failed() {
		return ctx.Err()
	}
	r.report.Diff, r.report.Findings = again.report.Diff, again.report.Findings
	return err
}

// compareOn is one comparison, on the arguments of each form.
func (r *run) compareOn(ctx context.Context, call trialCall) error {
	report := r.report
	report.Diff = &Diff{Original: r.written.Entry.Pos.File, Later: r.later.written.Entry.Pos.File}
	original, later := r.form(r, &Report{Device: r.binaries.Device, Entry: report.Entry, Args: report.Args, Results: report.Results}, true), r.form(r.later, report, false)
	original.written.Args, later.written.Args = call.inputs[0], call.inputs[1]
	original.observed.earlier, original.observed.roundsCorrectly = call.earlier[0], !r.comparesLowered()
	var unshown capture
	if r.comparesLowered() {
		original.stdout.to, later.stdout, later.request.Stderr = &unshown, r.stdout, r.request.Stderr
	}
	err := original.execute(ctx)
	report.Findings, report.Total.Work = original.report.Findings, original.report.Total.Work+original.observed.summary.Work
	report.warn(original.report.Warnings...)
	if r.round.workLeft = original.round.workLeft - original.observed.summary.Work; err != nil {
		_, _ = r.stdout.Write(unshown.text) // the run has its error
		return err
	}
	outputs, err := outputsFor(later.written.Entry, original)
	if err != nil {
		return unreadable(err)
	}
	later.written.Args = append(later.written.Args, outputs...)
	if call.earlier[1] != nil {
		if outputs, err = outputsFor(later.written.Entry, original); err != nil {
			return err
		}
		later.observed.earlier = slices.Concat(call.earlier[1], outputs)
	}
	later.observed.returnsUndefined = slices.ContainsFunc(slices.Concat(original.written.Args, original.observed.results), machine.HasUndefined)
	var pairs []pair
	if err = cmp.Or(later.execute(ctx), strayFree(original, later), strayOverlap(original.observed, later.observed)); err == nil {
		pairs, err = pairResults(original, later)
		err = cmp.Or(err, strayAlias(original, later, pairs))
	}
	report.Diff.keepsState = original.keepsState() || later.keepsState()
	r.later.binaries = later.binaries // for the next round
	report.Total.Work += later.observed.summary.Work
	if err != nil && diag.KindOf(err).IsFinding() {
		report.Findings, err = append(report.Findings, diag.From(err, diag.Input)), errFault
	}
	switch {
	case errors.Is(err, errFault):
		report.Diff.NewFault = true
		return err
	case r.round.number > 1 && ctx.Err() == nil && (errors.Is(err, machine.ErrWorkLimit) || errors.Is(err, context.DeadlineExceeded)):
		report.undecided(&Launch{}, "", diag.Errorf(later.written.Entry.Pos, diag.Inconclusive,
			"in round %d, %s runs far longer than on the first inputs, and the original does not", r.round.number, later.written.Entry).Hint("look for an endless loop"))
		return nil
	case err != nil:
		return unreadable(err)
	}
	if r.compareObservations(original, later, pairs); r.comparesLowered() && r.round.number == 1 {
		return unreadable(r.showLowered(ctx, original, pairs))
	}
	return nil
}

// compareObservations enters how the later form's results and output compare with the original's.
func (r *run) compareObservations(original, later *run, pairs []pair) {
	allowance, report := compare.Allowance{Given: r.tolerance(), Varies: original.observed.summary.Varies}, r.report
	allowance.Unchecked = later.observed.returnsUndefined
	for _, p := range slices.Concat(pairs, r.pairGlobals(original.observed, later.observed)) {
		v := compare.Refines(p.name, p.arg, p.values[0], p.values[1], allowance)
		for i, site := range v.Stores {
			if site == nil && v.Mismatches > 0 {
				v.Stores[i] = p.sites[i]
			}
		}
		report.Diff.Values = append(report.Diff.Values, v)
	}
	if v := later.observed.printed.Refines(&original.observed.printed, allowance); v.Mismatches > 0 || !original.observed.printed.IsEmpty() {
		report.Diff.Values = append(report.Diff.Values, v)
	}
	for _, v := range report.Diff.Values {
		if n := float64(v.Written); n > 0 {
			report.outputs = append(report.outputs, &output{
				site: report.Entry.Pos, name: v.Name, arg: v.Arg, written: n, judged: n * v.Judged, worst: v.Judgement, reach: 1, nonzero: !v.Zero, final: true,
			})
		}
		report.loose = report.loose || v.Inexact > 0 || v.Judged < 1
	}
	if len(report.Diff.Values) == 0 {
		report.undecided(&Launch{}, "", diag.Errorf(report.Entry.Pos, diag.Inconclusive, "%s has no buffer argument and no result, and prints nothing", report.Entry).
			Hint("name another function with %s, or return what it computes", diag.Flag("--entry")))
	}
}
