package collective

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/legalize/memory"
	"github.com/vkrun/vkrun/internal/target"
)

func isMatrixOp(op *core.Op) bool { return core.MatrixLoad <= op.Code && op.Code <= core.MatrixInsert }

// UsesMatrices reports whether a kernel has matrix ops. After Legalize it has them
// only if they are the hardware's.
func UsesMatrices(k *core.Kernel) bool { return k.Body.Contains(isMatrixOp) }

// legalizeMatrices leaves a kernel's matrix ops to the tensor cores if they can do them
// all, and else emulates them all: the two ways to hold a matrix do not mix.
func (l *legalizer) legalizeMatrices() error {
	k := l.kernel
	if !UsesMatrices(k) {
		return nil
	}
	var s *splitter
	if !l.predicatesAll && (l.size == 0 || l.size == l.hardware && k.Invocations()%l.size == 0) {
		s = l.nativeMatrices()
	}
	(&orderer{kernel: k, stores: s == nil}).order(k.Body, accessSet{})
	if s == nil {
		return l.emulateMatrices()
	}
	s.cut(k, s.pieceOf, s.rewrite)
	return nil
}

// A splitter cuts matrices into blocks of a shape that the hardware has.
type splitter struct {
	pieces
	target *target.Target
	size   int // of a subgroup; 0 if not known
	// The blocks multiply as m×k by k×n, with k by the factors' element type.
	// Matrices stay whole if m is 0.
	m, n int
	k    map[core.Type]int
}

// nativeMatrices returns a splitter that does every matrix op of the kernel with the
// target's largest shape that fits them, or nil if none does.
func (l *legalizer) nativeMatrices() *splitter {
	if !l.target.Has(target.CooperativeMatrixKHR) || l.target.Flavor != target.Vulkan {
		return nil
	}
	var ops []*core.Op
	var factors []core.Type
	l.kernel.Body.Walk(func(op *core.Op) {
		if isMatrixOp(op) {
			ops = append(ops, op)
			if t := matrixOf(op); t.Use != core.UseAccumulator && !slices.Contains(factors, t) {
				factors = append(factors, t)
			}
		}
	})
	shapes := slices.Clone(l.target.Matrices)
	slices.SortStableFunc(shapes, func(x, y target.Matrix) int { return cmp.Or(y.M*y.N-x.M*x.N, y.K-x.K) })
	if len(shapes) == 0 {
		shapes = []target.Matrix{{}}
	}
	facts := core.Analyze(l.kernel)
	for _, shape := range shapes {
		s := &splitter{target: l.target, size: l.size, m: shape.M, n: shape.N, k: map[core.Type]int{}}
		for _, other := range slices.Backward(shapes) {
			s.tryDepth(other, factors)
		}
		if !slices.ContainsFunc(ops, func(op *core.Op) bool { return !s.supports(op, facts) }) {
			return s
		}
	}
	return nil
}

// tryDepth takes a shape's k for its element type, if it divides every factor of that type.
func (s *splitter) tryDepth(shape target.Matrix, factors []core.Type) {
	if shape.M != s.m || shape.N != s.n || shape.K == 0 {
		return
	}
	var elem core.Type
	for _, t := range factors {
		if !isNamed(t, shape.A) {
			continue
		}
		if depth := map[core.MatrixUse]uint16{core.UseA: t.Cols, core.UseB: t.Rows}[t.Use]; int(depth)%shape.K != 0 {
			return
		}
		elem = t.Elem()
	}
	s.k[elem] = shape.K
}

// matrixOf returns the type of the matrix that an op gives, or else takes.
func matrixOf(op *core.Op) core.Type {
	switch op.Code {
	case core.MatrixStore:
		return op.Args[2].Type
	case core.MatrixExtract:
		return op.Args[0].Type
	}
	return op.Result().Type
}

// block returns the type of a matrix's blocks. It has no rows or no columns if
// the target has no shape for the element type.
func (s *splitter) block(t core.Type) core.Type {
	switch k := s.k[t.Elem()]; {
	case s.m == 0:
		return t
	case t.Use == core.UseA:
		return core.Matrix(t, s.m, k, t.Use)
	case t.Use == core.UseB:
		return core.Matrix(t, k, s.n, t.Use)
	}
	return core.Matrix(t, s.m, s.n, t.Use)
}

// grid returns how many rows and columns of blocks a matrix has.
func (s *splitter) grid(t core.Type) (rows, cols int) {
	block := s.block(t)
	return int(t.Rows / block.Rows), int(t.Cols / block.Cols)
}

func (s *splitter) pieceOf(t core.Type) (core.Type, int) {
	rows, cols := s.grid(t)
	return s.block(t), rows * cols
}

func (s *splitter) supports(op *core.Op, facts *core.Facts) bool {
	for _, v := range slices.Concat(op.Args, op.Results) {
		if v.Type.IsMatrix() && !s.supportsType(v.Type) {
			return false
		}
	}
	t := matrixOf(op)
	block := s.block(t)
	switch op.Code {
	case core.MatrixLoad, core.MatrixStore:
		alignment := memory.MatrixAlignment(block, op.Flags)
		elems := alignment / int(t.Bits)
		return (op.Mem.Space == core.Buffer || op.Mem.Space == core.Workgroup) && alignment >= 64 &&
			facts.MultipleOf(op.Args[0], elems) && facts.MultipleOf(op.Args[1], elems)
	case core.MatrixMulAdd:
		a, b := s.block(op.Args[0].Type), s.block(op.Args[1].Type)
		signedA, signedB := op.Flags.Has(core.SignedA), op.Flags.Has(core.SignedB)
		sum := elemName(t, signedA || signedB)
		return a.Cols == b.Rows && s.target.HasMatrix(target.Matrix{
			M: int(a.Rows), N: int(b.Cols), K: int(a.Cols),
			A: elemName(a, signedA), B: elemName(b, signedB), C: sum, Result: sum,
		})
	case core.MatrixMap:
		return !slices.ContainsFunc(op.Args, func(v *core.Value) bool {
			from := s.block(v.Type)
			return from.Use != block.Use || from.Rows != block.Rows || from.Cols != block.Cols
		})
	case core.MatrixExtract, core.MatrixInsert:
		return block == t || s.size != 0
	}
	return true
}

// elementCapabilities holds the element types that matrices can have, and what they need.
var elementCapabilities = map[core.Type]target.Capability{
	core.I8: target.Int8, core.I32: target.Shader, core.F16: target.Float16, core.F32: target.Shader, core.F64: target.Float64,
}

func (s *splitter) supportsType(t core.Type) bool {
	block := s.block(t)
	if c, ok := elementCapabilities[t.Elem()]; !ok || !s.target.Has(c) ||
		block.Rows == 0 || block.Cols == 0 || t.Rows%block.Rows != 0 || t.Cols%block.Cols != 0 {
		return false
	}
	return s.m == 0 || t.Use != core.UseAccumulator || slices.ContainsFunc(s.target.Matrices, func(shape target.Matrix) bool {
		return shape.M == s.m && shape.N == s.n && isNamed(t, shape.C)
	})
}

// elemName spells a matrix's element type as target.Matrix does.
func elemName(t core.Type, signed bool) string {
	switch {
	case t.Kind != core.Integer:
		return t.Elem().String()
	case signed:
		return "s" + strconv.Itoa(int(t.Bits))
	}
	return "u" + strconv.Itoa(int(t.Bits))
}

func isNamed(t core.Type, name string) bool {
	return name == elemName(t, true) || name == elemName(t, false)
}

// rewrite does an op block by block. The blocks of a matrix are held row by row.
func (s *splitter) rewrite(b *core.Builder, op *core.Op) *core.Value {
	t := matrixOf(op)
	block := s.block(t)
	// like adds an op of the same kind.
	like := func(args []*core.Value, results ...core.Type) *core.Op {
		return b.Append(&core.Op{Code: op.Code, Flags: op.Flags, Mem: op.Mem, Args: args}, results...)
	}
	_, cols := s.grid(t)
	address := func(i int) []*core.Value {
		major, minor := i/cols*int(block.Rows), i%cols*int(block.Cols)
		if op.Flags.Has(core.ColumnMajor) {
			major, minor = minor, major
		}
		index, stride := op.Args[0], op.Args[1]
		offset := b.BinaryInt(core.Add, b.BinaryInt(core.Mul, b.Resize(stride, index.Type, false), int64(major)), int64(minor))
		return []*core.Value{b.Binary(core.Add, index, offset), stride}
	}
	switch op.Code {
	case core.MatrixLoad:
		s.fill(op.Result(), func(i int) *core.Value { return like(address(i), block).Result() })
	case core.MatrixStore:
		for i, piece := range s.held[op.Args[2]] {
			like(append(address(i), piece))
		}
	case core.MatrixMulAdd:
		left, right, sums := s.held[op.Args[0]], s.held[op.Args[1]], slices.Clone(s.held[op.Args[2]])
		_, depth := s.grid(op.Args[0].Type)
		for k := range depth {
			for i := range sums {
				sums[i] = like([]*core.Value{left[i/cols*depth+k], right[k*cols+i%cols], sums[i]}, block).Result()
			}
		}
		s.held[op.Result()] = sums
	case core.MatrixSplat:
		splat := like(op.Args, block).Result()
		s.fill(op.Result(), func(int) *core.Value { return splat })
	case core.MatrixMap:
		s.fill(op.Result(), func(i int) *core.Value {
			each := b.NewBlock(core.Types(op.Blocks[0].Args)...)
			b.Fill(each, func() []*core.Value { return b.Inline(op.Blocks[0], each.Args, &s.copies) })
			mapped := like(s.at(op.Args, i), block)
			mapped.Blocks = []*core.Block{each}
			return mapped.Result()
		})
	case core.MatrixExtract:
		var v *core.Value
		s.byPosition(b, op, func(_ int, chosen *core.Value, args []*core.Value) {
			element := like(args, t.Elem()).Result()
			v = b.Select(chosen, element, cmp.Or(v, element))
		})
		return cmp.Or(v, b.Kernel.Const(t.Elem(), 0))
	case core.MatrixInsert:
		held := slices.Clone(s.held[op.Args[0]])
		s.byPosition(b, op, func(i int, chosen *core.Value, args []*core.Value) {
			held[i] = b.Select(chosen, like(append(args, op.Args[2]), block).Result(), held[i])
		})
		s.held[op.Result()] = held
	}
	return nil
}

// byPosition visits each block that the position of a MatrixExtract or MatrixInsert may
// lie in. It passes the condition that it does, the block, and the position within the block.
func (s *splitter) byPosition(b *core.Builder, op *core.Op, visit func(i int, chosen *core.Value, args []*core.Value)) {
	held, position := s.held[op.Args[0]], op.Args[1]
	which := b.Int(core.I32, 0)
	if len(held) > 1 {
		each := int64(int(held[0].Type.Rows) * int(held[0].Type.Cols) / s.size)
		which, position = b.BinaryInt(core.UDiv, position, each), b.BinaryInt(core.URem, position, each)
	}
	for i, piece := range held {
		if chosen := b.BinaryInt(core.Eq, which, int64(i)); !chosen.Is(0) {
			visit(i, chosen, []*core.Value{piece, position})
		}
	}
}
