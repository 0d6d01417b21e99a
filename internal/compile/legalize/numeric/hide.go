package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// HidePatterns keeps a driver from seeing the patterns that it may get wrong; docs/drivers.md
// lists them. A Vulkan binary avoids NVIDIA's whatever its target, since it may end up there.
func HidePatterns(k *core.Kernel, t *target.Target) error {
	if t.Flavor != target.Vulkan && !t.FragileBuiltins {
		return nil
	}
	w := newVeil(k, t.Flavor)
	if t.Flavor == target.Vulkan {
		hideIntegers(k, t, w)
	} else {
		spellOutAbs(k)
	}
	if t.FoldsFloatZero {
		hideZeroOperands(k, w)
	}
	hideFloats(k, w)
	w.finish()
	return nil
}
