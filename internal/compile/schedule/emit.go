package schedule

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// An emitter writes the body that carries out a plan.
type emitter struct {
	*core.Builder
	*plan
	copies core.Substitution
	id     *core.Value
	// first is where in a tile, along each axis, this invocation's first point is.
	first [numAxes]*core.Value
	// computes is false in an invocation that only helps to fill the stages.
	computes *core.Value
	// results are an invocation's points, without their depth.
	results []point
}

// emit writes the work of one workgroup.
func (p *plan) emit(b *core.Builder) {
	e := &emitter{Builder: b, plan: p, id: b.ID(core.LocalID, 0)}
	s := &scope{values: map[instance]*core.Value{}, half: e.Int(core.I32, 0)}
	group := e.ID(core.GroupID, 0)
	for i := range depth {
		a := &e.axes[i]
		s.origin[i] = e.BinaryInt(core.Mul, e.BinaryInt(core.URem, group, a.tiles()), a.tile())
		group = e.BinaryInt(core.UDiv, group, a.tiles())
	}
	s.origin[depth] = e.Int(core.I32, 0)
	e.placeInvocation()
	for y := range e.axes[down].each {
		for x := range e.axes[across].each {
			e.results = append(e.results, point{across: x, down: y})
		}
	}
	e.declareStages()
	if len(e.accumulators) > 0 {
		e.reduce(s)
	} else {
		e.fillStages(s.half, e.fetch(s.origin))
	}
	e.store(s)
}

// placeInvocation takes the invocation's id apart into its digits.
func (e *emitter) placeInvocation() {
	var weights [numAxes]int64
	for i := range e.first {
		e.first[i], weights[i] = e.Int(core.I32, 0), e.axes[i].run
	}
	below := int64(1)
	for _, d := range e.digits {
		digit := e.BinaryInt(core.URem, e.BinaryInt(core.UDiv, e.id, below), d.count)
		e.first[d.axis] = e.Binary(core.Add, e.first[d.axis], e.BinaryInt(core.Mul, digit, weights[d.axis]))
		below, weights[d.axis] = below*d.count, weights[d.axis]*d.count
	}
	if e.computes = e.Bool(true); below < e.block {
		e.computes = e.BinaryInt(core.ULt, e.id, below)
	}
}

// when emits a branch, unless its condition is always true.
func (e *emitter) when(cond *core.Value, otherwise []*core.Value, then func() []*core.Value) []*core.Value {
	if cond.Is(1) {
		return then()
	}
	return e.If(cond, then, func() []*core.Value { return otherwise })
}

// leads tells whether this is the first of the invocations that share a reduction.
func (e *emitter) leads() *core.Value {
	if e.axes[depth].invocations == 1 {
		return e.Bool(true)
	}
	return e.BinaryInt(core.Eq, e.first[depth], 0)
}

// runs cuts the results into those that are all before the end or all past it.
func (e *emitter) runs() [][]point {
	a := &e.axes[across]
	n := a.run
	if a.ragged() {
		n = a.box(n)
	}
	return slices.Collect(slices.Chunk(e.results, int(n)))
}

// inSpace tells whether a result's point is before the end of every axis.
func (e *emitter) inSpace(s *scope, at point) *core.Value {
	inside := e.Bool(true)
	for i, p := range e.positions(s, at) {
		if a := &e.axes[i]; i != depth && a.ragged() {
			inside = e.Binary(core.And, inside, e.BinaryInt(core.ULt, e.BinaryInt(core.Add, p.base, p.offset), a.size))
		}
	}
	return inside
}

// ifOwner emits a block for the invocation that may access a point's cells, if there is one.
func (e *emitter) ifOwner(s *scope, at point, otherwise []*core.Value, then func(*scope) []*core.Value) []*core.Value {
	owns, inner := e.Binary(core.And, e.Binary(core.And, e.computes, e.leads()), e.inSpace(s, at)), s.inner()
	inner.inside[across], inner.inside[down], inner.inside[batch] = true, true, true
	return e.when(owns, otherwise, func() []*core.Value { return then(inner) })
}

// prepare evaluates, for all results, values that the reduction starts from.
func (e *emitter) prepare(s *scope, values []*core.Value) {
	for _, v := range values {
		v = e.resolve(v)
		for _, run := range e.runs() {
			all := func(s *scope) (emitted []*core.Value) {
				for _, at := range run {
					emitted = append(emitted, e.evaluate(s, v, at))
				}
				return emitted
			}
			if !e.isOwned(v) {
				all(s)
				continue
			}
			zeros := slices.Repeat([]*core.Value{e.Kernel.Const(v.Type, 0)}, len(run))
			for i, emitted := range e.ifOwner(s, run[0], zeros, all) {
				e.define(s, v, run[i], emitted)
			}
		}
	}
}

// reduce emits the reduction, and defines its results. A list of sums has all accumulators of one result, then of the next.
func (e *emitter) reduce(s *scope) {
	starts := slices.Clone(e.invariants)
	for _, a := range e.accumulators {
		starts = append(starts, a.init)
	}
	fetched := e.fetch(s.origin)
	e.prepare(s, starts)
	var sums []*core.Value
	for _, at := range e.results {
		for _, a := range e.accumulators {
			sums = append(sums, e.share(s, a, at))
		}
	}
	// While one slice is reduced, the next is on its way from the buffers. The last may be short, and stands after the loop.
	k, n := &e.axes[depth], len(sums)
	last := e.Int(core.I32, k.tiles()-1)
	if k.tiles() > 1 {
		carried := e.For(core.ULt, e.Int(core.I32, 0), last, e.Int(core.I32, 1), slices.Concat(sums, fetched), func(i *core.Value, carried []*core.Value) []*core.Value {
			slice := e.openSlice(s, i, carried[n:])
			slice.inside[depth] = true
			next := slice.origin
			next[depth] = e.BinaryInt(core.Add, next[depth], k.tile())
			fetched := e.fetch(next)
			sums := e.reduceSlice(slice, k.tile(), carried[:n])
			if !e.doubled {
				e.awaitStages()
			}
			return slices.Concat(sums, fetched)
		})
		sums, fetched = carried[:n], carried[n:]
	}
	sums = e.combine(e.reduceSlice(e.openSlice(s, last, fetched), k.size-(k.tiles()-1)*k.tile(), sums))
	for i, sum := range sums {
		e.define(s, e.accumulators[i%len(e.accumulators)].result, e.results[i/len(e.accumulators)], sum)
	}
}

// openSlice stages what was fetched for the i-th slice, and returns its scope.
func (e *emitter) openSlice(s *scope, i *core.Value, fetched []*core.Value) *scope {
	slice := s.inner()
	if slice.origin[depth] = e.BinaryInt(core.Mul, i, e.axes[depth].tile()); e.doubled {
		slice.half = e.BinaryInt(core.And, i, 1)
	}
	e.fillStages(slice.half, fetched)
	return slice
}

// reduceSlice takes the steps of a slice that has so many, in their order.
func (e *emitter) reduceSlice(s *scope, length int64, before []*core.Value) []*core.Value {
	return e.when(e.computes, before, func() []*core.Value {
		k, sums := &e.axes[depth], slices.Clone(before)
		for i := int64(0); i < k.each && k.offset(i) < length; i++ {
			exists := e.Bool(true)
			if k.offset(i)+(k.invocations-1)*k.run >= length {
				exists = e.BinaryInt(core.ULt, e.first[depth], length-k.offset(i))
			}
			for r, at := range e.results {
				at[depth] = i
				own := sums[r*len(e.accumulators):]
				for j, a := range e.accumulators {
					e.define(s, a.current, at, own[j])
				}
				for j, a := range e.accumulators {
					own[j] = e.Select(exists, e.evaluate(s, a.next, at), own[j])
				}
				e.storeTrails(s, at, exists)
			}
		}
		return sums
	})
}

// store computes what the cells hold in the end, and writes it.
func (e *emitter) store(s *scope) {
	for _, run := range e.runs() {
		e.ifOwner(s, run[0], nil, func(s *scope) []*core.Value {
			for _, at := range run { // every load of a cell precedes the stores
				for _, c := range e.cells {
					e.evaluate(s, c.value, at)
				}
			}
			for _, at := range run {
				for _, c := range e.cells {
					e.repeatStore(s, c, at)
				}
			}
			return nil
		})
	}
}

func (e *emitter) repeatStore(s *scope, c *cell, at point) {
	index, value := e.linear(c.index, c.stored.Args[0].Type, e.positions(s, at)), e.evaluate(s, c.value, at)
	e.Pos, e.Origin = c.stored.Pos, c.stored.Origin
	e.Store(c.stored.Mem, index, value)
}
