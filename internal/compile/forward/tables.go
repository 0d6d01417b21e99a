package forward

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// tables evaluates integers in each of some cases, such as the invocations of a workgroup.
type tables struct {
	cases int
	// leaf gives the values that tell the cases apart.
	leaf  func(v *core.Value, i int) (bits uint64, ok bool)
	known map[*core.Value][]uint64
}

// byInvocation evaluates what depends on nothing but an invocation's place in its workgroup.
func byInvocation(k *core.Kernel) *tables {
	return &tables{k.Invocations(), func(v *core.Value, id int) (uint64, bool) {
		if op := v.From(core.LocalID); op != nil {
			return uint64(id / [3]int{1, k.Block[0], k.Block[0] * k.Block[1]}[op.Imm] % k.Block[op.Imm]), true
		}
		if v.From(core.LaneID) != nil {
			return uint64(id % k.SubgroupSize), true
		}
		return uint64(id / k.SubgroupSize), v.From(core.SubgroupID) != nil
	}, map[*core.Value][]uint64{}}
}

// byIteration evaluates what depends on nothing but a loop's counter. It returns nil unless that has constant bounds.
func byIteration(loop *core.Op) *tables {
	const maxTrips, maxBound = 1 << 12, 1 << 30
	for _, c := range loop.Counters() {
		if c.End == nil || c.Value.Type.Bits < 32 {
			continue
		}
		start, okStart := c.Start.Const()
		step, okStep := c.Step.Const()
		end, okEnd := c.End.Const()
		if okStart && okStep && okEnd && start < end && step > 0 && max(end, step) < maxBound && (end-start)/step < maxTrips {
			leaf := func(v *core.Value, i int) (uint64, bool) { return start + uint64(i)*step, v == c.Value }
			return &tables{int((end - start + step - 1) / step), leaf, map[*core.Value][]uint64{}}
		}
	}
	return nil
}

// of returns a value's bits in each case, or nil.
func (t *tables) of(v *core.Value) []uint64 {
	table, asked := t.known[v]
	if asked {
		return table
	}
	var args [][]uint64
	if op := v.Def; op != nil && op.Code.IsPure() {
		for _, arg := range op.Args {
			args = append(args, t.of(arg))
		}
	}
	if v.Type.IsInt() && !slices.ContainsFunc(args, func(arg []uint64) bool { return arg == nil }) {
		table = make([]uint64, t.cases)
	}
	for i := range table {
		bits, ok := t.evaluate(v, args, i)
		if !ok {
			table = nil
			break
		}
		table[i] = bits & v.Type.Mask()
	}
	t.known[v] = table
	return table
}

func (t *tables) evaluate(v *core.Value, args [][]uint64, i int) (bits uint64, ok bool) {
	switch op := v.Def; {
	case v.IsConst():
		return v.Const()
	case len(args) == 0:
		return t.leaf(v, i)
	case op.Code == core.Trunc, op.Code == core.ZExt:
		return args[0][i], true
	case op.Code == core.SExt:
		return uint64(op.Args[0].Type.Signed(args[0][i])), true
	case op.Code == core.Select:
		return args[2-args[0][i]][i], true
	case len(args) == 2:
		return core.EvalBinary(op.Code, op.Args[0].Type, args[0][i], args[1][i])
	}
	return 0, false
}
