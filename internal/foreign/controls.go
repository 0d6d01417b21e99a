package foreign

import (
	"maps"
	"slices"

	"github.com/vkrun/vkrun/internal/spv"
)

// independences has the property of a device that says whether a float control may differ between widths.
var independences = map[uint32]string{
	spv.ExecutionModeRoundingModeRTE: "roundingModeIndependence", spv.ExecutionModeRoundingModeRTZ: "roundingModeIndependence",
	spv.ExecutionModeDenormPreserve: "denormBehaviorIndependence", spv.ExecutionModeDenormFlushToZero: "denormBehaviorIndependence",
}

// floatControlFeatures returns the independence that the binary's float controls need.
func (b *Binary) floatControlFeatures() []string {
	type control struct {
		entry        uint32
		independence string
	}
	modes := map[control]map[uint32]uint32{} // by width
	for _, inst := range b.Instructions {
		if w := inst.Words; inst.Op == spv.OpExecutionMode && len(w) == 3 && independences[w[1]] != "" {
			c := control{w[0], independences[w[1]]}
			if modes[c] == nil {
				modes[c] = map[uint32]uint32{}
			}
			modes[c][w[2]] = w[1]
		}
	}
	needed := map[string]bool{}
	for c, mode := range modes {
		if mode[16] != mode[64] {
			needed[c.independence+"All"] = true
		} else if mode[16] != mode[32] {
			needed[c.independence+"32BitOnly"] = true
		}
	}
	return slices.Sorted(maps.Keys(needed))
}
