package opt

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// maxByteLoop bounds the ops of a loop that UnrollByteLoops copies.
const maxByteLoop = 48

// UnrollByteLoops partly unrolls the innermost loops that load aligned bytes one by one, so
// that Widen can load words. The original loop runs the iterations that are left over.
// It stops short of giving the kernel more than so many accesses to buffers.
func UnrollByteLoops(k *core.Kernel, maxAccesses int) {
	room := maxAccesses - bufferAccesses(k.Body)
	u, changed := unroller{facts: core.Analyze(k)}, false
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if op.Code != core.Loop || len(op.Blocks[0].Ops) != 1 || len(op.Blocks[1].Ops) > maxByteLoop {
			return nil, false
		}
		if slices.ContainsFunc(op.Blocks[1].Ops, func(op *core.Op) bool { return !op.Code.IsPure() && op.Code != core.Load && op.Code != core.Store }) {
			return nil, false
		}
		for _, c := range op.Counters() {
			factor := u.byteFactor(op, c)
			if added := factor * bufferAccesses(op.Blocks[1]); factor > 1 && added <= room {
				changed, room = true, room-added
				return u.unrollBy(b, op, c, factor)
			}
		}
		return nil, false
	})
	if changed {
		Simplify(k)
		DeadCode(k)
	}
}

// byteFactor returns how many iterations of a counted loop load one aligned run of bytes, or 1 if that is less than a word.
func (u *unroller) byteFactor(loop *core.Op, c core.Counter) int {
	carried, body := loop.Blocks[0].Args, loop.Blocks[1]
	inside := func(v *core.Value) bool { return slices.Contains(carried, v) || slices.Contains(body.Ops, v.Def) }
	if c.End == nil || inside(c.End) || !c.Step.Is(1) || c.Value.Type.Bits < 32 {
		return 1
	}
	// zeros returns the alignment of an index in the first iteration, if it is the counter plus invariants.
	var zeros func(index *core.Value) int
	zeros = func(index *core.Value) int {
		if index == c.Value {
			return u.facts.Zeros(c.Start)
		}
		if add := index.From(core.Add); add != nil && inside(index) {
			for i, arg := range add.Args {
				if !inside(arg) {
					return min(u.facts.Zeros(arg), zeros(add.Args[1-i]))
				}
			}
		}
		return 0
	}
	factor := 1
	for _, op := range body.Ops {
		if at, _ := locate(op); op.Code == core.Load && at.elem.Bits == 8 {
			const wordZeros, accessZeros = 2, 4 // 4 bytes, and the 16 of the widest access
			if n := zeros(op.Args[0]); n >= wordZeros {
				factor = max(factor, 1<<min(n, accessZeros))
			}
		}
	}
	return factor
}

// unrollBy adds a loop that does a power of two of iterations at a time, and has the original go on from there.
func (u *unroller) unrollBy(b *core.Builder, loop *core.Op, c core.Counter, factor int) ([]*core.Value, bool) {
	test, body := loop.Blocks[0], loop.Blocks[1]
	greater := core.UMax
	if c.Compare == core.SLt {
		greater = core.SMax
	}
	trips := b.Binary(core.Sub, b.Binary(greater, c.End, c.Start), c.Start)
	end := b.Binary(core.Add, c.Start, b.BinaryInt(core.And, trips, int64(-factor)))
	counter := slices.Index(test.Args, c.Value)
	loop.Args = slices.Clone(b.Loop(loop.Args, func(carried []*core.Value) (*core.Value, []*core.Value) {
		return b.Binary(c.Compare, carried[counter], end), carried
	}, func(carried []*core.Value) []*core.Value {
		for range factor {
			b.Inline(test, carried, &u.copies)
			carried = b.Inline(body, nil, &u.copies)
		}
		return carried
	}))
	if end == c.End {
		return b.Inline(test, loop.Args, &u.copies)[1:], true
	}
	return nil, false
}
