package input

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/value"
)

// layout returns the view of a memref type at the given sizes in the smallest
// buffer that holds it, and that buffer's size. Dynamic strides are dense.
func layout(t, elem *value.Type, sizes []int64) (v *value.View, size int64, err error) {
	v = &value.View{Elem: elem, Sizes: sizes, Strides: slices.Repeat([]int64{value.Dynamic}, len(sizes))}
	if t.Layout != nil {
		copy(v.Strides, t.Layout.Strides)
		v.Offset = t.Layout.Offset
	}
	// Sums are in floating point, which cannot wrap, until they are known to be small.
	span, below, count := 1.0, 0.0, 1.0
	for d, stride := range v.Strides {
		count *= float64(sizes[d])
		if reach := float64(max(sizes[d]-1, 0)) * float64(stride); stride != value.Dynamic {
			span, below = span+max(reach, -reach), below+max(-reach, 0)
		}
	}
	for d := len(sizes) - 1; d >= 0; d-- {
		if v.Strides[d] == value.Dynamic {
			v.Strides[d] = int64(span)
			span *= float64(sizes[d])
		}
	}
	if v.Offset == value.Dynamic {
		v.Offset = int64(below)
	}
	if float64(v.Offset) < below {
		return nil, 0, fmt.Errorf("the layout of %s reaches before the start of its buffer: pass such a view from a host function", t)
	}
	elements := float64(v.Offset) - below + span
	if need := max(elements, count) * float64(elem.Size()); need > MaxBytes {
		return nil, 0, fmt.Errorf("shape %s of %s takes %.4g GiB, and the limit for one buffer is %d GiB", value.FormatShape(sizes), elem, need/(1<<30), MaxBytes>>30)
	}
	return v, int64(elements) * int64(elem.Size()), nil
}

// mayOverlap reports whether two elements of a view might lie at one address.
func mayOverlap(v *value.View) bool {
	order := make([]int, len(v.Sizes))
	for d := range order {
		order[d] = d
	}
	length := func(d int) int64 { return max(v.Strides[d], -v.Strides[d]) }
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(length(a), length(b)) })
	reach := int64(1)
	for _, d := range order {
		if v.Sizes[d] > 1 && length(d) < reach {
			return value.Count(v.Sizes) > 0
		}
		reach += length(d) * (v.Sizes[d] - 1)
	}
	return false
}

// checkOverlap refuses elements, in row-major order, of which two differ that the layout puts at one address.
func (s *Spec) checkOverlap(ctx context.Context, data []byte) error {
	if !mayOverlap(s.view) {
		return nil
	}
	if err := memlimit.Reserve("laying out "+s.Type.String(), s.Bytes); err != nil {
		return err
	}
	memory, size := make([]byte, s.Bytes), int64(s.view.Elem.Size())
	var from int64
	for at := range value.OffsetsUntil(ctx, s.view) {
		from += int64(copy(memory[at:], data[from:][:size]))
	}
	from = 0
	for at := range value.OffsetsUntil(ctx, s.view) {
		if !bytes.Equal(memory[at:][:size], data[from:][:size]) && ctx.Err() == nil {
			index, _ := value.Locate(value.NewView(nil, s.view.Elem, s.view.Sizes), from)
			return fmt.Errorf("the layout of %s puts element %s at the address of a later one, which differs from it: make them equal, or change the layout",
				s.Type, value.FormatIndex(index[:len(s.view.Sizes)]))
		}
		from += size
	}
	return ctx.Err()
}
