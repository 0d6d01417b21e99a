package vkhost

import (
	"context"
	"errors"
	"slices"
	"sync"

	vk "github.com/vulkan-go/vulkan"
)

// Options says which device to open, and how. The zero value opens the best one.
type Options struct {
	// Device is an index into Devices, or part of a name in any case. Of several
	// that match, a discrete GPU is taken first and a software device last.
	Device string
	// Robust keeps out-of-bounds accesses inside their buffers, at some cost in speed.
	Robust bool
	// Validate turns on the validation layer. Features newer than the installed
	// layer are then left out. The layer serves the whole process, so with
	// several validated devices a message may come back from any of them.
	Validate bool
}

// Device is an open device with one compute queue.
type Device struct {
	physical  *physicalDevice
	api       api
	handle    vk.Device
	validated bool

	// queueLock is held by the one Run that uses the queue. It is taken before mu.
	queueLock chan struct{}
	// mu guards everything below and the state of buffers and pipelines. It is
	// not held while waiting for the device.
	mu        sync.Mutex
	closed    bool
	compiling int // pipelines that the driver is compiling
	queue     queue
	memory    allocator
	buffers   map[*Buffer]struct{}
	pipelines map[*Pipeline]struct{}
	// retired holds the deferred destruction of what was closed while the device may have been using it.
	retired []func()
}

// Open opens a device with every feature in its [Info] enabled.
func Open(ctx context.Context, options Options) (*Device, error) {
	options.Validate = options.Validate || validateEverywhere()
	return await(ctx, "the driver to start",
		func() (*Device, error) { return open(options) },
		func(d *Device) { _ = d.Close() }) // the caller has gone, so the error has nowhere to go
}

func open(options Options) (*Device, error) {
	in, err := sharedInstance(options.Validate)
	if err != nil {
		return nil, err
	}
	index, err := choose(in.infos(), options.Device)
	if err != nil {
		return nil, err
	}
	p := in.physical[index]
	features := p.features
	if options.Robust {
		features = p.robustFeatures
		if features[0].words[0] == 0 {
			return nil, unsupported("%s has no robust buffer access", p.info.Name)
		}
	}
	handle, result := in.api.createDevice(p.handle, p.family.index, slices.Clone(features), p.extensions)
	if err := check(result, "open "+p.info.Name); err != nil {
		return nil, err
	}
	d := &Device{
		physical: p, api: in.api, handle: handle, validated: options.Validate,
		queueLock: make(chan struct{}, 1),
		memory: allocator{
			api: in.api, device: handle, types: p.memoryTypes, mostArenas: p.mostAllocations, addressed: p.info.Has("bufferDeviceAddress"),
		},
		buffers:   map[*Buffer]struct{}{},
		pipelines: map[*Pipeline]struct{}{},
	}
	if err := d.report(d.queue.init(d)); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Info describes the device.
func (d *Device) Info() Info { return d.physical.info }

// Close frees the device with its buffers and pipelines. It does not wait: if
// the driver is still busy, they are freed when it has finished. Closing
// twice is harmless.
func (d *Device) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil
	}
	d.closed = true
	select {
	case d.queueLock <- struct{}{}:
		defer func() { <-d.queueLock }()
		if d.compiling == 0 && d.queue.idle() {
			d.destroy()
			return d.report(nil)
		}
	default:
	}
	go d.destroyWhenIdle()
	return d.report(nil)
}

// destroyWhenIdle gives up, and leaks the device, if it never becomes idle.
func (d *Device) destroyWhenIdle() {
	ctx, cancel := bounded(context.Background())
	defer cancel()
	d.queueLock <- struct{}{}
	defer func() { <-d.queueLock }()
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.compiling > 0 && ctx.Err() == nil {
		d.unlocked(pause)
	}
	if err := d.queue.wait(ctx); d.compiling == 0 && (err == nil || errors.Is(err, ErrDeviceLost)) {
		d.destroy()
	}
}

// unlocked runs f with d.mu released.
func (d *Device) unlocked(f func()) {
	d.mu.Unlock()
	defer d.mu.Lock()
	f()
}

func (d *Device) destroy() {
	d.freeRetired()
	for p := range d.pipelines {
		p.destroy()
	}
	for b := range d.buffers {
		d.memory.free(b.block)
	}
	d.buffers, d.pipelines = nil, nil
	d.queue.destroy()
	d.memory.dropSpares()
	vk.DestroyDevice(d.handle, nil)
}

// retire calls free as soon as no run can be using what it frees.
func (d *Device) retire(free func()) {
	if d.queue.running || d.queue.pending {
		d.retired = append(d.retired, free)
		return
	}
	free()
}

func (d *Device) freeRetired() {
	for _, free := range d.retired {
		free()
	}
	d.retired = nil
}

// report adds the validation layer's messages to err.
func (d *Device) report(err error) error {
	if d.validated {
		return withMessages(err)
	}
	return err
}
