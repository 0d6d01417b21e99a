package schedule

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// A read is a load of a buffer that is not written.
type read struct {
	op *core.Op
	// index is the load's if the read is regular, and else an estimate that serves only to choose a plan.
	index   linear
	regular bool
	dims    dimSet
	// ahead is what any invocation can fetch for it ahead of time, or nil: its result, or that of the branch around it.
	ahead *core.Value
}

func (r *read) bytes() int64 { return bytesOf(r.op.Result().Type) }

func bytesOf(t core.Type) int64 { return ceilPower(ceilDiv(int64(t.Bits), 8)) }

func (r *read) stageable() bool { return r.ahead != nil }

// scattered reports whether neighbours along a dim read different sectors.
func (r *read) scattered(d dim) bool { return abs(r.index.stride[d])*r.bytes() >= sector }

// noteRead records a load that is the op outer, or is inside it.
func (n *nest) noteRead(op, outer *core.Op) {
	// Each element that is fetched repeats the work that leads to it.
	const maxFetchWork = 96
	if op.Code != core.Load || op.Mem.Space != core.Buffer || n.written[op.Mem] || slices.ContainsFunc(n.reads, func(r *read) bool { return r.op == op }) {
		return
	}
	r := &read{op: op}
	n.reads = append(n.reads, r)
	r.index, r.regular = n.form(op.Args[0])
	if r.regular = r.regular && n.isLive(r.index); !r.regular {
		r.index = n.estimate(op.Args[0], map[*core.Value]linear{})
	}
	r.dims = n.dependsOn(op.Args[0]) & n.live
	if len(outer.Results) != 1 {
		return
	}
	v := outer.Result()
	if !n.isOwned(v) && v.Type != core.Bool && workOf(n.cone(nil, v, func(*core.Value) bool { return true })) <= maxFetchWork {
		r.ahead, r.dims = v, n.dependsOn(v)&n.live
	}
}

// estimate returns about how far a step along each dim moves an index that is not linear. It
// sees through divisions, remainders and clamps, and takes anything else to stand still.
func (n *nest) estimate(v *core.Value, known map[*core.Value]linear) (f linear) {
	f, ok := n.form(v)
	if ok && n.isLive(f) {
		return f
	}
	if f, ok = known[v]; ok || v.Def == nil || !v.Def.Code.IsPure() || len(v.Def.Args) == 0 {
		return f
	}
	args := v.Def.Args
	of := func(i int) linear { return n.estimate(args[i], known) }
	by, isConstant := n.constant(args[len(args)-1])
	switch v.Def.Code {
	case core.SExt, core.ZExt, core.Trunc, core.URem, core.SRem, core.And:
		f = of(0)
	case core.Add, core.Sub, core.SMin, core.SMax, core.UMin, core.UMax:
		f = of(0).plus(1, of(1))
	case core.Select:
		if f = of(1); f.uses() == 0 {
			f = of(2)
		}
	case core.Mul:
		if isConstant && abs(by) <= maxEstimate {
			f = f.plus(by, of(0))
		}
	case core.UDiv, core.SDiv, core.LShr, core.AShr:
		if isShift := v.Def.Code == core.LShr || v.Def.Code == core.AShr; isShift {
			by = 1 << clamp(by, 0, 31)
		}
		for d, stride := range of(0).stride {
			f.stride[d] = ceilDiv(stride, clamp(by, 1, maxEstimate))
		}
	default:
	}
	for d, stride := range f.stride {
		f.stride[d] = min(abs(stride), maxEstimate)
	}
	f.offset, known[v] = 0, f
	return f
}

// maxEstimate keeps the products of estimates from overflowing.
const maxEstimate = 1 << 24

// streams returns the reads of the reduction.
func (n *nest) streams() []*read {
	return slices.DeleteFunc(slices.Clone(n.reads), func(r *read) bool { return r.dims&setOf(n.reduced...) == 0 })
}

// stagedStreams returns the reads that a step takes from the stages. It is false if some cannot be staged, or there are too many.
func (n *nest) stagedStreams() ([]*read, bool) {
	var staged []*read
	for _, r := range n.streams() {
		switch {
		case !r.stageable():
			return nil, false
		case slices.Contains(n.stagedStep, r.ahead.Def) && !slices.ContainsFunc(staged, func(other *read) bool { return other.ahead == r.ahead }):
			staged = append(staged, r)
		}
	}
	return staged, len(staged) <= maxStages
}

// footprint estimates how many bytes a read touches.
func (n *nest) footprint(r *read) int64 {
	least, most := n.span(r.index)
	return min(most-least+1, n.size(r.dims)) * r.bytes()
}

// largest returns the read that touches the most bytes, or nil.
func (n *nest) largest(reads []*read) (found *read) {
	for _, r := range reads {
		if found == nil || n.footprint(r) > n.footprint(found) {
			found = r
		}
	}
	return found
}
