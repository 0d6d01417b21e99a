package engine

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// hostMemory returns the most memory that this process can have, or 0 if that is not known.
func hostMemory() int64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return 0
	}
	limit := (info.Totalram + info.Totalswap) * uint64(info.Unit)
	for _, resource := range []int{syscall.RLIMIT_AS, syscall.RLIMIT_DATA} {
		var set syscall.Rlimit
		if syscall.Getrlimit(resource, &set) == nil {
			limit = min(limit, set.Cur)
		}
	}
	text, _ := os.ReadFile("/sys/fs/cgroup/memory.max") // only a container has it
	if capped, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
		limit = min(limit, capped)
	}
	return int64(limit)
}
