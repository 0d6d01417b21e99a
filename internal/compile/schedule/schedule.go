// Package schedule rewrites a naive kernel, in which an invocation makes one result with a plain loop nest,
// into one that suits a GPU: with accumulators in registers, tiles of results, reads staged through
// workgroup memory, and reductions split where their ops allow it.
//
// It works in three steps. The analysis finds the kernel's points and proves them independent (nest.go),
// a plan is chosen from the strides of the accesses (choose.go), and one emitter writes any plan (emit.go).
// Each result goes through the same ops in the same order as before, unless its reduction is split.
package schedule

import (
	"math"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// Device is what a schedule may use.
type Device struct {
	// Block bounds the invocations in a workgroup, SharedBytes its memory, and Workgroups those of the launch.
	Block, SharedBytes, Workgroups int64
	// Subgroup is how many invocations can shuffle; 1 if none can.
	Subgroup int64
	// Cooperates says that invocations gain by sharing reads and reductions.
	Cooperates bool
}

// Apply schedules a kernel whose grid is known, if it can and that pays. It returns a description
// of the schedule, or else "". Param gives the values of those parameters that are known.
func Apply(k *core.Kernel, device Device, param func(*core.Param) (int64, bool)) string {
	written := float64(k.Grid[0]) * float64(k.Grid[1]) * float64(k.Grid[2]) * float64(k.Invocations())
	if written < 1 || written > math.MaxInt32 {
		return ""
	}
	n := analyze(k, param)
	if n == nil {
		return ""
	}
	device.Block = floorPower(device.Block)
	p := n.choose(device)
	if p == nil {
		return ""
	}
	// A host divides the invocations as written by PerGroup, and so may start a few workgroups too many.
	workgroups := p.workgroups()
	k.Body, k.Block, k.PerGroup = nil, [3]int{int(p.block), 1, 1}, int(max(int64(written)/workgroups, 1))
	b := core.NewBuilder(k)
	b.If(b.BinaryInt(core.ULt, b.ID(core.GroupID, 0), workgroups), func() []*core.Value {
		p.emit(b)
		return nil
	}, nil)
	k.Grid = [3]int64{max(ceilDiv(int64(written), int64(k.PerGroup)), workgroups), 1, 1}
	return p.String()
}
