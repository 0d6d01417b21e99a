package memory

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// Vulkan gives a variable in workgroup or private memory one type, however the kernel views it. That is a vector of up
// to four words if every store has 32 bits or more, and of four narrow elements if some store is narrow. So a tile of
// f16 is fastest when it is written two or more elements at a time. A store that is narrower than any type of the
// target is two atomics on a word, and a memory that has atomics is accessed one element at a time.

// chooseType gives a memory outside the buffers its one type: an array of vectors
// as wide as its widest access, of elements that its narrowest store can write
// whole where the target has such a type.
func (l *legalizer) chooseType(m *core.Memory) {
	ops := l.uses.overlapping(m)
	m.Elem, m.Lanes = l.elemFor(m, ops), 1
	// A store to part of a private element computes with the rest of it, which must not be undefined.
	m.Zeroed = m.Space == core.Private && storesLess(ops, int(m.Elem.Bits))
	// Metal, on which MoltenVK runs, has no atomics on the lanes of a vector.
	if m.Space == core.Workgroup && !slices.ContainsFunc(ops, isAtomic) {
		widest, limit := 0, maxLanes*int(m.Elem.Bits)
		for _, op := range ops {
			widest = max(widest, width(op))
			if isMatrix(op) {
				limit = min(limit, width(op))
			}
		}
		m.Lanes = max(min(widest, limit)/int(m.Elem.Bits), 1)
	}
	step := int64(m.Elem.Bits) / 8 * int64(m.Lanes)
	m.Bytes = max((m.Bytes+step-1)/step, 1) * step
	if m.Init != nil {
		m.Init = append(slices.Clip(m.Init), make([]byte, m.Bytes-int64(len(m.Init)))...)
	}
}

// storesLess reports whether some op stores fewer than so many bits.
func storesLess(ops []*core.Op, bits int) bool {
	return slices.ContainsFunc(ops, func(op *core.Op) bool { return op.Code == core.Store && width(op) < bits })
}

func isAtomic(op *core.Op) bool { return op.Code.IsAtomic() }

func (l *legalizer) elemFor(m *core.Memory, ops []*core.Op) core.Type {
	if len(ops) == 0 {
		return core.I32
	}
	// ExpandAtomics leaves all of a memory's atomics with one type.
	if i := slices.IndexFunc(ops, isAtomic); i >= 0 {
		return elemOf(ops[i])
	}
	elem, widest, narrowestStore := elemOf(ops[0]), 0, wordBits
	same := true
	for _, op := range ops {
		same = same && elemOf(op) == elem
		widest = max(widest, width(op))
		if op.Code.Writes() {
			narrowestStore = min(narrowestStore, width(op))
		}
	}
	fits := widest <= maxLanes*int(elem.Bits)
	if same && l.storable(m, elem) && (fits || narrowestStore == int(elem.Bits)) {
		return elem
	}
	if m.Space == core.Workgroup {
		// Storing part of an element would take two atomics.
		for _, narrow := range []core.Type{core.I16, core.F16, core.I8} {
			if narrowestStore < wordBits && int(narrow.Bits) <= narrowestStore && l.storable(m, narrow) {
				return narrow
			}
		}
	}
	return core.I32
}
