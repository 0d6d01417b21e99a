package machine

import (
	"math"
	"math/bits"

	"github.com/vkrun/vkrun/internal/value"
)

// format is a binary floating-point type.
type format struct {
	width, fraction uint // bits in all, and after the binary point
	bias            int
	minNormal, tiny float64 // the least normal and subnormal numbers
	max             float64
	// ulp bounds the relative size of the last place.
	ulp float64
	// unit is the ulp in which inexact functions are computed: no device has
	// them for bf16, which borrows f32's.
	unit float64
	// small is nil but for smallFormats.
	small *value.Type
}

var (
	float16  = &format{16, 10, 15, 0x1p-14, 0x1p-24, 65504, 0x1p-10, 0x1p-10, nil}
	bfloat16 = &format{16, 7, 127, 0x1p-126, 0x1p-133, 0x1.fep127, 0x1p-7, 0x1p-23, nil}
	single   = &format{32, 23, 127, 0x1p-126, 0x1p-149, math.MaxFloat32, 0x1p-23, 0x1p-23, nil}
	double   = &format{64, 52, 1023, 0x1p-1022, 0x1p-1074, math.MaxFloat64, 0x1p-52, 0x1p-52, nil}
)

// formatOf returns the format of a float type, or nil.
func formatOf(t *value.Type) *format {
	switch t {
	case value.F16:
		return float16
	case value.BF16:
		return bfloat16
	case value.F32:
		return single
	case value.F64:
		return double
	}
	return smallFormats[t]
}

func (f *format) signBit() uint64 { return 1 << (f.width - 1) }

func (f *format) decode(b uint64) float64 {
	if f == single {
		return float64(math.Float32frombits(uint32(b)))
	}
	return f.decodeOther(b)
}

func (f *format) decodeOther(b uint64) float64 {
	switch f {
	case double:
		return math.Float64frombits(b)
	case bfloat16:
		return float64(math.Float32frombits(uint32(b) << 16))
	case float16:
		return value.DecodeF16(b)
	}
	return f.small.Number(b)
}

// encode rounds x to the nearest number of the format, ties to even.
// Every NaN becomes the same one, since the sign and the payload that arithmetic gives it differ by host.
func (f *format) encode(x float64) uint64 {
	if math.IsNaN(x) {
		x = math.Float64frombits(0x7ff8 << 48)
	}
	return f.encodeAsIs(x)
}

// encodeAsIs is encode for a NaN whose sign and payload have only been moved.
func (f *format) encodeAsIs(x float64) uint64 {
	switch f {
	case single:
		return uint64(math.Float32bits(float32(x)))
	case double:
		return math.Float64bits(x)
	case float16, bfloat16:
		return value.Encode16(x, f.fraction)
	}
	return f.small.FromNumber(x)
}

// round returns the number of the format that is nearest to x.
func (f *format) round(x float64) float64 {
	if f == single {
		return float64(float32(x))
	}
	return f.decodeOther(f.encode(x))
}

// Rounding is a rounding mode.
type Rounding uint8

// The rounding modes of IEEE 754.
const (
	ToNearestEven Rounding = iota
	ToNearestAway
	TowardZero
	Upward
	Downward
)

// roundAs rounds x in the given mode.
func (f *format) roundAs(x float64, mode Rounding) float64 {
	if f.small != nil {
		return f.roundSmallAs(x, mode)
	}
	b := f.encode(x)
	r := f.decode(b)
	if r == x || math.IsNaN(x) {
		return r
	}
	inner, outer := r, f.decode(b+1)
	if math.Abs(r) > math.Abs(x) {
		inner, outer = f.decode(b-1), r
	}
	switch mode {
	case TowardZero:
		return inner
	case Upward:
		return max(inner, outer)
	case Downward:
		return min(inner, outer)
	case ToNearestAway:
		if x-inner == outer-x {
			return outer
		}
	}
	return r
}

// fromUnsigned returns a float64 that rounds to the format as n itself would.
func (f *format) fromUnsigned(n uint64) float64 {
	if extra := bits.Len64(n) - 53; extra > 0 && f != double {
		// Keep a trace of the bits that float64 drops, so as not to round twice.
		if low := uint64(1)<<extra - 1; n&low != 0 {
			n = n&^low | (low + 1)
		}
	}
	return float64(n)
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
