package compile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/opt"
	"github.com/vkrun/vkrun/internal/compile/schedule"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/target"
)

// The passes of -O2, which change how a kernel is launched.

// fixedGrid returns a kernel's known_grid_size, or the constant grid on which all its launch sites agree,
// or else zero. The grid of a site is not meant for another block, if one is given.
func fixedGrid(kernel *mlir.Op, block [3]int) (grid [3]int64) {
	if known := kernel.IntsAttr("known_grid_size"); len(known) == len(grid) && slices.Min(known) > 0 {
		return [3]int64(known)
	}
	if block != [3]int{} && slices.ContainsFunc(launchedBlocks(kernel), func(c blockClaim) bool { return c.size != block }) {
		return grid
	}
	for i, site := range launchSites(kernel) {
		for axis, v := range site.Launch().Grid {
			n, constant := constantSize(v)
			if !constant || n < 1 || i > 0 && n != grid[axis] {
				return [3]int64{}
			}
			grid[axis] = n
		}
	}
	return grid
}

// maxBlock returns the most invocations that a workgroup of one row can have.
func (u *unit) maxBlock() int {
	limits := u.target.Limits
	return min(cmp.Or(limits.Invocations, math.MaxInt), cmp.Or(limits.Block[0], math.MaxInt))
}

// scheduleNest gives a naive kernel a schedule, and reports it.
func scheduleNest(u *unit) error {
	// Where a target states no limit, every device has this much.
	const usualBlock, largestBlock, guaranteedShared = 256, 1024, 16 << 10
	k, t := u.kernel, u.target
	device := schedule.Device{Block: int64(u.maxBlock()), SharedBytes: int64(cmp.Or(t.Limits.SharedBytes, guaranteedShared)), Workgroups: math.MaxInt32, Subgroup: 1, Cooperates: !t.Software}
	if device.Block == math.MaxInt {
		device.Block = usualBlock
	}
	device.Block = min(device.Block, largestBlock)
	if t.Subgroup.Size != 0 && t.Has(target.GroupNonUniformShuffle) {
		device.Subgroup = int64(min(t.Subgroup.Size, cmp.Or(k.SubgroupSize, t.Subgroup.Size)))
	}
	grid := k.Grid
	if u.opts.Args == nil {
		// Some other host will launch it, by a formula that gives no more workgroups than there were invocations.
		device.Workgroups = min(device.Workgroups, grid[0]*grid[1]*grid[2]*int64(k.Invocations()))
	}
	var unknown *core.Param
	u.schedule = schedule.Apply(k, device, func(p *core.Param) (int64, bool) {
		n, known := u.opts.facts(p.Arg).Exact.of(p)
		if !known && unknown == nil && u.opts.Args == nil && u.mayIndex(p) {
			unknown = p
		}
		return n, known
	})
	if u.schedule == "" && unknown != nil {
		u.notes = append(u.notes, diag.Errorf(k.Pos, diag.Remark, "%s gives @%s no schedule: sizes and the integers in indices must be known for one, and those of argument %d are not",
			diag.Flag("-O2"), k.Name, unknown.Arg).Hint("make them constants; a run knows them from its arguments"))
	}
	if u.schedule != "" {
		u.noteLaunch(grid, "with "+u.schedule)
		opt.Simplify(k)
		opt.DeadCode(k)
	}
	return nil
}

// mayIndex reports whether a parameter describes a memref, is an index, or is cast to one.
func (u *unit) mayIndex(p *core.Param) bool {
	if p.Source != core.Scalar {
		return true
	}
	arg := u.source.Params()[p.Arg]
	return arg.Type == mlir.Index || u.source.Reaches(func(op *mlir.Op) bool {
		return len(op.Operands) == 1 && op.Operands[0] == arg && len(op.Results) == 1 && op.Result().Type == mlir.Index
	}) != nil
}

// reshape changes the launch of a kernel that has no schedule, and reports the new one.
func reshape(u *unit) error {
	k := u.kernel
	switch grid := k.Grid; {
	case grid == [3]int64{} && u.opts.Args != nil: // a run gives its own reason
	case grid == [3]int64{}:
		note := diag.Errorf(k.Pos, diag.Remark, "%s keeps the launch of @%s, because its grid is not known", diag.Flag("-O2"), k.Name)
		give := diag.Flag("--grid")
		if fixed := fixedGrid(u.source, u.opts.Block); fixed != grid {
			give = diag.Flag("--grid", fmt.Sprintf("%dx%dx%d", fixed[0], fixed[1], fixed[2]))
		}
		u.notes = append(u.notes, note.Hint("for a binary that takes only one grid, give it with %s", give))
	case u.schedule == "":
		if opt.Reshape(k, u.maxBlock()); k.PerGroup != 0 {
			u.noteLaunch(grid, "each doing the work of "+strconv.Itoa(k.PerGroup/k.Invocations()))
		}
	}
	return nil
}

func (u *unit) noteLaunch(written [3]int64, how string) {
	k := u.kernel
	u.notes = append(u.notes, diag.Errorf(diag.Pos{}, diag.Remark, "%s launches @%s as %d workgroups of %d invocations, %s, in place of %dx%dx%d workgroups of %s",
		diag.Flag("-O2"), k.Name, k.Grid[0], k.Invocations(), how, written[0], written[1], written[2], sizeText(u.block)))
}

// reshapeOf describes the launch of a kernel to its host, or returns nil if it is as written.
func (u *unit) reshapeOf() *abi.Reshape {
	k := u.kernel
	if k.PerGroup == 0 {
		return nil
	}
	r := &abi.Reshape{WrittenBlock: u.block, PerGroup: k.PerGroup, Schedule: u.schedule}
	if (&abi.Kernel{Reshape: r}).Dispatch(u.opts.Grid) != k.Grid {
		r.Workgroups = k.Grid[0]
	}
	return r
}
