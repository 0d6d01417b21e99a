package memory

import "github.com/vkrun/vkrun/internal/compile/core"

// An aligned access of 32 to 128 bits is one instruction, in which narrow elements travel as words: vector<8xf16> is
// four. So is one of an 8- or 16-bit element, where the target has that storage capability. Without it, for elements of
// under a byte, and in a buffer that has atomics, a load reads the word and a store is an atomic AND and an atomic OR
// on it, so that stores to its other elements are safe. If the kernel has such a store, the load is atomic too. An i64
// without Int64 is two words.

// An access loads or stores elements of any type as units, the type that the memory is accessed in.
type access struct {
	b     *core.Builder
	mem   *core.Memory
	unit  core.Type
	most  int // units that one instruction moves; fewer are moved one at a time
	parts parts
	// contended says that other invocations may change the rest of a unit by atomics.
	contended bool
}

func (a access) load(index *core.Value, elem core.Type, lanes int) []*core.Value {
	b, width := a.b, int(elem.Bits)*lanes
	if width < int(a.unit.Bits) {
		f := fieldAt(b, index, int(elem.Bits), width, core.Int(int(a.unit.Bits)))
		var unit *core.Value
		if a.contended { // a plain load would race with them
			unit = atomicLoad(b, core.Relaxed, a.mem, f)
		} else {
			unit = b.Bitcast(b.Load(a.mem, a.unit, f.index), f.word)
		}
		return a.parts.low(b, b.Binary(core.LShr, unit, f.shift), elem, lanes)
	}
	var units []*core.Value
	a.each(index, elem, width/int(a.unit.Bits), func(at *core.Value, _, n int) {
		units = append(units, b.LoadWide(a.mem, a.unit, n, at)...)
	})
	return a.parts.regroup(b, units, elem)
}

func (a access) store(index *core.Value, values []*core.Value) {
	b, elem := a.b, values[0].Type
	if width := int(elem.Bits) * len(values); width < int(a.unit.Bits) {
		f := fieldAt(b, index, int(elem.Bits), width, core.Int(int(a.unit.Bits)))
		a.storeField(f, b.Binary(core.Shl, pack(b, values, f.word), f.shift))
		return
	}
	units := a.parts.regroup(b, values, a.unit)
	a.each(index, elem, len(units), func(at *core.Value, first, n int) {
		b.Store(a.mem, at, units[first:first+n]...)
	})
}

// each cuts a run of units, which starts at an index of elements, into instructions.
func (a access) each(index *core.Value, elem core.Type, units int, move func(at *core.Value, first, n int)) {
	start, n := rescale(a.b, index, int(elem.Bits), int(a.unit.Bits)), a.most
	if units < n {
		n = 1
	}
	for first := 0; first < units; first += n {
		move(a.b.BinaryInt(core.Add, start, int64(first)), first, n)
	}
}

// storeField writes bits, which are already shifted into place, and preserves the rest of the word.
func (a access) storeField(f field, bits *core.Value) {
	b := a.b
	keep := b.Not(f.mask(b))
	if a.mem.Space == core.Private {
		old := b.Bitcast(b.Load(a.mem, a.unit, f.index), f.word)
		b.Store(a.mem, f.index, b.Bitcast(b.Binary(core.Or, b.Binary(core.And, old, keep), bits), a.unit))
		return
	}
	// Only the bits that end up 0 are cleared, so that invocations which store the
	// same value never undo each other's work.
	atomic(b, core.Atomic, core.And, core.Relaxed, a.mem, f.index, b.Binary(core.Or, keep, bits))
	atomic(b, core.Atomic, core.Or, core.Relaxed, a.mem, f.index, bits)
}

// A field is some adjacent bits of a word in memory.
type field struct {
	word  core.Type
	index *core.Value // of the word
	shift *core.Value // of the field's lowest bit
	bits  int
}

// fieldAt locates the bits that start at an index of elements.
func fieldAt(b *core.Builder, index *core.Value, elemBits, bits int, word core.Type) field {
	within := b.BinaryInt(core.And, b.Resize(index, core.I32, false), int64(int(word.Bits)/elemBits-1))
	return field{
		word: word, bits: bits,
		index: rescale(b, index, elemBits, int(word.Bits)),
		shift: b.Resize(rescale(b, within, elemBits, 1), word, false),
	}
}

func (f field) mask(b *core.Builder) *core.Value {
	return b.Binary(core.Shl, b.Kernel.Const(f.word, core.Int(f.bits).Mask()), f.shift)
}

func (f field) get(b *core.Builder, word *core.Value, t core.Type) *core.Value {
	return lowest(b, b.Binary(core.LShr, word, f.shift), t)
}

func (f field) place(b *core.Builder, v *core.Value) *core.Value {
	return b.Binary(core.Shl, pack(b, []*core.Value{v}, f.word), f.shift)
}

func (f field) set(b *core.Builder, word, v *core.Value) *core.Value {
	return b.Binary(core.Or, b.Binary(core.And, word, b.Not(f.mask(b))), f.place(b, v))
}
