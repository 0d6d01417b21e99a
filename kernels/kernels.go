// Package kernels holds vkrun's library of tuned MLIR kernels.
package kernels

import (
	"embed"
	"io/fs"
)

//go:embed *.mlir
var files embed.FS

// FS holds each kernel as NAME.mlir. A file's first line is a comment that sums it
// up, and its "// vkrun:" lines give the defaults of its ${…} parameters.
var FS fs.FS = files
