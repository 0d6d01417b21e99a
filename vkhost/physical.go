package vkhost

import (
	"fmt"
	"math"
	"slices"
	"strings"

	vk "github.com/vulkan-go/vulkan"
)

// physicalDevice is what is known of a device before it is opened.
type physicalDevice struct {
	instance *instance
	handle   vk.PhysicalDevice
	info     Info

	extensions               []string // to enable
	features, robustFeatures []link   // to enable, without and with robust access
	family                   queueFamily
	memoryTypes              []memoryType
	mostAllocations          int
	atomSize                 int64   // flushed ranges are multiples of this
	tickNanoseconds          float64 // of timestamps
}

type memoryType struct {
	flags    vk.MemoryPropertyFlagBits
	heapSize int64
}

var kinds = map[vk.PhysicalDeviceType]Kind{
	vk.PhysicalDeviceTypeOther:         Other,
	vk.PhysicalDeviceTypeIntegratedGpu: Integrated,
	vk.PhysicalDeviceTypeDiscreteGpu:   Discrete,
	vk.PhysicalDeviceTypeVirtualGpu:    Virtual,
	vk.PhysicalDeviceTypeCpu:           Software,
}

// describe queries a device. The error says why it cannot be used.
func (in *instance) describe(handle vk.PhysicalDevice) (*physicalDevice, error) {
	p := &physicalDevice{instance: in, handle: handle}
	p.readCoreProperties()
	if p.info.Version.Minor < 1 {
		return nil, fmt.Errorf("%s has Vulkan %s, and 1.1 is needed", p.info.Name, p.info.Version)
	}
	families := in.api.computeFamilies(handle)
	if len(families) == 0 {
		return nil, fmt.Errorf("%s has no compute queue", p.info.Name)
	}
	timed := slices.IndexFunc(families, func(f queueFamily) bool { return f.timestampBits > 0 })
	p.family = families[max(timed, 0)]
	if timed >= 0 {
		p.info.Features = append(p.info.Features, "timestamps")
	}
	listed, result := in.api.deviceExtensions(handle)
	if err := check(result, "list the extensions of "+p.info.Name); err != nil {
		return nil, err
	}
	p.findFeatures(listed)
	p.readNewerProperties()
	p.readMemoryTypes()
	if p.info.Has("cooperativeMatrix") {
		p.info.Matrices = in.api.matrixShapes(handle)
	}
	slices.Sort(p.info.Features)
	slices.Sort(p.info.Extensions)
	return p, nil
}

func (p *physicalDevice) readCoreProperties() {
	var properties vk.PhysicalDeviceProperties
	vk.GetPhysicalDeviceProperties(p.handle, &properties)
	defer properties.Free()
	properties.Deref()
	limits := &properties.Limits
	limits.Deref()

	version := unpackVersion(properties.ApiVersion)
	if version.Minor > p.instance.known.Minor {
		version = Version{Major: 1, Minor: p.instance.known.Minor}
	}
	p.info = Info{
		Name:     vk.ToString(properties.DeviceName[:]),
		Driver:   fmt.Sprintf("%#x", properties.DriverVersion),
		Kind:     kinds[properties.DeviceType],
		VendorID: properties.VendorID,
		DeviceID: properties.DeviceID,
		Version:  version,
		Limits: Limits{
			Grid:        limits.MaxComputeWorkGroupCount,
			Block:       limits.MaxComputeWorkGroupSize,
			Invocations: int(limits.MaxComputeWorkGroupInvocations),
			SharedBytes: int(limits.MaxComputeSharedMemorySize),
			PushBytes:   int(limits.MaxPushConstantsSize),
			Sets:        int(limits.MaxBoundDescriptorSets),
			StorageBuffers: int(min(limits.MaxPerStageDescriptorStorageBuffers,
				limits.MaxDescriptorSetStorageBuffers, limits.MaxPerStageResources)),
			UniformBuffers: int(min(limits.MaxPerStageDescriptorUniformBuffers, limits.MaxDescriptorSetUniformBuffers)),
			BindingBytes:   int64(limits.MaxStorageBufferRange),
			BindingAlign:   max(int64(limits.MinStorageBufferOffsetAlignment), 1),
			UniformBytes:   int64(limits.MaxUniformBufferRange),
			UniformAlign:   max(int64(limits.MinUniformBufferOffsetAlignment), 1),
		},
	}
	p.mostAllocations = int(limits.MaxMemoryAllocationCount)
	p.atomSize = max(int64(limits.NonCoherentAtomSize), 1)
	p.tickNanoseconds = float64(limits.TimestampPeriod)
}

// propertyStructures lists the property structures that follow Vulkan 1.0,
// each with the extension that brings it, if it is not part of Vulkan 1.1.
var propertyStructures = []struct {
	structure uint32
	extension string
	read      func(*Info, *link)
}{
	{1000094000, "", readSubgroups},
	{1000168000, "", func(i *Info, l *link) { i.Limits.BufferBytes = l.size(2) }}, // maxMemoryAllocationSize
	{1000413001, maintenance4, func(i *Info, l *link) { i.Limits.BufferBytes = min(i.Limits.BufferBytes, l.size(0)) }},
	{1000196000, driverProperties, func(i *Info, l *link) { i.Driver = strings.TrimSpace(l.text(1) + " " + l.text(65)) }},
	{1000197000, floatControls, readFloatControls},
	{1000225000, subgroupSizeControl, readSubgroupSizes},
	{1000280001, integerDotProduct, readDotProducts},
	{1000506002, cooperativeMatrix, func(i *Info, l *link) { keepIfCompute(i, "cooperativeMatrix", l.words[0]) }},
}

func (p *physicalDevice) readNewerProperties() {
	const properties2 = 1000059001
	chain := []link{{structureType: properties2}}
	var readers []func(*Info, *link)
	for _, s := range propertyStructures {
		if s.extension == "" || p.info.Has(s.extension) {
			chain, readers = append(chain, link{structureType: s.structure}), append(readers, s.read)
		}
	}
	p.instance.api.properties(p.handle, chain)
	for i, read := range readers {
		read(&p.info, &chain[i+1])
	}
}

// keepIfCompute drops a feature unless the compute stage supports it.
func keepIfCompute(i *Info, feature string, stages uint32) {
	if vk.ShaderStageFlagBits(stages)&vk.ShaderStageComputeBit == 0 {
		i.Features = slices.DeleteFunc(i.Features, func(f string) bool { return f == feature })
	}
}

func readSubgroups(i *Info, l *link) {
	size, stages, operations := int(l.words[0]), l.words[1], l.words[2]
	i.Limits.SubgroupSize, i.Limits.MinSubgroupSize, i.Limits.MaxSubgroupSize = size, size, size
	i.Limits.WorkgroupSubgroups = i.Limits.Invocations / max(size, 1)
	for bit, class := range []string{"Basic", "Vote", "Arithmetic", "Ballot", "Shuffle", "ShuffleRelative", "Clustered", "Quad", "Partitioned"} {
		if operations>>bit&1 != 0 && (class != "Partitioned" || i.Has(partitioned)) {
			i.Features = append(i.Features, "subgroup"+class)
			keepIfCompute(i, "subgroup"+class, stages)
		}
	}
}

func readSubgroupSizes(i *Info, l *link) {
	i.Limits.MinSubgroupSize, i.Limits.MaxSubgroupSize = int(l.words[0]), int(l.words[1])
	i.Limits.WorkgroupSubgroups = int(l.words[2])
	keepIfCompute(i, "subgroupSizeControl", l.words[3])
}

// readDotProducts notes which dot products of packed bytes the device has instructions for.
func readDotProducts(i *Info, l *link) {
	const first = 3 // after those of vectors of bytes
	for n, kind := range []string{"Unsigned", "Signed", "MixedSignedness"} {
		if l.words[first+n] != 0 {
			i.Features = append(i.Features, "integerDotProduct4x8BitPacked"+kind+"Accelerated")
		}
	}
}

func readFloatControls(i *Info, l *link) {
	independence := map[uint32]string{0: "32BitOnly", 1: "All"}
	for word, name := range []string{"denormBehaviorIndependence", "roundingModeIndependence"} {
		if suffix, ok := independence[l.words[word]]; ok {
			i.Features = append(i.Features, name+suffix)
		}
	}
	word := 2
	for _, mode := range []string{"SignedZeroInfNanPreserve", "DenormPreserve", "DenormFlushToZero", "RoundingModeRTE", "RoundingModeRTZ"} {
		for _, float := range []string{"Float16", "Float32", "Float64"} {
			if l.words[word] != 0 {
				i.Features = append(i.Features, "shader"+mode+float)
			}
			word++
		}
	}
}

func (p *physicalDevice) readMemoryTypes() {
	var memory vk.PhysicalDeviceMemoryProperties
	vk.GetPhysicalDeviceMemoryProperties(p.handle, &memory)
	defer memory.Free()
	memory.Deref()
	for _, t := range memory.MemoryTypes[:memory.MemoryTypeCount] {
		t.Deref()
		heap := memory.MemoryHeaps[t.HeapIndex]
		heap.Deref()
		flags, size := vk.MemoryPropertyFlagBits(t.PropertyFlags), int64(min(heap.Size, math.MaxInt64))
		p.memoryTypes = append(p.memoryTypes, memoryType{flags, size})
		if flags&vk.MemoryPropertyDeviceLocalBit != 0 {
			p.info.Limits.MemoryBytes = max(p.info.Limits.MemoryBytes, size)
		}
	}
}
