package compile

import (
	"cmp"
	"context"
	"math"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/lower"
	"github.com/vkrun/vkrun/internal/compile/lower/memory"
	"github.com/vkrun/vkrun/internal/compile/ranges"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/target"
)

// For a run, the proof that 32 bits are enough knows the grid, the scalars and sizes and, if those are not enough, the
// least and greatest integer in each buffer on the host. For compile it knows the grid if --grid or the source gives
// it, and takes global ids, sizes and index arguments to lie from 0 to 2³¹ − 1.

// DefaultIndexBits returns the width of an index when nothing asks for one.
func DefaultIndexBits(t *target.Target) int {
	if t.Flavor == target.OpenCL && t.Has(target.Int64) {
		return 64
	}
	return 32
}

// AskedIndexBits returns the given width of an index, or else the one in the data
// layout around a kernel, or else 0.
func AskedIndexBits(kernel *mlir.Op, given int) (int, error) {
	bits, module := kernel.DeclaredIndexBits()
	if given == 0 && module != nil && bits != 32 && bits != 64 {
		return 0, diag.Errorf(cmp.Or(module.Pos, kernel.Pos), diag.Input, "dlti.dl_spec gives index %d bits, and a kernel's has 32 or 64", bits).
			Hint("choose one with %s", diag.Flag("--index-bits"))
	}
	return cmp.Or(given, bits), nil
}

// IndexProver tells for which launches a kernel computes the same with a 32-bit
// index as with a 64-bit one. It is safe for concurrent use.
type IndexProver struct {
	kernel    *core.Kernel
	openSizes []memory.OpenSize
	// refusal is set instead if no launch can be proved.
	refusal *diag.Diagnostic
}

// NewIndexProver prepares the proofs for the launches that Block, DynamicSharedBytes,
// SubgroupSize, Plain and the aliases and bases in Args describe. It fails only when ctx ends.
func NewIndexProver(ctx context.Context, kernel *mlir.Op, opts Options) (*IndexProver, error) {
	return interruptible(ctx, func(p *progress) (*IndexProver, error) {
		return newIndexProver(&unit{source: kernel, opts: &opts, progress: p}), nil
	})
}

func newIndexProver(u *unit) *IndexProver {
	u.indexBits = lower.AnalyzeIndex
	err := u.guard("index-ranges", func() error {
		if err := lowerKernel(u); err != nil || u.opts.Plain == nil {
			return err
		}
		return checkBounds(u)
	})
	if err != nil {
		return &IndexProver{refusal: diag.From(err, diag.Input)}
	}
	return &IndexProver{kernel: u.kernel, openSizes: u.openSizes}
}

// Prove reports whether 32 bits are enough for a launch. If not, at is where they may not be.
func (p *IndexProver) Prove(launch ranges.Launch) (at diag.Pos, proved bool) {
	if p.refusal != nil {
		return p.refusal.Pos, false
	}
	if op := ranges.FirstWideUse(p.kernel, launch); op != nil {
		return op.Pos, false
	}
	return at, true
}

// SizeBounds holds numbers that the sizes of a kernel's allocations never exceed.
type SizeBounds = memory.SizeBounds

// BoundSizes returns what a launch tells of the sizes of allocations that the kernel alone does not bound.
func (p *IndexProver) BoundSizes(launch ranges.Launch) SizeBounds {
	if len(p.openSizes) == 0 {
		return nil
	}
	interval := ranges.Intervals(p.kernel, launch)
	if interval == nil {
		return nil
	}
	bounds := SizeBounds{}
	for _, size := range p.openSizes {
		bounds[size.SizeOf] = max(bounds[size.SizeOf], interval(size.Value).High)
	}
	return bounds
}

// warnOfNarrowIndex warns unless a binary's 32-bit index is proved enough for every launch
// whose global ids, sizes and index arguments are from 0 to 2³¹-1.
func (u *unit) warnOfNarrowIndex() {
	launch := ranges.Launch{Param: func(p *core.Param) ranges.Interval {
		if p.Type == core.Index {
			return ranges.NonNegative32
		}
		return ranges.Interval{Low: math.MinInt64, High: math.MaxInt64}
	}}
	for axis, count := range u.expectedGrid() {
		launch.Grid[axis] = cmp.Or(count, math.MaxInt32/int64(u.block[axis]))
	}
	if at, proved := newIndexProver(&unit{source: u.source, opts: u.opts, progress: u.progress}).Prove(launch); !proved {
		u.notes = append(u.notes, diag.Errorf(at, diag.Warning, "an index has 32 bits in this binary, and here it may need more").
			Hint("use %s, or %s if you know that they are enough", diag.Flag("--index-bits", 64), diag.Flag("--index-bits", 32)))
	}
}

// expectedGrid returns the most workgroups that the caller or the source says a kernel
// is launched with, and 0 along an axis where neither does.
func (u *unit) expectedGrid() (grid [3]int64) {
	if u.opts.ExpectedGrid != grid {
		return u.opts.ExpectedGrid
	}
	if known := u.source.IntsAttr("known_grid_size"); len(known) == len(grid) {
		return [3]int64(known)
	}
	sites := launchSites(u.source)
	for axis := range grid {
		for _, site := range sites {
			n, constant := constantSize(site.Launch().Grid[axis])
			if !constant {
				grid[axis] = 0
				break
			}
			grid[axis] = max(grid[axis], n)
		}
	}
	return grid
}
