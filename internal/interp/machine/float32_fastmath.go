package machine

import "math"

// The loops of float32.go, for the fastmath that every shader has unless it says otherwise. They take
// numbers in the same range, in which there is no NaN or infinity. Their bounds are up to three ulps of the terms
// wider than those of withFastMath, since they add the last rounding where it would round both ends of the range.

type fastLoop = func(w *worker, d, x, y, z *reg, ls lanes) bool

// fastWith returns the quick loop for an op under some flags, or nil. r is nil unless they let it be regrouped.
func fastWith(o *FloatOp, m FastMath, r *regrouping) fastLoop {
	var loop fastLoop
	switch {
	case r != nil && (o == AddF || o == SubF):
		loop = r.fastSum
	case r != nil && o != DivF:
		loop = r.fastProduct
	case o == FusibleMul || o == MulF && m.Contract:
		loop = fastFusibleMul
	case r == nil:
		loop = o.fast
	}
	if loop == nil {
		return nil
	}
	if m.NoSignedZero {
		loop = withEitherZero(loop)
	}
	if r == nil || o == DivF {
		return loop
	}
	return func(w *worker, d, x, y, z *reg, ls lanes) bool {
		c := r.columns(w, d, x, y, z)
		rest := c.doOrdinary(ls)
		return len(rest) == 0 || loop(w, d, x, y, z, rest)
	}
}

// withEitherZero returns a loop whose zeros may have either sign.
func withEitherZero(loop fastLoop) fastLoop {
	return func(w *worker, d, x, y, z *reg, ls lanes) bool {
		if !loop(w, d, x, y, z, ls) {
			return false
		}
		for _, l := range ls {
			if uint32(d.bits[l])<<1 == 0 {
				errs := d.needErrs()
				errs[l] = max(errs[l], single.tiny)
			}
		}
		return true
	}
}

const (
	singleUlp = 1.0 / (1 << singleFractionBits)
	// Bounds up to this are far from overflow.
	greatestFastErr = 0x1p60
	// Operands with bounds below this are far from overflow in any grouping.
	greatestRegroupedErr = 1 << regroupedErrExponent
	// The regrouping loops take the sizes between these.
	leastRegrouped, greatestRegrouped = 1.0 / (1 << regroupedExponent), 1 << regroupedExponent

	// The assembly reads these, since go_asm.h has only integers.
	singleFractionBits   = 23
	regroupedErrExponent = 18
	regroupedExponent    = 60
)

func productErr(x, ex, y, ey float64) float64 {
	return float64(math.Abs(x)*ey) + float64((math.Abs(y)+ey)*ex)
}

func fastFusibleMul(w *worker, d, a, b, _ *reg, ls lanes) bool {
	sizes, errs, ea, eb, total := newSizeRange(), d.needErrs(), w.errsOf(a), w.errsOf(b), 0.0
	for _, l := range ls {
		x, y := float64(f32(a.bits[l])), float64(f32(b.bits[l]))
		p := float64(x * y)
		r := float32(p)
		d.bits[l], sizes = uint64(math.Float32bits(r)), sizes.with(a.bits[l]).with(b.bits[l])
		if ea[l]+eb[l] != 0 || float64(r) != p {
			e := productErr(x, ea[l], y, eb[l])
			e += float64(singleUlp*(math.Abs(p)+e)) + single.minNormal
			errs[l], total = e, total+e
		}
	}
	return sizes.inRange() && total < greatestFastErr
}

// Under reassoc, ops on whole numbers defer their errors. The loops note those lanes, and leave them to the general rule.

// wholeBelow returns, for each operand, the bound below which it may count as whole if it has no fraction.
// A constant does not count, unless both of the first two are constants.
func (r *regrouping) wholeBelow() (below [3]float64) {
	for i, counts := range [3]bool{r.computed[0], r.computed[1] || !r.computed[0], r.computed[2]} {
		if counts {
			below[i] = 0x1p-126
		}
	}
	return below
}

// sign returns the factor of a sum's second term.
func (r *regrouping) sign() float64 {
	if r.plain == SubF {
		return -1
	}
	return 1
}

// regrouped is the lanes of an op under reassoc, for the assembly, which knows this layout. That does the ordinary
// lanes: those whose operands are in range, not zero and not whole, and whose result is not zero.
type regrouped struct {
	columns
	wholeBelow       [3]float64
	sign             float64
	multiplies, adds bool
}

func (r *regrouping) columns(w *worker, d, x, y, z *reg) regrouped {
	return regrouped{
		columns{out: d.bits, x: x.bits, y: y.bits, z: z.bits, err: d.needErrs(), ex: w.errsOf(x), ey: w.errsOf(y), ez: w.errsOf(z)},
		r.wholeBelow(), r.sign(), r.plain.multiplies(), r.plain.sums(),
	}
}

// maybeWhole is a quick test that isWhole may hold, for a number in the range of the loops.
func maybeWhole(x, e, below float64) bool { return e < below && x == float64(int64(x)) }

// finish does the lanes that a loop has left, unless the operands were out of its range.
func (r *regrouping) finish(w *worker, d, a, b, c *reg, left lanes, sizes sizeRange, tooWide bool) bool {
	if !sizes.inRange() || tooWide {
		return false
	}
	at := func(r *reg, l uint16) approx { return approx{float64(f32(r.bits[l])), w.errsOf(r)[l]} }
	for _, l := range left {
		d.bits[l], d.errs[l] = single.roundResult(r.apply(w, l, single, at(a, l), at(b, l), at(c, l)))
	}
	return true
}

func (r *regrouping) fastSum(w *worker, d, a, b, c *reg, ls lanes) bool {
	n := len(d.bits)
	out, xs, ys, errs, ea, eb := d.bits, a.bits[:n], b.bits[:n], d.needErrs()[:n], w.errsOf(a)[:n], w.errsOf(b)[:n]
	below, sign := r.wholeBelow(), r.sign()
	sizes, tooWide, left, count := newSizeRange(), false, w.leftLanes, 0
	for _, l := range ls {
		x, y, e := float64(f32(xs[l])), float64(f32(ys[l])), ea[l]+eb[l]
		t := x + float64(sign*y)
		out[l], errs[l] = uint64(math.Float32bits(float32(t))), e+float64(singleUlp*(math.Abs(x)+math.Abs(y)+math.Abs(t)+2*e))
		sizes, tooWide = sizes.with(xs[l]).with(ys[l]), tooWide || !(e < greatestRegroupedErr)
		if maybeWhole(x, ea[l], below[0]) || maybeWhole(y, eb[l], below[1]) {
			left[count] = l
			count++
		}
	}
	return r.finish(w, d, a, b, c, left[:count], sizes, tooWide)
}

func (r *regrouping) fastProduct(w *worker, d, a, b, c *reg, ls lanes) bool {
	n := len(d.bits)
	out, xs, ys, errs, ea, eb := d.bits, a.bits[:n], b.bits[:n], d.needErrs()[:n], w.errsOf(a)[:n], w.errsOf(b)[:n]
	zs, ec, adds := c.bits[:n], w.errsOf(c)[:n], r.plain != MulF
	below := r.wholeBelow()
	sizes, tooWide, left, count := newSizeRange(), false, w.leftLanes, 0
	for _, l := range ls {
		x, y := float64(f32(xs[l])), float64(f32(ys[l]))
		p := float64(x * y)
		size, e := math.Abs(p), productErr(x, ea[l], y, eb[l])
		e += float64(2 * singleUlp * (size + e))
		sizes, tooWide = sizes.with(xs[l]).with(ys[l]), tooWide || !(ea[l]+eb[l] < greatestRegroupedErr)
		isLeft := size < leastRegrouped || size > greatestRegrouped || maybeWhole(x, ea[l], below[0]) || maybeWhole(y, eb[l], below[1])
		if adds {
			z := float64(f32(zs[l]))
			e += ec[l] + float64(singleUlp*(size+math.Abs(z)+math.Abs(p+z)+2*(e+ec[l])))
			p = oddSum(p, z)
			sizes, tooWide, isLeft = sizes.with(zs[l]), tooWide || !(ec[l] < greatestRegroupedErr), isLeft || maybeWhole(z, ec[l], below[2])
		}
		out[l], errs[l] = uint64(math.Float32bits(float32(p))), e
		if isLeft {
			left[count] = l
			count++
		}
	}
	return r.finish(w, d, a, b, c, left[:count], sizes, tooWide)
}
