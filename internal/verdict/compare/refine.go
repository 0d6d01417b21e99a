package compare

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/value"
)

// A later form of a program refines the original if it gives one of the results that the original allows.

// Allowance is what the original allows beyond the bounds of its values.
type Allowance struct {
	// Given, unless nil, replaces the tolerance of every float.
	Given *Tolerance
	// Varies says that its control flow hangs on rounding, so that no difference proves anything.
	Varies bool
	// Unchecked says that the later form was free to return elements that it computed from undefined ones.
	Unchecked bool
}

// certainty returns that of a scalar with a promise.
func (a Allowance) certainty(p machine.Promise) machine.Certainty {
	if a.Varies && p.Certainty == machine.Certain {
		return machine.NearBranch
	}
	return p.Certainty
}

// Refinement is the comparison of one argument or result.
type Refinement struct {
	*Buffer
	// Shapes has the original's sizes and the later form's, if they differ.
	Shapes [2][]int64
	// Stores has the store that made the first wrong element in each form, where that is known.
	Stores [2]*machine.Site
}

// Refines holds a value of a later form to the original's. Their scalars have the same size.
// What the original leaves undefined may be anything, and what it defines has to stay defined.
func Refines(name string, arg int, original, later value.Value, a Allowance) Refinement {
	want, got := value.ViewOf(original), value.ViewOf(later)
	r := Refinement{Buffer: Operand{Arg: arg, Name: name, Type: original.Type, View: want, Written: true}.Uncompared()}
	if !slices.Equal(want.Sizes, got.Sizes) {
		r.Mismatches, r.Shapes = max(r.Elements, 1), [2][]int64{want.Sizes, got.Sizes}
		return r
	}
	scalar, dense := want.Elem.Scalar(), value.NewView(&value.Buffer{Data: value.Gather(want)}, want.Elem, want.Sizes)
	c := Buffers{Elem: want.Elem, Got: slices.Clone(value.Gather(got)), Want: dense.Buffer.Data, Given: a.Given}
	promised, kept, size := machine.Promises(original), machine.Promises(later), scalar.Size()
	promise := func(at int) machine.Promise { return promised(value.OffsetOf(want, int64(at))) }
	isLost := func(at int) bool { return kept(value.OffsetOf(got, int64(at))).Undefined && !promise(at).Undefined }
	if a.Unchecked || machine.HasUndefined(original) || machine.HasUndefined(later) {
		for at := 0; at < len(c.Want); at += size {
			if copied := c.Got[at : at+size]; promise(at).Undefined {
				copy(copied, c.Want[at:])
			} else if isLost(at) {
				value.Store(copied, size, farFrom(scalar, value.Load(c.Want[at:], size)))
			}
		}
	}
	var typical float64
	if scalar.IsFloat() {
		typical = rootMeanSquare(c.Want, scalar)
	}
	c.Bounds = func(at int) (float64, machine.Certainty) {
		p := promise(at)
		tolerance, certainty := p.Tolerance, machine.Certain
		if scalar.IsFloat() && a.Given == nil {
			if p.Certainty == machine.Unbounded {
				tolerance = math.Inf(1)
			}
			tolerance, certainty = c.meaningful(at, tolerance, typical, scalar)
		}
		return tolerance, max(certainty, a.certainty(p))
	}
	r.add(dense, c, span{0, int64(len(c.Want))}, nil)
	for i, d := range r.First {
		if isLost(d.At) {
			r.Differences[i].Got = "memory that was never written"
		}
	}
	if len(r.First) > 0 {
		r.Stores = [2]*machine.Site{storeOf(want, r.First[0].At), storeOf(got, r.First[0].At)}
	}
	r.judge(r.Elements, !slices.ContainsFunc(c.Want, func(b byte) bool { return b != 0 }))
	return r
}

// farFrom returns a scalar that no tolerance takes for the given one.
func farFrom(t *value.Type, bits uint64) uint64 {
	switch {
	case !t.IsFloat():
		return bits ^ 1
	case math.IsNaN(t.Number(bits)):
		return t.FromNumber(1)
	}
	return t.FromNumber(math.NaN())
}

// storeOf returns the site that wrote the scalar which Gather puts at a byte, or nil.
func storeOf(view *value.View, at int) *machine.Site {
	if all := machine.Accumulated(view.Buffer); all != nil {
		writer, _ := all.Writer(int(value.OffsetOf(view, int64(at))))
		return writer.Site
	}
	return nil
}

// judge sets the judgement of so many elements from those that are undecided.
func (b *Buffer) judge(elements int64, zero bool) {
	var undecided int64
	for reason, n := range b.Undecided {
		if undecided += n; n > b.Undecided[b.Reason] || n == b.Undecided[b.Reason] && reason > b.Reason {
			b.Reason = reason
		}
	}
	b.Written, b.Zero, b.Judged = elements, zero, 1-float64(undecided)/float64(max(elements, 1))
}
