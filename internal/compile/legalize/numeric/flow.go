package numeric

import "github.com/vkrun/vkrun/internal/compile/core"

// flow is the graph along which a driver's optimizer can trace values. Its nodes are the values and
// the memories. It is built when it is first needed, after which the kernel must not change.
type flow struct {
	kernel *core.Kernel
	values int
	edges  []edge
	// memories numbers them from 1; those that may overlap share the 0.
	memories map[*core.Memory]int
	written  []bool
	// first has, by direction and node, the number from 1 of an edge that starts there.
	first [2][]int32
}

type direction int

const (
	forward direction = iota
	backward
)

// edge leads from an op's argument to a result. Its op is nil if the value is only moved:
// selected, yielded, carried, stored or loaded.
type edge struct {
	op       *core.Op
	arg      int
	to, next [2]int32 // by direction
}

func (f *flow) build() {
	k := f.kernel
	f.values, f.memories = k.NumValues(), map[*core.Memory]int{}
	for i, m := range k.Memories {
		if !m.Aliased {
			f.memories[m] = 1 + i
		}
	}
	f.written = make([]bool, 1+len(k.Memories))
	for d := range f.first {
		f.first[d] = make([]int32, f.values+len(f.written))
	}
	f.add(k.Body, false)
}

func (f *flow) add(block *core.Block, inLoop bool) {
	move := func(from, to []*core.Value) {
		for i, v := range from {
			f.link(v.ID, to[i].ID, nil, 0)
		}
	}
	for _, op := range block.Ops {
		f.noteStore(op)
		for _, inner := range op.Blocks {
			if op.Code == core.Loop && !inLoop { // its stores come before the loads of its next iteration
				inner.Walk(f.noteStore)
			}
		}
		for _, inner := range op.Blocks {
			f.add(inner, inLoop || op.Code == core.Loop)
		}
		switch op.Code {
		case core.Select:
			move(op.Args[1:2], op.Results)
			move(op.Args[2:], op.Results)
		case core.If:
			move(op.Blocks[0].Yield, op.Results)
			move(op.Blocks[1].Yield, op.Results)
		case core.Loop:
			move(op.Args, op.Blocks[0].Args)
			move(op.Blocks[1].Yield, op.Blocks[0].Args)
			move(op.Blocks[0].Yield[1:], op.Results)
		case core.Store:
			for _, v := range op.Args[1:] {
				f.link(v.ID, f.values+f.memories[op.Mem], nil, 0)
			}
		case core.Load:
			for i := 0; i < len(op.Results) && f.written[f.memories[op.Mem]]; i++ {
				f.link(f.values+f.memories[op.Mem], op.Results[i].ID, nil, 0)
			}
		default:
			for i := 0; i < len(op.Args) && op.Code.IsPure(); i++ {
				for _, v := range op.Results {
					f.link(op.Args[i].ID, v.ID, op, i)
				}
			}
		}
	}
}

func (f *flow) noteStore(op *core.Op) {
	if op.Code == core.Store {
		f.written[f.memories[op.Mem]] = true
	}
}

func (f *flow) link(from, to int, op *core.Op, arg int) {
	f.edges = append(f.edges, edge{op, arg, [2]int32{int32(to), int32(from)}, [2]int32{f.first[forward][from], f.first[backward][to]}})
	f.first[forward][from], f.first[backward][to] = int32(len(f.edges)), int32(len(f.edges))
}

// traced is a set of values.
type traced []bool

func (t traced) has(v *core.Value) bool { return v.ID < len(t) && t[v.ID] }

// trace returns the values that are reached from some, by moves and through those arguments of ops that pass.
func (f *flow) trace(d direction, from []*core.Value, passes func(op *core.Op, arg int) bool) traced {
	if len(from) == 0 {
		return nil
	}
	if f.values == 0 {
		f.build()
	}
	reached := make(traced, len(f.first[d]))
	var pending []int32
	reach := func(node int32) {
		if !reached[node] {
			reached[node], pending = true, append(pending, node)
		}
	}
	for _, v := range from {
		reach(int32(v.ID))
	}
	for i := 0; i < len(pending); i++ {
		for at := f.first[d][pending[i]]; at != 0; at = f.edges[at-1].next[d] {
			if e := f.edges[at-1]; e.op == nil || passes(e.op, e.arg) {
				reach(e.to[d])
			}
		}
	}
	return reached[:f.values]
}

func movesOnly(*core.Op, int) bool { return false }

// collect returns what pick gives for all ops.
func collect(k *core.Kernel, pick func(*core.Op) []*core.Value) (all []*core.Value) {
	k.Body.Walk(func(op *core.Op) { all = append(all, pick(op)...) })
	return all
}

// resultsOf returns the results of the ops that match.
func resultsOf(k *core.Kernel, matches func(*core.Op) bool) []*core.Value {
	return collect(k, func(op *core.Op) []*core.Value {
		if matches(op) {
			return op.Results
		}
		return nil
	})
}

// argumentsOf returns the arguments of the ops that match.
func argumentsOf(k *core.Kernel, matches func(*core.Op) bool) []*core.Value {
	return collect(k, func(op *core.Op) []*core.Value {
		if matches(op) {
			return op.Args
		}
		return nil
	})
}

// loopDepths has, for each value, the number of loops around its definition.
type loopDepths []int32

func loopDepthsOf(k *core.Kernel) loopDepths {
	d := make(loopDepths, k.NumValues())
	d.note(k.Body, 0)
	return d
}

func (d loopDepths) note(block *core.Block, depth int32) {
	for _, v := range block.Args {
		d[v.ID] = depth
	}
	for _, op := range block.Ops {
		for _, v := range op.Results {
			d[v.ID] = depth
		}
		for _, inner := range op.Blocks {
			if op.Code == core.Loop {
				d.note(inner, depth+1)
			} else {
				d.note(inner, depth)
			}
		}
	}
}

// outside reports whether v is defined in fewer loops than other. It is false for later values.
func (d loopDepths) outside(v, other *core.Value) bool {
	return max(v.ID, other.ID) < len(d) && d[v.ID] < d[other.ID]
}
