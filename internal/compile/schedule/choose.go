package schedule

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// The strides of the accesses choose the schedule:
//
//   - Two reads, each reused along another axis: tiles of results in registers; both reads go through workgroup memory.
//   - A reduction along rows, or with few results: split over invocations if it is on integers or has reassoc.
//     Otherwise a workgroup fetches for those that reduce, in order.
//   - A read across the stores' direction: transposed in workgroup memory.
//   - Any other: neighbours store to adjacent elements.
//
// A driver that runs on the processor gets only the last. Dynamic sizes count as fixed for a kernel's first four sets
// of them.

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

// stageable reports whether a read's elements can be fetched ahead, by any invocation.
func (r *read) stageable() bool { return r.regular && !r.conditional && r.op.Result().Type.Bits >= 8 }

// scattered reports whether neighbours along a dim read different sectors.
func (r *read) scattered(d dim) bool { return r.regular && abs(r.index.stride[d])*r.bytes() >= sector }

// streams returns the reads of the reduction.
func (n *nest) streams() []*read {
	return slices.DeleteFunc(slices.Clone(n.reads), func(r *read) bool { return r.dims&setOf(n.reduced...) == 0 })
}

// footprint estimates how many elements a regular read touches.
func (n *nest) footprint(r *read) int64 {
	least, most := n.span(r.index)
	return min(most-least+1, n.size(r.dims))
}

// largest returns the regular read that touches the most bytes, or nil.
func (n *nest) largest(reads []*read) (found *read) {
	for _, r := range reads {
		if r.regular && (found == nil || n.footprint(r)*r.bytes() > n.footprint(found)*found.bytes()) {
			found = r
		}
	}
	return found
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

// transposed is for a nest with no reduction that reads along one dim and stores along another.
func (n *nest) transposed(device Device) *plan {
	const fewest = 1 << 12 // points; less than that is one trip to memory in any order
	order := n.storeOrder()
	if n.size(n.parallel) < fewest {
		return nil
	}
	strided := slices.DeleteFunc(slices.Clone(n.reads), func(r *read) bool {
		if !r.stageable() || !r.dims.has(order[0]) {
			return true
		}
		nearest := r.index.ordered(r.dims)[0]
		return nearest == order[0] || r.scattered(nearest) || r.index.distance(nearest) == r.index.distance(order[0])
	})
	lead := n.largest(strided)
	if lead == nil || n.footprint(lead) < fewest {
		return nil
	}
	side := int64(warp)
	if lead.bytes() < 4 {
		side *= 2
	}
	readOrder := lead.index.ordered(lead.dims)
	x := n.leading(order, setOf(readOrder[0]), side)
	y := n.leading(readOrder, setOf(x...), side)
	if n.size(setOf(x...)) >= side { // the other dims can follow on, and then only one tile is ragged
		x = n.cells[0].index.ordered(n.parallel &^ setOf(y...))
	}
	strided = slices.DeleteFunc(strided, func(r *read) bool { return r.index.ordered(r.dims)[0] != y[0] })
	if len(strided) > maxStages {
		return nil
	}
	for area := side * side; area >= warp*warp/4; area /= 2 {
		if p := n.newPlan(device, x, y); p.transpose(strided, side, area) {
			return p
		}
	}
	return nil
}

// leading returns the first of some dims, up to one of stop, or until they have so many points.
func (n *nest) leading(dims []dim, stop dimSet, points int64) []dim {
	for i, d := range dims {
		if stop.has(d) || n.size(setOf(dims[:i]...)) >= points {
			return dims[:i]
		}
	}
	return dims
}

// transpose stages some reads in tiles of an area, square if the axes are long enough, and reports whether that fits.
func (p *plan) transpose(reads []*read, side, area int64) bool {
	x, y := &p.axes[across], &p.axes[down]
	width := min(ceilPower(x.size), area/min(ceilPower(y.size), side))
	height := min(ceilPower(y.size), area/width)
	run := min(p.storeRun(x), width)
	block := clamp(width*height/max(run, 4), 1, min(fullBlock, p.device.Block))
	columns := min(width/run, block)
	rows := min(block/columns, height)
	x.deal(columns, width/columns, run)
	y.deal(rows, height/rows, 1)
	p.number(across, down)
	for _, r := range reads {
		p.addStage(r, down, 1)
	}
	return width*height >= warp*warp/4 && p.fits()
}

// contraction is for a reduction in which two reads each stay the same along dims where the other moves, as a matmul's do.
func (n *nest) contraction(device Device) *plan {
	const fewestPoints, fewestSteps = 512, 8
	streams, order := n.streams(), n.storeOrder()
	if len(order) < 2 || len(streams) > maxStages || n.size(setOf(n.reduced...)) < fewestSteps ||
		slices.ContainsFunc(streams, func(r *read) bool { return !r.stageable() }) {
		return nil
	}
	if points := n.size(n.parallel); points < cores*warp && n.size(setOf(n.reduced...)) > points && n.splits() {
		return nil // tiles would leave most cores idle
	}
	var x, y dimSet
	for _, a := range streams {
		for _, b := range streams {
			onlyA, onlyB := a.dims&^b.dims&n.parallel, b.dims&^a.dims&n.parallel
			spansBoth := func(r *read) bool { return r.dims&onlyA != 0 && r.dims&onlyB != 0 }
			if onlyA.has(order[0]) && onlyB != 0 && n.size(onlyA|onlyB) > n.size(x|y) && !slices.ContainsFunc(streams, spansBoth) {
				x, y = onlyA, onlyB
			}
		}
	}
	if n.size(x|y) < fewestPoints {
		return nil
	}
	var best *plan
	least := math.Inf(1)
	for _, block := range []int64{fullBlock / 2, fullBlock, fullBlock / 4} {
		for columns := int64(1); columns <= block; columns *= 2 {
			for _, each := range registerTiles {
				p := n.newPlan(device, n.cells[0].index.ordered(x), n.cells[0].index.ordered(y))
				p.axes[across].deal(columns, each[0], min(each[0], 4))
				p.axes[down].deal(block/columns, each[1], min(each[1], 4))
				if cost := p.contractionCost(); cost < least && p.contract(streams) {
					best, least = p, cost
				}
			}
		}
	}
	return best
}

const maxStages = 4

// registerTiles are the results that an invocation may hold, across and down.
var registerTiles = [][2]int64{{8, 16}, {8, 8}, {4, 8}, {8, 4}, {4, 4}, {2, 4}, {4, 2}, {2, 2}, {1, 4}, {4, 1}, {1, 2}, {2, 1}, {1, 1}}

// contractionCost estimates the time that a step takes on the busiest core, in instructions.
func (p *plan) contractionCost() float64 {
	const stageRead, stageFill, enough = 2, 12, 256
	x, y := &p.axes[across], &p.axes[down]
	block := x.invocations * y.invocations
	own := float64(x.each*y.each*p.work()+stageRead*(x.each+y.each+1)) + stageFill*float64(x.tile()+y.tile())/float64(block)
	// With too few invocations, a core waits as long as it would have worked.
	return own * float64(max(block*ceilDiv(p.workgroups(), cores), enough))
}

// contract stages the reads in the deepest slices that fit, and reports whether any do.
func (p *plan) contract(streams []*read) bool {
	const fetched, shallowest, deepest, lanesAcross = 16, 4, 32, 8
	// A step of one instruction needs the largest tile to make up for its reads. Any other gains more from further workgroups.
	registers := int64(64)
	if p.work() == 1 && p.axes[across].invocations*p.axes[down].invocations <= fullBlock/2 {
		registers *= 2
	}
	x, y, k := &p.axes[across], &p.axes[down], &p.axes[depth]
	words := int64(0)
	for _, a := range p.accumulators {
		words += x.each * y.each * bytesOf(wordOf(a.current.Type)) / 4
	}
	// A subgroup covers a patch that is near to square, so that it reads few words of either stage.
	low := min(x.invocations, max(lanesAcross, warp/y.invocations))
	p.digits, p.block = []digit{{across, low}, {down, y.invocations}, {across, x.invocations / low}}, x.invocations*y.invocations
	steps := min(floorPower(fetched*p.block/(x.tile()+y.tile())), floorPower(maxSlice/(x.each*y.each*p.work())), ceilPower(k.size), deepest)
	for ; steps >= shallowest && words <= registers; steps /= 2 {
		k.deal(1, steps, steps)
		p.stages, p.doubled = nil, k.tiles() > 1
		for _, r := range streams {
			if r.dims&setOf(x.dims...) != 0 {
				p.addStage(r, across, 4)
			} else {
				p.addStage(r, down, 4)
			}
		}
		if p.fits() {
			return true
		}
	}
	return false
}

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
	if scattered == nil || 2*n.footprint(scattered)*scattered.bytes() < n.footprint(lead)*lead.bytes() {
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
	streams := n.streams()
	p := n.newPlan(device, order, nil)
	x, k := &p.axes[across], &p.axes[depth]
	switch {
	case lead == nil || len(streams) > maxStages || slices.ContainsFunc(streams, func(r *read) bool { return !r.stageable() }):
		return nil
	case byRows && (k.size < shortestRow || lead.scattered(n.reduced[0])):
		return nil
	case !byRows && (k.size < shortestColumn || x.size >= busy/4 || n.footprint(lead) < x.size*k.size/2):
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
	for steps := min(fetched*block/width, deepest, ceilPower(k.size), floorPower(maxSlice/n.work())); steps >= 4; steps /= 2 {
		k.deal(1, steps, steps)
		p.block, p.stages = clamp(width*steps/4, max(width, min(warp, block)), block), nil
		for _, r := range streams {
			if r.regular && r.index.distance(n.reduced[0]) == 1 {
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
