// Package numeric rewrites arithmetic into what a target can compute correctly.
//
// Its passes take core IR to core IR, each in linear time, and run in this order:
//
//   - [EmulateSmallFloats] turns tf32 and the floats of at most 8 bits into their bits;
//   - [EmulateFMA] makes math.fma round once where the driver would round twice;
//   - [ExpandMath] leaves only float ops that the driver is bound to get right;
//   - [EmulateFloat64] computes f64 with integers, where the target has none;
//   - [GuardFunctions] keeps special values away from the instructions that may ignore them;
//   - [EmulateFloats] turns the float types that the target lacks into their bits;
//   - [ExpandIntegers] leaves only integer ops that have an instruction;
//   - [WidenIntegers] holds the widths that the target lacks in wider ones;
//   - [ExpandInt64Division] keeps a driver from calling its library;
//   - [SplitInt64] holds 64-bit integers in pairs of words.
//
// Memory legalization belongs ahead of the integer passes. The error of
// each float op is stated in docs/reference/precision.md.
package numeric

//go:generate go run ./gentables

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// supports reports whether the target can compute with a scalar type.
func supports(t *target.Target, typ core.Type) bool {
	switch typ {
	case core.Bool, core.I32, core.F32:
		return true
	case core.I8:
		return t.Has(target.Int8)
	case core.I16:
		return t.Has(target.Int16)
	case core.I64:
		return t.Has(target.Int64)
	case core.F16:
		return t.Has(target.Float16)
	case core.F64:
		return t.Has(target.Float64)
	}
	return false
}

// container returns the narrower of I32 and I64 that holds an integer type.
func container(t core.Type) core.Type {
	if t.Bits <= 32 {
		return core.I32
	}
	return core.I64
}

// findType returns the first type that an op takes or gives and that matches.
func findType(op *core.Op, matches func(core.Type) bool) (core.Type, bool) {
	for _, list := range [][]*core.Value{op.Args, op.Results} {
		for _, v := range list {
			if matches(v.Type) {
				return v.Type, true
			}
		}
	}
	return core.Type{}, false
}
