package opt_test

import (
	"fmt"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// machine runs integer kernels one invocation after another.
type machine struct {
	kernel       *core.Kernel
	group, local [3]int64
	values       map[*core.Value]uint64
	memory       map[string]map[uint64]uint64
}

// execute runs a whole launch and returns what it wrote to its buffers.
func execute(k *core.Kernel) map[string]map[uint64]uint64 {
	m := machine{kernel: k, values: map[*core.Value]uint64{}, memory: map[string]map[uint64]uint64{}}
	for n := range k.Grid[0] * k.Grid[1] * k.Grid[2] * int64(k.Invocations()) {
		for axis := range 3 {
			m.local[axis], n = n%int64(k.Block[axis]), n/int64(k.Block[axis])
			m.group[axis], n = n%k.Grid[axis], n/k.Grid[axis]
		}
		m.block(k.Body)
		delete(m.memory, "private")
	}
	return m.memory
}

func (m *machine) get(values []*core.Value) []uint64 {
	words := make([]uint64, len(values))
	for i, v := range values {
		if bits, ok := v.Const(); ok {
			words[i] = bits
		} else {
			words[i] = m.values[v]
		}
	}
	return words
}

func (m *machine) set(values []*core.Value, words []uint64) {
	for i, v := range values {
		m.values[v] = words[i] & v.Type.Mask()
	}
}

func (m *machine) block(b *core.Block) []uint64 {
	for _, op := range b.Ops {
		m.set(op.Results, m.op(op, m.get(op.Args)))
	}
	return m.get(b.Yield)
}

func (m *machine) op(op *core.Op, args []uint64) []uint64 {
	switch op.Code {
	case core.If:
		return m.block(op.Blocks[1-args[0]])
	case core.Loop:
		for {
			m.set(op.Blocks[0].Args, args)
			if results := m.block(op.Blocks[0]); results[0] == 0 {
				return results[1:]
			}
			args = m.block(op.Blocks[1])
		}
	case core.Load, core.Store:
		return m.access(op, args[0], args[1:])
	case core.LocalID:
		return []uint64{uint64(m.local[op.Imm])}
	case core.GroupID:
		return []uint64{uint64(m.group[op.Imm])}
	case core.GroupCount:
		return []uint64{uint64(m.kernel.Grid[op.Imm])}
	case core.Select:
		return []uint64{args[2-args[0]]}
	case core.Trunc, core.ZExt:
		return args
	case core.SExt:
		return []uint64{uint64(op.Args[0].Type.Signed(args[0]))}
	}
	result, ok := core.EvalBinary(op.Code, op.Args[0].Type, args[0], args[1])
	if !ok {
		panic(fmt.Sprint("undefined: ", op.Code, args))
	}
	return []uint64{result}
}

// access reads or writes memory, in which an element that was never written is a hash of its index.
func (m *machine) access(op *core.Op, index uint64, stored []uint64) []uint64 {
	if _, lanes := op.Access(); index%uint64(lanes) != 0 {
		panic(fmt.Sprint("misaligned: ", lanes, " elements at ", index))
	}
	name := op.Mem.Name
	for i, word := range stored {
		if m.memory[name] == nil {
			m.memory[name] = map[uint64]uint64{}
		}
		m.memory[name][index+uint64(i)] = word
	}
	loaded := make([]uint64, len(op.Results))
	for i := range loaded {
		word, ok := m.memory[name][index+uint64(i)]
		if !ok && op.Mem.Space == core.Buffer {
			word = (index + uint64(i)) * 0x9E3779B97F4A7C15 >> 20
		}
		loaded[i] = word
	}
	return loaded
}
