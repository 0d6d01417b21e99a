package vkhost

import (
	"slices"

	vk "github.com/vulkan-go/vulkan"
)

// An arena is one allocation of memory, divided into equal slots for blocks.
// A driver may allow as few as 4,096 allocations, and a program can have more buffers.
type arena struct {
	arenaKind
	memory vk.DeviceMemory
	slots  int
	vacant []int64 // the offsets of the slots that hold no block
}

// arenaKind is equal for arenas whose slots are interchangeable.
type arenaKind struct {
	memoryType int
	slotBytes  int64
	shared     bool // false for a block that is mapped, and so needs an allocation to itself
}

// slotsFor returns the size of a new arena, given the blocks of its kind that exist. The
// first few get an allocation each. Later arenas add a sixteenth, which bounds the waste.
func slotsFor(kind arenaKind, blocks int) int {
	const largestArena = 256 << 20
	if !kind.shared {
		return 1
	}
	return max(min(blocks/16, int(largestArena/kind.slotBytes)), 1)
}

// occupy takes a vacant slot, from a new arena if there is none.
func (a *allocator) occupy(kind arenaKind) (_ *arena, offset int64, _ vk.Result) {
	blocks := 0
	for _, r := range a.arenas {
		if r.arenaKind != kind {
			continue
		}
		if n := len(r.vacant); n > 0 {
			offset, r.vacant = r.vacant[n-1], r.vacant[:n-1]
			return r, offset, vk.Success
		}
		blocks += r.slots
	}
	if len(a.arenas) >= a.mostArenas {
		return nil, 0, vk.ErrorTooManyObjects
	}
	r := &arena{arenaKind: kind, slots: slotsFor(kind, blocks)}
	var result vk.Result
	r.memory, result = a.api.allocateMemory(a.device, vk.DeviceSize(int64(r.slots)*kind.slotBytes), kind.memoryType, a.addressed)
	if result < vk.Success {
		return nil, 0, result
	}
	for slot := 1; slot < r.slots; slot++ {
		r.vacant = append(r.vacant, int64(slot)*kind.slotBytes)
	}
	a.arenas = append(a.arenas, r)
	return r, 0, vk.Success
}

// vacate gives a slot back, and frees its arena if that is empty then.
func (a *allocator) vacate(r *arena, offset int64) {
	if r.vacant = append(r.vacant, offset); len(r.vacant) == r.slots {
		vk.FreeMemory(a.device, r.memory, nil)
		a.arenas = slices.DeleteFunc(a.arenas, func(other *arena) bool { return other == r })
	}
}
