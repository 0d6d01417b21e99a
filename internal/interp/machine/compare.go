package machine

import (
	"math"
	"math/bits"

	"github.com/vkrun/vkrun/internal/value"
)

// FloatClass is a set of floats to test for.
type FloatClass uint8

// The classes.
const (
	IsNaN FloatClass = iota
	IsInf
	IsFinite
	IsNormal
)

var floatClasses = [...]func(f *format, x float64) bool{
	IsNaN:    func(_ *format, x float64) bool { return math.IsNaN(x) },
	IsInf:    func(_ *format, x float64) bool { return math.IsInf(x, 0) },
	IsFinite: func(_ *format, x float64) bool { return finite(x) },
	IsNormal: func(f *format, x float64) bool { return finite(x) && math.Abs(x) >= f.leastNormal() },
}

// Classify emits a test of a float's class.
func (b *Builder) Classify(set FloatClass, typ *value.Type, x Reg) Reg {
	f, is := formatOf(typ), floatClasses[set]
	return b.scalarOp(12, []Reg{x}, func(s []scalar) scalar {
		v, e := f.decode(s[0].bits), s[0].err
		r := scalar{bits: boolean(is(f, v))}
		if e != 0 && (!finite(e) || is(f, v) != is(f, math.Abs(v)+e) || is(f, v) != is(f, max(math.Abs(v)-e, 0))) {
			r.taint = nearBranch
		}
		return r
	})
}

// Relation is a set of the ways in which two numbers can compare.
type Relation uint8

// The relations. Only floats can be unordered.
const (
	Less Relation = 1 << iota
	Equal
	Greater
	Unordered
)

func relate(x, y float64) Relation {
	switch {
	case x < y:
		return Less
	case x > y:
		return Greater
	case x == y:
		return Equal
	}
	return Unordered
}

// possibleRelations returns how a device's values may compare.
func possibleRelations(x, y approx) Relation {
	reach, actual := x.e+y.e, relate(x.v, y.v)
	switch gap := math.Abs(x.v - y.v); {
	case !finite(reach):
		return Less | Equal | Greater | Unordered
	case gap < reach:
		return Less | Equal | Greater
	case gap == reach:
		return actual | Equal
	}
	return actual
}

// CompareFloats emits the test that x and y are in one of some relations. The
// result is tainted where the operands' errors could change it.
//
// A driver may make a minimum of the test and of a choice that follows, and that is arithmetic.
// So from here on a subnormal operand may have been flushed.
func (b *Builder) CompareFloats(holds Relation, flags FastMath, typ *value.Type, x, y Reg) Reg {
	f, result, onDevice, choices := formatOf(typ), b.temp(), b.hasLatitude(), b.rounder().choices
	_, constantX := b.Known(x)
	_, constantY := b.Known(y)
	b.emit(8, func(w *worker, ls lanes) {
		d, a, b := w.reg(result), w.reg(x), w.reg(y)
		w.inherit(d, ls, a, b)
		if f == single && flags.Loss == (Loss{}) && !a.inexact && !b.inexact && fastCompare(d.bits, a.bits, b.bits, ls, holds) {
			return
		}
		ea, eb := w.errsOf(a), w.errsOf(b)
		for _, l := range ls {
			p, q := choices.operand(f, a.bits[l], ea[l]), choices.operand(f, b.bits[l], eb[l])
			if onDevice && p.e > ea[l] && !constantX {
				a.needErrs()[l] = p.e
			}
			if onDevice && q.e > eb[l] && !constantY {
				b.needErrs()[l] = q.e
			}
			actual := relate(flags.Loss.flush(f, p).v, flags.Loss.flush(f, q).v)
			d.bits[l] = boolean(actual&holds != 0 != (flags.Loss.spoils(p.v) || flags.Loss.spoils(q.v)))
			if flags.excludes(p.v) || flags.excludes(q.v) {
				p.e = infinite
			}
			if reach := p.e + q.e; reach == 0 || !onDevice || x == y && finite(reach) {
				continue
			}
			if possible := possibleRelations(p, q); possible&holds != 0 && possible&^holds != 0 {
				d.raise(l, nearBranch)
			}
		}
	})
	return result
}

// CompareInts emits the test that x and y are in one or two of the relations Less, Equal and Greater.
func (b *Builder) CompareInts(holds Relation, signed bool, x, y Reg) Reg {
	// Every test is x == y or x < y, or the opposite.
	if holds == Greater || holds == Less|Equal {
		x, y = y, x
	}
	invert, equality := boolean(bits.OnesCount8(uint8(holds)) == 2), holds == Equal || holds == Less|Greater
	var bias uint64 // turns the signed order into the unsigned
	if signed {
		bias = 1 << 63
	}
	left, leftKnown := b.values[x]
	if right, rightKnown := b.values[y]; leftKnown && rightKnown {
		return b.Constant(int64(boolean(equality && left == right || !equality && left^bias < right^bias) ^ invert))
	}
	result := b.temp()
	b.inferUniform(result, x, y)
	b.emit(1, func(w *worker, ls lanes) {
		compareLanes(w.reg(result).bits, w.reg(x).bits, w.reg(y).bits, ls, equality, bias, invert)
		w.inherit(w.reg(result), ls, w.reg(x), w.reg(y))
	})
	return result
}

func compareLanes(d, x, y []uint64, ls lanes, equality bool, bias, invert uint64) {
	if equality {
		for _, l := range ls {
			_, differs := bits.Sub64(0, x[l]^y[l], 0)
			d[l] = (differs - 1) ^ invert
		}
		return
	}
	for _, l := range ls {
		_, below := bits.Sub64(x[l]^bias, y[l]^bias, 0)
		d[l] = -below ^ invert
	}
}
