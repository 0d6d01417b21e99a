package foreign

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/target"
)

// isolate returns a module that holds one kernel and what it refers to, with the
// target and ABI attributes that upstream's passes require.
func isolate(kernel *mlir.Op, block [3]int, t *target.Target) (string, error) {
	workgroup := fmt.Sprintf("workgroup_size = [%d, %d, %d]", block[0], block[1], block[2])
	entryPoint, err := mlir.ParseAttr("#spirv.entry_point_abi<" + workgroup + ">")
	if err != nil {
		return "", err
	}
	module, err := mlir.Parse("upstream", "module attributes {gpu.container_module, spirv.target_env = "+environment(t)+"} { gpu.module @kernels {} }")
	if err != nil {
		return "", err
	}
	body := module.GPUModules()[0].Body()
	wanted, seen := []*mlir.Op{kernel}, map[*mlir.Op]bool{kernel: true}
	for i := 0; i < len(wanted); i++ {
		body.Ops = append(body.Ops, mlir.NewCloner().Op(wanted[i]))
		for op := range wanted[i].Walk() {
			if used := op.Target(); used != nil && !seen[used] {
				wanted, seen[used] = append(wanted, used), true
			}
		}
	}
	body.Ops[0].Attrs = body.Ops[0].Attrs.With("spirv.entry_point_abi", entryPoint)
	module.Finish()
	return mlir.Print(module), nil
}

// upstreamCapabilities are those that upstream's lowerings ask about.
var upstreamCapabilities = []target.Capability{
	target.Shader, target.Kernel, target.Addresses, target.Groups, "Vector16", "Linkage",
	target.Int8, target.Int16, target.Int64, target.Float16, target.Float16Buffer, target.Float64,
	target.StorageBuffer8BitAccess, target.StorageBuffer16BitAccess, target.Int64Atomics,
	target.AtomicFloat16AddEXT, target.AtomicFloat32AddEXT, target.AtomicFloat64AddEXT,
	target.GroupNonUniform, target.GroupNonUniformVote, target.GroupNonUniformArithmetic, target.GroupNonUniformBallot,
	target.GroupNonUniformShuffle, target.GroupNonUniformShuffleRelative, target.GroupNonUniformClustered,
	target.GroupNonUniformRotateKHR, target.VulkanMemoryModel, target.CooperativeMatrixKHR,
}

// environment writes a target as a #spirv.target_env.
func environment(t *target.Target) string {
	var capabilities, extensions []string
	if t.Flavor == target.Vulkan {
		extensions = append(extensions, target.ExtStorageBufferClass)
	}
	listed := map[string]bool{"": true}
	for _, c := range upstreamCapabilities {
		if !t.Has(c) {
			continue
		}
		capabilities = append(capabilities, string(c))
		if extension, _, _ := c.Source(); !listed[extension] {
			extensions, listed[extension] = append(extensions, extension), true
		}
	}
	// For a target of 1.4 upstream lists every variable in the entry point, and then
	// stamps the binary with the least version that it needs, which forbids that.
	version, api := min(t.Version, target.V1_3), "Vulkan"
	if t.Flavor == target.OpenCL {
		api = "OpenCL"
	}
	return fmt.Sprintf("#spirv.target_env<#spirv.vce<v%s, [%s], [%s]>, api=%s, #spirv.resource_limits<subgroup_size = %d>>",
		version, strings.Join(capabilities, ", "), strings.Join(extensions, ", "), api, cmp.Or(t.Subgroup.Size, 32))
}
