package reference

import "math"

// These loops do what settle does with addF, mulF and fmaF, for f32 numbers in
// the middle of the range, where nothing overflows or is flushed. Real kernels
// spend most of their time here.

func f32(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }

// extreme returns 1 unless the f32 is zero or within 2^±60, and 0 if it is.
func extreme(bits uint64) uint32 {
	const least, most = (127 - 60) << 23, (127 + 60) << 23
	if size := uint32(bits) &^ (1 << 31); size-least > most-least && size != 0 {
		return 1
	}
	return 0
}

// widen returns the bound on r, the rounding of t, when a device's t may be off by e.
func widen(t, e float64, r float32) float64 {
	reach := e + math.Abs(t)*0x1p-52
	above, below := float32(t+reach)-r, r-float32(t-reach)
	if above < below {
		above = below
	}
	// The differences were rounded too.
	return float64(above) * (1 + 0x1p-22)
}

// settled reports whether a bound e on a result t is one that widen can take.
func settled(t, e float64) bool { return e < 0x1p60 && (e > 0x1p-100 || math.Abs(t) > 0x1p-100) }

// fastAdd returns the loop that adds, after it flips the given bits of the second operand.
func fastAdd(flip uint64) func(w *worker, d, x, y, _ *reg, ls lanes) bool {
	return func(w *worker, d, x, y, _ *reg, ls lanes) bool {
		var odd uint32
		out, a, b := d.bits, x.bits, y.bits
		for _, l := range ls {
			out[l] = uint64(math.Float32bits(f32(a[l]) + f32(b[l]^flip)))
			odd |= extreme(a[l]) | extreme(b[l])
		}
		if odd != 0 || !x.inexact && !y.inexact {
			return odd == 0
		}
		errs, ea, eb := d.needErrs(), w.errsOf(x), w.errsOf(y)
		for _, l := range ls {
			if e := ea[l] + eb[l]; e != 0 {
				t := float64(f32(a[l])) + float64(f32(b[l]^flip))
				if !settled(t, e) {
					return false
				}
				errs[l] = widen(t, e, f32(out[l]))
			}
		}
		return true
	}
}

func fastMul(w *worker, d, x, y, _ *reg, ls lanes) bool {
	var odd uint32
	out, a, b := d.bits, x.bits, y.bits
	for _, l := range ls {
		out[l] = uint64(math.Float32bits(f32(a[l]) * f32(b[l])))
		odd |= extreme(a[l]) | extreme(b[l])
	}
	if odd != 0 || !x.inexact && !y.inexact {
		return odd == 0
	}
	errs, ea, eb := d.needErrs(), w.errsOf(x), w.errsOf(y)
	for _, l := range ls {
		p, q := float64(f32(a[l])), float64(f32(b[l]))
		if e := math.Abs(p)*eb[l] + (math.Abs(q)+eb[l])*ea[l]; e != 0 {
			if !settled(p*q, e) {
				return false
			}
			errs[l] = widen(p*q, e, f32(out[l]))
		}
	}
	return true
}

func fastFMA(w *worker, d, x, y, z *reg, ls lanes) bool {
	const tie, dropped = 1 << 28, 1<<29 - 1 // of the bits that rounding to f32 drops
	var odd uint32
	out, a, b, c := d.bits, x.bits, y.bits, z.bits
	errs, ea, eb, ec := d.needErrs(), w.errsOf(x), w.errsOf(y), w.errsOf(z)
	exactFactors := !x.inexact && !y.inexact
	for _, l := range ls {
		odd |= extreme(a[l]) | extreme(b[l]) | extreme(c[l])
		u, v := float64(f32(a[l])), float64(f32(b[l]))
		p := float64(u * v)
		t := p + float64(f32(c[l]))
		if math.Float64bits(t)&dropped == tie {
			t = oddSum(p, float64(f32(c[l])))
		}
		r := float32(t)
		out[l] = uint64(math.Float32bits(r))
		e := math.Abs(p - float64(float32(p)))
		if !exactFactors && ea[l]+eb[l] != 0 {
			e = math.Abs(u)*eb[l] + (math.Abs(v)+eb[l])*ea[l]
			e += (math.Abs(p) + e) * 0x1p-24
		}
		if e += ec[l]; e != 0 {
			if !settled(t, e) {
				return false
			}
			errs[l] = widen(t, e, r)
		}
	}
	return odd == 0
}
