package collective

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/target"
)

// Which invocations share a subgroup. MLIR counts on consecutive linear ids, and Vulkan leaves it to the driver.
//
// A workgroup whose rows are not whole subgroups, such as 13x4x2, is launched as one row. Unless the driver is known to
// fill subgroups in order (NVIDIA, lavapipe), ids are computed from the subgroup and the lane. That takes full
// subgroups; without them, values go through workgroup memory.
//
// A binary that relies on the hardware's size states it in its ABI (--emit abi). With no device and no --subgroup-size,
// the compiler writes code for any size where it can, and else relies on 32.

// ordersLanes reports whether the driver is known to fill subgroups in the order of linear ids.
func (l *legalizer) ordersLanes() bool { return workaround.OrdersLanes.KnownOf(l.target) }

// canNumber reports whether numberByLanes is sure to give each linear id once. Vulkan promises that only
// of full subgroups, and OpenCL fills all but the last. Code for any size leaves it to the ABI.
func (l *legalizer) canNumber() bool {
	if l.target.Flavor == target.OpenCL || l.hardware <= 1 {
		return true
	}
	return l.target.HasFeature("computeFullSubgroups") && l.kernel.Invocations()%l.hardware == 0
}

// flatten makes the workgroup one row when its rows may not be whole subgroups. Some
// drivers start a new subgroup with each row, and cooperative matrices forbid it.
func (l *legalizer) flatten(subgroups bool) {
	k := l.kernel
	block, n, size := k.Block, k.Invocations(), l.hardware
	switch {
	case size == 0 && subgroups:
		size = maxSize
	case size == 0:
		size = DefaultSize
	}
	if block[0] == n || block[0]%size == 0 {
		return
	}
	if limit := l.target.Limits.Block[0]; limit != 0 && n > limit {
		l.shunSubgroups() // the target allows no row that long
		return
	}
	k.Block = [3]int{n, 1, 1}
	replaceLocalIDs(k, block, func(b *core.Builder) *core.Value { return b.ID(core.LocalID, 0) })
}

// numberByLanes computes the local ids from an invocation's subgroup and lane, so that they fill subgroups in order.
func (l *legalizer) numberByLanes() {
	replaceLocalIDs(l.kernel, l.kernel.Block, func(b *core.Builder) *core.Value {
		first := b.Binary(core.Mul, b.ID(core.SubgroupID, 0), l.id(b, core.SubgroupSize, l.hardware))
		return b.Binary(core.Add, first, b.ID(core.LaneID, 0))
	})
}

// replaceLocalIDs makes the local ids the coordinates of a linear id in a block.
func replaceLocalIDs(k *core.Kernel, block [3]int, linear func(*core.Builder) *core.Value) {
	below := [3]int{1, block[0], block[0] * block[1]}
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if op.Code != core.LocalID {
			return nil, false
		}
		id := b.BinaryInt(core.UDiv, linear(b), int64(below[op.Imm]))
		return []*core.Value{b.BinaryInt(core.URem, id, int64(block[op.Imm]))}, true
	})
}
