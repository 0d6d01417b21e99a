package opt

import "github.com/vkrun/vkrun/internal/compile/core"

// SinkAddends moves the constant that ends a sum of products to the first product, which then
// is a multiply-add like the others. Simplify moves constants the other way, for the sake of
// indices, so this pass follows it and leaves those alone.
func SinkAddends(k *core.Kernel) {
	uses, isIndex := core.CountUses(k), make([]bool, k.NumValues())
	k.Body.Walk(func(op *core.Op) {
		if op.Mem != nil {
			isIndex[op.Args[0].ID] = true
		}
	})
	// starts has, for a sum that only one op uses, the addition of two products that begins it.
	starts, addends, dropped := map[*core.Value]*core.Op{}, map[*core.Op]*core.Value{}, map[*core.Op]bool{}
	k.Body.Walk(func(op *core.Op) {
		if op.Code != core.Add || op.Result().Type != core.I64 {
			return
		}
		x, y := op.Args[0], op.Args[1]
		switch {
		case y.IsConst() && starts[x] != nil && !isIndex[op.Result().ID]:
			addends[starts[x]], dropped[op] = y, true
		case uses.Of(op.Result()) != 1 || y.From(core.Mul) == nil:
		case x.From(core.Mul) != nil:
			starts[op.Result()] = op
		default:
			starts[op.Result()] = starts[x]
		}
	})
	if len(addends) == 0 {
		return
	}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if addend := addends[op]; addend != nil {
			op.Args[0] = b.Binary(core.Add, op.Args[0], addend)
		}
		return op.Args[:min(len(op.Args), 1)], dropped[op]
	})
}
