// Package compile turns the kernels of a parsed module into SPIR-V. It picks
// the target environment, runs the table of passes, assigns the ABI and calls
// the emitter. It is safe for concurrent use.
package compile

import (
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
)

// Module compiles every kernel of a gpu.module into one binary.
func Module(gpuModule *mlir.Op, opts Options) (*Result, error) {
	return nil, diag.Errorf(gpuModule.Pos, diag.Internal, "the compiler has no passes yet")
}

// Kernel compiles one kernel into a binary of its own.
func Kernel(kernel *mlir.Op, opts Options) (*Result, error) {
	return Module(kernel.Parent(), opts)
}
