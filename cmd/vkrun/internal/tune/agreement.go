package tune

import (
	"context"
	"io"
	"math"

	"github.com/vkrun/vkrun/internal/value"
)

// Every element of every buffer argument is compared. For a host program that changes no argument, the buffers that its
// launches write are; where no buffer changes, the printed text is. --any-result turns the comparison off.
//
// Two floats may differ by a share of their magnitude, or of the buffer's median magnitude if that is larger. The share
// depends on the narrowest float in the source.
//
// Integers must be equal. An element that only one candidate changed may differ by at most four times the largest error
// among the others, so a gap in elementwise work shows however small the update is. The first candidate's results over
// 16 MiB are kept in TMPDIR.

// tolerance is the relative error between two right results that were computed in
// floats of this width. It allows for long sums in any order.
func tolerance(floatBits int) float64 {
	switch {
	case floatBits >= 64:
		return 1e-9
	case floatBits >= 32:
		return 1e-3
	}
	return 0.05
}

// typicalMagnitude is the median of the finite floats other than zero, rounded up
// to a power of two. A mean would let one huge element excuse all the others.
func typicalMagnitude(scalar *value.Type, data []byte) float64 {
	if !scalar.IsFloat() {
		return 0
	}
	const bias = 1074
	var byExponent [bias + 1025]int
	size, count := scalar.Size(), 0
	for at := 0; at+size <= len(data); at += size {
		if x := math.Abs(scalar.Number(value.Load(data[at:], size))); x > 0 && x <= math.MaxFloat64 {
			_, exponent := math.Frexp(x)
			byExponent[exponent+bias]++
			count++
		}
	}
	seen := 0
	for i, n := range byExponent {
		if seen += n; 2*seen > count {
			return min(math.Ldexp(1, i-bias), math.MaxFloat64)
		}
	}
	return 0
}

// agreement decides whether two candidates computed the same buffer.
type agreement struct {
	scalar             *value.Type
	typical, tolerance float64
	// The largest errors: rounding among the elements that both changed, and gap among those that only one did.
	rounding, gap float64
}

// holds compares every element. One that a candidate left out may lie near its
// right value by chance, so it must also be as near as rounding leaves the others.
func (a agreement) holds(ctx context.Context, want io.ReaderAt, got, initial []byte) (bool, error) {
	const chunkBytes, margin = 1 << 20, 4
	size, chunk := a.scalar.Size(), make([]byte, min(chunkBytes, len(got)))
	for start := 0; start < len(got); start += chunkBytes {
		chunk = chunk[:min(chunkBytes, len(got)-start)]
		if _, err := want.ReadAt(chunk, int64(start)); err != nil {
			return false, err
		}
		if err := ctx.Err(); err != nil {
			return false, err
		}
		for at := 0; at+size <= len(chunk); at += size {
			x, y := value.Load(chunk[at:], size), value.Load(got[start+at:], size)
			if x == y {
				continue
			}
			leftOut := false
			if initial != nil {
				was := value.Load(initial[start+at:], size)
				leftOut = x == was || y == was
			}
			if !a.near(x, y, leftOut) {
				return false, nil
			}
		}
	}
	return a.gap <= margin*a.rounding, nil
}

// near reports whether two scalars with different bits are within the tolerance, and notes their error.
func (a *agreement) near(wantBits, gotBits uint64, leftOut bool) bool {
	if !a.scalar.IsFloat() {
		return a.scalar.Normalize(wantBits) == a.scalar.Normalize(gotBits)
	}
	x, y := a.scalar.Number(wantBits), a.scalar.Number(gotBits)
	if x == y || math.IsNaN(x) && math.IsNaN(y) {
		return true
	}
	relative := math.Abs(x-y) / max(a.typical, math.Abs(x))
	if leftOut {
		a.gap = max(a.gap, relative)
	} else {
		a.rounding = max(a.rounding, relative)
	}
	// Neighbours among the small floats lie further apart than any tolerance.
	return relative <= a.tolerance || a.scalar.Small != nil && math.Abs(x-y) <= a.scalar.Small.Step(min(math.Abs(x), math.Abs(y)))
}
