package input

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/value"
)

// ParseScalar reads a number of type t. A signless integer may be written in
// its signed or its unsigned range.
func ParseScalar(t *value.Type, text string) (uint64, error) {
	if t.IsFloat() {
		// MLIR and NumPy also read a float64, and round that once.
		x, err := parseFloat(text)
		if errors.Is(err, strconv.ErrSyntax) {
			return 0, fmt.Errorf("%q is not a number", text)
		}
		bits := t.FromNumber(x)
		if err != nil || math.IsInf(t.Number(bits), 0) && !math.IsInf(x, 0) {
			return 0, fmt.Errorf("%s is too large for %s", text, t)
		}
		if small := t.Small; small != nil && !holds(small, x) {
			return 0, fmt.Errorf("%s cannot hold %s", t, text)
		}
		return bits, nil
	}
	if t.Bits == 1 {
		if truth, err := strconv.ParseBool(text); err == nil && truth {
			return 1, nil
		} else if err == nil {
			return 0, nil
		}
	}
	return parseInteger(t, text)
}

// parseFloat is strconv.ParseFloat, but a NaN may have a sign, and is the quiet one with no payload, as in C and NumPy.
func parseFloat(text string) (float64, error) {
	const quietNaN, sign = 0x7ff8 << 48, 1 << 63
	switch strings.ToLower(text) {
	case "nan", "+nan":
		return math.Float64frombits(quietNaN), nil
	case "-nan":
		return math.Float64frombits(sign | quietNaN), nil
	}
	return strconv.ParseFloat(text, 64)
}

// FormatFloat writes a number so that ParseScalar reads it back, with the sign of a NaN.
func FormatFloat(x float64) string {
	if math.Signbit(x) {
		return "-" + FormatFloat(math.Abs(x))
	}
	return strings.TrimPrefix(fmt.Sprint(x), "+")
}

// FormatComplex is FormatFloat for a complex number.
func FormatComplex(z complex128) string {
	im := FormatFloat(imag(z))
	if im[0] != '-' {
		im = "+" + im
	}
	return FormatFloat(real(z)) + im + "i"
}

// parseComplex reads 1, 2i or 1+2i. It may have j for i, and stand in parentheses.
func parseComplex(text string) (re, im float64, ok bool) {
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		text = text[1 : len(text)-1]
	}
	first, second := text, "0"
	if end := len(text) - 1; end >= 0 && (text[end] == 'i' || text[end] == 'j') {
		first, second = "0", text[:end]
		for i := 1; i < end; i++ {
			if (text[i] == '+' || text[i] == '-') && !strings.ContainsAny(text[i-1:i], "eEpP") { // and so no exponent's sign
				first, second = text[:i], text[i:end]
			}
		}
	}
	re, reErr := parseFloat(first)
	im, imErr := parseFloat(second)
	return re, im, reErr == nil && imErr == nil
}

// holds reports whether x is within the range of a small float, or is a special value that it has.
func holds(f *value.SmallFloat, x float64) bool {
	switch {
	case math.IsNaN(x):
		return f.HasNaN
	case math.IsInf(x, 0):
		return f.HasInf
	}
	return (x >= 0 || f.HasSign) && math.Abs(x) < f.Max+float64(f.Step(f.Max)/2)
}

func parseInteger(t *value.Type, text string) (uint64, error) {
	digits, negative := text, false
	if digits != "" && (digits[0] == '-' || digits[0] == '+') {
		digits, negative = digits[1:], digits[0] == '-'
	}
	base := 10
	if len(digits) > 2 && (digits[:2] == "0x" || digits[:2] == "0X") {
		digits, base = digits[2:], 16
	}
	magnitude, err := strconv.ParseUint(digits, base, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, fmt.Errorf("%q is not an integer, which %s needs", text, t)
	}
	largest := value.ZeroExtend(math.MaxUint64, t.Width())
	switch {
	case negative && t.Sign == value.Unsigned:
		largest = 0
	case negative:
		largest = largest/2 + 1
	case t.Sign == value.Signed:
		largest /= 2
	}
	if err != nil || magnitude > largest {
		return 0, fmt.Errorf("%s does not fit in %s", text, t)
	}
	if negative {
		magnitude = -magnitude
	}
	return t.Normalize(magnitude), nil
}
