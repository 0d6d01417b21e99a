package collective

import (
	"maps"
	"slices"
	"strconv"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/legalize/memory"
	"github.com/vkrun/vkrun/internal/target"
)

func isMatrixOp(op *core.Op) bool { return core.MatrixLoad <= op.Code && op.Code <= core.MatrixInsert }

// legalizeMatrices leaves a kernel's matrix ops to the hardware if it can do them
// all, and else emulates them all: the two ways to hold a matrix do not mix.
func (l *legalizer) legalizeMatrices() error {
	k := l.kernel
	if !contains(k.Body, isMatrixOp) {
		return nil
	}
	native := l.size == 0 || l.size == l.hardware && k.Invocations()%l.size == 0 && l.nativeMatrices()
	(&orderer{kernel: k, stores: !native}).order(k.Body, accessSet{})
	if native {
		return nil
	}
	return l.emulateMatrices()
}

// nativeMatrices reports whether the target has every matrix op of the kernel.
func (l *legalizer) nativeMatrices() bool {
	facts := core.Analyze(l.kernel)
	return !contains(l.kernel.Body, func(op *core.Op) bool { return isMatrixOp(op) && !l.hasMatrixOp(op, facts) })
}

func (l *legalizer) hasMatrixOp(op *core.Op, facts *core.Facts) bool {
	if !l.target.Has(target.CooperativeMatrixKHR) || l.target.Flavor != target.Vulkan {
		return false
	}
	var matrix core.Type
	for _, v := range slices.Concat(op.Args, op.Results) {
		if matrix = v.Type; matrix.IsMatrix() && !l.hasMatrixType(matrix) {
			return false
		}
	}
	switch op.Code {
	case core.MatrixLoad, core.MatrixStore:
		elems := memory.MatrixAlignment(op) / int(matrix.Bits)
		return (op.Mem.Space == core.Buffer || op.Mem.Space == core.Workgroup) && memory.MatrixAlignment(op) >= 64 &&
			facts.MultipleOf(op.Args[0], elems) && facts.MultipleOf(op.Args[1], elems)
	case core.MatrixMulAdd:
		a, b := op.Args[0].Type, op.Args[1].Type
		signedA, signedB := op.Flags.Has(core.SignedA), op.Flags.Has(core.SignedB)
		sum := elemName(matrix, signedA || signedB)
		return l.target.HasMatrix(target.Matrix{
			M: int(a.Rows), N: int(b.Cols), K: int(a.Cols),
			A: elemName(a, signedA), B: elemName(b, signedB), C: sum, Result: sum,
		})
	}
	return true
}

func (l *legalizer) hasMatrixType(t core.Type) bool {
	needs := map[core.Type]target.Capability{
		core.I8: target.Int8, core.I32: target.Shader, core.F16: target.Float16, core.F32: target.Shader, core.F64: target.Float64,
	}
	if c, ok := needs[t.Elem()]; !ok || !l.target.Has(c) {
		return false
	}
	return len(l.target.Matrices) == 0 || slices.ContainsFunc(l.target.Matrices, func(m target.Matrix) bool {
		rows, cols, elem := m.M, m.N, m.C
		switch t.Use {
		case core.UseA:
			cols, elem = m.K, m.A
		case core.UseB:
			rows, elem = m.K, m.B
		}
		return rows == int(t.Rows) && cols == int(t.Cols) && (elem == elemName(t, true) || elem == elemName(t, false))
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

// An orderer puts subgroup barriers between matrix accesses that may conflict. To
// MLIR the subgroup makes such an access as one; in fact each lane makes a part.
type orderer struct {
	kernel *core.Kernel
	// stores says to order two stores as well. Hardware runs a subgroup's in order.
	stores bool
}

// accessSet holds the matrix accesses that may have been made since the last barrier.
type accessSet map[matrixAccess]bool

type matrixAccess struct {
	mem    *core.Memory
	writes bool
}

func (o *orderer) order(block *core.Block, pending accessSet) {
	ops := block.Ops
	block.Ops = make([]*core.Op, 0, len(ops))
	for _, op := range ops {
		switch op.Code {
		case core.Barrier:
			clear(pending)
		case core.MatrixLoad, core.MatrixStore:
			access := matrixAccess{op.Mem, op.Code == core.MatrixStore}
			if o.conflicts(access, pending) {
				barrier(&core.Builder{Kernel: o.kernel, Block: block, Pos: op.Pos, Origin: op.Origin}, core.SubgroupBarrier)
				clear(pending)
			}
			pending[access] = true
		case core.If:
			otherwise := maps.Clone(pending)
			o.order(op.Blocks[0], pending)
			o.order(op.Blocks[1], otherwise)
			maps.Copy(pending, otherwise)
		case core.Loop:
			trailingAccesses(op.Blocks[1], pending)
			trailingAccesses(op.Blocks[0], pending)
			o.order(op.Blocks[0], pending)
			o.order(op.Blocks[1], maps.Clone(pending))
		}
		block.Ops = append(block.Ops, op)
	}
}

func (o *orderer) conflicts(access matrixAccess, pending accessSet) bool {
	for earlier := range pending {
		if earlier.mem.Overlaps(access.mem) && (earlier.writes != access.writes || access.writes && o.stores) {
			return true
		}
	}
	return false
}

// trailingAccesses adds the matrix accesses that follow a block's last barrier.
func trailingAccesses(block *core.Block, set accessSet) {
	for _, op := range slices.Backward(block.Ops) {
		switch op.Code {
		case core.Barrier:
			return
		case core.MatrixLoad, core.MatrixStore:
			set[matrixAccess{op.Mem, op.Code == core.MatrixStore}] = true
		}
		for _, inner := range op.Blocks {
			trailingAccesses(inner, set)
		}
	}
}
