package engine

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// hostMemory returns the most memory that Go can have, or 0 if that is not known. It has mapped some already.
func hostMemory(own int64) int64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return 0
	}
	limit := (info.Totalram + info.Totalswap) * uint64(info.Unit)
	var addresses syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &addresses) == nil && addresses.Cur < math.MaxInt64 {
		mapped := firstNumber("/proc/self/statm") * uint64(os.Getpagesize())
		limit = min(limit, max(addresses.Cur, mapped+1)-mapped+uint64(own))
	}
	if capped := firstNumber("/sys/fs/cgroup/memory.max"); capped != 0 {
		limit = min(limit, capped)
	}
	return int64(limit)
}

// firstNumber returns the number that a file starts with, or 0.
func firstNumber(path string) (n uint64) {
	if text, err := os.ReadFile(path); err == nil {
		_, _ = fmt.Sscan(string(text), &n) // "max" leaves it 0
	}
	return n
}
