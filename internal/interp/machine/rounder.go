package machine

import (
	"math"
	"strconv"

	"github.com/vkrun/vkrun/internal/value"
)

// rounder turns the unrounded results of one op into scalars, as the options of the run say.
// Every float result goes through one. The zero value keeps the worst-case bound.
type rounder struct {
	// choices is nil unless the run is a variant.
	*choices
	countRounding bool
}

// rounder returns the rounder of the op at the current site.
func (b *Builder) rounder() rounder {
	if b.launch == nil {
		return rounder{countRounding: b.countRounding}
	}
	if o := &b.launch.options; o.Variant != 0 {
		return rounder{choices: newChoices(o.Variant, o.SubgroupSize, b.site)}
	}
	return rounder{countRounding: b.launch.options.CountRounding}
}

// plain reports whether round is just roundResult, which the hottest loops then call themselves.
func (r rounder) plain() bool { return r == rounder{} }

// round returns the bits and the bound of a result. operands is a digest of them. A variant leaves
// a bound only where no choice stands for all: on the bits of a NaN, and where the latitude is infinite.
func (r rounder) round(f *format, t approx, operands uint64) (uint64, float64) {
	if r.choices != nil && finite(t.v) && finite(t.e) {
		return f.encode(r.pick(f, t, operands)), 0
	}
	bits, e := f.roundResult(t)
	if r.countRounding {
		e = max(e, t.distanceFrom(f.decode(bits)))
	}
	return bits, e
}

// distanceFrom bounds how far a rounded result is from the exact one, which is within t.
func (t approx) distanceFrom(rounded float64) float64 {
	e := t.e + distance(t.v, rounded)
	if finite(t.v) && float64(float32(t.v)) != t.v { // so t.v may itself have been rounded
		e += float64(math.Abs(t.v) * double.ulp)
	}
	return e
}

// scalar is round for a whole scalar.
func (r rounder) scalar(f *format, t approx, operands ...scalar) scalar {
	var digest uint64
	for i := 0; i < len(operands) && r.choices != nil && t.e != 0; i++ {
		digest = scramble(digest, operands[i].bits)
	}
	bits, e := r.round(f, t, digest)
	return scalar{bits: bits, err: e}
}

// FloatConstant returns a register that holds a float. Under Options.CountRounding it counts as
// rounded by half an ulp, unless it is a decimal as short as 2 or 0.125, which was meant exactly.
func (b *Builder) FloatConstant(typ *value.Type, bits uint64) Reg {
	f, s := formatOf(typ), scalar{bits: bits}
	if v := f.decode(bits); b.rounder().countRounding && finite(v) {
		digits := int(float64(f.fraction) * (math.Ln2 / math.Ln10)) // that any number of the format keeps
		if short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64); short != v {
			_, exponent := math.Frexp(v)
			s.err = max(math.Ldexp(f.ulp/2, exponent-1), f.tiny)
		}
	}
	return b.constantScalar(s)
}
