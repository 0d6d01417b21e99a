package engine

import (
	"context"
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
)

// What a function leaves in a private global shows only in its next call.

// earlierSeed gives the first of two calls its values. It is fixed, so that a round's flags repeat both.
const earlierSeed = math.MaxUint32

// secondCall returns a call on copies of the round's arguments, after one on other values of their kinds.
// It is nil if neither form can keep state.
func (r *run) secondCall(ctx context.Context) (*trialCall, error) {
	forms, given := [2]*entry.Entry{r.written.Entry, r.later.written.Entry}, r.written.Args
	if r.comparesLowered() || !forms[0].Host || !slices.ContainsFunc(forms[:], hasMutableGlobal) {
		return nil, nil
	}
	earlier := given
	isDynamic := func(p *entry.Param) bool { return slices.Contains(p.Type.Shape, value.Dynamic) }
	// The buffer for a result has the shape that the original gives it in the second call.
	if !slices.ContainsFunc(forms[1].Params[len(given):], isDynamic) {
		list, err := r.report.Args.Again(ctx, forms[0], spec.Spec{Seed: spec.Some[uint64](earlierSeed)})
		if err == nil {
			earlier, err = list.Build(ctx, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	call := &trialCall{}
	for i, form := range forms {
		var err error
		if call.inputs[i], err = inputsFor(form, forms[0], given); err == nil {
			call.earlier[i], err = inputsFor(form, forms[0], earlier)
		}
		if err != nil {
			return nil, err
		}
	}
	return call, nil
}

func hasMutableGlobal(e *entry.Entry) bool {
	for op := range e.Op().Parent().Walk() {
		if op.Code == mlir.MemRefGlobal && !op.BoolAttr("constant") {
			return true
		}
	}
	return false
}

// keepsState reports whether a second call of a form may find a global changed.
func (r *run) keepsState() bool {
	return r.memory.KeepsState() || slices.ContainsFunc(r.observed.ending.Globals, func(g mlirfront.Global) bool { return g.Changed })
}
