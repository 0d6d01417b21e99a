package engine

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/vkrun/vkrun/internal/args"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/npy"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// stale is a file of expected values that Request.Renew is to replace.
type stale struct {
	path string
	arg  *args.Argument
}

// expect carries out one --expect.
func (r *run) expect(ctx context.Context, arg *args.Argument, e *args.Expectation) error {
	if e.IsStale() {
		r.stale = append(r.stale, stale{e.Path, arg})
		return nil
	}
	want, err := e.Build(ctx)
	if err != nil {
		return err
	}
	got := compare.Operand{Arg: arg.Number, Name: arg.Name, Type: arg.Value.Type, View: value.ViewOf(arg.Value), Written: true}
	if slices.Contains(r.report.Results, arg) && !slices.Equal(got.View.Sizes, want.Sizes) {
		r.report.Expectations = append(r.report.Expectations, compare.OtherShape(got, want))
		return nil
	}
	bounds, err := r.boundsForExpect(ctx, got, want)
	if err != nil {
		return err
	}
	if arg.Value.Shadow != nil { // a scalar or a vector that the function returns
		promises := machine.Promises(arg.Value)
		bounds = func(at int) (float64, machine.Certainty) {
			p := promises(int64(at))
			return p.Tolerance, p.Certainty
		}
	}
	result := compare.Expected(got, want, bounds, r.tolerance())
	unjudged := 1-result.Judged > verdict.MaxUnjudged
	switch {
	case r.request.Renew && filepath.Ext(e.Path) == ".npy" && (result.Mismatches > 0 || unjudged):
		r.stale = append(r.stale, stale{e.Path, arg})
		return nil
	case result.Mismatches > 0:
		if all := machine.Accumulated(got.View.Buffer); all != nil {
			if writer, ok := all.Writer(int(compare.PlaceOf(got.View, want, result.First[0].At))); ok {
				result.Writer = &writer
			}
		}
	case unjudged:
		r.report.Undecided = append(r.report.Undecided, Undecided{[]string{arg.Name, strconv.Itoa(arg.Number)}, diag.Errorf(r.report.Entry.Pos, diag.Inconclusive,
			"%.3g%% of %s differs from %s where its ops give no bound that means anything",
			100*(1-result.Judged), arg.Name, diag.Flag("--expect")).Hint("set a tolerance with %s or %s", diag.Flag("--atol"), diag.Flag("--rtol"))})
	}
	r.report.Expectations = append(r.report.Expectations, result)
	return nil
}

// renew replaces the stale files with the first round's results, if the reference has vouched for those.
func (r *run) renew() error {
	report := r.report
	if len(r.stale) == 0 || report.mismatched() || len(report.Undecided) > 0 {
		return nil
	}
	if r.spec.Check.Value == spec.CheckOff {
		return diag.Errorf(diag.Pos{}, diag.Input, "%s is not renewed from results that nothing has checked", r.stale[0].path).Hint("leave out %s",
			diag.Flag("--check", "off"))
	}
	var paths []string
	for _, s := range r.stale {
		paths = append(paths, s.path)
	}
	inputs := *r.loaded
	inputs.Spec.Expects = slices.DeleteFunc(slices.Clone(inputs.Spec.Expects), func(a spec.Assignment) bool {
		_, path, _ := a.CutFile()
		return slices.Contains(paths, a.Resolve(path))
	})
	if err := safefile.Apart(paths, inputs.InputFiles()); err != nil {
		return err
	}
	for _, s := range r.stale {
		if err := npy.Save(s.path, s.arg.Value); err != nil {
			return err
		}
		if dependsOnOrder(s.arg) {
			report.note(diag.Errorf(report.Entry.Pos, diag.Warning, "%s may depend on the order of atomics, so another run need not meet %s", s.arg.Name, s.path))
		}
		report.Renewed = append(report.Renewed, s.path)
	}
	return nil
}

func dependsOnOrder(arg *args.Argument) bool {
	view := value.ViewOf(arg.Value)
	if all := machine.Accumulated(view.Buffer); all != nil {
		for at := range value.Offsets(view) {
			if _, certainty := all.At(int(at)); certainty == machine.AtomicOrder {
				return true
			}
		}
	}
	return false
}
