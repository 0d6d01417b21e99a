package numeric

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// NVIDIA's driver replaces an f32 that is narrowed to f16 and widened again with
// the f32 itself, whatever the decorations say. Widening in integer ops is safe
// from that but slower, so it is kept for the values that need it.

// settled holds the values that no driver can trace back to a narrowing conversion.
type settled map[*core.Value]bool

func (s settled) has(v *core.Value) bool { return v.IsConst() || s[v] }

func (s settled) hasAll(values ...*core.Value) bool {
	return !slices.ContainsFunc(values, func(v *core.Value) bool { return !s.has(v) })
}

// findSettled looks at the values of 16 bits, and at what they are cut from.
func findSettled(k *core.Kernel) settled {
	f := settledFinder{settled: settled{}, written: map[*core.Memory]bool{}}
	f.block(k.Body, false)
	return f.settled
}

type settledFinder struct {
	settled
	// written holds the memories in which a load may meet this invocation's own store.
	written map[*core.Memory]bool
	// aliasedWritten says that one of them is Aliased.
	aliasedWritten bool
}

func (f *settledFinder) noteWrite(op *core.Op) {
	if op.Code.Writes() {
		f.written[op.Mem], f.aliasedWritten = true, f.aliasedWritten || op.Mem.Aliased
	}
}

func (f *settledFinder) block(block *core.Block, inLoop bool) {
	for _, op := range block.Ops {
		f.noteWrite(op)
		for _, inner := range op.Blocks {
			if op.Code == core.Loop && !inLoop { // its stores come before the loads of its next turn
				inner.Walk(f.noteWrite)
			}
		}
		for _, inner := range op.Blocks {
			for _, arg := range inner.Args { // a matrix can only be converted whole
				f.settled[arg] = op.Code == core.MatrixMap
			}
			f.block(inner, inLoop || op.Code == core.Loop)
		}
		for i, result := range op.Results {
			if (result.Type.Bits == 16 || op.Code == core.ReadParam) && f.gives(op, i) {
				f.settled[result] = true
			}
		}
	}
}

// gives reports whether an op's ith result is settled.
func (f *settledFinder) gives(op *core.Op, i int) bool {
	switch op.Code {
	case core.ReadParam, core.FAdd, core.FSub, core.FMul, core.Fma, core.MatrixExtract:
		return true
	case core.Load:
		return !f.written[op.Mem] && (!op.Mem.Aliased || !f.aliasedWritten)
	case core.Bitcast, core.Trunc, core.Split:
		return f.has(op.Args[0])
	case core.Select:
		return f.hasAll(op.Args[1:]...)
	case core.If:
		return f.hasAll(op.Blocks[0].Yield[i], op.Blocks[1].Yield[i])
	}
	return false
}
