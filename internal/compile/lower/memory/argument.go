package memory

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/lower/scalars"
	"github.com/vkrun/vkrun/internal/mlir"
)

// Argument declares the buffer and the parameters of a kernel's memref, pointer or matrix argument.
func (l *Lowerer) Argument(arg *mlir.Value) scalars.List {
	switch arg.Type.Kind {
	case mlir.KindPointer:
		return l.pointerArgument(arg)
	case mlir.KindMMAMatrix:
		return l.matrixArgument(arg)
	}
	return l.memrefArgument(arg)
}

func (l *Lowerer) hasBase(arg *mlir.Value) bool {
	return arg.Index < len(l.opts.HasBase) && l.opts.HasBase[arg.Index]
}

// base returns where an argument's data starts in its binding, in scalars, or for a pointer in bytes.
func (l *Lowerer) base(arg *mlir.Value) *core.Value {
	if l.hasBase(arg) {
		return l.DeclareParam(arg, core.Base, 0, l.Index)
	}
	return l.Zero(l.Index)
}

// buffer declares the memory behind an argument, and returns its number.
func (l *Lowerer) buffer(arg *mlir.Value, elem core.Type, bytes int64) *core.Value {
	if space := arg.Type.MemorySpace(); space == mlir.SpaceWorkgroup || space == mlir.SpacePrivate {
		scalars.Refuse(l.Errorf("a host cannot pass %s to a kernel: it is not in global memory", arg.Type).
			Hint("declare it as a workgroup or private attribution, or use gpu.dynamic_shared_memory"))
	}
	if l.hasBase(arg) {
		bytes = 0
	}
	return l.addMemory(&core.Memory{Name: arg.Name, Pos: arg.Pos, Space: core.Buffer, Arg: arg.Index, Elem: elem, Bytes: bytes})
}

func (l *Lowerer) memrefArgument(arg *mlir.Value) scalars.List {
	base := l.base(arg)
	size := func(dim int) *core.Value { return l.DeclareParam(arg, core.Size, dim, l.Index) }
	m := l.layout(arg.Type, size, func(dim int) *core.Value {
		if dim == offsetDim {
			return l.DeclareParam(arg, core.Offset, 0, l.Index)
		}
		return l.DeclareParam(arg, core.Stride, dim, l.Index)
	})
	bytes, _ := l.extent(m)
	m.which, m.base = l.buffer(arg, l.storedElem(m), bytes), base
	return l.value(m)
}

// matrixArgument loads a matrix from a buffer that holds it row by row.
func (l *Lowerer) matrixArgument(arg *mlir.Value) scalars.List {
	t := l.MatrixType(arg.Type)
	which := l.buffer(arg, t.Elem(), arg.Type.NumElements()*int64(t.Bits)/8)
	return l.loadMatrix(t, matrixPlace{which: which, start: l.base(arg), stride: l.IndexConst(int64(t.Cols))})
}

func (l *Lowerer) pointerArgument(arg *mlir.Value) scalars.List {
	return scalars.List{l.buffer(arg, core.Type{}, 0), l.base(arg)}
}
