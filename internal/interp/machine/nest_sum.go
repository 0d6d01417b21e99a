package machine

import (
	"math"

	"github.com/vkrun/vkrun/internal/value"
)

// Term is a float that an iteration of a Nest adds to an output. The terms are added in the order of
// the loops, and the bound allows for any other order and grouping.
type Term struct {
	Type *value.Type
	// Factors has the term itself, or two whose product it is. A device may or may not round that before it is added.
	Factors []Reg
	// Subtracted negates the term. Fused makes the reference's own sum take the product unrounded.
	Subtracted, Fused bool
	Flags             FastMath
}

// nestSum is the sum of a Term, which starts and ends in a register.
type nestSum struct {
	Term
	total   Reg
	format  *format
	rounder rounder
}

// laneSum is a sum so far.
type laneSum struct {
	summation
	value float64
	taint taint
}

func (s *nestSum) begin(w *worker, sums []laneSum) {
	for _, l := range w.all {
		x := w.reg(s.total).get(l)
		first := s.format.operand(x.bits, x.err)
		sums[l] = laneSum{value: first.v, taint: x.taint.computed()}
		sums[l].add(first)
	}
}

func (s *nestSum) end(w *worker, sums []laneSum) {
	d := w.reg(s.total)
	w.clean(d, w.all)
	for _, l := range w.all {
		sum := runningSum{format: s.format, rounder: s.rounder, all: sums[l].summation, sum: sums[l].value, taint: sums[l].taint}
		x := sum.result()
		if s.Fused { // the bound is from the sum of the rounded products, which this one is within it of
			x.err *= 2
		}
		if x.err = s.Flags.eitherZero(s.format, approx{sum.sum, x.err}, nil).e; s.Flags.excludes(sum.sum) {
			x.err = infinite
		}
		d.set(l, x)
	}
}

// add adds each lane's term.
func (s *nestSum) add(w *worker, sums []laneSum) {
	for _, id := range s.Factors {
		for i, r := 0, w.reg(id); i < len(w.all) && r.tainted; i++ {
			sums[i].taint = max(sums[i].taint, r.taints[i].computed())
		}
	}
	x, y := w.reg(s.Factors[0]), &w.units.one
	if len(s.Factors) > 1 {
		y = w.reg(s.Factors[1])
	}
	sums = sums[:len(w.all)]
	for l := 0; l < len(sums); l++ {
		if s.format == single && !s.Fused && !s.Subtracted {
			l += addProducts(sums[l:], x.bits[l:], y.bits[l:], w.errsOf(x)[l:], w.errsOf(y)[l:], x.inexact || y.inexact)
		}
		if l < len(sums) {
			s.addTo(&sums[l], x.get(uint16(l)), y.get(uint16(l)))
		}
	}
}

func (s *nestSum) addTo(sum *laneSum, left, right scalar) {
	f := s.format
	x, y := f.operand(left.bits, left.err), approx{v: 1}
	if s.Subtracted {
		x = negated(x)
	}
	term := x
	if len(s.Factors) > 1 {
		y = f.operand(right.bits, right.err)
		term = f.operand(f.roundResult(fusible(f, x, y, product(x, y))))
	}
	if sum.add(term); s.Fused {
		sum.value = f.round(exactFMAF(f, x, y, approx{v: sum.value}).v)
	} else {
		sum.value = f.round(sum.value + term.v)
	}
}

// addProducts is addTo for f32 factors in the middle of the range. It returns how many lanes it has done before one that has others.
func addProducts(sums []laneSum, xs, ys []uint64, xErrs, yErrs []float64, inexact bool) int {
	xs, ys, xErrs, yErrs = xs[:len(sums)], ys[:len(sums)], xErrs[:len(sums)], yErrs[:len(sums)]
	for l := range sums {
		if !newSizeRange().with(xs[l]).with(ys[l]).inRange() {
			return l
		}
		s, x, y := &sums[l], float64(f32(xs[l])), float64(f32(ys[l]))
		exact := float64(x * y)
		rounded := float32(exact)
		term := float64(rounded)
		size, err := math.Abs(term), math.Abs(exact-term)
		if inexact {
			e := float64(math.Abs(x)*yErrs[l]) + float64((math.Abs(y)+yErrs[l])*xErrs[l])
			if e != 0 {
				if !(e < 0x1p60 && size+e > 0x1p-100) {
					return l
				}
				err += e + float64((size+e)*0x1p-24) + single.minNormal
			}
		}
		s.value = float64(float32(s.value) + rounded)
		if size+err == 0 {
			continue
		}
		s.positive, s.negative = s.positive+float64((size+term)/2), s.negative+float64((size-term)/2)
		s.count++
		// Once the error is too large for the grain, the sum cannot be exact, and the grain no longer matters.
		if s.err += err; size != 0 && (s.grain == 0 || s.err <= s.grain*0x1p-26) {
			if grain := grainOf(size); s.grain == 0 || grain < s.grain {
				s.grain = grain
			}
		}
	}
	return len(sums)
}
