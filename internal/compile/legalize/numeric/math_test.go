package numeric

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

type goFunction = func(x, y float64) float64

func one(f func(float64) float64) goFunction { return func(x, _ float64) float64 { return f(x) } }

func ignoringNaN(f goFunction) goFunction {
	return func(x, y float64) float64 {
		switch {
		case math.IsNaN(x):
			return y
		case math.IsNaN(y):
			return x
		}
		return f(x, y)
	}
}

func minimum(x, y float64) float64 { return min(x, y) }
func maximum(x, y float64) float64 { return max(x, y) }

// goFunctions gives each op's meaning. Where Go's function of that name loses
// digits or range, an identity stands in for it.
var goFunctions = map[core.Code]goFunction{
	core.FAdd: func(x, y float64) float64 { return x + y }, core.FSub: func(x, y float64) float64 { return x - y },
	core.FMul: func(x, y float64) float64 { return x * y }, core.FDiv: func(x, y float64) float64 { return x / y },
	core.Minimum: minimum, core.Maximum: maximum, core.MinNum: ignoringNaN(minimum), core.MaxNum: ignoringNaN(maximum),
	core.FRem: math.Mod, core.CopySign: math.Copysign, core.Pow: goPow,
	core.Atan2: func(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) },
	core.FNeg:  one(func(x float64) float64 { return -x }), core.FAbs: one(math.Abs),
	core.Floor: one(math.Floor), core.Ceil: one(math.Ceil), core.FTrunc: one(math.Trunc),
	core.Round: one(math.Round), core.RoundEven: one(math.RoundToEven),
	core.Sqrt: one(math.Sqrt), core.Rsqrt: one(func(x float64) float64 { return 1 / math.Sqrt(x) }), core.Cbrt: one(math.Cbrt),
	core.Exp: one(goExp), core.Exp2: one(goExp2), core.Expm1: one(math.Expm1),
	core.Ln: one(goLog), core.Log1p: one(math.Log1p),
	core.Log2:  one(func(x float64) float64 { return goLog(x) * math.Log2E }),
	core.Log10: one(func(x float64) float64 { return goLog(x) * math.Log10E }),
	core.Sin:   one(func(x float64) float64 { s, _ := goSinCos(x); return s }),
	core.Cos:   one(func(x float64) float64 { _, c := goSinCos(x); return c }),
	core.Tan:   one(func(x float64) float64 { s, c := goSinCos(x); return s / c }),
	core.Asin:  one(func(x float64) float64 { return math.Atan2(x, math.Sqrt(math.FMA(-x, x, 1))) }),
	core.Acos:  one(func(x float64) float64 { return math.Atan2(math.Sqrt(math.FMA(-x, x, 1)), x) }),
	core.Atan:  one(math.Atan), core.Tanh: one(math.Tanh),
	core.Sinh:  one(goSinh),
	core.Cosh:  one(func(x float64) float64 { return 2*math.Sinh(x/2)*math.Sinh(x/2) + 1 }),
	core.Asinh: one(math.Asinh), core.Acosh: one(math.Acosh), core.Atanh: one(math.Atanh),
	core.Erf: one(math.Erf), core.Erfc: one(math.Erfc),
}

func goExp(x float64) float64 {
	if x > 700 {
		return math.Exp(x-32) * math.Exp(32)
	}
	return math.Exp(x)
}

func goExp2(x float64) float64 {
	if x < -1000 {
		return math.Exp2(x+64) * 0x1p-64
	}
	return math.Exp2(x)
}

func goSinh(x float64) float64 {
	if math.Abs(x) > 700 {
		return 2 * math.Sinh(x/2) * math.Cosh(x/2)
	}
	return math.Sinh(x)
}

func goLog(x float64) float64 {
	if isSubnormal(core.F64, x) {
		return math.Log(x*0x1p60) - 60*math.Ln2
	}
	return math.Log(x)
}

func bigFloat(x float64) *big.Float { return new(big.Float).SetPrec(1300).SetFloat64(x) }

// bigHalfPi is π/2 by the iteration of Gauss and Legendre.
var bigHalfPi = func() *big.Float {
	a, b, t := bigFloat(1), bigFloat(0).Sqrt(bigFloat(0.5)), bigFloat(0.25)
	for i := range 12 {
		mean := bigFloat(0).Add(a, b)
		mean.SetMantExp(mean, -1)
		b.Sqrt(b.Mul(a, b))
		a.Sub(a, mean)
		t.Sub(t, a.SetMantExp(a.Mul(a, a), i))
		a = mean
	}
	return a.Quo(a.Mul(a, a), t.Add(t, t))
}()

// goSinCos reduces its argument exactly before it asks Go.
func goSinCos(x float64) (sin, cos float64) {
	if !(math.Abs(x) > 0.5) || math.IsInf(x, 0) {
		return math.Sincos(x)
	}
	quadrants := bigFloat(0).Quo(bigFloat(x), bigHalfPi)
	q, _ := quadrants.Add(quadrants, bigFloat(math.Copysign(0.5, x))).Int(nil)
	r, _ := quadrants.Sub(bigFloat(x), quadrants.Mul(quadrants.SetInt(q), bigHalfPi)).Float64()
	sin, cos = math.Sincos(r)
	for range q.Mod(q, big.NewInt(4)).Int64() {
		sin, cos = cos, -sin
	}
	return sin, cos
}

// goPow multiplies out squares and square roots of x by the binary digits of y.
func goPow(x, y float64) float64 {
	rough := math.Pow(x, y)
	if size := math.Abs(y * goLog(math.Abs(x))); math.IsNaN(rough) || !(size > 0x1p-70 && size < 800) {
		return rough
	}
	power, square := bigFloat(1).SetPrec(160), bigFloat(math.Abs(x)).SetPrec(160)
	root := new(big.Float).Set(square)
	whole, fraction := math.Modf(math.Abs(y))
	for ; whole > 0; whole = math.Floor(whole / 2) {
		if math.Mod(whole, 2) == 1 {
			power.Mul(power, square)
		}
		square.Mul(square, square)
	}
	for fraction > 0 {
		root.Sqrt(root)
		if whole, fraction = math.Modf(2 * fraction); whole == 1 {
			power.Mul(power, root)
		}
	}
	if y < 0 {
		power.Quo(bigFloat(1), power)
	}
	v, _ := power.Float64()
	return math.Copysign(v, rough)
}

var (
	floatTypes  = []core.Type{core.F16, core.BF16, core.F32, core.F64}
	binaryCodes = []core.Code{
		core.FAdd, core.FSub, core.FMul, core.FDiv, core.FRem, core.Minimum, core.Maximum,
		core.MinNum, core.MaxNum, core.CopySign, core.Pow, core.Atan2,
	}
)

// edges requadrants the numbers of a type at which functions have special cases.
func edges(t core.Type) []float64 {
	f := formatOf(t)
	var list []float64
	for _, x := range []float64{
		0, infinity, nan, 1, 1 + ulp(t, 1), 1 - ulp(t, 0.5), 0.5, 0.5 - ulp(t, 0.25), 1.5, 2, 2.5, 3, 27, 0.001,
		largest(t), powerOfTwo(f.bias), powerOfTwo(1 - f.bias), ulp(t, 0), powerOfTwo(f.digits) - 1, powerOfTwo(f.digits-1) - 0.5,
		math.Pi, math.Pi / 2, float64(f.bias) * math.Ln2, float64(f.bias+1)*math.Ln2 + 0.5,
		16367173 * 0x1p72, 6381956970095103 * 0x1p797, 161 * math.Pi / 2, // nearest to multiples of π/2
	} {
		x = decode(t, encode(t, x))
		list = append(list, x, -x)
	}
	return list
}

// sample draws from all bit patterns, from moderate numbers and from those near 1.
func sample(t core.Type, random *rand.Rand) float64 {
	x := 2*random.Float64() - 1
	switch random.IntN(4) {
	case 0:
		return decode(t, random.Uint64())
	case 1:
		x = 1 + math.Ldexp(x, -random.IntN(20))
	case 2:
		x = math.Ldexp(x, random.IntN(24)-2)
	default:
		x = math.Ldexp(x, random.IntN(8)-2)
	}
	return decode(t, encode(t, x))
}

func operands(t core.Type, binary bool, n int) [][2]float64 {
	var list [][2]float64
	for _, x := range edges(t) {
		list = append(list, [2]float64{x, x})
		if binary {
			for _, y := range edges(t) {
				list = append(list, [2]float64{x, y})
			}
		}
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range n {
		list = append(list, [2]float64{sample(t, random), sample(t, random)})
	}
	return list
}

// bound is the table of docs/reference/precision.md. The f64 figures include Go's own error.
func bound(code core.Code, t core.Type, x float64) float64 {
	switch code {
	case core.FAdd, core.FSub, core.FMul, core.FRem, core.Minimum, core.Maximum, core.MinNum, core.MaxNum, core.CopySign,
		core.FNeg, core.FAbs, core.Floor, core.Ceil, core.FTrunc, core.Round, core.RoundEven:
		return 0
	}
	switch {
	case t.Bits == 16:
		return 0.51
	case code == core.FDiv:
		return 2.5
	case code == core.Rsqrt:
		return 2
	case code == core.Sqrt:
		return 4.5
	case t == core.F32 && (code == core.Exp || code == core.Exp2):
		return 3 + 2*min(math.Abs(x), 150)
	case t == core.F32 && slices.Contains([]core.Code{core.Asin, core.Acos, core.Acosh, core.Erfc}, code):
		return 12
	}
	return 8
}

// errorULPs is infinite for a wrong NaN or sign of zero.
func errorULPs(t core.Type, got, want float64) float64 {
	rounded := decode(t, encode(t, want))
	switch {
	case math.IsNaN(got) && math.IsNaN(want), math.Float64bits(got) == math.Float64bits(rounded):
		return 0
	case math.IsNaN(got), math.IsNaN(want), want == 0, math.Signbit(got) != math.Signbit(want):
		return infinity
	case math.IsInf(got, 0):
		got = math.Copysign(largest(t), got)
	}
	return math.Abs(got-want) / ulp(t, want)
}

// mayFlush reports whether a subnormal among the numbers lets the driver flush it, and so be inexact.
func (d driver) mayFlush(t core.Type, numbers ...float64) bool {
	return d.sloppy && t != core.F16 && slices.ContainsFunc(numbers, func(x float64) bool { return isSubnormal(t, x/(1+0x1p-18)) })
}

func TestFunctions(t *testing.T) {
	for code, f := range goFunctions {
		binary := slices.Contains(binaryCodes, code)
		for _, typ := range floatTypes {
			t.Run(fmt.Sprintf("%s/%s", code, typ), func(t *testing.T) {
				types, samples := []core.Type{typ}, 2000
				if binary {
					types, samples = []core.Type{typ, typ}, 600
				}
				inputs := operands(typ, binary, samples)
				wants := make([]float64, len(inputs))
				for i, in := range inputs {
					wants[i] = f(in[0], in[1])
				}
				for _, d := range drivers {
					run, worst := d.op(t, core.Op{Code: code}, typ, types...), 0.0
					for i, in := range inputs {
						x, y, want := in[0], in[1], wants[i]
						eitherZero := x == 0 && y == 0 && (code == core.MinNum || code == core.MaxNum)
						if eitherZero || d.mayFlush(typ, x, y, want) {
							continue
						}
						got := decode(typ, run(encode(typ, x), encode(typ, y)))
						e := errorULPs(typ, got, want)
						if e > bound(code, typ, x) {
							require.Failf(t, "wrong result", "%s: f(%v, %v) = %v, want %v: %.2f ULP", d.name, x, y, got, want, e)
						}
						worst = max(worst, e)
					}
					t.Logf("%s: %.2f ULP", d.name, worst)
				}
			})
		}
	}
}

func TestPowKeepsItsDigitsAtLargeExponents(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, typ := range []core.Type{core.F32, core.F64} {
		for _, d := range append(drivers, noDoubles) {
			run := d.op(t, core.Op{Code: core.Pow}, typ, typ, typ)
			for range 200 {
				x := decode(typ, encode(typ, 0.68+0.76*random.Float64()))
				y := decode(typ, encode(typ, float64(formatOf(typ).bias-3)/math.Log2(x)))
				got := decode(typ, run(encode(typ, x), encode(typ, y)))
				require.LessOrEqual(t, errorULPs(typ, got, goPow(x, y)), 8.0, "%s: %v^%v", d.name, x, y)
			}
		}
	}
}

func TestConstantOperands(t *testing.T) {
	for _, code := range []core.Code{core.Minimum, core.Maximum, core.Pow, core.FDiv} {
		for _, typ := range floatTypes {
			for _, y := range append(edges(typ), 7, 8) {
				run := minimal.compile(t, []core.Type{typ}, func(b *core.Builder, args []*core.Value) *core.Value {
					return b.Emit(code, typ, args[0], b.Kernel.Const(typ, encode(typ, y)))
				})
				for _, x := range edges(typ) {
					if want := goFunctions[code](x, y); !minimal.mayFlush(typ, x, y, want) {
						got := decode(typ, run(encode(typ, x)))
						require.LessOrEqual(t, errorULPs(typ, got, want), bound(code, typ, x), "%s %s: %v, %v gave %v", code, typ, x, y, got)
					}
				}
			}
		}
	}
}

func TestIntegerExponents(t *testing.T) {
	for _, typ := range floatTypes {
		for _, exponent := range []core.Type{core.I8, core.I32, core.I64} {
			for _, d := range append(drivers, noDoubles) {
				run := d.op(t, core.Op{Code: core.FPowI}, typ, typ, exponent)
				for _, n := range []int64{0, 1, -1, 2, -3, 127, -128, 1<<29 + 77, -1<<29 - 1, math.MinInt32, 1<<52 + 1} {
					n = exponent.Signed(uint64(n))
					for _, x := range edges(typ) {
						if want := goPow(x, float64(n)); !d.mayFlush(typ, x, want) {
							got := decode(typ, run(encode(typ, x), uint64(n)))
							require.LessOrEqual(t, errorULPs(typ, got, want), bound(core.FPowI, typ, x), "%s %s: %v^%d gave %v", d.name, typ, x, n, got)
						}
					}
				}
			}
		}
	}
}

func TestComparisons(t *testing.T) {
	for _, typ := range floatTypes {
		for mask := int64(1); mask < 15; mask++ {
			run := halves.op(t, core.Op{Code: core.FCmp, Imm: mask}, core.Bool, typ, typ)
			for _, in := range operands(typ, true, 0) {
				require.Equal(t, mask&relation(in[0], in[1]) != 0, run(encode(typ, in[0]), encode(typ, in[1])) == 1, "%s %v", typ, in)
			}
		}
	}
}

func TestApproximations(t *testing.T) {
	for code, tolerance := range map[core.Code]float64{
		core.Ln: 2e-6, core.Log2: 2e-6, core.Log10: 2e-6, core.Tanh: 2e-6, core.Pow: 2e-5,
		core.Sin: 6e-4, core.Cos: 6e-4, core.Tan: 0.02, core.FDiv: 1e-6,
	} {
		types := []core.Type{core.F32}
		if slices.Contains(binaryCodes, code) {
			types = append(types, core.F32)
		}
		run := minimal.op(t, core.Op{Code: code, Flags: core.Approximate}, core.F32, types...)
		for _, x := range []float64{-100, -2, 0.25, 1, 3, 100} {
			got, want := decode(core.F32, run(encode(core.F32, x), encode(core.F32, 3))), goFunctions[code](x, 3)
			assert.InDelta(t, want, got, tolerance*max(1, math.Abs(want)), "%s(%v)", code, x)
		}
	}
}

// oneOp requadrants a kernel that applies an op to loaded values.
func oneOp(op core.Op, typ core.Type, arguments int) *core.Kernel {
	k := &core.Kernel{}
	b := core.NewBuilder(k)
	b.Origin = "an op"
	for range arguments {
		op.Args = append(op.Args, b.Load(k.AddMemory(&core.Memory{}), typ, b.Int(core.I32, 0)))
	}
	b.Append(&op, typ)
	return k
}

func TestCommonOpsStayOneInstruction(t *testing.T) {
	openCL, err := target.Named("opencl")
	require.NoError(t, err)
	for _, c := range []struct {
		target    *target.Target
		op        core.Op
		arguments int
	}{
		{minimal.target, core.Op{Code: core.Exp}, 1},
		{minimal.target, core.Op{Code: core.Fma}, 3},
		{minimal.target, core.Op{Code: core.MaxNum}, 2},
		{minimal.target, core.Op{Code: core.Maximum, Flags: core.NoNaN | core.NoSignedZero}, 2},
		{minimal.target, core.Op{Code: core.FDiv, Flags: core.Reciprocal}, 2},
		{minimal.target, core.Op{Code: core.Rsqrt, Flags: core.NoNaN | core.NoInf}, 1},
		{openCL, core.Op{Code: core.Erf}, 1},
	} {
		k := oneOp(c.op, core.F32, c.arguments)
		driver{target: c.target}.legalize(t, k)
		assert.Len(t, k.Body.Ops, c.arguments+1, "%s", c.op.Code)
	}
}
