package numeric

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// DefineUnselected keeps poison from the ops whose expansions branch. A source may compute on poison
// and then select another value. So a shift or a conversion that reaches an arm of a select
// through such an op has its argument brought into range.
func DefineUnselected(k *core.Kernel) {
	var ops []*core.Op
	k.Body.Walk(func(op *core.Op) { ops = append(ops, op) })
	selected, branchedOn := make([]bool, k.NumValues()), make([]bool, k.NumValues())
	var facts *core.Facts
	risky := map[*core.Op]bool{}
	for _, op := range slices.Backward(ops) {
		if !op.Code.IsPure() {
			continue
		}
		isSelected := slices.ContainsFunc(op.Results, func(v *core.Value) bool { return selected[v.ID] })
		isBranchedOn := slices.ContainsFunc(op.Results, func(v *core.Value) bool { return branchedOn[v.ID] })
		for i, arg := range op.Args {
			selected[arg.ID] = selected[arg.ID] || isSelected || op.Code == core.Select && i > 0
			branchedOn[arg.ID] = branchedOn[arg.ID] || isBranchedOn || isSelected && op.MayBranch()
		}
		if isBranchedOn && op.MayBeUnspecified() {
			if facts == nil {
				facts = core.Analyze(k)
			}
			if len(op.Args) == 1 || facts.Max(op.Args[1]) >= uint64(op.Result().Type.Bits) {
				risky[op] = true
			}
		}
	}
	if len(risky) == 0 {
		return
	}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		switch {
		case !risky[op]:
		case len(op.Args) == 2:
			op.Args[1] = b.BinaryInt(core.UMin, op.Args[1], int64(op.Result().Type.Bits)-1)
		default:
			op.Args[0] = convertible(b, op.Args[0], op.Result().Type, op.Code == core.FToS)
		}
		return nil, false
	})
}

// convertible returns a float that fits an integer type, and converts to the same as x if that does.
func convertible(b *core.Builder, x *core.Value, to core.Type, signed bool) *core.Value {
	const largestF16 = 65504
	least, past := 0.0, math.Ldexp(1, int(to.Bits))
	if signed {
		least, past = -past/2, past/2
	}
	if x.Type == core.F16 && past > largestF16 {
		least, past = max(least, -largestF16), math.Inf(1)
	}
	floor := b.Float(x.Type, least)
	fits := b.Binary(core.And, b.FCmp(core.Greater, x, floor), b.FCmp(core.Less, x, b.Float(x.Type, past)))
	return b.Select(fits, x, floor)
}
