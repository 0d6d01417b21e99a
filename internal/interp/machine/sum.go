package machine

import "math"

// A bound is zero where every order and every fusion gives the same result. That is the case for:
//
//   - fma, contract: the product is representable.
//   - Sums in any order: every partial sum is. For whole numbers, the terms of each sign add up to less than 2^24 in
//     f32, 2^11 in f16 or 2^8 in bf16.
//   - Matrix products: likewise, with a bit to spare, and judged by the norms of the row and the column.
//   - Products in any order, but for atomics: the product of the factors' odd parts is representable.
//   - fastmath<reassoc>: the operands are whole numbers within those limits. The latitude is only deferred: the + in
//     (1000 - 1000) + 0.1 gets that of the - too.

// runningSum adds terms in turn, and allows for any other order.
type runningSum struct {
	*format
	rounder
	all   summation
	sum   float64
	taint taint
	// A biased variant needs the sum of the terms' squares, and that of the squares of the partial sums.
	squares, partialSquares float64
}

func (c Combiner) newSum() runningSum {
	return runningSum{format: c.format(), rounder: c.rounder, sum: math.Copysign(0, -1)}
}

func (s *runningSum) add(x scalar) {
	term := s.choices.operand(s.format, x.bits, x.err)
	s.all.add(term)
	s.sum, s.taint = s.format.round(s.sum+term.v), max(s.taint, x.taint)
	if s.choices != nil {
		partial := s.all.positive - s.all.negative
		s.squares += float64(term.v * term.v)
		s.partialSquares += float64(partial*partial) + s.squares // in this order, and on average in another
	}
}

// result returns the sum so far. The only variants that come here are the biased ones.
func (s *runningSum) result() scalar {
	f, exact := s.format, s.all.positive-s.all.negative
	r := scalar{bits: f.encode(s.sum), err: s.all.bound(f, s.sum), taint: s.taint}
	if s.sum == 0 && math.Signbit(s.sum) {
		r.err = max(r.err, f.tiny) // a device may start from +0
	}
	switch {
	case s.countRounding:
		r.err = max(r.err, approx{exact, s.all.err}.distanceFrom(s.sum))
	case s.choices != nil && finite(s.sum) && r.err != 0 && finite(r.err) && s.all.err == 0:
		r.bits, r.err = f.encode(s.farthestLikely(exact, r.err)), 0
	}
	return r
}

// farthestLikely returns a sum that is as far to one side as an order is ever likely to take it.
// A few dozen orders alone would miss the rare one that tips a later rounding or comparison.
func (s *runningSum) farthestLikely(exact, bound float64) float64 {
	f, share := s.format, s.share(exact, 0)
	if s.all.count <= 2 {
		return s.pick(f, approx{s.sum, 0}, 0)
	}
	// Each addition errs at random by up to half an ulp of its result. This is about five standard deviations.
	worst := max(bound-math.Abs(s.sum-exact)-float64(2*double.ulp*math.Abs(exact)), 0)
	switch v := f.round(exact + float64(share*min(f.ulp*math.Sqrt(s.partialSquares), worst))); {
	case v > exact+worst:
		return f.roundAs(exact+worst, Downward)
	case v < exact-worst:
		return f.roundAs(exact-worst, Upward)
	default:
		return v
	}
}

// Scan emits the reductions of the first one, two, three and so on of some registers, each in any order.
func (b *Builder) Scan(c Combiner, flags FastMath, terms []Reg) []Reg {
	results := append([]Reg(nil), terms...)
	switch c = b.atSite(c); {
	case c.Float == AddF && (c.choices == nil || c.biased()):
		copy(results[1:], b.Temps(len(terms)-1))
		b.code.flops += int64(len(terms) - 1)
		onDevice := b.hasLatitude()
		b.emit(40*len(terms), func(w *worker, ls lanes) {
			for _, id := range results[1:] {
				w.clean(w.reg(id), ls)
			}
			for _, l := range ls {
				sum := c.newSum()
				sum.add(w.reg(terms[0]).get(l))
				for i, id := range results[1:] {
					sum.add(w.reg(terms[i+1]).get(l))
					r := sum.result()
					if !onDevice && sum.all.err == 0 { // the host adds no error to exact terms
						r.err = 0
					}
					w.reg(id).set(l, r)
				}
			}
		})
	case c.Float == AddF:
		scanInOrder(c.choices, results, func(x, y Reg) Reg { return b.Combine(c, FastMath{}, x, y) })
	default:
		flags.Reassoc = true
		for i := 1; i < len(results); i++ {
			results[i] = b.Combine(c, flags, results[i-1], results[i])
		}
	}
	return results
}
