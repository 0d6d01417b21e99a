package schedule

import (
	"github.com/vkrun/vkrun/internal/compile/core"
)

// A point numbers, along each axis, one of an invocation's points.
type point [numAxes]int64

// A scope holds the values that have been emitted in a block, or in part of one.
type scope struct {
	outer  *scope
	values map[instance]*core.Value
	// origin is where the tile, or the slice, begins on each axis.
	origin [numAxes]*core.Value
	// inside says along which axes the points are known to be before the end.
	inside [numAxes]bool
	// half is the half of each stage that holds the slice.
	half *core.Value
	// only, if set, is the one place at which values are evaluated, without the stages.
	only *[numAxes]position
}

// An instance is a value at a point, whose numbers are 0 along the axes that it does not depend on.
type instance struct {
	value *core.Value
	at    point
}

func (s *scope) inner() *scope {
	inner := *s
	inner.outer, inner.values = s, map[instance]*core.Value{}
	return &inner
}

func (e *emitter) instance(v *core.Value, at point) instance {
	dims := e.dependsOn(v)
	for i := range at {
		if dims&setOf(e.axes[i].dims...) == 0 {
			at[i] = 0
		}
	}
	return instance{v, at}
}

func (e *emitter) define(s *scope, v *core.Value, at point, emitted *core.Value) {
	s.values[e.instance(v, at)] = emitted
}

// evaluate returns a value of the kernel as written at a point, and emits the ops that it still needs.
func (e *emitter) evaluate(s *scope, v *core.Value, at point) *core.Value {
	if v = e.resolve(v); v.IsConst() {
		return v
	}
	key := e.instance(v, at)
	for known := s; known != nil; known = known.outer {
		if emitted := known.values[key]; emitted != nil {
			return emitted
		}
	}
	if f, ok := e.form(v); ok {
		s.values[key] = e.linear(f, v.Type, e.positions(s, key.at))
	} else if st := e.stageOf(v); st != nil && s.only == nil {
		s.values[key] = e.readStage(s, st, key.at)
	} else {
		e.repeat(s, v.Def, key.at)
	}
	return s.values[key]
}

// evaluateAt emits all the ops of a value that is not owned, for a place that may be another invocation's.
func (e *emitter) evaluateAt(v *core.Value, at [numAxes]position) *core.Value {
	return e.evaluate(&scope{values: map[instance]*core.Value{}, only: &at}, v, point{})
}

// repeat emits a copy of an op for a point.
func (e *emitter) repeat(s *scope, op *core.Op, at point) {
	inputs := inputsOf(op)
	emitted := make([]*core.Value, len(inputs))
	for i, input := range inputs {
		emitted[i] = e.evaluate(s, input, at)
	}
	for i, input := range inputs {
		e.copies.Set(input, emitted[i])
	}
	for i, result := range e.Copy(op, &e.copies).Results {
		e.define(s, op.Results[i], at, result)
	}
}

// positions returns where a point is on each axis.
func (e *emitter) positions(s *scope, at point) (all [numAxes]position) {
	if s.only != nil {
		return *s.only
	}
	for i := range all {
		a := &e.axes[i]
		all[i] = position{e.Binary(core.Add, s.origin[i], e.first[i]), a.offset(at[i]), a.run, !s.inside[i]}
	}
	return all
}

// linear emits a form. The terms of the reduction come last, so that the sum of the others can be hoisted.
func (e *emitter) linear(f linear, t core.Type, at [numAxes]position) *core.Value {
	if f.uses() == 0 {
		return e.Int(t, f.offset)
	}
	coordinates, sources := map[dim]coordinate{}, e.sources(f.uses())
	for i := range at {
		if sources&setOf(e.axes[i].dims...) != 0 {
			e.axes[i].locate(e.Builder, at[i], coordinates)
		}
	}
	sum, offset, reduced := e.Int(t, 0), f.offset, setOf(e.reduced...)
	for _, d := range append((f.uses() &^ reduced).dims(), (f.uses() & reduced).dims()...) {
		c := e.coordinate(d, coordinates)
		sum = e.Binary(core.Add, sum, e.BinaryInt(core.Mul, e.Resize(c.value, t, false), f.stride[d]))
		offset += c.offset * f.stride[d]
	}
	return e.BinaryInt(core.Add, sum, offset)
}

// coordinate returns a dim's value, given those of the live dims.
func (e *emitter) coordinate(d dim, live map[dim]coordinate) coordinate {
	value := func(d dim) *core.Value {
		c := e.coordinate(d, live)
		return e.BinaryInt(core.Add, c.value, c.offset)
	}
	for _, c := range e.changes {
		switch {
		case c.merge && d == c.high:
			return coordinate{value: e.BinaryInt(core.UDiv, value(c.whole), c.radix)}
		case c.merge && d == c.low:
			return coordinate{value: e.BinaryInt(core.URem, value(c.whole), c.radix)}
		case !c.merge && d == c.whole:
			return coordinate{value: e.Binary(core.Add, e.BinaryInt(core.Mul, value(c.high), c.radix), value(c.low))}
		}
	}
	if e.extents[d] == 1 {
		return coordinate{value: e.Int(core.I32, 0)}
	}
	return live[d]
}
