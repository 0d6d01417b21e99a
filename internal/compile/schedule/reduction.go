package schedule

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// lanes returns the order of the parallel dims that suits the reduction's largest read, and that read, which
// may be nil. With byRows, no order lets neighbours share sectors: each point has a row of its own.
func (n *nest) lanes() (order []dim, lead *read, byRows bool) {
	order, lead = n.storeOrder(), n.largest(n.streams())
	switch {
	case lead == nil:
		return order, nil, false
	case len(order) == 0:
		return order, lead, true
	}
	// Of reads that are about as large, the one that is hard to serve decides.
	scattered := n.largest(slices.DeleteFunc(n.streams(), func(r *read) bool { return !r.scattered(order[0]) }))
	if scattered == nil || 2*n.footprint(scattered) < n.footprint(lead) {
		return order, lead, false
	}
	lead = scattered
	if own := lead.index.ordered(n.parallel); !lead.scattered(own[0]) {
		return own, lead, false
	}
	return order, lead, true
}

// split is for a long reduction that may be regrouped, and that goes along rows or has too few points to fill the device.
func (n *nest) split(device Device) *plan {
	const shortest, inFlight = 128, 4
	order, lead, byRows := n.lanes()
	p := n.newPlan(device, order, nil)
	x, k := &p.axes[across], &p.axes[depth]
	if lead == nil || k.size < shortest || !byRows && x.size >= busy || !n.splits() {
		return nil
	}
	// Each invocation has several loads in flight, and takes at least so many.
	loads := min(inFlight, floorPower(maxSlice/16/n.work()))
	if byRows {
		run := widestRun(lead.index, lead.bytes(), k)
		if run == 1 {
			loads *= 2
		}
		ways := min(floorPower(k.size/run/loads), max(ceilPower(busy/x.size), fullBlock), device.Block)
		k.deal(ways, run*loads, run)
		x.deal(clamp(min(fullBlock, device.Block)/ways, 1, ceilPower(x.size)), 1, 1)
		p.number(depth, across)
		return p
	}
	run := min(widestRun(lead.index, lead.bytes(), x), 4)
	// A row of the tile is as narrow as keeps the cores busy, down to a sector.
	width := clamp(floorPower(x.size/cores), sector/lead.bytes(), warp*run)
	columns := min(max(min(width, ceilPower(x.size))/run, 1), device.Block)
	x.deal(columns, run, run)
	for ways := min(floorPower(k.size/loads), ceilPower(busy*run/x.size), device.Block/columns); ways > 1; ways /= 2 {
		k.deal(ways, loads, 1)
		if p.number(across, depth); p.fits() {
			return p
		}
	}
	return nil
}

// streamed is for a reduction that keeps its order, and that goes along rows or has too few points to keep
// memory busy. A whole workgroup fetches long slices for what may be only a few of its invocations.
func (n *nest) streamed(device Device) *plan {
	const shortestRow, shortestColumn, deepest = 16, 64, 512
	order, lead, byRows := n.lanes()
	streams, stageable := n.stagedStreams()
	p := n.newPlan(device, order, nil)
	x, k := &p.axes[across], &p.axes[depth]
	switch {
	case lead == nil || !stageable:
		return nil
	case byRows && (k.size < shortestRow || lead.scattered(n.reduced[0])):
		return nil
	case !byRows && (k.size < shortestColumn || x.size >= busy/4 || n.footprint(lead)/lead.bytes() < x.size*k.size/2):
		return nil
	}
	block := min(fullBlock, device.Block)
	width := max(floorPower(x.size/cores), sector/lead.bytes())
	if byRows { // a subgroup that reduces fewer rows than it has lanes takes as long
		width = max(floorPower(x.size/(4*cores)), min(floorPower(x.size/cores), warp))
	}
	width = min(width, ceilPower(x.size), block)
	x.deal(width, 1, 1)
	p.number(across)
	fetched := int64(16) // elements that each invocation has in flight
	if p.workgroups() < 2*cores {
		fetched *= 2
	}
	for steps := min(fetched*block/width, deepest, ceilPower(k.size), floorPower(maxSlice/n.stagedWork())); steps >= 4; steps /= 2 {
		k.deal(1, steps, steps)
		p.block, p.stages = clamp(width*steps/4, max(width, min(warp, block)), block), nil
		for _, r := range streams {
			if r.index.distance(n.reduced[0]) == 1 {
				p.addStage(r, depth, 4)
			} else {
				p.addStage(r, across, 0)
			}
		}
		if p.fits() {
			return p
		}
	}
	return nil
}

// serial is for any other reduction. Its accumulators are in registers, and its loads several steps ahead.
func (n *nest) serial(device Device) *plan {
	const wholly, partly = 32, 8
	order, lead, _ := n.lanes()
	hasParallelLoop := slices.ContainsFunc(n.loops, func(l *loop) bool { return !l.reduces && n.extents[l.dim] > 1 })
	storesEachStep := slices.ContainsFunc(n.own, func(a placed) bool { return a.depth > 0 && a.op.Code == core.Store })
	if lead == nil && !hasParallelLoop && !storesEachStep {
		return nil
	}
	x := n.axisOf(order...)
	p := n.direct(device, order, min(n.storeRun(&x), floorPower(x.size/busy)))
	k := &p.axes[depth]
	most := max(maxSlice/4/(n.work()+int64(len(n.reads)))/p.axes[across].each, 1)
	// A slice is whole rows of the innermost dims if they are short, and then needs no division to find its steps.
	steps := int64(1)
	for _, extent := range k.extents {
		if steps*extent > min(wholly, most) {
			steps *= floorPower(min(partly, most) / steps)
			break
		}
		steps *= extent
	}
	k.deal(1, steps, steps)
	return p
}
