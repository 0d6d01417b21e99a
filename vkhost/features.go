package vkhost

import (
	"slices"
	"strings"
)

// An extension is a device extension that matters to compute shaders. Rows come
// after the extensions that they depend on.
type extension struct {
	name  string
	core  int // Vulkan 1.core includes it; 0 for none
	patch int // the revision of the specification that added it, when after 1.2.170
	// structure is the VkStructureType of its features, and features names the
	// members in order. "-" is a member that is left off.
	structure uint32
	features  string
}

// coreFeatures stands for VkPhysicalDeviceFeatures2, which heads the chain.
var coreFeatures = extension{structure: 1000059000, features: strings.Repeat("- ", 33) +
	"shaderUniformBufferArrayDynamicIndexing - shaderStorageBufferArrayDynamicIndexing - - - shaderFloat64 shaderInt64 shaderInt16"}

const (
	driverProperties    = "VK_KHR_driver_properties"
	floatControls       = "VK_KHR_shader_float_controls"
	subgroupSizeControl = "VK_EXT_subgroup_size_control"
	integerDotProduct   = "VK_KHR_shader_integer_dot_product"
	maintenance4        = "VK_KHR_maintenance4"
	cooperativeMatrix   = "VK_KHR_cooperative_matrix"
	memoryModel         = "VK_KHR_vulkan_memory_model"
	partitioned         = "VK_NV_shader_subgroup_partitioned"
)

var extensions = []extension{
	{name: "VK_KHR_portability_subset"}, // must be enabled where it exists
	{name: "VK_KHR_storage_buffer_storage_class", core: 1},
	{name: "VK_KHR_relaxed_block_layout", core: 1},
	{name: "VK_KHR_maintenance3", core: 1},
	{name: "VK_KHR_device_group", core: 1},
	{name: "VK_KHR_16bit_storage", core: 1, structure: 1000083000,
		features: "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16"},
	{name: "VK_KHR_variable_pointers", core: 1, structure: 1000120000,
		features: "variablePointersStorageBuffer variablePointers"},
	{name: driverProperties, core: 2},
	{name: floatControls, core: 2},
	{name: "VK_KHR_spirv_1_4", core: 2},
	{name: "VK_KHR_8bit_storage", core: 2, structure: 1000177000,
		features: "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"},
	{name: "VK_KHR_shader_float16_int8", core: 2, structure: 1000082000, features: "shaderFloat16 shaderInt8"},
	{name: "VK_KHR_shader_atomic_int64", core: 2, structure: 1000180000,
		features: "shaderBufferInt64Atomics shaderSharedInt64Atomics"},
	{name: "VK_KHR_shader_subgroup_extended_types", core: 2, structure: 1000175000, features: "shaderSubgroupExtendedTypes"},
	{name: memoryModel, core: 2, structure: 1000211000,
		features: "vulkanMemoryModel vulkanMemoryModelDeviceScope"},
	{name: "VK_EXT_scalar_block_layout", core: 2, structure: 1000221000, features: "scalarBlockLayout"},
	{name: "VK_KHR_uniform_buffer_standard_layout", core: 2, structure: 1000253000, features: "uniformBufferStandardLayout"},
	{name: "VK_KHR_buffer_device_address", core: 2, structure: 1000257000, features: "bufferDeviceAddress"},
	{name: "VK_EXT_descriptor_indexing", core: 2, structure: 1000161001, features: `
		- - - shaderUniformBufferArrayNonUniformIndexing - shaderStorageBufferArrayNonUniformIndexing
		- - - - - - - - - - - - - runtimeDescriptorArray`},
	{name: "VK_KHR_shader_non_semantic_info", core: 3},
	{name: "VK_KHR_zero_initialize_workgroup_memory", core: 3, structure: 1000325000, features: "shaderZeroInitializeWorkgroupMemory"},
	{name: subgroupSizeControl, core: 3, structure: 1000225002, features: "subgroupSizeControl computeFullSubgroups"},
	{name: integerDotProduct, core: 3, patch: 190, structure: 1000280000, features: "shaderIntegerDotProduct"},
	{name: maintenance4, core: 3, patch: 195, structure: 1000413000, features: "maintenance4"},
	{name: "VK_KHR_shader_subgroup_rotate", core: 4, patch: 276, structure: 1000416000,
		features: "shaderSubgroupRotate shaderSubgroupRotateClustered"},
	{name: "VK_KHR_shader_float_controls2", core: 4, patch: 276, structure: 1000528000, features: "shaderFloatControls2"},
	{name: "VK_KHR_shader_expect_assume", core: 4, patch: 276, structure: 1000544000, features: "shaderExpectAssume"},
	{name: "VK_GOOGLE_decorate_string"},
	{name: "VK_GOOGLE_hlsl_functionality1"},
	{name: "VK_GOOGLE_user_type"},
	{name: "VK_AMD_shader_trinary_minmax"},
	{name: "VK_EXT_shader_subgroup_ballot"},
	{name: "VK_EXT_shader_subgroup_vote"},
	{name: partitioned},
	{name: "VK_KHR_shader_clock", structure: 1000181000, features: "shaderSubgroupClock shaderDeviceClock"},
	{name: "VK_EXT_shader_atomic_float", structure: 1000260000, features: `
		shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics shaderBufferFloat64AtomicAdd
		shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd`},
	{name: "VK_EXT_shader_atomic_float2", patch: 185, structure: 1000273000, features: `
		shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax
		shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax
		shaderSharedFloat16Atomics shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax
		shaderSharedFloat32AtomicMinMax shaderSharedFloat64AtomicMinMax`},
	{name: "VK_KHR_workgroup_memory_explicit_layout", structure: 1000336000, features: `
		workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout
		workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess`},
	{name: "VK_KHR_pipeline_executable_properties", structure: 1000269000, features: "pipelineExecutableInfo"},
	{name: "VK_KHR_shader_subgroup_uniform_control_flow", patch: 182, structure: 1000323000,
		features: "shaderSubgroupUniformControlFlow"},
	{name: "VK_KHR_shader_maximal_reconvergence", patch: 276, structure: 1000434000, features: "shaderMaximalReconvergence"},
	{name: "VK_KHR_shader_quad_control", patch: 276, structure: 1000235000, features: "shaderQuadControl"},
	{name: "VK_EXT_shader_replicated_composites", patch: 286, structure: 1000564000, features: "shaderReplicatedComposites"},
	{name: "VK_KHR_shader_relaxed_extended_instruction", patch: 288, structure: 1000558000, features: "shaderRelaxedExtendedInstruction"},
	{name: "VK_KHR_shader_fma", patch: 329, structure: 1000579000, features: "shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64"},
	{name: cooperativeMatrix, patch: 255, structure: 1000506000, features: "cooperativeMatrix"},
	{name: "VK_KHR_shader_bfloat16", patch: 311, structure: 1000141000,
		features: "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix"},
}

// findFeatures asks for the features of every extension that the device has,
// and keeps the chain and the extension names that will enable them.
func (p *physicalDevice) findFeatures(listed map[string]bool) {
	present := []extension{coreFeatures}
	for _, e := range extensions {
		inCore := e.core != 0 && e.core <= p.info.Version.Minor
		if !inCore && (!listed[e.name] || e.patch > p.instance.known.Patch) {
			continue
		}
		p.info.Extensions = append(p.info.Extensions, e.name)
		if !inCore {
			p.extensions = append(p.extensions, e.name)
		}
		if e.structure != 0 {
			present = append(present, e)
		}
	}
	supported := make([]link, len(present))
	for i, e := range present {
		supported[i].structureType = e.structure
	}
	p.instance.api.features(p.handle, supported)
	p.chooseFeatures(present, supported)
}

// needMemoryModel lists the features that are of no use without vulkanMemoryModel.
var needMemoryModel = []string{"vulkanMemoryModel", "cooperativeMatrix", "shaderBFloat16CooperativeMatrix"}

// chooseFeatures decides what to enable, given the supported features of each extension.
func (p *physicalDevice) chooseFeatures(present []extension, supported []link) {
	// The memory model without its Device scope would forbid that scope to every
	// shader, and so the atomics of those that do not use the model.
	model := slices.IndexFunc(present, func(e extension) bool { return e.name == memoryModel })
	hasModel := model >= 0 && supported[model].words[1] != 0

	p.features = make([]link, len(present))
	p.robustFeatures = slices.Clone(p.features)
	for i, e := range present {
		p.features[i].structureType = e.structure
		for member, name := range strings.Fields(e.features) {
			if name != "-" && supported[i].words[member] != 0 && (hasModel || !slices.Contains(needMemoryModel, name)) {
				p.features[i].words[member] = 1
				p.info.Features = append(p.info.Features, name)
			}
		}
		p.robustFeatures[i] = p.features[i]
		switch e.name {
		case coreFeatures.name:
			p.robustFeatures[i].words[0] = supported[i].words[0] // robustBufferAccess
		case cooperativeMatrix:
			p.robustFeatures[i].words[1] = supported[i].words[1] // cooperativeMatrixRobustBufferAccess
		}
	}
}
