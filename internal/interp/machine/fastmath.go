package machine

import "math"

// FastMath is the flags that give a device latitude in a float operation. The zero value gives none.
type FastMath struct {
	Reassoc      bool // sums and products may be regrouped
	Contract     bool // a product may go unrounded into a sum
	NoNaN, NoInf bool // nothing is promised of such operands or results
	NoSignedZero bool // a zero may have either sign
	Approximate  bool // functions may be approximated
	Loss         Loss
}

// excludes reports whether the flags promise that x does not occur.
func (m FastMath) excludes(x float64) bool {
	return m.NoNaN && math.IsNaN(x) || m.NoInf && math.IsInf(x, 0)
}

func (o *FloatOp) sums() bool { return o == AddF || o == SubF || o == FMA || o == MulAdd }

func (o *FloatOp) multiplies() bool { return o == MulF || o == DivF || o == FMA || o == MulAdd }

// exactFMA reports whether an [FMA] with these flags has to round once.
func (b *Builder) exactFMA(m FastMath) bool {
	return b.launch != nil && b.launch.options.ExactFMA && !m.Reassoc && !m.Approximate
}

// withFastMath returns o with the latitude that the flags give.
func (b *Builder) withFastMath(o *FloatOp, m FastMath, c *choices) *FloatOp {
	if loss := m.Loss; loss != (Loss{}) {
		m.Loss = Loss{}
		return loss.of(b.withFastMath(o, m, c))
	}
	if o == FMA && b.exactFMA(m) {
		o = FusedFMA
	}
	m.Approximate = false // the bounds of real functions already allow for it
	sums, multiplies := o.sums(), o.multiplies()
	fused := sums && multiplies
	m.Reassoc, m.Contract = m.Reassoc && (sums || multiplies), m.Contract && multiplies && !fused
	if m == (FastMath{}) {
		return o
	}
	return &FloatOp{flops: o.flops, cost: o.cost + 30, apply: func(f *format, x, y, z approx) approx {
		r := o.apply(f, m.eitherZero(f, x, c), m.eitherZero(f, y, c), m.eitherZero(f, z, c))
		if m.excludes(x.v) || m.excludes(y.v) || m.excludes(z.v) || m.excludes(f.round(r.v)) {
			r.e = infinite
		}
		switch {
		case m.Reassoc && fused:
			p := product(x, y)
			r.e += reorderedProduct(f, x, y, p) + reorderedSum(f, p, z)
		case m.Reassoc && sums:
			r.e += reorderedSum(f, x, y)
		case m.Reassoc:
			r.e += reorderedProduct(f, x, y, r)
		case m.Contract:
			r = fusible(f, x, y, r)
		}
		return m.eitherZero(f, r, nil)
	}}
}

// eitherZero lets a zero have either sign, if the flags do. A variant picks one.
func (m FastMath) eitherZero(f *format, x approx, c *choices) approx {
	switch {
	case !m.NoSignedZero || x.v != 0:
	case c != nil:
		x.v = math.Copysign(0, c.share(x.v, math.Float64bits(x.v)))
	default:
		x.e = max(x.e, f.tiny)
	}
	return x
}

// reorderedSum returns the error that an addition brings to a sum that may be regrouped.
func reorderedSum(f *format, x, y approx) float64 {
	if !finite(x.v) || !finite(y.v) {
		return 0
	}
	if reach := math.Abs(x.v) + x.e + math.Abs(y.v) + y.e; reach <= f.max/2 {
		return f.ulp * reach
	}
	return infinite
}

// reorderedProduct is the same for a product p. Regrouped, large or small factors may leave the range.
func reorderedProduct(f *format, x, y, p approx) float64 {
	for _, factor := range [3]float64{x.v, y.v, p.v} {
		if square := factor * factor; factor != 0 && finite(factor) && (square > f.max/2 || square < f.minNormal) {
			return infinite
		}
	}
	if !finite(p.v) {
		return 0
	}
	return f.ulp * (math.Abs(p.v) + p.e)
}

// fusible returns the product p of x and y, which may go unrounded into a sum, and so be anywhere up to the next number.
func fusible(f *format, x, y, p approx) approx {
	if overflowed(x, y, p) {
		p.e = infinite
	} else if slip := f.rounding(p); slip > 0 || f == double && finite(p.v) && math.FMA(x.v, y.v, -p.v) != 0 {
		p.e += max(slip, f.ulp*math.Abs(p.v))
	}
	return p
}
