package machine

import (
	"math"

	"github.com/vkrun/vkrun/internal/strictmath"
)

// Float atomics add or multiply in any order. The bound on the result needs a record of
// what each cell was brought since it was last stored. The first term is what it held.

// atomicSum is the full record, which gives the tightest bound.
type atomicSum struct {
	summation
	extent
	updates int64
	adds    bool
}

// briefSum is the record in a memory of more than maxFullSums cells. Its bound is a few times looser.
type briefSum struct {
	// size bounds the sum of the terms' magnitudes, or of those of the factors' logarithms.
	size packedErr
	// terms packs, from the top, their count, whether they are factors, and the
	// biased exponent of a power of two that divides them all.
	terms uint32
}

const (
	maxFullSums = 1 << 14

	grainMask     = 1<<11 - 1
	factorsFlag   = 1 << 11
	countShift    = 12
	maxBriefTerms = 1<<(32-countShift) - 1
)

// cellRef is the shadow cell of the element that an atomic updates.
type cellRef struct {
	*shadows
	index int64
	brief bool
}

// endSum forgets the terms of a cell.
func (s *shadows) endSum(i int64) {
	if s.sums != nil {
		s.sums[i] = atomicSum{}
	} else if s.briefSums != nil {
		s.briefSums[i] = briefSum{}
	}
}

// accumulate enters a term or a factor in the cell's record, and returns the error of the new value r in any order.
func (cell cellRef) accumulate(c Combiner, old, x, r scalar) float64 {
	if cell.brief {
		return cell.accumulateBriefly(c, old, x, r)
	}
	if cell.sums == nil {
		cell.sums = shadowOf[atomicSum](cell.reserve, cell.count)
	}
	sum, f := &cell.sums[cell.index], c.format()
	enter := func(x scalar) {
		if term := f.operand(x.bits, x.err); c.Float == AddF {
			sum.add(term)
		} else {
			sum.multiply(term)
		}
	}
	if sum.updates == 0 || sum.adds != (c.Float == AddF) {
		*sum = atomicSum{adds: c.Float == AddF}
		enter(old)
	}
	enter(x)
	switch sum.updates++; {
	case sum.updates == 1, sum.adds && sum.count <= 2 && c.countRounding:
		return r.err
	case sum.adds:
		return sum.bound(f, f.decode(r.bits))
	case !sum.inRange(f):
		return infinite
	}
	return c.reordered(c.reordered(r)).err // twice, since the first update added no such error
}

// accumulateBriefly is accumulate with a briefSum.
func (cell cellRef) accumulateBriefly(c Combiner, old, x, r scalar) float64 {
	if cell.briefSums == nil {
		cell.briefSums = shadowOf[briefSum](cell.reserve, cell.count)
	}
	sum, f, factors := &cell.briefSums[cell.index], c.format(), c.Float == MulF
	if sum.terms == 0 || (sum.terms&factorsFlag != 0) != factors {
		if *sum = (briefSum{terms: grainMask}); factors {
			sum.terms |= factorsFlag
		}
		sum.enter(f.operand(old.bits, old.err))
	}
	before := *sum
	sum.enter(f.operand(x.bits, x.err))
	switch count := sum.terms >> countShift; {
	case count <= 2: // which have only one order
		return r.err
	case count == maxBriefTerms, factors && sum.size.unpack() >= float64(f.bias-2):
		return infinite
	case factors:
		return c.reordered(c.reordered(r)).err
	}
	// r.err has the errors of the terms, and the drift that was allowed for before this one.
	if drift := sum.drift(f); finite(drift) {
		return r.err + max(drift-before.drift(f), 0)
	}
	return infinite
}

func (s *briefSum) enter(x approx) {
	size, grain := math.Abs(x.v)+x.e, s.terms&grainMask
	switch {
	case s.terms&factorsFlag != 0:
		var e extent
		e.multiply(x)
		size = e.up - e.down
	case size == 0:
		return
	case x.e != 0:
		grain = 0
	default:
		var one summation
		one.add(x)
		grain = min(grain, uint32(math.Float64bits(one.grain)>>52))
	}
	if size += s.size.unpack(); !finite(size) {
		size = infinite
	}
	s.size, s.terms = packErr(size), min(s.terms>>countShift+1, maxBriefTerms)<<countShift|s.terms&factorsFlag|grain
}

// drift bounds how far apart rounding can take two orders of adding the terms.
func (s briefSum) drift(f *format) float64 {
	additions, size, grain := float64(s.terms>>countShift)-1, s.size.unpack(), math.Float64frombits(uint64(s.terms&grainMask)<<52)
	switch {
	case additions <= 1:
		return 0
	case size > f.max:
		return infinite
	case grain >= f.minNormal && size <= grain/f.ulp:
		return 0 // every partial sum is representable
	}
	// In each order, each addition errs by at most half an ulp of a partial sum, or is flushed.
	return 2 * (float64(strictmath.Expm1(additions*f.ulp/2)*size) + float64(additions*f.minNormal))
}
