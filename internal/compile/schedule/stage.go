package schedule

import (
	"cmp"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// A stage is workgroup memory that holds what a read takes for a tile and a slice. All invocations fill it,
// in the order that suits the buffer.
type stage struct {
	*read
	// value is what it holds: what is fetched ahead, or a conversion that is the only use of that.
	value *core.Value
	// order has the axes that the read depends on, with the one along which it is filled first, in runs.
	order []int
	run   int64
	// pitch is how many elements lie between neighbours on each axis, and length how many are in a half.
	pitch  [numAxes]int64
	length int64
	memory *core.Memory
}

// addStage stages a read. Its elements are adjacent along the axis inner, if that is one of its
// own, and else along the one that they are filled by. Each such row is padded by so many.
func (p *plan) addStage(r *read, inner int, padding int64) {
	st := &stage{read: r, value: p.converted(r.ahead), run: 1, length: 1}
	for i := range p.axes {
		if r.dims&setOf(p.axes[i].dims...) != 0 && p.axes[i].tile() > 1 {
			st.order = append(st.order, i)
		}
	}
	if len(st.order) == 0 || p.stageOf(st.value) != nil {
		return
	}
	nearest := func(i int) int64 { return r.index.distance(p.axes[i].dims[0]) }
	slices.SortStableFunc(st.order, func(a, b int) int { return cmp.Compare(nearest(a), nearest(b)) })
	if first := &p.axes[st.order[0]]; r.regular {
		st.run = min(widestRun(r.index, r.bytes(), first), first.tile())
	}
	layout := slices.Clone(st.order)
	if i := slices.Index(layout, inner); i > 0 {
		layout[0], layout[i] = layout[i], layout[0]
	}
	for n, i := range layout {
		st.pitch[i], st.length = st.length, st.length*p.axes[i].tile()
		if n == 0 && len(layout) > 1 {
			st.length += padding
		}
	}
	p.stages = append(p.stages, st)
}

// converted returns the widening of a value to a word, if a step of the reduction uses nothing else of it.
func (n *nest) converted(v *core.Value) *core.Value {
	var uses []*core.Op
	for _, op := range n.step {
		if slices.ContainsFunc(inputsOf(op), func(input *core.Value) bool { return n.resolve(input) == v }) {
			uses = append(uses, op)
		}
	}
	isNext := slices.ContainsFunc(n.accumulators, func(a *accumulator) bool { return n.resolve(a.next) == v })
	if len(uses) == 1 && !isNext && slices.Contains(widenings, uses[0].Code) && uses[0].Result().Type.Bits == 32 {
		return uses[0].Result()
	}
	return v
}

var widenings = []core.Code{core.FConvert, core.SExt, core.ZExt, core.SToF, core.UToF}

// widestRun returns how many elements along an axis one access can take.
func widestRun(index linear, bytes int64, a *axis) int64 {
	if len(a.dims) == 0 || index.stride[a.dims[0]] != 1 {
		return 1
	}
	run := gcd(gcd(core.MaxAccessBits/8/bytes, a.extents[0]), index.offset)
	for _, d := range (index.uses() &^ setOf(a.dims[0])).dims() {
		run = gcd(run, index.stride[d])
	}
	return run
}

// wordOf returns the type in which workgroup memory holds a value. Every device can store whole words.
func wordOf(t core.Type) core.Type {
	switch {
	case t.Bits == 32 || t.Bits == 64:
		return t
	case t.Bits < 32:
		return core.I32
	}
	return core.I64
}

func (e *emitter) toWord(v *core.Value) *core.Value {
	if word := wordOf(v.Type); word != v.Type {
		return e.Resize(e.Bitcast(v, core.Int(int(v.Type.Bits))), word, false)
	}
	return v
}

func (e *emitter) fromWord(word *core.Value, t core.Type) *core.Value {
	if word.Type == t {
		return word
	}
	return e.Bitcast(e.Resize(word, core.Int(int(t.Bits)), false), t)
}

func (p *plan) stageBytes(st *stage) int64 {
	const alignment = core.MaxAccessBits / 8
	bytes := st.length * bytesOf(wordOf(st.value.Type))
	if p.doubled {
		bytes *= 2
	}
	return ceilDiv(bytes, alignment) * alignment
}

func (e *emitter) declareStages() {
	for _, st := range e.stages {
		st.memory = e.Kernel.AddMemory(&core.Memory{
			Name: st.op.Mem.Name + "_tile", Pos: st.op.Pos, Space: core.Workgroup, Elem: wordOf(st.value.Type), Bytes: e.stageBytes(st),
		})
	}
}

func (p *plan) stageOf(v *core.Value) *stage {
	if i := slices.IndexFunc(p.stages, func(st *stage) bool { return st.value == v }); i >= 0 {
		return p.stages[i]
	}
	return nil
}

// eachRun visits the runs that an invocation moves into a stage, with their places in the tile. Where
// there are fewer runs than invocations, moves is false for the spare ones, which get the places of others.
func (e *emitter) eachRun(st *stage, visit func(local [numAxes]*core.Value, moves *core.Value)) {
	runs := int64(1)
	for _, i := range st.order {
		runs *= e.axes[i].tile()
	}
	runs /= st.run
	moves := e.Bool(true)
	if runs < e.block {
		moves = e.BinaryInt(core.ULt, e.id, runs)
	}
	for first := int64(0); first < runs; first += e.block {
		var local [numAxes]*core.Value
		for i := range local {
			local[i] = e.Int(core.I32, 0)
		}
		// All counts are powers of two, so the digits of the id and those of first add with no carry.
		id, rest, run := e.id, first, st.run
		for _, i := range st.order {
			count := e.axes[i].tile() / run
			local[i] = e.BinaryInt(core.Mul, e.BinaryInt(core.Add, e.BinaryInt(core.URem, id, count), rest%count), run)
			id, rest, run = e.BinaryInt(core.UDiv, id, count), rest/count, 1
		}
		visit(local, moves)
	}
}

// fetch loads this invocation's part of every stage, for the tile and the slice at an origin.
func (e *emitter) fetch(origin [numAxes]*core.Value) (fetched []*core.Value) {
	for _, st := range e.stages {
		e.Pos, e.Origin = st.op.Pos, st.op.Origin
		e.eachRun(st, func(local [numAxes]*core.Value, _ *core.Value) {
			var at [numAxes]position
			for i := range at {
				at[i] = position{base: e.Binary(core.Add, origin[i], local[i]), run: 1, clamped: true}
			}
			for along := &at[st.order[0]]; along.offset < st.run; along.offset++ {
				along.run = st.run
				fetched = append(fetched, e.evaluateAt(st.ahead, at))
			}
		})
	}
	return fetched
}

// fillStages stores what was fetched in a half of each stage, and waits for the other invocations to do so.
func (e *emitter) fillStages(half *core.Value, fetched []*core.Value) {
	for _, st := range e.stages {
		e.Pos, e.Origin = st.op.Pos, st.op.Origin
		e.eachRun(st, func(local [numAxes]*core.Value, moves *core.Value) {
			e.when(moves, nil, func() []*core.Value {
				start := e.stageIndex(st, half, local)
				for i, v := range fetched[:st.run] {
					if conversion := st.value.Def; st.value != st.ahead {
						e.copies.Set(conversion.Args[0], v)
						v = e.Copy(conversion, &e.copies).Result()
					}
					e.Store(st.memory, e.BinaryInt(core.Add, start, int64(i)*st.pitch[st.order[0]]), e.toWord(v))
				}
				return nil
			})
			fetched = fetched[st.run:]
		})
	}
	e.awaitStages()
}

func (e *emitter) awaitStages() {
	if len(e.stages) > 0 {
		e.Append(&core.Op{Code: core.Barrier})
	}
}

func (e *emitter) stageIndex(st *stage, half *core.Value, local [numAxes]*core.Value) *core.Value {
	index := e.Int(core.I32, 0)
	for _, i := range st.order {
		index = e.Binary(core.Add, index, e.BinaryInt(core.Mul, local[i], st.pitch[i]))
	}
	return e.Binary(core.Add, index, e.BinaryInt(core.Mul, half, st.length))
}

func (e *emitter) readStage(s *scope, st *stage, at point) *core.Value {
	e.Pos, e.Origin = st.op.Pos, st.op.Origin
	offset := int64(0)
	for _, i := range st.order {
		offset += e.axes[i].offset(at[i]) * st.pitch[i]
	}
	index := e.BinaryInt(core.Add, e.stageIndex(st, s.half, e.first), offset)
	return e.fromWord(e.Load(st.memory, st.memory.Elem, index), st.value.Type)
}
