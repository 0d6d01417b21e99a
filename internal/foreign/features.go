package foreign

import (
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/spv"
)

// vulkanFeatures returns the features that a Vulkan binary needs beyond its capabilities. Any one of
// several features grants a capability, and some have none.
func (b *Binary) vulkanFeatures() (features []string) {
	for _, inst := range b.Instructions {
		for _, feature := range [...]string{b.featureOf(inst), b.subgroupTypeFeature(inst)} {
			if feature != "" && !slices.Contains(features, feature) {
				features = append(features, feature)
			}
		}
	}
	return append(features, b.floatControlFeatures()...)
}

const opReadClock spv.Op = 5056

// floatControls names the execution modes that a device has or lacks for each width of float.
var floatControls = map[uint32]string{
	spv.ExecutionModeDenormPreserve:           "DenormPreserve",
	spv.ExecutionModeDenormFlushToZero:        "DenormFlushToZero",
	spv.ExecutionModeSignedZeroInfNanPreserve: "SignedZeroInfNanPreserve",
	spv.ExecutionModeRoundingModeRTE:          "RoundingModeRTE",
	spv.ExecutionModeRoundingModeRTZ:          "RoundingModeRTZ",
}

// scalarOf returns a type, or that of a vector's components.
func (b *Binary) scalarOf(typ uint32) *spv.Instruction {
	if t := b.Definition(typ); t.Op == spv.OpTypeVector {
		return b.Definition(t.Words[0])
	}
	return b.Definition(typ)
}

// subgroupTypeFeature returns the feature for a subgroup op on narrow numbers or 64-bit integers, or "".
func (b *Binary) subgroupTypeFeature(inst *spv.Instruction) string {
	if (inst.Op < spv.OpGroupNonUniformElect || inst.Op > spv.OpGroupNonUniformQuadSwap) && inst.Op != spv.OpGroupNonUniformRotateKHR {
		return ""
	}
	for _, id := range inst.IDs() {
		if t := b.scalarOf(b.Definition(id).Type); t.Op == spv.OpTypeInt && t.Words[0] != 32 || t.Op == spv.OpTypeFloat && t.Words[0] < 32 {
			return "shaderSubgroupExtendedTypes"
		}
	}
	return ""
}

func (b *Binary) featureOf(inst *spv.Instruction) string {
	switch w := inst.Words; {
	case inst.Op == spv.OpVariable && w[0] == spv.StorageClassWorkgroup && len(w) > 1:
		return "shaderZeroInitializeWorkgroupMemory"
	case inst.Op == spv.OpExecutionModeId && w[1] == spv.ExecutionModeLocalSizeId:
		return "maintenance4"
	case inst.Op == spv.OpExecutionMode && floatControls[w[1]] != "" && len(w) > 2:
		return fmt.Sprintf("shader%sFloat%d", floatControls[w[1]], w[2])
	case inst.Op == spv.OpFmaKHR:
		if scalar := b.scalarOf(inst.Type); scalar.Op == spv.OpTypeFloat {
			return fmt.Sprintf("shaderFmaFloat%d", scalar.Words[0])
		}
	case inst.Op == opReadClock:
		if scope := b.Definition(w[0]); scope.Op == spv.OpConstant && scope.Words[0] == spv.ScopeDevice {
			return "shaderDeviceClock"
		}
		return "shaderSubgroupClock"
	case inst.Op == spv.OpGroupNonUniformRotateKHR && len(w) > 3:
		return "shaderSubgroupRotateClustered"
	case inst.Op == spv.OpAtomicFAddEXT:
		return b.atomicFeature(w[0], "AtomicAdd")
	case inst.Op == spv.OpAtomicFMinEXT || inst.Op == spv.OpAtomicFMaxEXT:
		return b.atomicFeature(w[0], "AtomicMinMax")
	case spv.OpAtomicLoad <= inst.Op && inst.Op <= spv.OpAtomicXor:
		return b.atomicFeature(w[0], "Atomics")
	}
	return ""
}

// atomicFeature returns the feature for a kind of atomic through a pointer, or "" if it needs none.
func (b *Binary) atomicFeature(pointer uint32, kind string) string {
	typ := b.TypeOf(pointer)
	if typ.Op != spv.OpTypePointer {
		return ""
	}
	memory := "Buffer"
	if typ.Words[0] == spv.StorageClassWorkgroup {
		memory = "Shared"
	}
	switch element := b.Definition(typ.Words[1]); {
	case element.Op == spv.OpTypeFloat:
		return fmt.Sprintf("shader%sFloat%d%s", memory, element.Words[0], kind)
	case element.Op == spv.OpTypeInt && element.Words[0] == 64:
		return "shader" + memory + "Int64Atomics"
	}
	return ""
}
