package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// EmulateFloats replaces bf16, and f16 and f64 where the target lacks them, with integers.
// It follows [ExpandMath] and [EmulateFloat64], which leave no arithmetic on those types.
func EmulateFloats(k *core.Kernel, t *target.Target) error {
	e := floatBits{t}
	for _, m := range k.Memories {
		m.Elem = e.held(m.Elem)
	}
	return retype(k, e)
}

// floatBits holds a float as its bits.
type floatBits struct{ target *target.Target }

func (e floatBits) holder(t core.Type) (core.Type, int) {
	if t.IsFloat() && !isSmall(t) && !supports(e.target, t) {
		return core.Int(int(t.Bits)), 1
	}
	return t, 0
}

func (e floatBits) held(t core.Type) core.Type {
	part, _ := e.holder(t)
	return part
}

func (e floatBits) compute(b *core.Builder, op *core.Op, args [][]value) ([]value, bool) {
	results := core.Types(op.Results)
	for i, t := range results {
		results[i] = e.held(t)
	}
	switch op.Code {
	case core.Bitcast:
		return []value{args[0][0].bitcast(results[0])}, true
	case core.Load, core.Store, core.AtomicLoad, core.Atomic, core.Split, core.Join:
		return reissue(b, op, lowParts(args), results...), op.Combine == core.Invalid
	}
	return nil, false
}
