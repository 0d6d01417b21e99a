package testenv

import (
	"os"
	"path/filepath"
)

// UsePoCL points the OpenCL ICD loader at the PoCL in .tools, if there is one
// and nothing else has been chosen. Call it before the first use of OpenCL.
func UsePoCL() {
	vendors := filepath.Join(root, ".tools", "pocl", "etc", "OpenCL", "vendors")
	if _, err := os.Stat(vendors); err == nil && os.Getenv("OCL_ICD_VENDORS") == "" {
		_ = os.Setenv("OCL_ICD_VENDORS", vendors) // fails only for a malformed name
	}
}
