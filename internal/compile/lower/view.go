package lower

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	register(map[mlir.Code]rule{
		mlir.MemRefCast:                   view((*lowerer).cast),
		mlir.MemRefMemorySpaceCast:        view((*lowerer).cast),
		mlir.MemRefAssumeAlignment:        (*lowerer).assumeAlignment,
		mlir.MemRefReinterpretCast:        view((*lowerer).reinterpretCast),
		mlir.MemRefSubView:                view((*lowerer).subview),
		mlir.MemRefView:                   view((*lowerer).byteView),
		mlir.MemRefReshape:                view((*lowerer).reshape),
		mlir.MemRefExpandShape:            view((*lowerer).expandShape),
		mlir.MemRefCollapseShape:          view((*lowerer).collapseShape),
		mlir.MemRefTranspose:              view((*lowerer).transposeView),
		mlir.VectorTypeCast:               view((*lowerer).typeCast),
		mlir.MemRefExtractStridedMetadata: (*lowerer).extractStridedMetadata,
	})
}

// view makes the rule of an op that describes its first operand's memory anew.
func view(f func(l *lowerer, op *mlir.Op, source memref) memref) rule {
	return func(l *lowerer, op *mlir.Op) {
		m, t := f(l, op, l.memref(op.Operands[0])), op.Result().Type
		if t.Kind == mlir.KindMemRef && len(m.sizes) != t.Rank() {
			refuse(l.errorf("%s makes a %s of a memref of rank %d", op.Name(), t, len(m.sizes)))
		}
		l.set(op, m.value())
	}
}

func (l *lowerer) cast(_ *mlir.Op, source memref) memref { return source }

func (l *lowerer) assumeAlignment(op *mlir.Op) {
	if len(op.Results) > 0 {
		l.set(op, l.get(op.Operands[0]))
	}
}

// window returns the offsets, sizes and strides of a subview or reinterpret_cast.
func (l *lowerer) window(op *mlir.Op) (offsets, sizes, strides []*core.Value) {
	return l.mixed(op, "static_offsets", op.Segment(1)),
		l.mixed(op, "static_sizes", op.Segment(2)),
		l.mixed(op, "static_strides", op.Segment(3))
}

func (l *lowerer) reinterpretCast(op *mlir.Op, m memref) memref {
	offsets, sizes, strides := l.window(op)
	m.offset, m.sizes, m.strides = offsets[0], sizes, strides
	return m
}

func (l *lowerer) subview(op *mlir.Op, source memref) memref {
	offsets, sizes, steps := l.window(op)
	m := source
	m.offset, m.sizes, m.strides = l.Binary(core.Add, source.offset, l.dot(offsets, source.strides)), nil, nil
	shape := op.Result().Type.Shape
	for i, size := range op.IntsAttr("static_sizes") {
		// Where several dimensions of size 1 could be the dropped one, no address depends on which.
		kept, dropped := len(m.sizes), i-len(m.sizes)
		if size == 1 && dropped < len(sizes)-len(shape) && (kept == len(shape) || shape[kept] != 1) {
			continue
		}
		m.sizes, m.strides = append(m.sizes, sizes[i]), append(m.strides, l.multiplySizes(source.strides[i], steps[i]))
	}
	return m
}

// byteView lowers memref.view.
func (l *lowerer) byteView(op *mlir.Op, source memref) memref {
	m := l.layout(op.Result().Type, l.nextOf(op.Operands[2:]), nil)
	m.which = source.which
	m.base = l.bytesToScalars(l.address(source, l.scalars(op.Operands[1:2])), l.storedType(m))
	return m
}

// bytesToScalars converts an aligned position in bytes to one in scalars of a stored type.
func (l *lowerer) bytesToScalars(bytes *core.Value, t core.Type) *core.Value {
	if t.Bits < 8 {
		return l.BinaryInt(core.Mul, bytes, int64(8/t.Bits))
	}
	size := int64(t.Bits / 8)
	if n, ok := signedConst(bytes); ok && n%size != 0 {
		refuse(l.errorf("byte %d is not aligned for %s", n, t).Hint("use a multiple of %d", size))
	}
	if quotient := l.exactQuotient(bytes, size, maxExactDepth); quotient != nil {
		return quotient
	}
	return l.BinaryInt(core.UDiv, bytes, size)
}

// maxExactDepth bounds how far exactQuotient looks into a sum.
const maxExactDepth = 6

// exactQuotient divides a sum of multiples of n term by term, or else returns nil.
// The optimizer could not, as it must allow for products that wrap.
func (l *lowerer) exactQuotient(x *core.Value, n int64, depth int) *core.Value {
	if c, ok := signedConst(x); ok && c%n == 0 {
		return l.Int(x.Type, c/n)
	}
	if n == 1 {
		return x
	}
	op := x.Def
	if depth == 0 || op == nil || op.Code != core.Add && op.Code != core.Mul {
		return nil
	}
	a, b := l.exactQuotient(op.Args[0], n, depth-1), l.exactQuotient(op.Args[1], n, depth-1)
	switch {
	case op.Code == core.Add && a != nil && b != nil:
		return l.Binary(core.Add, a, b)
	case op.Code == core.Mul && b != nil:
		return l.Binary(core.Mul, op.Args[0], b)
	case op.Code == core.Mul && a != nil:
		return l.Binary(core.Mul, a, op.Args[1])
	}
	return nil
}

func (l *lowerer) reshape(op *mlir.Op, m memref) memref {
	shape, t := l.memref(op.Operands[1]), op.Result().Type
	rank, ok := signedConst(shape.sizes[0])
	if !ok || rank < 0 || rank > mlir.MaxRank {
		refuse(l.errorf("the shape of a memref.reshape in a kernel must have a constant length of at most %d", mlir.MaxRank))
	}
	m.sizes = generate(int(rank), func(dim int) *core.Value {
		if dim < t.Rank() && t.Shape[dim] != mlir.Dynamic {
			return l.indexConst(t.Shape[dim])
		}
		return l.Resize(l.loadElement(shape, value{l.indexConst(int64(dim))})[0], l.index, false)
	})
	m.strides = l.rowMajor(m.sizes, l.indexConst(1))
	return m
}

// groups returns how many dimensions each group of a reassociation has.
func groups(op *mlir.Op) []int {
	return mapped(op.ArrayAttr("reassociation"), func(group mlir.Attr) int {
		dims, _ := mlir.Ints(group)
		return len(dims)
	})
}

func (l *lowerer) product(factors []*core.Value) *core.Value {
	result := l.indexConst(1)
	for _, factor := range factors {
		result = l.multiplySizes(result, factor)
	}
	return result
}

func (l *lowerer) expandShape(op *mlir.Op, source memref) memref {
	m, shape, given := source, op.Result().Type.Shape, op.Operands[1:]
	m.sizes = mapped(shape, func(size int64) *core.Value { return l.static(size, nil) })
	if len(given) > 0 {
		m.sizes = l.mixed(op, "static_output_shape", given)
	}
	m.strides = slices.Repeat(value{l.indexConst(1)}, len(shape))
	start := 0
	for dim, n := range groups(op) {
		sizes := m.sizes[start : start+n]
		if open := slices.Index(sizes, nil); open >= 0 {
			// Before output_shape was written out, a group could have one dynamic size.
			sizes[open] = l.indexConst(1)
			if slices.Contains(sizes, nil) {
				refuse(l.errorf("memref.expand_shape needs an output_shape to split a dimension into several dynamic ones"))
			}
			sizes[open] = l.Binary(core.UDiv, source.sizes[dim], l.BinaryInt(core.UMax, l.product(sizes), 1))
		}
		copy(m.strides[start:], l.rowMajor(sizes, source.strides[dim]))
		start += n
	}
	return m
}

func (l *lowerer) collapseShape(op *mlir.Op, source memref) memref {
	m := source
	m.sizes, m.strides = nil, nil
	start := 0
	for _, n := range groups(op) {
		// The stride is that of the last dimension with more than one element.
		stride := source.strides[start]
		for dim := start + 1; dim < start+n; dim++ {
			stride = l.Select(l.BinaryInt(core.Eq, source.sizes[dim], 1), stride, source.strides[dim])
		}
		m.sizes, m.strides = append(m.sizes, l.product(source.sizes[start:start+n])), append(m.strides, stride)
		start += n
	}
	if op.Result().Type.Layout == nil {
		m.strides = l.rowMajor(m.sizes, l.indexConst(1))
	}
	return m
}

func (l *lowerer) transposeView(op *mlir.Op, source memref) memref {
	m, dims := source, op.MapAttr("permutation").Dims()
	m.sizes = mapped(dims, func(dim int) *core.Value { return source.sizes[dim] })
	m.strides = mapped(dims, func(dim int) *core.Value { return source.strides[dim] })
	return m
}

func (l *lowerer) typeCast(op *mlir.Op, source memref) memref {
	m := l.layout(op.Result().Type, nil, nil)
	m.which, m.base = source.which, l.address(source, nil)
	return m
}

func (l *lowerer) extractStridedMetadata(op *mlir.Op) {
	m := l.memref(op.Operands[0])
	results := []value{memref{which: m.which, base: m.base, offset: l.zero(l.index)}.value()}
	for _, x := range slices.Concat(value{m.offset}, m.sizes, m.strides) {
		results = append(results, value{x})
	}
	l.set(op, results...)
}
