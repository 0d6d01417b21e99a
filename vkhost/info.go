package vkhost

import (
	"fmt"
	"slices"
)

// Info describes a device. Its slices are shared: do not modify them.
type Info struct {
	Index    int // position in the list of Devices
	Name     string
	Driver   string // name and version
	Kind     Kind
	VendorID uint32
	DeviceID uint32
	Version  Version // of Vulkan

	// Features lists what shaders may use; Open enables all of it. The names
	// are those of the members of Vulkan's feature and float-control structures,
	// such as "shaderInt64" and "shaderDenormPreserveFloat32", and also:
	//
	//   - "subgroupBasic", "subgroupVote", "subgroupArithmetic", "subgroupBallot",
	//     "subgroupShuffle", "subgroupShuffleRelative", "subgroupClustered",
	//     "subgroupQuad" and "subgroupPartitioned" for the classes of subgroup operations;
	//   - "denormBehaviorIndependence" and "roundingModeIndependence", followed
	//     by "All" or "32BitOnly";
	//   - "integerDotProduct4x8BitPackedSignedAccelerated", and its unsigned and mixed forms;
	//   - "timestamps" when Timed steps are measured.
	Features []string
	// Extensions lists the extensions that Open enables, and those of the same
	// set that are part of the device's Vulkan version.
	Extensions []string
	Limits     Limits
	Matrices   []MatrixShape
}

// Has reports whether the device has a feature or an extension.
func (i Info) Has(name string) bool {
	return slices.Contains(i.Features, name) || slices.Contains(i.Extensions, name)
}

// Kind says what sort of hardware a device is.
type Kind string

// The kinds of device, in the order that Open prefers them.
const (
	Discrete   Kind = "discrete"
	Integrated Kind = "integrated"
	Virtual    Kind = "virtual"
	Other      Kind = "other"
	Software   Kind = "software"
)

// Version is a version of Vulkan.
type Version struct{ Major, Minor, Patch int }

// String returns the version as "1.3.239".
func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }

func unpackVersion(v uint32) Version {
	return Version{Major: int(v >> 22 & 0x7f), Minor: int(v >> 12 & 0x3ff), Patch: int(v & 0xfff)}
}

// vulkan1 returns the packed number of Vulkan 1.minor.
func vulkan1(minor int) uint32 { return 1<<22 | uint32(minor)<<12 }

// Limits holds the limits of a device that matter to compute shaders.
type Limits struct {
	Grid        [3]uint32 // workgroups of one dispatch, unless it can be split
	Block       [3]uint32 // size of a workgroup
	Invocations int       // in a workgroup
	SharedBytes int       // of workgroup memory
	PushBytes   int       // of push constants

	Sets           int // descriptor sets of a pipeline
	StorageBuffers int // storage buffers of a pipeline
	UniformBuffers int // uniform buffers of a pipeline

	SubgroupSize       int // the default size
	MinSubgroupSize    int
	MaxSubgroupSize    int
	WorkgroupSubgroups int // in a workgroup that requires a subgroup size

	BindingBytes int64 // size of a storage binding
	BindingAlign int64 // its offset is a multiple of this
	UniformBytes int64 // size of a uniform binding
	UniformAlign int64 // its offset is a multiple of this
	BufferBytes  int64 // size of a buffer
	MemoryBytes  int64 // size of the largest device-local heap
}

// MatrixShape is a cooperative multiply-add that a subgroup can do:
// Result (MxN) = A (MxK) * B (KxN) + C (MxN). The element types are "f16",
// "bf16", "f32", "f64", "s8" to "s64" and "u8" to "u64".
type MatrixShape struct {
	M, N, K         int
	A, B, C, Result string
	Saturating      bool
}
