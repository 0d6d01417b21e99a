package numeric

import (
	"cmp"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/target"
)

// hider makes opaque values: it combines a value with a zero that is computed at run time,
// so that a driver's optimizer can neither fold it nor match a pattern through it.
type hider struct {
	target *target.Target
	on     workaround.Set
	// applied has those of on that have hidden something.
	applied workaround.Set
	// prologue builds the opaque constants, at the start of the kernel.
	prologue  *core.Builder
	constants map[*core.Value]*core.Value
	written   map[*core.Memory]bool
}

func newHider(k *core.Kernel, t *target.Target, on workaround.Set) *hider {
	h := &hider{target: t, on: on, prologue: core.NewBuilder(k), constants: map[*core.Value]*core.Value{}, written: core.Written(k)}
	h.prologue.Block = &core.Block{}
	return h
}

// apply reports whether a workaround is on, for a pattern that it then hides.
func (h *hider) apply(toggle workaround.Toggle) bool {
	h.applied |= h.on & workaround.Of(toggle)
	return h.on.Has(toggle)
}

// finish puts the prologue at the start of the kernel.
func (h *hider) finish() {
	body := h.prologue.Kernel.Body
	body.Ops = slices.Concat(h.prologue.Block.Ops, body.Ops)
}

// isInput reports whether v comes from outside the kernel, and so needs no hiding.
func (h *hider) isInput(v *core.Value) bool {
	load := cmp.Or(v.From(core.Load), v.From(core.MatrixLoad))
	return v.From(core.ReadParam) != nil || load != nil && !h.written[load.Mem] && load.Mem.Space != core.Constant
}

// hide returns v in a form that a driver cannot trace to v. Floats go through words,
// since a driver sees through selections, and gets some of those wrong.
func (h *hider) hide(b *core.Builder, v *core.Value) *core.Value {
	if v.IsConst() {
		return h.constant(v)
	}
	switch t := v.Type; t {
	case core.F16:
		return b.Split(h.hide(b, b.Emit(core.Join, core.I32, v, v)), t)[0]
	case core.F32:
		return b.Bitcast(h.hide(b, b.Bitcast(v, core.I32)), t)
	case core.F64:
		words := b.Split(v, core.I32)
		return b.Emit(core.Join, t, words[0], h.hide(b, words[1]))
	default:
		return b.Binary(core.Or, v, h.zero(t)) // with xor, hiding twice would cancel out
	}
}

// hideOnes is like hide, but also defeats known-bits analysis, which sees the set bits through an or.
func (h *hider) hideOnes(b *core.Builder, v *core.Value) *core.Value {
	return b.Binary(core.Xor, v, h.zero(v.Type))
}

// zero returns the opaque 0 of an integer type.
func (h *hider) zero(t core.Type) *core.Value { return h.constant(h.prologue.Int(t, 0)) }

// isZero reports whether v is an opaque 0.
func (h *hider) isZero(v *core.Value) bool { return v == h.constants[h.prologue.Int(v.Type, 0)] }

// constant hides a constant, once for the whole kernel.
func (h *hider) constant(c *core.Value) *core.Value {
	v, b, t := h.constants[c], h.prologue, c.Type
	if v != nil {
		return v
	}
	word := func(bits uint64) *core.Value { return h.constant(b.Kernel.Const(core.I32, bits)) }
	switch bits, _ := c.Const(); {
	case t == core.F16:
		v = b.Split(word(bits), t)[0]
	case t == core.F32:
		v = b.Bitcast(word(bits), t)
	case t == core.F64:
		v = b.Emit(core.Join, t, word(bits), word(bits>>32))
	case bits != 0:
		v = h.hideOnes(b, c)
	case t == core.I64:
		v = b.Emit(core.Join, t, word(0), word(0))
	case t != core.I32:
		v = b.Resize(word(0), t, false)
	default:
		// If both arms were constants, a driver could fold each and select between the results.
		const scramble = 0x7f4a7c15
		v = b.Select(h.opaqueTrue(), c, b.BinaryInt(core.Mul, b.ID(core.GroupCount, 0), scramble))
	}
	h.constants[c] = v
	return v
}

// opaqueTrue returns a condition that holds in every launch, which a driver does not know.
func (h *hider) opaqueTrue() *core.Value {
	b := h.prologue
	count := b.ID(core.GroupCount, 2)
	if h.target.Flavor == target.OpenCL { // PoCL knows that there is a workgroup
		return b.Binary(core.ULt, b.ID(core.GroupID, 2), count)
	}
	return b.BinaryInt(core.Ne, count, 0)
}
