package machine

import (
	"math"
	"slices"
)

// The bits of an inexact float are tainted as an integer. But kernels often only carry floats
// in integers: they pack two halves into a word, shuffle it, or clear a sign. So the builder
// follows where each bit comes from, through bitcasts, shuffles, masks and constant shifts.
// Where the bits make up a float again, it gets its bound from that one.
//
// An integer that goes through memory, a select, a call or a loop's carried value loses the bound. Only variants judge
// what comes of it.

// bitSource is where a bit comes from. The zero value says that it is not known.
type bitSource struct {
	// A bit with a format is bit index of the float in reg. One that is constant is 0.
	format   *format
	reg      Reg
	index    uint8
	constant bool
	inverted bool
}

var (
	zeroBit = bitSource{constant: true}
	oneBit  = bitSource{constant: true, inverted: true}
)

// provenance has the source of each bit of a register.
type provenance [64]bitSource

// floats lists the registers that the bits come from.
func (p *provenance) floats() (ids []Reg) {
	for _, bit := range p {
		if bit.format != nil && !slices.Contains(ids, bit.reg) {
			ids = append(ids, bit.reg)
		}
	}
	return ids
}

// provenanceOf returns that of a register, which holds a float of format f or, if f is nil, an integer.
func (b *Builder) provenanceOf(id Reg, f *format) *provenance {
	if p := b.provenances[id]; p != nil {
		return p
	}
	p := &provenance{}
	n, constant := b.Known(id)
	for i := range p {
		if f != nil {
			p[i] = bitSource{format: f, reg: id, index: uint8(i)}
		} else if constant {
			p[i] = bitSource{constant: true, inverted: n>>i&1 != 0}
		}
	}
	return p
}

// setProvenance notes the source of the n bits of a new register, and keeps those floats for as long as it lives.
func (b *Builder) setProvenance(id Reg, p provenance, n uint) {
	for i := n; i < 64; i++ {
		p[i] = p[n-1]
	}
	if floats := p.floats(); len(floats) > 0 && b.hasLatitude() {
		b.spend(0, len(p))
		b.Retain(floats)
		b.provenances[id] = &p
	}
}

// forget lets go of the floats and the factors that were kept for a register that is no longer in use.
func (b *Builder) forget(id Reg) {
	if p := b.provenances[id]; p != nil {
		delete(b.provenances, id)
		b.Release(p.floats())
	}
	if p, ok := b.products[id]; ok {
		delete(b.products, id)
		b.Release(p.factors[:])
	}
}

// followBits notes the provenance of the result of an operation on integers of n bits.
func (b *Builder) followBits(o *IntOp, n uint, result, x, y Reg) {
	if b.provenances[x] == nil && b.provenances[y] == nil {
		return
	}
	left, right := b.provenanceOf(x, nil), b.provenanceOf(y, nil)
	var p provenance
	switch by, known := b.Known(y); {
	case o.shifts && known && uint64(by) < uint64(n):
		for i := range int64(n) {
			from := i + by
			switch o {
			case ShiftLeft:
				from = i - by
			case ShiftRightS:
				from = min(from, int64(n)-1)
			}
			if p[i] = zeroBit; from >= 0 && from < int64(n) {
				p[i] = left[from]
			}
		}
	case o == AndI || o == OrI || o == XorI || o == AddI:
		for i := range n {
			if o == AddI && left[i] != zeroBit && right[i] != zeroBit {
				break // there may be a carry from here on
			}
			p[i] = combineBits(o, left[i], right[i])
		}
	}
	b.setProvenance(result, p, n)
}

func combineBits(o *IntOp, x, y bitSource) bitSource {
	if x.constant && y != zeroBit {
		x, y = y, x
	}
	switch {
	case !y.constant:
		return bitSource{}
	case o == AndI && y == zeroBit, o == OrI && y == oneBit:
		return y
	case o != AndI && y == oneBit && x != bitSource{}:
		x.inverted = !x.inverted
	}
	return x
}

// followTruncation notes the provenance of the low n bits of x.
func (b *Builder) followTruncation(result, x Reg, n uint) {
	if p := b.provenances[x]; p != nil {
		b.setProvenance(result, *p, n)
	}
}

// withSources adds to the values of an exchange between lanes the floats that their bits come from.
// finish takes the results of the exchange, and returns them without those.
func (b *Builder) withSources(values []Reg) (all []Reg, finish func(results []Reg) []Reg) {
	all = slices.Clone(values)
	for _, id := range values {
		if p := b.provenances[id]; p != nil {
			all = append(all, p.floats()...)
		}
	}
	return all, func(results []Reg) []Reg {
		for i, id := range values {
			if b.provenances[id] == nil {
				continue
			}
			p := *b.provenances[id]
			for j, bit := range p {
				if bit.format != nil {
					p[j].reg = results[slices.Index(all, bit.reg)]
				}
			}
			b.setProvenance(results[i], p, 64)
		}
		return slices.Concat(results[:len(values)], results[len(all):])
	}
}

// carriedFloat is a float's sign, exponent and leading digits, followed by zeros.
type carriedFloat struct {
	sign bitSource
	// top is the source of the exponent's first bit, and mask has the bits of that float which are kept.
	top  bitSource
	mask uint64
}

// asFloat reports whether the bits are, in format f, what is left of one float.
func (p *provenance) asFloat(f *format) (c carriedFloat, ok bool) {
	c.sign, c.top = p[f.width-1], p[f.width-2]
	g := c.top.format
	if g == nil || g.bias != f.bias || g != f && (f.small != nil || g.small != nil) {
		return c, false
	}
	own := func(fromTop uint) bitSource {
		return bitSource{format: g, reg: c.top.reg, index: uint8(g.width - 1 - fromTop)}
	}
	kept := uint(1)
	for kept < min(f.width, g.width) && p[f.width-1-kept] == own(kept) {
		kept++
	}
	c.mask = zeroExtend(^uint64(0)<<(g.width-kept), g.width)
	sign := c.sign
	sign.inverted = false
	if f.small != nil { // in which a sign or a last digit can tell a NaN from a number
		return c, kept == f.width && c.sign == own(0)
	}
	// The first digit has to stay, since it tells a NaN from an infinity.
	return c, kept > f.width-f.fraction && (sign == zeroBit || sign == own(0)) &&
		!slices.ContainsFunc(p[:f.width-kept], func(bit bitSource) bool { return bit != zeroBit })
}

// of returns the float that is left of x, in format f.
func (c carriedFloat) of(x scalar, f *format) scalar {
	g := c.top.format
	r := scalar{bits: x.bits & c.mask << (64 - g.width) >> (64 - f.width), err: x.err}
	if c.sign.constant {
		r.bits &^= f.signBit()
	}
	if c.sign.inverted {
		r.bits ^= f.signBit()
	}
	if v := g.decode(x.bits); c.mask&1 == 0 && x.err != 0 && finite(v) && finite(x.err) {
		cut := func(v float64) float64 { return g.decode(g.encode(v) & c.mask) } // which is monotonic
		r.err = max(distance(cut(v-x.err), cut(v)), distance(cut(v+x.err), cut(v)))
		if math.Abs(cut(v)) <= r.err {
			r.err = max(r.err, f.tiny) // a zero of either sign
		}
	}
	return r
}

// recoverFloat emits the float that some integers carry. Poison in them stays poison.
func (b *Builder) recoverFloat(c carriedFloat, f *format, carriers []Reg) Reg {
	result := b.scalarOp(10, []Reg{c.top.reg}, func(s []scalar) scalar { return c.of(s[0], f) })
	b.emit(1, func(w *worker, ls lanes) {
		for _, id := range carriers {
			for i, r := 0, w.reg(id); i < len(ls) && r.tainted; i++ {
				if t := r.taints[ls[i]]; t >= poison {
					w.reg(result).raise(ls[i], t)
				}
			}
		}
	})
	return result
}
