package engine

import (
	"cmp"
	"fmt"
	"math"

	"github.com/vkrun/vkrun/internal/array"
	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/reference"
)

func (l *Launch) pos() diag.Pos { return cmp.Or(l.Site, l.Kernel).Pos }

// has reports whether the launch has an invocation with a global id.
func (l *Launch) has(id Dims) bool {
	return id[0] < l.Grid[0]*l.Block[0] && id[1] < l.Grid[1]*l.Block[1] && id[2] < l.Grid[2]*l.Block[2]
}

// checkShape refuses a launch that is out of range, or that the kernel or --block contradicts.
func checkShape(l *Launch, givenBlock Dims) error {
	const maxInvocations = 1 << 48
	invocations := 1.0
	for axis := range l.Grid {
		if l.Grid[axis] < 0 || l.Grid[axis] > maxGridAxis || l.Block[axis] < 1 {
			return diag.Errorf(l.pos(), diag.Input, "cannot launch a grid of %s with blocks of %s: a grid goes from 0 to %d on each axis, and a block from 1",
				l.Grid, l.Block, maxGridAxis)
		}
		invocations *= float64(l.Grid[axis]) * float64(l.Block[axis])
	}
	if invocations > maxInvocations {
		return diag.Errorf(l.pos(), diag.Input, "a grid of %s with blocks of %s has more invocations than the limit of 2^48", l.Grid, l.Block)
	}
	if known := knownGrid(l.Kernel); !known.IsZero() && known != l.Grid {
		return diag.Errorf(l.pos(), diag.Input, "the grid of @%s is %s by the launch but %s by known_grid_size", l.Kernel.SymName(), l.Grid, known)
	}
	if l.Site == nil {
		return nil
	}
	if !givenBlock.IsZero() && givenBlock != l.Block {
		return diag.Errorf(l.pos(), diag.Input, "the block size of @%s is %s by --block but %s by the launch", l.Kernel.SymName(), givenBlock, l.Block).
			Hint("leave out --block, or add --grid to run the kernel by itself")
	}
	_, _, err := compile.Block(l.Kernel, l.Block.ints(), "the launch")
	return err
}

// checkIndexWidth refuses a launch whose ids, sizes or index arguments a 32-bit index cannot hold.
func checkIndexWidth(record *Launch, launch reference.Launch, bits int) error {
	if bits == 64 {
		return nil
	}
	tooWide := func(pos diag.Pos, format string, args ...any) error {
		return diag.Errorf(pos, diag.Input, "%s, which a 32-bit index cannot hold", fmt.Sprintf(format, args...)).Hint("add --index-bits 64")
	}
	for axis := range record.Grid {
		if last := record.Grid[axis]*record.Block[axis] - 1; last > math.MaxInt32 {
			return tooWide(record.pos(), "the launch has global ids up to %d", last)
		}
	}
	for i, arg := range launch.Args {
		param := launch.Kernel.Params()[i]
		if arg.View != nil {
			scalar, _ := array.Leaf(arg.View.Elem)
			_, end := array.Extent(arg.View)
			if span := end / int64(reference.ElemSize(scalar)); span > math.MaxInt32 {
				return tooWide(param.Pos, "%s spans %d elements", nameOf(param), span)
			}
			continue
		}
		for _, word := range arg.Bits {
			if n := int64(word); param.Type.Scalar() == mlir.Index && n != int64(int32(n)) {
				return tooWide(param.Pos, "%s is %d", nameOf(param), n)
			}
		}
	}
	return nil
}
