package engine

import (
	"context"
	"io"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/interp/mlirfront/hostlib"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// An observation is what one form of a program does, beside what it leaves in its arguments.
type observation struct {
	// original says that its bounds are those that the other form is held to.
	original bool
	results  []value.Value
	printed  compare.Transcript
	summary  machine.HostSummary
	ending   mlirfront.Ending
	// race is the first that a plain run would only warn of.
	race *diag.Diagnostic
	// earlier, unless nil, has the arguments of a call ahead of the one that is observed.
	earlier []value.Value
	// roundsCorrectly and returnsUndefined are those of its [mlirfront.Host].
	roundsCorrectly, returnsUndefined bool
}

func newObservation(original bool) *observation {
	return &observation{original: original, printed: compare.Transcript{Reserve: memlimit.Reserve}}
}

// isOriginal may be called on nil.
func (o *observation) isOriginal() bool { return o != nil && o.original }

// freedBy returns the op that has freed an argument, or nil.
func (o *observation) freedBy(position int) *machine.Site {
	if position >= len(o.ending.FreedBy) { // as for a kernel
		return nil
	}
	return o.ending.FreedBy[position]
}

// strayFree returns the fault of a later form that frees an argument which the original leaves to its caller, or nil.
func strayFree(original, later *run) error {
	for i, param := range later.written.Entry.Params {
		if site := later.observed.freedBy(i); site != nil && original.observed.freedBy(i) == nil {
			return diag.Errorf(site.Pos, diag.UndefinedBehavior, "%s frees the argument %s, which the original leaves to its caller", site.Name, param.Name)
		}
	}
	return nil
}

// strayOverlap returns the fault of a later form that copies between views that overlap, if the original does not. It may be nil.
func strayOverlap(original, later *observation) error {
	if original.ending.Overlap == nil && later.ending.Overlap != nil {
		return later.ending.Overlap
	}
	return nil
}

// strayAlias returns the fault of a later form with a result that shares memory, if the original's has its own, which
// the caller may write and free. It may be nil.
func strayAlias(original, later *run, pairs []pair) error {
	mayShare := func(op *mlir.Op) bool { // as these are free to, though they copy here
		return op.Code == mlir.BufferizationClone || op.Code == mlir.BufferizationToBuffer || op.Code == mlir.MemRefRealloc
	}
	fn := original.written.Entry.Op()
	for i, p := range pairs {
		if p.result < 0 || p.sites[1] == nil || !fn.FuncType().Results[p.result].IsMemRef() || sharer(original, pairs[:i], 0, p) != "" {
			continue
		}
		if other := sharer(later, pairs[:i], 1, p); other != "" && fn.Reaches(mayShare) == nil {
			return diag.Errorf(later.written.Entry.Pos, diag.UndefinedBehavior, "%s is a view of %s, and in the original has memory of its own", p.name, other)
		}
	}
	return nil
}

// sharer names an argument, a global or one of some pairs that has the buffer of a result, or returns "". side is the form's place in a pair.
func sharer(form *run, others []pair, side int, result pair) string {
	shares := func(v value.Value) bool {
		return v.View != nil && result.values[side].View != nil && v.View.Buffer == result.values[side].View.Buffer
	}
	if i := slices.IndexFunc(form.written.Args, shares); i >= 0 {
		return form.written.Entry.Params[i].Name
	}
	for _, g := range form.observed.ending.Globals {
		if shares(g.Value) {
			return "@" + g.Op.SymName()
		}
	}
	for _, p := range others {
		if shares(p.values[side]) {
			return p.name
		}
	}
	return ""
}

func siteOf(op *mlir.Op) *machine.Site { return &machine.Site{Pos: op.Pos, Name: op.Name()} }

// watch has a host function report to the observation.
func (o *observation) watch(host *mlirfront.Host, library *hostlib.Library) {
	host.Latitude, host.TrackStores, host.Summary = o.original, true, &o.summary
	host.KeepUndefined = !o.original
	host.Ending, host.Earlier, host.RoundsCorrectly, host.ReturnsUndefined = &o.ending, o.earlier, o.roundsCorrectly, o.returnsUndefined
	host.Stdout = io.MultiWriter(host.Stdout, &o.printed)
	library.Stdout, library.Repeatable = host.Stdout, true
	host.Printing = func(op *mlir.Op, values []value.Value) error { return o.printed.Begin(siteOf(op), values, true) }
	host.Call = func(ctx context.Context, op *mlir.Op, name string, args []value.Value) ([]value.Value, error) {
		switch hostlib.Effect(name) {
		case mlirfront.Prints:
			if err := host.Printing(op, args); err != nil {
				return nil, err
			}
		case mlirfront.Inspects:
			o.printed.BeginShapes(siteOf(op), args)
		case mlirfront.Fills:
		}
		return library.Call(ctx, op, name, args)
	}
}

// enterLog takes what a launch has printed.
func (o *observation) enterLog(result exec.Result) error {
	o.summary.Varies = o.summary.Varies || result.Interpreted != nil && result.Interpreted.LogVaries
	for _, record := range result.Log {
		if err := o.printed.Begin(record.Site, record.Args, !record.Approximate); err != nil {
			return err
		}
		if _, err := io.WriteString(&o.printed, record.Text()); err != nil {
			return err
		}
	}
	return nil
}
