package core

import (
	"math"
	"math/bits"
)

// FoldBinary returns the value of an integer op when constants decide it or one
// of them is its identity, and otherwise nil.
func (k *Kernel) FoldBinary(code Code, x, y *Value) *Value {
	if x.isConst && y.isConst {
		result, ok := EvalBinary(code, x.Type, x.bits, y.bits)
		switch {
		case !ok, x.Type == Index && !foldsAtAnyWidth(code, x.bits, y.bits, result):
			return nil
		case code.IsIntCompare():
			return k.Const(Bool, result)
		}
		return k.Const(x.Type, result)
	}
	if x.isConst && code.Commutes() {
		x, y = y, x
	}
	const ones = ^uint64(0)
	switch code {
	case Add, Sub, Xor, Shl, LShr, AShr:
		return choose(y, 0, x, 0, x)
	case Mul:
		return choose(y, 1, x, 0, y)
	case UDiv, SDiv:
		return choose(y, 1, x, 1, x)
	case And, UMin:
		return choose(y, ones, x, 0, y)
	case Or, UMax:
		return choose(y, 0, x, ones, y)
	}
	return nil
}

// foldsAtAnyWidth reports whether 32-bit arithmetic gives the same result as 64-bit arithmetic did.
func foldsAtAnyWidth(code Code, x, y, result uint64) bool {
	if int64(result) != int64(int32(result)) {
		return false
	}
	switch code {
	case Shl, AShr:
		return y < 32
	case LShr:
		return y < 32 && x <= math.MaxInt32
	case UDiv, URem:
		return max(x, y) <= math.MaxInt32
	}
	return code != UMulHigh
}

// choose returns ifA when v is the constant a, ifB when it is b, and otherwise nil.
func choose(v *Value, a uint64, ifA *Value, b uint64, ifB *Value) *Value {
	switch {
	case v.Is(a):
		return ifA
	case v.Is(b):
		return ifB
	}
	return nil
}

// EvalBinary computes a two-argument integer op on zero-extended bits. It fails
// for other ops and where the result is not defined.
func EvalBinary(code Code, t Type, x, y uint64) (result uint64, ok bool) {
	sx, sy := t.Signed(x), t.Signed(y)
	switch code {
	case UDiv, URem, SDiv, SRem:
		if y == 0 {
			return 0, false
		}
	case Shl, LShr, AShr:
		if y >= uint64(t.Bits) {
			return 0, false
		}
	}
	switch code {
	case Add:
		result = x + y
	case Sub:
		result = x - y
	case Mul:
		result = x * y
	case UMulHigh:
		high, low := bits.Mul64(x, y)
		result = high<<(64-t.Bits) | low>>t.Bits
	case UDiv:
		result = x / y
	case URem:
		result = x % y
	case SDiv:
		result = uint64(sx / sy)
	case SRem:
		result = uint64(sx % sy)
	case And:
		result = x & y
	case Or:
		result = x | y
	case Xor:
		result = x ^ y
	case Shl:
		result = x << y
	case LShr:
		result = x >> y
	case AShr:
		result = uint64(sx >> y)
	case UMin:
		result = min(x, y)
	case UMax:
		result = max(x, y)
	case SMin:
		result = uint64(min(sx, sy))
	case SMax:
		result = uint64(max(sx, sy))
	case SDot, UDot, SUDot:
		result = dot(x, y, code != UDot, code == SDot)
	case Eq:
		result = bit(x == y)
	case Ne:
		result = bit(x != y)
	case ULt:
		result = bit(x < y)
	case ULe:
		result = bit(x <= y)
	case SLt:
		result = bit(sx < sy)
	case SLe:
		result = bit(sx <= sy)
	default:
		return 0, false
	}
	return result & t.Mask(), true
}

func dot(x, y uint64, signedX, signedY bool) (sum uint64) {
	low := func(word uint64, signed bool) uint64 {
		if signed {
			return uint64(int8(word))
		}
		return uint64(uint8(word))
	}
	for at := 0; at < 32; at += 8 {
		sum += low(x>>at, signedX) * low(y>>at, signedY)
	}
	return sum
}

func bit(truth bool) uint64 {
	if truth {
		return 1
	}
	return 0
}
