// Package cformat formats values as C's printf does.
package cformat

import (
	"math"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/value"
)

// maxFieldWidth bounds a conversion's width and precision.
const maxFieldWidth = machine.MaxScalarText

// conversionSyntax matches flags, width, precision, OpenCL's vector length, size and verb.
var conversionSyntax = lazy.Regexp(`%([-+ #0]*)(\*|\d*)(\.\*|\.\d*)?(?:v\d+)?(hh|hl|h|ll|l|j|z|t|L)?([diuoxXcpfFeEgGaA%])`)

// conversion is one % directive of a format.
type conversion struct {
	flags            string
	width, precision int // precision is -1 if not given
	size             string
	verb             byte
}

// Sprintf formats as C does, except that an argument is read at its own type
// whatever the directive says, and a vector prints each element. A directive
// that is unknown or has no argument is left as it stands.
func Sprintf(format string, args []value.Value) string {
	number := func(text string) int {
		n, _ := strconv.ParseInt(text, 10, 64) // empty is 0, too long is the most
		if text == "*" && len(args) > 0 && len(args[0].Bits) > 0 {
			n, args = int64(int32(args[0].Bits[0])), args[1:]
		}
		return int(max(-maxFieldWidth, min(n, maxFieldWidth)))
	}
	return conversionSyntax().ReplaceAllStringFunc(format, func(text string) string {
		m := conversionSyntax().FindStringSubmatch(text)
		if m[5] == "%" {
			return "%"
		}
		c := conversion{flags: m[1], width: number(m[2]), precision: -1, size: m[4], verb: m[5][0]}
		if m[3] != "" {
			c.precision = max(number(m[3][1:]), -1)
		}
		if c.width < 0 {
			c.flags, c.width = c.flags+"-", -c.width
		}
		if len(args) == 0 {
			return text
		}
		arg := args[0]
		args = args[1:]
		parts := make([]string, len(arg.Bits))
		for i, bits := range arg.Bits {
			parts[i] = c.scalar(arg.Type.Scalar(), bits)
		}
		return strings.Join(parts, ",")
	})
}

// Float returns a number as %g prints it.
func Float(x float64) string { return conversion{verb: 'g', precision: -1}.float(x) }

func (c conversion) has(flag rune) bool { return strings.ContainsRune(c.flags, flag) }

func (c conversion) scalar(t *value.Type, bits uint64) string {
	wantsFloat := strings.IndexByte("fFeEgGaA", c.verb) >= 0
	if t.IsFloat() {
		if !wantsFloat {
			c.verb = 'g'
		}
		return c.float(t.Number(bits))
	}
	width := 64
	if t.IsInt() {
		width = t.Bits
	}
	if width == 1 || t.Sign == value.Unsigned {
		bits = value.ZeroExtend(bits, width)
	} else {
		bits = uint64(value.SignExtend(bits, width))
	}
	if wantsFloat {
		return c.float(float64(int64(bits)))
	}
	return c.integer(bits, width)
}

func (c conversion) integer(n uint64, width int) string {
	switch c.size {
	case "hh":
		width, n = 8, uint64(value.SignExtend(n, 8))
	case "h":
		width, n = 16, uint64(value.SignExtend(n, 16))
	}
	base, prefix := 10, ""
	switch c.verb {
	case 'c':
		return c.pad("", string([]byte{byte(n)}), false)
	case 'd', 'i':
		prefix = c.sign(int64(n) < 0)
		if int64(n) < 0 {
			n = -n
		}
	case 'u':
		n = value.ZeroExtend(n, width)
	case 'o':
		base, n = 8, value.ZeroExtend(n, width)
	default:
		base, n = 16, value.ZeroExtend(n, width)
		if c.verb == 'p' || c.has('#') && n != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(n, base)
	if n == 0 && c.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(c.precision-len(digits), 0)) + digits
	if base == 8 && c.has('#') && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return c.pad(prefix, digits, c.precision < 0)
}

func (c conversion) float(x float64) string {
	prefix := c.sign(math.Signbit(x))
	x = math.Abs(x)
	switch {
	case math.IsNaN(x):
		return c.pad(prefix, "nan", false)
	case math.IsInf(x, 0):
		return c.pad(prefix, "inf", false)
	}
	verb, precision := c.verb|0x20, c.precision
	if verb == 'a' {
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'x', precision, 64)[2:], "p")
		return c.pad(prefix+"0x", mantissa+"p"+exponent[:1]+strings.TrimPrefix(exponent[1:], "0"), true)
	}
	if precision < 0 {
		precision = 6
	}
	trim := verb == 'g' && !c.has('#')
	if verb == 'g' {
		verb, precision = 'e', max(precision, 1)-1
		_, text, _ := strings.Cut(strconv.FormatFloat(x, 'e', precision, 64), "e")
		if exponent, _ := strconv.Atoi(text); exponent >= -4 && exponent <= precision {
			verb, precision = 'f', precision-exponent
		}
	}
	digits, exponent, scientific := strings.Cut(strconv.FormatFloat(x, verb, precision, 64), "e")
	switch {
	case trim && precision > 0:
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	case c.has('#') && precision == 0:
		digits += "."
	}
	if scientific {
		digits += "e" + exponent
	}
	return c.pad(prefix, digits, true)
}

func (c conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has('+'):
		return "+"
	case c.has(' '):
		return " "
	}
	return ""
}

// pad fills the field's width, with zeros after the prefix if they are asked for and allowed.
func (c conversion) pad(prefix, digits string, zerosAllowed bool) string {
	if c.verb < 'a' {
		prefix, digits = strings.ToUpper(prefix), strings.ToUpper(digits)
	}
	gap := max(c.width-len(prefix)-len(digits), 0)
	switch {
	case c.has('-'):
		return prefix + digits + strings.Repeat(" ", gap)
	case c.has('0') && zerosAllowed:
		return prefix + strings.Repeat("0", gap) + digits
	}
	return strings.Repeat(" ", gap) + prefix + digits
}
