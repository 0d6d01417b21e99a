package vkhost

// Blocks returns how many Vulkan buffers the device holds.
func (d *Device) Blocks() int { return d.memory.live }

// Allocations returns how many allocations of memory hold them.
func (d *Device) Allocations() int { return len(d.memory.arenas) }

// LimitAllocations replaces the driver's maxMemoryAllocationCount.
func (d *Device) LimitAllocations(n int) { d.memory.mostArenas = n }

// ForgetCoherence makes the device treat its current staging buffer as not coherent.
func (d *Device) ForgetCoherence() { d.queue.staging.flags &^= hostCoherent }
