package core

// Compact moves a kernel's ops, blocks and lists side by side in memory, in program order. Each
// pass walks them in that order, so a kernel that outgrows the processor's caches is still read
// at the speed of a stream. Pointers to ops and blocks from outside the kernel become stale.
func (k *Kernel) Compact() {
	var ops, blocks, values int
	k.Body.Walk(func(op *Op) {
		ops, blocks, values = ops+1, blocks+len(op.Blocks), values+len(op.Args)+len(op.Results)
		for _, b := range op.Blocks {
			values += len(b.Args) + len(b.Yield)
		}
	})
	c := compactor{
		ops: make([]Op, 0, ops), opLists: make([]*Op, 0, ops),
		blocks: make([]Block, 0, blocks), blockLists: make([]*Block, 0, blocks), values: make([]*Value, 0, values),
	}
	c.block(k.Body)
}

type compactor struct {
	ops        []Op
	opLists    []*Op
	blocks     []Block
	blockLists []*Block
	values     []*Value
}

// move copies a list to the end of a store. Appending to the copy leaves its neighbours alone.
func move[T any](store *[]T, list ...T) []T {
	if len(list) == 0 {
		return nil
	}
	start := len(*store)
	*store = append(*store, list...)
	return (*store)[start:len(*store):len(*store)]
}

func (c *compactor) block(b *Block) {
	b.Ops = move(&c.opLists, b.Ops...)
	for i, old := range b.Ops {
		op := &move(&c.ops, *old)[0]
		op.Args, op.Blocks = move(&c.values, op.Args...), move(&c.blockLists, op.Blocks...)
		for j, inner := range op.Blocks {
			inner = &move(&c.blocks, *inner)[0]
			inner.Args = move(&c.values, inner.Args...)
			c.block(inner)
			inner.Yield, op.Blocks[j] = move(&c.values, inner.Yield...), inner
		}
		op.Results, b.Ops[i] = move(&c.values, op.Results...), op
		for _, v := range op.Results {
			v.Def = op
		}
	}
}
