package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// SplitInt64 holds each i64 in two i32 where the target lacks Int64. It follows [WidenIntegers],
// and expects no i64 in memory.
func SplitInt64(k *core.Kernel, t *target.Target) error {
	if supports(t, core.I64) {
		return nil
	}
	return retype(k, pairing{})
}

// pairing holds an i64 as a pair.
type pairing struct{}

func (pairing) holder(t core.Type) (core.Type, int) {
	if t == core.I64 {
		return core.I32, 2
	}
	return t, 0
}

func (pairing) compute(b *core.Builder, op *core.Op, args [][]value) ([]value, bool) {
	if op.Mem != nil {
		// No memory on such a target is too large for the low word of an index.
		elements := op.Args[1:]
		if op.Code == core.MatrixLoad || op.Code == core.MatrixStore {
			elements = op.Args[2:]
		}
		_, wide := findType(&core.Op{Args: elements, Results: op.Results}, func(t core.Type) bool { return t == core.I64 })
		return reissue(b, op, lowParts(args), core.Types(op.Results)...), !wide
	}
	switch op.Code {
	case core.Split:
		return args[0], true
	case core.Join:
		return lowParts(args), true
	case core.Trunc:
		return []value{args[0][0].resize(op.Result().Type, false)}, true
	case core.ZExt:
		low := args[0][0].resize(core.I32, false)
		return []value{low, low.like(0)}, true
	case core.SExt:
		low := args[0][0].resize(core.I32, true)
		return []value{low, low.ashr(31)}, true
	case core.Bitcast:
		if op.Result().Type == core.F64 {
			return []value{join(core.F64, args[0]...)}, true
		}
		low, high := args[0][0].words()
		return []value{low, high}, true
	}
	if !isIntArithmetic(op.Code) {
		return nil, false
	}
	first, last := args[0], args[len(args)-1]
	x, y := pair{first[0], first[1]}, pair{last[0], last[1]}
	if op.Code.IsIntCompare() {
		return []value{x.compare(op.Code, y)}, true
	}
	v, ok := x.apply(op.Code, y)
	return []value{v.low, v.high}, ok
}

// pair is a 64-bit integer in two words.
type pair struct{ low, high value }

// apply computes an op that gives an i64; one with a single argument ignores y.
func (x pair) apply(code core.Code, y pair) (pair, bool) {
	switch code {
	case core.And, core.Or, core.Xor:
		return pair{x.low.op(code, y.low), x.high.op(code, y.high)}, true
	case core.Add:
		return x.add(y), true
	case core.Sub:
		return x.sub(y), true
	case core.Mul:
		return x.mul(y), true
	case core.UDiv:
		return x.div(y), true
	case core.URem:
		return x.sub(x.div(y).mul(y)), true
	case core.SDiv:
		return x.abs().div(y.abs()).negateIf(x.high.xor(y.high).isNegative()), true
	case core.Abs:
		return x.abs(), true
	case core.Shl, core.LShr, core.AShr:
		return x.shift(code, y.low), true
	case core.UMin:
		return x.except(y.compare(core.ULt, x), y), true
	case core.UMax:
		return x.except(x.compare(core.ULt, y), y), true
	case core.SMin:
		return x.except(y.compare(core.SLt, x), y), true
	case core.SMax:
		return x.except(x.compare(core.SLt, y), y), true
	}
	return pair{}, false
}

func (x pair) compare(code core.Code, y pair) value {
	lows, highs := core.ULt, core.ULt
	switch code {
	case core.Eq:
		return x.low.eq(y.low).and(x.high.eq(y.high))
	case core.Ne:
		return x.low.ne(y.low).or(x.high.ne(y.high))
	case core.ULe, core.SLe:
		lows = core.ULe
	}
	if readsSigned(code) {
		highs = core.SLt
	}
	return x.high.op(highs, y.high).or(x.high.eq(y.high).and(x.low.op(lows, y.low)))
}

func (x pair) except(cond value, y pair) pair {
	return pair{x.low.except(cond, y.low), x.high.except(cond, y.high)}
}

func (x pair) add(y pair) pair {
	sum := pair{x.low.add(y.low), x.high.add(y.high)}
	if x.low.Is(0) || y.low.Is(0) {
		return sum
	}
	return pair{sum.low, sum.high.add(sum.low.lt(x.low).count(core.I32))}
}

func (x pair) sub(y pair) pair {
	return pair{x.low.sub(y.low), x.high.sub(y.high).sub(x.low.lt(y.low).count(core.I32))}
}

func (x pair) negateIf(cond value) pair {
	zero := x.low.like(0)
	return x.except(cond, pair{zero, zero}.sub(x))
}

func (x pair) abs() pair { return x.negateIf(x.high.isNegative()) }

func wordProduct(x, y value) pair { return pair{x.mul(y), x.op(core.UMulHigh, y)} }

func (x pair) mul(y pair) pair {
	product := wordProduct(x.low, y.low)
	return pair{product.low, product.high.add(x.low.mul(y.high)).add(x.high.mul(y.low))}
}

// shift never shifts a word by 32 or more, which SPIR-V leaves undefined.
func (x pair) shift(code core.Code, amount value) pair {
	n, far, fill := amount.and(31), amount.and(32).ne(0), amount.like(0)
	if code == core.Shl {
		low := x.low.shl(n)
		return pair{low, x.high.funnel(x.low, n)}.except(far, pair{fill, low})
	}
	if code == core.AShr {
		fill = x.high.ashr(31)
	}
	high := x.high.op(code, n)
	return pair{x.low.shr(n).or(x.high.shl(1).shl(n.xor(31))), high}.except(far, pair{high, fill})
}

// div divides unsigned numbers without a loop. A divisor of one word takes two
// steps of long division. A longer one gives a quotient of one word, which its
// leading 32 bits determine to within 1.
func (x pair) div(y pair) pair {
	zero, short := x.low.like(0), y.high.eq(0)
	word := y.low.op(core.UMax, 1)
	upper := x.high.div(word)
	zeros := y.high.except(short, word).op(core.Clz)

	rest := x.high.sub(upper.mul(word))
	dividend := x.shift(core.LShr, zero.like(1)).except(short, pair{x.low.shl(zeros), rest.funnel(x.low, zeros)})
	divisor := y.high.funnel(y.low, zeros).except(short, word.shl(zeros))
	first, rest := divideHalfWord(dividend.high, dividend.low.shr(16), divisor)
	second, _ := divideHalfWord(rest, dividend.low.and(0xffff), divisor)
	lower := first.shl(16).or(second)

	estimate := lower.shr(zeros.xor(31)).op(core.UMax, 1).sub(1)
	fitsAgain := y.compare(core.ULe, x.sub(pair{estimate, zero}.mul(y)))
	return pair{estimate.add(fitsAgain.count(core.I32)), zero}.except(short, pair{lower, upper})
}

// divideHalfWord divides high·2¹⁶ + low by a divisor that has its top bit set
// and is greater than high. The divisor's upper half gives a quotient that is
// at most 2 too large.
func divideHalfWord(high, low, divisor value) (quotient, rest value) {
	leading := divisor.shr(16)
	quotient = high.div(leading)
	have := high.sub(quotient.mul(leading)).shl(16).or(low)
	owed := quotient.mul(divisor.and(0xffff))
	once := have.lt(owed)
	twice := once.and(owed.sub(have).gt(divisor))
	excess := once.count(core.I32).add(twice.count(core.I32))
	return quotient.sub(excess), have.sub(owed).add(excess.mul(divisor))
}
