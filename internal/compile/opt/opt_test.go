package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/opt"
)

// optimized builds a kernel over two buffers and runs every pass on it.
func optimized(t *testing.T, grid int64, block int, build func(b *core.Builder, id *core.Value, in, out *core.Memory)) *core.Kernel {
	t.Helper()
	k := &core.Kernel{Name: "k", Block: [3]int{block, 1, 1}, Grid: [3]int64{grid, 1, 1}}
	b := core.NewBuilder(k)
	id := b.Binary(core.Add, b.BinaryInt(core.Mul, b.ID(core.GroupID, 0), int64(block)), b.ID(core.LocalID, 0))
	build(b, id, k.AddMemory(&core.Memory{Name: "in"}), k.AddMemory(&core.Memory{Name: "out"}))
	for _, pass := range pipeline {
		pass(k)
		require.NoError(t, k.Verify())
	}
	return k
}

func find(k *core.Kernel, code core.Code) []*core.Op {
	var ops []*core.Op
	k.Body.Walk(func(op *core.Op) {
		if op.Code == code {
			ops = append(ops, op)
		}
	})
	return ops
}

func widths(k *core.Kernel, code core.Code) []int {
	var lanes []int
	for _, op := range find(k, code) {
		_, n := op.Access()
		lanes = append(lanes, n)
	}
	return lanes
}

// count emits a loop from 0 to n.
func count(b *core.Builder, n int64, body func(i *core.Value)) {
	b.For(core.SLt, b.Int(core.I32, 0), b.Int(core.I32, n), b.Int(core.I32, 1), nil, func(i *core.Value, _ []*core.Value) []*core.Value {
		body(i)
		return nil
	})
}

func TestAccessesWidenAsFarAsAlignmentIsProven(t *testing.T) {
	for stride, want := range map[int64][]int{8: {4}, 6: {2, 2}, 5: {1, 1, 1, 1}} {
		k := optimized(t, 4, 64, func(b *core.Builder, id *core.Value, in, out *core.Memory) {
			count(b, 4, func(i *core.Value) {
				index := b.Binary(core.Add, b.BinaryInt(core.Mul, id, stride), i)
				b.Store(out, index, b.Load(in, core.F32, index))
			})
		})
		assert.Equal(t, want, widths(k, core.Load), "stride %d", stride)
		assert.Equal(t, want, widths(k, core.Store), "stride %d", stride)
	}
}

func TestPrivateArraysBecomeRegisters(t *testing.T) {
	k := optimized(t, 1, 64, func(b *core.Builder, id *core.Value, in, out *core.Memory) {
		array := b.Kernel.AddMemory(&core.Memory{Name: "array", Space: core.Private})
		count(b, 1000, func(iteration *core.Value) {
			count(b, 3, func(i *core.Value) {
				b.Store(array, i, b.Binary(core.Add, b.Load(array, core.I32, i), b.Load(in, core.I32, iteration)))
			})
		})
		b.Store(out, id, b.Load(array, core.I32, b.Int(core.I32, 2)))
	})
	assert.Len(t, k.Memories, 2)
	loops := find(k, core.Loop)
	require.Len(t, loops, 1)
	assert.Len(t, loops[0].Args, 2, "the counter, and the one element that is used")
}

func TestReshapePacksAndWidens(t *testing.T) {
	for _, block := range []int{1, 3, 256} {
		k := optimized(t, 1001, block, func(b *core.Builder, id *core.Value, in, out *core.Memory) {
			b.Store(out, id, b.Load(in, core.F32, id))
		})
		assert.Equal(t, [3]int{16, 1, 1}, k.Block)
		assert.Equal(t, 64, k.PerGroup)
		assert.Equal(t, 4, widths(k, core.Load)[0], "block %d", block)
		assert.Equal(t, 4, widths(k, core.Store)[0], "block %d", block)
	}
}

func TestReshapeGoesAlongTheStoresOfABroadcast(t *testing.T) {
	k := &core.Kernel{Name: "k", Block: [3]int{1, 1, 1}, Grid: [3]int64{64, 64, 1}}
	b := core.NewBuilder(k)
	row, column := b.ID(core.GroupID, 0), b.ID(core.GroupID, 1)
	x := b.Load(k.AddMemory(&core.Memory{Name: "in", Space: core.Buffer, Elem: core.F32}), core.F32, row)
	b.Store(k.AddMemory(&core.Memory{Name: "out", Space: core.Buffer, Elem: core.F32}), b.Binary(core.Add, b.BinaryInt(core.Mul, row, 64), column), x)
	opt.Reshape(k, 256)
	opt.Widen(k)
	assert.Equal(t, []int{4}, widths(k, core.Store))
}

func TestReshapeLeavesKernelsThatDependOnGrouping(t *testing.T) {
	k := optimized(t, 1000, 2, func(b *core.Builder, id *core.Value, in, out *core.Memory) {
		b.Append(&core.Op{Code: core.Barrier})
		b.Store(out, id, b.Load(in, core.F32, id))
	})
	assert.Zero(t, k.PerGroup)
	assert.Equal(t, [3]int{2, 1, 1}, k.Block)
}

func TestPrefetchedWordsStayWhole(t *testing.T) {
	k := optimized(t, 1, 64, func(b *core.Builder, id *core.Value, in, out *core.Memory) {
		zero := b.Float(core.F16, 0)
		b.For(core.SLt, id, b.Int(core.I32, 100000), b.Int(core.I32, 64), []*core.Value{zero, zero},
			func(i *core.Value, halves []*core.Value) []*core.Value {
				b.Store(out, i, b.Emit(core.Join, core.I32, halves...))
				return b.If(b.BinaryInt(core.ULt, i, 9000),
					func() []*core.Value { return b.Split(b.Load(in, core.I32, i), core.F16) },
					func() []*core.Value { return []*core.Value{zero, zero} })
			})
	})
	opt.Repack(k)
	opt.DeadCode(k)
	require.NoError(t, k.Verify())
	assert.Empty(t, find(k, core.Split))
	assert.Empty(t, find(k, core.Join))
}
