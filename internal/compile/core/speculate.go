package core

import "slices"

// A pure op may run where the source would not have run it, but for one pair: in SPIR-V a
// result that core IR leaves unspecified is poison, and a branch on that is undefined.

// MayBeUnspecified reports whether, for some arguments, the op gives just some value of its type.
func (op *Op) MayBeUnspecified() bool {
	switch op.Code {
	case Shl, LShr, AShr:
		amount := op.Args[1]
		if mask := amount.From(And); mask != nil {
			amount = mask.Args[1]
		}
		most, isConst := amount.Const()
		return !isConst || most >= uint64(amount.Type.Bits)
	case FToS, FToU:
		return true
	}
	return false
}

// MayBranch reports whether the op, or what legalization expands it into, may branch on its arguments.
func (op *Op) MayBranch() bool {
	switch code := op.Code; {
	case slices.Contains([]Code{If, Loop, IPowI, FPowI, FRem, Rsqrt, Sin, Cos, Tan}, code):
		return true
	case code.Traps():
		return op.Result().Type == I64
	case code >= Sqrt && code <= Erfc, code == FDiv, code == Pow, code == Atan2:
		return op.Result().Type == F64
	}
	return false
}
