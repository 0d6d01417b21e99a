package spirv_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/spirv"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/testenv"
)

// emit builds a kernel with one buffer of floats, and returns its disassembly.
func emit(t *testing.T, name string, without []string, body func(b *core.Builder, data *core.Memory)) (string, error) {
	t.Helper()
	env, err := target.Named(name)
	require.NoError(t, err)
	env, err = env.Without(without...)
	require.NoError(t, err)

	k := &core.Kernel{Name: "k", Block: [3]int{64, 1, 1}}
	data := k.AddMemory(&core.Memory{Name: "data", Space: core.Buffer, Elem: core.F32})
	b := core.NewBuilder(k)
	b.Origin = "test.op"
	body(b, data)
	require.NoError(t, k.Verify())

	binary, err := spirv.Emit(env, 0, 64, false, []spirv.Entry{{Kernel: k, Slots: map[*core.Memory]abi.Slot{data: {}}}})
	if err != nil {
		return "", err
	}
	testenv.ValidateSPIRV(t, spv.Bytes(binary.Words), strings.Replace(name, "opencl", "opencl2.2", 1))
	return spv.Disassemble(binary.Words)
}

func TestAMissingCapabilityNamesTheOp(t *testing.T) {
	_, err := emit(t, "vulkan1.1", []string{"GroupNonUniformShuffle"}, func(b *core.Builder, _ *core.Memory) {
		b.Emit(core.Shuffle, core.I32, b.Int(core.I32, 1), b.Int(core.I32, 0))
	})
	assert.ErrorContains(t, err, "test.op needs the capability GroupNonUniformShuffle, which vulkan1.1 lacks")
}

func TestWhatLegalizationMissedIsRefused(t *testing.T) {
	for _, c := range []struct {
		code core.Code
		typ  core.Type
	}{{core.SRem, core.I32}, {core.Add, core.Int(7)}, {core.Add, core.Bool}, {core.Pow, core.F32}, {core.FAdd, core.BF16}} {
		_, err := emit(t, "vulkan1.1", nil, func(b *core.Builder, _ *core.Memory) {
			one := b.Kernel.Const(c.typ, 1)
			b.Emit(c.code, c.typ, one, one)
		})
		require.Error(t, err, c)
		assert.Equal(t, diag.Internal, diag.KindOf(err), c)
	}
}

func TestViewsOfAWrittenBufferAreAliased(t *testing.T) {
	text, err := emit(t, "vulkan1.1", nil, func(b *core.Builder, data *core.Memory) {
		zero := b.Int(core.I32, 0)
		b.Store(data, zero, b.LoadWide(data, core.F32, 4, zero)[3])
	})
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(text, "Binding 0"))
	assert.Equal(t, 2, strings.Count(text, "Aliased"))
	assert.Contains(t, text, "OpLoad %v4float")
}

func TestAConstantTermOfAWideIndexComesAfterTheShift(t *testing.T) {
	text, err := emit(t, "vulkan1.1", nil, func(b *core.Builder, data *core.Memory) {
		// The rest of the index may be negative, so its shift must keep the sign.
		rest := b.BinaryInt(core.Mul, b.Load(data, core.I32, b.Int(core.I32, 0)), 4)
		b.LoadWide(data, core.F32, 4, b.BinaryInt(core.Add, rest, 400))
	})
	require.NoError(t, err)
	assert.Regexp(t, `OpShiftRightArithmetic %uint %\d+ %uint_2\n.*OpIAdd %uint %\d+ %uint_100\n`, text)
}

func TestOpenCLGetsVectorsThroughLoops(t *testing.T) {
	for _, lastIsNeededAlone := range []bool{false, true} {
		text, err := emit(t, "opencl", nil, func(b *core.Builder, data *core.Memory) {
			zero := b.Int(core.I32, 0)
			first := b.LoadWide(data, core.F32, 4, zero)
			sums := b.For(core.SLt, zero, b.ID(core.LocalID, 0), b.Int(core.I32, 1), first,
				func(_ *core.Value, sums []*core.Value) (next []*core.Value) {
					for lane, sum := range sums {
						next = append(next, b.Emit(core.FAdd, core.F32, sum, first[lane]))
					}
					return next
				})
			b.Store(data, zero, sums...)
			if lastIsNeededAlone {
				b.Store(data, b.Int(core.I32, 4), sums[3])
			}
		})
		require.NoError(t, err)
		assert.Equal(t, 1, strings.Count(text, "OpPhi %v4float"))
		assert.Equal(t, 1, strings.Count(text, "OpFAdd %v4float"))
		assert.NotContains(t, text, "OpFAdd %float")
		_, loop, _ := strings.Cut(text, "OpPhi %v4float")
		assert.Equal(t, lastIsNeededAlone, strings.Count(loop, "OpCompositeExtract %float") == 1)
	}
}
