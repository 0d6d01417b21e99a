package compile

import (
	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/target"
)

// maxSharedBytes bounds workgroup memory where the target does not.
const maxSharedBytes = 1 << 24

// Bounds that hold for every target. The first two are SPIR-V's.
const (
	maxMembers      = 16383
	maxParameters   = 255
	maxPrivateBytes = 1 << 24
)

// checkFormatLimits holds a kernel to those bounds; parameters is how many its
// function has in the OpenCL flavour.
func checkFormatLimits(u *unit, parameters int) error {
	k, limit := u.kernel, maxParameters
	if u.target.Flavor == target.Vulkan {
		parameters, limit = len(k.Params), maxMembers
	}
	if parameters > limit {
		return diag.Errorf(k.Pos, diag.Input, "@%s takes %d values, and the limit is %d", k.Name, parameters, limit).
			Hint("pass them in a memref")
	}
	var bytes int64
	for _, m := range k.Memories {
		if m.Space != core.Private {
			continue
		}
		if bytes += m.Bytes; bytes > maxPrivateBytes {
			return diag.Errorf(m.Pos, diag.Input, "an invocation of @%s needs %d bytes of private memory, and the limit is %d",
				k.Name, bytes, maxPrivateBytes).Hint("pass a memref to work in")
		}
	}
	return nil
}

// checkLimits returns the error for the first limit of the target that a kernel
// exceeds, or nil. Too much workgroup memory is blamed on largest.
func checkLimits(source *mlir.Op, k *abi.Kernel, t *target.Target, largest diag.Pos) *diag.Diagnostic {
	over := func(n, limit int) bool { return limit != 0 && n > limit }
	limits, name := t.Limits, source.SymName()
	if n := k.Block[0] * k.Block[1] * k.Block[2]; over(n, limits.Invocations) {
		return diag.Errorf(source.Pos, diag.Device, "a workgroup of @%s has %d invocations (%s), but %s allows %d",
			name, n, sizeText(k.Block), t.Name, limits.Invocations).Hint("use a smaller block and a larger grid")
	}
	for axis, n := range k.Block {
		if over(n, limits.Block[axis]) {
			return diag.Errorf(source.Pos, diag.Device, "the block of @%s is %s, but %s allows %s",
				name, sizeText(k.Block), t.Name, sizeText(limits.Block)).Hint("use a smaller block and a larger grid")
		}
	}
	if limits.SharedBytes == 0 {
		limits.SharedBytes = maxSharedBytes
	}
	if over(k.SharedBytes, limits.SharedBytes) {
		return diag.Errorf(largest, diag.Device, "@%s needs %d bytes of workgroup memory, but %s allows %d",
			name, k.SharedBytes, t.Name, limits.SharedBytes).Hint("use smaller tiles")
	}
	if n := len(k.Slots()); over(n, limits.StorageBuffers) {
		return diag.Errorf(source.Pos, diag.Device, "@%s needs %d storage buffers, but %s allows %d",
			name, n, t.Name, limits.StorageBuffers).Hint("pass several arrays as parts of one memref")
	}
	return nil
}

// exceeded returns a warning if a kernel that fits the device exceeds the limits
// that its module declares.
func exceeded(kernels []*mlir.Op, binary *abi.Module, declared *target.Target) *diag.Diagnostic {
	for i, source := range kernels {
		if d := checkLimits(source, &binary.Kernels[i], declared, source.Pos); d != nil {
			return diag.Errorf(d.Pos, diag.Warning, "%s; the device's limits apply instead", d.Text())
		}
	}
	return nil
}
