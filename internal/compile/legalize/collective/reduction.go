package collective

import (
	"math"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// A reduction is a way to combine values. It computes in a type of 32 or 64 bits:
// encode converts a value to that type, and decode converts the result back.
type reduction struct {
	written core.Code // the op as the kernel has it; Invalid for a region
	elem    core.Type
	region  *core.Block
	copies  *core.Substitution // for inlining the region

	code core.Code // the op on the working type
	work core.Type
}

func reductionOf(op *core.Op) reduction {
	t := op.Args[0].Type
	r := reduction{written: op.Combine, elem: t, code: op.Combine, work: core.I32}
	if t.Bits > 32 {
		r.work = core.I64
	}
	switch op.Combine {
	case core.Invalid:
		r.region, r.copies = op.Blocks[0], &core.Substitution{}
	case core.FAdd, core.FMul:
		r.work = core.F32
		if t == core.F64 {
			r.work = t
		}
	case core.Minimum, core.MinNum:
		r.code = core.UMin
	case core.Maximum, core.MaxNum:
		r.code = core.UMax
	}
	return r
}

// byKeys reports whether floats are compared as integer keys. That gives NaN and
// -0 exactly the place that MLIR asks for, which the hardware's float reductions
// do not, and some GPUs reduce integers in a single instruction.
func (r reduction) byKeys() bool { return r.code != r.written }

func (r reduction) encode(b *core.Builder, v *core.Value) *core.Value {
	switch {
	case r.byKeys():
		return b.Resize(r.key(b, v), r.work, false)
	case r.work.IsFloat():
		return convert(b, v, r.work)
	case r.code == core.SMin || r.code == core.SMax:
		return b.Resize(v, r.work, true)
	}
	return toBits(b, v, r.work)
}

func (r reduction) decode(b *core.Builder, v *core.Value) *core.Value {
	switch {
	case r.byKeys():
		key := b.Resize(v, core.Int(int(r.elem.Bits)), false)
		return b.Bitcast(flipBySign(b, key, b.Not(key)), r.elem)
	case r.work.IsFloat():
		return convert(b, v, r.elem)
	}
	return fromBits(b, v, r.elem)
}

// key maps floats to unsigned integers in the same order. A NaN gets the least or
// the greatest key, according to whether the op propagates or ignores it; both decode to a NaN.
func (r reduction) key(b *core.Builder, v *core.Value) *core.Value {
	t := core.Int(int(v.Type.Bits))
	bits := b.Bitcast(v, t)
	magnitude := b.Binary(core.And, bits, b.Kernel.Const(t, t.Mask()>>1))
	isNaN := b.Binary(core.ULt, b.Bitcast(b.Float(v.Type, math.Inf(1)), t), magnitude)
	nan := b.Int(t, 0)
	if r.written == core.Maximum || r.written == core.MinNum {
		nan = b.Int(t, -1)
	}
	return b.Select(isNaN, nan, flipBySign(b, bits, bits))
}

// flipBySign flips all bits of v if sign is negative, and else only the top one.
func flipBySign(b *core.Builder, v, sign *core.Value) *core.Value {
	top := int64(v.Type.Bits - 1)
	return b.Binary(core.Xor, v, b.BinaryInt(core.Or, b.BinaryInt(core.AShr, sign, top), 1<<top))
}

// convert rounds a float to a type, which may be its own.
func convert(b *core.Builder, v *core.Value, t core.Type) *core.Value {
	if v.Type == t {
		return v
	}
	return b.Emit(core.FConvert, t, v)
}

// join combines two encoded values; x comes from the lower invocations.
func (r reduction) join(b *core.Builder, x, y *core.Value) *core.Value {
	if r.region == nil {
		return b.Binary(r.code, x, y)
	}
	args := []*core.Value{r.decode(b, x), r.decode(b, y)}
	return r.encode(b, b.Inline(r.region, args, r.copies)[0])
}

// joinIf is join where y exists, and x elsewhere. A region never sees a y that
// does not exist, since it might divide by it.
func (r reduction) joinIf(b *core.Builder, exists, x, y *core.Value) *core.Value {
	if r.region != nil {
		y = b.Select(exists, y, x)
	}
	return b.Select(exists, r.join(b, x, y), x)
}

// identity returns the encoded neutral element. A region has none.
func (r reduction) identity(b *core.Builder) *core.Value {
	if r.region != nil {
		return b.Int(r.work, 0)
	}
	return b.Identity(r.code, r.work)
}
