package machine

import "math"

// Loss is what an op does lose, where the rest of FastMath only widens its bound. The zero value is nothing.
type Loss struct {
	// Subnormals makes zeros of such operands and results.
	Subnormals bool
	// NaNs and Infinities give an unrelated number for such an operand or result.
	NaNs, Infinities bool
	// ZeroSigns gives a result of zero the other sign.
	ZeroSigns bool
}

func (l Loss) spoils(x float64) bool {
	return l.NaNs && math.IsNaN(x) || l.Infinities && math.IsInf(x, 0)
}

func (l Loss) flush(f *format, x approx) approx {
	if l.Subnormals && math.Abs(x.v) < f.minNormal {
		x.v = math.Copysign(0, x.v)
	}
	return x
}

// of returns an op with this loss. Its operands must have the type of its result.
func (l Loss) of(o *FloatOp) *FloatOp {
	return &FloatOp{flops: o.flops, cost: o.cost + 20, apply: func(f *format, x, y, z approx) approx {
		const unrelated = 42
		r := o.apply(f, l.flush(f, x), l.flush(f, y), l.flush(f, z))
		if size := math.Abs(r.v); size < f.minNormal || size > f.max {
			r.v = f.round(r.v)
		}
		if l.spoils(x.v) || l.spoils(y.v) || l.spoils(z.v) || l.spoils(r.v) {
			return approx{unrelated, r.e}
		}
		if r = l.flush(f, r); l.ZeroSigns && r.v == 0 {
			r.v = -r.v
		}
		return r
	}}
}
