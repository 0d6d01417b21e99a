package machine

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/value"
)

// Combiner is the operation of a reduction or an atomic, which has to be
// associative and commutative but for rounding. It has either Int and Bits, or Float and Type.
type Combiner struct {
	Int   *IntOp
	Bits  uint
	Float *FloatOp
	Type  *value.Type

	rounder
}

// atSite returns the operation as the op at the current site runs it.
func (b *Builder) atSite(c Combiner) Combiner {
	if c.Float != nil {
		c.rounder = b.rounder()
	}
	return c
}

func (c Combiner) format() *format { return formatOf(c.Type) }

// Identity returns the bits of the value that leaves any other unchanged. For a sum of floats it is +0.
func (c Combiner) Identity() uint64 {
	least := ^uint64(0) << (c.Bits - 1)
	switch {
	case c.Float == MulF:
		return c.format().encode(1)
	case c.Float == MaximumF:
		return c.format().encode(c.format().limit(-1))
	case c.Float == MinimumF:
		return c.format().encode(c.format().limit(1))
	case c.Float == MaxNumF:
		return c.format().encode(c.format().ignored(-1))
	case c.Float == MinNumF:
		return c.format().encode(c.format().ignored(1))
	case c.Int == MulI:
		return signExtend(1, c.Bits)
	case c.Int == AndI, c.Int == MinU:
		return ^uint64(0)
	case c.Int == MaxS:
		return least
	case c.Int == MinS:
		return ^least
	}
	return 0
}

// combine applies the operation once.
func (c Combiner) combine(x, y scalar) scalar {
	var r scalar
	if f := c.format(); f != nil {
		r = c.scalar(f, c.Float.apply(f, c.operand(f, x.bits, x.err), c.operand(f, y.bits, y.err), approx{}), x, y)
	} else {
		r.bits = signExtend(uint64(c.Int.eval(int64(x.bits), int64(y.bits), c.Bits)), c.Bits)
	}
	r.taint = max(x.taint.computed(), y.taint.computed())
	return r
}

// reordered returns a product with the error of one step of another order, and of this one.
func (c Combiner) reordered(r scalar) scalar {
	if size := math.Abs(c.format().decode(r.bits)); finite(size) {
		r.err += float64((size + r.err) * c.format().ulp)
	}
	return r
}

// reduce combines terms from left to right, allowing for any other order. It may overwrite them.
func (c Combiner) reduce(terms []scalar) scalar {
	switch {
	case c.Float == AddF && (c.choices == nil || c.biased()):
		sum := c.newSum()
		for _, x := range terms {
			sum.add(x)
		}
		if r := sum.result(); c.choices == nil || finite(r.err) {
			return r
		}
		return c.reduceInOrder(terms) // only some orders overflow
	case c.choices != nil:
		return c.reduceInOrder(terms)
	case c.Float == MulF && len(terms) > 2:
		return c.product(terms)
	case c.Float != nil && len(terms) == 1:
		return c.combine(terms[0], scalar{bits: c.Identity()}) // even one term goes through the arithmetic
	}
	r := terms[0]
	for _, x := range terms[1:] {
		r = c.combine(r, x)
	}
	return r
}

func (c Combiner) product(factors []scalar) scalar {
	r := scalar{bits: c.Identity()}
	var all extent
	f, exact, odd := c.format(), true, 1.0 // odd is the product without its zeros and its factors of two
	for _, x := range factors {
		factor := f.operand(x.bits, x.err)
		all.multiply(factor)
		if exact = exact && factor.e == 0; exact && factor.v != 0 {
			odd *= math.Abs(factor.v) / grainOf(factor.v)
		}
		r = c.reordered(c.combine(r, x))
	}
	if !all.inRange(f) {
		r.err = infinite
	} else if exact && odd < 2/f.ulp {
		r.err = 0 // every partial product is representable
	}
	return r
}

// Combine emits the operation once.
func (b *Builder) Combine(c Combiner, flags FastMath, x, y Reg) Reg {
	if c.format() != nil {
		return b.Float(c.Float, flags, c.Type, x, y)
	}
	return b.Int(c.Int, c.Bits, x, y)
}

// Reduce emits the reduction of some registers, in any order.
func (b *Builder) Reduce(c Combiner, flags FastMath, terms []Reg) Reg {
	if len(terms) <= 2 || c.Float != AddF && c.Float != MulF {
		r := terms[0]
		for _, x := range terms[1:] {
			r = b.Combine(c, flags, r, x)
		}
		return r
	}
	if c = b.atSite(c); c.choices == nil || c.biased() {
		b.code.flops += int64(len(terms) - 1)
		return b.scalarOp(15*len(terms), terms, c.reduce)
	}
	// As single ops, a variant's additions can fuse with their terms.
	combine := func(x, y Reg) Reg { return b.Combine(c, FastMath{}, x, y) }
	r := foldInOrder(c.choices, slices.Clone(terms), combine)
	if c.Float == AddF && c.startsFromZero() {
		r = combine(r, b.Constant(0))
		b.code.flops--
	}
	return r
}
