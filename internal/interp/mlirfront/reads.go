package mlirfront

import "github.com/vkrun/vkrun/internal/mlir"

// Reads reports for each argument of a function whether a run might read its buffer.
func Reads(fn *mlir.Op) []bool { return new(usages).of(fn, 0).reads }
