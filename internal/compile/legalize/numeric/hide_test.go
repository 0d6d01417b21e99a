package numeric

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/target"
)

// Only NVIDIA's driver shows that these patterns go wrong, with the kernels of
// testdata/regressions. Everywhere else this test keeps them from coming back.

// pattern builds an op from inputs of a type, and returns its result.
type pattern struct {
	typ   core.Type
	build func(x, y value) value
}

// survives reports whether the kernel is left as it is. The workarounds have to say the same.
func (p pattern) survives(t *testing.T, to *target.Target) bool {
	t.Helper()
	k := &core.Kernel{Block: [3]int{1, 1, 1}}
	b, in, out := core.NewBuilder(k), k.AddMemory(&core.Memory{}), k.AddMemory(&core.Memory{})
	inputs := wrap(b, b.LoadWide(in, p.typ, 2, b.Int(core.I32, 0)))
	result := p.build(inputs[0], inputs[1]).Value
	b.Store(out, b.Int(core.I32, 0), b.Resize(b.Bitcast(result, core.Int(int(result.Type.Bits))), core.I64, false))
	before := k.String()
	applied := HidePatterns(k, to, workaround.Choice{}.For(to))
	require.NoError(t, k.Verify())
	require.Equal(t, applied == 0, before == k.String())
	return applied == 0
}

// carry passes a value through a loop that applies step to it.
func carry(start, iterations value, step func(value) value) value {
	b := start.b
	results := b.For(core.ULt, b.Int(core.I32, 0), iterations.Value, b.Int(core.I32, 1), []*core.Value{start.Value},
		func(_ *core.Value, carried []*core.Value) []*core.Value { return unwrap(step(value{carried[0], b})) })
	return value{results[0], b}
}

func TestFaultyPatternsAreHidden(t *testing.T) {
	negativeZero := math.Copysign(0, -1)
	for name, p := range map[string]pattern{
		"negation":               {core.I8, func(x, _ value) value { return x.like(0).sub(x) }},
		"product with -1":        {core.I8, func(x, _ value) value { return x.mul(-1) }},
		"absolute value":         {core.I32, func(x, _ value) value { return x.op(core.Abs) }},
		"shift of a negative":    {core.I32, func(x, _ value) value { return x.or(math.MinInt32).ashr(2) }},
		"signed beside unsigned": {core.I32, func(x, y value) value { y.op(core.ULt, x); return x.op(core.SLt, y) }},
		"two conditions ordered": {core.I32, func(x, y value) value {
			return x.like(0).except(x.eq(0), 1).op(core.ULt, x.like(0).except(y.eq(0), 1))
		}},
		"loop from the greatest i32": {core.I32, func(x, _ value) value {
			return carry(x.like(math.MaxInt32), x, func(v value) value { return v.xor(-1) })
		}},
		"narrow maximum":             {core.I16, func(x, y value) value { return x.op(core.SMax, y) }},
		"narrow difference extended": {core.I8, func(x, y value) value { return x.sub(y).resize(core.I32, true) }},
		"narrow choice negated":      {core.I8, func(x, y value) value { return x.except(x.lt(y), -5).mul(-1) }},
		"maxima of a difference":     {core.I32, func(x, y value) value { return x.sub(y).op(core.SMax, y).op(core.SMax, 0) }},
		"carried maximum of a difference": {core.I32, func(x, y value) value {
			return carry(x.like(0), x, func(v value) value { return v.op(core.SMax, x.sub(y)) })
		}},
		"signed minimum of an unsigned maximum": {core.I32, func(x, _ value) value { return x.op(core.UMax, 4).op(core.SMin, 6) }},
		"shift of a negative sum":               {core.I32, func(x, _ value) value { return x.shr(1).add(math.MinInt32).ashr(2) }},
		"word shifted by 31":                    {core.I32, func(x, _ value) value { return x.resize(core.I64, true).shl(31) }},
		"upper byte extended":                   {core.I16, func(x, _ value) value { return x.shr(8).resize(core.I32, false) }},
		"high half added":                       {core.I32, func(x, y value) value { return x.op(core.UMulHigh, y).add(x) }},
		"condition and constant ordered":        {core.I32, func(x, _ value) value { return x.like(0).except(x.eq(0), -1).shr(1).ge(1) }},
		"maximum after a minimum":               {core.F32, func(x, _ value) value { return x.op(core.MinNum, 1).op(core.MaxNum, 0) }},
		"two f16 maxima":                        {core.F16, func(x, y value) value { return x.op(core.MaxNum, y).op(core.MaxNum, 2) }},
		"f16 used beside its choice":            {core.F16, func(x, y value) value { return x.except(x.lt(y), y).add(y) }},
		"choice of -0":                          {core.F32, func(x, y value) value { return x.like(1).except(x.lt(y), negativeZero) }},
		"negated choice of 0":                   {core.F32, func(x, y value) value { return x.like(1).except(x.lt(y), 0).neg() }},
		"-0 from bits":                          {core.I32, func(x, y value) value { return y.except(x.eq(0), math.MinInt32).bitcast(core.F32) }},
		"|x| above a negative":                  {core.F64, func(x, _ value) value { return x.abs().gt(-1) }},
		"negated |x|":                           {core.F64, func(x, _ value) value { return x.abs().neg() }},
	} {
		assert.False(t, p.survives(t, generous.target), name)
		assert.True(t, p.survives(t, &target.Target{Flavor: target.OpenCL}), "%s, for OpenCL", name)
	}
}

// Hiding any of these costs a kernel that is made of it from several percent to half its speed.
func TestCommonPatternsStayVisible(t *testing.T) {
	for name, p := range map[string]pattern{
		"clamped index": {core.I32, func(x, _ value) value { return x.and(255).add(8).op(core.UMin, 100) }},
		"sum from zero": {core.F32, func(x, _ value) value {
			return carry(x.like(0), x.typed(core.I32, 9), func(v value) value { return v.add(x) })
		}},
		"recurrence of maxima and shifts": {core.I32, func(x, y value) value {
			return carry(x, y, func(v value) value { return v.add(y).op(core.SMax, v.ashr(2)).op(core.SMax, x).op(core.SMin, y) })
		}},
		"clamped difference":     {core.I32, func(x, y value) value { return x.sub(y).op(core.SMax, -128).op(core.SMin, 127) }},
		"distance of bytes":      {core.I8, func(x, y value) value { return x.resize(core.I32, false).sub(y.resize(core.I32, false)).abs() }},
		"hash shifted by 31":     {core.I64, func(x, y value) value { return x.add(y).shl(31) }},
		"signed nibble":          {core.I32, func(x, _ value) value { return x.shl(24).ashr(28).emit(core.SToF, core.F32) }},
		"upper nibble of a byte": {core.I8, func(x, _ value) value { return x.shr(4).resize(core.I32, false) }},
		"high half mixed":        {core.I32, func(x, y value) value { return x.op(core.UMulHigh, y).xor(x) }},
		"saturation":             {core.F16, func(x, y value) value { return x.mul(y).op(core.MaxNum, 0).op(core.MinNum, 1) }},
		"leaky rectifier":        {core.F16, func(x, y value) value { return x.except(x.lt(0), x.mul(y)) }},
		"maximum of inputs":      {core.I32, func(x, y value) value { return x.op(core.SMax, y) }},
		"|x| below a positive":   {core.F32, func(x, _ value) value { return x.abs().lt(2) }},
	} {
		assert.True(t, p.survives(t, generous.target), name)
	}
}

// The opaque zeros of two differences would cancel if both were added.
func TestADifferenceOfDifferencesIsHiddenByItsBits(t *testing.T) {
	k := &core.Kernel{Block: [3]int{1, 1, 1}}
	b, m := core.NewBuilder(k), k.AddMemory(&core.Memory{})
	in := wrap(b, b.LoadWide(m, core.I32, 4, b.Int(core.I32, 0)))
	difference := in[0].sub(in[1].neg())
	b.Store(m, b.Int(core.I32, 0), difference.op(core.SMax, in[2]).op(core.SMax, in[3]).Value)
	HidePatterns(k, generous.target, workaround.Choice{}.For(generous.target))
	require.NoError(t, k.Verify())
	assert.Equal(t, core.Or, difference.Def.Code)
}
