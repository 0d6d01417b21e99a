package input

import (
	"math"
	"strings"

	"github.com/vkrun/vkrun/internal/strictmath"
	"github.com/vkrun/vkrun/internal/value"
)

// generators are the named kinds of random values, for a scalar type and a seed. All their floats are finite, and none is one that a device may flush.
var generators = map[string]func(t *value.Type, seed uint64) filler{
	"random": defaultRandom,
	"normal": normal,
	"wide":   wide,
	"negative": func(t *value.Type, seed uint64) filler {
		if t.IsFloat() {
			return randomFloats(t, -4, -0.125, seed)
		}
		return randomIntegers(t, -min(100, greatest(t)+1), math.MaxUint64, seed)
	},
	"fraction": func(t *value.Type, seed uint64) filler {
		if t.IsFloat() {
			return randomFloats(t, 0.0625, 0.9375, seed)
		}
		return randomIntegers(t, 0, 1, seed)
	},
	"positive": func(t *value.Type, seed uint64) filler {
		if t.IsFloat() {
			return randomFloats(t, 1.125, 4, seed)
		}
		return defaultRandom(t, seed)
	},
	"large": func(t *value.Type, seed uint64) filler {
		if t.IsFloat() {
			return randomFloats(t, -256, 256, seed)
		}
		return randomIntegers(t, 1, max(min(4095, greatest(t)), 1), seed)
	},
	"tiny": func(t *value.Type, seed uint64) filler {
		if t.IsFloat() {
			least := max(minExponent(t), -28)
			return randomExponents(t, least, least+3, seed)
		}
		return randomIntegers(t, 0, 1, seed)
	},
	// Sums and products of these are exact in any order, while they are not too many for the type.
	"whole": func(t *value.Type, seed uint64) filler {
		if t.IsFloat() && t.Bits <= 16 {
			return randomOf(numbers(t, -1, 0, 1), seed)
		}
		return randomOf(numbers(t, -2, -1, 0, 1, 2, 3), seed)
	},
	"sparse": func(t *value.Type, seed uint64) filler {
		return randomOf(append(numbers(t, 1), make([]uint64, 15)...), seed)
	},
	// Values that are often equal, and that lie halfway between whole numbers or between narrower floats.
	"ties": func(t *value.Type, seed uint64) filler {
		if t.IsFloat() {
			choices := numbers(t, 0, 0, 0, math.Copysign(0, -1), 0.5, -0.5, 1.5, -1.5, 2.5, 2.5)
			for _, half := range []float64{0x1p-8, 0x1p-11, 0x1p-24} { // of an ulp of 1 in bf16, f16 and f32
				choices = append(choices, numbers(t, 1+half, -1-float64(3*half))...)
			}
			return randomOf(choices, seed)
		}
		return randomOf(numbers(t, 0, 0, 2, 2, 4), seed)
	},
}

// IsGenerator reports whether the text of a value names a kind of random values, and so leaves their range to vkrun.
func IsGenerator(text string) bool { return generators[text[strings.Index(text, ":")+1:]] != nil }

// IsRandom reports whether the text of a value depends on the seed.
func IsRandom(text string) bool {
	if strings.Contains(text, "@") {
		return false
	}
	text = text[strings.Index(text, ":")+1:]
	return generators[text] != nil || strings.Contains(text, "..") || strings.Contains(text, "|")
}

// defaultRandom gives floats in [-1, 1), and integers from 1 to 7, which are
// safe as divisors and shift counts. Narrower integers start at 0.
func defaultRandom(t *value.Type, seed uint64) filler {
	switch {
	case t.IsFloat():
		return randomFloats(t, -1, 1, seed)
	case t.Width() < 4:
		return randomIntegers(t, 0, 1, seed)
	}
	return randomIntegers(t, 1, 7, seed)
}

// normal has a mean of 0 and a standard deviation of 1. Integers are rounded from it.
func normal(t *value.Type, seed uint64) filler {
	return func(i uint64) uint64 {
		// An odd multiple of 2^-52 is never an end of (-1, 1), where the quantile is infinite.
		x := math.Sqrt2 * strictmath.Erfinv(float64(float64(Random(seed, i)>>11|1)/(1<<52))-1)
		if !t.IsFloat() {
			x = math.Round(x)
		}
		return nearest(t, x)
	}
}

// wide covers a type's whole range: floats of every exponent, and integers of every
// length with the extremes among them. An index stays within 32 bits.
func wide(t *value.Type, seed uint64) filler {
	if t.Small != nil && t.Bits <= 8 { // whose subnormal numbers no device flushes
		return randomExponents(t, max(minExponent(t)-t.Small.Fraction, minExponent(value.F32)), math.Ilogb(t.Small.Max), seed)
	}
	if t.IsFloat() {
		return randomExponents(t, minExponent(t), 1-minExponent(t), seed)
	}
	width, most := t.Width(), greatest(t)
	if t == value.Index {
		width, most = 32, math.MaxInt32
	}
	extremes := []uint64{most, ^most, math.MaxUint64, most - 1}
	return func(i uint64) uint64 {
		word, how := value.SignExtend(Random(seed, 2*i), width), Random(seed, 2*i+1)
		switch how % 8 {
		case 0:
			word = int64(extremes[how>>8%4])
		case 1, 2:
			word >>= how >> 8 % uint64(width)
		}
		return t.Normalize(uint64(word))
	}
}

// nearest is FromNumber that keeps a small float finite, and positive if it has no sign.
func nearest(t *value.Type, x float64) uint64 {
	if f := t.Small; f != nil {
		if x = min(max(x, -f.Max), f.Max); !f.HasSign {
			x = max(math.Abs(x), value.F32.LeastNormal())
		}
	}
	return t.FromNumber(x)
}

// greatest returns the largest signed integer of a type.
func greatest(t *value.Type) uint64 { return 1<<(t.Width()-1) - 1 }

// minExponent returns that of a type's least normal float.
func minExponent(t *value.Type) int { return math.Ilogb(t.LeastNormal()) }

// randomExponents gives floats of either sign, with each exponent of a range as likely as any other.
func randomExponents(t *value.Type, least, most int, seed uint64) filler {
	significands := randomFloats(t, 1, 2, seed)
	return func(i uint64) uint64 {
		how := Random(^seed, i)
		x := math.Ldexp(t.Number(significands(i)), least+int(how>>1%uint64(most-least+1)))
		if how&1 != 0 {
			x = -x
		}
		return nearest(t, x)
	}
}

func numbers(t *value.Type, list ...float64) (words []uint64) {
	for _, x := range list {
		words = append(words, nearest(t, x))
	}
	return words
}

func randomOf(choices []uint64, seed uint64) filler {
	return func(i uint64) uint64 { return choices[Random(seed, i)%uint64(len(choices))] }
}

// parseChoices reads numbers with | between them.
func parseChoices(t *value.Type, text string, seed uint64) (filler, error) {
	var choices []uint64
	for item := range strings.SplitSeq(text, "|") {
		word, err := ParseScalar(t, strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		choices = append(choices, word)
	}
	return randomOf(choices, seed), nil
}
