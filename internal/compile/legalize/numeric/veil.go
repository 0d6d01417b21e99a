package numeric

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// veil hides values from a driver's optimizer. It rests on one fact that only the
// launch can show: that there is at least one workgroup.
type veil struct {
	// prologue builds what a kernel needs only once.
	prologue  *core.Builder
	launched  *core.Value
	constants map[*core.Value]*core.Value
	written   map[*core.Memory]bool
}

func newVeil(k *core.Kernel) *veil {
	w := &veil{prologue: core.NewBuilder(k), constants: map[*core.Value]*core.Value{}, written: map[*core.Memory]bool{}}
	w.prologue.Block = &core.Block{}
	k.Body.Walk(func(op *core.Op) { w.written[op.Mem] = w.written[op.Mem] || op.Code != core.Load })
	return w
}

// finish puts the prologue at the start of the kernel.
func (w *veil) finish() {
	body := w.prologue.Kernel.Body
	body.Ops = slices.Concat(w.prologue.Block.Ops, body.Ops)
}

// isInput reports whether v comes from outside the kernel, and so needs no hiding.
func (w *veil) isInput(v *core.Value) bool {
	load := v.From(core.Load)
	return v.From(core.ReadParam) != nil || load != nil && !w.written[load.Mem] && load.Mem.Space != core.Constant
}

// hide returns v in a form that a driver cannot trace to v.
func (w *veil) hide(b *core.Builder, v *core.Value) *core.Value {
	if v.IsConst() {
		return w.constant(v)
	}
	zero := w.constant(b.Kernel.Const(v.Type, 0))
	if v.Type.IsFloat() {
		return b.Select(w.isLaunched(), v, zero)
	}
	return b.Binary(core.Or, v, zero) // with xor, hiding twice would cancel out
}

func (w *veil) isLaunched() *core.Value {
	if w.launched == nil {
		w.launched = w.prologue.BinaryInt(core.Ne, w.prologue.ID(core.GroupCount, 2), 0)
	}
	return w.launched
}

// constant hides a constant. It makes floats of words, since selections of float constants are among the faults.
func (w *veil) constant(c *core.Value) *core.Value {
	v, b, t := w.constants[c], w.prologue, c.Type
	if v != nil {
		return v
	}
	word := func(bits uint64) *core.Value { return w.constant(b.Kernel.Const(core.I32, bits)) }
	switch bits, _ := c.Const(); {
	case t == core.F16:
		v = b.Split(word(bits), t)[0]
	case t == core.F32:
		v = b.Bitcast(word(bits), t)
	case t == core.F64:
		v = b.Emit(core.Join, t, word(bits), word(bits>>32))
	case bits != 0:
		v = b.Binary(core.Xor, w.constant(b.Int(t, 0)), c)
	default:
		// A constant in place of the product would leave a driver two cases to reason about.
		const scramble = 0x1e3779b97f4a7c15
		v = b.Select(w.isLaunched(), c, b.BinaryInt(core.Mul, b.Resize(b.ID(core.GroupCount, 0), t, false), scramble))
	}
	w.constants[c] = v
	return v
}
