package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// math.fma and vector.fma round once. Before a run, or for --target device, vkrun tries the driver's instruction for
// each type that the kernel needs. Where it does not fuse, the op is computed exactly in the next wider float, or for
// f64 in integers. bf16 is always computed so. The flags afn and reassoc ask for the driver's instruction, whatever it
// does.

// EmulateFMA makes each Fma with the flag OneRounding round once. Vulkan lets a driver
// round the product first; fused has the widths of float for which this one does not.
// It comes before [ExpandMath].
func EmulateFMA(k *core.Kernel, t *target.Target, fused map[int]bool) {
	e := fmaEmulator{t, fused}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if op.Code != core.Fma || !op.Flags.Has(core.OneRounding) || e.isNative(op.Result().Type) {
			return nil, false
		}
		args := wrap(b, op.Args)
		return unwrap(e.fma(args[0], args[1], args[2])), true
	})
}

type fmaEmulator struct {
	target *target.Target
	fused  map[int]bool
}

func (e fmaEmulator) isNative(t core.Type) bool {
	// An f64 that the target lacks is left to EmulateFloat64.
	return supports(e.target, t) && e.fused[int(t.Bits)] || t == core.F64 && !supports(e.target, t)
}

func (e fmaEmulator) fma(x, y, z value) value {
	narrow, wide := x.Type, core.F32
	switch {
	case e.isNative(narrow):
		return x.mulAdd(y, z)
	case narrow == core.F64, narrow == core.F32 && !supports(e.target, core.F64):
		return softFMA(x, y, z)
	case narrow == core.F32:
		wide = core.F64
	}
	// The product is exact in the wider type.
	convert := func(v value, to core.Type) value { return v.with(v.b.Emit(core.FConvert, to, v.Value)) }
	x, y, z = convert(x, wide), convert(y, wide), convert(z, wide)
	sum := twoSum(x.mul(y), z)
	if narrow == core.BF16 { // f32 has no more range, so the product alone could overflow
		sum.high = e.fma(x, y, z)
	}
	return convert(sum.roundToOdd(), narrow)
}

// twoSum is Knuth's exact sum of any two floats. Its low part is NaN if the sum is not finite.
func twoSum(x, y value) double {
	sum := x.add(y)
	fromY := sum.sub(x)
	return double{sum, x.sub(sum.sub(fromY)).add(y.sub(fromY))}
}

// roundToOdd returns a float that rounds to a narrower format as the exact sum would.
func (x double) roundToOdd() value {
	bits := x.high.bits()
	tooLarge := x.high.top().xor(x.low.top()).isNegative()
	odd := bits.sub(tooLarge.count(bits.Type)).or(1).bitcast(x.high.Type)
	return x.high.except(x.low.compare(core.Less|core.Greater, 0), odd)
}

// softFMA is x·y + z for f32 or f64, in integer arithmetic.
func softFMA(x, y, z value) value {
	f := x.format()
	a, b, c := decompose(x), decompose(y), decompose(z)
	product := term{a.negative.xor(b.negative), a.exponent.add(b.exponent),
		quad{a.significand.op(core.UMulHigh, b.significand), a.significand.mul(b.significand)}}
	addend := term{c.negative, c.exponent.sub(63), quad{c.significand.shr(1), c.significand.like(0)}}
	sum := product.add(addend)
	exact := f.signed(f.round(sum.normalized(), core.NearestEven), sum.negative).except(sum.high.or(sum.low).eq(0), 0)

	// With a zero, an infinity or a NaN among the operands, one of the two steps is exact.
	plain := x.mul(y)
	factors := a.ordinary.and(b.ordinary)
	return factors.choose(c.ordinary.choose(exact, plain.except(c.zero.not(), z)), plain.add(z))
}

// decomposed is ±significand·2^exponent, with the leading bit of an I64 at place 62.
// That holds if it is ordinary: finite, and not zero.
type decomposed struct{ negative, exponent, significand, ordinary, zero value }

func decompose(x value) decomposed {
	f := x.format()
	fraction := f.digits - 1
	magnitude := x.bits().and(signBit(x.Type)-1).resize(core.I64, false)
	field := magnitude.shr(fraction).op(core.UMax, 1)
	significand := magnitude.sub(field.sub(1).shl(fraction))
	shift := significand.or(1).op(core.Clz).sub(1)
	return decomposed{
		negative: x.hasSignBit(), exponent: field.sub(shift).resize(core.I32, false).sub(f.bias + fraction), significand: significand.shl(shift),
		ordinary: magnitude.sub(1).lt(f.infinity() - 1), zero: magnitude.eq(0),
	}
}

// quad is a 128-bit integer in two I64.
type quad struct{ high, low value }

func (x quad) add(y quad) quad {
	low := x.low.add(y.low)
	return quad{x.high.add(y.high).add(low.lt(x.low).count(core.I64)), low}
}

func (x quad) negateIf(cond value) quad {
	return quad{x.high.except(cond, x.high.not().add(x.low.eq(0).count(core.I64))), x.low.except(cond, x.low.neg())}
}

// shiftSticky shifts right by an I32, and sets the lowest bit if any set bit is lost.
func (x quad) shiftSticky(by value) quad {
	by = by.op(core.UMin, 127)
	far, n := by.ge(64), by.and(63).resize(core.I64, false)
	high, low := x.high.except(far, 0), x.low.except(far, x.high)
	lost := far.choose(x.low, 0).or(low.shl(1).shl(n.xor(63)))
	return quad{high.shr(n), low.shr(n).or(high.shl(1).shl(n.xor(63))).or(lost.ne(0).count(core.I64))}
}

// term is ±quad·2^exponent.
type term struct {
	negative, exponent value
	quad
}

// add adds terms whose leading bits are at place 124 or 125, and whose lowest 20 bits are
// zero. A shift that loses bits is therefore too long for the two to cancel.
func (x term) add(y term) term {
	exponent := x.exponent.op(core.SMax, y.exponent)
	sum := x.shiftSticky(exponent.sub(x.exponent)).add(y.shiftSticky(exponent.sub(y.exponent)).negateIf(x.negative.xor(y.negative)))
	flipped := sum.high.isNegative()
	return term{x.negative.xor(flipped), exponent, sum.negateIf(flipped)}
}

// normalized cuts a term that is not zero down to an I64.
func (x term) normalized() unpacked {
	short := x.high.eq(0)
	high, low := x.high.except(short, x.low), x.low.except(short, 0)
	zeros := high.or(1).op(core.Clz)
	top := high.shl(zeros).or(low.shr(1).shr(zeros.xor(63)))
	lost := low.shl(zeros).or(top.and(3))
	exponent := x.exponent.add(short.choose(x.exponent.like(63), 127)).sub(zeros.resize(core.I32, false))
	return unpacked{x.negative, exponent, top.shr(2).or(lost.ne(0).count(core.I64))}
}
