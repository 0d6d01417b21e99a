package opt

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// accumulator is a carried value to which a loop only adds products of bytes.
type accumulator struct {
	index int    // among the carried values
	use   addend // its one use in the body
}

// mergeAccumulators has a loop keep one sum in place of several that are only added up after
// it, such as the lanes of a vector, so that their terms can form dot products. The others keep their
// first values. It reports whether it has merged any.
func (f *dotFinder) mergeAccumulators(b *core.Block) (merged bool) {
	var roots map[*core.Op]*core.Op
	sums := map[*core.Value]*core.Op{} // for each addend, the root of its sum
	for _, op := range b.Ops {
		for _, inner := range op.Blocks {
			merged = f.mergeAccumulators(inner) || merged
		}
		if op.Code != core.Loop || len(op.Results) < minDotTerms {
			continue
		}
		if roots == nil {
			roots = f.sumRoots(b)
			for _, add := range b.Ops {
				if root := roots[add]; root != nil {
					sums[add.Args[0]], sums[add.Args[1]] = root, root
				}
			}
		}
		merged = f.mergeIn(op, sums) || merged
	}
	return merged
}

func (f *dotFinder) mergeIn(loop *core.Op, sums map[*core.Value]*core.Op) (merged bool) {
	test, body := loop.Blocks[0], loop.Blocks[1]
	var order []*core.Op
	groups := map[*core.Op][]accumulator{}
	for i, result := range loop.Results {
		if root := sums[result]; root != nil && f.uses.Of(result) == 1 {
			if a, ok := f.accumulator(loop, test.Yield[1+i]); ok {
				if groups[root] = append(groups[root], a); len(groups[root]) == minDotTerms {
					order = append(order, root)
				}
			}
		}
	}
	b := &core.Builder{Kernel: f.kernel, Block: body, Pos: loop.Pos, Origin: loop.Origin}
	for _, root := range order {
		total := &body.Yield[groups[root][0].index]
		for _, a := range groups[root][1:] {
			carried := test.Args[a.index]
			a.use.add.Args[a.use.arg] = b.Int(carried.Type, 0)
			*total, body.Yield[a.index] = b.Binary(core.Add, *total, body.Yield[a.index]), carried
		}
	}
	return len(order) > 0
}

// accumulator checks that a value which a loop gives is one, and that nothing sees its partial sums.
func (f *dotFinder) accumulator(loop *core.Op, carried *core.Value) (accumulator, bool) {
	index := slices.Index(loop.Blocks[0].Args, carried)
	if index < 0 || f.uses.Of(carried) != 2 {
		return accumulator{}, false
	}
	for sum := loop.Blocks[1].Yield[index]; sum.From(core.Add) != nil && f.uses.Of(sum) == 1; {
		rest := 0
		if _, ok := f.product(sum.Def.Args[1]); !ok {
			if _, ok = f.product(sum.Def.Args[0]); !ok {
				break
			}
			rest = 1
		}
		if sum.Def.Args[rest] == carried {
			return accumulator{index, addend{sum.Def, rest}}, true
		}
		sum = sum.Def.Args[rest]
	}
	return accumulator{}, false
}
