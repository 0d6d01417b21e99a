package mlir

import "github.com/vkrun/vkrun/internal/diag"

// Parse reads and verifies a file. The error is a *diag.Diagnostic.
func Parse(name, text string) (*Module, error) {
	return nil, diag.Errorf(diag.NewFile(name, text).Pos(0), diag.Internal, "the parser is not written yet")
}
