package vulkan

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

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
