package numeric

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// Some drivers replace an f32 that is narrowed to f16 and widened again with the f32 itself,
// whatever the decorations say; see [workaround.KeepHalfRounding]. Widening with integer ops is
// safe from that but slower, so it is used only for the values that need it.

// safeHalves holds the values that no driver can trace back to a narrowing conversion.
type safeHalves map[*core.Value]bool

func (s safeHalves) has(v *core.Value) bool { return v.IsConst() || s[v] }

func (s safeHalves) hasAll(values ...*core.Value) bool {
	return !slices.ContainsFunc(values, func(v *core.Value) bool { return !s.has(v) })
}

// findSafeHalves looks at the 16-bit values, and at the parameters that they are split from.
func findSafeHalves(k *core.Kernel) safeHalves {
	f := safeHalfFinder{safeHalves: safeHalves{}, written: map[*core.Memory]bool{}}
	f.block(k.Body, false)
	return f.safeHalves
}

type safeHalfFinder struct {
	safeHalves
	// written holds the memories in which a load may meet this invocation's own store.
	written map[*core.Memory]bool
	// aliasedWritten says that one of them is Aliased.
	aliasedWritten bool
}

func (f *safeHalfFinder) noteWrite(op *core.Op) {
	if op.Code.Writes() {
		f.written[op.Mem], f.aliasedWritten = true, f.aliasedWritten || op.Mem.Aliased
	}
}

func (f *safeHalfFinder) block(block *core.Block, inLoop bool) {
	for _, op := range block.Ops {
		f.noteWrite(op)
		for _, inner := range op.Blocks {
			if op.Code == core.Loop && !inLoop { // its stores come before the loads of its next iteration
				inner.Walk(f.noteWrite)
			}
		}
		for _, inner := range op.Blocks {
			for _, arg := range inner.Args { // a matrix can only be converted whole
				f.safeHalves[arg] = op.Code == core.MatrixMap
			}
			f.block(inner, inLoop || op.Code == core.Loop)
		}
		for i, result := range op.Results {
			if (result.Type.Bits == 16 || op.Code == core.ReadParam) && f.isSafe(op, i) {
				f.safeHalves[result] = true
			}
		}
	}
}

// isSafe reports whether an op's ith result is safe to widen.
func (f *safeHalfFinder) isSafe(op *core.Op, i int) bool {
	switch op.Code {
	case core.ReadParam, core.FAdd, core.FSub, core.FMul, core.Fma:
		return true
	case core.MatrixExtract: // a forwarded one stands for a load of what was stored
		return !op.Flags.Has(core.Native) || op.Args[0].From(core.MatrixMulAdd) != nil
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
