package mlirfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
)

// A memref, a tensor and a pointer are each a machine.Ref. An unranked
// one has every dimension that it could, and then its rank.

// memref returns the registers of a value, with constants for the strides that its type fixes.
func (t *translator) memref(v *mlir.Value) machine.Ref {
	m := machine.RefOf(t.bound[v.ID])
	if v.Type.Kind == mlir.KindMemRef {
		strides, _ := v.Type.Strides()
		for i, stride := range strides {
			if stride != mlir.Dynamic {
				m.Strides[i] = t.Constant(stride)
			}
		}
	}
	return m
}

func (t *translator) constantList(values []int64) []machine.Reg {
	ids := make([]machine.Reg, len(values))
	for i, n := range values {
		ids[i] = t.Constant(n)
	}
	return ids
}

// reshaped returns m with other dimensions, all of whose indices may be used.
func (t *translator) reshaped(m machine.Ref, sizes, strides []machine.Reg) machine.Ref {
	m.Sizes, m.Strides, m.Highs = sizes, strides, slices.Clone(sizes)
	m.Lows = slices.Repeat([]machine.Reg{t.Constant(0)}, len(sizes))
	return m
}

// rowMajor returns the strides of dense dimensions whose last has the given stride.
func (t *translator) rowMajor(sizes []machine.Reg, stride machine.Reg) []machine.Reg {
	strides := make([]machine.Reg, len(sizes))
	for i := len(sizes) - 1; i >= 0; i-- {
		if strides[i] = stride; i > 0 {
			stride = t.mul(stride, sizes[i])
		}
	}
	return strides
}

// wholeMemref returns the row-major memref that starts where a memory does.
func (t *translator) wholeMemref(mem machine.Reg, sizes []machine.Reg) machine.Ref {
	zero := t.Constant(0)
	return t.reshaped(machine.Ref{Mem: mem, Base: zero, Offset: zero}, sizes, t.rowMajor(sizes, t.Constant(1)))
}

// linear returns the offset of an element.
func (t *translator) linear(m machine.Ref, indices []machine.Reg) machine.Reg {
	offset := m.Offset
	for i, index := range indices {
		offset = t.add(offset, t.mul(index, m.Strides[i]))
	}
	return offset
}

// sizesOf returns the sizes of a type, given those that it leaves dynamic.
func (t *translator) sizesOf(typ *mlir.Type, dynamic []*mlir.Value) []machine.Reg {
	sizes := t.constantList(typ.Shape)
	for i, n := range typ.Shape {
		if n == mlir.Dynamic {
			sizes[i], dynamic = t.regsOf(dynamic[0])[0], dynamic[1:]
		}
	}
	return sizes
}

// viewOps make a memref from their first operand, and touch no memory through it.
var viewOps = map[mlir.Code]func(t *translator, op *mlir.Op, m machine.Ref) machine.Ref{
	mlir.MemRefSubView:       subView,
	mlir.MemRefExpandShape:   expandShape,
	mlir.MemRefCollapseShape: collapseShape,
	mlir.LLVMGetElementPtr:   elementPointer,
	mlir.MemRefReinterpretCast: func(t *translator, op *mlir.Op, m machine.Ref) machine.Ref {
		m.Offset = t.mixed(op.MixedAttr("static_offsets", op.Segment(1)))[0]
		m = t.reshaped(m, t.mixed(op.MixedAttr("static_sizes", op.Segment(2))), t.mixed(op.MixedAttr("static_strides", op.Segment(3))))
		t.expectType(m, op.Result().Type)
		return m
	},
	mlir.MemRefView: func(t *translator, op *mlir.Op, m machine.Ref) machine.Ref {
		view := t.wholeMemref(m.Mem, t.sizesOf(op.Result().Type, op.Operands[2:]))
		view.Base = t.add(t.add(m.Base, m.Offset), t.scalarOperand(1))
		return view
	},
	mlir.VectorTypeCast: func(t *translator, op *mlir.Op, m machine.Ref) machine.Ref {
		view := t.wholeMemref(m.Mem, t.constantList(op.Result().Type.Shape))
		view.Base = t.add(m.Base, t.mul(m.Offset, t.Constant(int64(elemSize(op.Operands[0].Type.Elem)))))
		return view
	},
	mlir.MemRefTranspose: func(_ *translator, op *mlir.Op, m machine.Ref) machine.Ref {
		order := op.MapAttr("permutation").Dims()
		m.Sizes, m.Strides, m.Lows, m.Highs = pick(m.Sizes, order), pick(m.Strides, order), pick(m.Lows, order), pick(m.Highs, order)
		return m
	},
}

func init() {
	for code, view := range viewOps {
		define(func(t *translator, op *mlir.Op) { t.memrefResult(view(t, op, t.memref(op.Operands[0]))) }, code)
	}
	define(func(t *translator, _ *mlir.Op) { t.result(t.operand(0)...) }, mlir.MemRefMemorySpaceCast, mlir.LLVMAddrSpaceCast)
	define(evalAssumeAlignment, mlir.MemRefAssumeAlignment)
	define(evalDistinctObjects, mlir.MemRefDistinctObjects)
	define(evalMemRefCast, mlir.MemRefCast)
	define(func(t *translator, _ *mlir.Op) { t.result(t.rank(t.op.Operands[0])) }, mlir.MemRefRank)
	define(evalDim, mlir.MemRefDim)
	define(func(t *translator, op *mlir.Op) {
		m := t.memref(op.Operands[0])
		t.result(slices.Concat([]machine.Reg{m.Mem, m.Base, t.Constant(0), m.Offset}, m.Sizes, m.Strides)...)
	}, mlir.MemRefExtractStridedMetadata)
	define(func(t *translator, op *mlir.Op) {
		at, to := t.pointee(op.Operands[0], op.Result().Type), t.tempsFor(op.Result().Type)
		t.expectAligned(op, at)
		t.Transfer(machine.Load, at, to)
		t.result(to...)
	}, mlir.LLVMLoad)
	define(func(t *translator, op *mlir.Op) {
		at := t.pointee(op.Operands[1], op.Operands[0].Type)
		t.expectAligned(op, at)
		t.Transfer(machine.Store, at, t.operand(0))
	}, mlir.LLVMStore)
}

func pick[T any](items []T, order []int) []T {
	picked := make([]T, len(order))
	for i, j := range order {
		picked[i] = items[j]
	}
	return picked
}

// memrefResult binds the result of the current op.
func (t *translator) memrefResult(m machine.Ref) { t.result(t.flatten(m, t.op.Result().Type)...) }

// flatten returns the registers of m as a value of the given type.
func (t *translator) flatten(m machine.Ref, typ *mlir.Type) []machine.Reg {
	if !typ.IsUnranked() {
		return m.Flat()
	}
	rank := len(m.Sizes)
	padding := t.constantList(make([]int64, mlir.MaxRank-rank))
	m.Sizes, m.Strides = slices.Concat(m.Sizes, padding), slices.Concat(m.Strides, padding)
	m.Lows, m.Highs = slices.Concat(m.Lows, padding), slices.Concat(m.Highs, padding)
	return append(m.Flat(), t.Constant(int64(rank)))
}

func (t *translator) rank(v *mlir.Value) machine.Reg {
	if ids := t.bound[v.ID]; v.Type.IsUnranked() {
		return ids[len(ids)-1]
	}
	return t.Constant(int64(v.Type.Rank()))
}

func evalMemRefCast(t *translator, op *mlir.Op) {
	m, typ := t.memref(op.Operands[0]), op.Result().Type
	if typ.Kind == mlir.KindMemRef {
		n := typ.Rank()
		t.expect("a rank", t.rank(op.Operands[0]), int64(n))
		m.Sizes, m.Strides, m.Lows, m.Highs = m.Sizes[:n], m.Strides[:n], m.Lows[:n], m.Highs[:n]
		t.expectType(m, typ)
	}
	t.memrefResult(m)
}

func evalDim(t *translator, op *mlir.Op) {
	if v := op.Operands[0]; v.Type.IsUnranked() {
		t.expectDimension(t.scalarOperand(1), t.rank(v))
	}
	t.result(t.Lookup(t.memref(op.Operands[0]).Sizes, t.scalarOperand(1), "asks for a dimension that "+valueName(op.Operands[0])+" lacks"))
}

func subView(t *translator, op *mlir.Op, m machine.Ref) machine.Ref {
	offsets := t.mixed(op.MixedAttr("static_offsets", op.Segment(1)))
	sizes := t.mixed(op.MixedAttr("static_sizes", op.Segment(2)))
	steps := t.mixed(op.MixedAttr("static_strides", op.Segment(3)))
	view := machine.Ref{Mem: m.Mem, Base: m.Base, Offset: t.linear(m, offsets)}
	shape, zero := op.Result().Type.Shape, t.Constant(0)
	inside := t.Constant(-1) // whether the dropped dimensions lie within the source
	for i, size := range op.IntsAttr("static_sizes") {
		low, high := zero, sizes[i]
		if step, ok := t.Known(steps[i]); ok && step > 0 {
			within := func(bound machine.Reg) machine.Reg {
				if bound = t.Int(machine.SubI, 64, bound, offsets[i]); step > 1 {
					bound = t.Int(machine.CeilDivS, 64, bound, steps[i])
				}
				return bound
			}
			low, high = t.Int(machine.MaxS, 64, low, within(m.Lows[i])), t.Int(machine.MinS, 64, high, within(m.Highs[i]))
		}
		if kept := len(view.Sizes); size == 1 && len(sizes)-i > len(shape)-kept && (kept == len(shape) || shape[kept] != 1) {
			inside = t.both(inside, t.compareInts("slt", low, high))
			continue
		}
		view.Sizes, view.Strides = append(view.Sizes, sizes[i]), append(view.Strides, t.mul(m.Strides[i], steps[i]))
		view.Lows, view.Highs = append(view.Lows, low), append(view.Highs, high)
	}
	if len(view.Highs) > 0 {
		view.Highs[0] = t.Select(nil, inside, view.Highs[0], zero)
	}
	return view
}

// reassociation returns the groups of dimensions of a reshape.
func reassociation(op *mlir.Op) [][]int64 {
	var groups [][]int64
	for _, a := range op.ArrayAttr("reassociation") {
		group, _ := mlir.Ints(a)
		groups = append(groups, group)
	}
	return groups
}

func expandShape(t *translator, op *mlir.Op, m machine.Ref) machine.Ref {
	sizes := t.mixed(op.MixedAttr("static_output_shape", op.Operands[1:]))
	strides := t.rowMajor(sizes, t.Constant(1)) // these stand if the source has rank 0
	for i, group := range reassociation(op) {
		t.expectCount(m.Sizes[i:i+1], sizes[group[0]:][:len(group)])
		copy(strides[group[0]:], t.rowMajor(sizes[group[0]:][:len(group)], m.Strides[i]))
	}
	return t.reshaped(m, sizes, strides)
}

func collapseShape(t *translator, op *mlir.Op, m machine.Ref) machine.Ref {
	var sizes, strides []machine.Reg
	one := t.Constant(1)
	for _, group := range reassociation(op) {
		t.expectContiguous(m.Sizes[group[0]:][:len(group)], m.Strides[group[0]:][:len(group)])
		size, stride := one, m.Strides[group[0]]
		for _, dim := range group {
			// The stride of a dimension of size 1 means nothing.
			size, stride = t.mul(size, m.Sizes[dim]), t.Select(nil, t.compareInts("eq", m.Sizes[dim], one), stride, m.Strides[dim])
		}
		sizes, strides = append(sizes, size), append(strides, stride)
	}
	return t.reshaped(m, sizes, strides)
}

// elementPointer is llvm.getelementptr.
func elementPointer(t *translator, op *mlir.Op, m machine.Ref) machine.Ref {
	typ := op.TypeAttr("elem_type")
	for _, index := range t.mixed(op.GEPIndices()) {
		m.Base = t.add(m.Base, t.mul(index, t.Constant(int64(elemSize(typ)))))
		typ = typ.Elem
	}
	return m
}
