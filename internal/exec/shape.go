package exec

import (
	"fmt"
	"math"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/value"
)

// Workgroups returns how many the launch has.
func (l *Launch) Workgroups() int64 { return int64(l.Grid[0]) * int64(l.Grid[1]) * int64(l.Grid[2]) }

// Has reports whether the launch has an invocation with a global id.
func (l *Launch) Has(id [3]int) bool {
	return id[0] < l.Grid[0]*l.Block[0] && id[1] < l.Grid[1]*l.Block[1] && id[2] < l.Grid[2]*l.Block[2]
}

func sizeText(size [3]int) string { return fmt.Sprintf("%dx%dx%d", size[0], size[1], size[2]) }

// checkRange refuses a launch that no executor could carry out.
func (l *Launch) checkRange() error {
	const maxInvocations = 1 << 48
	invocations := 1.0
	for axis := range l.Grid {
		if l.Grid[axis] < 0 || l.Grid[axis] > math.MaxInt32 || l.Block[axis] < 1 {
			return diag.Errorf(l.Pos(), diag.Input, "cannot launch a grid of %s with blocks of %s: a grid goes from 0 to %d on each axis, and a block from 1",
				sizeText(l.Grid), sizeText(l.Block), math.MaxInt32)
		}
		invocations *= float64(l.Grid[axis]) * float64(l.Block[axis])
	}
	if invocations > maxInvocations {
		return diag.Errorf(l.Pos(), diag.Input, "a grid of %s with blocks of %s has more invocations than the limit of 2^48", sizeText(l.Grid), sizeText(l.Block))
	}
	return nil
}

// CheckIndexWidth refuses a launch whose ids, sizes or indices an index of so many bits cannot hold.
func (l *Launch) CheckIndexWidth(bits int) error {
	if bits == 64 {
		return nil
	}
	tooWide := func(pos diag.Pos, format string, args ...any) error {
		return diag.Errorf(pos, diag.Input, "%s, which a 32-bit index cannot hold", fmt.Sprintf(format, args...)).Hint("add %s", diag.Flag("--index-bits", 64))
	}
	for axis := range l.Grid {
		if last := l.Grid[axis]*l.Block[axis] - 1; last > math.MaxInt32 {
			return tooWide(l.Pos(), "the launch has global ids up to %d", last)
		}
	}
	for i, param := range l.Entry.Params {
		for _, word := range l.Args[i].Bits {
			if n := int64(word); param.Type.Scalar() == value.Index && n != int64(int32(n)) {
				return tooWide(param.Pos, "%s is %d", param.Name, n)
			}
		}
	}
	for _, o := range l.Operands {
		_, end := value.Extent(o.View)
		if span := end / int64(o.View.Elem.Scalar().Size()); span > math.MaxInt32 {
			return tooWide(o.Pos, "%s spans %d elements", o.Name, span)
		}
		for _, size := range o.View.Sizes { // a stride of 0 makes it span less
			if size > math.MaxInt32 {
				return tooWide(o.Pos, "%s has a size of %d", o.Name, size)
			}
		}
		if o.HoldsIndices() {
			if err := bind.CheckWidth(o.Pos, o.View, bits); err != nil {
				return err
			}
		}
	}
	return nil
}
