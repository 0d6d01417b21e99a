package schedule

import (
	"math"
	"slices"
)

// contraction is for a reduction in which two reads each stay the same along dims where the other moves, as a matmul's do.
func (n *nest) contraction(device Device) *plan {
	const fewestPoints, fewestSteps = 512, 8
	streams, stageable := n.stagedStreams()
	order := n.storeOrder()
	if len(order) < 2 || !stageable || len(n.trails) > 0 || n.size(setOf(n.reduced...)) < fewestSteps {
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

// registerTiles are the results that an invocation may hold, across and down.
var registerTiles = [][2]int64{{8, 16}, {8, 8}, {4, 8}, {8, 4}, {4, 4}, {2, 4}, {4, 2}, {2, 2}, {1, 4}, {4, 1}, {1, 2}, {2, 1}, {1, 1}}

// contractionCost estimates the time that a step takes on the busiest core, in instructions.
func (p *plan) contractionCost() float64 {
	const stageRead, stageFill, enough = 2, 12, 256
	x, y := &p.axes[across], &p.axes[down]
	block := x.invocations * y.invocations
	own := float64(x.each*y.each*p.stagedWork()+stageRead*(x.each+y.each+1)) + stageFill*float64(x.tile()+y.tile())/float64(block)
	// With too few invocations, a core waits as long as it would have worked.
	return own * float64(max(block*ceilDiv(p.workgroups(), cores), enough))
}

// contract stages the reads in the deepest slices that fit, and reports whether any do.
func (p *plan) contract(streams []*read) bool {
	const fetched, shallowest, deepest, lanesAcross = 16, 4, 32, 8
	// A step of one instruction needs the largest tile to make up for its reads. Any other gains more from further workgroups.
	registers := int64(64)
	if p.stagedWork() == 1 && p.axes[across].invocations*p.axes[down].invocations <= fullBlock/2 {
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
	steps := min(floorPower(fetched*p.block/(x.tile()+y.tile())), floorPower(maxSlice/(x.each*y.each*p.stagedWork())), ceilPower(k.size), deepest)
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
