package forward

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// A source is the value that a scalar has in lane at, or element at of a matrix.
type source struct {
	value *core.Value
	at    int
}

// A trace says where a load's data comes from. It is the same in every subgroup.
type trace struct {
	// sources has, for each result of a load by lanes, a source for each lane.
	// For a matrix it has one list, with a source for each element.
	sources [][]source
	stores  []*core.Op
}

// maxTraced bounds the bytes of a memory that is traced, far above what devices have.
const maxTraced = 1 << 18

// traceLoads finds the loads from workgroup memory that get only what their own subgroup has stored earlier in
// the same block. It follows every element of the memories that hold matrices, for all invocations of a workgroup.
func traceLoads(k *core.Kernel) map[*core.Op]*trace {
	t := &tracer{tables: byInvocation(k), size: k.SubgroupSize, contents: map[*core.Memory]*contents{}, traces: map[*core.Op]*trace{}}
	k.Body.Walk(func(op *core.Op) {
		if isMatrixAccess(op) && op.Mem.Space == core.Workgroup && op.Mem.Bytes <= maxTraced {
			t.contents[op.Mem] = &contents{}
		}
	})
	if len(t.contents) > 0 {
		eachBlock(k.Body, t.block)
	}
	return t.traces
}

type tracer struct {
	*tables
	size     int
	contents map[*core.Memory]*contents
	traces   map[*core.Op]*trace
}

// contents is what is known of a memory: the cells of the current version.
type contents struct {
	elem    core.Type
	cells   []cell
	version int
}

type cell struct {
	source
	store             *core.Op
	subgroup, version int
}

func isMatrixAccess(op *core.Op) bool {
	return op.Code == core.MatrixLoad || op.Code == core.MatrixStore
}

func (t *tracer) block(block *core.Block) {
	t.forgetAll()
	for _, op := range block.Ops {
		switch c := t.contents[op.Mem]; {
		case op.Code.IsAtomic() || len(op.Blocks) > 0 || op.Code == core.ExitIf:
			(&core.Block{Ops: []*core.Op{op}}).Walk(t.forget)
		case c == nil:
		case op.Code.Writes():
			t.store(op, c)
		default:
			if found := t.load(op, c); found != nil {
				t.traces[op] = found
			}
		}
	}
}

// forget drops what an op that is not followed makes unknown. An atomic may order the stores of another
// subgroup that is elsewhere in the kernel, and past an exit the lanes that have stored may be gone.
func (t *tracer) forget(op *core.Op) {
	if op.Code.IsAtomic() || op.Code == core.ExitIf {
		t.forgetAll()
	} else if c := t.contents[op.Mem]; c != nil && op.Code.Writes() {
		c.version++
	}
}

func (t *tracer) forgetAll() {
	for _, c := range t.contents {
		c.version++
	}
}

// moved returns the values that a load or a store moves.
func moved(op *core.Op) []*core.Value {
	switch op.Code {
	case core.Store:
		return op.Args[1:]
	case core.MatrixStore:
		return op.Args[2:]
	}
	return op.Results
}

func (t *tracer) store(op *core.Op, c *contents) {
	values := moved(op)
	if elem := values[0].Type.Elem(); elem != c.elem {
		c.elem, c.cells = elem, make([]cell, op.Mem.Bytes*8/int64(elem.Bits))
	}
	if !t.eachCell(op, c, func(to *cell, subgroup, i, at int) bool {
		*to = cell{source{values[i], at}, op, subgroup, c.version}
		return true
	}) {
		c.version++
	}
}

func (t *tracer) load(op *core.Op, c *contents) *trace {
	found := &trace{sources: make([][]source, len(op.Results))}
	if op.Result().Type.Elem() != c.elem || !t.eachCell(op, c, func(from *cell, subgroup, i, at int) bool {
		if from.version != c.version || from.subgroup != subgroup {
			return false
		}
		if !slices.Contains(found.stores, from.store) {
			found.stores = append(found.stores, from.store)
		}
		if subgroup == 0 {
			found.sources[i] = append(found.sources[i], from.source)
		}
		return found.sources[i][at] == from.source
	}) {
		return nil
	}
	return found
}

// eachCell visits the cell in which each subgroup has lane or element at of an access's ith value,
// in order of at. It reports whether all are known and in bounds, and visit has accepted them.
func (t *tracer) eachCell(op *core.Op, c *contents, visit func(c *cell, subgroup, i, at int) bool) bool {
	values := moved(op)
	typ, index := values[0].Type, t.of(op.Args[0])
	count, offset := t.size, func(i, _ int) uint64 { return uint64(i) }
	if typ.IsMatrix() {
		stride, known := op.Args[1].Const()
		if !known || stride > maxTraced {
			return false
		}
		count, offset = int(typ.Rows)*int(typ.Cols), func(_, at int) uint64 {
			major, minor := uint64(at/int(typ.Cols)), uint64(at%int(typ.Cols))
			if op.Flags.Has(core.ColumnMajor) {
				major, minor = minor, major
			}
			return major*stride + minor
		}
	}
	for subgroup := range len(index) / t.size {
		for at := range count {
			start := index[subgroup*t.size+at%t.size]
			for i := range values {
				n, room := start+offset(i, at), uint64(len(c.cells))
				if start >= room || n >= room || !visit(&c.cells[n], subgroup, i, at) {
					return false
				}
			}
		}
	}
	return index != nil
}
