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

// Buffer is a range of device memory.
type Buffer struct {
	device *Device
	memory C.clh
	size   int64 // in whole words, of which there is at least one
}

// NewBuffer allocates size bytes, padded to whole words. Their contents are undefined.
func (d *Device) NewBuffer(size int64) (*Buffer, error) {
	const readWrite = 1
	switch {
	case size > d.info.MemoryBytes:
		return nil, fmt.Errorf("cannot allocate %d bytes: the device is %w (it has %d bytes)", size, ErrOutOfMemory, d.info.MemoryBytes)
	case size < 0 || size > d.info.BufferBytes:
		return nil, fmt.Errorf("%w: a buffer of %d bytes; the limit is %d", ErrUnsupported, size, d.info.BufferBytes)
	}
	b := &Buffer{device: d, size: max((size+3)&^3, 4)}
	var status C.int32_t
	if b.memory = C.clhCreateBuffer(d.context, readWrite, C.size_t(b.size), nil, &status); status != 0 {
		return nil, check(status, fmt.Sprintf("allocate %d bytes", size))
	}
	return b, nil
}

// Close frees the buffer.
func (b *Buffer) Close() {
	if memory := b.memory; memory != 0 {
		b.memory = 0
		b.device.whenIdle(func() { C.clhReleaseMemObject(memory) })
	}
}

func (b *Buffer) checkRange(offset, size int64) error {
	switch {
	case b.memory == 0:
		return errors.New("the buffer is closed")
	case offset < 0 || size < 0 || size > b.size-offset:
		return fmt.Errorf("%d bytes at offset %d are outside a buffer of %d bytes", size, offset, b.size)
	}
	return nil
}

// Write copies data into the buffer.
func (b *Buffer) Write(ctx context.Context, offset int64, data []byte) error {
	if err := b.readyFor(ctx, offset, data); err != nil || len(data) == 0 {
		return err
	}
	return check(C.clhEnqueueWriteBuffer(b.device.queue, b.memory, 1, C.size_t(offset), C.size_t(len(data)),
		unsafe.Pointer(&data[0]), 0, nil, nil), "write a buffer")
}

// Read fills data from the buffer.
func (b *Buffer) Read(ctx context.Context, offset int64, data []byte) error {
	if err := b.readyFor(ctx, offset, data); err != nil || len(data) == 0 {
		return err
	}
	return check(C.clhEnqueueReadBuffer(b.device.queue, b.memory, 1, C.size_t(offset), C.size_t(len(data)),
		unsafe.Pointer(&data[0]), 0, nil, nil), "read a buffer")
}

// readyFor prepares a transfer. A transfer uses the caller's memory and so
// cannot be abandoned, but on an idle queue it waits for nothing else.
func (b *Buffer) readyFor(ctx context.Context, offset int64, data []byte) error {
	if err := b.checkRange(offset, int64(len(data))); err != nil {
		return err
	}
	return b.device.ready(ctx)
}

// Fill repeats a word through a range of whole words, and returns the time it took.
func (b *Buffer) Fill(ctx context.Context, offset, size int64, word uint32) (time.Duration, error) {
	const action = "fill a buffer"
	if err := b.checkRange(offset, size); err != nil || size == 0 {
		return 0, err
	}
	memory := b.memory
	return b.device.timed(ctx, action, func(queue C.clh, event *C.clh) error {
		return check(C.clhEnqueueFillBuffer(queue, memory, unsafe.Pointer(&word), 4, C.size_t(offset), C.size_t(size), 0, nil, event), action)
	})
}

// CopyFrom copies size bytes into b, and returns the time it took.
func (b *Buffer) CopyFrom(ctx context.Context, offset int64, from *Buffer, fromOffset, size int64) (time.Duration, error) {
	const action = "copy a buffer"
	if err := errors.Join(b.checkRange(offset, size), from.checkRange(fromOffset, size)); err != nil || size == 0 {
		return 0, err
	}
	source, target := from.memory, b.memory
	return b.device.timed(ctx, action, func(queue C.clh, event *C.clh) error {
		return check(C.clhEnqueueCopyBuffer(queue, source, target, C.size_t(fromOffset), C.size_t(offset), C.size_t(size), 0, nil, event), action)
	})
}
