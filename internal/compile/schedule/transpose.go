package schedule

import "slices"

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
	if lead == nil || n.footprint(lead)/lead.bytes() < fewest {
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
