package vkhost

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"
	"unsafe"

	vk "github.com/vulkan-go/vulkan"
)

const (
	smallestStaging = 1 << 20
	largestStaging  = 64 << 20
	stagingAlign    = 256
	// pollInterval is how often a wait checks its context.
	pollInterval = 20 * time.Millisecond
)

func pause() { time.Sleep(pollInterval) }

// queue holds the Vulkan objects that runs use. They grow to fit and are kept,
// so that a run like an earlier one creates nothing.
type queue struct {
	device   *Device
	handle   vk.Queue
	pool     vk.CommandPool
	commands vk.CommandBuffer
	fence    vk.Fence

	running bool  // a run is in progress
	pending bool  // a submission's fence has not been seen signalled
	lost    error // why the device is lost, or never could run

	staging        *block
	mapped         []byte
	descriptors    vk.DescriptorPool
	descriptorRoom int
	queries        vk.QueryPool
	spanRoom       int
}

func (q *queue) init(d *Device) error {
	const action = "set up the queue"
	var (
		handle   vk.Queue
		pool     vk.CommandPool
		fence    vk.Fence
		commands = make([]vk.CommandBuffer, 1)
	)
	family := d.physical.family.index
	vk.GetDeviceQueue(d.handle, family, 0, &handle)
	q.device, q.handle = d, handle

	poolInfo := vk.CommandPoolCreateInfo{SType: vk.StructureTypeCommandPoolCreateInfo, QueueFamilyIndex: family}
	defer poolInfo.Free()
	if err := check(vk.CreateCommandPool(d.handle, &poolInfo, nil, &pool), action); err != nil {
		return err
	}
	q.pool = pool

	commandsInfo := vk.CommandBufferAllocateInfo{
		SType: vk.StructureTypeCommandBufferAllocateInfo, CommandPool: pool, CommandBufferCount: 1,
	}
	defer commandsInfo.Free()
	if err := check(vk.AllocateCommandBuffers(d.handle, &commandsInfo, commands), action); err != nil {
		return err
	}
	q.commands = commands[0]

	fenceInfo := vk.FenceCreateInfo{SType: vk.StructureTypeFenceCreateInfo}
	defer fenceInfo.Free()
	err := check(vk.CreateFence(d.handle, &fenceInfo, nil, &fence), "make a fence")
	switch {
	case err == nil:
		q.fence = fence
	case !errors.Is(err, ErrOutOfMemory):
		// That is the one failure that Vulkan allows here. A driver with no GPU behind it has others.
		q.lost, err = fmt.Errorf("%w: running a kernel; %s only compiles (%w)", ErrUnsupported, d.physical.info.Name, err), nil
	}
	return err
}

func (q *queue) destroy() {
	d := q.device
	q.dropStaging()
	vk.DestroyCommandPool(d.handle, q.pool, nil)
	vk.DestroyQueryPool(d.handle, q.queries, nil)
	vk.DestroyDescriptorPool(d.handle, q.descriptors, nil)
	vk.DestroyFence(d.handle, q.fence, nil)
}

// prepare makes room for a run. The queue must be idle.
func (q *queue) prepare(needs plan) error {
	if err := q.prepareStaging(min(needs.staged, largestStaging)); err != nil {
		return err
	}
	if err := q.prepareDescriptors(needs.descriptors); err != nil {
		return err
	}
	return q.prepareQueries(needs.spans)
}

func (q *queue) prepareStaging(size int64) error {
	if size <= int64(len(q.mapped)) {
		return nil
	}
	d := q.device
	q.dropStaging()
	b, err := d.memory.allocate(ceilPow2(max(size, smallestStaging)), onHost, false)
	if err != nil {
		return err
	}
	var data unsafe.Pointer
	if err := check(vk.MapMemory(d.handle, b.arena.memory, 0, vk.DeviceSize(b.size), 0, &data), "map memory"); err != nil {
		d.memory.free(b)
		return err
	}
	q.staging, q.mapped = b, unsafe.Slice((*byte)(data), b.size)
	return nil
}

func (q *queue) dropStaging() {
	if q.staging != nil {
		q.device.memory.free(q.staging) // which unmaps it
		q.staging, q.mapped = nil, nil
	}
}

// syncStaging flushes or invalidates the start of the staging buffer, if its
// memory is not coherent. The buffer's size is a multiple of any atom size.
func (q *queue) syncStaging(size int64, sync func(vk.Device, vk.DeviceMemory, int64) vk.Result) error {
	if size == 0 || q.staging.flags&hostCoherent != 0 {
		return nil
	}
	return check(sync(q.device.handle, q.staging.arena.memory, roundUp(size, q.device.physical.atomSize)), "synchronize memory")
}

func (q *queue) prepareDescriptors(count int) error {
	const action = "allocate descriptors"
	d := q.device
	switch {
	case count == 0:
		return nil
	case count <= q.descriptorRoom:
		return check(vk.ResetDescriptorPool(d.handle, q.descriptors, 0), action)
	}
	room := int(ceilPow2(int64(max(count, 64))))
	pool, result := d.api.createDescriptorPool(d.handle, room)
	if err := check(result, action); err != nil {
		return err
	}
	vk.DestroyDescriptorPool(d.handle, q.descriptors, nil)
	q.descriptors, q.descriptorRoom = pool, room
	return nil
}

func (q *queue) prepareQueries(spans int) error {
	if spans <= q.spanRoom {
		return nil
	}
	room := int(ceilPow2(int64(max(spans, 64))))
	info := vk.QueryPoolCreateInfo{
		SType: vk.StructureTypeQueryPoolCreateInfo, QueryType: vk.QueryTypeTimestamp, QueryCount: uint32(2 * room),
	}
	defer info.Free()
	var pool vk.QueryPool
	if err := check(vk.CreateQueryPool(q.device.handle, &info, nil, &pool), "allocate timestamps"); err != nil {
		return err
	}
	vk.DestroyQueryPool(q.device.handle, q.queries, nil)
	q.queries, q.spanRoom = pool, room
	return nil
}

// begin starts an empty command buffer.
func (q *queue) begin() error {
	const action = "record commands"
	if err := check(vk.ResetCommandPool(q.device.handle, q.pool, 0), action); err != nil {
		return err
	}
	info := vk.CommandBufferBeginInfo{
		SType: vk.StructureTypeCommandBufferBeginInfo,
		Flags: vk.CommandBufferUsageFlags(vk.CommandBufferUsageOneTimeSubmitBit),
	}
	defer info.Free()
	return check(vk.BeginCommandBuffer(q.commands, &info), action)
}

// execute submits the command buffer and returns how long it took to end.
func (q *queue) execute(ctx context.Context) (time.Duration, error) {
	d := q.device
	if ctx.Err() != nil {
		return 0, interrupted(ctx, "the device")
	}
	// Commands that the validation layer has rejected are not run.
	if err := d.report(check(vk.EndCommandBuffer(q.commands), "record commands")); err != nil {
		return 0, err
	}
	if err := check(vk.ResetFences(d.handle, 1, []vk.Fence{q.fence}), "submit"); err != nil {
		return 0, err
	}
	start := time.Now()
	if err := q.note(d.api.submit(q.handle, q.commands, q.fence), "submit"); err != nil {
		return 0, err
	}
	q.pending = true
	err := q.wait(ctx)
	return time.Since(start), err
}

// note is like check, but remembers the loss of the device.
func (q *queue) note(result vk.Result, action string) error {
	err := check(result, action)
	if errors.Is(err, ErrDeviceLost) {
		q.lost, q.pending = err, false
	}
	return err
}

// wait waits for the last submission, with the device's mutex released.
func (q *queue) wait(ctx context.Context) error {
	d := q.device
	for q.pending {
		var result vk.Result
		d.unlocked(func() { result = vk.WaitForFences(d.handle, 1, []vk.Fence{q.fence}, vk.True, uint64(pollInterval)) })
		switch {
		case result == vk.Success:
			q.pending = false
		case result != vk.Timeout:
			return q.note(result, "finish the run")
		case ctx.Err() != nil:
			return interrupted(ctx, "the device")
		}
	}
	return q.lost
}

// idle reports, without waiting, whether the device has nothing left to run.
func (q *queue) idle() bool {
	return !q.pending || vk.GetFenceStatus(q.device.handle, q.fence) != vk.NotReady
}

// spans reads the timestamps of a run that has ended.
func (q *queue) spans(count int) ([]time.Duration, error) {
	if count == 0 {
		return nil, nil
	}
	p := q.device.physical
	ticks := make([]uint64, 2*count)
	// The fence has been signalled, so the results are there and this cannot block.
	result := vk.GetQueryPoolResults(q.device.handle, q.queries, 0, uint32(len(ticks)), uint(8*len(ticks)),
		unsafe.Pointer(&ticks[0]), 8, vk.QueryResultFlags(vk.QueryResult64Bit|vk.QueryResultWaitBit))
	if err := q.note(result, "read the timestamps"); err != nil {
		return nil, err
	}
	spans := make([]time.Duration, count)
	for i := range spans {
		spans[i] = elapsed(ticks[2*i], ticks[2*i+1], p.family.timestampBits, p.tickNanoseconds)
	}
	return spans, nil
}

// elapsed returns the time between two readings of a counter that wraps at validBits.
func elapsed(start, end uint64, validBits uint32, tickNanoseconds float64) time.Duration {
	ticks := (end - start) & (math.MaxUint64 >> (64 - validBits))
	return time.Duration(math.Round(float64(ticks) * tickNanoseconds))
}
