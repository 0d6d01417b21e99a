// Package args gives a kernel or a host function the arguments that the flags describe,
// and saves them afterwards.
package args

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/source"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/input"
)

// maxArgumentBytes bounds the arguments of one run together.
const maxArgumentBytes = 2 * input.MaxBytes

// Argument is one argument or result of the function that is run.
type Argument struct {
	*entry.Param
	// Given is its value as a flag has it; it is "random" when no flag does.
	Given string
	// Print says that --print names it.
	Print bool
	// Value is set by Build, and changed by the run.
	Value        value.Value
	Expectations []*Expectation

	position int
	flag     *spec.Assignment // nil if no flag gives it
	seed     uint64
	recipe   *input.Spec
	saves    []string
	// length is that of the runtime array of a member's block.
	length int64
	// isResult is set if the function returns it. It then has no recipe.
	isResult bool
	// supplied is nil unless its flag stands for a value in memory. The first of some that share a buffer lists them in aliases.
	supplied *Supplied
	aliases  List
}

// List is all the arguments, in order.
type List []*Argument

// find resolves the N of a flag. The results' positions follow the arguments'.
func find(e *entry.Entry, flag string, a spec.Assignment) ([]int, error) {
	if positions := e.Find(a.Arg); positions != nil {
		return positions, nil
	}
	d := diag.Errorf(a.Pos(), diag.Input, "%s: %s has no such argument", a.Flag("--"+flag, a.Arg), e)
	if flag != "arg" && len(e.Results) > 0 {
		var names []string
		for i, result := range e.Results {
			if names = append(names, result.Label); result.Label == a.Arg {
				return []int{len(e.Params) + i}, nil
			}
		}
		d = d.Hint("its results are %s", diag.List(names))
	}
	if len(e.Params) == 0 && e.Host {
		return nil, d.Hint("it takes none%s", diag.Optional("; to run a kernel by itself, add %s", diag.Flag("--grid")))
	} else if len(e.Params) == 0 {
		return nil, d.Hint("it takes none")
	}
	var names []string
	for _, p := range e.Params {
		if p.Number < 0 {
			names = append(names, p.Label)
		} else {
			names = append(names, fmt.Sprintf("%d (%s)", p.Number, p.Name))
		}
	}
	return nil, d.Hint("its arguments are %s", diag.List(names))
}

// each hands an argument every flag of a list that names it. Of a flag that names several, each gets its share.
func (list List) each(e *entry.Entry, flag string, flags []spec.Assignment, use func(*Argument, spec.Assignment) error) error {
	for _, a := range flags {
		positions, err := find(e, flag, a)
		if err != nil {
			return err
		}
		if arg := list[positions[0]]; arg.isResult && !arg.Type.IsBuffer() && !arg.Type.Scalar().IsScalar() || arg.isResult && arg.Type.Kind == value.KindPointer {
			return diag.Errorf(a.Pos(), diag.Input, "%s: a result of type %s has no values", a.Flag("--"+flag, a.Arg), arg.Type)
		}
		shares, err := list.share(positions, flag, a)
		for i := 0; i < len(positions) && err == nil; i++ {
			err = use(list[positions[i]], shares[i])
		}
		if errors.Is(err, memlimit.ErrOutOfMemory) {
			return err
		} else if err != nil {
			return diag.Errorf(a.Pos(), diag.Input, "%s: %w", a.Flag("--"+flag, a.Arg+"="+a.Value), err)
		}
	}
	return nil
}

// give applies --arg flags, and checks every argument's value against its type.
func (list List) give(ctx context.Context, e *entry.Entry, flags []spec.Assignment) error {
	err := list.each(e, "arg", flags, func(arg *Argument, a spec.Assignment) error {
		if arg.flag != nil && suppliedFor(ctx, *arg.flag) != nil && suppliedFor(ctx, a) != nil {
			return fmt.Errorf("%s is given twice, also as argument %s", arg.Name, arg.flag.Arg)
		}
		// A whole block's LENGTH:random is there for the length, and leaves a member the value that is its own.
		if shape, text := cutShape(a.Value); shape != "" && text == "random" && arg.flag != nil && len(e.Find(a.Arg)) > len(e.Find(arg.flag.Arg)) {
			_, text = cutShape(arg.Given)
			a = *arg.flag
			a.Value = shape + ":" + text
		}
		return arg.take(a)
	})
	if err != nil {
		return err
	}
	for _, arg := range list {
		if arg.Member == nil {
			if err := arg.parse(ctx, e, arg.Type, arg.Given); err != nil {
				return err
			}
		} else if arg.recipe == nil {
			if err := list.members(arg.Member.Block).parseBlock(ctx, e); err != nil {
				return err
			}
		}
	}
	return list.findAliases(e, e)
}

func (arg *Argument) take(a spec.Assignment) error {
	arg.flag, arg.Given = &a, a.Value
	if arg.Member != nil {
		if strings.HasSuffix(a.Value, ":") {
			arg.Given += "random"
		}
		return arg.takeLength()
	}
	return nil
}

// Parse checks every flag that names an argument or a result of the entry, before anything is run.
// With renews, the file of an --expect may be missing or have another shape or type.
func Parse(ctx context.Context, p *load.Program, e *entry.Entry, renews bool) (args, results List, err error) {
	args = make(List, len(e.Params))
	for i, param := range e.Params {
		args[i] = &Argument{Param: param, Given: cmp.Or(param.Default, "random"), position: i, seed: input.SeedFor(p.Spec.Seed.Value, i), length: noLength}
	}
	if err := args.give(ctx, e, p.Spec.Args); err != nil {
		return nil, nil, err
	}
	for _, result := range e.Results {
		results = append(results, &Argument{Param: result, isResult: true})
	}
	all := slices.Concat(args, results)
	if err := all.each(e, "print", p.Spec.Prints, func(arg *Argument, _ spec.Assignment) error { arg.Print = true; return nil }); err != nil {
		return nil, nil, err
	}
	// A file that cannot be written is refused now, and not after a long run.
	var outputs []string
	err = all.each(e, "save", p.Spec.Saves, func(arg *Argument, a spec.Assignment) error {
		path := strings.TrimPrefix(a.Value, "@")
		arg.saves, outputs = append(arg.saves, path), append(outputs, path)
		return cmp.Or(safefile.Apart(outputs, p.InputFiles()), safefile.Check(path))
	})
	if err != nil {
		return nil, nil, err
	}
	return args, results, all.each(e, "expect", p.Spec.Expects, func(arg *Argument, a spec.Assignment) error { return arg.expect(ctx, a, renews) })
}

// parse reads the text of the argument's value as a type.
func (arg *Argument) parse(ctx context.Context, e *entry.Entry, t *value.Type, text string) (err error) {
	param, given := arg.Param, spec.Assignment{Arg: arg.Label, Value: arg.Given}
	switch {
	case arg.flag != nil:
		given, arg.supplied = *arg.flag, suppliedFor(ctx, *arg.flag)
	case param.NeedsValue && param.Means != "":
		return diag.Errorf(param.Pos, diag.Input, "%s needs %s", arg.Name, param.Means).Hint("add %s", diag.Flag("--arg", given.Arg+"=64"))
	case param.NeedsValue:
		return diag.Errorf(param.Pos, diag.Input, "%s of type %s needs a value", arg.Name, t).Hint("add %s", diag.Flag("--arg", given.Arg+"=VALUE"))
	}
	if err := arg.checkSupplied(); err != nil {
		return err
	}
	where := input.Context{Dir: given.Dir, Array: arg.supplied.array(), Seed: arg.seed, AnyShape: arg.Member != nil}
	if t.Kind == value.KindPointer {
		where.Pointee, where.Accessed = e.Pointee(arg.position), e.OnlyPointee(arg.position)
	}
	arg.recipe, err = input.ParseContext(ctx, t, text, where)
	switch {
	case errors.Is(err, input.ErrNoShape):
		return diag.Errorf(param.Pos, diag.Input, "%s of type %s needs a shape", arg.Name, t).
			Hint("add %s", source.Flag("--arg", given.Arg+"="+input.ExampleShape(t)+":"+given.Value))
	case errors.Is(err, memlimit.ErrOutOfMemory):
		return err
	case err != nil && (arg.flag == nil || arg.supplied.array() != nil):
		return diag.Errorf(param.Pos, diag.Input, "%s: %w", arg.Name, err)
	case err != nil:
		return diag.Errorf(given.Pos(), diag.Input, "%s: %w", given.Flag("--arg", given.Arg+"="+given.Value), err).
			Note(param.Pos, "%s is declared here", arg.Name)
	}
	return nil
}
