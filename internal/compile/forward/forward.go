// Package forward keeps in registers the matrices that a subgroup passes to itself through workgroup memory.
//
// Which lane holds which element of a cooperative matrix is the device's choice. So a portable kernel stores
// a matrix, has each lane load and work on a part of it, such as a row, stores the results and loads them
// as a matrix. Given the device's layout, that work can move to the lanes that hold the elements already:
//
//   - trace.go finds the store that each loaded element comes from.
//   - gather.go computes a value in another lane than the one that the kernel computes it in.
//   - reduce.go turns a reduction within a lane into one across the lanes that hold its terms.
//   - barriers.go removes the barriers that then order nothing, and stages.go sees through double buffering for it.
package forward

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/legalize/collective"
	"github.com/vkrun/vkrun/internal/compile/opt"
)

// Layout has, for each lane, the elements of a matrix that it holds, numbered row by row. Each occurs once.
type Layout [][]int

// Result says what Matrices has done.
type Result struct {
	// ReliedOn has the matrix types whose layouts the kernel now relies on, in order of first use.
	ReliedOn []core.Type
	// Ordered is a reduction that keeps a matrix in memory only because it may not be regrouped, or nil.
	Ordered *core.Op
}

// Matrices forwards stores to loads, where either is of a matrix. The kernel's collectives must be legal, and the
// target have shuffles. layoutOf is asked only for types that may be forwarded, and returns nil if it does not know.
func Matrices(k *core.Kernel, layoutOf func(core.Type) Layout) (result Result) {
	if k.SubgroupSize == 0 || !collective.UsesMatrices(k) {
		return result
	}
	f := &forwarder{kernel: k, size: k.SubgroupSize, traces: traceLoads(k), layoutOf: layoutOf, layouts: map[core.Type]*layout{}, kept: map[*core.Op]bool{}}
	if len(f.traces) == 0 {
		return result
	}
	f.uniform, f.readOnly = collective.UniformInSubgroups(k), readOnly(k)
	f.users = usersOf(k)
	// A load that has to stay makes its stores stay, and with them the loads that their values come from.
	const maxAttempts = 8
	for range maxAttempts {
		known := len(f.kept)
		if p := f.plan(); len(f.kept) == known {
			p.apply()
			break
		}
	}
	k.Body.Walk(func(op *core.Op) {
		if (op.Code == core.MatrixExtract || op.Code == core.MatrixInsert) && op.Flags.Has(core.Native) && !slices.Contains(result.ReliedOn, op.Args[0].Type) {
			result.ReliedOn = append(result.ReliedOn, op.Args[0].Type)
		}
	})
	result.Ordered = f.ordered
	return result
}

type forwarder struct {
	kernel   *core.Kernel
	size     int // of a subgroup
	traces   map[*core.Op]*trace
	layoutOf func(core.Type) Layout
	layouts  map[core.Type]*layout
	uniform  func(*core.Value) bool
	readOnly func(*core.Memory) bool
	// users has an op for each use of a value. A block's yield counts as a use by the op that holds it.
	users map[*core.Value][]*core.Op
	// kept has the traced loads that cannot be forwarded.
	kept    map[*core.Op]bool
	ordered *core.Op
}

// layout is a Layout with its inverse.
type layout struct {
	elements Layout
	places   []place // by element
}

type place struct{ lane, position int }

// layout returns that of a matrix type, or nil.
func (f *forwarder) layout(t core.Type) *layout {
	l, asked := f.layouts[t]
	if asked {
		return l
	}
	if elements := f.layoutOf(t); elements != nil {
		l = &layout{elements, make([]place, int(t.Rows)*int(t.Cols))}
		for lane, held := range elements {
			for position, element := range held {
				l.places[element] = place{lane, position}
			}
		}
	}
	f.layouts[t] = l
	return l
}

// A plan is a change to the kernel that is not made yet.
type plan struct {
	*forwarder
	core.Builder
	// before has the new ops that go ahead of an op, and replaced the new values of its results.
	before   map[*core.Op][]*core.Op
	replaced map[*core.Op][]*core.Value
	// spread has the values that will no longer be computed in the kernel's own lanes: what lanes
	// load from a stored matrix, and what they compute from that, short of a reduction.
	spread map[*core.Value]spreadValue
	// stretch counts the blocks and the exits so far. Within one stretch, the whole subgroup runs every op.
	stretch int
	// needed has the spread values that turn out to be needed in their own lanes.
	needed map[*core.Value]bool
	// absorbed has the users of spread values that will go with them.
	absorbed map[*core.Op]bool
	// forwarded has the loads that will go.
	forwarded map[*core.Op]bool

	// These are for the block at hand.
	built    map[string]*core.Value
	shuffles int // made so far
	budget   int // of values that may still be gathered
}

type spreadValue struct {
	// origin has the element that each lane loads, or else is that of the first operand that is spread.
	origin  []source
	stretch int
}

// plan forwards every traced load that is not kept, and adds to those that are. It is valid only if it adds none.
func (f *forwarder) plan() *plan {
	p := &plan{
		forwarder: f, Builder: core.Builder{Kernel: f.kernel},
		before: map[*core.Op][]*core.Op{}, replaced: map[*core.Op][]*core.Value{},
		spread: map[*core.Value]spreadValue{}, needed: map[*core.Value]bool{}, absorbed: map[*core.Op]bool{}, forwarded: map[*core.Op]bool{},
	}
	eachBlock(f.kernel.Body, p.block)
	live := p.liveStores()
	for v := range p.spread {
		if slices.ContainsFunc(f.users[v], func(user *core.Op) bool { return !p.absorbed[user] && (!isScratchStore(user) || live(user)) }) {
			p.keep(v)
		}
	}
	return p
}

func (p *plan) block(block *core.Block) {
	p.built, p.budget = map[string]*core.Value{}, 8*len(block.Ops)+1024
	p.stretch++
	for _, op := range block.Ops {
		p.Block, p.Pos, p.Origin = &core.Block{}, op.Pos, op.Origin
		switch t := p.traces[op]; {
		case t != nil && !p.kept[op] && op.Code == core.MatrixLoad:
			p.matrixLoad(op, t)
		case t != nil && !p.kept[op]:
			p.laneLoad(op, t)
		case op.Code.IsPure() && len(op.Results) == 1 && !op.Result().Type.IsMatrix():
			p.compute(op)
		case op.IsOrContains(func(op *core.Op) bool { return op.Code == core.ExitIf }):
			p.stretch++
		}
		p.before[op] = p.Block.Ops
	}
}

// laneLoad forwards a load by lanes of what was stored as matrices.
func (p *plan) laneLoad(op *core.Op, t *trace) {
	own := true
	for _, sources := range t.sources {
		for lane, s := range sources {
			if !s.value.Type.IsMatrix() || p.layout(s.value.Type) == nil {
				p.kept[op] = true
				return
			}
			own = own && s.value == sources[0].value && p.placeOf(s) == place{lane, p.placeOf(sources[0]).position}
		}
	}
	p.forwarded[op] = true
	for i, sources := range t.sources {
		if own {
			p.replaced[op] = append(p.replaced[op], p.extract(sources[0]))
		} else {
			p.spread[op.Results[i]] = spreadValue{sources, p.stretch}
		}
	}
}

// compute spreads the result of a pure op on spread values, unless it ends a reduction.
func (p *plan) compute(op *core.Op) {
	first := slices.IndexFunc(op.Args, p.isSpread)
	if first < 0 || slices.ContainsFunc(op.Args, func(v *core.Value) bool { return p.isSpread(v) && p.spread[v].stretch != p.stretch }) {
		return
	}
	p.absorbed[op] = true
	if p.endsReduction(op) {
		if v := p.reduce(op); v != nil {
			p.replaced[op] = []*core.Value{v}
		} else {
			p.keep(op.Args...)
		}
		return
	}
	p.spread[op.Result()] = p.spread[op.Args[first]]
}

// matrixLoad builds a matrix from the values that were stored, if that takes few shuffles.
func (p *plan) matrixLoad(op *core.Op, t *trace) {
	typ := op.Result().Type
	l := p.layout(typ)
	if l == nil {
		p.kept[op] = true
		return
	}
	matrix, shuffles := p.Emit(core.MatrixSplat, typ, p.Kernel.Const(typ.Elem(), 0)), p.shuffles
	length := len(l.elements[0])
	for position := range length {
		wanted := make([]source, p.size)
		for lane := range wanted {
			wanted[lane] = t.sources[0][l.elements[lane][position]]
		}
		v := p.gather(wanted, 0)
		if v == nil || p.shuffles-shuffles > length {
			p.kept[op] = true
			return
		}
		matrix = p.Append(&core.Op{Code: core.MatrixInsert, Flags: core.Native, Args: []*core.Value{matrix, p.Int(core.I32, int64(position)), v}}, typ).Result()
	}
	p.forwarded[op], p.replaced[op] = true, []*core.Value{matrix}
}

func (p *plan) isSpread(v *core.Value) bool { return p.spread[v].origin != nil }

// placeOf returns who holds an element of a matrix whose layout is known.
func (p *plan) placeOf(s source) place { return p.layout(s.value.Type).places[s.at] }

// keep leaves in memory the matrices that some values are computed from.
func (p *plan) keep(values ...*core.Value) {
	for _, v := range values {
		switch {
		case !p.isSpread(v) || p.needed[v]:
		case v.Def.Code == core.Load:
			p.kept[v.Def] = true
		default:
			p.needed[v] = true
			p.keep(v.Def.Args...)
		}
	}
}

func isScratchStore(op *core.Op) bool {
	return (op.Code == core.Store || op.Code == core.MatrixStore) && op.Mem.Space == core.Workgroup
}

// liveStores returns a test of whether a load that stays may see a store to workgroup memory.
func (p *plan) liveStores() func(*core.Op) bool {
	seen, anywhere := map[*core.Op]bool{}, map[*core.Memory]bool{}
	p.kernel.Body.Walk(func(op *core.Op) {
		switch t := p.traces[op]; {
		case !op.Code.Reads() || p.forwarded[op]:
		case t == nil:
			anywhere[op.Mem] = true
		default:
			for _, store := range t.stores {
				seen[store] = true
			}
		}
	})
	return func(store *core.Op) bool { return seen[store] || anywhere[store.Mem] }
}

// apply makes the change, and removes what it leaves without a purpose.
func (p *plan) apply() {
	if len(p.forwarded) == 0 {
		return
	}
	live := p.liveStores()
	eachBlock(p.kernel.Body, func(block *core.Block) {
		var ops []*core.Op
		for _, op := range block.Ops {
			if ops = append(ops, p.before[op]...); !isScratchStore(op) || live(op) {
				ops = append(ops, op)
			}
		}
		block.Ops = ops
	})
	var replaced core.Substitution
	p.kernel.Rewrite(func(_ *core.Builder, op *core.Op) ([]*core.Value, bool) {
		values := replaced.Map(p.replaced[op]) // one may be a value that was itself replaced
		for i, v := range values {
			replaced.Set(op.Results[i], v)
		}
		return values, len(values) > 0
	})
	opt.DeadCode(p.kernel)
	removeBarriers(p.kernel)
}

// eachBlock visits a block and all within it.
func eachBlock(block *core.Block, visit func(*core.Block)) {
	visit(block)
	for _, op := range block.Ops {
		for _, inner := range op.Blocks {
			eachBlock(inner, visit)
		}
	}
}

func usersOf(k *core.Kernel) map[*core.Value][]*core.Op {
	users := map[*core.Value][]*core.Op{}
	k.Body.Walk(func(op *core.Op) {
		for v := range op.Uses() {
			users[v] = append(users[v], op)
		}
	})
	return users
}

// readOnly returns a test of whether a memory is the same for all lanes and never changes.
func readOnly(k *core.Kernel) func(*core.Memory) bool {
	written := core.Written(k)
	return func(m *core.Memory) bool {
		return m.Space == core.Constant || m.Space == core.Buffer && !m.Aliased && !written[m]
	}
}
