package machine

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/value"
)

// FloatOp is an operation on up to three floats of one type, with the error that a device may make in it.
type FloatOp struct {
	apply       floatFunc
	flops, cost int
	// converts is set if apply only rounds its operand.
	converts bool
	// fast, if set, computes f32 lanes quickly. It gives up, and says so, on
	// numbers near the ends of the range.
	fast func(w *worker, d, x, y, z *reg, ls lanes) bool
}

// Arithmetic. MaximumF and MinimumF propagate a NaN; MaxNumF and MinNumF ignore one.
var (
	AddF     = &FloatOp{apply: addF, flops: 1, cost: 3, fast: fastAdd}
	SubF     = &FloatOp{apply: subF, flops: 1, cost: 3, fast: fastSub}
	MulF     = &FloatOp{apply: mulF, flops: 1, cost: 3, fast: fastMul}
	DivF     = &FloatOp{apply: divF, flops: 1, cost: 20}
	RemF     = &FloatOp{apply: remF, flops: 1, cost: 60}
	NegF     = &FloatOp{apply: negF, cost: 10}
	AbsF     = &FloatOp{apply: absF, cost: 10}
	CopySign = &FloatOp{apply: copySignF, cost: 10}

	MaximumF = &FloatOp{apply: maximumF, flops: 1, cost: 15}
	MinimumF = &FloatOp{apply: minimumF, flops: 1, cost: 15}
	MaxNumF  = &FloatOp{apply: maxNumF, flops: 1, cost: 15}
	MinNumF  = &FloatOp{apply: minNumF, flops: 1, cost: 15}
	ClampF   = &FloatOp{apply: clampF, flops: 2, cost: 25}

	Atan2 = &FloatOp{apply: atan2F, flops: 1, cost: 60}
	Pow   = &FloatOp{apply: powF, flops: 1, cost: 150}

	// FMA is x·y + z. It rounds once under Options.ExactFMA, and is otherwise MulAdd.
	FMA = &FloatOp{apply: fmaF, flops: 2, cost: 5, fast: fastFMA}
	// MulAdd is x·y + z, whose product a device may or may not round.
	MulAdd = &FloatOp{apply: fmaF, flops: 2, cost: 5, fast: fastFMA}
	// FusibleMul is a product that a device may or may not round before it is added.
	FusibleMul = &FloatOp{flops: 1, cost: 20, apply: func(f *format, x, y, _ approx) approx { return fusible(f, x, y, product(x, y)) }}
	// FusedFMA always rounds once.
	FusedFMA = &FloatOp{apply: exactFMAF, flops: 2, cost: 5, fast: fastExactFMA}
)

func (fn *elementary) asOp() *FloatOp { return &FloatOp{apply: fn.apply, flops: 1, cost: 40} }

// Float emits an operation whose operands and result have one float type.
func (b *Builder) Float(o *FloatOp, flags FastMath, typ *value.Type, args ...Reg) Reg {
	if c := b.rounder().choices; c != nil {
		if result, ok := b.fuse(c, o, flags, typ, args); ok {
			return result
		}
	}
	return b.FloatAs(o, flags, typ, typ, args...)
}

// FloatAs emits an operation on floats of one type, and rounds its result to another.
func (b *Builder) FloatAs(o *FloatOp, flags FastMath, operands, rounded *value.Type, args ...Reg) Reg {
	from, to, rounder := formatOf(operands), formatOf(rounded), b.rounder()
	ids := [3]Reg{b.Constant(0), b.Constant(0), b.Constant(0)}
	arity, choices, converts := copy(ids[:], args), rounder.choices, o.converts && rounder.countRounding
	regrouping := b.regrouping(o, flags, choices, ids)
	plainOp, movesNaN := o, o.converts || o == convertOp || o == NegF || o == AbsF || o == CopySign
	o = b.withFastMath(o, flags, choices)
	result, cost, fast := b.temp(), o.cost, o.fast
	if fast == nil && choices == nil && flags.Loss == (Loss{}) && (plainOp != FMA || !b.exactFMA(flags)) {
		if fast = fastWith(plainOp, flags, regrouping); fast != nil {
			cost = 10
		}
	}
	if from != single || to != single || rounder.countRounding {
		fast, cost = nil, cost+20
	}
	apply, bounded, plain := o.apply, b.hasLatitude() || b.countRounding, rounder.plain() && regrouping == nil
	b.code.flops += int64(o.flops)
	b.emit(cost, func(w *worker, ls lanes) {
		d, a, b, c := w.reg(result), w.reg(ids[0]), w.reg(ids[1]), w.reg(ids[2])
		w.inherit(d, ls, a, b, c)
		if fast != nil && bounded && fast(w, d, a, b, c, ls) {
			return
		}
		ea, eb, ec := w.errsOf(a), w.errsOf(b), w.errsOf(c)
		for _, l := range ls {
			var y, z approx
			if arity > 1 {
				y = rounder.operand(from, b.bits[l], eb[l])
			}
			if arity > 2 {
				z = rounder.operand(from, c.bits[l], ec[l])
			}
			var bits uint64
			var e float64
			var t approx
			if x := rounder.operand(from, a.bits[l], ea[l]); plain {
				t = apply(to, x, y, z)
				bits, e = to.roundResult(t)
			} else {
				if regrouping != nil {
					t = regrouping.apply(w, l, to, x, y, z)
				} else {
					t = apply(to, x, y, z)
				}
				bits, e = rounder.round(to, t, a.bits[l]+b.bits[l]*0x9e3779b97f4a7c15+c.bits[l]*0xbf58476d1ce4e5b9)
				if converts {
					e = max(e, x.distanceFrom(t.v))
				}
			}
			if d.bits[l] = bits; movesNaN && math.IsNaN(t.v) {
				d.bits[l] = to.encodeAsIs(t.v)
			}
			if (e != 0 || d.inexact) && (bounded || ea[l]+eb[l]+ec[l] != 0) {
				d.needErrs()[l] = e
			}
		}
	})
	return result
}

// PowI emits a float to the power of a signed integer.
func (b *Builder) PowI(typ *value.Type, base, exponent Reg) Reg {
	f, rounder := formatOf(typ), b.rounder()
	b.code.flops++
	return b.scalarOp(150, []Reg{base, exponent}, func(s []scalar) scalar {
		x, n := rounder.operand(f, s[0].bits, s[0].err), int64(s[1].bits)
		r := powF(f, approx{math.Abs(x.v), x.e}, approx{v: float64(n)}, approx{})
		if n&1 != 0 { // which float64 may have lost
			r.v = math.Copysign(r.v, x.v)
		}
		if n == 0 {
			r = approx{v: 1}
		}
		return rounder.scalar(f, r, s...)
	})
}

// scalar rounds a result, and keeps its bound.
func (f *format) scalar(t approx) scalar {
	bits, e := f.roundResult(t)
	return scalar{bits: bits, err: e}
}

// scalarOp emits any function of whole scalars. The result takes the operands' taints too.
func (b *Builder) scalarOp(cost int, args []Reg, f func(args []scalar) scalar) Reg {
	result, bounded := b.temp(), b.hasLatitude() || b.countRounding
	b.emit(cost, func(w *worker, ls lanes) {
		d := w.reg(result)
		w.clean(d, ls)
		for _, l := range ls {
			var maxTaint taint
			w.terms = w.terms[:0]
			for _, id := range args {
				s := w.reg(id).get(l)
				w.terms, maxTaint = append(w.terms, s), max(maxTaint, s.taint)
			}
			s := f(w.terms)
			// No device repeats what the host computes, so it adds no error to exact operands unless roundings are counted.
			if !bounded && !slices.ContainsFunc(w.terms, func(x scalar) bool { return x.err != 0 }) {
				s.err = 0
				if !s.taint.undefined() {
					s.taint = 0
				}
			}
			// An undefined operand is the root cause, so its taint wins. Otherwise the greater taint does.
			if maxTaint.undefined() || maxTaint > s.taint {
				s.taint = maxTaint
			}
			d.set(l, s)
		}
	})
	return result
}
