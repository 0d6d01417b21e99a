package generate

import (
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/mlir"
)

// view is a memref whose shape and strides the generator knows, even if its type does not say.
type view struct {
	*value
	shape, strides []int64
	// offset is as its type has it, and so may be mlir.Dynamic.
	offset int64
}

// memorySize is the length of each invocation's own memories.
const memorySize = 8

// viewType returns the type of a view with that layout, in v's memory.
func (v view) viewType(shape, strides []int64, offset int64) *mlir.Type {
	var layout mlir.Attr = &mlir.StridedLayout{Strides: strides, Offset: offset}
	if plain, _ := mlir.MemRefType(shape, v.typ.Elem, nil, nil).Strides(); offset == 0 && slices.Equal(plain, strides) {
		layout = nil
	}
	return mlir.MemRefType(shape, v.typ.Elem, layout, v.typ.Space)
}

// derive writes a view of v. The op's text ends before its two types.
func (g *generator) derive(v view, shape, strides []int64, offset int64, op, between string) view {
	t := v.viewType(shape, strides, offset)
	return view{g.temp(t, "%s : %s %s %s", op, v.typ, between, t), shape, strides, offset}
}

var (
	privateSpace   = flagAttr("gpu.address_space", "private")
	workgroupSpace = flagAttr("gpu.address_space", "workgroup")
)

// attribution declares memory of the workgroup or of each invocation.
func (g *generator) attribution(t *mlir.Type) *value {
	v, which := g.fresh(t), 0
	if t.Space == privateSpace {
		which = 1
	}
	g.attributions[which] = append(g.attributions[which], typed(v))
	return v
}

// newMemory returns initialized memory that only this invocation uses: private
// memory, or its share of a buffer or of workgroup memory.
func (g *generator) newMemory(elem *mlir.Type) view {
	m := view{shape: []int64{memorySize}, strides: []int64{1}}
	share := func(all, id *value) {
		m.value = all
		start := g.arith("muli", id, g.index(memorySize))
		m = g.derive(m, m.shape, m.strides, mlir.Dynamic, fmt.Sprintf("memref.subview %s[%s] [%d] [1]", all, start, memorySize), "to")
	}
	switch kind := g.IntN(5); {
	case kind < 2 || g.can&inKernel == 0:
		t := mlir.MemRefType(m.shape, elem, nil, nil)
		m.value = g.temp(t, "memref.alloca() : %s", t)
	case kind == 2 && g.chance(2):
		m.value = g.attribution(mlir.MemRefType(m.shape, elem, nil, privateSpace))
	case kind == 2:
		share(g.attribution(mlir.MemRefType([]int64{g.launch.workgroupSize() * memorySize}, elem, nil, workgroupSpace)), g.launch.local)
	default:
		t := mlir.MemRefType([]int64{g.launch.invocations() * memorySize}, elem, nil, nil)
		share(&value{name: g.param(g.name("own"), func() (string, string) { return t.String(), "random" }).name, typ: t}, g.launch.global)
		return m
	}
	values := repeated(3, func() *value { return g.get(elem) })
	if g.chance(2) {
		i := g.fresh(mlir.Index)
		g.line("scf.for %s = %s to %s step %s {", i, g.index(0), g.index(memorySize), g.index(1))
		g.line("memref.store %s, %s[%s] : %s\n}", g.choose(g.compare("ult", i, g.index(3)), values[0], values[1]), m, i, m.typ)
		return m
	}
	for i := range int64(memorySize) {
		g.line("memref.store %s, %s[%s] : %s", pick(g, values...), m, g.index(i), m.typ)
	}
	return m
}

// memory returns one of this invocation's memories; few enough that accesses meet.
func (g *generator) memory() view {
	if len(g.memories) == 0 || len(g.memories) < 3 && g.chance(4) {
		m := g.newMemory(g.storableType())
		g.memories = append(g.memories, m)
		return m
	}
	return pick(g, g.memories...)
}

// readBack loads from memory that the comparison cannot see.
func (g *generator) readBack(m view) []*value {
	if m.offset != 0 && m.typ.Space == nil {
		return nil
	}
	return mapped(g.Perm(memorySize)[:3], func(i int) *value {
		return g.temp(m.typ.Elem, "memref.load %s[%s] : %s", m, g.index(int64(i)), m.typ)
	})
}

// someView returns a memory through a chain of views.
func (g *generator) someView() view {
	v := g.memory()
	if !g.has("views") {
		return v
	}
	// A choice between two memories, or the same one twice, hides which is meant.
	if other := pick(g, g.memories...); other.typ == v.typ && g.chance(4) {
		v.value = g.choose(g.condition(), v.value, other.value)
	}
	if v.offset == 0 && g.chance(4) {
		shape, strides, offset := []int64{2, 3}, pick(g, []int64{1, 2}, []int64{4, 1}, []int64{3, 1}), g.Int64N(2)
		v = g.derive(v, shape, strides, offset, fmt.Sprintf("memref.reinterpret_cast %s to offset: [%d], sizes: [%s], strides: [%s]", v, offset, list(shape), list(strides)), "to")
	}
	for range g.IntN(4) {
		v = pick(g, g.subview, g.subview, g.regroup, g.transposed, g.relabeled)(v)
	}
	if g.chance(4) {
		unknown := slices.Repeat([]int64{mlir.Dynamic}, len(v.shape))
		strides := mapped(v.strides, func(n int64) int64 {
			if n == 1 {
				return n
			}
			return mlir.Dynamic
		})
		t := mlir.MemRefType(unknown, v.typ.Elem, &mlir.StridedLayout{Strides: strides, Offset: mlir.Dynamic}, v.typ.Space)
		v.value = g.temp(t, "memref.cast %s : %s to %s", v, v.typ, t)
	}
	return v
}

func (g *generator) subview(v view) view {
	var offsets []string
	var sizes, steps, shape, strides []int64
	offset := v.offset
	for dim, whole := range v.shape {
		step := pick[int64](g, 1, 1, 2)
		size := max(g.size((whole+step-1)/step), g.size((whole+step-1)/step))
		starts := whole - (size-1)*step
		if start := g.Int64N(starts); g.chance(3) {
			offsets, offset = append(offsets, g.below(starts).name), mlir.Dynamic
		} else if offsets = append(offsets, fmt.Sprint(start)); offset != mlir.Dynamic {
			offset += start * v.strides[dim]
		}
		sizes, steps = append(sizes, size), append(steps, step)
		if size > 1 || len(shape) == 0 && dim == len(v.shape)-1 {
			shape, strides = append(shape, size), append(strides, step*v.strides[dim])
		}
	}
	return g.derive(v, shape, strides, offset, fmt.Sprintf("memref.subview %s[%s] [%s] [%s]", v, list(offsets), list(sizes), list(steps)), "to")
}

// regroup splits one dimension in two, or joins two.
func (g *generator) regroup(v view) view {
	switch {
	case len(v.shape) == 1 && v.shape[0]%2 == 0:
		shape := pick(g, []int64{2, v.shape[0] / 2}, []int64{v.shape[0] / 2, 2})
		op := fmt.Sprintf("memref.expand_shape %s [[0, 1]] output_shape [%s]", v, list(shape))
		return g.derive(v, shape, []int64{v.strides[0] * shape[1], v.strides[0]}, v.offset, op, "into")
	case len(v.shape) == 2 && v.shape[1] > 1 && v.strides[0] == v.strides[1]*v.shape[1]:
		return g.derive(v, []int64{product(v.shape)}, v.strides[1:], v.offset, fmt.Sprintf("memref.collapse_shape %s [[0, 1]]", v), "into")
	}
	return v
}

func (g *generator) transposed(v view) view {
	if len(v.shape) != 2 {
		return g.regroup(v)
	}
	order := []int{1, 0}
	return g.derive(v, permuted(v.shape, order), permuted(v.strides, order), v.offset, fmt.Sprintf("memref.transpose %s (i, j) -> (j, i)", v), "to")
}

// relabeled returns the same elements through an op that moves none of them.
func (g *generator) relabeled(v view) view {
	switch t := v.typ; {
	case t.Layout == nil && product(v.shape) == memorySize && g.chance(2):
		shape, sizes := []int64{2, memorySize / 2}, mlir.MemRefType([]int64{2}, mlir.Index, nil, nil)
		held := g.temp(sizes, "memref.alloca() : %s", sizes)
		for i, size := range shape {
			g.line("memref.store %s, %s[%s] : %s", g.index(size), held, g.index(int64(i)), sizes)
		}
		to := mlir.MemRefType(shape, t.Elem, nil, t.Space)
		return view{g.temp(to, "memref.reshape %s(%s) : (%s, %s) -> %s", v, held, t, sizes, to), shape, []int64{shape[1], 1}, 0}
	case t.Space == privateSpace:
		to := mlir.MemRefType(t.Shape, t.Elem, t.Layout, nil)
		v.value = g.temp(to, "memref.memory_space_cast %s to %s", typed(v.value), to)
	case g.chance(2):
		v.value = g.temp(t, "memref.assume_alignment %s, 1 : %s", v, t)
	default:
		v.value = g.temp(t, "memref.distinct_objects %s", typed(v.value))
	}
	return v
}
