package vkhost

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	vk "github.com/vulkan-go/vulkan"
)

// Buffer is a range of device memory.
type Buffer struct {
	device *Device
	size   int64
	block  *block
	closed bool
}

// NewBuffer allocates size bytes, whose contents are undefined. Memory that is
// closed is kept for reuse, so a small buffer for each launch costs little.
func (d *Device) NewBuffer(size int64) (*Buffer, error) {
	limits := d.Info().Limits
	switch {
	case d.queue.fence == vk.NullFence: // it has no memory either
		return nil, d.queue.lost
	case size < 0:
		return nil, fmt.Errorf("a buffer cannot have %d bytes", size)
	case size > limits.MemoryBytes:
		return nil, fmt.Errorf("cannot allocate %d bytes: the device is %w (it has %d bytes)", size, ErrOutOfMemory, limits.MemoryBytes)
	case padded(size) > limits.BufferBytes:
		return nil, unsupported("a buffer of %d bytes; the limit is %d", size, limits.BufferBytes)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, errClosed
	}
	block, err := d.memory.take(padded(size))
	if err != nil {
		return nil, err
	}
	b := &Buffer{device: d, size: size, block: block}
	d.buffers[b] = struct{}{}
	return b, nil
}

// padded returns the size of a buffer in whole words, of which it has at least
// one. Shaders reach narrow elements through words, and Vulkan has no empty buffers.
func padded(size int64) int64 { return max(roundUp(size, 4), 4) }

func roundUp(n, multiple int64) int64 { return (n + multiple - 1) / multiple * multiple }

// ceilPow2 returns the least power of two that is at least n, for n > 0.
func ceilPow2(n int64) int64 { return 1 << bits.Len64(uint64(n-1)) }

// Size returns the size that the buffer was made with. Steps may also use the
// padding up to the next multiple of four bytes.
func (b *Buffer) Size() int64 { return b.size }

// Address returns the address at which shaders reach the buffer through physical
// pointers. It is 0 once the buffer is closed, or if the device lacks "bufferDeviceAddress".
func (b *Buffer) Address() uint64 {
	d := b.device
	d.mu.Lock()
	defer d.mu.Unlock()
	if b.closed || d.closed || !d.memory.addressed {
		return 0
	}
	return d.api.bufferAddress(d.handle, b.block.buffer)
}

// Close frees the buffer. Closing it twice, or after its device, is harmless.
func (b *Buffer) Close() {
	d := b.device
	d.mu.Lock()
	defer d.mu.Unlock()
	if b.closed || d.closed {
		return
	}
	b.closed = true
	delete(d.buffers, b)
	d.retire(func() { d.memory.recycle(b.block) })
}

// block is a Vulkan buffer in a slot of an arena.
type block struct {
	buffer vk.Buffer
	arena  *arena
	offset int64 // in the arena
	flags  vk.MemoryPropertyFlagBits
	size   int64
}

const (
	// Blocks up to largestSpare come in powers of two and are kept for reuse,
	// because a driver can take a millisecond to allocate or free one.
	smallestBlock = 256
	largestSpare  = 16 << 20
	spareBytes    = 128 << 20
	mostSpares    = 256
)

// allocator makes the blocks of one device.
type allocator struct {
	api       api
	device    vk.Device
	types     []memoryType
	addressed bool     // blocks have device addresses
	spares    []*block // oldest first
	spared    int64    // their total size
	live      int      // blocks that exist, spares included

	arenas     []*arena
	mostArenas int
}

// A placement asks for memory that has all of one set of properties and none of another.
type placement struct{ with, without vk.MemoryPropertyFlagBits }

const (
	deviceLocal  = vk.MemoryPropertyDeviceLocalBit
	hostVisible  = vk.MemoryPropertyHostVisibleBit
	hostCoherent = vk.MemoryPropertyHostCoherentBit
	hostCached   = vk.MemoryPropertyHostCachedBit
)

// Placements, best first. A buffer never spills into host memory, where it
// would work but spoil every timing. Uncached memory is very slow to read.
var (
	onDevice = []placement{{with: deviceLocal, without: hostVisible}, {with: deviceLocal}}
	onHost   = []placement{
		{with: hostVisible | hostCached, without: deviceLocal}, {with: hostVisible | hostCached},
		{with: hostVisible, without: deviceLocal}, {with: hostVisible},
	}
)

// chooseType returns the index of the best memory type that is allowed and large enough.
func chooseType(types []memoryType, allowed uint32, size int64, placements []placement) (int, bool) {
	// Other properties mark memory that is lazy, protected or needs an extension.
	const ordinary = deviceLocal | hostVisible | hostCoherent | hostCached
	for _, p := range placements {
		for i, t := range types {
			if allowed>>i&1 != 0 && t.flags&p.with == p.with && t.flags&(p.without|^ordinary) == 0 && size <= t.heapSize {
				return i, true
			}
		}
	}
	return 0, false
}

// take returns a device-local block of at least size bytes.
func (a *allocator) take(size int64) (*block, error) {
	if size <= largestSpare {
		size = ceilPow2(max(size, smallestBlock))
		for i, b := range slices.Backward(a.spares) {
			if b.size == size {
				a.spares, a.spared = slices.Delete(a.spares, i, i+1), a.spared-size
				return b, nil
			}
		}
	}
	b, err := a.allocate(size, onDevice, true)
	if errors.Is(err, ErrOutOfMemory) && len(a.spares) > 0 {
		a.dropSpares()
		return a.allocate(size, onDevice, true)
	}
	return b, err
}

func (a *allocator) recycle(b *block) {
	if b.size > largestSpare {
		a.free(b)
		return
	}
	a.spares, a.spared = append(a.spares, b), a.spared+b.size
	for a.spared > spareBytes || len(a.spares) > mostSpares {
		oldest := a.spares[0]
		a.spares, a.spared = a.spares[1:], a.spared-oldest.size
		a.free(oldest)
	}
}

func (a *allocator) dropSpares() {
	for _, b := range a.spares {
		a.free(b)
	}
	a.spares, a.spared = nil, 0
}

// allocate makes a block. Unless it may share an arena, its offset is 0.
func (a *allocator) allocate(size int64, placements []placement, shared bool) (*block, error) {
	action := fmt.Sprintf("allocate %d bytes", size)
	info := vk.BufferCreateInfo{
		SType: vk.StructureTypeBufferCreateInfo,
		Size:  vk.DeviceSize(size),
		Usage: vk.BufferUsageFlags(vk.BufferUsageStorageBufferBit | vk.BufferUsageUniformBufferBit |
			vk.BufferUsageTransferSrcBit | vk.BufferUsageTransferDstBit),
	}
	if a.addressed {
		const shaderDeviceAddress = 0x20000
		info.Usage |= shaderDeviceAddress
	}
	defer info.Free()
	var buffer vk.Buffer
	if err := check(vk.CreateBuffer(a.device, &info, nil, &buffer), action); err != nil {
		return nil, err
	}
	a.live++
	b := &block{buffer: buffer, size: size}
	if err := check(a.back(b, placements, shared), action); err != nil {
		a.free(b)
		return nil, err
	}
	return b, nil
}

// back allocates and binds the memory of a new block.
func (a *allocator) back(b *block, placements []placement, shared bool) vk.Result {
	var needs vk.MemoryRequirements
	vk.GetBufferMemoryRequirements(a.device, b.buffer, &needs)
	defer needs.Free()
	needs.Deref()
	index, ok := chooseType(a.types, needs.MemoryTypeBits, int64(needs.Size), placements)
	if !ok {
		return vk.ErrorOutOfDeviceMemory
	}
	kind := arenaKind{memoryType: index, slotBytes: int64(needs.Size), shared: shared && b.size <= largestSpare}
	if kind.shared {
		kind.slotBytes = roundUp(kind.slotBytes, int64(needs.Alignment))
	}
	var result vk.Result
	if b.arena, b.offset, result = a.occupy(kind); result < vk.Success {
		return result
	}
	b.flags = a.types[index].flags
	return vk.BindBufferMemory(a.device, b.buffer, b.arena.memory, vk.DeviceSize(b.offset))
}

func (a *allocator) free(b *block) {
	vk.DestroyBuffer(a.device, b.buffer, nil)
	if b.arena != nil {
		a.vacate(b.arena, b.offset)
	}
	a.live--
}
