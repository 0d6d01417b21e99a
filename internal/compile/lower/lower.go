// Package lower turns a verified MLIR kernel into core IR.
package lower

import (
	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
)

// Options is what lowering needs to know of the launch.
type Options struct {
	Block [3]int
	// IndexBits is 32 or 64; zero means 32.
	IndexBits int
	// SubgroupSize is the size that the kernel is to see, or 0 if any will do.
	SubgroupSize int
	// DynamicSharedBytes is the size of gpu.dynamic_shared_memory.
	DynamicSharedBytes int
	// HasBase tells, by position, the buffer arguments whose data does not start
	// where their binding does. Each gets a core.Base parameter. It may be nil.
	HasBase []bool
}

// Result is a lowered kernel.
type Result struct {
	// Kernel has a Buffer for each memref, pointer or matrix argument and a Param
	// for each scalar and each dynamic size, stride and offset, used or not.
	Kernel *core.Kernel
	// Formats describes the records that the kernel writes to its Log memory.
	Formats []abi.Format
}

// Kernel lowers a kernel function, with everything that it calls.
func Kernel(fn *mlir.Op, opts Options) (*Result, error) {
	return nil, diag.Errorf(fn.Pos, diag.Internal, "lowering has no rules yet")
}
