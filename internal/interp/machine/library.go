package machine

import (
	"math"

	"github.com/vkrun/vkrun/internal/value"
)

// The means for a front end to define functions of floats that only its language has.

// Function returns a function of one float that a device may miss by so many ulps.
// It has to be monotonic within any small error of its operand.
func Function(ulps float64, eval func(x float64) float64) *FloatOp {
	return (&elementary{eval: eval, ulps: ulps}).asOp()
}

// Function2 is Function for two floats.
func Function2(ulps float64, eval func(x, y float64) float64) *FloatOp {
	return &FloatOp{flops: 1, cost: 60, apply: func(f *format, x, y, _ approx) approx {
		t := eval(x.v, y.v)
		e := corners(eval, x, y, t)
		if finite(t) {
			e += float64(ulps * f.unit * (math.Abs(t) + e))
		}
		return approx{t, e}
	}}
}

// CorrectlyRounded returns an op that has no latitude of its own on exact operands. Its value has to be correctly rounded as a float64.
func (o *FloatOp) CorrectlyRounded() *FloatOp {
	return &FloatOp{flops: o.flops, cost: o.cost, apply: func(f *format, x, y, z approx) approx {
		r := o.apply(f, x, y, z)
		if x.e+y.e+z.e == 0 {
			r.e = 0
		}
		return r
	}}
}

// Latitude returns the op that leaves a float as it is, and lets a device be off by a share of it and by an amount.
func Latitude(relative, absolute float64) *FloatOp {
	return &FloatOp{cost: 5, apply: func(_ *format, x, _, _ approx) approx {
		if finite(x.v) {
			x.e += float64(relative*(math.Abs(x.v)+x.e)) + absolute
		}
		return x
	}}
}

// RoundedAs returns an op whose results are rounded in a mode.
func RoundedAs(o *FloatOp, mode Rounding) *FloatOp {
	return &FloatOp{flops: o.flops, cost: o.cost + 30, apply: func(f *format, x, y, z approx) approx {
		t := o.apply(f, x, y, z)
		if f == double && finite(t.v) { // which has been rounded to nearest already
			t.e += float64(math.Abs(t.v) * f.ulp)
		} else if t.e != 0 {
			t.e += float64(math.Abs(t.v) * f.ulp)
		}
		return approx{f.roundAs(t.v, mode), t.e}
	}}
}

// EitherNeighbour is the conversion of a float that a device may round up or down.
var EitherNeighbour = &FloatOp{cost: 30, converts: true, apply: func(f *format, x, _, _ approx) approx { return eitherNeighbour(f, x) }}

func eitherNeighbour(f *format, x approx) approx {
	if finite(x.v) && (x.e != 0 || f.round(x.v) != x.v) {
		// Half a step either way lets rounding to nearest reach both.
		x.e += float64((f.roundAs(math.Abs(x.v)+x.e, Upward) - f.roundAs(math.Abs(x.v)+x.e, Downward)) / 2)
	}
	return x
}

// FlushToZero is the op that makes a zero of a subnormal number.
var FlushToZero = &FloatOp{cost: 10, apply: func(f *format, x, _, _ approx) approx {
	if math.Abs(x.v) < f.minNormal {
		x.v = math.Copysign(0, x.v)
	}
	return x
}}

// IntToFloatAs is IntToFloat in a rounding mode.
func (b *Builder) IntToFloatAs(x Reg, n uint, signed bool, to *value.Type, mode Rounding) Reg {
	f := formatOf(to)
	return b.mapBits(x, func(x uint64) uint64 {
		negative, size := signed && int64(x) < 0, zeroExtend(x, n)
		if negative {
			size = -x
		}
		v := f.fromUnsigned(size)
		if f == double && (mode == TowardZero || mode == Upward || mode == Downward) {
			away := mode == Upward && !negative || mode == Downward && negative
			if above := v >= 0x1p64 || uint64(v) > size; above && !away {
				v = math.Nextafter(v, 0)
			} else if !above && uint64(v) < size && away {
				v = math.Nextafter(v, infinite)
			}
		}
		if negative {
			v = -v
		}
		return f.encode(f.roundAs(v, mode))
	})
}

// IntOfFloats emits an integer of n bits that is a monotonic function of one or two floats.
func (b *Builder) IntOfFloats(n uint, typ *value.Type, eval func(x, y float64) int64, args ...Reg) Reg {
	f := formatOf(typ)
	return b.scalarOp(30, args, func(s []scalar) scalar {
		p, q := s[0], s[len(s)-1]
		x, y := f.operand(p.bits, p.err), f.operand(q.bits, q.err)
		whole := eval(x.v, y.v)
		r := scalar{bits: signExtend(uint64(whole), n)}
		if corners(func(x, y float64) float64 { return float64(boolean(eval(x, y) != whole)) }, x, y, 0) != 0 {
			r.taint = nearBranch
		}
		return r
	})
}

// FloatAndInt emits a function of a float and a signed integer, as Function describes it.
func (b *Builder) FloatAndInt(ulps float64, typ *value.Type, eval func(x float64, n int64) float64, x, n Reg) Reg {
	f, rounder := formatOf(typ), b.rounder()
	b.code.flops++
	return b.scalarOp(60, []Reg{x, n}, func(s []scalar) scalar {
		fn := elementary{ulps: ulps, eval: func(x float64) float64 { return eval(x, int64(s[1].bits)) }}
		return rounder.scalar(f, fn.apply(f, rounder.operand(f, s[0].bits, s[0].err), approx{}, approx{}), s...)
	})
}

// Number returns a register that holds the float of a type that is nearest to x.
func (b *Builder) Number(typ *value.Type, x float64) Reg {
	return b.Constant(int64(formatOf(typ).encode(x)))
}
