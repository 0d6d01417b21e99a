package mlirfront

import (
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/value"
)

func init() { define(evalReshape, mlir.MemRefReshape, mlir.TensorReshape) }

func evalReshape(t *translator, op *mlir.Op) {
	source, shape := t.anyRank(op.Operands[0]), op.Operands[1]
	length, sizes := t.memref(shape).Sizes[0], t.readShape(shape)
	for _, size := range sizes {
		t.expectPositive("size", size)
	}
	t.expectCount(source.Sizes, sizes)
	m := t.reshaped(source, sizes, t.rowMajor(sizes, t.Constant(1)))
	if shape.Type.HasStaticShape() {
		t.shapedResult(m)
	} else {
		t.result(append(m.Flat(), length)...)
	}
}

// readShape returns the sizes in a list. One of a dynamic length is filled up with 1, to the greatest rank.
func (t *translator) readShape(shape *mlir.Value) (sizes []machine.Reg) {
	load := func(i int64) []machine.Reg { return t.loadElement(shape, []machine.Reg{t.Constant(i)}) }
	if n := shape.Type.Shape[0]; n > mlir.MaxRank {
		t.Refuse("%s makes %d dimensions, and the limit is %d", t.op.Name(), n, mlir.MaxRank)
	} else if n != mlir.Dynamic {
		for i := range n {
			sizes = append(sizes, load(i)...)
		}
		return sizes
	}
	length := t.memref(shape).Sizes[0]
	t.OnHost(func(h machine.Host) error {
		if n := h.Words([]machine.Reg{length})[0]; n > mlir.MaxRank {
			return diag.Errorf(h.Site().Pos, diag.Input, "%s makes %d dimensions, and the limit is %d", h.Site().Name, n, mlir.MaxRank)
		}
		return nil
	})
	for i := range int64(mlir.MaxRank) {
		sizes = append(sizes, t.If(t.compareInts("slt", t.Constant(i), length), []*value.Type{value.Index},
			func() []machine.Reg { return load(i) }, func() []machine.Reg { return []machine.Reg{t.Constant(1)} })...)
	}
	return sizes
}
