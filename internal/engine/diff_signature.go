package engine

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/value"
)

// Bufferization changes a function's signature: tensors become memrefs, a result may become an
// argument, and one that is an argument already may be dropped. This file pairs the two forms' values.

// errSignature is wrapped by the error for two forms whose arguments or results cannot be paired.
var errSignature = errors.New("the signatures differ")

func misfit(later, original *entry.Entry, format string, args ...any) error {
	return diag.Errorf(later.Pos, diag.Input, "%w: %s", errSignature, fmt.Sprintf(format, args...)).Note(original.Pos, "this is the original")
}

// sameScalars reports whether two types have the same kind of numbers, as many in an element.
func sameScalars(a, b *value.Type) bool {
	x, n := a.Leaf()
	y, m := b.Leaf()
	return n == m && (x == y || x.IsIntOrIndex() && y.IsIntOrIndex() && x.Width() == y.Width())
}

// fits reports whether a parameter of a type can take a value.
func fits(t *value.Type, v value.Value) bool {
	if v.View == nil || !t.IsBuffer() {
		return v.View == nil && !t.IsBuffer() && sameScalars(t, v.Type)
	}
	if t.Kind != value.KindRanked {
		return t.Kind == value.KindPointer || sameScalars(t.Elem, v.View.Elem)
	}
	allows := func(declared, actual int64) bool { return declared == value.Dynamic || declared == actual }
	layout := t.Layout
	if layout == nil {
		layout = &value.Layout{Strides: value.NewView(nil, t.Elem, v.View.Sizes).Strides}
	}
	return sameScalars(t.Elem, v.View.Elem) && slices.EqualFunc(t.Shape, v.View.Sizes, allows) &&
		slices.EqualFunc(layout.Strides, v.View.Strides, allows) && allows(layout.Offset, v.View.Offset)
}

// inputsFor returns copies of the original's arguments for the later form.
func inputsFor(later, original *entry.Entry, given []value.Value) ([]value.Value, error) {
	if len(later.Params) < len(given) {
		return nil, misfit(later, original, "%s has %d arguments, and the original %d", later, len(later.Params), len(given))
	}
	inputs := make([]value.Value, len(given))
	copies := map[*value.Buffer]*value.Buffer{} // arguments that alias go on doing so
	for i, param := range later.Params[:len(given)] {
		inputs[i] = value.Value{Type: param.Type, Bits: given[i].Bits}
		if !fits(param.Type, given[i]) {
			return nil, misfit(later, original, "%s has the type %s, and in the original %s", param.Name, param.Type, given[i].Type)
		}
		if given[i].View == nil {
			continue
		}
		view := *given[i].View
		if copies[view.Buffer] == nil {
			if err := memlimit.Reserve("a copy of "+param.Name, int64(len(view.Buffer.Data))); err != nil {
				return nil, err
			}
			copies[view.Buffer] = &value.Buffer{Name: param.Name, Data: bytes.Clone(view.Buffer.Data)}
		}
		view.Buffer = copies[view.Buffer]
		if inputs[i].View = &view; param.Type.Elem != nil {
			view.Elem = param.Type.Elem
		}
	}
	return inputs, nil
}

// outputsFor returns a fresh buffer for each parameter that the later form has beyond the original's. Each stands for a result of that.
func outputsFor(later *entry.Entry, original *run) (outputs []value.Value, err error) {
	params := later.Params[len(original.written.Args):]
	results := slices.DeleteFunc(slices.Clone(original.observed.results), func(v value.Value) bool { return v.View == nil })
	if len(results) > len(params) {
		results = slices.DeleteFunc(results, func(v value.Value) bool { return argumentUnder(v, original) >= 0 })
	}
	for i, param := range params {
		t, shape := param.Type, param.Type.Shape
		if slices.Contains(shape, value.Dynamic) && i < len(results) {
			shape = results[i].View.Sizes
		}
		if t.Kind != value.KindRanked || slices.Contains(shape, value.Dynamic) || !fits(t, value.Value{View: value.NewView(nil, t.Elem, shape)}) {
			return nil, misfit(later, original.written.Entry, "%s of type %s is not among the original's arguments", param.Name, t)
		}
		size := value.Count(shape) * int64(t.Elem.Size())
		if err := memlimit.Reserve(param.Name, size); err != nil {
			return nil, err
		}
		buffer := &value.Buffer{Name: param.Name, Data: make([]byte, size)}
		if err := machine.Undefine(buffer, &machine.Site{Pos: param.Pos, Name: "argument"}, memlimit.Reserve); err != nil {
			return nil, err
		}
		outputs = append(outputs, value.Value{Type: t, View: value.NewView(buffer, t.Elem, shape)})
	}
	return outputs, nil
}

// argumentUnder returns the position of the memref argument of which a result is a view, or -1.
func argumentUnder(result value.Value, of *run) int {
	for i, arg := range of.written.Args {
		if result.View != nil && arg.View != nil && arg.View.Buffer == result.View.Buffer && of.written.Entry.Op().Params()[i].Type.IsMemRef() {
			return i
		}
	}
	return -1
}

// isKept reports whether the caller sees an argument afterwards. A tensor keeps its value, so the buffer
// that it becomes may be overwritten, unless an attribute says otherwise.
func isKept(fn *mlir.Op, position int) bool {
	t, writable := fn.Params()[position].Type, fn.ArgAttrs(position).Get("bufferization.writable")
	return t.IsMemRef() && !isLent(fn, position) || t.Kind == mlir.KindPointer || t.IsTensor() && writable != nil && writable.String() == "false"
}

// pairGlobals returns the original's public and mutable globals with the later form's. It warns of one that has changed and has no partner.
func (r *run) pairGlobals(original, later *observation) (pairs []pair) {
	for _, g := range original.ending.Globals {
		if g.Op.IsPrivate() || g.Op.BoolAttr("constant") {
			continue
		}
		name, want := "@"+g.Op.SymName(), g.Value.View
		i := slices.IndexFunc(later.ending.Globals, func(other mlirfront.Global) bool {
			got := other.Value.View
			return g.Op.SymName() == other.Op.SymName() && !other.Op.IsPrivate() && sameScalars(want.Elem, got.Elem) && value.Count(want.Sizes) == value.Count(got.Sizes)
		})
		if i >= 0 {
			other := later.ending.Globals[i]
			other.Value.View = value.NewView(other.Value.View.Buffer, other.Value.View.Elem, want.Sizes)
			pairs = append(pairs, pair{name: name, arg: -1, result: -1, values: [2]value.Value{g.Value, other.Value}, sites: [2]*machine.Site{siteOf(g.Op), siteOf(other.Op)}})
		} else if g.Changed {
			r.report.note(diag.Errorf(g.Op.Pos, diag.Warning, "the later form has no public %s of this size and type, so that is not compared", name))
		}
	}
	return pairs
}

// A pair is an argument or a result in the original and in the later form.
type pair struct {
	name string
	// arg is the position of an argument, and else -1. result is that of a result.
	arg, result int
	values      [2]value.Value
	// sites has where each is made, for a value that no store has written.
	sites [2]*machine.Site
}

// pairResults returns what the two forms have left: the memrefs that the original was given, and its results.
func pairResults(original, later *run) (pairs []pair, err error) {
	from, to := original.written.Entry, later.written.Entry
	given, results := original.written.Args, original.observed.results
	for i, param := range from.Params {
		if isKept(from.Op(), i) && original.observed.freedBy(i) == nil {
			pairs = append(pairs, pair{name: param.Name, arg: i, values: [2]value.Value{given[i], later.written.Args[i]}})
		}
	}
	returned, outs := later.observed.results, later.written.Args[len(given):]
	dropped := len(results) - len(returned) - len(outs)
	inPlace := resultsInPlace(from.Op(), dropped)
	for i, v := range results {
		p := pair{name: fmt.Sprintf("result%d", i), arg: -1, result: i, values: [2]value.Value{v}, sites: [2]*machine.Site{resultSite(from, i)}}
		switch arg, isInPlace := inPlace[i]; {
		case isInPlace:
			dropped--
			p.values[1] = later.written.Args[arg]
		case dropped > 0 && argumentUnder(v, original) >= 0:
			dropped--
			continue
		case len(outs) > 0 && v.View != nil:
			p.values[1], outs = outs[0], outs[1:]
		case len(returned) > 0:
			p.sites[1] = resultSite(to, len(later.observed.results)-len(returned))
			p.values[1], returned = returned[0], returned[1:]
		default:
			return nil, misfit(to, from, "%s lacks the original's result%d", to, i)
		}
		if v.Type.Kind == value.KindOpaque || !sameScalars(value.ViewOf(v).Elem, value.ViewOf(p.values[1]).Elem) {
			return nil, misfit(to, from, "%s has the type %s, and in the original %s", p.name, p.values[1].Type, v.Type)
		}
		pairs = append(pairs, p)
	}
	if dropped != 0 {
		return nil, misfit(to, from, "%s has %d results, and the original %d", to, len(later.observed.results), len(results))
	}
	return pairs, nil
}

// isLent reports whether a function only makes writable tensors of a memref argument, so that bufferization
// may leave anything in it. A materialize_in_destination in a tensor may say what it has to hold.
func isLent(fn *mlir.Op, arg int) (lent bool) {
	for op := range fn.Walk() {
		switch {
		case op.Code == mlir.BufferizationMaterialize && len(op.Results) > 0:
			return false
		case !slices.Contains(op.Operands, fn.Params()[arg]) || op.Code == mlir.MemRefDim:
		case op.Code == mlir.BufferizationToTensor && op.BoolAttr("writable"):
			lent = true
		default:
			return false
		}
	}
	return lent
}

// resultSite returns the op that makes a result of a function, if it returns in one place, and else the function.
func resultSite(e *entry.Entry, n int) *machine.Site {
	fn := e.Op()
	if end := fn.Body().Terminator(); end.Code == mlir.FuncReturn && end.Operands[n].Def != nil {
		return siteOf(end.Operands[n].Def)
	}
	return siteOf(fn)
}
