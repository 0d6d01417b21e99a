// Package view draws the buffers of a run: what the device left, what the
// reference expects, and their difference, side by side.
//
// A Viewer draws into an image and reacts to events. It knows no window
// system, so a PNG file and a window show the same picture.
package view

import (
	"math"
	"math/bits"
)

// Scene is the outcome of one run.
type Scene struct {
	Title   string
	Buffers []*Buffer
	// Error is why the run failed, or the faults that it found.
	Error string
}

// Verdict is how an element of the device compares with the reference's.
type Verdict int

// The verdicts.
const (
	Equal     Verdict = iota
	Close             // within its tolerance
	Undecided         // more than one value is right, or it was not checked
	Wrong
)

func (v Verdict) String() string {
	return [...]string{"equal", "within tolerance", "undecided", "MISMATCH"}[v]
}

// Elements gives the scalars of a buffer by their row-major position.
type Elements interface {
	Values(i int64) (device, reference float64)
	// Text gives the values exactly, which Values cannot for wide integers.
	Text(i int64) (device, reference string)
	Verdict(i int64) Verdict
	// Workgroup gives the one that wrote the scalar, if that is known.
	Workgroup(i int64) ([3]int, bool)
}

// Buffer is one argument of a launch.
type Buffer struct {
	Arg     int // its position, or -1 for a global
	Name    string
	Type    string
	Shape   []int64
	Written bool // by the kernel
	Elements

	survey *survey
}

func (b *Buffer) count() int64 {
	n := int64(1)
	for _, size := range b.Shape {
		n *= size
	}
	return n
}

// A sheet is how one slice of a buffer is laid out in two dimensions.
type sheet struct {
	rows, columns int64
	size          int64 // elements; the last row of a folded vector may be short
	slices        int64
}

// sheet lays out the last two dimensions. A vector is folded into rows of a power of two.
func (b *Buffer) sheet() sheet {
	n, rank := b.count(), len(b.Shape)
	if n == 0 {
		return sheet{rows: 1, columns: 1, slices: 1}
	}
	if rank < 2 {
		columns := int64(1) << ((bits.Len64(uint64(n-1)) + 1) / 2)
		return sheet{rows: (n + columns - 1) / columns, columns: columns, size: n, slices: 1}
	}
	rows, columns := b.Shape[rank-2], b.Shape[rank-1]
	return sheet{rows: rows, columns: columns, size: rows * columns, slices: n / (rows * columns)}
}

// unravel turns a row-major position into indices.
func unravel(i int64, shape []int64) []int64 {
	indices := make([]int64, len(shape))
	for d := len(shape) - 1; d >= 0; d-- {
		indices[d], i = i%shape[d], i/shape[d]
	}
	return indices
}

// span is a range of finite values.
type span struct{ low, high float64 }

func (s *span) include(v float64) {
	if finite(v) {
		s.low, s.high = min(s.low, v), max(s.high, v)
	}
}

// fraction places v between 0 and 1. The halves keep the widest range from overflowing.
func (s span) fraction(v float64) float64 {
	if s.high <= s.low {
		return 0.5
	}
	return (v/2 - s.low/2) / (s.high/2 - s.low/2)
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// A survey is what one pass over a buffer finds.
type survey struct {
	values      span
	differences span // symmetric about zero
	wrong       bitset
	mismatches  int64
}

func (b *Buffer) surveyed() *survey {
	if b.survey != nil {
		return b.survey
	}
	n := b.count()
	s := &survey{values: span{math.Inf(1), math.Inf(-1)}, wrong: make(bitset, (n+63)/64)}
	for i := range n {
		device, reference := b.Values(i)
		s.values.include(device)
		s.values.include(reference)
		s.differences.include(b.difference(i))
		if b.Verdict(i) == Wrong {
			s.wrong[i/64] |= 1 << (i % 64)
			s.mismatches++
		}
	}
	if s.values.low > s.values.high {
		s.values = span{}
	}
	if largest := max(-s.differences.low, s.differences.high); largest > 0 {
		s.differences = span{-largest, largest}
	}
	b.survey = s
	return s
}

// difference is the device's value less the reference's, or zero where there is nothing to compare.
func (b *Buffer) difference(i int64) float64 {
	if v := b.Verdict(i); v == Equal || v == Undecided {
		return 0
	}
	device, reference := b.Values(i)
	return device - reference
}

type bitset []uint64

// next returns the first set bit in [from, to), or to.
func (s bitset) next(from, to int64) int64 {
	for from < to {
		if rest := s[from/64] >> (from % 64); rest != 0 {
			return min(from+int64(bits.TrailingZeros64(rest)), to)
		}
		from += 64 - from%64
	}
	return to
}

// previous returns the last set bit before a position, or -1.
func (s bitset) previous(before int64) int64 {
	for last := before - 1; last >= 0; last -= last%64 + 1 {
		if rest := s[last/64] << (63 - last%64); rest != 0 {
			return last - int64(bits.LeadingZeros64(rest))
		}
	}
	return -1
}
