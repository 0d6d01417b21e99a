package reference

import (
	"math/bits"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
)

// intOp is a binary operation on sign-extended integers of n bits. Its results
// are cut to that width afterwards.
type intOp struct {
	eval func(x, y int64, n uint) int64
	// loop, if set, is eval for many lanes; cut is 64 - n.
	loop func(d, x, y []uint64, ls lanes, cut uint)
	// divides is set if a divisor of 0 is undefined, and signed if so is INT_MIN / -1.
	divides, signed bool
	shifts          bool
	// absorbs, if set, reports whether an operand decides the result alone.
	absorbs func(x uint64) bool
	// promises tells, for each flag of the op, whether the operands break it.
	promises map[string]func(x, y int64, n uint) bool
}

func unsigned(x int64, n uint) uint64 { return zeroExtend(uint64(x), n) }

// fits reports whether x is a signed number of n bits.
func fits(x int64, n uint) bool { return int64(signExtend(uint64(x), n)) == x }

func floorDiv(x, y int64) int64 {
	if x%y != 0 && (x < 0) != (y < 0) {
		return x/y - 1
	}
	return x / y
}

func ceilDiv(x, y int64) int64 {
	if x%y != 0 && (x < 0) == (y < 0) {
		return x/y + 1
	}
	return x / y
}

// mulSigned returns the 128-bit product.
func mulSigned(x, y int64) (high, low int64) {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	return int64(hi) - x>>63&y - y>>63&x, int64(lo)
}

type promises = map[string]func(x, y int64, n uint) bool

func losesLowBits(x, y int64, _ uint) bool { return x>>uint64(y)<<uint64(y) != x }

var (
	addI = &intOp{
		eval: func(x, y int64, _ uint) int64 { return x + y },
		loop: func(d, x, y []uint64, ls lanes, cut uint) {
			for _, l := range ls {
				d[l] = uint64(int64(x[l]+y[l]) << (cut & 63) >> (cut & 63))
			}
		},
		promises: promises{
			"nsw": func(x, y int64, n uint) bool { return !fits(x+y, n) || (x+y < x) != (y < 0) },
			"nuw": func(x, y int64, n uint) bool { return unsigned(x+y, n) < unsigned(x, n) },
		},
	}
	subI = &intOp{
		eval: func(x, y int64, _ uint) int64 { return x - y },
		loop: func(d, x, y []uint64, ls lanes, cut uint) {
			for _, l := range ls {
				d[l] = uint64(int64(x[l]-y[l]) << (cut & 63) >> (cut & 63))
			}
		},
		promises: promises{
			"nsw": func(x, y int64, n uint) bool { return !fits(x-y, n) || (x-y > x) != (y < 0) },
			"nuw": func(x, y int64, _ uint) bool { return uint64(x) < uint64(y) },
		},
	}
	mulI = &intOp{
		eval: func(x, y int64, _ uint) int64 { return x * y },
		loop: func(d, x, y []uint64, ls lanes, cut uint) {
			for _, l := range ls {
				d[l] = uint64(int64(x[l]*y[l]) << (cut & 63) >> (cut & 63))
			}
		},
		promises: promises{
			"nsw": func(x, y int64, n uint) bool {
				high, low := mulSigned(x, y)
				return high != low>>63 || !fits(low, n)
			},
			"nuw": func(x, y int64, n uint) bool {
				high, low := bits.Mul64(unsigned(x, n), unsigned(y, n))
				return high != 0 || low != zeroExtend(low, n)
			},
		},
	}
	andI = &intOp{
		eval: func(x, y int64, _ uint) int64 { return x & y },
		loop: func(d, x, y []uint64, ls lanes, _ uint) {
			for _, l := range ls {
				d[l] = x[l] & y[l]
			}
		},
		absorbs: func(x uint64) bool { return x == 0 },
	}
	orI = &intOp{
		eval:    func(x, y int64, _ uint) int64 { return x | y },
		absorbs: func(x uint64) bool { return ^x == 0 },
	}
	xorI = &intOp{eval: func(x, y int64, _ uint) int64 { return x ^ y }}

	divS = &intOp{
		divides: true, signed: true, eval: func(x, y int64, _ uint) int64 { return x / y },
		promises: promises{"exact": func(x, y int64, _ uint) bool { return y != 0 && x%y != 0 }},
	}
	divU = &intOp{
		divides: true, eval: func(x, y int64, n uint) int64 { return int64(unsigned(x, n) / unsigned(y, n)) },
		promises: promises{"exact": func(x, y int64, n uint) bool { return y != 0 && unsigned(x, n)%unsigned(y, n) != 0 }},
	}
	remS      = &intOp{divides: true, eval: func(x, y int64, _ uint) int64 { return x % y }}
	remU      = &intOp{divides: true, eval: func(x, y int64, n uint) int64 { return int64(unsigned(x, n) % unsigned(y, n)) }}
	floorDivS = &intOp{divides: true, signed: true, eval: func(x, y int64, _ uint) int64 { return floorDiv(x, y) }}
	ceilDivS  = &intOp{divides: true, signed: true, eval: func(x, y int64, _ uint) int64 { return ceilDiv(x, y) }}
	modS      = &intOp{divides: true, eval: func(x, y int64, _ uint) int64 { return x - floorDiv(x, y)*y }}
	ceilDivU  = &intOp{divides: true, eval: func(x, y int64, n uint) int64 {
		if x == 0 {
			return 0
		}
		return int64((unsigned(x, n)-1)/unsigned(y, n) + 1)
	}}

	shiftLeft = &intOp{
		shifts: true, eval: func(x, y int64, _ uint) int64 { return x << uint64(y) },
		promises: promises{
			"nsw": func(x, y int64, n uint) bool { return int64(signExtend(uint64(x)<<uint64(y), n))>>uint64(y) != x },
			"nuw": func(x, y int64, n uint) bool { return unsigned(x<<uint64(y), n)>>uint64(y) != unsigned(x, n) },
		},
	}
	shiftRightS = &intOp{
		shifts: true, eval: func(x, y int64, _ uint) int64 { return x >> uint64(y) },
		loop: func(d, x, y []uint64, ls lanes, _ uint) {
			for _, l := range ls {
				d[l] = uint64(int64(x[l]) >> y[l])
			}
		},
		promises: promises{"exact": losesLowBits},
	}
	shiftRightU = &intOp{
		shifts: true, eval: func(x, y int64, n uint) int64 { return int64(unsigned(x, n) >> uint64(y)) },
		loop: func(d, x, y []uint64, ls lanes, cut uint) {
			for _, l := range ls {
				d[l] = uint64(int64(x[l]<<(cut&63)>>y[l]) >> (cut & 63))
			}
		},
		promises: promises{"exact": losesLowBits},
	}

	// Sign extension keeps the unsigned order too.
	maxS = &intOp{eval: func(x, y int64, _ uint) int64 { return max(x, y) }}
	minS = &intOp{eval: func(x, y int64, _ uint) int64 { return min(x, y) }}
	maxU = &intOp{eval: func(x, y int64, _ uint) int64 { return int64(max(uint64(x), uint64(y))) }}
	minU = &intOp{eval: func(x, y int64, _ uint) int64 { return int64(min(uint64(x), uint64(y))) }}

	mulHighS = &intOp{eval: func(x, y int64, n uint) int64 {
		high, low := mulSigned(x, y)
		return high<<(64-n) | int64(uint64(low)>>n)
	}}
	mulHighU = &intOp{eval: func(x, y int64, n uint) int64 {
		high, low := bits.Mul64(unsigned(x, n), unsigned(y, n))
		return int64(high<<(64-n) | low>>n)
	}}
	// power is math.ipowi, whose negative powers are 1 / x^-y rounded towards zero.
	power = &intOp{eval: func(x, y int64, _ uint) int64 {
		if y < 0 && x != 1 && x != -1 {
			return 0
		}
		result := int64(1)
		for e := uint64(y); e != 0; e, x = e>>1, x*x {
			if e&1 != 0 {
				result *= x
			}
		}
		return result
	}}
)

var intOps = map[mlir.Code]*intOp{
	mlir.ArithAddI: addI, mlir.IndexAdd: addI,
	mlir.ArithSubI: subI, mlir.IndexSub: subI,
	mlir.ArithMulI: mulI, mlir.IndexMul: mulI,
	mlir.ArithAndI: andI, mlir.IndexAnd: andI,
	mlir.ArithOrI: orI, mlir.IndexOr: orI,
	mlir.ArithXOrI: xorI, mlir.IndexXor: xorI,
	mlir.ArithDivSI: divS, mlir.IndexDivS: divS,
	mlir.ArithDivUI: divU, mlir.IndexDivU: divU,
	mlir.ArithRemSI: remS, mlir.IndexRemS: remS,
	mlir.ArithRemUI: remU, mlir.IndexRemU: remU,
	mlir.ArithFloorDivSI: floorDivS, mlir.IndexFloorDivS: floorDivS,
	mlir.ArithCeilDivSI: ceilDivS, mlir.IndexCeilDivS: ceilDivS,
	mlir.ArithCeilDivUI: ceilDivU, mlir.IndexCeilDivU: ceilDivU,
	mlir.ArithShLI: shiftLeft, mlir.IndexShl: shiftLeft,
	mlir.ArithShRSI: shiftRightS, mlir.IndexShrS: shiftRightS,
	mlir.ArithShRUI: shiftRightU, mlir.IndexShrU: shiftRightU,
	mlir.ArithMaxSI: maxS, mlir.IndexMaxS: maxS,
	mlir.ArithMinSI: minS, mlir.IndexMinS: minS,
	mlir.ArithMaxUI: maxU, mlir.IndexMaxU: maxU,
	mlir.ArithMinUI: minU, mlir.IndexMinU: minU,
	mlir.MathIPowI: power,
}

var unaryIntOps = map[mlir.Code]func(x uint64, n uint) uint64{
	mlir.MathAbsI:  func(x uint64, _ uint) uint64 { return uint64(max(int64(x), -int64(x))) },
	mlir.MathCtpop: func(x uint64, n uint) uint64 { return uint64(bits.OnesCount64(zeroExtend(x, n))) },
	mlir.MathCtlz:  func(x uint64, n uint) uint64 { return uint64(int(n) - bits.Len64(zeroExtend(x, n))) },
	mlir.MathCttz:  func(x uint64, n uint) uint64 { return uint64(min(bits.TrailingZeros64(x), int(n))) },
}

func init() {
	for code, o := range intOps {
		define(func(t *translator, op *mlir.Op) {
			n := t.bits(op.Result().Type)
			t.elementwise(func(args []regID) regID {
				return t.keepPromises(o, n, t.intOp(o, n, args[0], args[1]), args[0], args[1])
			})
		}, code)
	}
	for code, f := range unaryIntOps {
		define(func(t *translator, op *mlir.Op) {
			n := t.bits(op.Result().Type)
			t.elementwise(func(args []regID) regID {
				return t.mapBits(args[0], func(x uint64) uint64 { return signExtend(f(x, n), n) })
			})
		}, code)
	}
	define(evalExtended, mlir.ArithAddUIExtended, mlir.ArithSubUIExtended, mlir.ArithMulSIExtended, mlir.ArithMulUIExtended)
	define(func(t *translator, op *mlir.Op) {
		predicate := op.Enum("predicate") + op.Enum("pred") // arith's name, or index's
		t.elementwise(func(args []regID) regID { return t.compareInts(predicate, args[0], args[1]) })
	}, mlir.ArithCmpI, mlir.IndexCmp)
	define(func(t *translator, _ *mlir.Op) { t.result(t.constant(int64(t.indexBits))) }, mlir.IndexSizeOf)
}

// intOp emits an operation on integers of n bits.
func (t *translator) intOp(o *intOp, n uint, x, y regID) regID {
	right, rightKnown := t.known(y)
	safe := rightKnown && right > 0
	if left, ok := t.known(x); ok && rightKnown && (safe || !o.divides) && !o.shifts {
		return t.constant(int64(signExtend(uint64(o.eval(left, right, n)), n)))
	}
	// Kernels split ids with these all the time, and dividing is slow.
	if safe && right&(right-1) == 0 {
		switch o {
		case divU:
			return t.intOp(shiftRightU, n, x, t.constant(int64(bits.TrailingZeros64(uint64(right)))))
		case floorDivS:
			return t.intOp(shiftRightS, n, x, t.constant(int64(bits.TrailingZeros64(uint64(right)))))
		case remU, modS:
			return t.intOp(andI, n, x, t.constant(right-1))
		}
	}
	loop, cost, result := o.loop, 1, t.temp()
	if loop == nil {
		cost = 4
		loop = func(d, x, y []uint64, ls lanes, _ uint) {
			for _, l := range ls {
				if y[l] != 0 || !o.divides {
					d[l] = signExtend(uint64(o.eval(int64(x[l]), int64(y[l]), n)), n)
				}
			}
		}
	}
	once := t.likeAll(result, x, y)
	if once {
		cost = 0
	}
	t.emit(cost, func(w *worker, ls lanes) {
		d, a, b := w.reg(result), w.reg(x), w.reg(y)
		if once {
			loop(d.bits, a.bits, b.bits, ls[:1], 64-n)
			fill(d.bits, ls, d.bits[ls[0]])
		} else {
			loop(d.bits, a.bits, b.bits, ls, 64-n)
		}
		w.inherit(d, ls, a, b)
		if d.marked && o.absorbs != nil {
			absorb(d, a, b, ls, o.absorbs)
		}
	})
	switch {
	case o.divides && !safe:
		t.checkDivision(o, n, result, x, y)
	case o.shifts && (!rightKnown || uint64(right) >= uint64(n)):
		t.poisonIf(result, x, y, "shifts by the width of its type or more", func(_, y int64) bool { return uint64(y) >= uint64(n) })
	case o == power:
		t.poisonIf(result, x, y, "raises 0 to a negative power", func(x, y int64) bool { return x == 0 && y < 0 })
	}
	return result
}

// absorb clears the marks where a sure operand decides the result. Poison stays poison.
func absorb(d, a, b *reg, ls lanes, absorbs func(uint64) bool) {
	for _, l := range ls {
		x, y := a.get(l), b.get(l)
		if d.marks[l] < poison && (x.mark == 0 && absorbs(x.bits) || y.mark == 0 && absorbs(y.bits)) {
			d.marks[l] = 0
		}
	}
}

func (t *translator) checkDivision(o *intOp, n uint, result, x, y regID) {
	op, least := t.op, int64(-1)<<(n-1)
	t.emit(2, func(w *worker, ls lanes) {
		d, a, b := w.reg(result), w.reg(x), w.reg(y)
		for _, l := range ls {
			switch divisor := b.get(l); {
			case divisor.mark.undefined():
				w.misuse(op, l, divisor.mark, "divides by %s")
			case divisor.bits == 0:
				w.fault(diag.UndefinedBehavior, op, l, "divides by zero")
			case o.signed && int64(divisor.bits) == -1 && int64(a.bits[l]) == least:
				w.fault(diag.UndefinedBehavior, op, l, "overflows: it divides %d by -1", least)
			default:
				continue
			}
			d.raise(l, faulted)
		}
	})
}

// poisonIf emits the poisoning of a result where its operands are bad.
func (t *translator) poisonIf(result, x, y regID, why string, bad func(x, y int64) bool) {
	m := t.undefined(poison, why)
	t.emit(3, func(w *worker, ls lanes) {
		d, a, b := w.reg(result), w.reg(x).bits, w.reg(y).bits
		for _, l := range ls {
			if bad(int64(a[l]), int64(b[l])) && !d.get(l).mark.undefined() {
				d.raise(l, m)
			}
		}
	})
}

// keepPromises returns the result of o, poisoned where it breaks a flag of the current op.
func (t *translator) keepPromises(o *intOp, n uint, result, x, y regID) regID {
	for _, flag := range []string{"nsw", "nuw", "exact"} {
		broken := o.promises[flag]
		if broken != nil && (t.op.HasFlag("overflowFlags", flag) || flag == "exact" && t.op.BoolAttr("isExact")) {
			result = t.private(result)
			t.poisonIf(result, x, y, "breaks its promise of "+flag, func(x, y int64) bool { return broken(x, y, n) })
		}
	}
	return result
}

// private returns a copy of a register, for the current op to change.
func (t *translator) private(id regID) regID {
	own := t.temp()
	t.move([]regID{own}, []regID{id})
	return own
}

// mapBits emits a function of one integer.
func (t *translator) mapBits(x regID, f func(uint64) uint64) regID {
	if n, ok := t.known(x); ok {
		return t.constant(int64(f(uint64(n))))
	}
	result := t.temp()
	t.emit(2, func(w *worker, ls lanes) {
		d, a := w.reg(result), w.reg(x)
		for _, l := range ls {
			d.bits[l] = f(a.bits[l])
		}
		w.inherit(d, ls, a)
	})
	return result
}

func evalExtended(t *translator, op *mlir.Op) {
	n, right := t.bits(op.Operands[0].Type), t.operand(1)
	var lows, highs []regID
	for i, x := range t.operand(0) {
		var low, high regID
		switch y := right[i]; op.Code {
		case mlir.ArithAddUIExtended:
			low = t.intOp(addI, n, x, y)
			high = t.compareInts("ult", low, x)
		case mlir.ArithSubUIExtended:
			low, high = t.intOp(subI, n, x, y), t.compareInts("ult", x, y)
		case mlir.ArithMulSIExtended:
			low, high = t.intOp(mulI, n, x, y), t.intOp(mulHighS, n, x, y)
		default:
			low, high = t.intOp(mulI, n, x, y), t.intOp(mulHighU, n, x, y)
		}
		lows, highs = append(lows, low), append(highs, high)
	}
	t.result(append(lows, highs...)...)
}

// compareInts emits a comparison, as x == y or x < y, or the opposite.
func (t *translator) compareInts(predicate string, x, y regID) regID {
	relation := predicate[len(predicate)-2:]
	if relation == "gt" || relation == "le" {
		x, y = y, x
	}
	invert, equality := boolean(relation == "ne" || relation == "le" || relation == "ge"), len(predicate) == 2
	var bias uint64 // turns the signed order into the unsigned
	if predicate[0] == 's' {
		bias = 1 << 63
	}
	left, leftKnown := t.values[x]
	if right, rightKnown := t.values[y]; leftKnown && rightKnown {
		return t.constant(int64(boolean(equality && left == right || !equality && left^bias < right^bias) ^ invert))
	}
	result := t.temp()
	t.likeAll(result, x, y)
	t.emit(1, func(w *worker, ls lanes) {
		compareLanes(w.reg(result).bits, w.reg(x).bits, w.reg(y).bits, ls, equality, bias, invert)
		w.inherit(w.reg(result), ls, w.reg(x), w.reg(y))
	})
	return result
}

func compareLanes(d, x, y []uint64, ls lanes, equality bool, bias, invert uint64) {
	if equality {
		for _, l := range ls {
			_, differs := bits.Sub64(0, x[l]^y[l], 0)
			d[l] = (differs - 1) ^ invert
		}
		return
	}
	for _, l := range ls {
		_, below := bits.Sub64(x[l]^bias, y[l]^bias, 0)
		d[l] = -below ^ invert
	}
}

// add and mul compute with the 64-bit numbers of addresses.
func (t *translator) add(x, y regID) regID {
	switch zero := t.constant(0); zero {
	case x:
		return y
	case y:
		return x
	}
	return t.intOp(addI, 64, x, y)
}

func (t *translator) mul(x, y regID) regID {
	switch one := t.constant(1); one {
	case x:
		return y
	case y:
		return x
	}
	return t.intOp(mulI, 64, x, y)
}

// both returns the conjunction of two conditions.
func (t *translator) both(x, y regID) regID {
	switch always := t.constant(-1); always {
	case x:
		return y
	case y:
		return x
	}
	return t.intOp(andI, 1, x, y)
}
