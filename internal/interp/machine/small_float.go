package machine

import (
	"math"

	"github.com/vkrun/vkrun/internal/value"
)

// smallFormats holds tf32 and the floats of at most 8 bits. They are computed in f32, so they
// have its unit, and a device flushes only what is subnormal in f32.
var smallFormats = func() map[*value.Type]*format {
	formats := map[*value.Type]*format{}
	for _, t := range value.SmallFloats {
		s := t.Small
		formats[t] = &format{
			width: uint(t.Bits), fraction: uint(s.Fraction), bias: min(math.Ilogb(s.Max), 1-math.Ilogb(s.LeastNormal)),
			minNormal: single.minNormal, tiny: single.tiny, max: s.Max, ulp: math.Ldexp(1, -s.Fraction), unit: single.unit,
			small: t,
		}
	}
	return formats
}()

// leastNormal returns the least positive number that the format does not call subnormal.
func (f *format) leastNormal() float64 {
	if f.small != nil {
		return f.small.LeastNormal()
	}
	return f.minNormal
}

// roundSmallAs is roundAs for a small format, whose neighbouring bits need not be neighbouring numbers.
func (f *format) roundSmallAs(x float64, mode Rounding) float64 {
	if !finite(x) || mode == ToNearestEven || x < 0 && !f.small.Small.HasSign {
		return f.round(x)
	}
	step := f.small.Small.Step(x)
	switch steps := x / step; {
	case mode == ToNearestAway:
		return f.round(math.Round(steps) * step)
	case mode == Upward && x > 0, mode == Downward && x < 0:
		return f.round(math.Copysign(max(math.Ceil(math.Abs(steps)), 1), x) * step)
	default:
		return f.round(math.Copysign(min(math.Trunc(math.Abs(steps))*step, f.max), x))
	}
}

// roundSmallResult is roundResult for a small format.
func (f *format) roundSmallResult(t approx) (uint64, float64) {
	bits := f.encode(t.v)
	r, size := f.decode(bits), math.Abs(t.v)
	var reach, e float64
	if t.e != 0 && finite(size) {
		reach = t.e + float64(size*double.ulp) // t.v was itself rounded to a float64
		e = max(distance(f.round(t.v-reach), r), distance(f.round(t.v+reach), r))
	}
	switch s := f.small.Small; {
	case !finite(t.e), math.IsNaN(r) && size <= reach:
		return bits, infinite
	case math.IsNaN(t.v) && s.HasNaN && s.HasNegativeZero:
		return bits, f.tiny // for its sign
	case size-reach < f.minNormal && (size != 0 || t.e != 0) && s.LeastNormal <= f.minNormal:
		return bits, max(e, math.Abs(r), f.tiny)
	case size <= reach && t.e != 0 && s.HasNegativeZero:
		return bits, max(e, f.tiny) // a zero of either sign
	}
	return bits, e
}

// limit returns an infinity, or else the number of the format that lies furthest that way.
func (f *format) limit(sign float64) float64 {
	switch {
	case f.small == nil || f.small.Small.HasInf:
		return sign * infinite
	case sign < 0 && !f.small.Small.HasSign:
		return f.leastNormal()
	}
	return sign * f.max
}

// ignored returns what a minimum or a maximum that ignores NaNs never prefers: a NaN, or else a limit.
func (f *format) ignored(sign float64) float64 {
	if f.small != nil && !f.small.Small.HasNaN {
		return f.limit(sign)
	}
	return math.NaN()
}

// Scale emits the product of a float and an f8E8M0FNU, or else their quotient. The least
// scale counts in full, although it is subnormal in f32.
func (b *Builder) Scale(typ *value.Type, x, scale Reg, divide bool) Reg {
	f, scales, rounder := formatOf(typ), formatOf(value.F8E8M0FNU), b.rounder()
	b.code.flops++
	return b.scalarOp(30, []Reg{x, scale}, func(s []scalar) scalar {
		x, by := rounder.operand(f, s[0].bits, s[0].err), approx{scales.decode(s[1].bits), s[1].err}
		switch {
		case by.e != 0 && divide:
			return rounder.scalar(f, divF(f, x, by, approx{}), s...)
		case math.IsNaN(by.v) && finite(by.e):
			return rounder.scalar(f, approx{v: by.v}, s...)
		case divide:
			by.v = 1 / by.v
		}
		return rounder.scalar(f, product(x, by), s...)
	})
}
