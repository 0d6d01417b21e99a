package schedule

import (
	"cmp"
	"math"
	"slices"
)

// maxDims bounds the dimensions of a space, counting those that were split or merged.
const maxDims = 48

// A dim is a variable that counts from 0 up to its extent: an id, a loop's iteration, or one made of those.
type dim int

// A dimSet has a bit for each dim.
type dimSet uint64

func (s dimSet) has(d dim) bool { return s>>d&1 != 0 }

func setOf(dims ...dim) (s dimSet) {
	for _, d := range dims {
		s |= 1 << d
	}
	return s
}

// dims lists a set, oldest first.
func (s dimSet) dims() (dims []dim) {
	for d := range dim(maxDims) {
		if s.has(d) {
			dims = append(dims, d)
		}
	}
	return dims
}

// A linear form is an offset plus a stride times each dim, in integers that do not wrap.
type linear struct {
	stride [maxDims]int64
	offset int64
}

func unit(d dim) (f linear) {
	f.stride[d] = 1
	return f
}

// plus returns f + n·g.
func (f linear) plus(n int64, g linear) linear {
	for d, stride := range g.stride {
		f.stride[d] += n * stride
	}
	f.offset += n * g.offset
	return f
}

func (f linear) uses() (s dimSet) {
	for d, stride := range f.stride {
		if stride != 0 {
			s |= 1 << d
		}
	}
	return s
}

// ordered lists some dims by how far a step along each moves f, nearest first. Those that do not move it come last.
func (f linear) ordered(s dimSet) []dim {
	dims := s.dims()
	slices.SortStableFunc(dims, func(a, b dim) int { return cmp.Compare(f.distance(a), f.distance(b)) })
	return dims
}

func (f linear) distance(d dim) int64 { return cmp.Or(abs(f.stride[d]), math.MaxInt64) }

func abs(n int64) int64 { return max(n, -n) }

// A space is the box of points at which a kernel's innermost ops run. Its dims are split
// and merged until the indices are linear in them, which undoes a numbering of the points.
type space struct {
	extents []int64
	// live has the dims that span the space now, and launched those that come from ids.
	live, launched dimSet
	changes        []change
	// bounds have yet to be applied: only the points where each is negative belong to the space.
	bounds []linear
}

// A change says that whole = high·radix + low. A split replaces the whole, and a merge the other two.
type change struct {
	whole, high, low dim
	radix            int64
	merge            bool
}

// hasRoom reports whether the space can take any one change.
func (s *space) hasRoom() bool { return len(s.extents)+2 <= maxDims }

func (s *space) add(extent int64, launched bool) dim {
	d := dim(len(s.extents))
	s.extents = append(s.extents, extent)
	if extent > 1 {
		s.live |= setOf(d)
	}
	if launched {
		s.launched |= setOf(d)
	}
	return d
}

// size returns the number of points that some dims span, or the largest integer if there are more.
func (s *space) size(dims dimSet) int64 {
	n := int64(1)
	for _, d := range dims.dims() {
		if n > math.MaxInt64/s.extents[d] {
			return math.MaxInt64
		}
		n *= s.extents[d]
	}
	return n
}

// current rewrites a form in the live dims, except for merged ones that it tells apart.
func (s *space) current(f linear) linear {
	for _, c := range s.changes {
		switch {
		case !c.merge:
			f.stride[c.high] += f.stride[c.whole] * c.radix
			f.stride[c.low] += f.stride[c.whole]
			f.stride[c.whole] = 0
		case f.stride[c.high] == f.stride[c.low]*c.radix:
			f.stride[c.whole] += f.stride[c.low]
			f.stride[c.high], f.stride[c.low] = 0, 0
		}
	}
	for d, extent := range s.extents {
		if extent == 1 {
			f.stride[d] = 0
		}
	}
	return f
}

// isLive reports whether a current form is in live dims only.
func (s *space) isLive(f linear) bool { return f.uses()&^s.live == 0 }

// sources returns the live dims that decide some others.
func (s *space) sources(dims dimSet) dimSet {
	for _, c := range s.changes {
		switch parts := setOf(c.high, c.low); {
		case c.merge && dims&parts != 0:
			dims |= setOf(c.whole)
		case !c.merge && dims.has(c.whole):
			dims |= parts
		}
	}
	return dims & s.live
}

// span returns the least and the greatest value of a form.
func (s *space) span(f linear) (least, most int64) {
	least, most = f.offset, f.offset
	for d, extent := range s.extents {
		reach := f.stride[d] * (extent - 1)
		least, most = least+min(reach, 0), most+max(reach, 0)
	}
	return least, most
}

func (s *space) merge(high, low dim) dim {
	whole := s.add(s.extents[high]*s.extents[low], s.launched.has(low))
	s.changes = append(s.changes, change{whole, high, low, s.extents[low], true})
	s.live &^= setOf(high, low)
	return whole
}

// collapse returns the one dim that a current form equals, merging launched dims if the form numbers their points.
func (s *space) collapse(f linear) (whole dim, ok bool) {
	dims, size := f.ordered(f.uses()), int64(1)
	if len(dims) == 0 || f.offset != 0 || f.uses()&^(s.live&s.launched) != 0 || len(s.extents)+len(dims)+1 > maxDims {
		return 0, false
	}
	for _, d := range dims {
		if f.stride[d] != size {
			return 0, false
		}
		size *= s.extents[d]
	}
	whole = dims[0]
	for _, d := range dims[1:] {
		whole = s.merge(d, whole)
	}
	return whole, true
}

// separate writes a current form as quotient·n + remainder, if the terms that n does not divide stay from 0 to n-1.
func (s *space) separate(f linear, n int64) (quotient, remainder linear, ok bool) {
	quotient.offset, remainder.offset = f.offset/n, f.offset%n
	for d, stride := range f.stride {
		if stride%n == 0 {
			quotient.stride[d] = stride / n
		} else {
			remainder.stride[d] = stride
		}
	}
	least, most := s.span(remainder)
	return quotient, remainder, least >= 0 && most < n
}

// divide divides a form that is never negative, splitting a dim if that makes the results linear.
func (s *space) divide(f linear, n int64) (quotient, remainder linear, ok bool) {
	f = s.current(f)
	if quotient, remainder, ok = s.separate(f, n); ok {
		return quotient, remainder, true
	}
	whole, ok := s.collapse(f)
	if !ok {
		return quotient, remainder, false
	}
	extent := s.extents[whole]
	high, low := s.add(ceilDiv(extent, n), true), s.add(n, true)
	s.changes = append(s.changes, change{whole, high, low, n, false})
	s.live &^= setOf(whole)
	s.bounds = append(s.bounds, unit(whole).plus(-1, linear{offset: extent}))
	return unit(high), unit(low), true
}

// applyBounds shrinks dims until no bound cuts the box, and reports whether it could.
func (s *space) applyBounds() bool {
	// One bound may imply another that cannot be applied by itself, so the tightest go first.
	slices.SortStableFunc(s.bounds, func(a, b linear) int { return cmp.Compare(s.kept(a), s.kept(b)) })
	for _, bound := range s.bounds {
		s.shrink(s.current(bound))
	}
	return !slices.ContainsFunc(s.bounds, func(bound linear) bool { return !s.holds(s.current(bound)) })
}

// kept estimates the share of the box that is within a bound.
func (s *space) kept(bound linear) float64 {
	least, most := s.span(s.current(bound))
	return float64(-least) / float64(most-least+1)
}

func (s *space) holds(bound linear) bool {
	_, most := s.span(bound)
	return most < 0
}

// shrink applies a bound to as few of its outermost dims as decide it.
func (s *space) shrink(bound linear) {
	limit := -bound.offset
	if limit <= 0 || s.holds(bound) {
		return
	}
	bound.offset = 0
	for _, d := range slices.Backward(bound.ordered(bound.uses())) {
		n := bound.stride[d]
		if n < 0 {
			return
		}
		outer, _, ok := s.separate(bound, n)
		if !ok || limit%n != 0 {
			continue
		}
		if whole, ok := s.collapse(outer); ok {
			if s.extents[whole] = min(s.extents[whole], limit/n); s.extents[whole] == 1 {
				s.live &^= setOf(whole)
			}
			return
		}
	}
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }
