package machine

import (
	"math"
	"slices"
)

// Real kernels spend most of their time adding and multiplying f32 numbers in
// the middle of the range, where nothing overflows or is flushed. The loops here
// do for those what roundResult does with addF, mulF and fmaF, and give up on others.

// The bits of the numbers that the loops take: zero, and sizes from 2^-60 to 2^60.
const (
	leastFast = (127 - 60) << 23
	mostFast  = (127 + 60) << 23
)

func f32(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }

// sizeRange follows the least and the greatest size of some f32 numbers, zeros aside.
type sizeRange struct{ belowLeast, most uint32 }

func newSizeRange() sizeRange { return sizeRange{belowLeast: math.MaxUint32} }

func (r sizeRange) with(bits uint64) sizeRange {
	size := uint32(bits) &^ (1 << 31)
	return sizeRange{min(r.belowLeast, size-1), max(r.most, size)}
}

func (r sizeRange) inRange() bool { return r.belowLeast >= leastFast-1 && r.most <= mostFast }

func fastAdd(w *worker, d, x, y, _ *reg, ls lanes) bool { return signedAdd(w, d, x, y, 1, ls) }

func fastSub(w *worker, d, x, y, _ *reg, ls lanes) bool { return signedAdd(w, d, x, y, -1, ls) }

func signedAdd(w *worker, d, x, y *reg, sign float32, ls lanes) bool {
	if x.inexact || y.inexact {
		factor := &w.units.one
		if sign < 0 {
			factor = &w.units.minusOne
		}
		return w.multiplyAdd(d, factor, y, x, false, ls)
	}
	sizes, out, a, b := newSizeRange(), d.bits, x.bits, y.bits
	for _, l := range ls {
		out[l] = uint64(math.Float32bits(f32(a[l]) + float32(sign*f32(b[l]))))
		sizes = sizes.with(a[l]).with(b[l])
	}
	return sizes.inRange()
}

func fastMul(w *worker, d, x, y, _ *reg, ls lanes) bool {
	if x.inexact || y.inexact {
		return w.multiplyAdd(d, x, y, &w.units.minusZero, false, ls)
	}
	sizes, out, a, b := newSizeRange(), d.bits, x.bits, y.bits
	for _, l := range ls {
		out[l] = uint64(math.Float32bits(f32(a[l]) * f32(b[l])))
		sizes = sizes.with(a[l]).with(b[l])
	}
	return sizes.inRange()
}

func fastFMA(w *worker, d, x, y, z *reg, ls lanes) bool { return w.multiplyAdd(d, x, y, z, true, ls) }

func fastExactFMA(w *worker, d, x, y, z *reg, ls lanes) bool {
	return w.multiplyAdd(d, x, y, z, false, ls)
}

// ordinal returns an integer that is in the order of f32 numbers, with both zeros at 0.
func ordinal(bits uint64) int64 {
	negative := int64(int32(bits)) >> 63
	return (int64(bits&(1<<31-1)) ^ negative) - negative
}

// fastCompare compares exact numbers. It returns false if any is out of range, as a NaN is.
func fastCompare(out, x, y []uint64, ls lanes, holds Relation) bool {
	sizes := newSizeRange()
	ifLess, ifEqual, ifGreater := boolean(holds&Less != 0), boolean(holds&Equal != 0), boolean(holds&Greater != 0)
	for _, l := range ls {
		gap := ordinal(x[l]) - ordinal(y[l])
		below, above := uint64(gap>>63), uint64(-gap>>63)
		out[l] = ifLess&below | ifGreater&above | ifEqual&^(below|above)
		sizes = sizes.with(x[l]).with(y[l])
	}
	return sizes.inRange()
}

// units are the operands that make a sum or a product of a multiply-add.
type units struct{ one, minusOne, minusZero reg }

func newUnits(width int) units {
	filled := func(bits uint64) reg { return reg{bits: slices.Repeat([]uint64{bits}, width)} }
	return units{filled(single.encode(1)), filled(single.encode(-1)), filled(single.signBit())}
}

// multiplyAdd computes x·y + z and its bounds; unfused allows for a device that rounds the product.
func (w *worker) multiplyAdd(d, x, y, z *reg, unfused bool, ls lanes) bool {
	c := columns{d.bits, x.bits, y.bits, z.bits, d.needErrs(), w.errsOf(x), w.errsOf(y), w.errsOf(z), unfused}
	rest, ok := c.multiplyAddWide(ls)
	return ok && c.multiplyAdd(rest)
}

// columns are the lanes of a multiply-add. The assembly knows this layout.
type columns struct {
	out, x, y, z    []uint64
	err, ex, ey, ez []float64
	unfused         bool
}

func (c *columns) multiplyAdd(ls lanes) bool {
	const tie, dropped = 1 << 28, 1<<29 - 1 // of the bits that rounding to f32 drops
	sizes := newSizeRange()
	for _, l := range ls {
		sizes = sizes.with(c.x[l]).with(c.y[l]).with(c.z[l])
		x, y, z := float64(f32(c.x[l])), float64(f32(c.y[l])), float64(f32(c.z[l]))
		p := float64(x * y)
		t := p + z
		if math.Float64bits(t)&dropped == tie {
			t = oddSum(p, z)
		}
		r := float32(t)
		c.out[l] = uint64(math.Float32bits(r))

		// A zero times an inexact number is inexact too, if only in its sign.
		e := float64((math.Abs(x)+0x1p-200)*c.ey[l]) + float64((math.Abs(y)+0x1p-200+c.ey[l])*c.ex[l])
		if c.unfused && e == 0 {
			e = math.Abs(p - float64(float32(p)))
		} else if c.unfused {
			e += float64((math.Abs(p) + e) * 0x1p-24)
		}
		if e += c.ez[l]; e == 0 {
			continue
		}
		if !(e < 0x1p60 && e+math.Abs(t) > 0x1p-100) {
			return false
		}
		c.err[l] = widen(approx{t, e}, r)
	}
	return sizes.inRange()
}

// widen returns the bound on r, the rounding of t.
func widen(t approx, r float32) float64 {
	reach := t.e + float64(math.Abs(t.v)*0x1p-52)
	// The differences are not negative, so their bits are in their order. They are rounded too.
	farther := max(math.Float32bits(float32(t.v+reach)-r), math.Float32bits(r-float32(t.v-reach)))
	return float64(math.Float32frombits(farther)) * (1 + 0x1p-22)
}
