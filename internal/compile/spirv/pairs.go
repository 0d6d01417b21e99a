package spirv

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// GPUs keep two f16 values in a register, and compute on both with one instruction.

var pairedOps = []core.Code{core.FAdd, core.FSub, core.FMul, core.Fma, core.FNeg, core.FAbs, core.MinNum, core.MaxNum}

func isPairable(v *core.Value) bool {
	return v.Type == core.F16 && (v.Def == nil || slices.Contains(pairedOps, v.Def.Code))
}

// findPairs packs f16 arithmetic in twos. It starts from the pairs that are stored, and
// then from those that are computed from loaded ones.
func findPairs(k *core.Kernel) packing {
	f := pairFinder{low: map[*core.Value]*core.Value{}, depth: map[*core.Value]int{}}
	f.block(k.Body)
	return findPacks(k, slices.Concat(f.stored, f.computed), isPairable)
}

type pairFinder struct {
	stored, computed [][]*core.Value
	// low maps each half of a pair to the lower one.
	low map[*core.Value]*core.Value
	// depth is the longest chain of f16 ops that leads to a value. Two of one depth do not depend on each other.
	depth map[*core.Value]int
}

// halfUse is the place of a pair's lower half in an op.
type halfUse struct {
	low        *core.Value
	code       core.Code
	arg, depth int
}

func (f *pairFinder) block(b *core.Block) {
	var waiting map[halfUse][]*core.Value
	for _, op := range b.Ops {
		for _, inner := range op.Blocks {
			f.block(inner)
		}
		switch {
		case op.Code == core.Store:
			f.stored = append(f.stored, halves(op.Args[1:])...)
		case op.Code == core.Join:
			f.stored = append(f.stored, halves(op.Args)...)
		case op.Code == core.Load || op.Code == core.Split:
			for _, pair := range halves(op.Results) {
				f.low[pair[0]], f.low[pair[1]] = pair[0], pair[0]
			}
		case len(op.Results) == 1 && isPairable(op.Result()):
			if waiting == nil {
				waiting = map[halfUse][]*core.Value{}
			}
			f.match(op, waiting)
		}
	}
}

// match pairs an op on an upper half with the first that does the same to the lower, or has it wait as such a one.
func (f *pairFinder) match(op *core.Op, waiting map[halfUse][]*core.Value) {
	v := op.Result()
	for _, arg := range op.Args {
		f.depth[v] = max(f.depth[v], f.depth[arg]+1)
	}
	for i, arg := range op.Args {
		use := halfUse{f.low[arg], op.Code, i, f.depth[v]}
		if use.low == arg {
			waiting[use] = append(waiting[use], v)
			continue
		}
		for len(waiting[use]) > 0 {
			other := waiting[use][0]
			if waiting[use] = waiting[use][1:]; other != v && f.low[other] == nil {
				f.low[other], f.low[v] = other, other
				f.computed = append(f.computed, []*core.Value{other, v})
				return
			}
		}
	}
}

// halves cuts a list of f16 values into pairs.
func halves(values []*core.Value) [][]*core.Value {
	if len(values) < 2 || values[0].Type != core.F16 {
		return nil
	}
	return slices.Collect(slices.Chunk(values, 2))
}
