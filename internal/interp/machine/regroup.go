package machine

import "math"

// Under reassoc an op cannot tell alone whether regrouping matters: in (1000 - 1000) + 0.1 the
// subtraction is exact, and yet another grouping rounds at 1000. So ops on small whole numbers,
// which are exact in any grouping, add no error to their result, and instead add it to a running
// total for the lane ("defer" it). The next reassoc op that is not exact adds that total to its
// operands' bounds.

// deferral names the registers in which each lane keeps count, as the bits of float64 numbers.
type deferral struct {
	// latitude is what has been deferred, and cancelled how much larger than a
	// sum its terms may be. Both are valid if batch holds the worker's batch plus one.
	latitude, cancelled, batch Reg
}

// regrouping is what an op under reassoc needs in order to defer.
type regrouping struct {
	*deferral
	// plain is the op without any flags. strict has all but reassoc, and loose has all.
	plain, strict, loose *FloatOp
	// computed tells the operands that are not constants.
	computed [3]bool
}

// regrouping returns nil unless the flags let o be regrouped.
func (b *Builder) regrouping(o *FloatOp, flags FastMath, c *choices, operands [3]Reg) *regrouping {
	if !flags.Reassoc || !o.sums() && !o.multiplies() || !b.hasLatitude() {
		return nil
	}
	if b.deferral == nil {
		b.deferral = &deferral{b.fresh(), b.fresh(), b.fresh()}
	}
	r := &regrouping{deferral: b.deferral, plain: o, loose: b.withFastMath(o, flags, c)}
	flags.Reassoc = false
	r.strict = b.withFastMath(o, flags, c)
	for i, id := range operands {
		_, constant := b.Known(id)
		r.computed[i] = !constant
	}
	return r
}

// isWhole reports whether x is a whole number on every device. A zero may have either sign.
func (f *format) isWhole(x approx) bool {
	return x.e == 0 && x.v == math.Trunc(x.v) && finite(x.v) || x.v == 0 && x.e < f.minNormal
}

// apply is the op's floatFunc for a lane.
func (r *regrouping) apply(w *worker, l uint16, f *format, x, y, z approx) approx {
	wholeX, wholeY, wholeZ := f.isWhole(x), f.isWhole(y), f.isWhole(z)
	latitudes, cancellations, batches := w.reg(r.latitude).bits, w.reg(r.cancelled).bits, w.reg(r.batch).bits
	if batch := uint64(w.batch) + 1; batches[l] != batch {
		latitudes[l], cancellations[l], batches[l] = 0, 0, batch
	}
	deferred, cancelled := math.Float64frombits(latitudes[l]), math.Float64frombits(cancellations[l])
	if wholeX && wholeY && wholeZ && r.plain != DivF {
		left, right, hidden, steps := x.v, y.v, cancelled, 1.0
		if r.plain == SubF {
			right = -right
		} else if r.plain.multiplies() {
			// A product may be distributed over a sum, and have a rounding for each odd factor.
			left, right, hidden, steps = x.v*y.v, z.v, cancelled*max(math.Abs(x.v), math.Abs(y.v), 1), 8
		}
		// In the float64 that it is computed in, a reach just past 2^53 rounds to that.
		if reach := math.Abs(left) + math.Abs(right); reach+hidden <= min(2/f.ulp, 0x1p53-1) {
			latitudes[l] = math.Float64bits(deferred + float64(steps*f.ulp*reach))
			cancellations[l] = math.Float64bits(cancelled + float64((reach-math.Abs(left+right))/2))
			t := r.strict.apply(f, x, y, z)
			if t.v != 0 && finite(t.e) {
				t.e = 0 // it absorbs the error of a zero
			}
			return t
		}
	}
	if wholeX && r.computed[0] {
		x.e += deferred
	}
	if wholeY && r.computed[1] && r.plain != DivF { // a divisor's sum is not taken apart
		y.e += deferred
	}
	if wholeZ && r.computed[2] {
		z.e += deferred
	}
	return r.loose.apply(f, x, y, z)
}
