package spirv

import (
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
)

// A binary takes from drivers the liberties that would change its results:
//
//   - SignedZeroInfNanPreserve and RoundingModeRTE cover each float width in use, and those that the target ties to
//     one: a named target ties f16 and f64.
//   - DenormPreserve covers f16 and f64 likewise. f32 is left to the driver, and the check allows for that.
//   - Float ops have NoContraction, unless fastmath has both contract and reassoc. With contract alone the compiler
//     fuses.
//   - OpSRem of a negative number is undefined, so a remainder is a division, a product and a difference. A divisor of
//     −1 becomes 1, since the division could overflow.
//   - A written buffer is Aliased if it is seen at several types or shares memory with another argument. One with a
//     single view is Restrict, and one that nothing writes NonWritable.
//   - Barriers name buffer memory, and buffers are Coherent, once a barrier can follow an access to a written buffer.
//   - Atomics acquire and release, on Coherent buffers, once a result is used and could order another access. Others
//     are relaxed, which no invocation can observe.
//
// A module with cooperative matrices uses the Vulkan memory model, in which availability and visibility operands take
// the place of Coherent.

func (f *function) mode(operands ...uint32) {
	f.modes.add(spv.OpExecutionMode, append([]uint32{f.entry.function}, operands...)...)
}

// declareModes gives the workgroup size, and holds the driver to IEEE 754 as far
// as the target can promise it.
func (f *function) declareModes() {
	block := f.Kernel.Block
	f.mode(spv.ExecutionModeLocalSize, uint32(block[0]), uint32(block[1]), uint32(block[2]))
	if f.openCL {
		f.mode(spv.ExecutionModeContractionOff)
		return
	}
	rounded := []uint8{16, 32, 64}
	if f.workarounds.Has(workaround.DefaultRounding) {
		rounded = rounded[:1]
	}
	f.floatControl(target.SignedZeroInfNanPreserve, spv.ExecutionModeSignedZeroInfNanPreserve, "", 16, 32, 64)
	f.floatControl(target.RoundingModeRTE, spv.ExecutionModeRoundingModeRTE, "roundingModeIndependence", rounded...)
	// Subnormal f32 values slow down division and the transcendentals.
	f.floatControl(target.DenormPreserve, spv.ExecutionModeDenormPreserve, "denormBehaviorIndependence", 16, 64)

	switch f.Kernel.Reconvergence {
	case core.WorkgroupUniform:
	case core.SubgroupUniform:
		f.reconvergence(spv.ExecutionModeSubgroupUniformControlFlowKHR, target.ExtSubgroupUniformFlow, "shaderSubgroupUniformControlFlow")
	case core.Maximal:
		f.reconvergence(spv.ExecutionModeMaximallyReconvergesKHR, target.ExtMaximalReconvergence, "shaderMaximalReconvergence")
	}
}

func (f *function) reconvergence(mode uint32, extension, feature string) {
	f.requireVersion(target.V1_3, extension)
	f.extensions[extension], f.features[feature] = always, true
	f.mode(mode)
}

// floatControl sets a mode for those of some widths that are in use, and for the widths that the target ties to them.
// independence names the property that says which it ties, if any does. The ABI gets the least value of it that will do.
func (f *function) floatControl(c target.Capability, mode uint32, independence string, widths ...uint8) {
	feature := func(width uint8) string { return fmt.Sprintf("shader%sFloat%d", c, width) }
	set := func(width uint8) bool {
		switch used := f.floatWidths; {
		case independence == "" || f.target.HasFeature(independence+"All"):
			return used[width]
		case !f.target.HasFeature(independence + "32BitOnly"):
			return len(used) > 0
		case width == 32:
			return used[32]
		default:
			return used[16] || used[64]
		}
	}
	widths = slices.DeleteFunc(widths, func(width uint8) bool { return !set(width) || !f.target.HasFeature(feature(width)) })
	for _, width := range widths {
		f.require(c)
		f.requireFeature(feature(width))
		f.mode(mode, uint32(width))
	}
	switch {
	case independence == "" || len(widths) == 0 || len(widths) == 3:
	case slices.Contains(widths, 16) == slices.Contains(widths, 64):
		f.features[independence+"32BitOnly"] = true
	default:
		f.features[independence+"All"] = true
	}
}
