package memory

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// NarrowIndices gives every Vulkan access a 32-bit index, which loses nothing, as a
// binding has at most 4 GiB. Addresses then need no 64-bit arithmetic.
func NarrowIndices(k *core.Kernel, t *target.Target) error {
	if t.Flavor == target.Vulkan {
		k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
			if op.Mem != nil {
				op.Args[0] = b.Resize(op.Args[0], core.I32, false)
			}
			return nil, false
		})
	}
	return nil
}
