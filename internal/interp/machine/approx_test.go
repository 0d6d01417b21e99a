package machine

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	half "github.com/x448/float16"

	"github.com/vkrun/vkrun/internal/value"
)

func TestFloat16MatchesALibrary(t *testing.T) {
	for b := range uint64(1 << 16) {
		want := float64(half.Frombits(uint16(b)).Float32())
		if math.IsNaN(want) {
			require.True(t, math.IsNaN(float16.decode(b)))
			continue
		}
		require.Equal(t, math.Float64bits(want), math.Float64bits(float16.decode(b)))
		// Each number, the tie above it, and the floats on both sides of the tie.
		for _, step := range []uint32{0, 0xfff, 0x1000, 0x1001} {
			if x := math.Float32frombits(math.Float32bits(float32(want)) + step); !math.IsNaN(float64(x)) {
				require.Equal(t, uint64(half.Fromfloat32(x).Bits()), float16.encode(float64(x)), "%g", x)
			}
		}
	}
}

func TestRoundingIsDoneOnce(t *testing.T) {
	assert.Equal(t, uint64(0x3f81), bfloat16.encode(1+0x1p-8+0x1p-40), "through f32 this is a tie")
	assert.InDelta(t, 0x1p62+0x1p39, single.round(single.fromUnsigned(1<<62+1<<38+1)), 0)
	for mode, want := range map[Rounding]float64{TowardZero: -2048, Upward: -2048, Downward: -2050, ToNearestAway: -2050} {
		assert.InDelta(t, want, float16.roundAs(-2049, mode), 0, mode)
	}
	assert.InDelta(t, 65504, float16.roundAs(1e9, TowardZero), 0)
}

// randomFloat returns an f32 of any size, often one that is small, short or near 1.
func randomFloat(random *rand.Rand) float32 {
	switch random.IntN(8) {
	case 0:
		return float32(math.Ldexp(random.NormFloat64(), random.IntN(270)-150))
	case 1:
		return float32(random.IntN(9) - 4)
	}
	return float32(random.NormFloat64())
}

func TestFMAIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	exact := func(x float32) *big.Float { return new(big.Float).SetPrec(2000).SetFloat64(float64(x)) }
	for i := range 20000 {
		x, y, z := randomFloat(random), randomFloat(random), randomFloat(random)
		if i%2 == 0 { // a product that is a tie, and a term too small for a float64 to keep
			x, y, z = 1+0x1p-12, 1+0x1p-12, float32(math.Ldexp(float64(z), -70))
		}
		sum := exact(x)
		want, _ := sum.Mul(sum, exact(y)).Add(sum, exact(z)).Float32()
		got, _ := single.roundResult(fmaF(single, approx{v: float64(x)}, approx{v: float64(y)}, approx{v: float64(z)}))
		require.InDelta(t, 0, distance(float64(want), single.decode(got)), 0, "%g %g %g", x, y, z)
	}
}

func flush(x float32) float32 {
	if math.Abs(float64(x)) < single.minNormal {
		return x * 0
	}
	return x
}

// The bound must cover a device that has any operands within theirs, flushes or
// not, and computes as loosely as Vulkan allows.
func TestBoundsCoverASimulatedDevice(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	off := func(x float64, ulps float64) float32 { return float32(x * (1 + (2*random.Float64()-1)*ulps*0x1p-24)) }
	devices := map[string]struct {
		operation *FloatOp
		run       func(x, y, z float32) float32
	}{
		"add":  {AddF, func(x, y, _ float32) float32 { return x + y }},
		"sub":  {SubF, func(x, y, _ float32) float32 { return x - y }},
		"mul":  {MulF, func(x, y, _ float32) float32 { return x * y }},
		"fma":  {FMA, func(x, y, z float32) float32 { return flush(float32(x*y)) + z }},
		"div":  {DivF, func(x, y, _ float32) float32 { return x * flush(off(1/float64(y), 1)) }},
		"max":  {MaximumF, func(x, y, _ float32) float32 { return max(x, y) }},
		"min":  {MinNumF, func(x, y, _ float32) float32 { return min(x, y) }},
		"rem":  {&FloatOp{apply: remF}, func(x, y, _ float32) float32 { return float32(math.Mod(float64(x), float64(y))) }},
		"exp":  {Exp, func(x, _, _ float32) float32 { return off(math.Exp2(float64(x*math.Log2E)), 2) }},
		"sqrt": {Sqrt, func(x, _, _ float32) float32 { return off(math.Sqrt(float64(x)), 4) }},
		"pow": {&FloatOp{apply: powF}, func(x, y, _ float32) float32 {
			return off(math.Pow(float64(x), float64(y)), min(16, 1e9*math.Abs(float64(x*y))))
		}},
	}
	for name, device := range devices {
		bounded := 0
		const trials = 15000
		for range trials {
			var regs [4]reg
			var args [3]approx
			var theirs [3]float32
			for i := range args {
				x := randomFloat(random)
				theirs[i] = off(float64(x), float64(random.IntN(2)*random.IntN(100)))
				if random.IntN(50) == 0 {
					theirs[i] *= 1 - 2*float32(min(math.Abs(float64(x)), 1)) // an error that may reach across zero
				}
				regs[i].bits = []uint64{0}
				regs[i].set(0, scalar{bits: uint64(math.Float32bits(x)), err: math.Abs(float64(theirs[i]) - float64(x))})
				args[i] = single.operand(regs[i].bits[0], regs[i].get(0).err)
			}
			if random.IntN(2) == 0 {
				theirs = [3]float32{flush(theirs[0]), flush(theirs[1]), flush(theirs[2])}
			}
			got := float64(flush(device.run(theirs[0], theirs[1], theirs[2])))
			want := single.scalar(device.operation.apply(single, args[0], args[1], args[2]))
			require.LessOrEqual(t, distance(got, single.decode(want.bits)), want.err, "%s of %v, as %v", name, args, theirs)
			require.True(t, want.err > 0 || math.Signbit(got) == math.Signbit(single.decode(want.bits)), "the sign of %s of %v, as %v", name, args, theirs)
			if finite(want.err) {
				bounded++
			}
			regs[3].bits = []uint64{0}
			if device.operation.fast != nil && device.operation.fast(&worker{noErrs: []float64{0}, units: newUnits(1)}, &regs[3], &regs[0], &regs[1], &regs[2], lanes{0}) {
				require.Equal(t, want.bits, regs[3].bits[0])
				require.LessOrEqual(t, distance(got, single.decode(want.bits)), regs[3].get(0).err, "fast %s of %v, as %v", name, args, theirs)
			}
		}
		assert.Greater(t, bounded, trials*9/10, name)
	}
}

func TestReductionBoundsCoverAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for o, apply := range map[*FloatOp]func(x, y float32) float32{
		AddF: func(x, y float32) float32 { return x + y },
		MulF: func(x, y float32) float32 { return x * y },
	} {
		for range 10000 {
			terms := make([]scalar, 2+random.IntN(12))
			for i := range terms {
				terms[i].bits = uint64(math.Float32bits(randomFloat(random)))
			}
			want := Combiner{Float: o, Type: value.F32}.reduce(terms)
			for len(terms) > 1 { // combine any two
				random.Shuffle(len(terms), func(i, j int) { terms[i], terms[j] = terms[j], terms[i] })
				terms[1].bits = uint64(math.Float32bits(flush(apply(f32(terms[0].bits), f32(terms[1].bits)))))
				terms = terms[1:]
			}
			require.LessOrEqual(t, distance(single.decode(terms[0].bits), single.decode(want.bits)), want.err)
		}
	}
}

// The device takes subnormals for zeros when it compares, and then passes on the one that came first.
func TestExtremaCoverSubnormalsThatArePassedOnWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	compared := func(x float32) float32 {
		if math.Abs(float64(x)) < 0x1p-126 {
			return 0
		}
		return x
	}
	for op, sign := range map[*FloatOp]float32{MaximumF: 1, MaxNumF: 1, MinimumF: -1, MinNumF: -1} {
		for range 2000 {
			terms := make([]float32, 2+random.IntN(4))
			var r scalar
			for i := range terms {
				bits := random.Uint32N(1<<random.IntN(25)) | random.Uint32N(2)<<31
				if terms[i] = math.Float32frombits(bits); i == 0 {
					r.bits = uint64(bits)
					continue
				}
				r.bits, r.err = single.roundResult(op.apply(single, single.operand(r.bits, r.err), single.operand(uint64(bits), 0), approx{}))
			}
			order := random.Perm(len(terms))
			got := terms[order[0]]
			for _, i := range order[1:] {
				if sign*compared(terms[i]) > sign*compared(got) {
					got = terms[i]
				}
			}
			require.LessOrEqual(t, math.Abs(float64(got)-single.decode(r.bits)), r.err, "%v in the order %v", terms, order)
		}
	}
}

func TestWideMultiplyAddMatchesThePlainOne(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	ls, taken := lanes{1, 2, 3, 4, 5}, 0
	for range 20000 {
		c := columns{unfused: random.IntN(2) == 0}
		for i, column := range []*[]uint64{&c.x, &c.y, &c.z} {
			errs := []*[]float64{&c.ex, &c.ey, &c.ez}[i]
			for range 6 {
				x := randomFloat(random)
				*column = append(*column, uint64(math.Float32bits(x)))
				*errs = append(*errs, math.Abs(float64(x))*random.Float64()*1e-6*float64(random.IntN(2)))
			}
		}
		wide := c
		c.out, c.err, wide.out, wide.err = make([]uint64, 6), make([]float64, 6), make([]uint64, 6), make([]float64, 6)
		rest, ok := wide.multiplyAddWide(ls)
		ok = ok && wide.multiplyAdd(rest)
		require.Equal(t, c.multiplyAdd(ls), ok)
		if ok {
			taken++
			require.Equal(t, c.out, wide.out)
			require.Equal(t, c.err, wide.err)
		}
	}
	assert.Greater(t, taken, 2000)
}

func TestSumsAllowHalfAnUlpAnAddition(t *testing.T) {
	var sum summation
	for _, term := range []float64{0x1.000002p0, 2.5, 4} {
		sum.add(approx{v: term})
	}
	// No partial sum reaches 8, and below that an ulp is 2^-21.
	assert.InEpsilon(t, 2*0x1p-22, sum.bound(single, sum.positive), 1e-6)
}
