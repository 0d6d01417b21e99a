package collective

import "github.com/vkrun/vkrun/internal/compile/core"

// uniformity is a divergence analysis: it tells which values may differ between the invocations of a workgroup,
// or of a subgroup.
type uniformity struct {
	varying []bool
	// dependents lists, for each value, those that vary if it does.
	dependents [][]*core.Value
}

// analyzeUniformity looks at subgroups of a size, or at the workgroup if that is 0.
func analyzeUniformity(k *core.Kernel, subgroup int) *uniformity {
	u := &uniformity{varying: make([]bool, k.NumValues()), dependents: make([][]*core.Value, k.NumValues())}
	written := map[*core.Memory]bool{}
	k.Body.Walk(func(op *core.Op) {
		if op.Code.Writes() {
			written[op.Mem] = true
		}
	})
	var work []*core.Value
	k.Body.Walk(func(op *core.Op) {
		switch {
		case op.Code == core.If:
			u.flow(op.Args[:1], op.Results)
			u.pair(op.Blocks[0].Yield, op.Results)
			u.pair(op.Blocks[1].Yield, op.Results)
		case op.Code == core.Loop:
			test, body := op.Blocks[0], op.Blocks[1]
			u.pair(op.Args, test.Args)
			u.pair(body.Yield, test.Args)
			u.pair(test.Yield[1:], op.Results)
			u.flow(test.Yield[:1], op.Results)
		case op.Code == core.WorkgroupReduce, subgroup != 0 && isSubgroupUniformID(k, op, subgroup):
		case op.Code == core.LocalID || op.Code == core.LaneID || op.Code == core.SubgroupID:
			work = append(work, op.Results...)
		case op.Code.IsPure(), op.Code == core.Load && !written[op.Mem] && !op.Mem.Aliased:
			u.flow(op.Args, op.Results)
		default:
			work = append(work, op.Results...)
		}
	})
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if !u.varying[v.ID] {
			u.varying[v.ID] = true
			work = append(work, u.dependents[v.ID]...)
		}
	}
	return u
}

// isSubgroupUniformID reports whether op is an id that is uniform in each subgroup.
func isSubgroupUniformID(k *core.Kernel, op *core.Op, size int) bool {
	if k.Block[0]%size != 0 && k.Block[0] != k.Invocations() {
		return op.Code == core.SubgroupID
	}
	switch op.Code {
	case core.LocalID:
		return op.Imm != 0
	case core.LShr:
		shift, _ := op.Args[1].Const()
		return op.Args[0].From(core.LocalID) != nil && shift >= uint64(log2(size))
	}
	return op.Code == core.SubgroupID
}

// flow makes each of to depend on each of from.
func (u *uniformity) flow(from, to []*core.Value) {
	for _, v := range from {
		u.dependents[v.ID] = append(u.dependents[v.ID], to...)
	}
}

// pair makes each of to depend on the value at the same place in from.
func (u *uniformity) pair(from, to []*core.Value) {
	for i := range from {
		u.flow(from[i:i+1], to[i:i+1])
	}
}

// isUniform reports whether all invocations that compute v together agree on it.
func (u *uniformity) isUniform(v *core.Value) bool { return !u.varying[v.ID] }

// UniformInSubgroups returns a test of whether all lanes of a subgroup agree on a value.
// Of the values that are made later, it knows that only of constants.
func UniformInSubgroups(k *core.Kernel) func(*core.Value) bool {
	u := analyzeUniformity(k, k.SubgroupSize)
	return func(v *core.Value) bool { return v.IsConst() || v.ID < len(u.varying) && u.isUniform(v) }
}
