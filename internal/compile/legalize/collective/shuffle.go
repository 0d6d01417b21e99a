package collective

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// shuffle builds a Shuffle or a ShuffleXor of any type within the kernel's subgroup.
func (l *legalizer) shuffle(b *core.Builder, code core.Code, v, operand *core.Value) *core.Value {
	if l.size == 0 {
		return hardwareShuffle(b, code, v, operand)
	}
	operand = b.BinaryInt(core.And, operand, int64(l.size-1))
	mask, isConst := operand.Const()
	near := l.size <= l.hardware || code == core.ShuffleXor && isConst && mask < uint64(l.hardware)
	if near && l.shuffles() {
		if code == core.Shuffle && l.size < l.hardware {
			first := b.BinaryInt(core.And, b.ID(core.LaneID, 0), int64(-l.size))
			operand = b.Binary(core.Or, first, operand)
		}
		return hardwareShuffle(b, code, v, operand)
	}
	self := l.linearID(b)
	source := b.Binary(core.Xor, self, operand)
	if code == core.Shuffle {
		source = b.Binary(core.Or, b.BinaryInt(core.And, self, int64(-l.size)), operand)
	}
	return byWords(b, v, func(word *core.Value) *core.Value { return l.exchange(b, word, source)[0] })
}

func (l *legalizer) shuffles() bool {
	return l.hardware != 1 && l.target.Has(target.GroupNonUniformShuffle)
}

func hardwareShuffle(b *core.Builder, code core.Code, v, operand *core.Value) *core.Value {
	return byWords(b, v, func(word *core.Value) *core.Value { return b.Emit(code, word.Type, word, operand) })
}

// exchange returns the values that some invocations of the subgroup, named by
// their linear ids, have for v. For one that does not exist it is any value.
func (l *legalizer) exchange(b *core.Builder, v *core.Value, sources ...*core.Value) []*core.Value {
	scratch := l.reserve(v.Type, ceilDiv(l.kernel.Invocations(), l.size)*l.size)
	b.Store(scratch, l.linearID(b), v)
	barrier(b, core.SubgroupBarrier)
	values := make([]*core.Value, len(sources))
	for i, source := range sources {
		values[i] = b.Load(scratch, v.Type, source)
	}
	barrier(b, core.SubgroupBarrier)
	return values
}

// byWords moves a value of any type 32 bits at a time, which every target can.
func byWords(b *core.Builder, v *core.Value, move func(word *core.Value) *core.Value) *core.Value {
	switch t := v.Type; {
	case t.Bits == 32:
		return move(v)
	case t.Bits < 32:
		return fromBits(b, move(toBits(b, v, core.I32)), t)
	case t == core.F64:
		words := b.Split(v, core.I32)
		return b.Emit(core.Join, t, move(words[0]), move(words[1]))
	}
	wide := b.Resize(v, core.I64, false)
	low := move(b.Resize(wide, core.I32, false))
	high := move(b.Resize(b.BinaryInt(core.LShr, wide, 32), core.I32, false))
	wide = b.Binary(core.Or, b.Resize(low, core.I64, false), b.BinaryInt(core.Shl, b.Resize(high, core.I64, false), 32))
	return b.Resize(wide, v.Type, false)
}

// toBits returns the bits of a value, zero-extended to an integer type.
func toBits(b *core.Builder, v *core.Value, t core.Type) *core.Value {
	return b.Resize(b.Bitcast(v, core.Int(int(v.Type.Bits))), t, false)
}

// fromBits reads the low bits of an integer as a type.
func fromBits(b *core.Builder, v *core.Value, t core.Type) *core.Value {
	return b.Bitcast(b.Resize(v, core.Int(int(t.Bits)), false), t)
}
