package collective

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// shuffle builds a Shuffle or a ShuffleXor of any type within the kernel's subgroup.
func (l *legalizer) shuffle(b *core.Builder, code core.Code, v, operand *core.Value) *core.Value {
	if l.size == 0 {
		return HardwareShuffle(b, code, v, operand)
	}
	operand = b.BinaryInt(core.And, operand, int64(l.size-1))
	mask, isConst := operand.Const()
	near := l.size <= l.hardware || code == core.ShuffleXor && isConst && mask < uint64(l.hardware)
	if near && l.shuffles() {
		if code == core.Shuffle && l.size < l.hardware {
			first := b.BinaryInt(core.And, b.ID(core.LaneID, 0), int64(-l.size))
			operand = b.Binary(core.Or, first, operand)
		}
		return HardwareShuffle(b, code, v, operand)
	}
	self := b.LinearID()
	source := b.Binary(core.Xor, self, operand)
	if code == core.Shuffle {
		source = b.Binary(core.Or, b.BinaryInt(core.And, self, int64(-l.size)), operand)
	}
	return l.exchange(b, v, source)[0]
}

func (l *legalizer) shuffles() bool {
	return l.hardware != 1 && l.target.Has(target.GroupNonUniformShuffle)
}

// HardwareShuffle builds a Shuffle or a ShuffleXor of any type within a subgroup of the hardware's.
func HardwareShuffle(b *core.Builder, code core.Code, v, operand *core.Value) *core.Value {
	var moved []*core.Value
	for _, word := range toWords(b, v) {
		moved = append(moved, b.Emit(code, word.Type, word, operand))
	}
	return fromWords(b, moved, v.Type)
}

// exchange returns the values that some invocations of the subgroup, named by
// their linear ids, have for v. For one that does not exist it is any value.
// Each invocation has one word of its own, so subgroups need not wait for each other.
func (l *legalizer) exchange(b *core.Builder, v *core.Value, sources ...*core.Value) []*core.Value {
	scratch := l.reserve(core.I32, ceilDiv(l.kernel.Invocations(), l.size)*l.size)
	moved := make([][]*core.Value, len(sources))
	for _, word := range toWords(b, v) {
		b.Store(scratch, b.LinearID(), word)
		barrier(b, core.SubgroupBarrier)
		for i, source := range sources {
			moved[i] = append(moved[i], b.Load(scratch, word.Type, source))
		}
		barrier(b, core.SubgroupBarrier)
	}
	values := make([]*core.Value, len(sources))
	for i, words := range moved {
		values[i] = fromWords(b, words, v.Type)
	}
	return values
}

// toWords puts a value of any type in pieces of 32 bits, which every target can move.
func toWords(b *core.Builder, v *core.Value) []*core.Value {
	switch t := v.Type; {
	case t.Bits == 32:
		return []*core.Value{v}
	case t.Bits < 32:
		return []*core.Value{toBits(b, v, core.I32)}
	case t == core.F64:
		return b.Split(v, core.I32)
	}
	wide := b.Resize(v, core.I64, false)
	return []*core.Value{b.Resize(wide, core.I32, false), b.Resize(b.BinaryInt(core.LShr, wide, 32), core.I32, false)}
}

// fromWords undoes toWords.
func fromWords(b *core.Builder, words []*core.Value, t core.Type) *core.Value {
	switch {
	case t.Bits == 32:
		return words[0]
	case t.Bits < 32:
		return fromBits(b, words[0], t)
	case t == core.F64:
		return b.Emit(core.Join, t, words...)
	}
	high := b.BinaryInt(core.Shl, b.Resize(words[1], core.I64, false), 32)
	return b.Resize(b.Binary(core.Or, b.Resize(words[0], core.I64, false), high), t, false)
}

// toBits returns the bits of a value, zero-extended to an integer type.
func toBits(b *core.Builder, v *core.Value, t core.Type) *core.Value {
	return b.Resize(b.Bitcast(v, core.Int(int(v.Type.Bits))), t, false)
}

// fromBits reads the low bits of an integer as a type.
func fromBits(b *core.Builder, v *core.Value, t core.Type) *core.Value {
	return b.Bitcast(b.Resize(v, core.Int(int(t.Bits)), false), t)
}
