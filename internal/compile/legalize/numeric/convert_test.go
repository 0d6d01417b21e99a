package numeric

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
)

func roundInt(t core.Type, n *big.Int, mode core.Rounding) float64 {
	rounded := new(big.Float).SetPrec(uint(formatOf(t).digits))
	if mode == core.TowardZero {
		rounded.SetMode(big.ToZero)
	}
	x, _ := rounded.SetInt(n).Float64()
	return roundTo(t, x, mode)
}

// nearTies returns numbers of one type on and beside those of another, and the ties between them.
func nearTies(from, to core.Type) []float64 {
	list, random := edges(to), rand.New(rand.NewPCG(7, 8))
	for i := range 150 {
		list = append(list, sample(to, random), float64(i-75)*ulp(to, 0)*31)
	}
	near := edges(from)
	for _, x := range list {
		for _, centre := range []float64{x, x + ulp(to, x)/2, x - ulp(to, x)/2} {
			for step := -1.0; step <= 1; step++ {
				near = append(near, decode(from, encode(from, centre+step*ulp(from, centre))))
			}
		}
		near = append(near, sample(from, random))
	}
	return near
}

func TestFloatConversions(t *testing.T) {
	for _, from := range floatTypes {
		for _, to := range floatTypes {
			if from == to {
				continue
			}
			inputs := nearTies(from, to)
			for mode := core.NearestEven; mode <= core.NearestAway; mode++ {
				for _, d := range drivers {
					run := d.op(t, core.Op{Code: core.FConvert, Imm: mode}, to, from)
					for _, x := range inputs {
						want := roundTo(to, x, mode)
						if got := decode(to, run(encode(from, x))); errorULPs(to, got, want) != 0 && !(to == core.F64 && d.mayFlush(from, x)) {
							require.Failf(t, "wrong result", "%s: %s to %s in mode %d: %v gave %v, want %v", d.name, from, to, mode, x, got, want)
						}
					}
				}
			}
		}
	}
}

func TestANarrowedValueIsNotWidenedByTheDriver(t *testing.T) {
	type builder = *core.Builder
	zero := func(b builder) *core.Value { return b.Int(core.I32, 0) }
	for name, c := range map[string]struct {
		route   func(b builder, m *core.Memory, narrowed *core.Value) *core.Value
		visible bool
	}{
		"at once": {route: func(_ builder, _ *core.Memory, h *core.Value) *core.Value { return h }},
		"through a select": {route: func(b builder, _ *core.Memory, h *core.Value) *core.Value {
			return b.Select(b.FCmp(core.Less, h, h), h, b.Float(core.F16, 0))
		}},
		"through memory": {route: func(b builder, m *core.Memory, h *core.Value) *core.Value {
			b.Store(m, zero(b), h)
			return b.Load(m, core.F16, zero(b))
		}},
		"a load before the store": {visible: true, route: func(b builder, m *core.Memory, h *core.Value) *core.Value {
			defer b.Store(m, zero(b), h)
			return b.Load(m, core.F16, zero(b))
		}},
		"a sum": {visible: true, route: func(b builder, _ *core.Memory, h *core.Value) *core.Value { return b.Binary(core.FAdd, h, h) }},
	} {
		k := &core.Kernel{}
		b, m := core.NewBuilder(k), k.AddMemory(&core.Memory{})
		b.Emit(core.FConvert, core.F32, c.route(b, m, b.Emit(core.FConvert, core.F16, b.Load(m, core.F32, zero(b)))))
		applied := HidePatterns(k, generous.target, workaround.Of(workaround.KeepHalfRounding))
		require.NoError(t, k.Verify())
		require.Equal(t, c.visible, applied == 0, name)
		widening := k.Body.Ops[len(k.Body.Ops)-1]
		require.Equal(t, c.visible, widening.Args[0].From(core.Split) == nil, name)
	}
}

func TestEveryHalfSurvivesEmulation(t *testing.T) {
	extend := minimal.op(t, core.Op{Code: core.FConvert}, core.F32, core.F16)
	narrow := minimal.op(t, core.Op{Code: core.FConvert}, core.F16, core.F32)
	for bits := range uint64(1 << 16) {
		want, wide := decode(core.F16, bits), extend(bits)
		if errorULPs(core.F32, decode(core.F32, wide), want)+errorULPs(core.F16, decode(core.F16, narrow(wide)), want) != 0 {
			require.Failf(t, "wrong result", "%#x", bits)
		}
	}
}

func TestIntegersToFloats(t *testing.T) {
	for _, from := range intTypes {
		inputs := integers(from, 200)
		for bit := range from.Bits { // ties of every format, and their neighbours
			for _, digits := range []int{8, 11, 24, 53} {
				tie := uint64(1)<<bit | uint64(1)<<bit>>digits
				inputs = append(inputs, tie, tie+1, tie-1, -tie)
			}
		}
		for _, to := range floatTypes {
			for _, code := range []core.Code{core.SToF, core.UToF} {
				for _, d := range drivers {
					run := d.op(t, core.Op{Code: code}, to, from)
					for _, bits := range inputs {
						n := integer(from, bits, code == core.SToF)
						require.Equal(t, encode(to, roundInt(to, n, core.NearestEven)), run(bits), "%s: %s %s %v to %s", d.name, code, from, n, to)
					}
				}
			}
		}
	}
}

func TestFloatsToIntegers(t *testing.T) {
	for _, from := range floatTypes {
		inputs := edges(from)
		for _, n := range integers(core.I64, 300) {
			inputs = append(inputs, decode(from, encode(from, float64(n))), decode(from, encode(from, float64(int64(n))+0.75)))
		}
		for _, to := range intTypes {
			for _, code := range []core.Code{core.FToS, core.FToU} {
				for _, d := range drivers {
					run := d.op(t, core.Op{Code: code}, to, from)
					for _, x := range inputs {
						if math.IsNaN(x) || math.IsInf(x, 0) {
							continue
						}
						want, _ := big.NewFloat(x).Int(nil)
						if bits := lowBits(to, want); integer(to, bits, code == core.FToS).Cmp(want) == 0 {
							require.Equal(t, bits, run(encode(from, x)), "%s: %s %s %v to %s", d.name, code, from, x, to)
						}
					}
				}
			}
		}
	}
}
