// Package opt makes core IR faster without changing what it computes.
//
// Drivers optimize too, so these passes keep to what a driver cannot do or cannot
// be relied on for: they expose constant indices, so that arrays become registers,
// and prove alignment, so that adjacent accesses become wide ones.
package opt

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// size counts the ops of a block and of the blocks inside it. Bounds checks do not
// count, so that a plain build unrolls the loops that an ordinary one does.
func size(b *core.Block) int {
	n := 0
	b.Walk(func(op *core.Op) {
		if op.Origin != core.BoundsCheck {
			n++
		}
	})
	return n
}

// emulationSize estimates the ops by which emulating f64 will grow a block, for the passes that copy code.
func emulationSize(k *core.Kernel, b *core.Block) int {
	const arithmetic, function = 150, 3000
	if !k.SoftFloat64 {
		return 0
	}
	n := 0
	b.Walk(func(op *core.Op) {
		if len(op.Results) == 0 || op.Result().Type != core.F64 {
			return
		}
		switch code := op.Code; {
		case core.Pow <= code && code <= core.FPowI, core.Cbrt <= code && code <= core.Erfc:
			n += function
		case core.FAdd <= code && code <= core.FRem, code == core.Fma, code == core.Sqrt, code == core.Rsqrt, op.Combine != core.Invalid:
			n += arithmetic
		}
	})
	return n
}

// readOnly returns the memories that no invocation writes.
func readOnly(k *core.Kernel) map[*core.Memory]bool {
	written := core.Written(k)
	aliasWritten := slices.ContainsFunc(k.Memories, func(m *core.Memory) bool { return m.Aliased && written[m] })
	result := map[*core.Memory]bool{}
	for _, m := range k.Memories {
		result[m] = !written[m] && (!m.Aliased || !aliasWritten)
	}
	return result
}

// splitOffset takes an integer apart into base + offset. The base of a constant is nil.
func splitOffset(v *core.Value) (base *core.Value, offset uint64) {
	if bits, ok := v.Const(); ok {
		return nil, bits
	}
	if add := v.From(core.Add); add != nil {
		if bits, ok := add.Args[1].Const(); ok {
			return add.Args[0], bits
		}
	}
	return v, 0
}

// keep returns the items whose position is marked, reusing the list's storage.
func keep[T any](items []T, marked []bool) []T {
	kept := items[:0]
	for i, item := range items {
		if marked[i] {
			kept = append(kept, item)
		}
	}
	return kept
}
