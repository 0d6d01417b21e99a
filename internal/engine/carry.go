package engine

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/vkrun/vkrun/internal/args"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// A buffer carries state from launch to launch: which of its bytes were never written, and, for
// --expect and for comparing two forms, the error bounds that the whole program has accumulated in it.

// accumulate runs a launch on copies, starting from the bounds that its inputs carry. The launch's
// own check cannot do that, since the device really had those inputs. For expected values of
// a wider type, it also counts each rounding. It comes before the buffers change.
func (r *run) accumulate(ctx context.Context, l *exec.Launch) error {
	r.accumulated = compare.Reference{}
	if len(r.spec.Expects) == 0 && !r.observed.isOriginal() || r.tolerance() != nil || l.Code != nil && r.spec.Check.Value == spec.CheckOff {
		return nil
	}
	wider := r.report.Values().ExpectsWider()
	if !wider && !l.ReadsInexact() {
		return nil
	}
	twin, copies, err := l.OnCopies()
	if err != nil {
		return err
	}
	var budget time.Duration
	if l.Code != nil {
		budget = r.budget()
	}
	result, err := exec.Interpreter{Budget: budget, Seed: r.spec.Seed.Value, Allowed: r.allowedIn(l), Accumulate: true, CountRounding: wider}.Run(ctx, twin)
	r.report.Total.Reference += result.Interpreting
	r.accumulated = compare.Reference{Result: result.Interpreted, Buffers: copies}
	return err
}

// carry enters a launch in the state of its buffers. The reference has no result if the launch was not checked.
func (r *run) carry(l *exec.Launch, want compare.Reference) error {
	bounds := want
	if r.accumulated.Result != nil {
		bounds, r.accumulated = r.accumulated, compare.Reference{}
	}
	for _, o := range l.Operands {
		_, outcome := want.Of(o.View.Buffer)
		machine.Carry(o.View, o.Written, outcome)
		if o.Written && (r.observed != nil || len(r.spec.Expects) > 0 && (l.Site != nil || r.isArgument(o.View.Buffer))) {
			_, outcome = bounds.Of(o.View.Buffer)
			if err := machine.CarryBounds(o.View, outcome, memlimit.Reserve); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) isArgument(b *value.Buffer) bool {
	return slices.ContainsFunc(r.report.Args, func(a *args.Argument) bool { return a.Value.View != nil && a.Value.View.Buffer == b })
}

// hostOptions returns how a host function reports its warnings, and prepares its arguments for --expect.
func (r *run) hostOptions(arguments []value.Value) machine.HostOptions {
	for _, arg := range arguments {
		if arg.View != nil && (len(r.spec.Expects) > 0 || r.observed != nil) {
			machine.TrackStores(arg.View.Buffer, memlimit.Reserve)
		}
	}
	return machine.HostOptions{
		Reserve: memlimit.Reserve, Allowed: r.allowedIn(nil), CountRounding: r.report.Values().ExpectsWider(),
		NestLatitude: len(r.spec.Expects) > 0, TrackStores: r.report.Results.AnyExpected(),
		Warn: r.warnOnHost,
	}
}

// warnOnHost takes a finding that does not end a host function. A possible race fails a comparison all the same,
// since the one order that is run says nothing of the others.
func (r *run) warnOnHost(d *diag.Diagnostic) {
	if allowed := r.allowedIn(nil); r.observed == nil || d.Kind != diag.DataRace || allowed != nil && allowed(d.Kind, d.Subject) {
		r.report.warn(d)
	} else if r.observed.race == nil {
		r.observed.race = d
	}
}

// accumulatedBounds returns the bounds that a program has left in an argument. A scalar that was outside
// a launch's sample is held to the sample's greatest bound, and beyond that it leaves the run undecided.
func (r *run) accumulatedBounds(all *machine.Accumulation, got compare.Operand, want *value.View) compare.Bounds {
	for at, distance := range compare.Distances(got.View, want) {
		if bound, certainty := all.At(int(at)); certainty == machine.Unchecked && !(distance <= bound) {
			r.report.Undecided = append(r.report.Undecided, Undecided{[]string{got.Name, strconv.Itoa(got.Arg)}, diag.Errorf(r.report.Entry.Pos, diag.Inconclusive,
				"%s differs from %s at %s, which a launch wrote outside the reference's sample",
				got.Name, diag.Flag("--expect"), compare.Place(got.View, at)).
				Hint("run with %s", diag.Flag("--check", "full"))})
			return all.At
		}
	}
	return func(at int) (float64, machine.Certainty) {
		bound, certainty := all.At(at)
		if certainty == machine.Unchecked {
			certainty = machine.Certain
		}
		return bound, certainty
	}
}
