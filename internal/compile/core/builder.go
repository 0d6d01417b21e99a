package core

import (
	"math"

	"github.com/x448/float16"

	"github.com/vkrun/vkrun/internal/diag"
)

// Builder appends ops to a block, stamping each with Pos and Origin.
type Builder struct {
	Kernel *Kernel
	Block  *Block
	Pos    diag.Pos
	Origin string
}

// NewBuilder returns a builder at the end of the kernel's body, which it makes if there is none.
func NewBuilder(k *Kernel) *Builder {
	if k.Body == nil {
		k.Body = &Block{}
	}
	return &Builder{Kernel: k, Block: k.Body, Pos: k.Pos}
}

// Append adds op, with new results of the given types, and returns it.
func (b *Builder) Append(op *Op, results ...Type) *Op {
	op.Pos, op.Origin = b.Pos, b.Origin
	op.Results = make([]*Value, len(results))
	for i, t := range results {
		op.Results[i] = b.Kernel.NewValue(t)
		op.Results[i].Def = op
	}
	b.Block.Ops = append(b.Block.Ops, op)
	return op
}

// Emit adds an op with one result, just as it is given.
func (b *Builder) Emit(code Code, result Type, args ...*Value) *Value {
	return b.Append(&Op{Code: code, Args: args}, result).Result()
}

// Int returns an integer constant.
func (b *Builder) Int(t Type, n int64) *Value { return b.Kernel.Const(t, uint64(n)) }

// Bool returns true or false.
func (b *Builder) Bool(truth bool) *Value {
	if truth {
		return b.Kernel.Const(Bool, 1)
	}
	return b.Kernel.Const(Bool, 0)
}

// Float returns a float constant. For a 16-bit type, x must be exact in it. For a small
// type that has no infinities, one stands for the number that lies furthest that way.
func (b *Builder) Float(t Type, x float64) *Value {
	if t.Small() != nil {
		return b.smallConstant(t, x)
	}
	switch t {
	case F16:
		return b.Kernel.Const(t, uint64(float16.Fromfloat32(float32(x)).Bits()))
	case BF16:
		return b.Kernel.Const(t, uint64(math.Float32bits(float32(x))>>16))
	case F32:
		return b.Kernel.Const(t, uint64(math.Float32bits(float32(x))))
	}
	return b.Kernel.Const(t, math.Float64bits(x))
}

// Identity returns the neutral element of an associative and commutative op, or nil for any other op.
func (b *Builder) Identity(code Code, t Type) *Value {
	switch code {
	case Add, Or, Xor, UMax:
		return b.Int(t, 0)
	case Mul:
		return b.Int(t, 1)
	case And, UMin:
		return b.Int(t, -1)
	case SMin:
		return b.Kernel.Const(t, t.Mask()>>1)
	case SMax:
		return b.Kernel.Const(t, ^(t.Mask() >> 1))
	case FAdd:
		return b.Float(t, math.Copysign(0, -1))
	case FMul:
		return b.Float(t, 1)
	case Minimum:
		return b.Float(t, math.Inf(1))
	case Maximum:
		return b.Float(t, math.Inf(-1))
	case MinNum, MaxNum:
		if f := t.Small(); f == nil || f.Specials != FiniteOnly {
			return b.Float(t, math.NaN())
		}
		// There is no NaN to ignore.
		if code == MinNum {
			return b.Identity(Minimum, t)
		}
		return b.Identity(Maximum, t)
	}
	return nil
}

// Binary adds a two-argument op, or an integer comparison. It adds nothing when
// integer constants decide the result or one of them is the op's identity.
func (b *Builder) Binary(code Code, x, y *Value) *Value {
	if x.Type.IsInt() {
		if v := b.Kernel.FoldBinary(code, x, y); v != nil {
			return v
		}
	}
	if code.IsIntCompare() {
		return b.Emit(code, Bool, x, y)
	}
	return b.Emit(code, x.Type, x, y)
}

// BinaryInt is Binary with a constant second argument.
func (b *Builder) BinaryInt(code Code, x *Value, n int64) *Value {
	return b.Binary(code, x, b.Int(x.Type, n))
}

// Not negates a Bool, or flips every bit of an integer.
func (b *Builder) Not(x *Value) *Value { return b.BinaryInt(Xor, x, -1) }

// FCmp compares floats by a mask of Less, Equal, Greater and Unordered.
func (b *Builder) FCmp(mask int64, x, y *Value) *Value {
	return b.Append(&Op{Code: FCmp, Imm: mask, Args: []*Value{x, y}}, Bool).Result()
}

// Select chooses between two values.
func (b *Builder) Select(cond, then, otherwise *Value) *Value {
	switch {
	case cond.Is(1) || then == otherwise:
		return then
	case cond.Is(0):
		return otherwise
	}
	return b.Emit(Select, then.Type, cond, then, otherwise)
}

// Resize truncates or extends an integer to a type, which may be its own.
func (b *Builder) Resize(x *Value, to Type, signed bool) *Value {
	bits, isConst := x.Const()
	if x.Type == Index && to.Bits > 32 && !signed && int64(bits) < 0 {
		isConst = false // how many ones it has depends on its width
	}
	switch {
	case x.Type == to:
		return x
	case isConst && signed:
		return b.Int(to, x.Type.Signed(bits))
	case isConst:
		return b.Kernel.Const(to, bits)
	case to.Bits < x.Type.Bits:
		return b.Emit(Trunc, to, x)
	case signed:
		return b.Emit(SExt, to, x)
	}
	return b.Emit(ZExt, to, x)
}

// Bitcast reads a value's bits as a type of the same width, which may be its own.
func (b *Builder) Bitcast(x *Value, to Type) *Value {
	if bits, ok := x.Const(); ok {
		return b.Kernel.Const(to, bits)
	}
	if x.Type == to {
		return x
	}
	return b.Emit(Bitcast, to, x)
}

// Split cuts a value into parts of a narrower type, low first.
func (b *Builder) Split(x *Value, part Type) []*Value {
	return b.Append(&Op{Code: Split, Args: []*Value{x}}, repeat(part, int(x.Type.Bits/part.Bits))...).Results
}

// ID reads one of the ids; axis is 0 for those that have none.
func (b *Builder) ID(code Code, axis int) *Value {
	return b.Append(&Op{Code: code, Imm: int64(axis)}, I32).Result()
}

// Param reads the kernel's parameter with this index.
func (b *Builder) Param(index int) *Value {
	return b.Append(&Op{Code: ReadParam, Imm: int64(index)}, b.Kernel.Params[index].Type).Result()
}

// Load reads one element.
func (b *Builder) Load(m *Memory, t Type, index *Value) *Value { return b.LoadWide(m, t, 1, index)[0] }

// LoadWide reads adjacent elements at an index that is a multiple of their number.
func (b *Builder) LoadWide(m *Memory, t Type, lanes int, index *Value) []*Value {
	return b.Append(&Op{Code: Load, Mem: m, Args: []*Value{index}}, repeat(t, lanes)...).Results
}

// Store writes one element, or adjacent ones at an index that is a multiple of their number.
func (b *Builder) Store(m *Memory, index *Value, values ...*Value) {
	b.Append(&Op{Code: Store, Mem: m, Args: append([]*Value{index}, values...)})
}

// Fill runs build with the builder at the end of block, which yields what build returns.
func (b *Builder) Fill(block *Block, build func() []*Value) *Block {
	outer := b.Block
	b.Block = block
	if build != nil {
		block.Yield = append([]*Value(nil), build()...)
	}
	b.Block = outer
	return block
}

// NewBlock returns an empty block with arguments of the given types.
func (b *Builder) NewBlock(args ...Type) *Block {
	block := &Block{Args: make([]*Value, len(args))}
	for i, t := range args {
		block.Args[i] = b.Kernel.NewValue(t)
	}
	return block
}

// If adds a branch and returns its results. Either function may be nil.
func (b *Builder) If(cond *Value, then, otherwise func() []*Value) []*Value {
	pos, origin := b.Pos, b.Origin
	blocks := []*Block{b.Fill(&Block{}, then), b.Fill(&Block{}, otherwise)}
	b.Pos, b.Origin = pos, origin
	return b.Append(&Op{Code: If, Args: []*Value{cond}, Blocks: blocks}, Types(blocks[0].Yield)...).Results
}

// Loop adds a loop and returns its results. Given the carried values, test returns
// whether to go on and the results if not; body returns the next carried values.
func (b *Builder) Loop(init []*Value, test func(carried []*Value) (*Value, []*Value), body func(carried []*Value) []*Value) []*Value {
	pos, origin := b.Pos, b.Origin
	head := b.NewBlock(Types(init)...)
	b.Fill(head, func() []*Value {
		cond, results := test(head.Args)
		return append([]*Value{cond}, results...)
	})
	tail := b.Fill(&Block{}, func() []*Value { return body(head.Args) })
	b.Pos, b.Origin = pos, origin
	op := &Op{Code: Loop, Args: append([]*Value(nil), init...), Blocks: []*Block{head, tail}}
	return b.Append(op, Types(head.Yield[1:])...).Results
}

// LinearID returns the invocation's position in its workgroup, with x fastest.
func (b *Builder) LinearID() *Value {
	id := b.Int(I32, 0)
	for axis := 2; axis >= 0; axis-- {
		if n := b.Kernel.Block[axis]; n > 1 {
			id = b.Binary(Add, b.BinaryInt(Mul, id, int64(n)), b.ID(LocalID, axis))
		}
	}
	return id
}

// For adds a loop in the counted form that the optimizer knows: a counter goes from
// start by step while compare (SLt or ULt) holds between it and end. The counter
// wraps, so the caller must rule out that it passes end by overflow.
func (b *Builder) For(compare Code, start, end, step *Value, init []*Value, body func(i *Value, carried []*Value) []*Value) []*Value {
	return b.Loop(append([]*Value{start}, init...),
		func(c []*Value) (*Value, []*Value) { return b.Emit(compare, Bool, c[0], end), c[1:] },
		func(c []*Value) []*Value {
			next := body(c[0], c[1:])
			return append([]*Value{b.Binary(Add, c[0], step)}, next...)
		})
}

// Types returns the type of each value.
func Types(values []*Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}

func repeat(t Type, n int) []Type {
	types := make([]Type, n)
	for i := range types {
		types[i] = t
	}
	return types
}
