package lower

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	register(map[mlir.Code]rule{
		mlir.FuncCall:         func(l *lowerer, op *mlir.Op) { l.set(op, l.call(op, op.Target(), op.Operands)...) },
		mlir.FuncConstant:     (*lowerer).functionConstant,
		mlir.FuncCallIndirect: (*lowerer).callIndirect,
	})
}

// function inlines a function's body and returns its results.
func (l *lowerer) function(fn *mlir.Op, args []value) []value {
	workgroup, private := fn.Attributions()
	for _, v := range workgroup {
		args = append(args, l.attribution(v, core.Workgroup))
	}
	for _, v := range private {
		args = append(args, l.attribution(v, core.Private))
	}
	caller := l.values
	l.values, l.calls = make([]value, fn.NumValues), append(l.calls, fn)
	results := l.region(fn.Regions[0], args, fn.FuncType().Results)
	l.values, l.calls = caller, l.calls[:len(l.calls)-1]
	return results
}

// attribution returns a function's buffer, which all of its calls share.
func (l *lowerer) attribution(v *mlir.Value, space core.Space) value {
	l.Pos = v.Pos
	m := l.layout(v.Type, nil, nil)
	m.which = l.namedMemory(v, func() *core.Memory { return l.newMemory(v.Name, space, m) })
	return m.value()
}

func (l *lowerer) call(op, callee *mlir.Op, args []*mlir.Value) []value {
	l.at(op)
	switch {
	case callee.Body() == nil:
		refuse(l.errorf("@%s is called in a kernel but has no body", callee.SymName()).
			Note(callee.Pos, "it is declared here").
			Hint("define it in the gpu.module; no device library is linked"))
	case slices.Contains(l.calls, callee):
		refuse(l.errorf("@%s is called recursively, which a kernel cannot do", callee.SymName()).
			Hint("rewrite the recursion as a loop"))
	case len(l.calls) > MaxCallDepth:
		refuse(l.errorf("the call of @%s passes the limit of %d calls inside each other", callee.SymName(), MaxCallDepth))
	}
	l.inlined += callee.NumValues
	for range callee.Walk() {
		l.inlined++
	}
	if l.inlined > MaxInlinedOps {
		refuse(l.errorf("inlining @%s takes @%s past the limit of %d inlined ops and values", callee.SymName(), l.Kernel.Name, MaxInlinedOps).
			Hint("every call is inlined; call from a loop, not many times in a row"))
	}
	return l.function(callee, l.getAll(args))
}

// A function as a value is an I32: the ID of its op.

func (l *lowerer) functionConstant(op *mlir.Op) {
	l.setScalars(op, l.Int(core.I32, int64(op.Target().ID)))
}

// callIndirect inlines each function that the callee can be.
func (l *lowerer) callIndirect(op *mlir.Op) {
	callee := l.scalar(op.Operands[0])
	candidates := slices.DeleteFunc(slices.Clone(l.functionValues()), func(fn *mlir.Op) bool {
		return fn.FuncType() != op.Operands[0].Type || callee.IsConst() && !callee.Is(uint64(fn.ID))
	})
	if len(candidates) == 0 {
		refuse(l.errorf("no func.constant gives this call a function to call"))
	}
	number := l.caseNumber(callee, mapped(candidates[1:], func(fn *mlir.Op) *core.Value { return l.Int(core.I32, int64(fn.ID)) }))
	l.set(op, l.search(number, 0, len(candidates), func(i int) []value { return l.call(op, candidates[i], op.Operands[1:]) }, l.branch)...)
}

// functionValues returns the functions that a func.constant names, in the kernel or in what it can call.
func (l *lowerer) functionValues() []*mlir.Op {
	if l.indirect != nil {
		return l.indirect
	}
	visited, named := map[*mlir.Op]bool{l.calls[0]: true}, map[*mlir.Op]bool{}
	for pending := []*mlir.Op{l.calls[0]}; len(pending) > 0; {
		for op := range pop(&pending).Walk() {
			if op.Code != mlir.FuncCall && op.Code != mlir.FuncConstant {
				continue
			}
			fn := op.Target()
			if op.Code == mlir.FuncConstant && !named[fn] {
				named[fn], l.indirect = true, append(l.indirect, fn)
			}
			if !visited[fn] {
				visited[fn], pending = true, append(pending, fn)
			}
		}
	}
	return l.indirect
}

// arguments declares the kernel's buffers and parameters, and returns its arguments.
func (l *lowerer) arguments(kernel *mlir.Op) []value {
	if kernel.Body() == nil {
		refuse(l.errorf("kernel @%s has no body", kernel.SymName()))
	}
	return mapped(kernel.Params(), func(arg *mlir.Value) value {
		l.Pos = arg.Pos
		switch t := arg.Type; t.Kind {
		case mlir.KindMemRef:
			return l.memrefArgument(arg)
		case mlir.KindPointer:
			return l.pointerArgument(arg)
		case mlir.KindMMAMatrix:
			return l.matrixArgument(arg)
		case mlir.KindInt, mlir.KindIndex, mlir.KindFloat, mlir.KindComplex, mlir.KindVector:
			return generate(width(t), func(lane int) *core.Value { return l.param(arg, core.Scalar, lane, l.scalarType(t)) })
		}
		refuse(l.errorf("a kernel cannot take an argument of type %s", arg.Type).Hint("pass a ranked memref"))
		return nil
	})
}

func (l *lowerer) param(arg *mlir.Value, source core.ParamSource, dim int, t core.Type) *core.Value {
	return l.Param(l.Kernel.AddParam(&core.Param{Name: arg.Name, Type: t, Source: source, Arg: arg.Index, Dim: dim}))
}

func (l *lowerer) hasBase(arg *mlir.Value) bool {
	return arg.Index < len(l.opts.HasBase) && l.opts.HasBase[arg.Index]
}

// base returns where an argument's data starts in its binding, in scalars.
func (l *lowerer) base(arg *mlir.Value) *core.Value {
	if l.hasBase(arg) {
		return l.param(arg, core.Base, 0, l.index)
	}
	return l.zero(l.index)
}

// buffer declares the memory behind an argument, and returns its number.
func (l *lowerer) buffer(arg *mlir.Value, elem core.Type, bytes int64) *core.Value {
	if space := arg.Type.MemorySpace(); space == mlir.SpaceWorkgroup || space == mlir.SpacePrivate {
		refuse(l.errorf("a host cannot pass %s to a kernel: it is not in global memory", arg.Type).
			Hint("declare it as a workgroup or private attribution, or use gpu.dynamic_shared_memory"))
	}
	if l.hasBase(arg) {
		bytes = 0
	}
	return l.addMemory(&core.Memory{Name: arg.Name, Pos: arg.Pos, Space: core.Buffer, Arg: arg.Index, Elem: elem, Bytes: bytes})
}

func (l *lowerer) memrefArgument(arg *mlir.Value) value {
	base := l.base(arg)
	size := func(dim int) *core.Value { return l.param(arg, core.Size, dim, l.index) }
	m := l.layout(arg.Type, size, func(dim int) *core.Value {
		if dim == offsetDim {
			return l.param(arg, core.Offset, 0, l.index)
		}
		return l.param(arg, core.Stride, dim, l.index)
	})
	bytes, _ := l.extent(m)
	m.which, m.base = l.buffer(arg, l.storedType(m), bytes), base
	return m.value()
}

// matrixArgument loads a matrix from a buffer that holds it row by row.
func (l *lowerer) matrixArgument(arg *mlir.Value) value {
	t := l.matrixType(arg.Type)
	which := l.buffer(arg, t.Elem(), arg.Type.NumElements()*int64(t.Bits)/8)
	return l.loadMatrix(t, matrixPlace{which: which, start: l.base(arg), stride: l.indexConst(int64(t.Cols))})
}
