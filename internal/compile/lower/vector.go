package lower

import (
	"iter"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	register(map[mlir.Code]rule{
		mlir.VectorBroadcast:           (*lowerer).broadcast,
		mlir.VectorExtract:             (*lowerer).extract,
		mlir.VectorInsert:              (*lowerer).insert,
		mlir.VectorFromElements:        (*lowerer).concatenate,
		mlir.VectorShapeCast:           (*lowerer).concatenate,
		mlir.VectorToElements:          (*lowerer).toElements,
		mlir.VectorShuffle:             (*lowerer).shuffleVectors,
		mlir.VectorInterleave:          (*lowerer).interleave,
		mlir.VectorDeinterleave:        (*lowerer).deinterleave,
		mlir.VectorExtractStridedSlice: (*lowerer).extractSlice,
		mlir.VectorInsertStridedSlice:  (*lowerer).insertSlice,
		mlir.VectorBitCast:             (*lowerer).bitcastOp,
		mlir.VectorTranspose:           (*lowerer).transpose,
		mlir.VectorStep:                (*lowerer).step,
		mlir.VectorConstantMask:        func(l *lowerer, op *mlir.Op) { l.mask(op, mapped(op.IntsAttr("mask_dim_sizes"), l.indexConst)) },
		mlir.VectorCreateMask:          func(l *lowerer, op *mlir.Op) { l.mask(op, l.scalars(op.Operands)) },
	})
}

// positions visits the coordinates of a shape in row-major order, each with its
// number. It reuses the slice.
func positions(shape []int64) iter.Seq2[int, []int64] {
	return func(yield func(int, []int64) bool) {
		at := make([]int64, len(shape))
		for i := 0; yield(i, at); i++ {
			dim := len(shape) - 1
			for ; dim >= 0 && at[dim] == shape[dim]-1; dim-- {
				at[dim] = 0
			}
			if dim < 0 {
				return
			}
			at[dim]++
		}
	}
}

// walk says how far one step along each dimension of a shape moves in some vector.
type walk []int64

// walkOf returns the walk of a shape through its own elements.
func walkOf(shape []int64) walk {
	steps, step := make(walk, len(shape)), int64(1)
	for dim, size := range slices.Backward(shape) {
		steps[dim] = step
		step *= size
	}
	return steps
}

// projection returns the walk of a shape of some rank through a vector whose
// dimensions are the given ones of that shape.
func projection(rank int, dims []int, vector []int64) walk {
	steps := make(walk, rank)
	for i, step := range walkOf(vector) {
		if dims[i] >= 0 {
			steps[dims[i]] += step
		}
	}
	return steps
}

// to returns the element at some coordinates, of which the last may be left out.
func (w walk) to(at []int64) int {
	var element int64
	for dim, n := range at {
		element += n * w[dim]
	}
	return int(element)
}

// gatherBy returns the vector of a shape that walking through source meets.
func gatherBy(shape []int64, source value, w walk) value {
	var result value
	for _, at := range positions(shape) {
		result = append(result, source[w.to(at)])
	}
	return result
}

func (l *lowerer) broadcast(op *mlir.Op) {
	from, to := op.Operands[0].Type.Shape, op.Result().Type.Shape
	dims := generate(len(from), func(i int) int {
		if from[i] == 1 {
			return -1
		}
		return len(to) - len(from) + i
	})
	l.set(op, gatherBy(to, l.get(op.Operands[0]), projection(len(to), dims, from)))
}

// part returns the number of the part of a vector that an extract or insert names.
// It is out of range for the position that stands for poison.
func (l *lowerer) part(op *mlir.Op, vector *mlir.Type, dynamic []*mlir.Value) *core.Value {
	position := l.mixed(op, "static_position", dynamic)
	if slices.Contains(position, l.indexConst(-1)) {
		return l.indexConst(-1)
	}
	return l.dot(position, mapped(walkOf(vector.Shape[:len(position)]), l.indexConst))
}

func (l *lowerer) extract(op *mlir.Op) {
	source, n := l.get(op.Operands[0]), width(op.Result().Type)
	part := l.part(op, op.Operands[0].Type, op.Operands[1:])
	if i, ok := part.Const(); ok {
		start := int(min(i, uint64(len(source)/n-1))) * n
		l.set(op, source[start:start+n])
		return
	}
	result := slices.Clone(source[:n])
	for start := n; start < len(source); start += n {
		chosen := l.BinaryInt(core.Eq, part, int64(start/n))
		for i := range result {
			result[i] = l.Select(chosen, source[start+i], result[i])
		}
	}
	l.set(op, result)
}

func (l *lowerer) insert(op *mlir.Op) {
	inserted, result := l.get(op.Operands[0]), slices.Clone(l.get(op.Operands[1]))
	part, n := l.part(op, op.Operands[1].Type, op.Operands[2:]), len(inserted)
	if i, ok := part.Const(); ok {
		copy(result[int(min(i, uint64(len(result)/n)))*n:], inserted)
		l.set(op, result)
		return
	}
	for start := 0; start < len(result); start += n {
		chosen := l.BinaryInt(core.Eq, part, int64(start/n))
		for i, x := range inserted {
			result[start+i] = l.Select(chosen, x, result[start+i])
		}
	}
	l.set(op, result)
}

// concatenate lowers an op whose result is the scalars of its operands, in order.
func (l *lowerer) concatenate(op *mlir.Op) { l.set(op, slices.Concat(l.getAll(op.Operands)...)) }

func (l *lowerer) toElements(op *mlir.Op) { l.setScalars(op, l.get(op.Operands[0])...) }

func (l *lowerer) shuffleVectors(op *mlir.Op) {
	source, mask := slices.Concat(l.getAll(op.Operands)...), op.IntsAttr("mask")
	l.copies += len(source)
	n := width(op.Result().Type) / len(mask)
	var result value
	for _, row := range mask {
		result = append(result, source[int(max(row, 0))*n:][:n]...) // row -1 is poison
	}
	l.set(op, result)
}

func (l *lowerer) interleave(op *mlir.Op) {
	halves := l.getAll(op.Operands)
	l.set(op, generate(2*len(halves[0]), func(i int) *core.Value { return halves[i%2][i/2] }))
}

func (l *lowerer) deinterleave(op *mlir.Op) {
	source := l.get(op.Operands[0])
	l.set(op, generate(2, func(half int) value {
		return generate(len(source)/2, func(i int) *core.Value { return source[2*i+half] })
	})...)
}

// The strides of both slice ops are always 1.

func (l *lowerer) extractSlice(op *mlir.Op) {
	w := walkOf(op.Operands[0].Type.Shape)
	l.set(op, gatherBy(op.Result().Type.Shape, l.get(op.Operands[0])[w.to(op.IntsAttr("offsets")):], w))
}

func (l *lowerer) insertSlice(op *mlir.Op) {
	inserted, shape := l.get(op.Operands[0]), op.Operands[0].Type.Shape
	result, w := slices.Clone(l.get(op.Operands[1])), walkOf(op.Result().Type.Shape)
	corner, inner := w.to(op.IntsAttr("offsets")), w[len(w)-len(shape):]
	for i, at := range positions(shape) {
		result[corner+inner.to(at)] = inserted[i]
	}
	l.set(op, result)
}

func (l *lowerer) transpose(op *mlir.Op) {
	own := walkOf(op.Operands[0].Type.Shape)
	permuted := mapped(op.IntsAttr("permutation"), func(dim int64) int64 { return own[dim] })
	l.set(op, gatherBy(op.Result().Type.Shape, l.get(op.Operands[0]), permuted))
}

func (l *lowerer) step(op *mlir.Op) {
	t := op.Result().Type
	l.set(op, generate(width(t), func(i int) *core.Value { return l.Int(l.scalarType(t), int64(i)) }))
}

// mask makes the vector that is true where each coordinate is less than its bound.
func (l *lowerer) mask(op *mlir.Op, bounds []*core.Value) {
	shape := op.Result().Type.Shape
	result := value{l.Bool(true)}
	for dim, bound := range bounds {
		size := 1 // a vector of rank 0 has one bound too
		if dim < len(shape) {
			size = int(shape[dim])
		}
		result = l.bothOf(result, generate(size, func(i int) *core.Value { return l.Binary(core.SLt, l.indexConst(int64(i)), bound) }))
	}
	l.set(op, result)
}

// bothOf returns the table of each row's condition and each column's, row by row.
func (l *lowerer) bothOf(rows, columns value) value {
	n := len(columns)
	return generate(len(rows)*n, func(i int) *core.Value { return l.Binary(core.And, rows[i/n], columns[i%n]) })
}
