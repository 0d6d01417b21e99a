package core_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
)

func TestEvalBinaryAgreesWithGoOnEveryByte(t *testing.T) {
	unsigned := map[core.Code]func(x, y uint8) uint8{
		core.Add: func(x, y uint8) uint8 { return x + y }, core.Sub: func(x, y uint8) uint8 { return x - y },
		core.Mul: func(x, y uint8) uint8 { return x * y }, core.Shl: func(x, y uint8) uint8 { return x << y },
		core.UDiv: func(x, y uint8) uint8 { return x / y }, core.URem: func(x, y uint8) uint8 { return x % y },
		core.LShr: func(x, y uint8) uint8 { return x >> y }, core.UMin: func(x, y uint8) uint8 { return min(x, y) },
		core.UMulHigh: func(x, y uint8) uint8 { return uint8(uint16(x) * uint16(y) >> 8) },
	}
	signed := map[core.Code]func(x, y int8) int8{
		core.SDiv: func(x, y int8) int8 { return x / y }, core.SRem: func(x, y int8) int8 { return x % y },
		core.AShr: func(x, y int8) int8 { return x >> y }, core.SMax: func(x, y int8) int8 { return max(x, y) },
	}
	for code, f := range signed {
		unsigned[code] = func(x, y uint8) uint8 { return uint8(f(int8(x), int8(y))) }
	}
	for code, f := range unsigned {
		isShift := code == core.Shl || code == core.LShr || code == core.AShr
		for n := range 1 << 16 {
			x, y := uint8(n), uint8(n>>8)
			undefined := isShift && y >= 8 || code.Traps() && y == 0
			if got, ok := core.EvalBinary(code, core.I8, uint64(x), uint64(y)); ok == undefined || ok && got != uint64(f(x, y)) {
				t.Fatalf("%s %d, %d gave %d, %t", code, x, y, got, ok)
			}
		}
	}
}

func TestFactsFollowIndexArithmetic(t *testing.T) {
	k := &core.Kernel{Block: [3]int{64, 1, 1}}
	b := core.NewBuilder(k)
	var index, wrapped *core.Value
	start := b.BinaryInt(core.Mul, b.ID(core.LocalID, 0), 4)
	b.For(core.SLt, start, b.Int(core.I32, 1000), b.Int(core.I32, 256), nil, func(i *core.Value, _ []*core.Value) []*core.Value {
		index, wrapped = b.BinaryInt(core.Add, i, 2), b.BinaryInt(core.Sub, i, 8)
		return nil
	})
	facts := core.Analyze(k)
	assert.Equal(t, uint64(252), facts.Max(start))
	assert.Equal(t, 1, facts.Zeros(index))
	assert.True(t, facts.NonNegative(index))
	assert.True(t, facts.MultipleOf(wrapped, 4))
	assert.False(t, facts.NonNegative(wrapped))
}

func TestVerifyRefusesBrokenKernels(t *testing.T) {
	for want, build := range map[string]func(b *core.Builder, id *core.Value){
		"wrong types": func(b *core.Builder, id *core.Value) { b.Emit(core.FAdd, core.I32, id, id) },
		"not defined": func(b *core.Builder, id *core.Value) {
			b.If(b.BinaryInt(core.Eq, id, 0), func() []*core.Value {
				id = b.BinaryInt(core.Add, id, 1)
				return nil
			}, nil)
			b.BinaryInt(core.Add, id, 1)
		},
		"its memory":      func(b *core.Builder, id *core.Value) { b.Load(&core.Memory{}, core.I32, id) },
		"two definitions": func(b *core.Builder, id *core.Value) { b.Block.Ops = append(b.Block.Ops, id.Def) },
	} {
		b := core.NewBuilder(&core.Kernel{})
		id := b.ID(core.LocalID, 0)
		require.NoError(t, b.Kernel.Verify())
		build(b, id)
		assert.ErrorContains(t, b.Kernel.Verify(), want)
	}
}
