package memory

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// legalized builds a kernel with a buffer and a workgroup memory, and runs both passes.
func legalized(t *testing.T, without []string, build func(b *core.Builder, buffer, shared *core.Memory)) (k *core.Kernel, shared *core.Memory) {
	t.Helper()
	env, err := target.Named("vulkan1.3")
	require.NoError(t, err)
	env, err = env.Without(without...)
	require.NoError(t, err)
	k = &core.Kernel{Block: [3]int{32, 1, 1}}
	shared = k.AddMemory(&core.Memory{Space: core.Workgroup, Bytes: 1030})
	build(core.NewBuilder(k), k.AddMemory(&core.Memory{}), shared)
	require.NoError(t, ExpandAtomics(k, env))
	require.NoError(t, Legalize(k, env))
	require.NoError(t, k.Verify())
	return k, shared
}

func find(k *core.Kernel, code core.Code) (ops []*core.Op) {
	k.Body.Walk(func(op *core.Op) {
		if op.Code == code {
			ops = append(ops, op)
		}
	})
	return ops
}

func copyElements(b *core.Builder, from, to *core.Memory, elem core.Type, lanes int) {
	at := b.BinaryInt(core.Mul, b.ID(core.LocalID, 0), int64(lanes))
	b.Store(to, at, b.LoadWide(from, elem, lanes, at)...)
}

func TestATileOfHalvesMoves128BitsAtOnce(t *testing.T) {
	k, shared := legalized(t, nil, func(b *core.Builder, buffer, shared *core.Memory) {
		copyElements(b, buffer, shared, core.F16, 8)
		b.Load(shared, core.F16, b.ID(core.LocalID, 0))
		place := []*core.Value{b.Int(core.I32, 16), b.Int(core.I32, 40)}
		b.Append(&core.Op{Code: core.MatrixLoad, Mem: shared, Args: place}, core.Matrix(core.F16, 16, 16, core.UseA))
	})
	assert.Equal(t, core.I32, shared.Elem)
	assert.Equal(t, 4, shared.Lanes)
	assert.EqualValues(t, 1040, shared.Bytes)

	stores := find(k, core.Store)
	require.Len(t, stores, 1)
	assert.Equal(t, find(k, core.Load)[0].Results, stores[0].Args[1:], "the words are stored as they were loaded")

	load := find(k, core.MatrixLoad)[0]
	assert.EqualValues(t, 128, load.Imm)
	assert.True(t, load.Args[0].Is(2) && load.Args[1].Is(5), "index and stride count vectors")
}

func TestNarrowStoresAvoidAtomicsWhereTheyCan(t *testing.T) {
	for _, c := range []struct {
		without []string
		elem    core.Type
		atomics int
	}{
		{nil, core.F16, 0},
		{[]string{"Float16"}, core.I16, 0},
		{[]string{"Float16", "Int16"}, core.I8, 0},
		{[]string{"Float16", "Int16", "Int8"}, core.I32, 2},
	} {
		k, shared := legalized(t, c.without, func(b *core.Builder, buffer, shared *core.Memory) {
			copyElements(b, buffer, shared, core.F16, 1)
			copyElements(b, shared, buffer, core.F16, 8)
		})
		assert.Equal(t, c.elem, shared.Elem, c.without)
		assert.Len(t, find(k, core.Atomic), c.atomics, c.without)
	}
}

func TestNarrowStoresBesideAtomicsAreAtomic(t *testing.T) {
	k, _ := legalized(t, nil, func(b *core.Builder, buffer, _ *core.Memory) {
		one := b.Int(core.I8, 1)
		atomic(b, core.Atomic, core.Or, 0, buffer, b.Int(core.I32, 0), one)
		b.Store(buffer, b.Int(core.I32, 1), one)
	})
	assert.Empty(t, find(k, core.Store))
	assert.Empty(t, find(k, core.Loop), "a bitwise op needs no compare-and-swap")
	assert.Len(t, find(k, core.Atomic), 3)
}

// By Vulkan's memory model, a plain load of a word races with any write to another of its bytes.
func TestNoPlainLoadOfAWordThatNeighboursWrite(t *testing.T) {
	narrowTypes := []string{"Int8", "Int16", "Float16"}
	bytes := func(b *core.Builder, m *core.Memory) { copyElements(b, m, m, core.I8, 1) }
	for name, c := range map[string]struct {
		without             []string
		inWorkgroup, atomic bool
		build               func(*core.Builder, *core.Memory)
	}{
		"bytes of a buffer":         {[]string{"StorageBuffer8BitAccess"}, false, true, bytes},
		"bytes of workgroup memory": {narrowTypes, true, true, bytes},
		"bytes that can be stored":  {nil, false, false, bytes},
		"nibbles":                   {nil, false, true, func(b *core.Builder, m *core.Memory) { copyElements(b, m, m, core.Int(4), 1) }},
		"a byte beside stored pairs": {[]string{"StorageBuffer8BitAccess"}, false, true, func(b *core.Builder, m *core.Memory) {
			x := b.Load(m, core.I8, b.Int(core.I32, 0))
			b.Store(m, b.Int(core.I32, 2), x, x)
		}},
		"a word beside 64-bit atomics": {nil, true, true, func(b *core.Builder, m *core.Memory) {
			atomic(b, core.Atomic, core.Add, 0, m, b.Int(core.I32, 1), b.Int(core.I64, 1))
			copyElements(b, m, m, core.I32, 1)
		}},
		"bytes that nothing writes": {[]string{"StorageBuffer8BitAccess"}, false, false, func(b *core.Builder, m *core.Memory) {
			b.Load(m, core.I8, b.Int(core.I32, 0))
		}},
	} {
		k, _ := legalized(t, c.without, func(b *core.Builder, buffer, shared *core.Memory) {
			c.build(b, map[bool]*core.Memory{false: buffer, true: shared}[c.inWorkgroup])
		})
		assert.Equal(t, c.atomic, len(find(k, core.Load)) == 0, name)
		assert.Equal(t, c.atomic, len(find(k, core.AtomicLoad)) == 1, name)
	}
}
