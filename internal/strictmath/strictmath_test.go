package strictmath

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var edges = []float64{0, math.Copysign(0, -1), 1, -1, 2, -2, 3, -3, 0.5, -0.5, 0x1p-1000, 1e300, -1e300, math.Inf(1), math.Inf(-1), math.NaN()}

// near holds got to within some ulps of want, and to it exactly if that is a zero or not finite.
func near(t *testing.T, want, got, ulps float64, call ...any) {
	t.Helper()
	same := math.Float64bits(want) == math.Float64bits(got) || math.IsNaN(want) && math.IsNaN(got)
	if !same && (want == 0 || !finite(want) || !(math.Abs(got-want) <= ulps*max(0x1p-52*math.Abs(want), 0x1p-1074))) {
		t.Fatalf("%v = %v, want %v", call, got, want)
	}
}

// Package math is an implementation apart. The ranges keep to where it is accurate itself.
func TestAgainstPackageMath(t *testing.T) {
	first := func(f func(float64) (float64, int)) func(float64) float64 {
		return func(x float64) float64 {
			y, sign := f(x)
			return y * float64(sign)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		ours, theirs func(float64) float64
		low, high    float64
	}{
		"exp": {Exp, math.Exp, -740, 700}, "exp2": {Exp2, math.Exp2, -1070, 1020}, "expm1": {Expm1, math.Expm1, -50, 50},
		"log": {Log, math.Log, 0, 4}, "log2": {Log2, math.Log2, 2, 1e9}, "log10": {Log10, math.Log10, 2, 1e9}, "log1p": {Log1p, math.Log1p, -1, 4},
		"sin": {Sin, math.Sin, -3, 3}, "cos": {Cos, math.Cos, -1.5, 1.5}, "tan": {Tan, func(x float64) float64 { return math.Sin(x) / math.Cos(x) }, -1.5, 1.5},
		"asin": {Asin, math.Asin, -0.9, 0.9}, "acos": {Acos, math.Acos, -0.9, 0.5}, "atan": {Atan, math.Atan, -9, 9},
		"sinh": {Sinh, math.Sinh, -30, 30}, "cosh": {Cosh, math.Cosh, -30, 30}, "tanh": {Tanh, math.Tanh, -30, 30},
		"asinh": {Asinh, math.Asinh, -1e9, 1e9}, "acosh": {Acosh, math.Acosh, 1, 1e9}, "atanh": {Atanh, math.Atanh, -1, 1},
		"erf": {Erf, math.Erf, -7, 7}, "erfc": {Erfc, math.Erfc, -7, 26}, "erfinv": {Erfinv, math.Erfinv, -1, 1}, "cbrt": {Cbrt, math.Cbrt, -1e9, 1e9},
		"gamma": {Gamma, math.Gamma, -10, 10}, "lgamma": {first(Lgamma), first(math.Lgamma), 3, 1e6},
	} {
		for range 20000 {
			x := c.low + (c.high-c.low)*random.Float64()
			if small := math.Ldexp(x, -random.IntN(40)); small >= c.low && random.IntN(2) == 0 {
				x = small
			}
			near(t, c.theirs(x), c.ours(x), 6, name, x)
		}
		for _, x := range edges {
			if name != "erfinv" && (name != "lgamma" || !math.Signbit(x) || x == -0.5) {
				near(t, c.theirs(x), c.ours(x), 6, name, x)
			}
		}
	}
	for _, x := range edges {
		for _, y := range edges {
			near(t, math.Pow(x, y), Pow(x, y), 4, "pow", x, y)
			near(t, math.Hypot(x, y), Hypot(x, y), 2, "hypot", x, y)
			near(t, math.Copysign(math.Atan2(y, x), y), Atan2(y, x), 2, "atan2", y, x)
		}
	}
}

func TestRepresentableResultsAreExact(t *testing.T) {
	factorial := 1.0
	for n := 1.0; n <= 22; n++ {
		require.Equal(t, factorial, Gamma(n))
		factorial *= n
		require.Equal(t, n, Log10(math.Pow10(int(n))))
		require.Equal(t, math.Pow10(int(n)), Pow(10, n))
	}
	for n := -1074; n < 1024; n++ {
		require.Equal(t, math.Ldexp(1, n), Exp2(float64(n)))
		require.Equal(t, float64(n), Log2(math.Ldexp(1, n)))
	}
	for x := -1000.0; x < 1000; x++ {
		require.Equal(t, x, Cbrt(x*x*x))
		require.Equal(t, x*x*x*x*x, Pow(x, 5))
	}
}

func TestComplexAgainstPackageCmplx(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	number := func() complex128 { return complex(6*random.Float64()-3, 6*random.Float64()-3) }
	for range 5000 {
		x, y := number(), number()
		for i, pair := range [][2]complex128{
			{x * y, Mul(x, y)}, {x / y, Div(x, y)}, {cmplx.Pow(x, y), ComplexPow(x, y)}, {cmplx.Sqrt(x), ComplexSqrt(x)}, {cmplx.Exp(x), ComplexExp(x)},
			{cmplx.Log(x), ComplexLog(x)}, {cmplx.Sin(x), ComplexSin(x)}, {cmplx.Cos(x), ComplexCos(x)}, {cmplx.Tanh(x), ComplexTanh(x)},
		} {
			require.Less(t, cmplx.Abs(pair[0]-pair[1]), 1e-12*cmplx.Abs(pair[0]), "function %d of %v and %v", i, x, y)
		}
	}
	for _, re := range edges {
		for _, im := range edges {
			z := complex(re, im)
			for _, pair := range [][2]complex128{{z / 2i, Div(z, 2i)}, {3 / z, Div(3, z)}} {
				near(t, real(pair[0]), real(pair[1]), 4, "quotient", z)
				near(t, imag(pair[0]), imag(pair[1]), 4, "quotient", z)
			}
		}
	}
	assert.Equal(t, -2i, ComplexSqrt(complex(-4, math.Copysign(0, -1))))
}

func BenchmarkFunctions(b *testing.B) {
	for name, f := range map[string]func(float64) float64{"exp": Exp, "log": Log, "sin": Sin, "tanh": Tanh, "erf": Erf} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				f(float64(i&1023) / 200)
			}
		})
	}
}
