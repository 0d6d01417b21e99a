package foreign

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/testenv"
)

// Each device has the capability, but by way of another of its features.
func TestAFeatureDoesNotStandForItsWholeCapability(t *testing.T) {
	for _, c := range []struct{ has, lacks, shader string }{
		{"shaderSharedFloat32AtomicAdd", "shaderBufferFloat32AtomicAdd", `#extension GL_EXT_shader_atomic_float : require
			layout(binding = 0) buffer A { float a; };
			void main() { atomicAdd(a, 1.0); }`},
		{"shaderSubgroupClock", "shaderDeviceClock", `#extension GL_EXT_shader_realtime_clock : require
			layout(binding = 0) buffer A { uvec2 a; };
			void main() { a = clockRealtime2x32EXT(); }`},
		{"subgroupArithmetic", "shaderSubgroupExtendedTypes", `#extension GL_KHR_shader_subgroup_arithmetic : require
			#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
			#extension GL_EXT_shader_subgroup_extended_types_int64 : require
			layout(binding = 0) buffer A { i64vec2 a; };
			void main() { a = subgroupAdd(a); }`},
		{"shaderDenormPreserveFloat16", "shaderDenormPreserveFloat32", `#extension GL_EXT_spirv_intrinsics : require
			spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4464], 4459, 32);
			void main() {}`},
	} {
		binary, err := Read("k.spv", testenv.GLSL(t, "#version 450\n"+c.shader))
		require.NoError(t, err)
		on := func(features ...string) error {
			onDevice := target.VulkanDevice("the device", 1, append(features, "shaderInt64", "denormBehaviorIndependenceAll"))
			return binary.CheckSupport(&binary.EntryPoints[0], [3]int{1, 1, 1}, onDevice)
		}
		assert.ErrorContains(t, on(c.has), "needs the feature "+c.lacks)
		assert.NoError(t, on(c.has, c.lacks))
	}
}
