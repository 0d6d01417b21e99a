//go:build !linux

package engine

// hostMemory returns the most memory that this process can have, or 0 if that is not known.
func hostMemory(int64) int64 { return 0 }
