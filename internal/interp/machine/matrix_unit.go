package machine

import "math"

// matrixUnit is how a variant multiplies matrices. Tensor cores add a block of products
// exactly or nearly so, and then round or truncate. Emulation rounds at every term.
type matrixUnit struct {
	rounder
	block    int
	mode     Rounding
	reversed bool
	// unfused rounds each product, and sumLast adds the accumulator after the products.
	unfused, sumLast bool
}

func newMatrixUnit(r rounder) *matrixUnit {
	u, c := &matrixUnit{rounder: r, block: 1}, r.choices
	if c == nil {
		return u
	}
	switch {
	case c.lean == inward:
		u.mode = TowardZero
	case c.biased() && c.share(1, 0) > 0:
		u.mode = Upward
	case c.biased():
		u.mode = Downward
	default:
		u.block = [...]int{1, 4, 1, 16, 2, 8, 1}[c.variant%7]
		if c.variant%2 == 1 {
			u.mode = TowardZero
		}
		u.unfused = u.block == 1 && u.mode == ToNearestEven && !c.fuses()
		u.reversed, u.sumLast = c.key&4 != 0, c.key&24 == 0
	}
	return u
}

// multiplyAdd returns sum plus the dot product of x and y.
func (u *matrixUnit) multiplyAdd(f *format, x, y []float64, sum float64) float64 {
	total := sum
	if u.sumLast {
		total = 0
	}
	for done := 0; done < len(x); done += u.block {
		from, to := done, min(done+u.block, len(x))
		if u.reversed {
			from, to = len(x)-to, len(x)-from
		}
		if f == double && u.block == 1 && !u.unfused { // whose products a float64 would round
			total = u.shorten(f, math.FMA(x[from], y[from], total))
			continue
		}
		var products float64
		for k := from; k < to; k++ {
			products += float64(x[k] * y[k])
		}
		if u.unfused {
			products = u.shorten(f, products)
		}
		total = u.shorten(f, total+products)
	}
	if u.sumLast {
		total = u.shorten(f, total+sum)
	}
	return total
}

// shorten rounds a partial sum to a format.
func (u *matrixUnit) shorten(f *format, v float64) float64 {
	bits, dropped := math.Float64bits(v), uint64(1)<<((double.fraction-f.fraction)&63)-1
	switch size := math.Abs(v); {
	case size < f.minNormal && v != 0:
		return f.roundAs(u.flush(f, v, true), u.mode)
	case size > f.max:
		return f.roundAs(v, u.mode)
	case bits&dropped == 0 || math.IsNaN(v):
		return v
	case u.mode == ToNearestEven:
		bits += dropped>>1 + min(bits&(dropped+1), 1)
	case u.mode == Upward && v > 0, u.mode == Downward && v < 0:
		bits += dropped
	}
	return math.Float64frombits(bits &^ dropped)
}
