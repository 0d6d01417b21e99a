package spirv

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/spv"
)

// tuple is the lanes of a vector, padded with nil.
type tuple [maxLanes]*core.Value

func (t *tuple) lanes() []*core.Value {
	if n := slices.Index(t[:], nil); n >= 0 {
		return t[:n]
	}
	return t[:]
}

// packing is an SLP vectorizer: it puts scalar arithmetic back into vectors, starting from
// some seeds.
//
// A pack is a tuple of isomorphic ops of one block, or of values that one loop carries.
// It is computed as a vector. A lane that is used as a scalar is extracted from it or, if
// that use comes first, computed as well. The zero value packs nothing.
type packing struct {
	// packable tells the values that may be lanes, by their type and op.
	packable func(*core.Value) bool
	// packs has the packs to write after an op, or for a loop to carry.
	packs map[*core.Op][]tuple
	// packOf has the pack of each value in one, and homes the op of each pack.
	packOf map[*core.Value]tuple
	homes  map[tuple]*core.Op
	// The lanes that are used as scalars, before their pack is written and after it.
	needed, extracted map[*core.Value]bool

	places  map[*core.Op]opPlace
	carried map[*core.Value]carriedValue
	// yielded maps a loop's result to the value that its test yields for it.
	yielded map[*core.Value]*core.Value
}

// opPlace numbers an op in program order. Those in its blocks follow it, up to end.
type opPlace struct {
	block      *core.Block
	index, end int
}

type carriedValue struct {
	loop        *core.Op
	first, next *core.Value
}

var vectorOps = []core.Code{core.FAdd, core.FSub, core.FMul, core.FDiv, core.FNeg, core.Fma,
	core.Add, core.Sub, core.Mul, core.And, core.Or, core.Xor}

// findVectors packs what leads to the wide stores. GPUs have no use for that, but OpenCL also
// runs on CPUs, whose compilers do not vectorize what a loop with a barrier carries.
func findVectors(k *core.Kernel) packing {
	var seeds [][]*core.Value
	k.Body.Walk(func(op *core.Op) {
		if op.Code == core.Store && len(op.Args) > 2 {
			seeds = append(seeds, op.Args[1:])
		}
	})
	return findPacks(k, seeds, func(v *core.Value) bool { return v.Def == nil || slices.Contains(vectorOps, v.Def.Code) })
}

// findPacks grows packs from each seed in turn, towards its operands.
func findPacks(k *core.Kernel, seeds [][]*core.Value, packable func(*core.Value) bool) packing {
	if len(seeds) == 0 {
		return packing{}
	}
	p := packing{
		packable: packable, packs: map[*core.Op][]tuple{}, packOf: map[*core.Value]tuple{}, homes: map[tuple]*core.Op{},
		needed: map[*core.Value]bool{}, extracted: map[*core.Value]bool{},
		places: map[*core.Op]opPlace{}, carried: map[*core.Value]carriedValue{}, yielded: map[*core.Value]*core.Value{},
	}
	p.survey(k.Body)
	for _, seed := range seeds {
		for pending := []tuple{p.tuple(seed)}; len(pending) > 0; pending = pending[1:] {
			t := pending[0]
			home := p.home(t)
			if home == nil {
				continue
			}
			p.packs[home], p.homes[t] = append(p.packs[home], t), home
			for _, v := range t.lanes() {
				p.packOf[v] = t
			}
			pending = append(pending, p.operands(t)...)
		}
	}
	p.findScalarUses(k)
	return p
}

func (p *packing) survey(b *core.Block) {
	for _, op := range b.Ops {
		index := len(p.places)
		p.places[op] = opPlace{}
		for _, inner := range op.Blocks {
			p.survey(inner)
		}
		p.places[op] = opPlace{b, index, len(p.places)}
		if op.Code != core.Loop {
			continue
		}
		test, body := op.Blocks[0], op.Blocks[1]
		for j, v := range test.Args {
			p.carried[v] = carriedValue{op, op.Args[j], body.Yield[j]}
		}
		for j, v := range op.Results {
			p.yielded[v] = test.Yield[1+j]
		}
	}
}

// source looks through the results of loops.
func (p *packing) source(v *core.Value) *core.Value {
	for p.yielded[v] != nil {
		v = p.yielded[v]
	}
	return v
}

func (p *packing) tuple(values []*core.Value) (t tuple) {
	for i, v := range values[:min(len(values), maxLanes)] {
		t[i] = p.source(v)
	}
	return t
}

// home returns the op with which a tuple can be written as a pack: the loop that
// carries it, or the last of its own ops. It returns nil if there is none.
func (p *packing) home(t tuple) *core.Op {
	lanes, loop, last := t.lanes(), p.carried[t[0]].loop, t[0].Def
	if loop == nil && last == nil || !p.packable(t[0]) {
		return nil
	}
	for i, v := range lanes {
		if _, taken := p.packOf[v]; taken || slices.Contains(lanes[:i], v) || p.carried[v].loop != loop {
			return nil
		}
		if loop != nil {
			continue
		}
		if v.From(last.Code) == nil || v.Def.Flags != last.Flags || p.places[v.Def].block != p.places[last].block {
			return nil
		}
		if p.places[v.Def].index > p.places[last].index {
			last = v.Def
		}
	}
	if loop != nil {
		return loop
	}
	return last
}

// inputs returns what a value in a pack is made from.
func (p *packing) inputs(v *core.Value) []*core.Value {
	if c, ok := p.carried[v]; ok {
		return []*core.Value{c.first, c.next}
	}
	return v.Def.Args
}

// operands returns the inputs of a pack, as tuples.
func (p *packing) operands(pack tuple) []tuple {
	operands := make([]tuple, len(p.inputs(pack[0])))
	for lane, v := range pack.lanes() {
		for i, input := range p.inputs(v) {
			operands[i][lane] = p.source(input)
		}
	}
	return operands
}

// findScalarUses marks the lanes that are used as scalars.
func (p *packing) findScalarUses(k *core.Kernel) {
	k.Body.Walk(func(op *core.Op) {
		place := p.places[op]
		for _, pack := range p.packs[op] {
			for i, operand := range p.operands(pack) {
				at := place.index
				if op.Code == core.Loop && i == 1 {
					at = place.end
				}
				p.useTuple(operand, at)
			}
		}
		switch {
		case op.Code == core.Store && len(op.Args) > 2 && op.Args[1].Type != core.F16: // which may be stored lane by lane
			p.use(place.index, op.Args[0])
			p.useTuple(p.tuple(op.Args[1:]), place.index)
		case op.Code == core.Loop:
			p.use(place.end, op.Blocks[0].Yield[0])
			for _, v := range op.Blocks[0].Args {
				if _, packed := p.packOf[v]; !packed {
					p.use(place.index, p.carried[v].first)
					p.use(place.end, p.carried[v].next)
				}
			}
		case len(op.Results) != 1 || !p.skips(op.Result()):
			p.use(place.index, op.Args...)
			for _, block := range op.Blocks {
				p.use(place.end, block.Yield...)
			}
		}
	})
}

// useTuple notes a use of a tuple as a vector, which is one of its scalars unless it is a pack.
func (p *packing) useTuple(t tuple, at int) {
	if p.homes[t] == nil {
		p.use(at, t.lanes()...)
	}
}

// use notes a use of scalars by the op with this index.
func (p *packing) use(at int, values ...*core.Value) {
	for _, v := range values {
		at := at
		for p.yielded[v] != nil {
			v, at = p.yielded[v], p.places[v.Def].end
		}
		switch {
		case !p.skips(v):
		case p.places[p.homes[p.packOf[v]]].index < at:
			p.extracted[v] = true
		default:
			p.needed[v] = true
			p.use(p.places[v.Def].index, v.Def.Args...)
		}
	}
}

// skips reports whether a value is computed only as a lane of its pack.
func (p *packing) skips(v *core.Value) bool {
	_, packed := p.packOf[v]
	return packed && !p.needed[v]
}

func (f *function) tupleType(t tuple) id { return f.vectorType(f.typ(t[0].Type), len(t.lanes())) }

// vectorOf returns a tuple's pack, or else gathers its lanes.
func (f *function) vectorOf(t tuple) id {
	if vector, ok := f.vectors[t]; ok {
		return vector
	}
	return f.emit(spv.OpCompositeConstruct, f.tupleType(t), f.valueList(t.lanes())...)
}

// writePack writes a pack of ops.
func (f *function) writePack(pack tuple) {
	var args []id
	for _, operand := range f.packing.operands(pack) {
		args = append(args, f.vectorOf(operand))
	}
	f.definePack(pack, f.compute(pack[0].Def, f.tupleType(pack), args))
}

func (f *function) definePack(pack tuple, vector id) {
	f.vectors[pack] = vector
	for i, v := range pack.lanes() {
		if f.packing.extracted[v] && !f.packing.needed[v] {
			f.define(v, f.emit(spv.OpCompositeExtract, f.typ(v.Type), vector, uint32(i)))
		}
	}
}
