package value

import (
	"encoding/binary"
	"math"
	"strconv"
)

// Load reads a little-endian number of size bytes from the start of data.
func Load(data []byte, size int) uint64 {
	switch size {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(data))
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	}
	return binary.LittleEndian.Uint64(data)
}

// Store writes the low size bytes of bits at the start of data.
func Store(data []byte, size int, bits uint64) {
	switch size {
	case 1:
		data[0] = byte(bits)
	case 2:
		binary.LittleEndian.PutUint16(data, uint16(bits))
	case 4:
		binary.LittleEndian.PutUint32(data, uint32(bits))
	default:
		binary.LittleEndian.PutUint64(data, bits)
	}
}

// ZeroExtend keeps the low width bits.
func ZeroExtend(bits uint64, width int) uint64 { return bits << (64 - width) >> (64 - width) }

// SignExtend reads the low width bits as a signed number.
func SignExtend(bits uint64, width int) int64 { return int64(bits<<(64-width)) >> (64 - width) }

// Normalize returns a scalar as host memory holds it: integers sign-extended,
// except i1 and unsigned ones.
func (t *Type) Normalize(bits uint64) uint64 {
	if t.IsFloat() || isUnsigned(t) {
		return ZeroExtend(bits, t.Bits)
	}
	return uint64(SignExtend(bits, t.Width()))
}

// ValueBits returns a scalar as a Value holds it.
func (t *Type) ValueBits(bits uint64) uint64 {
	if t.Sign == Unsigned && t.Bits > 1 {
		return uint64(SignExtend(bits, t.Bits))
	}
	return t.Normalize(bits)
}

// Number returns a scalar's value, rounded if it is a large integer.
func (t *Type) Number(bits uint64) float64 {
	switch {
	case t.IsFloat():
		return t.decode(bits)
	case isUnsigned(t):
		return float64(ZeroExtend(bits, t.Bits))
	}
	return float64(SignExtend(bits, t.Width()))
}

// FromNumber returns the scalar nearest to x; an integer wraps, and beyond 64 bits is that of -2^63.
func (t *Type) FromNumber(x float64) uint64 {
	if t.IsFloat() {
		return t.encode(x)
	}
	if !(math.Abs(x) < 0x1p63) { // where Go's conversion differs by host
		return t.Normalize(1 << 63)
	}
	return t.Normalize(uint64(int64(x)))
}

// LeastNormal returns the least positive float of a type that is not subnormal.
func (t *Type) LeastNormal() float64 {
	if t.Small != nil {
		return t.Small.LeastNormal
	}
	switch t {
	case F16:
		return 0x1p-14
	case F64:
		return 0x1p-1022
	}
	return 0x1p-126
}

func isUnsigned(t *Type) bool { return t.Sign == Unsigned || t.Bits == 1 }

// Format writes a scalar with the fewest digits that read back as the same bits.
func (t *Type) Format(bits uint64) string {
	switch {
	case t == F64 || t == F32:
		text := strconv.FormatFloat(t.Number(bits), 'g', -1, t.Bits)
		if back, _ := strconv.ParseFloat(text, 64); t.Number(t.FromNumber(back)) != t.Number(bits) { // an f32 is read by way of a float64
			return strconv.FormatFloat(t.Number(bits), 'g', -1, 64)
		}
		return text
	case t.Small != nil: // whose numbers are so far apart that the fewest digits would mislead
		return strconv.FormatFloat(t.Number(bits), 'g', -1, 32)
	case t.IsFloat():
		value := t.Number(bits)
		const enough = 5
		for digits := 1; digits < enough; digits++ {
			short, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
			if t.FromNumber(short) == bits {
				return strconv.FormatFloat(short, 'g', -1, 64)
			}
		}
		return strconv.FormatFloat(value, 'g', enough, 64)
	case isUnsigned(t):
		return strconv.FormatUint(ZeroExtend(bits, t.Bits), 10)
	}
	return strconv.FormatInt(SignExtend(bits, t.Width()), 10)
}

func (t *Type) decode(bits uint64) float64 {
	switch t {
	case F32:
		return float64(math.Float32frombits(uint32(bits)))
	case F64:
		return math.Float64frombits(bits)
	case BF16:
		return float64(math.Float32frombits(uint32(bits) << 16))
	case F16:
		return DecodeF16(bits)
	}
	return t.decodeSmall(bits)
}

func (t *Type) encode(x float64) uint64 {
	switch t {
	case F32:
		return uint64(math.Float32bits(float32(x)))
	case F64:
		return math.Float64bits(x)
	case BF16:
		return Encode16(x, 7)
	case F16:
		return Encode16(x, 10)
	}
	return t.encodeSmall(x)
}
