package mlirfront_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/value"
)

// filled returns a change of the arguments that gives each scalar the next of a seeded series.
func filled(next func(*rand.Rand) float64) func([]value.Value) {
	return func(values []value.Value) {
		random := rand.New(rand.NewPCG(5, 5))
		rewrite(values, func(int, int, float64) float64 { return next(random) })
	}
}

func wholeNumbers(random *rand.Rand) float64 { return float64(random.IntN(6) - 2) }

const fastLoop = `%c1 = arith.constant 1 : index
	%n = arith.constant 24 : index
	%r = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %z) -> !f {
		%a = memref.load %xs[%k] : memref<128x!f>
		%p = arith.mulf %a, %y fastmath<fast> : !f
		%next = arith.addf %sum, %p fastmath<fast> : !f
		scf.yield %next : !f
	}`

func TestArithmeticOnWholeNumbersHasNoBound(t *testing.T) {
	kernels := map[string]string{"matrix f16": matrixKernel("f16", ""), "matrix f32": matrixKernel("f32", "")}
	for _, typ := range []string{"f16", "f32", "f64"} {
		kernels["fast loop "+typ] = laneKernel(typ, "", fastLoop)
		kernels["sum of either zero "+typ] = laneKernel(typ, "", "%p = arith.mulf %x, %y fastmath<nsz> : !f\n%r = gpu.subgroup_reduce add %p : (!f) -> !f")
		for name, body := range arithmetic {
			kernels[name+" "+typ] = laneKernel(typ, "", body)
		}
	}
	for name, text := range kernels {
		t.Run(name, func(t *testing.T) {
			s, signless := newSubject(t, text), strings.HasPrefix(name, "fast") || strings.Contains(name, "either")
			for i, e := range s.run(t, mlirfront.Options{}, filled(wholeNumbers)) {
				if e.value != 0 || !signless || e.bound > 0x1p-14 { // the sign of a zero may be open
					require.Equal(t, element{value: e.value}, e, "element %d", i)
				}
			}
			assert.False(t, checkVariants(t, s, filled(wholeNumbers)))
		})
	}
}

func TestWholeNumbersThatAnotherOrderRoundsKeepABound(t *testing.T) {
	const regrouped = "%p = arith.addf %x, %y fastmath<reassoc> : f32\n%r = arith.addf %p, %z fastmath<reassoc> : f32"
	const reduced = "%v = vector.from_elements %x, %y, %z : vector<3xf32>\n%r = vector.reduction <add>, %v : vector<3xf32> into f32"
	for _, terms := range [][3]float32{{1000, -1000, 0.1}, {0x1p24, -0x1p24, -1}, {-0x1p24, 0x1p24, 1}, {1, 1, 0x1p24}, {0x1p23, -0x1p23, 0x1p23 + 0x1p22 + 1}} {
		x, y, z := terms[0], terms[1], terms[2]
		for _, body := range []string{regrouped, reduced} {
			flags := fmt.Sprintf("--arg xs=%.10g --arg ys=%.10g --arg zs=%.10g", x, y, z)
			e := newSubject(t, laneKernel("f32", flags, body)).run(t, mlirfront.Options{}, nil)[firstResult]
			for _, other := range []float32{x + z + y, y + z + x} {
				assert.LessOrEqual(t, gap(float64(other), e.value), e.bound, "%v in %s", terms, body)
			}
		}
	}
}

func TestWholeFloat64sThatReachTheirLimitKeepABound(t *testing.T) {
	const body = "%p = arith.addf %x, %y fastmath<reassoc> : f64\n%r = arith.addf %p, %z fastmath<reassoc> : f64"
	e := newSubject(t, laneKernel("f64", "--arg xs=9007199254740992 --arg ys=1 --arg zs=1", body)).run(t, mlirfront.Options{}, nil)[firstResult]
	assert.LessOrEqual(t, gap(0x1p53+2, e.value), e.bound)
}

func TestCountRoundingCoversFloat64(t *testing.T) {
	sum := func(terms []element) (total float64) {
		for _, e := range terms {
			total += e.value
		}
		return total
	}
	const y, z = 128, 256
	for body, exact := range map[string]func(i int, in []element) float64{
		"%p = arith.mulf %x, %y : !f\n%r = arith.addf %p, %z : !f":       func(i int, in []element) float64 { return in[i].value*in[y+i].value + in[z+i].value },
		"%k = arith.constant 0.1 : !f\n%r = arith.subf %x, %k : !f":      func(i int, in []element) float64 { return in[i].value - 0.1 },
		"%e = math.exp %x : !f\n%r = arith.divf %y, %e : !f":             func(i int, in []element) float64 { return in[y+i].value / math.Exp(in[i].value) },
		"%r = gpu.subgroup_reduce add %x cluster(size = 2) : (!f) -> !f": func(i int, in []element) float64 { return sum(in[i&^1:][:2]) },
		arithmetic["workgroup sum"]:                                      func(i int, in []element) float64 { return sum(in[i&^63:][:64]) },
		arithmetic["scan"]:                                               func(i int, in []element) float64 { return sum(in[i%112:][:14]) },
		arithmetic["fma"]:                                                func(i int, in []element) float64 { return in[i].value*in[y+i].value + in[z+i].value },
		`%nothing = arith.constant 0.0 : !f
		memref.store %y, %zs[%i] : memref<128x!f>
		%again = memref.atomic_rmw addf %x, %zs[%i] : (!f, memref<128x!f>) -> !f
		%still = memref.atomic_rmw addf %nothing, %zs[%i] : (!f, memref<128x!f>) -> !f
		%r = memref.load %zs[%i] : memref<128x!f>`: func(i int, in []element) float64 { return in[i].value + in[y+i].value },
		`%n = affine.apply affine_map<(i) -> (i * 37 + 2049)>(%i)
		%m = arith.index_cast %n : index to i32
		%r = arith.sitofp %m : i32 to !f`: func(i int, _ []element) float64 { return float64(i*37 + 2049) },
		`%w = arith.extf %x : !f to f64
		%p = arith.mulf %w, %w : f64
		%r = arith.truncf %p toward_zero : f64 to !f`: func(i int, in []element) float64 { return in[i].value * in[i].value },
	} {
		for typ, ulp := range map[string]float64{"f16": 0x1p-10, "bf16": 0x1p-7, "f32": 0x1p-23} {
			elements := newSubject(t, laneKernel(typ, "", body)).run(t, mlirfront.Options{CountRounding: true}, nil)
			for i, e := range elements[firstResult:] {
				want := exact(i, elements)
				require.Equal(t, machine.Certain, e.certainty)
				require.LessOrEqual(t, gap(e.value, want), e.bound, "%s of %s, element %d", body, typ, i)
				if limit := 32 * ulp * max(math.Abs(want), 1); !strings.Contains(body, "all_reduce") && !strings.Contains(body, "scan") {
					require.Less(t, e.bound, limit, "%s of %s, element %d", body, typ, i)
				}
			}
		}
	}
}

func TestCountRoundingTakesShortConstantsAsExact(t *testing.T) {
	s := newSubject(t, laneKernel("f32", "--arg xs=6", "%k = arith.constant 0.5 : f32\n%p = arith.mulf %x, %k : f32\n%r = math.floor %p : f32"))
	assert.Equal(t, element{value: 3}, s.run(t, mlirfront.Options{CountRounding: true}, nil)[firstResult])
}
