package collective

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// device returns a target with subgroups of a size and three shapes of matrices.
func device(t *testing.T, size int) *target.Target {
	t.Helper()
	d, err := target.Named("vulkan1.3")
	require.NoError(t, err)
	d.Subgroup.Size = size
	d.Matrices = nil
	for _, shape := range [][3]int{{16, 8, 8}, {16, 16, 16}, {16, 8, 16}} {
		d.Matrices = append(d.Matrices, target.Matrix{M: shape[0], N: shape[1], K: shape[2], A: "f16", B: "f16", C: "f32", Result: "f32"})
	}
	return d
}

// legalized builds a kernel of 256 invocations, legalizes it and counts its ops.
func legalized(t *testing.T, d *target.Target, size int, build func(b *core.Builder, buffer *core.Memory)) (*core.Kernel, map[core.Code]int) {
	t.Helper()
	k := &core.Kernel{Block: [3]int{256, 1, 1}, SubgroupSize: size}
	build(core.NewBuilder(k), k.AddMemory(&core.Memory{}))
	require.NoError(t, Legalize(k, d, false))
	require.NoError(t, k.Verify())
	counts := map[core.Code]int{}
	k.Body.Walk(func(op *core.Op) { counts[op.Code]++ })
	return k, counts
}

func reduceAll(b *core.Builder, buffer *core.Memory, code core.Code) {
	at := b.ID(core.LocalID, 0)
	op := &core.Op{Code: core.WorkgroupReduce, Combine: code, Args: []*core.Value{b.Load(buffer, core.F32, at)}}
	b.Store(buffer, at, b.Append(op, core.F32).Result())
}

func repeat(b *core.Builder, end *core.Value, body func()) {
	b.For(core.ULt, b.Int(core.I32, 0), end, b.Int(core.I32, 1), nil, func(*core.Value, []*core.Value) []*core.Value {
		body()
		return nil
	})
}

func TestWorkgroupReductionsTakeFewBarriers(t *testing.T) {
	_, counts := legalized(t, device(t, 32), 0, func(b *core.Builder, buffer *core.Memory) {
		repeat(b, b.Int(core.I32, 9), func() {
			reduceAll(b, buffer, core.Maximum)
			reduceAll(b, buffer, core.FAdd)
		})
	})
	assert.Equal(t, 2, counts[core.Barrier], "each one's barrier separates the other's iterations")
	assert.Equal(t, 2, counts[core.SubgroupReduce])

	_, counts = legalized(t, device(t, 32), 0, func(b *core.Builder, buffer *core.Memory) {
		repeat(b, b.Int(core.I32, 9), func() { reduceAll(b, buffer, core.FAdd) })
	})
	assert.Equal(t, 2, counts[core.Barrier], "alone in a loop, it must not overtake itself")
}

func shuffleFar(b *core.Builder, buffer *core.Memory) {
	at := b.ID(core.LocalID, 0)
	b.Store(buffer, at, b.Emit(core.ShuffleXor, core.I32, at, b.Int(core.I32, 16)))
}

func TestSizeThatTheCodeReliesOn(t *testing.T) {
	controlled := device(t, 64)
	controlled.Subgroup.Min, controlled.Subgroup.Max = 32, 64
	for _, c := range []struct {
		name            string
		device          *target.Target
		asked, relied   int
		throughBarriers bool
	}{
		{"unknown", device(t, 0), 0, 0, false},
		{"the device's", device(t, 32), 0, 32, false},
		{"size control", controlled, 32, 32, false},
		{"smaller", device(t, 64), 32, 64, false},
		{"larger", device(t, 8), 32, 8, true},
	} {
		k, counts := legalized(t, c.device, c.asked, shuffleFar)
		assert.Equal(t, c.relied, k.SubgroupSize, c.name)
		assert.Equal(t, c.throughBarriers, counts[core.Barrier] > 0, c.name)
	}
}

func TestOnlyDivergentLoopsVote(t *testing.T) {
	for bound, votes := range map[core.Code]int{core.GroupID: 0, core.SubgroupID: 1} {
		_, counts := legalized(t, device(t, 8), 32, func(b *core.Builder, buffer *core.Memory) {
			repeat(b, b.ID(bound, 0), func() { shuffleFar(b, buffer) })
		})
		assert.Equal(t, votes, counts[core.Atomic], bound)
	}
}

func TestMatricesAreSplitOrEmulated(t *testing.T) {
	for _, c := range []struct{ m, n, k, start, products int }{
		{16, 16, 16, 0, 1},
		{64, 64, 16, 8, 16},
		{32, 8, 32, 0, 4},
		{16, 24, 8, 0, 3},
		{16, 16, 16, 4, 0}, // not aligned
		{8, 8, 8, 0, 0},
	} {
		k, counts := legalized(t, device(t, 32), 32, func(b *core.Builder, buffer *core.Memory) {
			place := func() []*core.Value { return []*core.Value{b.Int(core.I32, int64(c.start)), b.Int(core.I32, 64)} }
			load := func(t core.Type) *core.Value {
				return b.Append(&core.Op{Code: core.MatrixLoad, Mem: buffer, Args: place()}, t).Result()
			}
			sum := load(core.Matrix(core.F32, c.m, c.n, core.UseAccumulator))
			sum = b.Emit(core.MatrixMulAdd, sum.Type,
				load(core.Matrix(core.F16, c.m, c.k, core.UseA)), load(core.Matrix(core.F16, c.k, c.n, core.UseB)), sum)
			b.Append(&core.Op{Code: core.MatrixStore, Mem: buffer, Args: append(place(), sum)})
		})
		assert.Equal(t, c.products, counts[core.MatrixMulAdd], c)
		assert.Equal(t, c.products == 0, counts[core.FMul] > 0, c)
		assert.Equal(t, 1, counts[core.SubgroupBarrier]+counts[core.Barrier], "the store waits for the loads")
		assert.Len(t, k.Memories, 1, "no workgroup memory is taken")
	}
}
