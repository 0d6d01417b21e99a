package runtime

import (
	"context"
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/vkrun/vkrun/internal/device"
)

// Buffer is an array that stays in device memory between runs, or a slice of one.
type Buffer struct {
	*allocation
	offset, size int64 // in bytes
	isSlice      bool
	closed       atomic.Bool
}

// allocation is the memory that a Buffer shares with its slices.
type allocation struct {
	device *Device
	kind   reflect.Kind
	freed  atomic.Bool

	memory device.Buffer // nil for the reference, which has host instead
	host   []byte
}

// NewBuffer copies a slice of numbers or bools to the device. The buffer has its
// element type and length.
func (d *Device) NewBuffer(ctx context.Context, slice any) (*Buffer, error) {
	data, kind, ok := bytesOf(slice)
	if !ok {
		return nil, fmt.Errorf("a buffer is made from a slice of numbers or bools, not from %T", slice)
	}
	b := &Buffer{allocation: &allocation{device: d, kind: kind}, size: int64(len(data))}
	err := d.use(ctx, func() (err error) {
		if d.memory == nil {
			b.host = make([]byte, b.size)
		} else if b.memory, err = d.memory.NewBuffer(b.size); err != nil {
			return err
		}
		return b.write(ctx, data)
	})
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Slice returns the elements from one index up to but without another, which share their memory with b.
// A kernel whose accesses are in bounds leaves the elements beside a slice alone.
func (b *Buffer) Slice(from, to int) (*Buffer, error) {
	size := int64(sizeOf(b.kind))
	switch {
	case b.isClosed():
		return nil, errClosed
	case from < 0 || to < from || int64(to) > b.size/size:
		return nil, fmt.Errorf("the slice [%d:%d] is outside a buffer of %d elements", from, to, b.size/size)
	}
	return &Buffer{allocation: b.allocation, offset: b.offset + int64(from)*size, size: int64(to-from) * size, isSlice: true}, nil
}

// Read copies the buffer into a slice of its element type and length.
func (b *Buffer) Read(ctx context.Context, slice any) error { return b.transfer(ctx, slice, b.read) }

// Write copies a slice of the buffer's element type and length into it.
func (b *Buffer) Write(ctx context.Context, slice any) error { return b.transfer(ctx, slice, b.write) }

// Close frees the buffer with all its slices. Closing a slice ends the use of that slice alone.
// Closing a buffer twice, or after its device, is harmless.
func (b *Buffer) Close() {
	if b.closed.Store(true); !b.isSlice && !b.freed.Swap(true) && b.memory != nil {
		b.memory.Close()
	}
}

func (b *Buffer) isClosed() bool { return b.closed.Load() || b.freed.Load() }

func (b *Buffer) transfer(ctx context.Context, slice any, move func(context.Context, []byte) error) error {
	data, kind, ok := bytesOf(slice)
	switch {
	case b.isClosed():
		return errClosed
	case !ok || kind != b.kind:
		return fmt.Errorf("the buffer holds %s, and got %T", b.kind, slice)
	case int64(len(data)) != b.size:
		size := int64(sizeOf(kind))
		return fmt.Errorf("the buffer has %d elements, and the slice %d", b.size/size, int64(len(data))/size)
	}
	return b.device.use(ctx, func() error { return move(ctx, data) })
}

func (b *Buffer) read(ctx context.Context, data []byte) error {
	if b.memory == nil {
		copy(data, b.host[b.offset:])
		return nil
	}
	_, err := b.device.memory.Run(ctx, device.Download{From: b.memory, Offset: b.offset, Data: data})
	return err
}

func (b *Buffer) write(ctx context.Context, data []byte) error {
	if b.memory == nil {
		copy(b.host[b.offset:], data)
		return nil
	}
	_, err := b.device.memory.Run(ctx, device.Upload{To: b.memory, Offset: b.offset, Data: data})
	return err
}

// sizeOf returns the bytes of a number or a bool, and 0 for any other kind.
func sizeOf(kind reflect.Kind) int {
	switch kind {
	case reflect.Bool, reflect.Int8, reflect.Uint8:
		return 1
	case reflect.Int16, reflect.Uint16:
		return 2
	case reflect.Int32, reflect.Uint32, reflect.Float32:
		return 4
	case reflect.Int, reflect.Uint, reflect.Int64, reflect.Uint64, reflect.Float64, reflect.Complex64:
		return 8
	case reflect.Complex128:
		return 16
	}
	return 0
}

// bytesOf returns the memory of a slice of numbers or bools.
func bytesOf(slice any) (data []byte, kind reflect.Kind, ok bool) {
	v := reflect.ValueOf(slice)
	if v.Kind() != reflect.Slice {
		return nil, 0, false
	}
	kind = v.Type().Elem().Kind()
	return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*sizeOf(kind)), kind, sizeOf(kind) != 0
}
