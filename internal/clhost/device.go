package clhost

// #include "native.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unsafe"
)

// Device is an open device with one queue.
type Device struct {
	info           Info
	context, queue C.clh
	// busy is closed when the driver has finished the last call that was
	// waited for, which may be after the wait has been given up.
	busy chan struct{}
}

// Open opens the device that selector names by its index or by part of its
// name, or with "" the best one that takes SPIR-V.
func Open(selector string) (*Device, error) {
	infos, err := Devices()
	if err != nil {
		return nil, err
	}
	info, err := choose(infos, selector)
	if err != nil {
		return nil, err
	}
	const profiling = 1 << 1
	d, id := &Device{info: info, busy: make(chan struct{})}, info.id
	close(d.busy)
	var status C.int32_t
	if d.context = C.clhCreateContext(nil, 1, &id, nil, nil, &status); status != 0 {
		return nil, check(status, "open "+info.Name)
	}
	if d.queue = C.clhCreateCommandQueue(d.context, id, profiling, &status); status != 0 {
		C.clhReleaseContext(d.context)
		return nil, check(status, "open "+info.Name)
	}
	return d, nil
}

// Info describes the device.
func (d *Device) Info() Info { return d.info }

// Close releases the device. Its buffers and kernels are closed separately.
func (d *Device) Close() {
	queue, context := d.queue, d.context
	if queue == 0 {
		return
	}
	d.queue, d.context = 0, 0
	d.whenIdle(func() {
		C.clhReleaseCommandQueue(queue)
		C.clhReleaseContext(context)
	})
}

// whenIdle calls release now, or when the driver has finished what was abandoned.
func (d *Device) whenIdle(release func()) {
	select {
	case <-d.busy:
		release()
	default:
		go func(busy chan struct{}) {
			<-busy
			release()
		}(d.busy)
	}
}

// ready waits until the driver is idle, for ten minutes if ctx has no deadline.
func (d *Device) ready(ctx context.Context) error {
	if d.queue == 0 {
		return errors.New("the device is closed")
	}
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 10*time.Minute)
		defer cancel()
	}
	if ctx.Err() == nil {
		select {
		case <-d.busy:
			return nil
		case <-ctx.Done():
		}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w waiting for the device (%w)", ErrTimeout, ctx.Err())
	}
	return fmt.Errorf("stopped waiting for the device: %w", ctx.Err())
}

// await makes a call that may take any time, and gives up on it when ctx ends.
// The call gets the handles, since the device may be closed while it goes on.
func (d *Device) await(ctx context.Context, call func(context, queue C.clh) error) error {
	if err := d.ready(ctx); err != nil {
		return err
	}
	var result error
	d.busy = make(chan struct{})
	go func(done chan struct{}, context, queue C.clh) {
		defer close(done)
		result = call(context, queue)
	}(d.busy, d.context, d.queue)
	if err := d.ready(ctx); err != nil {
		return err
	}
	return result
}

// timed enqueues a command, waits for it, and returns its time on the device's clock.
func (d *Device) timed(ctx context.Context, action string, enqueue func(queue C.clh, event *C.clh) error) (time.Duration, error) {
	const commandStart, commandEnd = 0x1282, 0x1283
	var start, end uint64
	err := d.await(ctx, func(_, queue C.clh) error {
		var event C.clh
		if err := enqueue(queue, &event); err != nil {
			return err
		}
		defer C.clhReleaseEvent(event)
		if err := check(C.clhWaitForEvents(1, &event), action); err != nil {
			return err
		}
		return errors.Join(
			check(C.clhGetEventProfilingInfo(event, commandStart, 8, unsafe.Pointer(&start), nil), "read the time"),
			check(C.clhGetEventProfilingInfo(event, commandEnd, 8, unsafe.Pointer(&end), nil), "read the time"))
	})
	if err != nil {
		return 0, err
	}
	return time.Duration(end - start), nil
}
