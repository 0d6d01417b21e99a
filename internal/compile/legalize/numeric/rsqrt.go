package numeric

import "github.com/vkrun/vkrun/internal/compile/core"

// inverseRoot is 1/√x for any f64. Vulkan's own instruction need only be as accurate as
// an f32's, and a root and a division take twice as long.
func inverseRoot(x value) value {
	unit := 1 << binary64.topShift()
	isPositiveNormal := x.top().sub(unit).lt(2 * binary64.bias * unit)
	return isPositiveNormal.branch(func() []value { return []value{normalInverseRoot(x)} }, func() []value {
		const spare = 54 // the square of 2^spare makes any subnormal normal
		scaled := x.mul(powerOfTwo(2 * spare))
		v := normalInverseRoot(scaled).mul(powerOfTwo(spare))
		return []value{v.except(x.eq(infinity), 0).except(scaled.gt(0).not(), nan).except(scaled.eq(0), copySign(x.like(infinity), x))}
	})[0]
}

// normalInverseRoot takes an f32 estimate for the top word of a positive and normal x, which has
// about 19 digits. One Newton step of the third order gives them all.
func normalInverseRoot(x value) value {
	shift, rebias := binary32.topShift()-binary64.topShift(), (binary64.bias-binary32.bias)<<binary64.topShift()
	unit := 1 << binary64.topShift()
	half := (binary64.bias - 1) * unit // the top word of ½
	// An even power of two takes x to between ½ and 2.
	reduced := x.top().and(2*unit - 1).add(half - rebias).shl(shift).bitcast(core.F32)
	top := reduced.op(core.Rsqrt).bits().shr(shift).add(rebias + half/2).sub(x.top().and(-2 * unit).shr(1))
	y := join(core.F64, top.like(0), top)
	miss := minus(x.mul(y)).mulAdd(y, 1)
	return miss.mulAdd(0.375, 0.5).mulAdd(y.mul(miss), y)
}
