package target

import "strings"

// Capability is a capability of SPIR-V, by its name in the specification.
type Capability string

// The capabilities that the compiler asks about.
const (
	Shader    Capability = "Shader"
	Kernel    Capability = "Kernel"
	Addresses Capability = "Addresses"

	Int8          Capability = "Int8"
	Int16         Capability = "Int16"
	Int64         Capability = "Int64"
	Float16       Capability = "Float16"
	Float16Buffer Capability = "Float16Buffer"
	Float64       Capability = "Float64"

	StorageBuffer8BitAccess  Capability = "StorageBuffer8BitAccess"
	StorageBuffer16BitAccess Capability = "StorageBuffer16BitAccess"

	WorkgroupMemoryExplicitLayoutKHR            Capability = "WorkgroupMemoryExplicitLayoutKHR"
	WorkgroupMemoryExplicitLayout8BitAccessKHR  Capability = "WorkgroupMemoryExplicitLayout8BitAccessKHR"
	WorkgroupMemoryExplicitLayout16BitAccessKHR Capability = "WorkgroupMemoryExplicitLayout16BitAccessKHR"

	Int64Atomics           Capability = "Int64Atomics"
	AtomicFloat16AddEXT    Capability = "AtomicFloat16AddEXT"
	AtomicFloat32AddEXT    Capability = "AtomicFloat32AddEXT"
	AtomicFloat64AddEXT    Capability = "AtomicFloat64AddEXT"
	AtomicFloat16MinMaxEXT Capability = "AtomicFloat16MinMaxEXT"
	AtomicFloat32MinMaxEXT Capability = "AtomicFloat32MinMaxEXT"
	AtomicFloat64MinMaxEXT Capability = "AtomicFloat64MinMaxEXT"

	Groups                         Capability = "Groups"
	GroupNonUniform                Capability = "GroupNonUniform"
	GroupNonUniformVote            Capability = "GroupNonUniformVote"
	GroupNonUniformArithmetic      Capability = "GroupNonUniformArithmetic"
	GroupNonUniformBallot          Capability = "GroupNonUniformBallot"
	GroupNonUniformShuffle         Capability = "GroupNonUniformShuffle"
	GroupNonUniformShuffleRelative Capability = "GroupNonUniformShuffleRelative"
	GroupNonUniformClustered       Capability = "GroupNonUniformClustered"
	GroupNonUniformRotateKHR       Capability = "GroupNonUniformRotateKHR"

	SignedZeroInfNanPreserve Capability = "SignedZeroInfNanPreserve"
	DenormPreserve           Capability = "DenormPreserve"
	RoundingModeRTE          Capability = "RoundingModeRTE"

	DotProduct                  Capability = "DotProduct"
	DotProductInput4x8BitPacked Capability = "DotProductInput4x8BitPacked"

	VulkanMemoryModel            Capability = "VulkanMemoryModel"
	VulkanMemoryModelDeviceScope Capability = "VulkanMemoryModelDeviceScope"
	CooperativeMatrixKHR         Capability = "CooperativeMatrixKHR"
)

// never stands for a version when only an extension brings a capability.
const never Version = 1 << 10

type capabilityRow struct {
	name      Capability
	implies   Capability
	since     Version // the version that has it without an extension
	extension string
	features  string // Vulkan features or extensions, of which any one grants it
}

const (
	extFloatControls  = "SPV_KHR_float_controls"
	extExplicitLayout = "SPV_KHR_workgroup_memory_explicit_layout"
	extAtomicAdd      = "SPV_EXT_shader_atomic_float_add"
	extAtomicMinMax   = "SPV_EXT_shader_atomic_float_min_max"
	extDotProduct     = "SPV_KHR_integer_dot_product"
	extIndexing       = "SPV_EXT_descriptor_indexing"
	extMemoryModel    = "SPV_KHR_vulkan_memory_model"
)

// Extensions of SPIR-V that no capability stands for.
const (
	ExtStorageBufferClass   = "SPV_KHR_storage_buffer_storage_class"
	ExtVariablePointers     = "SPV_KHR_variable_pointers"
	ExtSubgroupUniformFlow  = "SPV_KHR_subgroup_uniform_control_flow"
	ExtMaximalReconvergence = "SPV_KHR_maximal_reconvergence"
)

var capabilityTable = []capabilityRow{
	{name: Shader},
	{name: Kernel},
	{name: Addresses},
	{name: Groups},
	{name: Float16Buffer, implies: Kernel},
	{name: "Matrix"},
	{name: "Linkage"},
	{name: "Vector16", implies: Kernel},
	{name: "GenericPointer", implies: Addresses},
	{name: Int8, features: "shaderInt8"},
	{name: Int16, features: "shaderInt16"},
	{name: Int64, features: "shaderInt64"},
	{name: Float16, features: "shaderFloat16"},
	{name: Float64, features: "shaderFloat64"},
	{StorageBuffer8BitAccess, "", V1_5, "SPV_KHR_8bit_storage", "storageBuffer8BitAccess"},
	{"UniformAndStorageBuffer8BitAccess", StorageBuffer8BitAccess, V1_5, "SPV_KHR_8bit_storage", "uniformAndStorageBuffer8BitAccess"},
	{"StoragePushConstant8", "", V1_5, "SPV_KHR_8bit_storage", "storagePushConstant8"},
	{StorageBuffer16BitAccess, "", V1_3, "SPV_KHR_16bit_storage", "storageBuffer16BitAccess"},
	{"UniformAndStorageBuffer16BitAccess", StorageBuffer16BitAccess, V1_3, "SPV_KHR_16bit_storage", "uniformAndStorageBuffer16BitAccess"},
	{"StoragePushConstant16", "", V1_3, "SPV_KHR_16bit_storage", "storagePushConstant16"},
	{"VariablePointersStorageBuffer", Shader, V1_3, ExtVariablePointers, "variablePointersStorageBuffer"},
	{"VariablePointers", "VariablePointersStorageBuffer", V1_3, ExtVariablePointers, "variablePointers"},
	{WorkgroupMemoryExplicitLayoutKHR, Shader, never, extExplicitLayout, "workgroupMemoryExplicitLayout"},
	{WorkgroupMemoryExplicitLayout8BitAccessKHR, WorkgroupMemoryExplicitLayoutKHR, never, extExplicitLayout, "workgroupMemoryExplicitLayout8BitAccess"},
	{WorkgroupMemoryExplicitLayout16BitAccessKHR, WorkgroupMemoryExplicitLayoutKHR, never, extExplicitLayout, "workgroupMemoryExplicitLayout16BitAccess"},
	{name: Int64Atomics, implies: Int64, features: "shaderBufferInt64Atomics shaderSharedInt64Atomics"},
	{AtomicFloat16AddEXT, "", never, "SPV_EXT_shader_atomic_float16_add", "shaderBufferFloat16AtomicAdd shaderSharedFloat16AtomicAdd"},
	{AtomicFloat32AddEXT, "", never, extAtomicAdd, "shaderBufferFloat32AtomicAdd shaderSharedFloat32AtomicAdd"},
	{AtomicFloat64AddEXT, "", never, extAtomicAdd, "shaderBufferFloat64AtomicAdd shaderSharedFloat64AtomicAdd"},
	{AtomicFloat16MinMaxEXT, "", never, extAtomicMinMax, "shaderBufferFloat16AtomicMinMax shaderSharedFloat16AtomicMinMax"},
	{AtomicFloat32MinMaxEXT, "", never, extAtomicMinMax, "shaderBufferFloat32AtomicMinMax shaderSharedFloat32AtomicMinMax"},
	{AtomicFloat64MinMaxEXT, "", never, extAtomicMinMax, "shaderBufferFloat64AtomicMinMax shaderSharedFloat64AtomicMinMax"},
	{GroupNonUniform, "", V1_3, "", "subgroupBasic"},
	{GroupNonUniformVote, GroupNonUniform, V1_3, "", "subgroupVote"},
	{GroupNonUniformArithmetic, GroupNonUniform, V1_3, "", "subgroupArithmetic"},
	{GroupNonUniformBallot, GroupNonUniform, V1_3, "", "subgroupBallot"},
	{GroupNonUniformShuffle, GroupNonUniform, V1_3, "", "subgroupShuffle"},
	{GroupNonUniformShuffleRelative, GroupNonUniform, V1_3, "", "subgroupShuffleRelative"},
	{GroupNonUniformClustered, GroupNonUniform, V1_3, "", "subgroupClustered"},
	{"GroupNonUniformQuad", GroupNonUniform, V1_3, "", "subgroupQuad"},
	{GroupNonUniformRotateKHR, GroupNonUniform, never, "SPV_KHR_subgroup_rotate", "shaderSubgroupRotate"},
	{"GroupNonUniformPartitionedEXT", GroupNonUniform, never, "SPV_NV_shader_subgroup_partitioned", "subgroupPartitioned"},
	{"QuadControlKHR", "", never, "SPV_KHR_quad_control", "shaderQuadControl"},
	{"SubgroupBallotKHR", "", never, "SPV_KHR_shader_ballot", "VK_EXT_shader_subgroup_ballot"},
	{"SubgroupVoteKHR", "", never, "SPV_KHR_subgroup_vote", "VK_EXT_shader_subgroup_vote"},
	{SignedZeroInfNanPreserve, "", V1_4, extFloatControls, "shaderSignedZeroInfNanPreserveFloat16 shaderSignedZeroInfNanPreserveFloat32 shaderSignedZeroInfNanPreserveFloat64"},
	{DenormPreserve, "", V1_4, extFloatControls, "shaderDenormPreserveFloat16 shaderDenormPreserveFloat32 shaderDenormPreserveFloat64"},
	{"DenormFlushToZero", "", V1_4, extFloatControls, "shaderDenormFlushToZeroFloat16 shaderDenormFlushToZeroFloat32 shaderDenormFlushToZeroFloat64"},
	{RoundingModeRTE, "", V1_4, extFloatControls, "shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat32 shaderRoundingModeRTEFloat64"},
	{"RoundingModeRTZ", "", V1_4, extFloatControls, "shaderRoundingModeRTZFloat16 shaderRoundingModeRTZFloat32 shaderRoundingModeRTZFloat64"},
	{"FloatControls2", "", never, "SPV_KHR_float_controls2", "shaderFloatControls2"},
	{"FMAKHR", "", never, "SPV_KHR_fma", "shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64"},
	{DotProduct, "", V1_6, extDotProduct, "shaderIntegerDotProduct"},
	{"DotProductInputAll", "", V1_6, extDotProduct, "shaderIntegerDotProduct"},
	{"DotProductInput4x8Bit", "", V1_6, extDotProduct, "shaderIntegerDotProduct"},
	{DotProductInput4x8BitPacked, "", V1_6, extDotProduct, "shaderIntegerDotProduct"},
	{"BFloat16TypeKHR", "", never, "SPV_KHR_bfloat16", "shaderBFloat16Type"},
	{"BFloat16DotProductKHR", "BFloat16TypeKHR", never, "SPV_KHR_bfloat16", "shaderBFloat16DotProduct"},
	{"BFloat16CooperativeMatrixKHR", "BFloat16TypeKHR", never, "SPV_KHR_bfloat16", "shaderBFloat16CooperativeMatrix"},
	{"PhysicalStorageBufferAddresses", Shader, V1_5, "SPV_KHR_physical_storage_buffer", "bufferDeviceAddress"},
	{name: "UniformBufferArrayDynamicIndexing", implies: Shader, features: "shaderUniformBufferArrayDynamicIndexing"},
	{name: "StorageBufferArrayDynamicIndexing", implies: Shader, features: "shaderStorageBufferArrayDynamicIndexing"},
	{"ShaderNonUniform", Shader, V1_5, extIndexing, "VK_EXT_descriptor_indexing"},
	{"RuntimeDescriptorArray", Shader, V1_5, extIndexing, "runtimeDescriptorArray"},
	{"UniformBufferArrayNonUniformIndexing", "ShaderNonUniform", V1_5, extIndexing, "shaderUniformBufferArrayNonUniformIndexing"},
	{"StorageBufferArrayNonUniformIndexing", "ShaderNonUniform", V1_5, extIndexing, "shaderStorageBufferArrayNonUniformIndexing"},
	{"DeviceGroup", "", V1_3, "SPV_KHR_device_group", "VK_KHR_device_group"},
	{"ShaderClockKHR", "", never, "SPV_KHR_shader_clock", "shaderSubgroupClock shaderDeviceClock"},
	{"ExpectAssumeKHR", "", never, "SPV_KHR_expect_assume", "shaderExpectAssume"},
	{"ReplicatedCompositesEXT", "", never, "SPV_EXT_replicated_composites", "shaderReplicatedComposites"},
	{"BitInstructions", "", never, "SPV_KHR_bit_instructions", ""},
	{VulkanMemoryModel, "", V1_5, extMemoryModel, "vulkanMemoryModel"},
	{VulkanMemoryModelDeviceScope, "", V1_5, extMemoryModel, "vulkanMemoryModelDeviceScope"},
	{CooperativeMatrixKHR, VulkanMemoryModel, never, "SPV_KHR_cooperative_matrix", "cooperativeMatrix"},
}

// bareExtensions maps the Vulkan features and extensions that bring an extension of SPIR-V with no capability to it.
var bareExtensions = map[string]string{
	"VK_KHR_storage_buffer_storage_class": ExtStorageBufferClass,
	"VK_KHR_shader_non_semantic_info":     "SPV_KHR_non_semantic_info",
	"VK_AMD_shader_trinary_minmax":        "SPV_AMD_shader_trinary_minmax",
	"shaderSubgroupUniformControlFlow":    ExtSubgroupUniformFlow,
	"shaderMaximalReconvergence":          ExtMaximalReconvergence,
	"shaderRelaxedExtendedInstruction":    "SPV_KHR_relaxed_extended_instruction",
	// A binary may name these and use none of their capabilities.
	"VK_KHR_variable_pointers":     ExtVariablePointers,
	"VK_KHR_16bit_storage":         "SPV_KHR_16bit_storage",
	"VK_KHR_8bit_storage":          "SPV_KHR_8bit_storage",
	"VK_KHR_shader_float_controls": extFloatControls,
}

// bareFeatures are the Vulkan features that allow something in a shader with neither a capability nor an extension.
var bareFeatures = []string{
	"scalarBlockLayout", "uniformBufferStandardLayout", "workgroupMemoryExplicitLayoutScalarBlockLayout",
	"shaderZeroInitializeWorkgroupMemory", "maintenance4", "shaderSubgroupRotateClustered",
	"subgroupSizeControl", "roundingModeIndependenceAll", "denormBehaviorIndependenceAll",
	"shaderBufferFloat16Atomics", "shaderBufferFloat32Atomics", "shaderBufferFloat64Atomics",
	"shaderSharedFloat16Atomics", "shaderSharedFloat32Atomics", "shaderSharedFloat64Atomics",
}

// featureExtensions are the Vulkan extensions that bring the other features in these tables.
const featureExtensions = `
	VK_KHR_relaxed_block_layout VK_KHR_maintenance3 VK_KHR_maintenance4 VK_KHR_spirv_1_4 VK_KHR_shader_float16_int8
	VK_KHR_shader_atomic_int64 VK_EXT_shader_atomic_float VK_EXT_shader_atomic_float2 VK_KHR_vulkan_memory_model
	VK_EXT_scalar_block_layout VK_KHR_uniform_buffer_standard_layout VK_KHR_buffer_device_address
	VK_KHR_workgroup_memory_explicit_layout VK_KHR_zero_initialize_workgroup_memory
	VK_EXT_subgroup_size_control VK_KHR_shader_subgroup_extended_types VK_KHR_shader_subgroup_rotate
	VK_KHR_shader_subgroup_uniform_control_flow VK_KHR_shader_maximal_reconvergence VK_KHR_shader_quad_control
	VK_NV_shader_subgroup_partitioned VK_KHR_cooperative_matrix VK_KHR_shader_integer_dot_product VK_KHR_shader_bfloat16
	VK_KHR_shader_float_controls2 VK_KHR_shader_fma VK_KHR_shader_expect_assume VK_KHR_shader_clock
	VK_EXT_shader_replicated_composites VK_KHR_shader_relaxed_extended_instruction
	VK_GOOGLE_decorate_string VK_GOOGLE_hlsl_functionality1 VK_GOOGLE_user_type`

// The properties of a Vulkan device that has instructions for dot products of packed bytes.
const (
	FastUnsignedDot = "integerDotProduct4x8BitPackedUnsignedAccelerated"
	FastSignedDot   = "integerDotProduct4x8BitPackedSignedAccelerated"
	FastMixedDot    = "integerDotProduct4x8BitPackedMixedSignednessAccelerated"
)

// impliedFeatures are the features that no capability stands for and that a
// target is taken to have unless it is a Vulkan device.
var impliedFeatures = []string{
	"shaderSubgroupExtendedTypes", "computeFullSubgroups", "roundingModeIndependence32BitOnly", "denormBehaviorIndependence32BitOnly",
	FastUnsignedDot, FastSignedDot, FastMixedDot,
}

func (c Capability) row() (capabilityRow, bool) {
	for _, row := range capabilityTable {
		if row.name == c {
			return row, true
		}
	}
	return capabilityRow{}, false
}

// Known reports whether this package can tell if a device has the capability.
func (c Capability) Known() bool {
	_, ok := c.row()
	return ok
}

// Implies reports whether c is other or brings it along.
func (c Capability) Implies(other Capability) bool {
	for c != "" && c != other {
		row, _ := c.row()
		c = row.implies
	}
	return c != ""
}

// Source says where a capability comes from: the extension, if there is one,
// and the version from which none is needed, if core is true.
func (c Capability) Source() (extension string, since Version, core bool) {
	row, _ := c.row()
	return row.extension, row.since, row.since != never
}

// Features returns the Vulkan features of which any one grants the capability.
func (c Capability) Features() []string {
	row, _ := c.row()
	return strings.Fields(row.features)
}

// findCapability resolves a name, or an older spelling of it, whatever its case.
func findCapability(name string) (Capability, bool) {
	switch name {
	case "StorageUniformBufferBlock16":
		name = string(StorageBuffer16BitAccess)
	case "StorageUniform16":
		name = "UniformAndStorageBuffer16BitAccess"
	case "VulkanMemoryModelKHR", "VulkanMemoryModelDeviceScopeKHR", "DotProductKHR",
		"DotProductInputAllKHR", "DotProductInput4x8BitKHR", "DotProductInput4x8BitPackedKHR":
		name = strings.TrimSuffix(name, "KHR")
	case "GroupNonUniformPartitionedNV":
		name = "GroupNonUniformPartitionedEXT"
	}
	for _, row := range capabilityTable {
		if strings.EqualFold(string(row.name), name) {
			return row.name, true
		}
	}
	return "", false
}

// hideable lists, for a message, the capabilities that are most often hidden.
func hideable() string {
	return "Int8, Int16, Int64, Float16, Float64, StorageBuffer8BitAccess, StorageBuffer16BitAccess " +
		"and the others that docs/reference/targets.md lists"
}
