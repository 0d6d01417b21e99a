package compare

import (
	"math"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/value"
)

// Expected holds an argument against --expect, whose view is dense and may have wider floats. The
// bounds are those that the program has left in the argument. They and the given tolerance may be nil.
func Expected(got Operand, want *value.View, bounds Bounds, given *Tolerance) *Buffer {
	view, narrow, wide := got.View, got.View.Elem.Scalar(), want.Elem.Scalar()
	c := Buffers{Elem: want.Elem, Got: value.Gather(view), Want: want.Buffer.Data, Given: given}
	if wide != narrow {
		c.Got = widen(c.Got, narrow, c.Want, wide)
	}
	if bounds != nil && given == nil && narrow.IsFloat() {
		typical := rootMeanSquare(c.Want, wide)
		c.Bounds = func(at int) (float64, machine.Certainty) {
			tolerance, certainty := bounds(int(PlaceOf(view, want, at)))
			if certainty == machine.Unchecked || certainty == machine.Unbounded {
				tolerance = math.Inf(1)
			}
			return c.meaningful(at, tolerance, typical, narrow)
		}
	}
	result := got.Uncompared()
	result.add(want, c, span{0, int64(len(c.Want))}, nil)
	if result.Written = result.Elements; result.Elements > 0 {
		result.Judged = 1 - float64(result.Undecided[machine.Unbounded])/float64(result.Elements)
	}
	return result
}

// OtherShape is the comparison of a result with expected values of another shape.
func OtherShape(got Operand, want *value.View) *Buffer {
	result := got.Uncompared()
	result.Mismatches, result.Judged = max(result.Elements, 1), 1
	result.Differences = []Described{{Where: "shape", Want: value.FormatShape(want.Sizes), Got: value.FormatShape(got.View.Sizes)}}
	return result
}

// meaningful returns a tolerance for the float at a byte, or a narrower one that is Unbounded if it would pass
// anything. typical is the size of the buffer's values, and computed the type that they were computed in.
func (b Buffers) meaningful(at int, tolerance, typical float64, computed *value.Type) (float64, machine.Certainty) {
	t := b.Elem.Scalar()
	got, want := value.Load(b.Got[at:], t.Size()), value.Load(b.Want[at:], t.Size())
	size := max(math.Abs(t.Number(want)), typical/4)
	if distance, _ := Distance(t, got, want); distance <= tolerance && tolerance > 0 && tolerance >= size {
		// Two values that share half of their digits are still no accident.
		return min(tolerance, math.Sqrt(ulp(computed, computed.FromNumber(1)))*size), machine.Unbounded
	}
	return tolerance, machine.Certain
}

// PlaceOf returns where in its buffer a view has the scalar that is at a byte offset of the expected view.
func PlaceOf(got, want *value.View, at int) int64 {
	return value.OffsetOf(got, int64(at/want.Elem.Scalar().Size()*got.Elem.Scalar().Size()))
}

// widen converts floats to the expected ones' type. One that is the nearest to its expected value becomes equal to it.
func widen(got []byte, narrow *value.Type, want []byte, wide *value.Type) []byte {
	widened := make([]byte, len(want))
	for i, n, w := 0, narrow.Size(), wide.Size(); i*w < len(want); i++ {
		x, y := value.Load(got[i*n:], n), value.Load(want[i*w:], w)
		if narrow.Number(narrow.FromNumber(wide.Number(y))) != narrow.Number(x) {
			y = wide.FromNumber(narrow.Number(x))
		}
		value.Store(widened[i*w:], w, y)
	}
	return widened
}

// rootMeanSquare is that of the finite floats, or of some thousands of them.
func rootMeanSquare(data []byte, t *value.Type) float64 {
	var squares, n float64
	count := len(data) / t.Size()
	for i := 0; i < count; i += count/minWritten | 1 {
		if x := math.Abs(t.Number(value.Load(data[i*t.Size():], t.Size()))); x < math.Inf(1) {
			squares, n = squares+float64(min(x, 1e150)*min(x, 1e150)), n+1
		}
	}
	return math.Sqrt(squares / max(n, 1))
}
