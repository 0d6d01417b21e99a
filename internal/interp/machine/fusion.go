package machine

import (
	"math"

	"github.com/vkrun/vkrun/internal/value"
)

// How a variant fuses products into sums.

// fusibleProduct is the factors of a product that a later sum may take in its place.
type fusibleProduct struct {
	factors [2]Reg
	flags   FastMath
}

// fuses reports whether the variant fuses at this site: always, never, or as the site has it.
func (c *choices) fuses() bool { return c.variant%3 == 1 || c.variant%3 == 0 && c.siteKey&1 != 0 }

// straddles reports whether the variant rounds fusible products up or down in place of fusing them.
// That brackets a fusion which the builder cannot see, as through a loop or a call.
func (c *choices) straddles() bool { return c.biased() || c.variant%6 == 0 }

// straddlingMul is a product that may be either of the two numbers around the exact one.
var straddlingMul = &FloatOp{flops: 1, cost: 20, apply: func(f *format, x, y, _ approx) approx {
	p := product(x, y)
	r := f.round(p.v)
	lost := p.v - r
	if f == double {
		lost = math.FMA(x.v, y.v, -r)
	}
	if lost == 0 || !finite(r) || r == 0 {
		return p
	}
	bits := f.encode(r) - 1
	if lost > 0 == (r > 0) {
		bits += 2
	}
	other := f.decode(bits)
	if f == double { // which has nothing between the two
		return approx{r, p.e + math.Abs(other-r)}
	}
	return approx{(r + other) / 2, p.e + float64(math.Abs(other-r)/2)}
}}

var (
	productMinusOp = &FloatOp{flops: 2, cost: 20, apply: func(f *format, x, y, z approx) approx { return exactFMAF(f, x, y, negated(z)) }}
	minusProductOp = &FloatOp{flops: 2, cost: 20, apply: func(f *format, x, y, z approx) approx { return exactFMAF(f, negated(x), y, z) }}
)

// fuse emits an op that a device may fuse as the variant does. It reports whether o is such an op.
// Under reassoc none is, since that latitude is the wider.
func (b *Builder) fuse(c *choices, o *FloatOp, flags FastMath, typ *value.Type, args []Reg) (Reg, bool) {
	contract := flags.Contract
	flags.Contract = false
	emit := func(o *FloatOp, args ...Reg) Reg { return b.FloatAs(o, flags, typ, typ, args...) }
	switch {
	case flags.Reassoc:
	case o == MulAdd || o == FMA && !b.exactFMA(flags):
		if c.fuses() {
			return emit(FusedFMA, args...), true
		}
		return emit(AddF, emit(MulF, args[0], args[1]), args[2]), true
	case o == FusibleMul || o == MulF && contract:
		if c.straddles() {
			return emit(straddlingMul, args...), true
		}
		result := emit(MulF, args...)
		if c.fuses() {
			b.Retain(args)
			b.products[result] = fusibleProduct{[2]Reg(args), flags}
		}
		return result, true
	case o == AddF || o == SubF:
		first := int(c.siteKey >> 1 & 1) // of two products, only one can be fused
		if c.variant%3 == 1 && c.variant < 16 {
			first = c.variant & 1
		}
		for _, side := range [2]int{first, 1 - first} {
			p, ok := b.products[args[side]]
			if !ok {
				continue
			}
			flags.NoNaN, flags.NoInf = flags.NoNaN || p.flags.NoNaN, flags.NoInf || p.flags.NoInf
			fused := FusedFMA
			if o == SubF {
				fused = [2]*FloatOp{productMinusOp, minusProductOp}[side]
			}
			b.code.flops-- // the product has been counted
			return emit(fused, p.factors[0], p.factors[1], args[1-side]), true
		}
	}
	return noReg, false
}
