package numeric

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/core/coretest"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/target"
)

// driver runs legalized core as a Vulkan driver may. It fails on what the
// passes promise not to leave, and gives garbage where a result is undefined.
type driver struct {
	name   string
	target *target.Target
	// sloppy uses all the freedom that Vulkan gives: it does not fuse, flushes
	// subnormals, truncates in conversions and errs by nearly all that is allowed.
	sloppy bool
	// workarounds are on beside the target's own.
	workarounds workaround.Set
}

var (
	generous = driver{name: "generous", target: target.VulkanDevice("a generous device", 3, []string{
		"shaderInt8", "shaderInt16", "shaderInt64", "shaderFloat16", "shaderFloat64",
		"shaderRoundingModeRTEFloat16", "shaderRoundingModeRTEFloat32", "shaderRoundingModeRTEFloat64",
	})}
	halves    = driver{name: "halves", target: target.VulkanDevice("a device with f16", 1, []string{"shaderFloat16", "shaderFloat64", "shaderInt64"})}
	minimal   = driver{name: "minimal", target: target.VulkanDevice("a minimal device", 0, []string{"shaderFloat64"}), sloppy: true}
	noDoubles = driver{name: "no doubles", target: target.VulkanDevice("a device without f64", 1, nil)}
	drivers   = []driver{generous, halves, minimal}
)

// legalize runs the passes of this package, with the target's default workarounds.
func (d driver) legalize(t *testing.T, k *core.Kernel) {
	t.Helper()
	verify := func(err error) {
		t.Helper()
		require.NoError(t, err)
		require.NoError(t, k.Verify())
	}
	on := workaround.Choice{}.For(d.target) | d.workarounds
	verify(nil)
	k.SoftFloat64 = !d.target.Has(target.Float64)
	EmulateFMA(k, d.target, map[int]bool{})
	verify(ExpandMath(k, d.target, on))
	EmulateFloat64(k)
	if on.Has(workaround.ExpandFloat64) {
		ExpandFloat64(k)
	}
	verify(EmulateFloats(k, d.target))
	verify(ExpandIntegers(k, d.target))
	verify(WidenIntegers(k, d.target))
	if on.Has(workaround.SplitInt64) {
		ExpandInt64Division(k)
	}
	verify(SplitInt64(k, d.target))
}

// compile returns a function from the bits of build's arguments to those of its result.
func (d driver) compile(t *testing.T, types []core.Type, build func(b *core.Builder, args []*core.Value) *core.Value) func(...uint64) uint64 {
	t.Helper()
	k := &core.Kernel{Block: [3]int{1, 1, 1}}
	b, words := core.NewBuilder(k), k.AddMemory(&core.Memory{})
	args := make([]*core.Value, len(types))
	for i, typ := range types {
		whole := b.Emit(core.Join, core.I64, b.LoadWide(words, core.I32, 2, b.Int(core.I32, int64(2*i)))...)
		args[i] = b.Bitcast(b.Resize(whole, core.Int(int(typ.Bits)), false), typ)
	}
	result := build(b, args)
	whole := b.Resize(b.Bitcast(result, core.Int(int(result.Type.Bits))), core.I64, false)
	b.Store(words, b.Int(core.I32, 0), b.Split(whole, core.I32)...)
	d.legalize(t, k)
	k.Body.Walk(func(op *core.Op) {
		typ, found := findType(op, func(typ core.Type) bool { return !supports(d.target, typ) })
		require.False(t, found, "%s uses %s", op.Code, typ)
		require.True(t, isExpanded(op), "%s was not expanded", op.Code)
	})

	unit := floatUnit{d, rand.New(rand.NewPCG(1, 2))}
	m := coretest.Machine{Memory: map[coretest.Cell]uint64{}, Float: unit.float, Undefined: unit.noise.Uint64}
	word := func(i int) coretest.Cell { return coretest.Cell{Index: uint64(i)} }
	return func(args ...uint64) uint64 {
		for i, arg := range args {
			m.Memory[word(2*i)], m.Memory[word(2*i+1)] = arg&math.MaxUint32, arg>>32
		}
		m.Run(k)
		return m.Memory[word(0)] | m.Memory[word(1)]<<32
	}
}

// op compiles a copy of one op.
func (d driver) op(t *testing.T, op core.Op, result core.Type, args ...core.Type) func(...uint64) uint64 {
	t.Helper()
	return d.compile(t, args, func(b *core.Builder, args []*core.Value) *core.Value {
		op.Args = args
		return b.Append(&op, result).Result()
	})
}

// isExpanded reports whether an op is one that the passes may leave.
func isExpanded(op *core.Op) bool {
	if isFloatArithmetic(op.Code) {
		return op.Flags.Has(core.Native)
	}
	switch op.Code {
	case core.Select, core.If, core.Loop, core.And, core.Or, core.Xor, core.Eq, core.Ne:
		return true
	case core.UMulHigh, core.SMulHigh, core.Clz, core.Ctz, core.PopCount:
		return op.Args[0].Type == core.I32
	case core.SRem, core.IPowI:
		return false
	}
	return op.Args[0].Type != core.Bool
}

// floatUnit computes float ops with the errors that its driver is allowed.
type floatUnit struct {
	driver
	noise *rand.Rand
}

func decode(t core.Type, bits uint64) float64 {
	switch t {
	case core.F16:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case core.BF16:
		return float64(math.Float32frombits(uint32(bits) << 16))
	case core.F32:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// encode rounds to nearest even.
func encode(t core.Type, x float64) uint64 {
	if t.Bits == 16 {
		x = roundTo(t, x, core.NearestEven)
	}
	switch t {
	case core.F16:
		return uint64(float16.Fromfloat32(float32(x)).Bits())
	case core.BF16:
		return uint64(math.Float32bits(float32(x)) >> 16)
	case core.F32:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// ulp is the spacing of a type's numbers at x.
func ulp(t core.Type, x float64) float64 {
	f := formatOf(t)
	return math.Ldexp(1, min(max(math.Ilogb(x), 1-f.bias), f.bias)-f.digits+1)
}

func largest(t core.Type) float64 { return decode(t, formatOf(t).infinity()-1) }

func isSubnormal(t core.Type, x float64) bool {
	return x != 0 && math.Abs(x) < powerOfTwo(1-formatOf(t).bias)
}

// roundTo rounds x to a type by counting its units in the last place.
func roundTo(t core.Type, x float64, mode core.Rounding) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return x
	}
	round := [...]func(float64) float64{
		core.NearestEven: math.RoundToEven, core.NearestAway: math.Round,
		core.Downward: math.Floor, core.Upward: math.Ceil, core.TowardZero: math.Trunc,
	}[mode]
	v := round(x/ulp(t, x)) * ulp(t, x)
	switch {
	case math.Abs(v) <= largest(t):
		return v
	case round(math.Copysign(0.75, x)) == 0:
		return math.Copysign(largest(t), x)
	}
	return math.Copysign(infinity, x)
}

func (u floatUnit) flush(t core.Type, x float64) float64 {
	if u.sloppy && isSubnormal(t, x) {
		return math.Copysign(0, x)
	}
	return x
}

// blur adds an error to an f32 result that is neither exact by IEEE 754 nor zero.
func (u floatUnit) blur(t core.Type, x, ulps, absolute float64) float64 {
	if !u.sloppy || t != core.F32 || x == 0 || isSubnormal(t, x) || math.Abs(x) >= largest(t)/2 || math.IsNaN(x) {
		return x
	}
	return x + (2*u.noise.Float64()-1)*max((ulps-0.5)*ulp(t, x), absolute)
}

func (u floatUnit) float(op *core.Op, operands []uint64) uint64 {
	from, to := op.Args[0].Type, op.Result().Type
	var args [3]float64
	for i, operand := range operands {
		args[i] = u.flush(from, decode(from, operand))
	}
	x, y := args[0], args[1]
	var v float64
	switch op.Code {
	case core.FCmp:
		if op.Imm&relation(x, y) != 0 {
			return 1
		}
		return 0
	case core.FToS:
		if limit := powerOfTwo(int(to.Bits) - 1); -limit <= math.Trunc(x) && x < limit {
			return uint64(int64(x))
		}
		return u.noise.Uint64()
	case core.FToU:
		if -1 < x && x < powerOfTwo(int(to.Bits)) {
			return uint64(math.Abs(x))
		}
		return u.noise.Uint64()
	case core.SToF, core.UToF:
		v = roundInt(to, integer(from, operands[0], op.Code == core.SToF), u.conversions())
	case core.FConvert:
		v = roundTo(to, x, u.conversions())
	default:
		v = u.arithmetic(op.Code, to, x, y, args[2])
	}
	return encode(to, u.flush(to, v))
}

func (u floatUnit) conversions() core.Rounding {
	if u.target.Has(target.RoundingModeRTE) {
		return core.NearestEven
	}
	return core.TowardZero
}

func relation(x, y float64) int64 {
	switch {
	case x < y:
		return core.Less
	case x == y:
		return core.Equal
	case x > y:
		return core.Greater
	}
	return core.Unordered
}

func (u floatUnit) arithmetic(code core.Code, t core.Type, x, y, z float64) float64 {
	const garbage = 42
	switch code {
	case core.FAdd, core.FSub, core.FMul, core.FNeg, core.FAbs:
		return goFunctions[code](x, y)
	case core.Floor, core.Ceil, core.FTrunc, core.RoundEven:
		if u.sloppy && math.Abs(x) > 1<<24 {
			return x
		}
		return goFunctions[code](x, y) + 0 // loses the sign of zero
	case core.MinNum, core.MaxNum:
		if x == y {
			return x
		}
		return goFunctions[code](x, y)
	case core.Fma:
		if u.sloppy {
			return u.flush(t, decode(t, encode(t, x*y))) + z
		}
		return math.FMA(x, y, z)
	case core.FDiv:
		if u.sloppy && math.Abs(y) > powerOfTwo(formatOf(t).bias-1) {
			return x * math.Copysign(0, y)
		}
		return u.blur(t, x/y, 2.5, 0)
	case core.Sqrt:
		if x < 0 {
			return garbage
		}
		return u.blur(t, math.Sqrt(x), 4.5, 0)
	}
	if t == core.F32 {
		v := goFunctions[code](x, y)
		switch code {
		case core.Rsqrt, core.Ln, core.Log2, core.Sin, core.Cos:
			periodic := code == core.Sin || code == core.Cos
			switch {
			case periodic && math.Abs(x) > math.Pi+1e-6, !periodic && x <= 0:
				return garbage
			case periodic:
				return u.blur(t, v, 1, 0x1p-11)
			case code == core.Rsqrt:
				return u.blur(t, v, 2, 0)
			}
			return u.blur(t, v, 3, 0x1p-21)
		case core.Exp, core.Exp2:
			return u.blur(t, v, 3+2*math.Abs(x), 0)
		}
	}
	panic(fmt.Sprintf("Vulkan has no dependable %s on %s", code, t))
}
