package args

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/input"
)

// Expectation is one --expect.
type Expectation struct {
	// Path is the file that has the values, or "".
	Path string
	// recipe is nil for a file that is to be renewed, and that is missing or does not fit.
	recipe *input.Spec
	arg    *Argument
	// given is the flag. renews is as for Parse.
	given  spec.Assignment
	renews bool
}

func (arg *Argument) expect(ctx context.Context, a spec.Assignment, renews bool) error {
	e := &Expectation{arg: arg, renews: renews}
	if _, path, isFile := a.CutFile(); isFile {
		e.Path = a.Resolve(path)
	}
	if arg.Member != nil {
		_, a.Value = cutShape(a.Value)
	}
	e.given, arg.Expectations = a, append(arg.Expectations, e)
	if arg.isResult {
		return e.parseForResult(ctx)
	}
	return e.parse(ctx, arg.recipe.DenseType())
}

// parse reads the flag's values as a type.
func (e *Expectation) parse(ctx context.Context, t *value.Type) (err error) {
	e.recipe, err = input.ParseContext(ctx, t, e.given.Value, input.Context{
		Dir: e.given.Dir, Array: suppliedFor(ctx, e.given).array(), Seed: e.arg.seed, MayBeWider: true, AnyShape: e.arg.Member != nil,
	})
	if e.renews && filepath.Ext(e.Path) == ".npy" {
		if _, missing := os.Lstat(e.Path); errors.Is(missing, fs.ErrNotExist) || errors.Is(err, input.ErrMisfit) {
			e.recipe, err = nil, nil
		}
	}
	return err
}

// IsStale reports whether the file is known to need renewing, with no comparison.
func (e *Expectation) IsStale() bool { return e.recipe == nil }

// IsWider reports whether the values are floats of a wider type than the argument's.
func (e *Expectation) IsWider() bool {
	return e.recipe != nil && e.recipe.Scalar() != e.arg.Scalar()
}

// ExpectsWider reports whether any --expect has wider floats than its argument.
func (list List) ExpectsWider() bool {
	return slices.ContainsFunc(list, func(arg *Argument) bool { return slices.ContainsFunc(arg.Expectations, (*Expectation).IsWider) })
}

// Build returns the expected values, as a dense view.
func (e *Expectation) Build(ctx context.Context) (*value.View, error) {
	needed := e.recipe.BuildBytes() + value.GatherBytes(value.ViewOf(e.arg.Value))
	if e.IsWider() {
		needed += e.recipe.Bytes
	}
	if err := memlimit.ReserveFor(diag.Textf("%s for %s", diag.Flag("--expect"), e.arg.Name), needed); err != nil {
		return nil, err
	}
	want, err := e.recipe.BuildContext(ctx, "")
	if err != nil {
		return nil, diag.Stopped(diag.Pos{}, err, "the results were still being compared")
	}
	return value.ViewOf(want), nil
}
