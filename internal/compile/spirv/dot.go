package spirv

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
)

var dotProducts = map[core.Code]struct {
	op   spv.Op
	fast string // the property of a device that has an instruction for it
}{
	core.SDot:  {spv.OpSDot, target.FastSignedDot},
	core.UDot:  {spv.OpUDot, target.FastUnsignedDot},
	core.SUDot: {spv.OpSUDot, target.FastMixedDot},
}

// HasFastDot reports whether a target has a kind of dot product, and is faster with it than without.
func HasFastDot(t *target.Target, code core.Code) bool {
	return t.Flavor == target.Vulkan && t.Has(target.DotProduct) && t.Has(target.DotProductInput4x8BitPacked) && t.HasFeature(dotProducts[code].fast)
}

func (f *function) dot(op *core.Op) id {
	f.require(target.DotProduct)
	f.require(target.DotProductInput4x8BitPacked)
	const packed4x8Bit = 0 // a PackedVectorFormat
	return f.emit(dotProducts[op.Code].op, f.typ(core.I32), f.value(op.Args[0]), f.value(op.Args[1]), packed4x8Bit)
}
