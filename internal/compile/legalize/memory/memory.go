// Package memory rewrites a kernel's memory accesses into those that the target has.
//
// [ExpandAtomics] builds the missing atomics from compare-and-swap. It makes float
// arithmetic, so it runs before math is expanded. [Legalize] runs once floats are
// emulated, and deals with widths and types.
package memory

import (
	"math/bits"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

const (
	wordBits = 32
	maxLanes = 4 // of a vector in SPIR-V for Vulkan
)

// Legalize leaves only accesses that the target can make: of at most four lanes,
// of types that it can store, and outside buffers of the memory's one type.
func Legalize(k *core.Kernel, t *target.Target) error {
	l := legalizer{target: t, uses: usesOf(k), contended: map[*core.Memory]bool{}, parts: parts{}}
	for _, m := range k.Memories {
		if !isBuffer(m) {
			l.chooseType(m)
		}
		l.contended[m] = l.hasAtomics(m)
	}
	k.Rewrite(l.rewrite)
	return nil
}

type legalizer struct {
	target *target.Target
	uses   uses
	// contended holds the memories whose words are changed by atomics. Their narrow elements
	// are reached only by atomics on words, since any plain access would race with a neighbour's.
	contended map[*core.Memory]bool
	parts     parts
}

func (l *legalizer) rewrite(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
	switch op.Code {
	case core.Load, core.Store:
		elem, lanes := op.Access()
		unit, most := l.unit(op.Mem, elem, lanes)
		if unit == elem && (lanes == 1 || lanes == most) {
			return nil, false
		}
		a := access{b: b, mem: op.Mem, unit: unit, most: most, parts: l.parts, contended: l.contended[op.Mem]}
		if op.Code == core.Load {
			return a.load(op.Args[0], elem, lanes), true
		}
		a.store(op.Args[0], op.Args[1:])
		return nil, true
	case core.MatrixLoad, core.MatrixStore:
		l.rescaleMatrix(b, op)
	}
	return nil, false
}

// unit returns the type through which an access goes, and how many of that type
// one instruction moves.
func (l *legalizer) unit(m *core.Memory, elem core.Type, lanes int) (core.Type, int) {
	if !isBuffer(m) {
		return m.Elem, m.Lanes
	}
	width := int(elem.Bits) * lanes
	switch {
	case elem.Bits >= wordBits && l.storable(m, elem):
		return elem, lanes
	case width >= wordBits || l.contended[m]:
	case lanes == 1 && l.storable(m, elem):
		return elem, 1
	case l.storable(m, core.Int(width)):
		return core.Int(width), 1
	}
	return core.I32, max(width/wordBits, 1)
}

// storable reports whether a memory can hold elements of a type as they are.
func (l *legalizer) storable(m *core.Memory, t core.Type) bool {
	has := l.target.Has
	if isBuffer(m) && l.target.Flavor == target.Vulkan && t.Bits < wordBits {
		return t.Bits == 8 && has(target.StorageBuffer8BitAccess) || t.Bits == 16 && has(target.StorageBuffer16BitAccess)
	}
	switch t {
	case core.I8:
		return has(target.Int8)
	case core.I16:
		return has(target.Int16)
	case core.F16:
		return has(target.Float16)
	case core.I64:
		return has(target.Int64)
	}
	return t == core.I32 || t == core.F32 || t == core.F64
}

// hasAtomics reports whether atomics will touch a memory: its own, or those that store part of a word.
func (l *legalizer) hasAtomics(m *core.Memory) bool {
	ops := l.uses.overlapping(m)
	switch {
	case m.Space == core.Private:
		return false
	case slices.ContainsFunc(ops, isAtomic):
		return true
	case !isBuffer(m):
		return storesLess(ops, int(m.Elem.Bits))
	}
	// An access that has to take the whole word meets the narrow stores beside it, even those that the target has.
	return storesLess(ops, wordBits) && slices.ContainsFunc(ops, func(op *core.Op) bool {
		return !isMatrix(op) && width(op) < wordBits && !l.storable(m, core.Int(width(op)))
	})
}

// rescaleMatrix counts a matrix access's index and stride in the memory's own
// steps. A matrix op is left native only where both are aligned to MatrixAlignment.
func (l *legalizer) rescaleMatrix(b *core.Builder, op *core.Op) {
	elem := matrixOf(op).Elem()
	step := wordBits
	if !isBuffer(op.Mem) {
		step = int(op.Mem.Elem.Bits) * op.Mem.Lanes
	} else if l.storable(op.Mem, elem) {
		return
	}
	op.Imm = int64(step)
	for i := range 2 {
		op.Args[i] = rescale(b, op.Args[i], int(elem.Bits), step)
	}
}

func matrixOf(op *core.Op) core.Type {
	if op.Code == core.MatrixLoad {
		return op.Result().Type
	}
	return op.Args[2].Type
}

// MatrixAlignment returns the number of bits that must divide the address and the
// stride of a MatrixLoad or MatrixStore: 16 bytes, or a row if that is shorter.
func MatrixAlignment(t core.Type, flags core.Flags) int {
	run := int(t.Cols)
	if flags.Has(core.ColumnMajor) {
		run = int(t.Rows)
	}
	run *= int(t.Bits)
	return min(run&-run, core.MaxAccessBits)
}

func isMatrix(op *core.Op) bool { return op.Code == core.MatrixLoad || op.Code == core.MatrixStore }

func isBuffer(m *core.Memory) bool { return m.Space == core.Buffer || m.Space == core.Log }

// elemOf returns the scalar type that a memory op names.
func elemOf(op *core.Op) core.Type {
	if isMatrix(op) {
		return matrixOf(op).Elem()
	}
	elem, _ := op.Access()
	return elem
}

// width returns how many adjacent, aligned bits a memory op covers at once.
func width(op *core.Op) int {
	if isMatrix(op) {
		return MatrixAlignment(matrixOf(op), op.Flags)
	}
	elem, lanes := op.Access()
	return int(elem.Bits) * lanes
}

// rescale turns an index of elements of one width into an index of another.
func rescale(b *core.Builder, index *core.Value, fromBits, toBits int) *core.Value {
	shift := int64(bits.TrailingZeros(uint(fromBits)) - bits.TrailingZeros(uint(toBits)))
	if shift < 0 {
		return b.BinaryInt(core.LShr, index, -shift)
	}
	return b.BinaryInt(core.Shl, index, shift)
}

// uses lists the ops that access each memory. Those of all buffers that may
// overlap are under the key nil.
type uses map[*core.Memory][]*core.Op

func usesOf(k *core.Kernel) uses {
	u := uses{}
	k.Body.Walk(func(op *core.Op) {
		if op.Mem != nil {
			key := aliasClass(op.Mem)
			u[key] = append(u[key], op)
		}
	})
	return u
}

func aliasClass(m *core.Memory) *core.Memory {
	if m.Aliased {
		return nil
	}
	return m
}

// overlapping returns the ops that may touch a memory's bytes.
func (u uses) overlapping(m *core.Memory) []*core.Op { return u[aliasClass(m)] }
