package vulkan

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/vkhost"
)

func TestDescribe(t *testing.T) {
	shape := vkhost.MatrixShape{M: 16, N: 8, K: 16, A: "f16", B: "f16", C: "f32", Result: "f32"}
	info := describe(vkhost.Info{
		Name: "a GPU", Version: vkhost.Version{Major: 1, Minor: 3},
		Features: []string{"shaderInt64", "subgroupSizeControl"},
		Limits:   vkhost.Limits{SubgroupSize: 32, MinSubgroupSize: 16, MaxSubgroupSize: 64, BindingBytes: 1 << 32, BufferBytes: 1 << 31},
		Matrices: []vkhost.MatrixShape{shape, {M: 16, N: 16, K: 32, Saturating: true}},
	})
	assert.True(t, info.Target.Has(target.Int64))
	assert.False(t, info.Target.Has(target.Float64))
	assert.Equal(t, target.Subgroup{Size: 32, Min: 16, Max: 64}, info.Target.Subgroup)
	assert.Len(t, info.Target.Matrices, 1, "saturating shapes are of no use")
	assert.Equal(t, int64(1<<31), info.BindingBytes)
	assert.Zero(t, info.LoopLimit)
}

func TestFailuresOfTheDeviceHaveExitCodeThree(t *testing.T) {
	for cause, want := range map[error]error{
		vkhost.ErrOutOfMemory: vkhost.ErrOutOfMemory, vkhost.ErrTimeout: vkhost.ErrTimeout, vkhost.ErrDeviceLost: device.ErrLost,
	} {
		err := deviceError(fmt.Errorf("cannot run: %w", cause))
		assert.ErrorIs(t, err, want)
		assert.Equal(t, 3, diag.KindOf(err).ExitCode())
	}
}

// The bound on their number is VUID-VkPipelineShaderStageCreateInfo-pNext-02756.
func TestChooseSubgroups(t *testing.T) {
	const spirv13, spirv16 = 0x10300, 0x10600
	fixed, varying := target.Subgroup{Size: 8, Min: 8, Max: 8, PerWorkgroup: 32}, target.Subgroup{Size: 16, Min: 8, Max: 32, PerWorkgroup: 32}
	for name, c := range map[string]struct {
		device      target.Subgroup
		version     uint32
		size, block int
		want        *vkhost.PipelineOptions
	}{
		"full without size control":  {target.Subgroup{Size: 32}, spirv13, 32, 64, &vkhost.PipelineOptions{FullSubgroups: true}},
		"a partial subgroup":         {fixed, spirv13, 8, 12, &vkhost.PipelineOptions{SubgroupSize: 8}},
		"as many as are allowed":     {fixed, spirv13, 8, 256, &vkhost.PipelineOptions{SubgroupSize: 8, FullSubgroups: true}},
		"more, of the only size":     {fixed, spirv16, 8, 1024, &vkhost.PipelineOptions{FullSubgroups: true}},
		"more, of the default size":  {varying, spirv13, 16, 1024, &vkhost.PipelineOptions{FullSubgroups: true}},
		"more, where that may vary":  {varying, spirv16, 16, 1024, nil},
		"more, of some smaller size": {varying, spirv13, 8, 512, nil},
	} {
		onDevice := target.VulkanDevice("a GPU", 3, []string{"computeFullSubgroups"})
		onDevice.Subgroup = c.device
		kernel := &abi.Kernel{Block: [3]int{c.block, 1, 1}, SubgroupSize: c.size, FullSubgroups: true}
		var got vkhost.PipelineOptions
		err := chooseSubgroups(&got, &device.Code{Words: []uint32{0, c.version}, Kernel: kernel}, onDevice)
		if c.want == nil {
			assert.ErrorContains(t, err, "allows 32 such subgroups", name)
		} else if assert.NoError(t, err, name) {
			assert.Equal(t, *c.want, got, name)
		}
	}
	assert.True(t, varying.For(256).CanRequire(8))
	assert.False(t, varying.For(512).CanRequire(8), "the compiler emulates them")
	assert.True(t, varying.For(1024).CanRequire(16))
}
