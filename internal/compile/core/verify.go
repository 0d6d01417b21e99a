package core

import (
	"errors"
	"fmt"
	"slices"
)

// Verify checks that each value is defined once and before its uses, and that each
// op has the types that its code asks for. A failure is a bug in a pass.
func (k *Kernel) Verify() error {
	v := verifier{kernel: k, state: make([]scope, k.values), memories: map[*Memory]bool{}}
	for _, m := range k.Memories {
		v.memories[m] = true
	}
	return v.block(k.Body)
}

type scope uint8

const (
	undefined scope = iota
	visible
	closed
)

type verifier struct {
	kernel   *Kernel
	state    []scope
	memories map[*Memory]bool
}

func (v *verifier) define(values []*Value, def *Op) error {
	for _, value := range values {
		if v.state[value.ID] != undefined || value.isConst || value.Def != def {
			return errors.New("a value has two definitions")
		}
		v.state[value.ID] = visible
	}
	return nil
}

func (v *verifier) use(values []*Value) error {
	for i, value := range values {
		if value == nil || !value.isConst && v.state[value.ID] != visible {
			return fmt.Errorf("value %d of a list is not defined where it is used", i)
		}
	}
	return nil
}

func (v *verifier) close(b *Block) {
	for _, arg := range b.Args {
		v.state[arg.ID] = closed
	}
	for _, op := range b.Ops {
		for _, result := range op.Results {
			v.state[result.ID] = closed
		}
	}
}

func (v *verifier) block(b *Block) error {
	if err := v.define(b.Args, nil); err != nil {
		return err
	}
	for _, op := range b.Ops {
		if err := v.op(op); err != nil {
			return fmt.Errorf("%s (from %s): %w", op.Code, op.Origin, err)
		}
	}
	return v.use(b.Yield)
}

func (v *verifier) op(op *Op) error {
	if err := v.use(op.Args); err != nil {
		return err
	}
	for _, inner := range op.Blocks {
		if err := v.block(inner); err != nil {
			return err
		}
		if op.Code != Loop {
			v.close(inner)
		}
	}
	for _, inner := range op.Blocks {
		v.close(inner)
	}
	if (op.Code.Reads() || op.Code.Writes()) != v.memories[op.Mem] {
		return errors.New("its memory is missing, or not the kernel's")
	}
	if args, results := Types(op.Args), Types(op.Results); !v.wellTyped(op, args, results) {
		return fmt.Errorf("wrong types %v -> %v", args, results)
	}
	return v.define(op.Results, op)
}

// all reports whether there are n types, each of them t.
func all(types []Type, n int, t Type) bool {
	return len(types) == n && !slices.ContainsFunc(types, func(other Type) bool { return other != t })
}

func first(types []Type) Type {
	if len(types) == 0 {
		return Type{}
	}
	return types[0]
}

func (v *verifier) wellTyped(op *Op, args, results []Type) bool {
	arg, result := first(args), first(results)
	one := len(results) == 1
	switch codes[op.Code].shape {
	case intUnary:
		return one && result.IsInt() && all(args, 1, result)
	case intBinary:
		return one && result.IsInt() && all(args, 2, result)
	case intCompare:
		return one && result == Bool && arg.IsInt() && all(args, 2, arg)
	case floatUnary:
		return one && result.IsFloat() && all(args, 1, result)
	case floatBinary:
		return one && result.IsFloat() && all(args, 2, result)
	case floatTernary:
		return one && result.IsFloat() && all(args, 3, result)
	case conversion:
		return one && len(args) == 1 && converts(op.Code, arg, result)
	case id:
		return one && result == I32 && len(args) == 0
	}
	if op.Mem != nil {
		return (arg == I32 || arg == I64) && accesses(op.Code, args[1:], results)
	}
	switch op.Code {
	case FPowI:
		return one && len(args) == 2 && result.IsFloat() && arg == result && args[1].IsInt()
	case FCmp:
		return one && result == Bool && arg.IsFloat() && all(args, 2, arg)
	case Split:
		return len(args) == 1 && parts(results, arg)
	case Join:
		return one && parts(args, result)
	case Select:
		return one && arg == Bool && all(args[1:], 2, result)
	case ReadParam:
		return one && int(op.Imm) < len(v.kernel.Params)
	case Barrier, SubgroupBarrier:
		return len(args)+len(results) == 0
	case Shuffle, ShuffleXor:
		return one && arg == result && all(args[1:], 1, I32)
	case SubgroupReduce:
		return one && arg == result && all(args[1:], 2, I32)
	case WorkgroupReduce:
		return one && all(args, 1, result) && (op.Combine == Invalid) == (len(op.Blocks) == 1)
	case MatrixMulAdd:
		return one && len(args) == 3 && arg.Use == UseA && args[1].Use == UseB && args[2] == result
	case MatrixSplat:
		return one && result.IsMatrix() && all(args, 1, result.Elem())
	case MatrixMap:
		return one && result.IsMatrix() && len(op.Blocks) == 1 && len(op.Blocks[0].Args) == len(args) &&
			all(Types(op.Blocks[0].Yield), 1, result.Elem())
	case MatrixExtract:
		return one && slices.Equal(args, []Type{arg, I32}) && result == arg.Elem()
	case MatrixInsert:
		return one && slices.Equal(args, []Type{result, I32, result.Elem()})
	case If:
		return all(args, 1, Bool) && len(op.Blocks) == 2 &&
			slices.Equal(Types(op.Blocks[0].Yield), results) && slices.Equal(Types(op.Blocks[1].Yield), results)
	case Loop:
		return len(op.Blocks) == 2 && slices.Equal(Types(op.Blocks[0].Args), args) &&
			slices.Equal(Types(op.Blocks[0].Yield), append([]Type{Bool}, results...)) &&
			slices.Equal(Types(op.Blocks[1].Yield), args)
	case ExitIf:
		return all(args, 1, Bool) && len(results) == 0
	}
	return false
}

func converts(code Code, from, to Type) bool {
	switch code {
	case Trunc:
		return from.IsInt() && to.IsInt() && to.Bits < from.Bits
	case ZExt, SExt:
		return from.IsInt() && to.IsInt() && to.Bits > from.Bits
	case FConvert:
		return from.IsFloat() && to.IsFloat() && from != to
	case FToS, FToU:
		return from.IsFloat() && to.IsInt()
	case SToF, UToF:
		return from.IsInt() && to.IsFloat()
	}
	return from != to && from.Bits == to.Bits
}

// parts reports whether several equal types make up the whole.
func parts(types []Type, whole Type) bool {
	n := len(types)
	return n > 1 && all(types, n, types[0]) && n*int(types[0].Bits) == int(whole.Bits)
}

// accesses checks a memory op, given its arguments after the index.
func accesses(code Code, args, results []Type) bool {
	result := first(results)
	switch code {
	case Load:
		return len(args) == 0 && storable(results)
	case Store:
		return len(results) == 0 && storable(args)
	case AtomicLoad:
		return len(results) == 1 && len(args) == 0
	case Atomic:
		return len(results) == 1 && all(args, 1, result)
	case CompareSwap:
		return len(results) == 1 && result.IsInt() && all(args, 2, result)
	case MatrixLoad:
		return len(results) == 1 && result.IsMatrix() && len(args) == 1 && args[0].IsInt()
	}
	return len(results) == 0 && len(args) == 2 && args[0].IsInt() && args[1].IsMatrix()
}

// MaxAccessBits is the width of the widest load or store.
const MaxAccessBits = 128

func storable(types []Type) bool {
	n, t := len(types), first(types)
	width := n * int(t.Bits)
	return t.Bits > 1 && !t.IsMatrix() && all(types, n, t) && width&(width-1) == 0 && width <= MaxAccessBits
}
