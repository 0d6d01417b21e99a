package vkhost

// Blocks returns how many allocations the device holds.
func (d *Device) Blocks() int { return d.memory.live }

// ForgetCoherence makes the device treat its current staging buffer as not coherent.
func (d *Device) ForgetCoherence() { d.queue.staging.flags &^= hostCoherent }
