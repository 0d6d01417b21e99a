package numeric

import (
	"fmt"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// value is a core value with the builder that computes from it, so that
// formulas read as formulas. Its float methods emit the driver's instructions,
// with no licence to fuse or reorder them.
type value struct {
	*core.Value
	b *core.Builder
}

// An operand is a value, or an int, uint64 or float64 that stands for a constant
// of the receiver's type.
type operand any

func wrap(b *core.Builder, values []*core.Value) []value {
	wrapped := make([]value, len(values))
	for i, v := range values {
		wrapped[i] = value{v, b}
	}
	return wrapped
}

func unwrap(values ...value) []*core.Value {
	bare := make([]*core.Value, len(values))
	for i, v := range values {
		bare[i] = v.Value
	}
	return bare
}

func (x value) with(v *core.Value) value { return value{v, x.b} }

// typed returns y as a value; a constant gets the given type.
func (x value) typed(t core.Type, y operand) value {
	switch y := y.(type) {
	case value:
		return y
	case float64:
		return x.with(x.b.Float(t, y))
	case uint64:
		return x.with(x.b.Kernel.Const(t, y))
	case int:
		if t.IsFloat() {
			return x.with(x.b.Float(t, float64(y)))
		}
		return x.with(x.b.Int(t, int64(y)))
	}
	panic(fmt.Sprintf("numeric: %T is no operand", y))
}

// like returns y as a value of x's type.
func (x value) like(y operand) value { return x.typed(x.Type, y) }

// emit adds an op whose first argument is x. Float ops are marked Native.
func (x value) emit(code core.Code, result core.Type, rest ...operand) value {
	op := &core.Op{Code: code, Args: make([]*core.Value, 1, 1+len(rest))}
	op.Args[0] = x.Value
	for _, y := range rest {
		op.Args = append(op.Args, x.like(y).Value)
	}
	if x.Type.IsFloat() || result.IsFloat() {
		op.Flags = core.Native
	}
	return x.with(x.b.Append(op, result).Result())
}

// op applies an op whose result has x's type, or an integer comparison.
func (x value) op(code core.Code, rest ...operand) value {
	if x.Type.IsInt() && len(rest) == 1 {
		return x.with(x.b.Binary(code, x.Value, x.like(rest[0]).Value))
	}
	return x.emit(code, x.Type, rest...)
}

func (x value) arithmetic(integer, float core.Code, y operand) value {
	if x.Type.IsInt() {
		return x.op(integer, y)
	}
	return x.op(float, y)
}

func (x value) add(y operand) value { return x.arithmetic(core.Add, core.FAdd, y) }
func (x value) sub(y operand) value { return x.arithmetic(core.Sub, core.FSub, y) }
func (x value) mul(y operand) value { return x.arithmetic(core.Mul, core.FMul, y) }
func (x value) div(y operand) value { return x.arithmetic(core.UDiv, core.FDiv, y) }

// mulAdd is x·y + z, with one rounding or two.
func (x value) mulAdd(y, z operand) value { return x.op(core.Fma, y, z) }

func (x value) neg() value {
	if x.Type.IsInt() {
		return x.like(0).sub(x)
	}
	return x.op(core.FNeg)
}

func (x value) abs() value {
	if x.Type.IsInt() {
		return x.op(core.Abs)
	}
	return x.op(core.FAbs)
}

func (x value) and(y operand) value  { return x.op(core.And, y) }
func (x value) or(y operand) value   { return x.op(core.Or, y) }
func (x value) xor(y operand) value  { return x.op(core.Xor, y) }
func (x value) not() value           { return x.xor(-1) }
func (x value) shl(y operand) value  { return x.op(core.Shl, y) }
func (x value) shr(y operand) value  { return x.op(core.LShr, y) }
func (x value) ashr(y operand) value { return x.op(core.AShr, y) }

// funnel shifts the two words x and low left by n, from 0 to 31, and returns the upper one.
func (x value) funnel(low, n value) value { return x.shl(n).or(low.shr(1).shr(n.xor(31))) }

// compare tests floats by a mask of core.Less, Equal, Greater and Unordered.
func (x value) compare(mask int64, y operand) value {
	truth := x.emit(core.FCmp, core.Bool, y)
	truth.Def.Imm = mask
	return truth
}

func (x value) relation(integer core.Code, mask int64, y operand) value {
	if x.Type.IsInt() {
		return x.op(integer, y)
	}
	return x.compare(mask, y)
}

// The comparisons read integers as unsigned. Only ne holds for a NaN.

func (x value) eq(y operand) value { return x.relation(core.Eq, core.Equal, y) }
func (x value) lt(y operand) value { return x.relation(core.ULt, core.Less, y) }
func (x value) le(y operand) value { return x.relation(core.ULe, core.Less|core.Equal, y) }
func (x value) gt(y operand) value { return x.like(y).lt(x) }
func (x value) ge(y operand) value { return x.like(y).le(x) }
func (x value) ne(y operand) value {
	return x.relation(core.Ne, core.Less|core.Greater|core.Unordered, y)
}

// isNegative tests an integer's sign bit.
func (x value) isNegative() value { return x.op(core.SLt, 0) }

// choose selects by the Bool x. At least one of the two must be a value.
func (x value) choose(then, otherwise operand) value {
	model, ok := then.(value)
	if !ok {
		model, _ = otherwise.(value)
	}
	return x.with(x.b.Select(x.Value, model.like(then).Value, model.like(otherwise).Value))
}

// except is x, but y where cond holds.
func (x value) except(cond value, y operand) value { return cond.choose(y, x) }

// count is 1 or 0 of an integer type, as the Bool x is true or false.
func (x value) count(t core.Type) value { return x.choose(x.typed(t, 1), 0) }

// resize truncates or extends an integer, which may be or become a Bool.
func (x value) resize(to core.Type, signed bool) value {
	switch {
	case x.Type == to:
		return x
	case to == core.Bool:
		return x.and(1).ne(0)
	case x.Type == core.Bool && signed:
		return x.choose(x.typed(to, -1), 0)
	case x.Type == core.Bool:
		return x.count(to)
	}
	return x.with(x.b.Resize(x.Value, to, signed))
}

func (x value) bitcast(to core.Type) value { return x.with(x.b.Bitcast(x.Value, to)) }

// bits reads x as an integer of its width.
func (x value) bits() value { return x.bitcast(core.Int(int(x.Type.Bits))) }

// words splits a 64-bit value.
func (x value) words() (low, high value) {
	if bits, ok := x.Const(); ok {
		return x.typed(core.I32, bits), x.typed(core.I32, bits>>32)
	}
	if join := x.From(core.Join); join != nil && join.Args[0].Type == core.I32 {
		return x.with(join.Args[0]), x.with(join.Args[1])
	}
	parts := x.b.Split(x.Value, core.I32)
	return x.with(parts[0]), x.with(parts[1])
}

// join makes one value of several, the lowest first.
func join(t core.Type, parts ...value) value {
	return parts[0].with(parts[0].b.Emit(core.Join, t, unwrap(parts...)...))
}

// branch computes then or otherwise, as the Bool x is true or false.
func (x value) branch(then, otherwise func() []value) []value {
	return wrap(x.b, x.b.If(x.Value,
		func() []*core.Value { return unwrap(then()...) },
		func() []*core.Value { return unwrap(otherwise()...) }))
}

// repeat applies step to the state while more holds, and returns the last state.
func repeat(state []value, more func([]value) value, step func([]value) []value) []value {
	b := state[0].b
	return wrap(b, b.Loop(unwrap(state...),
		func(c []*core.Value) (*core.Value, []*core.Value) { return more(wrap(b, c)).Value, c },
		func(c []*core.Value) []*core.Value { return unwrap(step(wrap(b, c))...) }))
}
