package numeric_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/legalize/numeric"
	"github.com/vkrun/vkrun/internal/testenv/testdevice"
	"github.com/vkrun/vkrun/runtime"
)

var samples = flag.Int("samples", 0, "random operands for each emulated f64 op; 0 means 20,000, or some hundreds for a function that is not exact")

// softCase is MLIR that defines %r from the f64 %x, %y and %z, or from %n, which has the bits of %x.
type softCase struct {
	name, ops string
	want      func(x, y, z float64) float64
	ulps      float64
	// defined, unless nil, says for which x there is a result.
	defined func(x float64) bool
}

func arithmeticCases() []softCase {
	cases := []softCase{
		{name: "fma", ops: "%r = math.fma %x, %y, %z : f64", want: math.FMA},
		{
			name: "fpowi", ops: "%i = arith.trunci %n : i64 to i8\n%r = math.fpowi %y, %i : f64, i8", ulps: 8,
			want: func(x, y, _ float64) float64 { return numeric.GoPow(y, float64(int8(math.Float64bits(x)))) },
		},
	}
	add := func(operands string, ops map[core.Code]string) {
		for code, op := range ops {
			c := softCase{name: op, ops: fmt.Sprintf("%%r = %s %s : f64", op, operands)}
			c.want = func(x, y, _ float64) float64 { return numeric.GoFunctions[code](x, y) }
			if code != core.FDiv && code != core.Sqrt {
				c.ulps = numeric.Bound(code, core.F64, 0)
			}
			if code == core.MinNum || code == core.MaxNum { // which may give either zero
				c.defined = func(x float64) bool { return x != 0 }
			}
			cases = append(cases, c)
		}
	}
	add("%x, %y", map[core.Code]string{
		core.FAdd: "arith.addf", core.FSub: "arith.subf", core.FMul: "arith.mulf", core.FDiv: "arith.divf", core.FRem: "arith.remf",
		core.Minimum: "arith.minimumf", core.Maximum: "arith.maximumf", core.MinNum: "arith.minnumf", core.MaxNum: "arith.maxnumf",
		core.CopySign: "math.copysign", core.Pow: "math.powf", core.Atan2: "math.atan2",
	})
	unary := map[core.Code]string{core.FNeg: "arith.negf", core.FAbs: "math.absf", core.FTrunc: "math.trunc", core.Ln: "math.log"}
	for code := core.Floor; code <= core.Erfc; code++ {
		if unary[code] == "" {
			unary[code] = "math." + code.String()
		}
	}
	add("%x", unary)
	for _, c := range []float64{0.25, 0x1p1000, 5e-324, -3} {
		cases = append(cases, softCase{
			name: fmt.Sprint("times ", c), ops: fmt.Sprintf("%%c = arith.constant %#x : f64\n%%r = arith.mulf %%x, %%c : f64", math.Float64bits(c)),
			want: func(x, _, _ float64) float64 { return x * c },
		})
	}
	return cases
}

// comparisonCase gives one bit for each predicate.
func comparisonCase() softCase {
	// A predicate's place is its mask of core.Less, Equal, Greater and Unordered.
	predicates := strings.Fields("false olt oeq ole ogt one oge ord uno ult ueq ule ugt une uge true")
	ops := "%s0 = arith.constant 0 : i32\n"
	for mask, predicate := range predicates {
		ops += fmt.Sprintf(`%%p%[1]d = arith.cmpf %[2]s, %%x, %%y : f64
			%%b%[1]d = arith.constant %[3]d : i32
			%%t%[1]d = arith.select %%p%[1]d, %%b%[1]d, %%s0 : i32
			%%s%[4]d = arith.ori %%s%[1]d, %%t%[1]d : i32
		`, mask, predicate, 1<<mask, mask+1)
	}
	return softCase{name: "cmpf", ops: ops + "%r = arith.uitofp %s16 : i32 to f64", want: func(x, y, _ float64) (sum float64) {
		for mask := range predicates {
			if int64(mask)&numeric.Relation(x, y) != 0 {
				sum += math.Ldexp(1, mask)
			}
		}
		return sum
	}}
}

func conversionCases() []softCase {
	var cases []softCase
	add := func(name, ops string, want func(x float64, n uint64) float64, defined func(float64) bool) {
		cases = append(cases, softCase{name: name, ops: ops, defined: defined, want: func(x, _, _ float64) float64 { return want(x, math.Float64bits(x)) }})
	}
	for _, t := range []core.Type{core.F16, core.BF16, core.F32} {
		add("extf "+t.String(), fmt.Sprintf("%%i = arith.trunci %%n : i64 to i%d\n%%f = arith.bitcast %%i : i%[1]d to %s\n%%r = arith.extf %%f : %[2]s to f64", t.Bits, t),
			func(_ float64, n uint64) float64 { return numeric.Decode(t, n) }, nil)
		for mode, name := range strings.Fields("to_nearest_even downward upward toward_zero to_nearest_away") {
			add(fmt.Sprint("truncf ", t, " ", name), fmt.Sprintf("%%f = arith.truncf %%x %s : f64 to %s\n%%r = arith.extf %%f : %[2]s to f64", name, t),
				func(x float64, _ uint64) float64 { return numeric.RoundTo(t, x, core.Rounding(mode)) }, nil)
		}
	}
	const word = "%i = arith.trunci %n : i64 to i32\n"
	add("sitofp i64", "%r = arith.sitofp %n : i64 to f64", func(_ float64, n uint64) float64 { return float64(int64(n)) }, nil)
	add("uitofp i64", "%r = arith.uitofp %n : i64 to f64", func(_ float64, n uint64) float64 { return float64(n) }, nil)
	add("sitofp i32", word+"%r = arith.sitofp %i : i32 to f64", func(_ float64, n uint64) float64 { return float64(int32(n)) }, nil)
	add("uitofp i32", word+"%r = arith.uitofp %i : i32 to f64", func(_ float64, n uint64) float64 { return float64(uint32(n)) }, nil)
	for _, bits := range []int{32, 64} {
		for sign, least := range map[string]float64{"s": -math.Ldexp(1, bits-1), "u": 0} {
			add(fmt.Sprintf("fpto%si i%d", sign, bits), fmt.Sprintf("%%i = arith.fpto%si %%x : f64 to i%d\n%%r = arith.%[1]sitofp %%i : i%[2]d to f64", sign, bits),
				func(x float64, _ uint64) float64 { return math.Trunc(x) + 0 },
				func(x float64) bool { return least <= math.Trunc(x) && x < least+math.Ldexp(1, bits) })
		}
	}
	return cases
}

// softOperands returns all pairs of edge values, and n triples among which ties, cancellation and exact results are common.
func softOperands(n int) (xs, ys, zs []float64) {
	random, edges := rand.New(rand.NewPCG(21, 64)), numeric.Edges(core.F64)
	add := func(x, y, z float64) { xs, ys, zs = append(xs, x), append(ys, y), append(zs, z) }
	for _, x := range edges {
		for _, y := range edges {
			add(x, y, edges[random.IntN(len(edges))])
		}
	}
	for _, x := range edges[:8] { // the zeros, infinities, NaN and ones
		for i := range 64 {
			add(x, edges[i/8], edges[i%8])
		}
	}
	for len(xs)%softBlock != 0 || n > 0 {
		a, b, c := numeric.FMAOperands(numeric.Binary64, random)
		x, y, z := math.Float64frombits(a), math.Float64frombits(b), math.Float64frombits(c)
		switch random.IntN(8) {
		case 0, 1, 2:
			x, y = numeric.Sample(core.F64, random), numeric.Sample(core.F64, random)
		case 3: // exponents that are close
			fraction, _ := math.Frexp(y)
			y = math.Ldexp(fraction, math.Ilogb(x)+1+int(random.NormFloat64()*20))
		case 4: // the range of integers and of narrower floats
			fraction, _ := math.Frexp(x)
			x = math.Ldexp(fraction, int(random.NormFloat64()*70))
		case 5: // quotients and roots that are nearly exact, and differences that are nearly zero
			x = y * []float64{1, y, z}[random.IntN(3)]
			x += float64(random.IntN(5)-2) * numeric.ULP(core.F64, x)
		case 6: // powers from all over the range, where the error of a logarithm counts most
			x = 0.5 + 1.5*random.Float64()
			y = (2120*random.Float64() - 1085) / math.Log2(x)
		}
		add(x, y, z)
		n--
	}
	return xs, ys, zs
}

const softBlock = 64

const softKernel = `// vkrun: --verify-passes --without %s
gpu.module @m { gpu.func @k(%%xs: memref<?xf64>, %%ys: memref<?xf64>, %%zs: memref<?xf64>, %%rs: memref<?xf64>) kernel {
  %%id = gpu.global_id x
  %%x = memref.load %%xs[%%id] : memref<?xf64>
  %%y = memref.load %%ys[%%id] : memref<?xf64>
  %%z = memref.load %%zs[%%id] : memref<?xf64>
  %%n = arith.bitcast %%x : f64 to i64
  %s
  memref.store %%r, %%rs[%%id] : memref<?xf64>
  gpu.return
} }`

// TestSoftFloat64 holds each op on a device to Go's float64.
func TestSoftFloat64(t *testing.T) {
	testdevice.ValidateEverywhere()
	device, err := runtime.Open(t.Context(), runtime.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, device.Close()) })
	allX, allY, allZ := softOperands(cmp.Or(*samples, 20000))
	for _, c := range append(append(arithmeticCases(), comparisonCase()), conversionCases()...) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			n, ways := len(allX), []string{"Float64,Int64", "Float64"}
			if *samples == 0 && c.ulps > 0 { // these are slow to compile and to predict, and are made of the others
				n, ways = 4096, ways[:1]
			}
			xs, ys, zs := slices.Clone(allX[:n]), slices.Clone(allY[:n]), slices.Clone(allZ[:n])
			wants := make([]float64, len(xs))
			for i := range wants {
				wants[i] = c.want(xs[i], ys[i], zs[i])
			}
			for _, without := range ways {
				kernel, err := device.Load(t.Context(), fmt.Sprintf(softKernel, without, c.ops), runtime.LoadOptions{})
				require.NoError(t, err)
				results, worst := make([]float64, len(xs)), 0.0
				_, err = kernel.Run(t.Context(), runtime.Launch{Grid: [3]int{len(xs) / softBlock}, Block: [3]int{softBlock}}, xs, ys, zs, results)
				require.NoError(t, err)
				for i, got := range results {
					if c.defined != nil && !c.defined(xs[i]) {
						continue
					}
					if worst = max(worst, numeric.ErrorULPs(core.F64, got, wants[i])); worst > c.ulps {
						t.Fatalf("without %s: %x, %x, %x gave %x, want %x: %.2f ULP", without, xs[i], ys[i], zs[i], got, wants[i], worst)
					}
				}
				t.Logf("without %s: %.2f ULP in %d results", without, worst, len(results))
			}
		})
	}
}
