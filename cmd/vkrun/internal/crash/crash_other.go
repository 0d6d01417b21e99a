//go:build !unix || !cgo

package crash

import "os"

// Handle does nothing on this system.
func Handle(*os.File, int, func(signal string) string) {}
