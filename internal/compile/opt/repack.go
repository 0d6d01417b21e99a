package opt

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// Repack makes branches and loops yield a packed word in place of its parts. Splitting a
// prefetched word right after its load would stall on the load, and take a register for each part.
func Repack(k *core.Kernel) {
	changed := false
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if !isControl(op) {
			return nil, false
		}
		// The packing follows the hot path: a loop's back edge, or the then block.
		passed := op.Blocks[0].Yield
		if op.Code == core.Loop {
			passed = op.Blocks[1].Yield
		}
		words := wordsOf(passed)
		if len(words) == len(passed) {
			return nil, false
		}
		changed = true
		if op.Code == core.Loop {
			return repackLoop(b, op, words), true
		}
		return repackBranch(b, op, words), true
	})
	if changed {
		Simplify(k)
	}
}

// word stands for one value of a list, or for several in a row that one Split made.
type word struct {
	whole, part core.Type
	parts       int
}

func wordsOf(values []*core.Value) []word {
	var words []word
	for len(values) > 0 {
		w := word{whole: values[0].Type, part: values[0].Type, parts: 1}
		if split := values[0].From(core.Split); split != nil && slices.Equal(split.Results, values[:min(len(values), len(split.Results))]) {
			w.whole, w.parts = split.Args[0].Type, len(split.Results)
		}
		words, values = append(words, w), values[w.parts:]
	}
	return words
}

func joinWords(b *core.Builder, words []word, values []*core.Value) []*core.Value {
	joined := make([]*core.Value, len(words))
	for i, w := range words {
		if joined[i] = values[0]; w.parts > 1 {
			joined[i] = b.Emit(core.Join, w.whole, slices.Clone(values[:w.parts])...)
		}
		values = values[w.parts:]
	}
	return joined
}

func splitWords(b *core.Builder, words []word, joined []*core.Value) []*core.Value {
	var values []*core.Value
	for i, w := range words {
		if w.parts > 1 {
			values = append(values, b.Split(joined[i], w.part)...)
		} else {
			values = append(values, joined[i])
		}
	}
	return values
}

func repackBranch(b *core.Builder, op *core.Op, words []word) []*core.Value {
	for _, block := range op.Blocks {
		b.Fill(block, func() []*core.Value { return joinWords(b, words, block.Yield) })
	}
	packed := b.Append(&core.Op{Code: core.If, Args: op.Args, Blocks: op.Blocks}, core.Types(op.Blocks[0].Yield)...)
	return splitWords(b, words, packed.Results)
}

func repackLoop(b *core.Builder, op *core.Op, words []word) []*core.Value {
	var copies core.Substitution
	var late []*core.Op
	results := b.Loop(joinWords(b, words, op.Args), func(carried []*core.Value) (*core.Value, []*core.Value) {
		parts := splitWords(b, words, carried)
		splits := b.Block.Ops
		b.Block.Ops = nil
		yielded := b.Inline(op.Blocks[0], parts, &copies)
		// The splits that the test does not use wait for the body, or a driver that rotates the loop would carry the parts.
		used := usedOps(&core.Block{Ops: b.Block.Ops, Yield: yielded})
		late = slices.DeleteFunc(slices.Clone(splits), func(split *core.Op) bool { return used[split] })
		b.Block.Ops = append(slices.DeleteFunc(splits, func(split *core.Op) bool { return !used[split] }), b.Block.Ops...)
		return yielded[0], yielded[1:]
	}, func([]*core.Value) []*core.Value {
		b.Block.Ops = late
		return joinWords(b, words, b.Inline(op.Blocks[1], nil, &copies))
	})
	b.Block.Ops[len(b.Block.Ops)-1].Imm = op.Imm
	return results
}

// usedOps returns the ops whose results a block uses.
func usedOps(block *core.Block) map[*core.Op]bool {
	used := map[*core.Op]bool{}
	for _, v := range block.Yield {
		used[v.Def] = true
	}
	block.Walk(func(op *core.Op) {
		for v := range op.Uses() {
			used[v.Def] = true
		}
	})
	return used
}
