package numeric

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// roundedOnce returns x·y + z in a format, by exact arithmetic.
func roundedOnce(f *format, x, y, z float64) float64 {
	if x*y == 0 && (x == 0 || y == 0) || math.IsNaN(0*x+0*y+0*z) {
		return math.FMA(x, y, z)
	}
	sum := new(big.Float).SetPrec(5000)
	sum.Mul(big.NewFloat(x), big.NewFloat(y)).Add(sum, big.NewFloat(z))
	// Adding a number whose last place is that of the result rounds there.
	place := max(sum.MantExp(nil)-1, 1-f.bias) - (f.digits - 1)
	magic := new(big.Float).SetMantExp(big.NewFloat(1.5), place+100)
	rounded := new(big.Float).SetPrec(101).Add(sum, magic)
	result, _ := rounded.Sub(rounded, magic).Float64()
	if math.Abs(result)/2 >= powerOfTwo(f.bias) {
		result = infinity
	}
	return math.Copysign(result, float64(sum.Sign()))
}

// fmaOperands returns the bits of operands among which ties, cancellation and extremes are common.
func fmaOperands(f *format, random *rand.Rand) (x, y, z uint64) {
	fraction := f.digits - 1
	number := func(field int) uint64 {
		bits := random.Uint64() & (1<<fraction - 1)
		switch random.IntN(4) {
		case 0:
			bits &^= 1<<random.IntN(f.digits) - 1
		case 1:
			bits &= 1<<(fraction-1) | 1
		}
		return bits | uint64(min(max(field, 0), 2*f.bias+1))<<fraction | signBit(f.typ)*uint64(random.IntN(2))
	}
	a, b := random.IntN(2*f.bias+2), random.IntN(2*f.bias+2)
	x, y = number(a), number(b)
	switch random.IntN(4) {
	case 0:
		return x, y, number(random.IntN(2*f.bias + 2))
	case 1:
		return x, y, encode(f.typ, -roundedOnce(f, decode(f.typ, x), decode(f.typ, y), 0))
	}
	return x, y, number(a + b - f.bias + random.IntN(4*f.digits) - 3*f.digits)
}

func TestFMARoundsOnce(t *testing.T) {
	for _, d := range []driver{generous, halves, minimal, noDoubles} {
		for _, f := range []*format{binary16, bfloat16, binary32, binary64} {
			run := d.op(t, core.Op{Code: core.Fma, Flags: core.OneRounding}, f.typ, f.typ, f.typ, f.typ)
			random := rand.New(rand.NewPCG(3, uint64(f.digits)))
			for range 4000 {
				a, b, c := fmaOperands(f, random)
				x, y, z := decode(f.typ, a), decode(f.typ, b), decode(f.typ, c)
				got, want := decode(f.typ, run(a, b, c)), roundedOnce(f, x, y, z)
				flushes := func(v float64) bool { return d.sloppy && f != binary16 && v != 0 && math.Abs(v) < powerOfTwo(1-f.bias) }
				if flushes(x) || flushes(y) || flushes(z) || flushes(want) || math.IsNaN(got) && math.IsNaN(want) {
					continue
				}
				require.Equal(t, math.Float64bits(want), math.Float64bits(got), "%s, %s: fma(%x, %x, %x) = %x, want %x", d.name, f.typ, x, y, z, got, want)
			}
		}
	}
}
