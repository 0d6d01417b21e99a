package schedule

import "slices"

// The strides of the accesses choose the schedule:
//
//   - Two reads, each reused along another axis: tiles of results in registers; both reads go through workgroup memory.
//   - A reduction along rows, or with few results: split over invocations if it has reassoc, or if its order cannot show.
//     Otherwise a workgroup fetches for those that reduce, in order.
//   - A read across the stores' direction: transposed in workgroup memory.
//   - Any other: neighbours store to adjacent elements.
//
// A driver that runs on the processor gets only the last.

// The shape of a large GPU, which no API tells. A smaller one loses little by it.
const (
	cores = 128
	warp  = 32
	// busy is how many invocations fill the device.
	busy      = cores * 2048
	fullBlock = 256
	// sector is the bytes that memory gives at once. Lanes that are further apart share none.
	sector = 32
	// maxSlice bounds the ops that a slice is unrolled into.
	maxSlice = 2400
)

// choose returns the plan that suits the nest's accesses, or nil if none gains anything.
func (n *nest) choose(device Device) *plan {
	candidates := []func(Device) *plan{n.transposed, n.flattened}
	if len(n.accumulators) > 0 {
		candidates = []func(Device) *plan{n.contraction, n.split, n.streamed, n.serial}
	}
	if !device.Cooperates {
		candidates = candidates[len(candidates)-1:]
	}
	for _, candidate := range candidates {
		if p := candidate(device); p != nil && p.fits() {
			return p
		}
	}
	return nil
}

// storeOrder lists the parallel dims so that neighbours store to neighbouring elements.
func (n *nest) storeOrder() []dim { return n.cells[0].index.ordered(n.parallel) }

// storeRun returns how many neighbours along an axis the widest access of a point can take at once.
func (n *nest) storeRun(a *axis) int64 {
	const longest = 8
	bytes := bytesOf(elemOf(n.cells[0].access))
	for _, r := range n.reads {
		if len(a.dims) > 0 && r.dims.has(a.dims[0]) {
			bytes = max(bytes, r.bytes())
		}
	}
	return min(widestRun(n.cells[0].index, bytes, a), longest)
}

// direct is the plan that stages nothing, and gives each invocation a run of neighbours in some order.
func (n *nest) direct(device Device, order []dim, run int64) *plan {
	p := n.newPlan(device, order, nil)
	x := &p.axes[across]
	// Where there are few points, small workgroups reach more cores.
	block := min(clamp(floorPower(x.size/run/cores), 2*warp, fullBlock), ceilPower(ceilDiv(x.size, run)), device.Block)
	x.deal(block, run, run)
	p.number(across)
	return p
}

// flattened is for a nest with no reduction whose launch hides which points are neighbours: they are
// the iterations of a loop, or come from a division, or from sizes that the kernel is given.
func (n *nest) flattened(device Device) *plan {
	divides := slices.ContainsFunc(n.changes, func(c change) bool { return !c.merge })
	irregular := slices.ContainsFunc(n.reads, func(r *read) bool { return !r.regular })
	if len(n.loops) == 0 && (irregular || !divides && !n.usesParams) {
		return nil
	}
	order := n.storeOrder()
	x := n.axisOf(order...)
	run := n.storeRun(&x)
	if len(n.loops) == 0 && run == 1 {
		return nil
	}
	return n.direct(device, order, min(run, floorPower(x.size/(cores*fullBlock))))
}

const maxStages = 4
