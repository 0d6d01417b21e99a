package opt_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/core/coretest"
	"github.com/vkrun/vkrun/internal/compile/opt"
)

// generator makes kernels that are free of data races.
type generator struct {
	*core.Builder
	random                  *rand.Rand
	pool                    []*core.Value
	own                     *core.Value // the invocation's number
	in, out, aliased, local *core.Memory
}

func pick[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func randomKernel(seed uint64) *core.Kernel {
	k := &core.Kernel{Name: "random"}
	g := &generator{Builder: core.NewBuilder(k), random: rand.New(rand.NewPCG(seed, 0))}
	k.Block = [3]int{pick(g, 1, 1, 3, 4, 8), pick(g, 1, 1, 2), 1}
	k.Grid = [3]int64{pick[int64](g, 1, 2, 5, 8), pick[int64](g, 1, 1, 4), pick[int64](g, 1, 1, 2)}
	g.in = k.AddMemory(&core.Memory{Name: "in"})
	g.out = k.AddMemory(&core.Memory{Name: "out"})
	g.aliased = k.AddMemory(&core.Memory{Name: "pair", Aliased: true})
	k.AddMemory(&core.Memory{Name: "pair", Aliased: true})
	g.local = k.AddMemory(&core.Memory{Name: "private", Space: core.Private})
	g.own = g.Int(core.I32, 0)
	for _, axis := range g.random.Perm(3) {
		group, local, block := g.ID(core.GroupID, axis), g.ID(core.LocalID, axis), g.Int(core.I32, int64(k.Block[axis]))
		position := g.Binary(core.Add, g.Binary(core.Mul, group, block), local)
		g.own = g.Binary(core.Add, g.Binary(core.Mul, g.own, g.Binary(core.Mul, g.ID(core.GroupCount, axis), block)), position)
		g.pool = append(g.pool, group, local, position)
	}
	result := g.statements(2, 12)
	g.Store(g.out, g.own, g.Binary(core.Xor, result, g.value()))
	return k
}

func (g *generator) value() *core.Value {
	if g.random.IntN(3) == 0 {
		return g.Int(core.I32, pick[int64](g, 0, 1, 2, 3, 4, 7, 8, 12, 16, 255, -1, -4, 1<<30, 1<<31, 1<<31-1))
	}
	return g.pool[max(g.random.IntN(len(g.pool)), g.random.IntN(len(g.pool)))]
}

func (g *generator) condition() *core.Value {
	cond := g.Emit(pick(g, core.Eq, core.Ne, core.ULt, core.ULe, core.SLt, core.SLe), core.Bool, g.value(), g.value())
	return pick(g, cond, g.Not(cond))
}

// statements emits n of them and returns a value that depends on each.
func (g *generator) statements(depth, n int) *core.Value {
	mark, digest := len(g.pool), g.value()
	for range n {
		v := g.statement(depth)
		g.pool = append(g.pool, v)
		digest = g.Binary(core.Xor, g.BinaryInt(core.Mul, digest, 31), v)
	}
	g.pool = g.pool[:mark]
	return digest
}

func (g *generator) statement(depth int) *core.Value {
	nested := func() []*core.Value { return []*core.Value{g.statements(depth-1, g.random.IntN(5))} }
	switch kind := g.random.IntN(12); {
	case kind == 0 && depth > 0:
		return g.If(g.condition(), nested, nested)[0]
	case kind == 1 && depth > 0:
		start, end := g.BinaryInt(core.And, g.value(), 3), g.BinaryInt(core.And, g.value(), 7)
		return g.For(pick(g, core.SLt, core.ULt), start, end, g.Int(core.I32, pick[int64](g, 1, 2, 4)), []*core.Value{g.value()},
			func(i *core.Value, carried []*core.Value) []*core.Value {
				g.pool = append(g.pool, carried[0], i)
				defer func() { g.pool = g.pool[:len(g.pool)-2] }()
				return nested()
			})[0]
	case kind == 2 || kind == 3:
		return g.accesses()
	case kind == 4:
		return g.Select(g.condition(), g.value(), g.value())
	case kind == 5:
		other := g.Resize(g.value(), pick(g, core.I8, core.I64), pick(g, true, false))
		return g.Resize(g.BinaryInt(pick(g, core.Add, core.LShr, core.AShr), other, 5), core.I32, pick(g, true, false))
	case kind == 6 || kind == 7:
		code := pick(g, core.Shl, core.LShr, core.AShr, core.UDiv, core.SDiv, core.URem, core.SRem)
		return g.BinaryInt(code, g.value(), pick[int64](g, 1, 2, 3, 4, 8, 12))
	}
	code := pick(g, core.Add, core.Add, core.Sub, core.Mul, core.And, core.Or, core.Xor, core.UMin, core.UMax, core.SMin, core.SMax)
	return g.Emit(code, core.I32, g.value(), g.value())
}

// accesses emits loads and stores of nearby elements, mostly in order.
func (g *generator) accesses() *core.Value {
	digest := g.Load(g.in, core.I32, g.own)
	base := g.BinaryInt(core.Mul, g.own, 8)
	m := pick(g, g.aliased, g.aliased, g.local)
	if m == g.local {
		base = g.Int(core.I32, 0)
	}
	store := pick(g, true, false)
	for i := range int64(8) {
		at, offset := m, g.Int(core.I32, i/2)
		if g.random.IntN(8) == 0 {
			offset = g.BinaryInt(core.And, g.value(), 7)
		}
		if m.Aliased && g.random.IntN(8) == 0 {
			at = g.Kernel.Memories[3]
		}
		if i%2 == 1 && g.random.IntN(2) == 0 {
			continue
		}
		if index := g.Binary(core.Add, base, offset); store == (i%2 == 0) {
			g.Store(at, index, g.Binary(core.Add, digest, g.value()))
		} else {
			digest = g.Binary(core.Add, g.BinaryInt(core.Mul, digest, 3), g.Load(at, core.I32, index))
		}
	}
	return digest
}

var pipeline = []func(*core.Kernel){
	opt.Simplify, opt.DeadCode, func(k *core.Kernel) { opt.Unroll(k, opt.UsualGrowth) }, opt.Promote, opt.Simplify, opt.Hoist, opt.DeadCode,
	func(k *core.Kernel) { opt.Reshape(k, 16) }, opt.Widen, opt.DeadCode,
}

// execute runs a whole launch and returns what it wrote to its buffers.
func execute(k *core.Kernel) map[coretest.Cell]uint64 {
	var m coretest.Machine
	m.Run(k)
	return m.Memory
}

func TestEveryPassKeepsTheResultsOfRandomKernels(t *testing.T) {
	for seed := range uint64(400) {
		k := randomKernel(seed)
		want := execute(k)
		for i, pass := range pipeline {
			pass(k)
			require.NoError(t, k.Verify(), "seed %d, pass %d", seed, i)
			if !maps.Equal(execute(k), want) {
				t.Fatalf("seed %d: pass %d changed the results of\n%s\ninto those of\n%s", seed, i, randomKernel(seed), k)
			}
		}
	}
}
