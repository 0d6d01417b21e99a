package machine

import (
	"fmt"

	"github.com/vkrun/vkrun/internal/diag"
)

// grid is the shape of a launch, and how it is cut into batches of consecutive workgroups.
type grid struct {
	Grid, Block             [3]int
	groups                  int64
	invocations             int // of a workgroup
	subgroup                int
	groupsPerBatch, batches int64
}

// measure checks the launch's sizes.
func (r *launchRun) measure(b *Builder) {
	groups, invocations := 1.0, 1.0
	for axis := range 3 {
		count, size := int64(r.Grid[axis]), int64(r.Block[axis])
		if count < 0 || size < 1 || size > maxInvocations {
			b.Refuse("a grid of %v with a block of %v cannot be launched", r.Grid, r.Block)
		}
		if !fits(count, b.indexBits) || float64(count)*float64(size) > 2*float64(uint64(1)<<(b.indexBits-1)) {
			b.Refuse("a grid of %v has ids too large for an index of %d bits; use %s", r.Grid, b.indexBits, diag.Flag("--index-bits", 64))
		}
		groups, invocations = groups*float64(count), invocations*float64(size)
	}
	if invocations > maxInvocations || groups*invocations > maxLaunchLanes {
		b.Refuse("%.0f workgroups of %.0f invocations are too many: the reference takes %d in a workgroup and 2^48 in all", groups, invocations, maxInvocations)
	}
	r.groups, r.invocations, r.subgroup = int64(groups), int(invocations), r.options.SubgroupSize
	if r.subgroup < 1 || r.subgroup > maxInvocations {
		b.Refuse("a subgroup cannot have %d lanes", r.subgroup)
	}
	if id := r.options.Trace; id != nil {
		for axis, n := range id {
			if end := r.Grid[axis] * r.Block[axis]; n < 0 || n >= end {
				b.Refuse("%s is outside the launch, whose %c ids end at %d", diag.Flag("--trace", id[0], ",", id[1], ",", id[2]), "xyz"[axis], end-1)
			}
		}
	}
}

func coordinates(linear int64, sizes [3]int) [3]int {
	x, y := int64(sizes[0]), int64(sizes[1])
	return [3]int{int(linear % x), int(linear / x % y), int(linear / x / y)}
}

func linearID(id, sizes [3]int) int64 {
	return int64(id[0]) + int64(sizes[0])*(int64(id[1])+int64(sizes[1])*int64(id[2]))
}

func (g *grid) groupsIn(batch int64) int64 {
	return min(g.groupsPerBatch, g.groups-batch*g.groupsPerBatch)
}

// identify returns the ids of a lane of a batch.
func (r *launchRun) identify(batch int64, l uint16) (group, invocation [3]int) {
	size := int64(r.invocations)
	return coordinates(batch*r.groupsPerBatch+int64(l)/size, r.Grid), coordinates(int64(r.invocationIn(int(l)%r.invocations)), r.Block)
}

// invocationIn returns the linear id of the invocation in a lane of a workgroup.
func (r *launchRun) invocationIn(lane int) int {
	if r.options.Lanes != nil {
		return r.options.Lanes[lane]
	}
	return lane
}

func (r *launchRun) describe(batch int64, l uint16) string {
	g, i := r.identify(batch, l)
	return fmt.Sprintf("workgroup (%d,%d,%d), invocation (%d,%d,%d)", g[0], g[1], g[2], i[0], i[1], i[2])
}

// traced returns the linear ids of the invocation to trace.
func (r *launchRun) traced() (group, invocation int64) {
	var g, i [3]int
	for axis, n := range r.options.Trace {
		g[axis], i[axis] = n/r.Block[axis], n%r.Block[axis]
	}
	return linearID(g, r.Grid), linearID(i, r.Block)
}

func (r *launchRun) tracedBatch() int64 {
	group, _ := r.traced()
	return group / r.groupsPerBatch
}

func (r *launchRun) tracedLane() int {
	group, invocation := r.traced()
	return int(group%r.groupsPerBatch)*r.invocations + int(invocation)
}

// setWorkgroupIDs fills the registers of the workgroup id for this batch.
func (w *worker) setWorkgroupIDs(groups int64) {
	r := w.launch
	id := coordinates(w.batch*r.groupsPerBatch, r.Grid)
	for group := range int(groups) {
		for axis, reg := range w.ids {
			if reg != noReg {
				fill(w.reg(reg).bits, w.all[group*r.invocations:][:r.invocations], uint64(id[axis]))
			}
		}
		for axis := range id {
			if id[axis]++; id[axis] < r.Grid[axis] {
				break
			}
			id[axis] = 0
		}
	}
}

// invocationID returns a register that holds a function of the lane within the workgroup.
func (b *Builder) invocationID(f func(lane int) int) Reg {
	size := b.kernel().invocations
	return b.preset(func(lane int) scalar { return scalar{bits: uint64(f(lane % size))} })
}

// LocalID returns an invocation's id within its workgroup, along an axis.
func (b *Builder) LocalID(axis int) Reg {
	block := b.kernel().Block
	if block[axis] == 1 {
		return b.Constant(0)
	}
	return b.invocationID(func(lane int) int { return coordinates(int64(b.launch.invocationIn(lane)), block)[axis] })
}

// LocalIndex returns an invocation's linear id within its workgroup.
func (b *Builder) LocalIndex() Reg { return b.invocationID(b.kernel().invocationIn) }

// WorkgroupID returns the id of the workgroup along an axis.
func (b *Builder) WorkgroupID(axis int) Reg {
	if b.kernel().Grid[axis] == 1 {
		return b.Constant(0)
	}
	if b.ids[axis] == noReg {
		b.ids[axis] = b.fresh()
	}
	return b.ids[axis]
}

// SubgroupSize returns the lanes of a subgroup (a warp or a wavefront).
func (b *Builder) SubgroupSize() int { return b.kernel().subgroup }

// LaneID returns an invocation's position within its subgroup.
func (b *Builder) LaneID() Reg {
	size := b.SubgroupSize()
	return b.invocationID(func(lane int) int { return lane % size })
}

// SubgroupID returns the position of an invocation's subgroup within the workgroup.
func (b *Builder) SubgroupID() Reg {
	size := b.SubgroupSize()
	return b.invocationID(func(lane int) int { return lane / size })
}
