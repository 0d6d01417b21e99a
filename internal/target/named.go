package target

import (
	"fmt"
	"strings"
)

// DefaultName names the target that is used when nothing else gives one.
const DefaultName = "vulkan1.1"

// Names lists the targets that Named knows.
func Names() []string {
	return []string{"vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4", "opencl"}
}

// GuaranteedPushBytes is the size of push constants that every device has.
const GuaranteedPushBytes = 128

var arithmetic = []Capability{Int8, Int16, Int64, Float16, Float64}

// Named returns the target of that name. It has the optional capabilities that
// are common on devices of its version; a binary declares only those it uses.
func Named(name string) (*Target, error) {
	if name == "opencl" {
		return OpenCLDevice(name, V1_2, arithmetic...), nil
	}
	for minor, known := range Names() {
		if name == known {
			return namedVulkan(name, minor), nil
		}
	}
	return nil, fmt.Errorf("unknown target %q; the targets are %s", name, strings.Join(Names(), ", "))
}

func namedVulkan(name string, minor int) *Target {
	t := newVulkan(name, minor)
	t.Limits = Limits{Block: [3]int{1024, 1024, 1024}, Invocations: 1024, PushBytes: GuaranteedPushBytes}
	t.add(arithmetic...)
	t.add(Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess)
	if minor >= 1 {
		t.add(SignedZeroInfNanPreserve, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot,
			GroupNonUniformShuffle, GroupNonUniformShuffleRelative, GroupNonUniformClustered)
	}
	if minor >= 2 {
		t.add(RoundingModeRTE)
	}
	if minor >= 3 {
		t.add(VulkanMemoryModel, VulkanMemoryModelDeviceScope, CooperativeMatrixKHR, DotProduct, DotProductInput4x8BitPacked)
		t.Matrices = []Matrix{{16, 16, 16, "f16", "f16", "f16", "f16"}, {16, 16, 16, "f16", "f16", "f32", "f32"}}
		t.extensions[ExtSubgroupUniformFlow] = true
	}
	if minor >= 4 {
		t.add(GroupNonUniformRotateKHR)
		t.Limits.PushBytes = 2 * GuaranteedPushBytes
	}
	t.addExtensions()
	t.addFeatures()
	return t
}

// newVulkan returns what every device of Vulkan 1.minor has.
func newVulkan(name string, minor int) *Target {
	versions := []Version{V1_0, V1_3, V1_5, V1_6}
	t := newTarget(name, Vulkan, versions[min(max(minor, 0), len(versions)-1)])
	t.add(Shader, "Matrix")
	if minor >= 1 {
		t.extensions[ExtStorageBufferClass] = true
	}
	return t
}

// VulkanDevice returns the target for a device of Vulkan 1.minor with these
// enabled extensions and features, the latter named as the members of Vulkan's
// structures are. The caller fills in Limits, Subgroup and Matrices.
func VulkanDevice(name string, minor int, features []string) *Target {
	t := newVulkan(name, minor)
	for _, feature := range features {
		t.features[feature] = true
		if extension, ok := bareExtensions[feature]; ok {
			t.extensions[extension] = true
		}
	}
	t.dropTiedControl(RoundingModeRTE, "roundingModeIndependence", true)
	t.dropTiedControl(DenormPreserve, "denormBehaviorIndependence", false)
	if t.features["storageBuffer8BitAccess"] || t.features["storageBuffer16BitAccess"] {
		t.extensions[ExtStorageBufferClass] = true // their extensions depend on it
	}
	for _, row := range capabilityTable {
		for feature := range strings.FieldsSeq(row.features) {
			if t.features[feature] {
				t.add(row.name)
			}
		}
	}
	t.addExtensions()
	return t
}

// dropTiedControl removes a float control that the compiler could not set,
// because the device wants it alike for widths that cannot all have it. The
// compiler sets it for f32 only if for32 is true.
func (t *Target) dropTiedControl(control Capability, independence string, for32 bool) {
	features := control.Features()
	f16, f32, f64 := features[0], features[1], features[2]
	switch {
	case t.features[independence+"All"]:
		t.features[independence+"32BitOnly"] = true
	case t.features[independence+"32BitOnly"]:
		if t.features[f16] != t.features[f64] {
			delete(t.features, f16)
			delete(t.features, f64)
		}
	case !for32 || !t.features[f16] || !t.features[f32] || !t.features[f64]:
		for _, feature := range features {
			delete(t.features, feature)
		}
	}
}

// OpenCLDevice returns the target for an OpenCL device that takes SPIR-V up to
// a version and has these capabilities beyond those of the full profile. The
// caller fills in Limits and Subgroup.
func OpenCLDevice(name string, version Version, optional ...Capability) *Target {
	t := newTarget(name, OpenCL, version)
	t.add(Kernel, Addresses, Int8, Int16, Int64, Float16Buffer, "Linkage", "Vector16", "GenericPointer")
	t.add(optional...)
	t.addExtensions()
	t.addFeatures()
	return t
}

// Declared returns the environment that a #spirv.vce attribute spells out. A
// capability counts as written even if its extension is not listed. The caller
// fills in Limits and Subgroup.
func Declared(version Version, capabilities, extensions []string) *Target {
	t := newTarget("the declared target environment", Vulkan, version)
	for _, name := range capabilities {
		if c, ok := findCapability(name); ok {
			t.add(c)
		}
	}
	if t.Has(Kernel) {
		t.Flavor = OpenCL
	}
	for _, name := range extensions {
		t.extensions[name] = true
	}
	t.addExtensions()
	t.addFeatures()
	return t
}
