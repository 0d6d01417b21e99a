package vkhost

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"time"
	"unsafe"

	vk "github.com/vulkan-go/vulkan"
)

// Timing says how long a run took.
type Timing struct {
	// Spans holds the time on the device's clock of each Timed step, in order.
	// It is nil when the device lacks the feature "timestamps".
	Spans []time.Duration
	// Wall is the time on the host's clock from submission to completion.
	Wall time.Duration
}

// Run does the steps in order, each seeing all that the earlier ones wrote (but see [Dispatch.Concurrent]), and
// returns when they have ended. It checks them all before it starts any. They
// make one submission, or several when they transfer more than 64 MiB.
//
// Run never touches the steps' slices after it has returned, even when it
// leaves the device busy.
func (d *Device) Run(ctx context.Context, steps ...Step) (Timing, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	select {
	case d.queueLock <- struct{}{}:
		defer func() { <-d.queueLock }()
	case <-ctx.Done():
		return Timing{}, interrupted(ctx, "the device")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return Timing{}, errClosed
	}
	d.queue.running = true
	timing, err := d.run(ctx, steps)
	d.queue.running = false
	if !d.queue.pending {
		d.freeRetired()
	}
	return timing, d.report(err)
}

func (d *Device) run(ctx context.Context, steps []Step) (Timing, error) {
	q := &d.queue
	if err := q.wait(ctx); err != nil {
		return Timing{}, err
	}
	needs := plan{device: d}
	if err := needs.add(steps); err != nil {
		return Timing{}, err
	}
	if d.physical.family.timestampBits == 0 {
		needs.spans = 0
	}
	if err := q.prepare(needs); err != nil {
		return Timing{}, err
	}
	r := recorder{ctx: ctx, queue: q, api: d.api, timed: needs.spans > 0}
	if err := q.begin(); err != nil {
		return Timing{}, err
	}
	if r.timed {
		vk.CmdResetQueryPool(q.commands, q.queries, 0, uint32(2*needs.spans))
	}
	if err := r.add(steps); err != nil {
		return Timing{}, err
	}
	if err := r.submit(); err != nil {
		return Timing{}, err
	}
	spans, err := q.spans(needs.spans)
	return Timing{Spans: spans, Wall: r.wall}, err
}

// The scopes of the pipeline barriers. There is a barrier before each action, and one before the host reads.
var (
	deviceWrites = access{
		vk.PipelineStageComputeShaderBit | vk.PipelineStageTransferBit,
		vk.AccessShaderWriteBit | vk.AccessTransferWriteBit,
	}
	deviceAccesses = access{
		deviceWrites.stages,
		deviceWrites.kinds | vk.AccessShaderReadBit | vk.AccessUniformReadBit | vk.AccessTransferReadBit,
	}
	hostReads = access{vk.PipelineStageHostBit, vk.AccessHostReadBit}
)

// recorder turns the steps of one run into commands.
type recorder struct {
	*queue
	ctx  context.Context
	api  api
	wall time.Duration

	timed    bool   // timestamps are written
	stamps   uint32 // how many have been
	starting bool   // the next action opens a span

	staged    int64      // bytes of the staging buffer in use
	downloads []download // to finish after the next submission
	bound     Dispatch   // whose pipeline and buffers are bound
}

type download struct{ to, from []byte }

func (r *recorder) add(steps []Step) error {
	for _, s := range steps {
		if err := s.record(r); err != nil {
			return err
		}
	}
	return nil
}

// beforeAction comes directly before each command that touches memory, so that
// a span holds neither the barrier nor the binding of state.
func (r *recorder) beforeAction() {
	r.api.barrier(r.commands, deviceWrites, deviceAccesses)
	r.openSpan()
}

func (r *recorder) openSpan() {
	if r.starting {
		r.starting = false
		r.stamp()
	}
}

// stamp writes the time at which all earlier commands have ended.
func (r *recorder) stamp() {
	vk.CmdWriteTimestamp(r.commands, vk.PipelineStageBottomOfPipeBit, r.queries, r.stamps)
	r.stamps++
}

// submit runs what has been recorded, and finishes its downloads.
func (r *recorder) submit() error {
	if len(r.downloads) > 0 {
		r.api.barrier(r.commands, deviceWrites, hostReads)
	}
	if err := r.syncStaging(r.staged, r.api.flush); err != nil {
		return err
	}
	wall, err := r.execute(r.ctx)
	if err != nil {
		return err
	}
	r.wall += wall
	if err := r.syncStaging(r.staged, r.api.invalidate); err != nil {
		return err
	}
	for _, d := range r.downloads {
		copy(d.to, d.from)
	}
	r.staged, r.downloads, r.bound = 0, nil, Dispatch{}
	return nil
}

// stage passes data through the staging buffer piece by piece, submitting
// whenever it is full. move gets each piece's offset in data and in the buffer.
func (r *recorder) stage(data []byte, move func(offset, at, size int64)) error {
	for offset := int64(0); offset < int64(len(data)); {
		if r.staged == r.staging.size {
			if err := r.submit(); err != nil {
				return err
			}
			if err := r.begin(); err != nil {
				return err
			}
		}
		size := min(int64(len(data))-offset, r.staging.size-r.staged)
		r.beforeAction()
		move(offset, r.staged, size)
		offset += size
		r.staged += roundUp(size, stagingAlign)
	}
	return nil
}

func (s Upload) record(r *recorder) error {
	return r.stage(s.Data, func(offset, at, size int64) {
		copy(r.mapped[at:at+size], s.Data[offset:])
		r.api.copyBuffer(r.commands, s.To.block, s.Offset+offset, r.staging, at, size)
	})
}

func (s Download) record(r *recorder) error {
	return r.stage(s.Data, func(offset, at, size int64) {
		r.api.copyBuffer(r.commands, r.staging, at, s.From.block, s.Offset+offset, size)
		r.downloads = append(r.downloads, download{to: s.Data[offset:], from: r.mapped[at : at+size]})
	})
}

func (s Copy) record(r *recorder) error {
	if s.Size > 0 {
		r.beforeAction()
		r.api.copyBuffer(r.commands, s.To.block, s.ToOffset, s.From.block, s.FromOffset, s.Size)
	}
	return nil
}

func (s Fill) record(r *recorder) error {
	if s.Size > 0 {
		r.beforeAction()
		vk.CmdFillBuffer(r.commands, s.To.block.buffer, vk.DeviceSize(s.Offset), vk.DeviceSize(s.Size), s.Word)
	}
	return nil
}

func (s Timed) record(r *recorder) error {
	r.starting = r.timed
	if err := r.add(s); err != nil || !r.timed {
		return err
	}
	r.openSpan() // in case there was no action
	r.stamp()
	return nil
}

func (s Dispatch) record(r *recorder) error {
	p, d := s.Pipeline, r.device
	if p != r.bound.Pipeline || !slices.Equal(s.Bindings, r.bound.Bindings) {
		vk.CmdBindPipeline(r.commands, vk.PipelineBindPointCompute, p.handle)
		for set := range p.sets {
			if err := check(r.api.bindSet(d.handle, r.commands, r.descriptors, s, set), "bind the buffers"); err != nil {
				return err
			}
		}
		r.bound = s
	}
	push := make([]byte, p.pushSize)
	copy(push, s.Push)
	parts := split(s.Grid, d.physical.info.Limits.Grid)
	if slices.Contains(s.Grid[:], 0) { // an empty dispatch still makes a lazy driver compile the pipeline
		parts = func(yield func(base, size [3]uint32) bool) { yield([3]uint32{}, [3]uint32{}) }
	}
	for base, size := range parts {
		if p.splittable {
			for axis, id := range base {
				binary.NativeEndian.PutUint32(push[p.baseOffset+4*axis:], id)
			}
		}
		if len(push) > 0 {
			vk.CmdPushConstants(r.commands, p.layout, vk.ShaderStageFlags(vk.ShaderStageComputeBit),
				0, uint32(len(push)), unsafe.Pointer(&push[0]))
		}
		if s.Concurrent && base == [3]uint32{} {
			r.openSpan()
		} else {
			r.beforeAction()
		}
		vk.CmdDispatch(r.commands, size[0], size[1], size[2])
	}
	return nil
}

// split yields the base and the size of each part of a grid, none larger than limit.
func split(grid, limit [3]uint32) iter.Seq2[[3]uint32, [3]uint32] {
	return func(yield func(base, size [3]uint32) bool) {
		var base, size [3]uint32
		for base[2] = 0; base[2] < grid[2]; base[2] += size[2] {
			size[2] = min(grid[2]-base[2], limit[2])
			for base[1] = 0; base[1] < grid[1]; base[1] += size[1] {
				size[1] = min(grid[1]-base[1], limit[1])
				for base[0] = 0; base[0] < grid[0]; base[0] += size[0] {
					size[0] = min(grid[0]-base[0], limit[0])
					if !yield(base, size) {
						return
					}
				}
			}
		}
	}
}
