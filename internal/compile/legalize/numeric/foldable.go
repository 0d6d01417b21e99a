package numeric

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// foldable holds the values that a driver could trace to constants, and so fold.
type foldable struct{ byID []bool }

func foldableOf(k *core.Kernel) *foldable {
	f := &foldable{make([]bool, k.NumValues())}
	f.noteAll(k.Body)
	return f
}

func (f *foldable) noteAll(block *core.Block) {
	for _, op := range block.Ops {
		if op.Code == core.Loop {
			for i, carried := range op.Blocks[0].Args {
				f.set(carried, carried.Type.IsInt() && f.has(op.Args[i]))
			}
		}
		for _, inner := range op.Blocks {
			f.noteAll(inner)
		}
		f.note(op)
	}
}

func (f *foldable) set(v *core.Value, folds bool) {
	if v.ID >= len(f.byID) {
		f.byID = append(f.byID, make([]bool, v.ID+1-len(f.byID))...)
	}
	f.byID[v.ID] = folds
}

// computed reports whether v is foldable without being a constant.
func (f *foldable) computed(v *core.Value) bool { return v.ID < len(f.byID) && f.byID[v.ID] }

func (f *foldable) has(v *core.Value) bool { return v.IsConst() || f.computed(v) }

// computes reports whether op is arithmetic on foldable values alone.
func (f *foldable) computes(op *core.Op) bool {
	return op.Code.IsPure() && op.Code != core.Select && len(op.Args) > 0 &&
		!slices.ContainsFunc(op.Args, func(v *core.Value) bool { return !f.has(v) })
}

// note records which results of op are foldable.
func (f *foldable) note(op *core.Op) {
	// One constant is enough among integers, whose bits may be a float's -0.
	either := func(x, y *core.Value) bool {
		return f.has(x) && f.has(y) || x.Type.IsInt() && (f.has(x) || f.has(y))
	}
	for i, result := range op.Results {
		switch op.Code {
		case core.Select:
			f.set(result, either(op.Args[1], op.Args[2]))
		case core.If:
			f.set(result, either(op.Blocks[0].Yield[i], op.Blocks[1].Yield[i]))
		case core.Loop:
			f.set(result, f.has(op.Blocks[0].Yield[1+i]))
		case core.Load:
			f.set(result, op.Mem.Space == core.Private || op.Mem.Space == core.Constant)
		default:
			f.set(result, f.computes(op))
		}
	}
}
