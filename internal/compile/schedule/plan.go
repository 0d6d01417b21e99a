package schedule

import (
	"fmt"
	"slices"
	"strings"
)

// A plan says which invocation computes which points of a nest, and what is staged.
type plan struct {
	*nest
	device Device
	axes   [numAxes]axis
	// digits are the parts of an invocation's id, lowest first. Their product may be less than the block.
	digits []digit
	block  int64
	stages []*stage
	// doubled says that each stage has two halves, which take turns and so save a barrier.
	doubled bool
}

// A digit places an invocation along an axis.
type digit struct {
	axis  int
	count int64
}

func (n *nest) newPlan(device Device, x, y []dim) *plan {
	rest := n.cells[0].index.ordered(n.parallel &^ setOf(x...) &^ setOf(y...))
	return &plan{nest: n, device: device, axes: [numAxes]axis{n.axisOf(x...), n.axisOf(y...), n.axisOf(rest...), n.axisOf(n.reduced...)}}
}

// number gives the invocations their ids, which change fastest along the first of some axes.
func (p *plan) number(axes ...int) {
	p.digits, p.block = nil, 1
	for _, i := range axes {
		p.digits = append(p.digits, digit{i, p.axes[i].invocations})
		p.block *= p.axes[i].invocations
	}
}

func (p *plan) workgroups() int64 {
	return p.axes[across].tiles() * p.axes[down].tiles() * p.axes[batch].tiles()
}

// fits reports whether the device can run the plan.
func (p *plan) fits() bool {
	bytes := int64(0)
	for _, st := range p.stages {
		bytes += p.stageBytes(st)
	}
	for _, a := range p.accumulators {
		bytes += p.partsBytes(a)
	}
	return p.block <= p.device.Block && bytes <= p.device.SharedBytes && p.workgroups() <= p.device.Workgroups
}

// String describes the plan to a user.
func (p *plan) String() string {
	x, y := &p.axes[across], &p.axes[down]
	parts := []string{fmt.Sprintf("tiles of %d", x.tile())}
	if len(y.dims) > 0 {
		parts[0] = fmt.Sprintf("tiles of %dx%d", y.tile(), x.tile())
	}
	if len(p.accumulators) > 0 {
		parts = append(parts, fmt.Sprintf("%d in each invocation's registers", x.each*y.each))
	}
	var staged []string
	for _, st := range p.stages {
		if name := "%" + st.op.Mem.Name; !slices.Contains(staged, name) {
			staged = append(staged, name)
		}
	}
	if len(staged) > 0 {
		parts = append(parts, strings.Join(staged, " and ")+" through workgroup memory")
	}
	if ways := p.axes[depth].invocations; ways > 1 {
		parts = append(parts, fmt.Sprintf("each reduction split %d ways", ways))
	}
	return strings.Join(parts, ", ")
}
