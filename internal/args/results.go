package args

import (
	"context"
	"errors"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/input"
)

// parseForResult reads the flag's values as the result's declared type. Those that have no shape of their own wait for Take.
func (e *Expectation) parseForResult(ctx context.Context) error {
	t := e.arg.Type
	if t.Kind == value.KindRanked && t.Layout != nil {
		t = value.Dense(t.Shape, t.Elem)
	}
	if err := e.parse(ctx, t); !errors.Is(err, input.ErrNoShape) {
		return err
	}
	return nil
}

// Take gives the results the values that the function has returned.
func (list List) Take(ctx context.Context, values []value.Value) error {
	for i, result := range list {
		result.Value = values[i]
		for _, e := range result.Expectations {
			view := result.Value.View
			if view == nil || e.recipe != nil && (!e.renews || e.Path == "") {
				continue
			}
			if err := e.parse(ctx, value.Dense(view.Sizes, view.Elem)); err != nil {
				return diag.Errorf(e.given.Pos(), diag.Input, "%s: %w", e.given.Flag("--expect", e.given.Arg+"="+e.given.Value), err)
			}
		}
	}
	return nil
}

// IsNamed reports whether --save, --print or --expect names the argument.
func (arg *Argument) IsNamed() bool {
	return arg.Print || len(arg.saves) > 0 || len(arg.Expectations) > 0
}

// AnyExpected reports whether --expect names any in the list.
func (list List) AnyExpected() bool {
	return slices.ContainsFunc(list, func(arg *Argument) bool { return len(arg.Expectations) > 0 })
}
