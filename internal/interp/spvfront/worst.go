package spvfront

import (
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// The worst conforming device:
//
//   - loses NaN, infinities and the sign of zero, unless FPFastMathMode or SignedZeroInfNanPreserve forbids it. In
//     GLSL.std.450 the latter covers only Fma. Sums across lanes, atomics and matrices keep them.
//   - flushes subnormals without DenormPreserve, and converts toward zero without a rounding mode.
//   - has subgroups of 4 to 128, which are shuffled, and half full unless full ones are asked for and divide the width.
//   - keeps lanes apart after a branch, unless the whole workgroup meets at its merge block or an execution mode
//     promises more.
//   - has the least limits: 128 invocations, 16 KiB and 4 buffers.

// Worst has a Vulkan shader run as on a device that does no more than the specification demands. The rules are
// those of its appendix "Vulkan Environment for SPIR-V", and of "Uniform Control Flow" in SPIR-V's.
type Worst struct {
	// ExactComparisons exempts comparisons from the flushing of subnormals, so that they disagree with arithmetic.
	ExactComparisons bool
	// KeepSpecialValues spares NaN, infinities and the sign of zero.
	KeepSpecialValues bool
	// SubgroupSize is the built-in of that name, which may be more than the lanes that a subgroup gets.
	SubgroupSize int
}

// The instructions of GLSL.std.450 that DenormPreserve binds. Of the core ones, it binds all but division and remainders.
var preservingFunctions = map[uint32]bool{
	spv.GLSLFAbs: true, spv.GLSLFSign: true, spv.GLSLRadians: true, spv.GLSLDegrees: true, spv.GLSLFMix: true, spv.GLSLFma: true,
	spv.GLSLFMin: true, spv.GLSLFMax: true, spv.GLSLFClamp: true, spv.GLSLNMin: true, spv.GLSLNMax: true, spv.GLSLNClamp: true,
	spv.GLSLPackHalf2x16: true, spv.GLSLUnpackHalf2x16: true,
}

// loss returns what the current instruction loses of floats of a type.
func (t *translator) loss(scalar *value.Type) machine.Loss {
	if t.launch.Worst == nil {
		return machine.Loss{}
	}
	isFunction, preserves := t.op == spv.OpExtInst, t.op != spv.OpFDiv && t.op != spv.OpFRem && t.op != spv.OpFMod
	if isFunction {
		// Fma counts as the product and the sum that define it.
		isFunction, preserves = t.inst.Words[1] != spv.GLSLFma, preservingFunctions[t.inst.Words[1]]
	}
	mask, given := t.fastMathMode(scalar)
	if t.launch.Worst.KeepSpecialValues {
		mask = 0
	} else if !given && (isFunction || !t.modes.has(spv.ExecutionModeSignedZeroInfNanPreserve, scalar)) {
		mask = fastNotNaN | fastNotInf | fastNoSignedZero
	}
	return machine.Loss{
		Subnormals: !preserves || !t.modes.has(spv.ExecutionModeDenormPreserve, scalar),
		NaNs:       mask&fastNotNaN != 0, Infinities: mask&fastNotInf != 0, ZeroSigns: mask&fastNoSignedZero != 0,
	}
}

// lossy returns what is left of the operand or the result of a conversion, each of which goes by the modes of its own width.
func (t *translator) lossy(scalar *value.Type, x reg) reg {
	loss := t.loss(scalar)
	if loss.ZeroSigns = false; loss == (machine.Loss{}) { // the two sides would flip it back
		return x
	}
	return t.Float(machine.Conversion(scalar, machine.ToNearestEven), machine.FastMath{Loss: loss}, scalar, x)
}

// lanesOfCluster returns how many lanes a cluster has where subgroups may not be full.
func (t *translator) lanesOfCluster(size int) int {
	if worst := t.launch.Worst; worst != nil && size <= worst.SubgroupSize {
		return min(size, t.SubgroupSize())
	}
	return size
}

// tracksTangles reports whether lanes that have taken different branches may stay apart.
func (t *translator) tracksTangles() bool {
	return t.launch.Worst != nil && !t.modes.maximalReconvergence
}
