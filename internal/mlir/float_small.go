package mlir

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// smallFloat is a float format that no device computes with.
type smallFloat struct {
	fraction, bias int
	nan            nanEncoding
}

// nanEncoding says which bits of a small float are not finite numbers.
type nanEncoding uint8

const (
	nanIEEE         nanEncoding = iota // the top exponent, which holds the infinities too
	nanAllOnes                         // the greatest magnitude
	nanNegativeZero                    // what would be -0
	nanNone
)

// F8E8M0FNU is the type of a scale: a power of two or NaN, with no sign and no zero.
var F8E8M0FNU = floatType("f8E8M0FNU", 8)

var smallFloats = map[*Type]smallFloat{
	floatType("tf32", 19):         {10, 127, nanIEEE},
	floatType("f8E5M2", 8):        {2, 15, nanIEEE},
	floatType("f8E4M3", 8):        {3, 7, nanIEEE},
	floatType("f8E3M4", 8):        {4, 3, nanIEEE},
	floatType("f8E4M3FN", 8):      {3, 7, nanAllOnes},
	floatType("f8E5M2FNUZ", 8):    {2, 16, nanNegativeZero},
	floatType("f8E4M3FNUZ", 8):    {3, 8, nanNegativeZero},
	floatType("f8E4M3B11FNUZ", 8): {3, 11, nanNegativeZero},
	F8E8M0FNU:                     {0, 127, nanAllOnes},
	floatType("f6E2M3FN", 6):      {3, 1, nanNone},
	floatType("f6E3M2FN", 6):      {2, 3, nanNone},
	floatType("f4E2M1FN", 4):      {1, 1, nanNone},
}

func floatType(name string, bits int) *Type {
	return intern(Type{Kind: KindFloat, Bits: bits, text: name})
}

func init() {
	for t := range smallFloats {
		namedTypes[t.text] = t
	}
}

// SmallFloats lists tf32 and the floats of at most 8 bits, by name.
func SmallFloats() []*Type {
	return slices.SortedFunc(maps.Keys(smallFloats), func(a, b *Type) int { return cmp.Compare(a.text, b.text) })
}

// IsSmallFloat reports whether t is tf32 or a float of at most 8 bits.
func (t *Type) IsSmallFloat() bool { return t.Kind == KindFloat && t.Bits%16 != 0 }

// decodeSmall returns the value of a small float.
func decodeSmall(t *Type, bits uint64) float64 {
	f, sign := smallFloats[t], uint64(1)<<(t.Bits-1)
	if t == F8E8M0FNU {
		if bits == 0xFF {
			return math.NaN()
		}
		return math.Ldexp(1, int(bits)-f.bias)
	}
	magnitude, one := bits&^sign, uint64(1)<<f.fraction
	value := math.Ldexp(float64(one+magnitude%one), int(magnitude/one)-f.bias-f.fraction)
	switch {
	case f.nan == nanIEEE && magnitude == sign-one:
		value = math.Inf(1)
	case f.nan == nanIEEE && magnitude > sign-one, f.nan == nanAllOnes && magnitude == sign-1, f.nan == nanNegativeZero && bits == sign:
		value = math.NaN()
	case magnitude < one:
		value = math.Ldexp(float64(magnitude), 1-f.bias-f.fraction)
	}
	if bits&sign != 0 {
		return -value
	}
	return value
}

// encodeSmall rounds to a small float, ties to even; see docs/reference/precision.md for what is out of its range.
func encodeSmall(t *Type, value float64) uint64 {
	if t == F8E8M0FNU {
		return encodeScale(value)
	}
	f, signBit := smallFloats[t], uint64(1)<<(t.Bits-1)
	sign, one := math.Float64bits(value)>>63*signBit, uint64(1)<<f.fraction
	overflow := [...]uint64{nanIEEE: signBit - one, nanAllOnes: signBit - 1, nanNegativeZero: signBit, nanNone: signBit - 1}[f.nan]
	magnitude := overflow
	switch {
	case math.IsNaN(value) && f.nan == nanNone:
		return 0
	case math.IsNaN(value) && f.nan == nanIEEE:
		magnitude += one / 2
	case !math.IsNaN(value) && !math.IsInf(value, 0):
		exponent := max(math.Ilogb(value), 1-f.bias)
		significand := uint64(math.RoundToEven(math.Ldexp(math.Abs(value), f.fraction-exponent)))
		magnitude = min(uint64(exponent+f.bias-1)*one+significand, overflow)
	}
	if magnitude == 0 && f.nan == nanNegativeZero {
		return 0
	}
	return sign | magnitude
}

func encodeScale(value float64) uint64 {
	switch {
	case value == 0:
		return 0
	case !(value > 0) || math.IsInf(value, 0):
		return 0xFF
	}
	fraction, exponent := math.Frexp(value)
	if fraction < 0.75 {
		exponent--
	}
	return uint64(min(max(exponent+127, 0), 0xFF))
}
