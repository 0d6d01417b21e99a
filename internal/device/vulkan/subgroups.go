package vulkan

import (
	"cmp"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/vkhost"
)

// chooseSubgroups fills in what a pipeline asks of its subgroups.
func chooseSubgroups(options *vkhost.PipelineOptions, code *device.Code, t *target.Target) error {
	k, subgroup := code.Kernel, t.Subgroup
	if subgroup.Max != 0 {
		options.SubgroupSize, options.VaryingSubgroups = k.SubgroupSize, code.VaryingSubgroups
	}
	if size, invocations := options.SubgroupSize, k.Block[0]*k.Block[1]*k.Block[2]; size != 0 && !subgroup.Fits(size, invocations) {
		// A pipeline that asks for no size gets the default. From SPIR-V 1.6 on it gets any.
		const spirv16 = 0x10600
		if size != subgroup.Size || subgroup.Min != subgroup.Max && code.Words[1] >= spirv16 {
			return diag.Errorf(diag.Pos{}, diag.Device, "@%s needs subgroups of %d in a workgroup of %d, and %s allows %d such subgroups",
				k.Entry, size, invocations, t.Name, subgroup.PerWorkgroup).Hint("use smaller workgroups or larger subgroups")
		}
		options.SubgroupSize = 0
	}
	// Vulkan fills subgroups only if the largest that it may choose divides a workgroup's width.
	largest := cmp.Or(options.SubgroupSize, subgroup.Size)
	if options.VaryingSubgroups {
		largest = subgroup.Max
	}
	options.FullSubgroups = k.FullSubgroups && largest != 0 && k.Block[0]%largest == 0 && t.HasFeature("computeFullSubgroups")
	return nil
}
