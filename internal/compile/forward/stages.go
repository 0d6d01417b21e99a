package forward

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// stages tells apart the accesses of a loop that go to different parts of a memory, as in double buffering.
type stages struct {
	invocations, iterations *tables
	extents                 map[*core.Op][]extent
}

// extent is the bits of a memory from low up to high.
type extent struct{ low, high uint64 }

func (e extent) meets(other extent) bool { return e.low < other.high && other.low < e.high }

// apart reports whether an access before a barrier of the loop's body never meets one after it, in any invocation.
func (s *stages) apart(before, after access) bool {
	x, y := s.extentsOf(before.Op), s.extentsOf(after.Op)
	switch last := len(x) - 1; {
	case x == nil || y == nil || !before.inBlock && !after.inBlock:
		return false
	case !before.inBlock: // so the barrier is that of the first iteration
		return !slices.ContainsFunc(x, y[min(after.distance, last)].meets)
	case !after.inBlock:
		return !slices.ContainsFunc(y, x[max(last-before.distance, 0)].meets)
	}
	for i, e := range y[min(before.distance+after.distance, len(y)):] {
		if x[i].meets(e) {
			return false
		}
	}
	return true
}

// extentsOf returns what the whole workgroup may reach by an access in each iteration, or nil.
func (s *stages) extentsOf(op *core.Op) []extent {
	extents, asked := s.extents[op]
	if asked {
		return extents
	}
	s.extents[op] = nil
	values := moved(op)
	typ, length := values[0].Type, uint64(len(values))
	if typ.IsMatrix() {
		lines, along := uint64(typ.Rows), uint64(typ.Cols)
		if op.Flags.Has(core.ColumnMajor) {
			lines, along = along, lines
		}
		stride, known := op.Args[1].Const()
		if !known || stride > maxTraced {
			return nil
		}
		length = (lines-1)*stride + along
	}
	extents = make([]extent, s.iterations.cases)
	if op.Mem.Space != core.Workgroup || !s.addTerms(extents, op.Args[0], 0) {
		return nil
	}
	for i, e := range extents {
		extents[i] = extent{e.low * uint64(typ.Bits), (e.high + length) * uint64(typ.Bits)}
	}
	s.extents[op] = extents
	return extents
}

// addTerms adds the bounds of an index, if it is a short sum of small terms that each depend on the invocation or on the iteration.
func (s *stages) addTerms(bounds []extent, index *core.Value, depth int) bool {
	const maxDepth = 8 // so the sum cannot wrap
	if table := s.invocations.of(index); table != nil {
		low, high := slices.Min(table), slices.Max(table)
		for i := range bounds {
			bounds[i].low, bounds[i].high = bounds[i].low+low, bounds[i].high+high
		}
		return high <= maxTraced
	}
	if table := s.iterations.of(index); table != nil {
		for i, n := range table {
			bounds[i].low, bounds[i].high = bounds[i].low+n, bounds[i].high+n
		}
		return slices.Max(table) <= maxTraced
	}
	sum := index.From(core.Add)
	return sum != nil && depth < maxDepth && s.addTerms(bounds, sum.Args[0], depth+1) && s.addTerms(bounds, sum.Args[1], depth+1)
}
