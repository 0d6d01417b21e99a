package memory

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/lower/scalars"
	"github.com/vkrun/vkrun/internal/mlir"
)

func (l *Lowerer) atomicRMW(op *mlir.Op) {
	operand, m := l.Get(op.Operands[0]), l.Memref(op.Operands[1])
	start, t := l.checkedAddress(m, l.Scalars(op.Operands[2:])), l.ScalarType(m.elem)
	combine := l.Combiner(op.Enum("kind"), t)
	var flags core.Flags
	if op.HasAttr(mlir.Relaxed) {
		flags = core.Relaxed
	}
	l.Set(op, l.writing(m.which, func(memory *core.Memory) scalars.List {
		return scalars.Generate(len(operand), func(i int) *core.Value {
			index := l.BinaryInt(core.Add, start, int64(i))
			if t != scalars.StoredType(t) {
				return l.update(memory, t, index, func(old *core.Value) *core.Value { return l.Combine(combine, 0, old, operand[i]) })
			}
			return l.Append(&core.Op{Code: core.Atomic, Combine: combine, Flags: flags, Mem: memory, Args: scalars.List{index, operand[i]}}, t).Result()
		})
	}))
}

func (l *Lowerer) genericAtomicRMW(op *mlir.Op) {
	m := l.Memref(op.Operands[0])
	if scalars.Width(m.elem) != 1 {
		scalars.Refuse(l.Errorf("a %s cannot be updated atomically", m.elem))
	}
	index := l.checkedAddress(m, l.Scalars(op.Operands[1:]))
	l.Set(op, l.writing(m.which, func(memory *core.Memory) scalars.List {
		return scalars.List{l.update(memory, l.ScalarType(m.elem), index, func(old *core.Value) *core.Value {
			return l.control.Body(op.Regions[0], scalars.List{old})[0][0]
		})}
	}))
}

// update replaces a scalar atomically with a function of it, and returns the old one.
func (l *Lowerer) update(m *core.Memory, t core.Type, index *core.Value, f func(old *core.Value) *core.Value) *core.Value {
	word, bits := core.Int(int(scalars.StoredType(t).Bits)), core.Int(int(t.Bits))
	seen := l.Append(&core.Op{Code: core.AtomicLoad, Mem: m, Args: scalars.List{index}}, word).Result()
	return l.Loop(scalars.List{seen},
		func(expected []*core.Value) (*core.Value, []*core.Value) {
			old := l.Bitcast(l.Resize(expected[0], bits, false), t)
			updated := l.Resize(l.Bitcast(f(old), bits), word, false)
			seen = l.Append(&core.Op{Code: core.CompareSwap, Mem: m, Args: scalars.List{index, expected[0], updated}}, word).Result()
			return l.Binary(core.Ne, seen, expected[0]), scalars.List{old}
		},
		func([]*core.Value) []*core.Value { return scalars.List{seen} })[0]
}
