package mlirfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	define(func(t *translator, op *mlir.Op) { t.memrefResult(t.emptyResult(op.Operands)) }, mlir.TensorEmpty)
	define(func(t *translator, op *mlir.Op) {
		result := t.emptyResult(op.Operands[1:])
		t.fill(op.Result(), result, t.operand(0)...)
		t.memrefResult(result)
	}, mlir.TensorSplat)
	define(func(t *translator, op *mlir.Op) {
		t.memrefResult(t.tabulate(t.emptyResult(op.Operands), t.yieldedElement))
	}, mlir.TensorGenerate)
	define(evalFromElements, mlir.TensorFromElements)
	define(func(t *translator, op *mlir.Op) {
		t.storeToTensor(op.Operands[1], func() {
			t.Transfer(machine.Store, t.element(op.Operands[1], t.regsOf(op.Operands[2:]...)), t.operand(0))
		})
	}, mlir.TensorInsert)
	define(evalDim, mlir.TensorDim)
	define(func(t *translator, op *mlir.Op) { t.result(t.rank(op.Operands[0])) }, mlir.TensorRank)
	define(func(t *translator, op *mlir.Op) { t.resultLike(op.Operands[0], t.memref(op.Operands[0])) }, mlir.TensorCast)
	define(func(t *translator, op *mlir.Op) {
		t.mapElements(func(elements [][]machine.Reg) []machine.Reg {
			return t.Bitcast(elements[0], scalarOf(op.Operands[0].Type), scalarOf(op.Result().Type))
		})
	}, mlir.TensorBitcast)
	define(func(t *translator, op *mlir.Op) { t.shapedResult(expandShape(t, op, t.memref(op.Operands[0]))) }, mlir.TensorExpandShape)
	define(func(t *translator, op *mlir.Op) { t.shapedResult(collapseShape(t, op, t.memref(op.Operands[0]))) }, mlir.TensorCollapseShape)
	define(func(t *translator, op *mlir.Op) {
		slice := t.slice(op.Operands[0], t.memref(op.Operands[0]), op.Result().Type)
		result := t.newTensor(op.Result(), slice.Sizes)
		t.copyView(result, slice)
		t.shapedResult(result)
	}, mlir.TensorExtractSlice)
	define(func(t *translator, op *mlir.Op) {
		result := t.writable(op.Result(), 1)
		t.insertSlice(result)
		t.memrefResult(result)
	}, mlir.TensorInsertSlice)
	define(evalPad, mlir.TensorPad)
	define(evalConcat, mlir.TensorConcat)
	define(evalTensorGather, mlir.TensorGather)
	define(evalTensorScatter, mlir.TensorScatter)
}

// emptyResult allocates the current op's result, given the sizes that its type leaves dynamic.
func (t *translator) emptyResult(dynamic []*mlir.Value) machine.Ref {
	return t.newTensor(t.op.Result(), t.sizesOf(t.op.Result().Type, dynamic))
}

// yieldedElement translates the region of tensor.generate or tensor.pad.
func (t *translator) yieldedElement(indices []machine.Reg) []machine.Reg {
	return t.region(t.op.Regions[0], indices, []*mlir.Type{t.op.Result().Type.Elem})
}

func evalFromElements(t *translator, op *mlir.Op) {
	result, elements := t.emptyResult(nil), op.Operands
	if len(elements) > 0 {
		for at := range positions(op.Result().Type.Shape) {
			t.Transfer(machine.Store, elementOf(op.Result(), result, t.constantList(at)), t.regsOf(elements[0]))
			elements = elements[1:]
		}
	}
	t.memrefResult(result)
}

// window returns a part of m, which stands for a value, and emits the check that it lies within m.
func (t *translator) window(v *mlir.Value, m machine.Ref, offsets, sizes, steps []machine.Reg) machine.Ref {
	ids, name := slices.Concat(m.Sizes, offsets, sizes, steps), valueName(v)
	t.OnHost(func(h machine.Host) error {
		n, rank := h.Words(ids), len(sizes)
		for dim, whole := range n[:rank] {
			first, size, step := n[rank+dim], n[2*rank+dim], n[3*rank+dim]
			last := float64(first) + float64(float64(size-1)*float64(step))
			switch {
			case size < 0:
				h.Fault(diag.UndefinedBehavior, "is given a negative size")
			case size > 0 && (min(float64(first), last) < 0 || max(float64(first), last) >= float64(whole)):
				h.Fault(diag.OutOfBounds, "slices %s out of bounds: indices %d to %.0f are outside dimension %d of size %d", name, first, last, dim, whole)
			}
		}
		return nil
	})
	strides := make([]machine.Reg, len(steps))
	for i, step := range steps {
		strides[i] = t.mul(m.Strides[i], step)
	}
	m.Offset = t.linear(m, offsets)
	return t.reshaped(m, sizes, strides)
}

// block is window with steps of 1.
func (t *translator) block(v *mlir.Value, m machine.Ref, offsets, sizes []machine.Reg) machine.Ref {
	return t.window(v, m, offsets, sizes, slices.Repeat([]machine.Reg{t.Constant(1)}, len(sizes)))
}

// slice returns the window that the current op names, with only the dimensions that a type keeps.
func (t *translator) slice(v *mlir.Value, m machine.Ref, typ *mlir.Type) machine.Ref {
	list := func(name string) []machine.Reg { return t.mixed(t.op.MixedAttr("static_"+name, t.op.Group(name))) }
	m = t.window(v, m, list("offsets"), list("sizes"), list("strides"))
	kept, _ := mlir.KeptDims(t.op.IntsAttr("static_sizes"), typ.Shape)
	return t.reshaped(m, pick(m.Sizes, kept), pick(m.Strides, kept))
}

// insertSlice copies the current op's source to its slice of m.
func (t *translator) insertSlice(m machine.Ref) {
	source := t.op.Operands[0]
	t.copyView(t.slice(t.op.Operands[1], m, source.Type), t.memref(source))
}

// forallOnTensors translates an scf.forall with shared_outs. Each iteration sees those as they were before the loop.
func (t *translator) forallOnTensors(op *mlir.Op) {
	shared, body := op.Group("outputs"), op.Body()
	t.hold(t.tensorMems(shared...)...)
	results := make([]machine.Ref, len(shared))
	for i := range shared {
		results[i] = t.writable(op.Results[i], len(op.Operands)-len(shared)+i)
	}
	t.parallelLoop(t.parallelSpans(op), nil, func(counters []machine.Reg) {
		t.region(op.Regions[0], slices.Concat(counters, t.regsOf(shared...)), nil)
		for _, insert := range body.Terminator().Body().Ops {
			t.at(insert)
			t.insertSlice(results[insert.Operands[1].Index-len(counters)])
		}
		t.at(op)
	})
	for i, m := range results {
		t.bind(op.Results[i:i+1], m.Flat()...)
	}
}

func evalPad(t *translator, op *mlir.Op) {
	source := t.memref(op.Operands[0])
	low, high := t.mixed(op.MixedAttr("static_low", op.Group("low"))), t.mixed(op.MixedAttr("static_high", op.Group("high")))
	sizes := make([]machine.Reg, len(low))
	for i, size := range source.Sizes {
		sizes[i] = t.add(size, t.add(low[i], high[i]))
	}
	result := t.newTensor(op.Result(), sizes)
	middle, elem := t.block(op.Result(), result, low, source.Sizes), op.Result().Type.Elem
	t.tabulate(result, func(indices []machine.Reg) []machine.Reg {
		inside := t.Constant(-1)
		for i, index := range indices {
			inside = t.both(inside, t.compareInts("ult", t.Int(machine.SubI, 64, index, low[i]), source.Sizes[i]))
		}
		zeros := func() []machine.Reg { return t.constantList(make([]int64, scalarCount(elem))) }
		return t.If(inside, t.scalarTypes([]*mlir.Value{{Type: elem}}), zeros, func() []machine.Reg { return t.yieldedElement(indices) })
	})
	t.copyView(middle, source)
	t.shapedResult(result)
}

func evalConcat(t *translator, op *mlir.Op) {
	dim, sizes := op.IntAttr("dim"), t.memref(op.Operands[0]).Sizes
	for _, v := range op.Operands[1:] {
		sizes[dim] = t.add(sizes[dim], t.memref(v).Sizes[dim])
	}
	result, offsets := t.newTensor(op.Result(), sizes), t.constantList(make([]int64, len(sizes)))
	for _, v := range op.Operands {
		part, room := t.memref(v), slices.Clone(sizes)
		room[dim] = part.Sizes[dim]
		t.copyView(t.block(op.Result(), result, offsets, room), part)
		offsets[dim] = t.add(offsets[dim], part.Sizes[dim])
	}
	t.shapedResult(result)
}

// gatheredSizes returns the sizes of the slices that the current gather or scatter moves.
func (t *translator) gatheredSizes(parts, whole *mlir.Value, dims []int64) []machine.Reg {
	sizes := t.memref(t.op.Operand("indices")).Sizes
	sizes = sizes[:len(sizes)-1]
	keepsOnes := parts.Type.Rank() == len(sizes)+whole.Type.Rank()
	for dim, size := range t.memref(whole).Sizes {
		if !slices.Contains(dims, int64(dim)) {
			sizes = append(sizes, size)
		} else if keepsOnes {
			sizes = append(sizes, t.Constant(1))
		}
	}
	return sizes
}

// gatheredIndices returns where in the whole an element of those slices lies.
func (t *translator) gatheredIndices(at []machine.Reg, whole *mlir.Value, dims []int64) (indices []machine.Reg) {
	lists := t.op.Operand("indices")
	list, rest := at[:lists.Type.Rank()-1], at[lists.Type.Rank()-1:]
	keepsOnes := len(rest) == whole.Type.Rank()
	for dim := range whole.Type.Rank() {
		k := slices.Index(dims, int64(dim))
		if k < 0 {
			indices = append(indices, rest[0])
		} else {
			indices = append(indices, t.loadElement(lists, append(slices.Clone(list), t.Constant(int64(k))))...)
		}
		if k < 0 || keepsOnes {
			rest = rest[1:]
		}
	}
	return indices
}

func evalTensorGather(t *translator, op *mlir.Op) {
	source, dims := op.Operands[0], op.IntsAttr("gather_dims")
	t.memrefResult(t.tabulate(t.newTensor(op.Result(), t.gatheredSizes(op.Result(), source, dims)), func(at []machine.Reg) []machine.Reg {
		return t.loadElement(source, t.gatheredIndices(at, source, dims))
	}))
}

// evalTensorScatter keeps a flag for each element of the result, to hold the op to its promise that the indices are unique.
func evalTensorScatter(t *translator, op *mlir.Op) {
	source, dest, dims := op.Operands[0], op.Operands[1], op.IntsAttr("scatter_dims")
	sizes, result := t.gatheredSizes(source, dest, dims), t.writable(op.Result(), 1)
	t.expectSameSizes(t.memref(source).Sizes, sizes)
	flags := &mlir.Value{Name: dest.Name, Type: dest.Type.WithScalar(mlir.I1), Pos: op.Pos}
	written := t.newTensor(flags, result.Sizes)
	t.fill(flags, written, t.Constant(0))
	t.Nest(machine.Nest{Sizes: sizes, Indexed: true, Serial: true}, func(at []machine.Reg, _ [][]machine.Reg) []machine.Yield {
		indices, seen := t.gatheredIndices(at, dest, dims), t.Temps(1)
		t.Transfer(machine.Store, elementOf(dest, result, indices), t.loadElement(source, at))
		t.Transfer(machine.Load, elementOf(flags, written, indices), seen)
		t.expectUnique(seen[0], indices)
		t.Transfer(machine.Store, elementOf(flags, written, indices), []machine.Reg{t.Constant(-1)})
		return nil
	})
	t.memrefResult(result)
}
