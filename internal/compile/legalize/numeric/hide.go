package numeric

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// HidePatterns keeps a Vulkan driver from seeing the patterns that NVIDIA's driver 580
// or Mesa gets wrong; docs/drivers.md lists them.
func HidePatterns(k *core.Kernel, t *target.Target) error {
	if t.Flavor != target.Vulkan {
		return nil
	}
	w := newVeil(k)
	hideIntegers(k, t, w)
	if t.FoldsFloatZero {
		hideZeroOperands(k, w)
	}
	hideFloats(k, w)
	w.finish()
	return nil
}
