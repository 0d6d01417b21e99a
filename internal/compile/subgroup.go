package compile

import (
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
)

// maxSubgroupSize is Vulkan's bound.
const maxSubgroupSize = 128

// SubgroupSize returns the subgroup size that a kernel is to see: the given one, unless
// it is zero, else that of spirv.entry_point_abi, else the widest warp that passes values to or from
// its lane 0, else zero for the target's.
func SubgroupSize(kernel *mlir.Op, given int) (int, error) {
	size, err := askedSubgroupSize(kernel, given)
	if err != nil {
		return 0, err
	}
	for asked := size; ; {
		wider := kernel.Reaches(func(op *mlir.Op) bool { return op.ExchangesInWarp() && op.IntAttr("warp_size") > int64(size) })
		if wider == nil {
			return size, nil
		}
		if size = int(wider.IntAttr("warp_size")); asked != 0 {
			return 0, diag.Errorf(wider.Pos, diag.Input, "%s has %d lanes, but a subgroup has %d", wider.Name(), size, asked).Hint("use %s",
				diag.Flag("--subgroup-size", size))
		}
	}
}

func askedSubgroupSize(kernel *mlir.Op, given int) (int, error) {
	entryPoint, ok := kernel.Attr("spirv.entry_point_abi").(*mlir.DialectAttr)
	if given != 0 || !ok || entryPoint.Get("subgroup_size") == nil {
		return given, nil
	}
	declared := entryPoint.Get("subgroup_size")
	size, _ := declared.(mlir.IntAttr)
	if n := size.Value; n < 1 || n > maxSubgroupSize || n&(n-1) != 0 {
		return 0, diag.Errorf(kernel.Pos, diag.Input, "the subgroup_size in spirv.entry_point_abi is a power of two up to %d, not %s", maxSubgroupSize, declared)
	}
	return int(size.Value), nil
}
