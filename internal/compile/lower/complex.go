package lower

import (
	"math"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/lower/scalars"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	register(map[mlir.Code]rule{
		mlir.ComplexCreate:  (*lowerer).concatenate,
		mlir.ComplexRe:      func(l *lowerer, op *mlir.Op) { l.Set(op, l.Get(op.Operands[0])[:1]) },
		mlir.ComplexIm:      func(l *lowerer, op *mlir.Op) { l.Set(op, l.Get(op.Operands[0])[1:]) },
		mlir.ComplexBitcast: (*lowerer).bitcastOp,
		mlir.ComplexEq:      func(l *lowerer, op *mlir.Op) { l.SetScalars(op, l.complexEqual(op)) },
		mlir.ComplexNeq:     func(l *lowerer, op *mlir.Op) { l.SetScalars(op, l.Not(l.complexEqual(op))) },

		mlir.ComplexAdd:  complexRule(ownType, twoNumbers(plane.sum)),
		mlir.ComplexSub:  complexRule(ownType, twoNumbers(plane.difference)),
		mlir.ComplexMul:  complexRule(ownType, twoNumbers(plane.product)),
		mlir.ComplexNeg:  complexRule(ownType, oneNumber(plane.negation)),
		mlir.ComplexConj: complexRule(ownType, oneNumber(plane.conjugate)),

		mlir.ComplexAbs:   complexRule(atLeastF32, func(p plane, z []number) number { return number{re: p.modulus(z[0])} }),
		mlir.ComplexAngle: complexRule(atLeastF32, func(p plane, z []number) number { return number{re: p.angle(z[0])} }),
		mlir.ComplexDiv:   complexRule(atLeastF32, twoNumbers(plane.quotient)),
		mlir.ComplexPow:   complexRule(atLeastF32, twoNumbers(plane.pow)),
		mlir.ComplexPowI:  complexRule(atLeastF32, twoNumbers(plane.pow)),
		mlir.ComplexAtan2: complexRule(atLeastF32, twoNumbers(plane.atan2)),
		mlir.ComplexSign:  complexRule(atLeastF32, oneNumber(plane.sign)),
		mlir.ComplexSqrt:  complexRule(atLeastF32, oneNumber(plane.sqrt)),
		mlir.ComplexRsqrt: complexRule(atLeastF32, oneNumber(plane.rsqrt)),
		mlir.ComplexExp:   complexRule(atLeastF32, oneNumber(plane.exp)),
		mlir.ComplexExpm1: complexRule(atLeastF32, oneNumber(plane.expm1)),
		mlir.ComplexLog:   complexRule(atLeastF32, oneNumber(plane.log)),
		mlir.ComplexLog1p: complexRule(atLeastF32, oneNumber(plane.log1p)),
		mlir.ComplexSin:   complexRule(atLeastF32, oneNumber(plane.sin)),
		mlir.ComplexCos:   complexRule(atLeastF32, oneNumber(plane.cos)),
		mlir.ComplexTan:   complexRule(atLeastF32, oneNumber(plane.tan)),
		mlir.ComplexTanh:  complexRule(atLeastF32, oneNumber(plane.tanh)),
	})
}

func (l *lowerer) complexEqual(op *mlir.Op) *core.Value {
	z, w := l.Get(op.Operands[0]), l.Get(op.Operands[1])
	return l.Binary(core.And, l.FCmp(core.Equal, z[0], w[0]), l.FCmp(core.Equal, z[1], w[1]))
}

// number is a complex number.
type number struct{ re, im *core.Value }

// plane builds complex arithmetic from that of one float type.
type plane struct {
	l     *lowerer
	t     core.Type
	flags core.Flags
}

// The precisions in which a formula works.
func ownType(t core.Type) core.Type { return t }

func atLeastF32(t core.Type) core.Type {
	if t.Bits < 32 {
		return core.F32
	}
	return t
}

type formula func(p plane, operands []number) number

func oneNumber(f func(plane, number) number) formula {
	return func(p plane, z []number) number { return f(p, z[0]) }
}

func twoNumbers(f func(plane, number, number) number) formula {
	return func(p plane, z []number) number { return f(p, z[0], z[1]) }
}

// complexRule makes the rule of an op from its formula. A real result is the formula's real part.
func complexRule(precision func(core.Type) core.Type, f formula) rule {
	return func(l *lowerer, op *mlir.Op) {
		t := l.ScalarType(op.Result().Type)
		if !t.IsFloat() {
			scalars.Refuse(l.Errorf("%s takes complex floats, not %s", op.Name(), op.Operands[0].Type))
		}
		// Intermediate results can be infinite or NaN even where the op's operands and result are not.
		p := plane{l, precision(t), fastMath(op) & (core.Contract | core.Approximate)}
		z := f(p, scalars.Map(l.GetAll(op.Operands), func(v scalars.List) number {
			if v[0].Type.IsInt() {
				return number{l.Emit(core.SToF, p.t, v[0]), p.constant(0)}
			}
			return number{l.toFloat(v[0], p.t), l.toFloat(v[1], p.t)}
		}))
		parts := scalars.List{z.re, z.im}[:scalars.Width(op.Result().Type)]
		l.Set(op, scalars.Map(parts, func(x *core.Value) *core.Value { return l.toFloat(x, t) }))
	}
}

func (p plane) constant(x float64) *core.Value { return p.l.Float(p.t, x) }

func (p plane) of(code core.Code, args ...*core.Value) *core.Value {
	return p.l.FloatOp(code, p.flags, args...)
}

func (p plane) add(x, y *core.Value) *core.Value { return p.of(core.FAdd, x, y) }
func (p plane) sub(x, y *core.Value) *core.Value { return p.of(core.FSub, x, y) }
func (p plane) mul(x, y *core.Value) *core.Value { return p.of(core.FMul, x, y) }
func (p plane) div(x, y *core.Value) *core.Value { return p.of(core.FDiv, x, y) }
func (p plane) neg(x *core.Value) *core.Value    { return p.of(core.FNeg, x) }
func (p plane) abs(x *core.Value) *core.Value    { return p.of(core.FAbs, x) }

func (p plane) scale(x *core.Value, factor float64) *core.Value { return p.mul(x, p.constant(factor)) }

func (p plane) is(x *core.Value, mask int64, y float64) *core.Value {
	return p.l.FCmp(mask, x, p.constant(y))
}

func (p plane) and(x, y *core.Value) *core.Value { return p.l.Binary(core.And, x, y) }

func (p plane) isZero(z number) *core.Value {
	return p.and(p.is(z.re, core.Equal, 0), p.is(z.im, core.Equal, 0))
}

func (p plane) isInf(z number) *core.Value {
	return p.l.Binary(core.Or, p.l.isInf(z.re), p.l.isInf(z.im))
}

func (p plane) isFinite(z number) *core.Value { return p.and(p.l.isFinite(z.re), p.l.isFinite(z.im)) }

func (p plane) choose(cond *core.Value, z, w number) number {
	return number{p.l.Select(cond, z.re, w.re), p.l.Select(cond, z.im, w.im)}
}

func (p plane) sum(z, w number) number        { return number{p.add(z.re, w.re), p.add(z.im, w.im)} }
func (p plane) difference(z, w number) number { return number{p.sub(z.re, w.re), p.sub(z.im, w.im)} }
func (p plane) negation(z number) number      { return number{p.neg(z.re), p.neg(z.im)} }
func (p plane) conjugate(z number) number     { return number{z.re, p.neg(z.im)} }
func (p plane) timesI(z number) number        { return number{p.neg(z.im), z.re} }
func (p plane) overI(z number) number         { return number{z.im, p.neg(z.re)} }
func (p plane) angle(z number) *core.Value    { return p.of(core.Atan2, z.im, z.re) }

func (p plane) times(z number, x *core.Value) number { return number{p.mul(z.re, x), p.mul(z.im, x)} }
func (p plane) over(z number, x *core.Value) number  { return number{p.div(z.re, x), p.div(z.im, x)} }

func (p plane) product(z, w number) number {
	return number{p.sub(p.mul(z.re, w.re), p.mul(z.im, w.im)), p.add(p.mul(z.im, w.re), p.mul(z.re, w.im))}
}

// modulus divides by the larger part before it squares, so that no step overflows.
func (p plane) modulus(z number) *core.Value {
	x, y := p.abs(z.re), p.abs(z.im)
	large, small := p.of(core.Maximum, x, y), p.of(core.Minimum, x, y)
	ratio := p.div(small, large)
	length := p.mul(large, p.of(core.Sqrt, p.add(p.constant(1), p.mul(ratio, ratio))))
	length = p.l.Select(p.is(large, core.Equal, 0), large, length)
	return p.l.Select(p.isInf(z), p.constant(math.Inf(1)), length)
}

// quotient is Smith's division, with C's results for zeros and infinities.
func (p plane) quotient(z, w number) number {
	// The ratio is that of the divisor's smaller part to its larger.
	imagIsLarger := p.l.FCmp(core.Less, p.abs(w.re), p.abs(w.im))
	ratio := p.div(p.l.Select(imagIsLarger, w.re, w.im), p.l.Select(imagIsLarger, w.im, w.re))
	wide := number{p.add(z.re, p.mul(z.im, ratio)), p.sub(z.im, p.mul(z.re, ratio))}
	tall := number{p.add(p.mul(z.re, ratio), z.im), p.sub(p.mul(z.im, ratio), z.re)}
	divisor := p.l.Select(imagIsLarger, p.add(w.im, p.mul(w.re, ratio)), p.add(w.re, p.mul(w.im, ratio)))
	q := p.over(p.choose(imagIsLarger, tall, wide), divisor)

	infinity := p.constant(math.Inf(1))
	special := p.choose(p.and(p.isFinite(z), p.isInf(w)), p.times(p.product(z, p.conjugate(p.direction(w))), p.constant(0)), q)
	special = p.choose(p.and(p.isInf(z), p.isFinite(w)), p.times(p.product(p.direction(z), p.conjugate(w)), infinity), special)
	special = p.choose(p.isZero(w), p.times(z, p.of(core.CopySign, infinity, w.re)), special)
	return p.choose(p.and(p.l.isNaN(q.re), p.l.isNaN(q.im)), special, q)
}

// direction replaces each infinite part by 1 and each other by 0, with its sign.
func (p plane) direction(z number) number {
	unit := func(x *core.Value) *core.Value {
		return p.of(core.CopySign, p.l.Select(p.l.isInf(x), p.constant(1), p.constant(0)), x)
	}
	return number{unit(z.re), unit(z.im)}
}

// bySize returns one constant for a number so large that its modulus may overflow, and another for the rest.
func (p plane) bySize(z number, large, other float64) *core.Value {
	const limit = 0x1p32
	isLarge := p.l.Binary(core.Or, p.is(p.abs(z.re), core.Greater, limit), p.is(p.abs(z.im), core.Greater, limit))
	return p.l.Select(isLarge, p.constant(large), p.constant(other))
}

// overModulus returns w / |z|.
func (p plane) overModulus(w, z number) number {
	factor := p.bySize(z, 0.5, 1)
	return p.over(p.times(w, factor), p.modulus(p.times(z, factor)))
}

func (p plane) sign(z number) number { return p.choose(p.isZero(z), z, p.overModulus(z, z)) }

// sqrt finds the larger part first, where nothing cancels, and the other from it.
func (p plane) sqrt(z number) number {
	// This is z/2 times a square that keeps the sum from overflowing, and from being subnormal.
	half := p.times(z, p.bySize(z, 0x1p-3, 0x1p63))
	large := p.mul(p.of(core.Sqrt, p.add(p.abs(half.re), p.modulus(half))), p.bySize(z, 2, 0x1p-32))
	small := p.div(p.abs(z.im), p.scale(large, 2))
	root := p.choose(p.is(z.re, core.Less, 0), number{small, large}, number{large, small})
	root = p.choose(p.isZero(half), number{p.constant(0), p.constant(0)}, root)
	root = p.choose(p.l.isInf(z.im), number{p.abs(z.im), z.im}, root)
	return number{root.re, p.of(core.CopySign, root.im, z.im)}
}

func (p plane) rsqrt(z number) number {
	root := p.choose(p.isZero(z), number{p.constant(math.Inf(1)), p.constant(math.NaN())}, p.overModulus(p.conjugate(p.sqrt(z)), z))
	return p.choose(p.isInf(z), number{p.constant(0), p.of(core.CopySign, p.constant(0), p.neg(z.im))}, root)
}

// timesOrZero multiplies by a factor that may have overflowed, keeping an exact zero.
func (p plane) timesOrZero(x, factor *core.Value) *core.Value {
	return p.l.Select(p.is(x, core.Equal, 0), p.mul(x, p.of(core.CopySign, p.constant(1), factor)), p.mul(x, factor))
}

func (p plane) exp(z number) number {
	cos, sin := p.of(core.Cos, z.im), p.of(core.Sin, z.im)
	length, root := p.of(core.Exp, z.re), p.of(core.Exp, p.scale(z.re, 0.5))
	// A part can be finite although the length is not.
	huge := number{p.mul(p.mul(cos, root), root), p.timesOrZero(p.timesOrZero(sin, root), root)}
	w := p.choose(p.l.isInf(length), huge, p.times(number{cos, sin}, length))
	w.im = p.l.Select(p.is(z.im, core.Equal, 0), z.im, w.im)
	return p.choose(p.and(p.is(z.re, core.Equal, math.Inf(-1)), p.l.Not(p.l.isFinite(z.im))), number{p.constant(0), p.constant(0)}, w)
}

// expm1 uses cos y - 1 = -2 sin²(y/2), which does not cancel near 0.
func (p plane) expm1(z number) number {
	w, sinHalf := p.exp(z), p.of(core.Sin, p.scale(z.im, 0.5))
	near := p.sub(p.mul(p.of(core.Expm1, z.re), p.of(core.Cos, z.im)), p.scale(p.mul(sinHalf, sinHalf), 2))
	return number{p.l.Select(p.is(p.abs(z.re), core.Less, 1), near, p.sub(w.re, p.constant(1))), w.im}
}

func (p plane) log(z number) number {
	scaled := p.times(z, p.bySize(z, 0.5, 1))
	return number{p.add(p.of(core.Ln, p.modulus(scaled)), p.bySize(z, math.Ln2, 0)), p.angle(z)}
}

// log1p uses |1+z|² - 1 = x(2+x) + y² near 0, where adding 1 would lose z.
func (p plane) log1p(z number) number {
	w := p.log(number{p.add(z.re, p.constant(1)), z.im})
	excess := p.add(p.mul(z.re, p.add(z.re, p.constant(2))), p.mul(z.im, z.im))
	small := p.and(p.is(p.abs(z.re), core.Less, 0.5), p.is(p.abs(z.im), core.Less, 0.5))
	return number{p.l.Select(small, p.scale(p.of(core.Log1p, excess), 0.5), w.re), w.im}
}

// timesHyperbolic multiplies x by the cosh or sinh of y. The product can be finite although that is not.
func (p plane) timesHyperbolic(x *core.Value, code core.Code, y *core.Value) *core.Value {
	factor, root := p.of(code, y), p.of(core.Exp, p.scale(p.abs(y), 0.5))
	huge := p.timesOrZero(p.timesOrZero(x, root), p.of(core.CopySign, p.scale(root, 0.5), factor))
	return p.l.Select(p.l.isInf(factor), huge, p.timesOrZero(x, factor))
}

func (p plane) sin(z number) number {
	return number{
		p.timesHyperbolic(p.of(core.Sin, z.re), core.Cosh, z.im),
		p.timesHyperbolic(p.of(core.Cos, z.re), core.Sinh, z.im),
	}
}

func (p plane) cos(z number) number {
	return number{
		p.timesHyperbolic(p.of(core.Cos, z.re), core.Cosh, z.im),
		p.neg(p.timesHyperbolic(p.of(core.Sin, z.re), core.Sinh, z.im)),
	}
}

// tanh is (sinh x cosh x + i sin y cos y) / (sinh²x + cos²y), in which nothing cancels.
func (p plane) tanh(z number) number {
	const saturated = 20 // from here on the real part rounds to ±1 even in f64
	sinh, cos := p.of(core.Sinh, z.re), p.of(core.Cos, z.im)
	sinCos := p.mul(p.of(core.Sin, z.im), cos)
	w := p.over(number{p.mul(sinh, p.of(core.Cosh, z.re)), sinCos}, p.add(p.mul(sinh, sinh), p.mul(cos, cos)))
	far := number{p.of(core.CopySign, p.constant(1), z.re), p.mul(p.scale(sinCos, 4), p.of(core.Exp, p.scale(p.abs(z.re), -2)))}
	return p.choose(p.is(p.abs(z.re), core.Greater, saturated), far, w)
}

func (p plane) tan(z number) number { return p.overI(p.tanh(p.timesI(z))) }

func (p plane) pow(z, w number) number {
	zero, one := number{p.constant(0), p.constant(0)}, number{p.constant(1), p.constant(0)}
	power := p.choose(p.and(p.isZero(z), p.is(w.re, core.Greater, 0)), zero, p.exp(p.product(w, p.log(z))))
	return p.choose(p.isZero(w), one, power)
}

// atan2 is -i log((x + iy) / sqrt(x² + y²)).
func (p plane) atan2(y, x number) number {
	// Only their ratio matters, and near 1 the squares neither overflow nor vanish.
	largest := p.of(core.Maximum, p.of(core.Maximum, p.abs(x.re), p.abs(x.im)), p.of(core.Maximum, p.abs(y.re), p.abs(y.im)))
	scale := p.l.Select(p.and(p.and(p.isFinite(x), p.isFinite(y)), p.is(largest, core.Greater, 0)), largest, p.constant(1))
	x, y = p.over(x, scale), p.over(y, scale)
	length := p.sqrt(p.sum(p.product(x, x), p.product(y, y)))
	return p.overI(p.log(p.quotient(p.sum(x, p.timesI(y)), length)))
}
