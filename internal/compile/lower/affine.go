package lower

import (
	"math/bits"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/lower/control"
	"github.com/vkrun/vkrun/internal/compile/lower/memory"
	"github.com/vkrun/vkrun/internal/compile/lower/scalars"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	register(map[mlir.Code]rule{
		mlir.AffineApply:            extremum(core.SMin), // of its one result
		mlir.AffineMin:              extremum(core.SMin),
		mlir.AffineMax:              extremum(core.SMax),
		mlir.AffineFor:              (*lowerer).affineFor,
		mlir.AffineIf:               (*lowerer).affineIf,
		mlir.AffineParallel:         (*lowerer).affineParallel,
		mlir.AffineLoad:             func(l *lowerer, op *mlir.Op) { l.Set(op, l.memory.LoadElement(l.affineAccess(op, 0))) },
		mlir.AffineStore:            (*lowerer).affineStore,
		mlir.AffineVectorLoad:       (*lowerer).affineVectorLoad,
		mlir.AffineVectorStore:      (*lowerer).affineVectorStore,
		mlir.AffineDelinearizeIndex: (*lowerer).delinearize,
		mlir.AffineLinearizeIndex:   (*lowerer).linearize,
	})
}

// apply returns the results of an op's map.
func (l *lowerer) apply(op *mlir.Op, attr string, operands []*mlir.Value) []*core.Value {
	return l.applyMap(op.MapAttr(attr), l.Scalars(operands))
}

func (l *lowerer) applyMap(m *mlir.AffineMap, inputs []*core.Value) []*core.Value {
	return scalars.Map(m.Results, func(e *mlir.AffineExpr) *core.Value { return l.expr(e, inputs[:m.NumDims], inputs[m.NumDims:]) })
}

func (l *lowerer) expr(e *mlir.AffineExpr, dims, symbols []*core.Value) *core.Value {
	switch e.Kind {
	case mlir.ExprConst:
		return l.IndexConst(e.Value)
	case mlir.ExprDim:
		return dims[e.Value]
	case mlir.ExprSymbol:
		return symbols[e.Value]
	}
	x, y := l.expr(e.LHS, dims, symbols), l.expr(e.RHS, dims, symbols)
	switch e.Kind {
	case mlir.ExprAdd:
		return l.Binary(core.Add, x, y)
	case mlir.ExprMul:
		return l.Binary(core.Mul, x, y)
	case mlir.ExprMod:
		return l.modulo(x, y)
	case mlir.ExprFloorDiv:
		return l.floorDiv(x, y)
	}
	return l.ceilDivSigned(x, y)
}

// powerOfTwo returns the logarithm of a positive constant that is a power of two.
func powerOfTwo(v *core.Value) (int64, bool) {
	n, ok := scalars.SignedConst(v)
	return int64(bits.TrailingZeros64(uint64(n))), ok && n > 0 && n&(n-1) == 0
}

func (l *lowerer) floorDiv(x, y *core.Value) *core.Value {
	if shift, ok := powerOfTwo(y); ok {
		return l.BinaryInt(core.AShr, x, shift)
	}
	return l.floorDivSigned(x, y)
}

// modulo returns the remainder, never negative, of a division by a positive number.
func (l *lowerer) modulo(x, y *core.Value) *core.Value {
	if shift, ok := powerOfTwo(y); ok {
		return l.BinaryInt(core.And, x, 1<<shift-1)
	}
	rest := l.Binary(core.SRem, x, y)
	return l.Select(l.BinaryInt(core.SLt, rest, 0), l.Binary(core.Add, rest, y), rest)
}

func (l *lowerer) fold(code core.Code, values []*core.Value) *core.Value {
	result := values[0]
	for _, v := range values[1:] {
		result = l.Binary(code, result, v)
	}
	return result
}

func extremum(code core.Code) rule {
	return func(l *lowerer, op *mlir.Op) { l.SetScalars(op, l.fold(code, l.apply(op, "map", op.Operands))) }
}

func (l *lowerer) affineSpan(lower, upper []*core.Value, step int64) control.Span {
	return control.Span{Start: l.fold(core.SMax, lower), End: l.fold(core.SMin, upper), Step: l.IndexConst(step), Less: core.SLt}
}

func (l *lowerer) affineFor(op *mlir.Op) {
	lower, upper := l.apply(op, "lowerBoundMap", op.Segment(0)), l.apply(op, "upperBoundMap", op.Segment(1))
	l.control.CountedRegion(op, l.affineSpan(lower, upper, op.IntAttr("step")), op.Segment(2))
}

func (l *lowerer) affineIf(op *mlir.Op) {
	set, _ := op.Attr("condition").(*mlir.IntegerSet)
	inputs, holds := l.Scalars(op.Operands), l.Bool(true)
	for _, constraint := range set.Constraints {
		relation := core.SLe
		if constraint.Equal {
			relation = core.Eq
		}
		x := l.expr(constraint.Expr, inputs[:set.NumDims], inputs[set.NumDims:])
		holds = l.Binary(core.And, holds, l.Binary(relation, l.Zero(l.Index), x))
	}
	l.control.IfOp(op, holds)
}

// affineParallel runs the iterations in order, in the one invocation.
func (l *lowerer) affineParallel(op *mlir.Op) {
	split := op.MapAttr("lowerBoundsMap").NumInputs()
	lower, upper := l.apply(op, "lowerBoundsMap", op.Operands[:split]), l.apply(op, "upperBoundsMap", op.Operands[split:])
	lowerGroups, upperGroups, steps := op.IntsAttr("lowerBoundsGroups"), op.IntsAttr("upperBoundsGroups"), op.IntsAttr("steps")
	spans := scalars.Generate(len(steps), func(dim int) control.Span {
		r := l.affineSpan(lower[:lowerGroups[dim]], upper[:upperGroups[dim]], steps[dim])
		lower, upper = lower[lowerGroups[dim]:], upper[upperGroups[dim]:]
		return r
	})
	kinds, init := make([]core.Code, len(op.Results)), make([]scalars.List, len(op.Results))
	for i, kind := range op.Reductions() {
		t := op.Results[i].Type
		kinds[i] = l.Combiner(kind, l.ScalarType(t))
		init[i] = slices.Repeat(scalars.List{l.emptyReduction(kinds[i], l.ScalarType(t))}, scalars.Width(t))
	}
	l.Set(op, l.control.Nest(spans, init, func(indices []*core.Value, sums []scalars.List) []scalars.List {
		terms := l.control.Body(op.Regions[0], scalars.Map(indices, func(i *core.Value) scalars.List { return scalars.List{i} })...)
		return scalars.Generate(len(sums), func(i int) scalars.List {
			return scalars.Generate(len(sums[i]), func(j int) *core.Value { return l.Combine(kinds[i], 0, sums[i][j], terms[i][j]) })
		})
	})...)
}

// emptyReduction returns the result of a reduction of nothing. A sum of floats starts from +0, as upstream's does.
func (l *lowerer) emptyReduction(kind core.Code, t core.Type) *core.Value {
	if kind == core.Add || kind == core.FAdd || kind == core.Invalid {
		return l.Zero(t)
	}
	return l.Identity(kind, t)
}

// affineAccess returns the memref that is the given operand, and the indices that the op's map makes of the rest.
func (l *lowerer) affineAccess(op *mlir.Op, operand int) (memory.Memref, []*core.Value) {
	return l.memory.Memref(op.Operands[operand]), l.apply(op, "map", op.Operands[operand+1:])
}

func (l *lowerer) affineStore(op *mlir.Op) {
	m, indices := l.affineAccess(op, 1)
	l.memory.StoreElement(m, indices, l.Get(op.Operands[0]))
}

func (l *lowerer) affineVectorLoad(op *mlir.Op) {
	m, indices := l.affineAccess(op, 0)
	l.Set(op, l.memory.LoadVector(m, indices, op.Result().Type))
}

func (l *lowerer) affineVectorStore(op *mlir.Op) {
	m, indices := l.affineAccess(op, 1)
	l.memory.StoreVector(m, indices, op.Operands[0])
}

// innerBasis returns the sizes of all but the first of n dimensions; the basis may give that too.
func (l *lowerer) innerBasis(op *mlir.Op, dynamic []*mlir.Value, n int) []*core.Value {
	basis := l.Mixed(op, "static_basis", dynamic)
	return basis[len(basis)-(n-1):]
}

func (l *lowerer) delinearize(op *mlir.Op) {
	rest, indices := l.Get(op.Operands[0]), make([]scalars.List, len(op.Results))
	for i, size := range slices.Backward(l.innerBasis(op, op.Operands[1:], len(indices))) {
		indices[i+1] = scalars.Map(rest, func(x *core.Value) *core.Value { return l.modulo(x, size) })
		rest = scalars.Map(rest, func(x *core.Value) *core.Value { return l.floorDiv(x, size) })
	}
	indices[0] = rest
	l.Set(op, indices...)
}

func (l *lowerer) linearize(op *mlir.Op) {
	indices := l.GetAll(op.Segment(0))
	result := slices.Clone(indices[0])
	for i, size := range l.innerBasis(op, op.Segment(1), len(indices)) {
		for j, x := range indices[i+1] {
			result[j] = l.Binary(core.Add, l.Binary(core.Mul, result[j], size), x)
		}
	}
	l.Set(op, result)
}
