// Package compare holds a buffer as the device left it against what it should
// hold, within the tolerance of each element.
package compare

import (
	"bytes"
	"math"
	"runtime"
	"sync"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/value"
)

// MaxDifferences is how many mismatches a Result lists.
const MaxDifferences = 5

// Bounds says how far the scalar at a byte offset may be from its expected
// value, and whether that value is certain. It is called concurrently.
type Bounds func(at int) (tolerance float64, certainty machine.Certainty)

// Tolerance is |got - want| <= Abs + Rel*|want|.
type Tolerance struct{ Abs, Rel float64 }

// Buffers is one comparison.
type Buffers struct {
	// Elem is the element type. An element is one mismatch however many of its scalars differ.
	Elem      *value.Type
	Got, Want []byte
	// Start is the offset of Got and Want in the buffer that Bounds describes.
	Start int
	// Bounds is nil if every scalar is exact and certain.
	Bounds Bounds
	// Given, unless nil, replaces the tolerance of every float.
	Given *Tolerance
	// Lax allows for a binary that has not asked the driver to keep infinities, NaNs and the sign of zero.
	Lax bool
}

// Difference is one scalar that is wrong.
type Difference struct {
	At        int // byte offset, counting Buffers.Start
	Got, Want uint64
	Tolerance float64
}

// Result is what a comparison found, in elements.
type Result struct {
	Mismatches int64
	// Inexact elements differ within their tolerance.
	Inexact int64
	// Undecided elements differ where more than one value is right, by reason.
	Undecided map[machine.Certainty]int64
	// MaxAbsError is over mismatched and inexact scalars. It is infinite if one
	// side was NaN or infinite and the other not.
	MaxAbsError float64
	First       []Difference
}

// Run compares. Any NaN equals any NaN; a zero tolerance otherwise means equal
// bits, so that 0 differs from -0.
func (b Buffers) Run() Result {
	const blockElements, leastShare = 1 << 10, 1 << 20
	block := blockElements * b.Elem.Size()
	if block == 0 || bytes.Equal(b.Got, b.Want) {
		return Result{}
	}
	share := (max(len(b.Want)/runtime.GOMAXPROCS(0), leastShare)/block + 1) * block
	results := make([]Result, (len(b.Want)+share-1)/share)
	var workers sync.WaitGroup
	for i := range results {
		workers.Go(func() {
			for from := i * share; from < min((i+1)*share, len(b.Want)); from += block {
				if to := min(from+block, len(b.Want)); !bytes.Equal(b.Got[from:to], b.Want[from:to]) {
					b.compare(&results[i], from, to)
				}
			}
		})
	}
	workers.Wait()
	var total Result
	for _, r := range results {
		total.Add(r)
	}
	return total
}

// At compares only the scalar at a byte offset of Want.
func (b Buffers) At(at int) (r Result) {
	b.Elem, _ = b.Elem.Leaf()
	b.compare(&r, at, at+b.Elem.Size())
	return r
}

// Add joins the result of a later part to r.
func (r *Result) Add(later Result) {
	r.Mismatches += later.Mismatches
	r.Inexact += later.Inexact
	r.MaxAbsError = max(r.MaxAbsError, later.MaxAbsError)
	r.First = append(r.First, later.First[:min(len(later.First), MaxDifferences-len(r.First))]...)
	for reason, n := range later.Undecided {
		r.undecided(reason, n)
	}
}

func (r *Result) undecided(reason machine.Certainty, n int64) {
	if r.Undecided == nil {
		r.Undecided = map[machine.Certainty]int64{}
	}
	r.Undecided[reason] += n
}

func (b Buffers) compare(r *Result, from, to int) {
	scalar, lanes := b.Elem.Leaf()
	size := scalar.Size()
	for element := from; element+lanes*size <= to; element += lanes * size {
		wrong, inexact, taint := false, false, machine.Certain
		for at := element; at < element+lanes*size; at += size {
			got, want := value.Load(b.Got[at:], size), value.Load(b.Want[at:], size)
			if got == want {
				continue
			}
			tolerance, certainty := b.Allowed(at, want)
			if certainty == machine.Unchecked {
				continue
			}
			distance, same := Distance(scalar, got, want)
			switch {
			case same:
				continue
			case tolerance > 0 && within(scalar, got, want, distance, tolerance), b.Given != nil && distance == 0:
				inexact = true
			case certainty != machine.Certain:
				taint = certainty
				continue
			default:
				wrong = true
				if len(r.First) < MaxDifferences {
					r.First = append(r.First, Difference{b.Start + at, got, want, tolerance})
				}
			}
			r.MaxAbsError = max(r.MaxAbsError, distance)
		}
		switch {
		case wrong:
			r.Mismatches++
		case taint != machine.Certain:
			r.undecided(taint, 1)
		case inexact:
			r.Inexact++
		}
	}
}

// Allowed returns the tolerance of the scalar at a byte offset of Want.
func (b Buffers) Allowed(at int, want uint64) (tolerance float64, certainty machine.Certainty) {
	certainty = machine.Certain
	if b.Bounds != nil {
		tolerance, certainty = b.Bounds(b.Start + at)
	}
	if scalar := b.Elem.Scalar(); b.Lax && scalar.IsFloat() {
		if x := scalar.Number(want); x == 0 {
			tolerance = max(tolerance, math.SmallestNonzeroFloat64)
		} else if math.IsNaN(x) || math.IsInf(x, 0) {
			certainty = max(certainty, machine.Unbounded)
		}
	}
	if b.Given == nil {
		return tolerance, certainty
	}
	if scalar, _ := b.Elem.Leaf(); scalar.IsFloat() {
		tolerance = b.Given.Abs
		if value := math.Abs(scalar.Number(want)); value <= math.MaxFloat64 {
			tolerance += float64(b.Given.Rel * value)
		}
		if certainty == machine.Unbounded {
			certainty = machine.Certain
		}
	}
	return tolerance, certainty
}

// Distance returns |got - want|, and whether the two count as the same value.
func Distance(t *value.Type, got, want uint64) (distance float64, same bool) {
	if !t.IsFloat() {
		a, b := t.Normalize(got), t.Normalize(want)
		if t.Sign == value.Unsigned {
			return float64(max(a, b) - min(a, b)), a == b
		}
		return float64(uint64(max(int64(a), int64(b)) - min(int64(a), int64(b)))), a == b
	}
	a, b := t.Number(got), t.Number(want)
	switch {
	case got == want || math.IsNaN(a) && math.IsNaN(b):
		return 0, true
	case math.IsNaN(a) || math.IsNaN(b):
		return math.Inf(1), false
	}
	return math.Abs(a - b), false
}

// within also lets a result overflow when its tolerance reaches past the largest float.
func within(t *value.Type, got, want uint64, distance, tolerance float64) bool {
	if distance <= tolerance {
		return true
	}
	if !t.IsFloat() {
		return false
	}
	finite, infinite := t.Number(want), t.Number(got)
	if math.IsInf(finite, 0) {
		finite, infinite = infinite, finite
	}
	reach := finite + math.Copysign(tolerance, infinite)
	return math.IsInf(infinite, 0) && t.Number(t.FromNumber(reach)) == infinite
}
