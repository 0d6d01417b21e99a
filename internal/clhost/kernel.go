package clhost

// #include "native.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"
)

// Kernel is an entry point built for a device.
type Kernel struct {
	device *Device
	name   string
	handle C.clh
}

// NewKernel builds the named entry point of a SPIR-V module of the Kernel flavour.
func (d *Device) NewKernel(ctx context.Context, code []uint32, name string) (*Kernel, error) {
	const magic, headerWords, buildLog = 0x07230203, 5, 0x1183
	if len(code) < headerWords || code[0] != magic {
		return nil, errors.New("the code is not SPIR-V")
	}
	if code[1] > d.info.SPIRV {
		return nil, fmt.Errorf("%w: SPIR-V 1.%d; it takes up to 1.%d", ErrUnsupported, code[1]>>8&0xff, d.info.SPIRV>>8&0xff)
	}
	code = slices.Clone(code) // the build may outlive this call
	id, action, options := d.info.id, "build "+name, ""
	if d.info.ExactDivision {
		options = "-cl-fp32-correctly-rounded-divide-sqrt"
	}
	var handle, platform C.clh
	if !d.info.hasCoreIL() {
		platform = d.info.platform
	}
	err := d.await(ctx, func(context, _ C.clh) error {
		var status C.int32_t
		program := C.clh_create_program(platform, context, unsafe.Pointer(&code[0]), C.size_t(4*len(code)), &status)
		if status != 0 {
			return check(status, action)
		}
		defer C.clhReleaseProgram(program) // the kernel keeps it alive
		if err := check(C.clhBuildProgram(program, 1, &id, cString(options), nil, nil), action); err != nil {
			log := query(func(n C.size_t, out unsafe.Pointer, size *C.size_t) C.int32_t {
				return C.clhGetProgramBuildInfo(program, id, buildLog, n, out, size)
			})
			return fmt.Errorf("%w\n%s", err, log.text())
		}
		handle = C.clhCreateKernel(program, cString(name), &status)
		return check(status, "find the kernel "+name)
	})
	if err != nil {
		d.whenIdle(func() {
			if handle != 0 {
				C.clhReleaseKernel(handle)
			}
		})
		return nil, err
	}
	return &Kernel{device: d, name: name, handle: handle}, nil
}

// Close frees the kernel.
func (k *Kernel) Close() {
	if handle := k.handle; handle != 0 {
		k.handle = 0
		k.device.whenIdle(func() { C.clhReleaseKernel(handle) })
	}
}

// Arg is an argument of a kernel: a buffer, a value, or else workgroup memory.
type Arg struct {
	Buffer *Buffer
	Offset int64 // into Buffer; a multiple of Info.BindingAlign
	Value  []byte
	Shared int // bytes of workgroup memory
}

// Launch runs grid workgroups of block invocations, and returns the time they
// took on the device's clock. An empty grid does nothing.
func (k *Kernel) Launch(ctx context.Context, args []Arg, grid, block [3]uint32) (time.Duration, error) {
	if k.handle == 0 {
		return 0, errors.New("the kernel is closed")
	}
	if err := k.device.ready(ctx); err != nil || slices.Contains(grid[:], 0) {
		return 0, err
	}
	var views []C.clh
	defer k.device.whenIdle(func() {
		for _, view := range views {
			C.clhReleaseMemObject(view)
		}
	})
	for i, arg := range args {
		if err := k.setArg(C.uint32_t(i), arg, &views); err != nil {
			return 0, fmt.Errorf("argument %d of %s: %w", i, k.name, err)
		}
	}
	var global, local [3]C.size_t
	for axis := range grid {
		local[axis] = C.size_t(block[axis])
		global[axis] = C.size_t(grid[axis]) * local[axis]
	}
	handle, action := k.handle, "run "+k.name
	return k.device.timed(ctx, action, func(queue C.clh, event *C.clh) error {
		return check(C.clhEnqueueNDRangeKernel(queue, handle, 3, nil, &global[0], &local[0], 0, nil, event), action)
	})
}

// setArg adds to views the sub-buffer that it makes for an offset.
func (k *Kernel) setArg(index C.uint32_t, arg Arg, views *[]C.clh) error {
	const action, regionType = "set it", 0x1220
	switch {
	case len(arg.Value) > 0:
		return check(C.clhSetKernelArg(k.handle, index, C.size_t(len(arg.Value)), unsafe.Pointer(&arg.Value[0])), action)
	case arg.Buffer == nil:
		return check(C.clhSetKernelArg(k.handle, index, C.size_t(max(arg.Shared, 1)), nil), action)
	}
	if err := arg.Buffer.checkRange(arg.Offset, 1); err != nil {
		return err
	}
	memory := arg.Buffer.memory
	if arg.Offset != 0 {
		if align := k.device.info.BindingAlign; arg.Offset%align != 0 {
			return fmt.Errorf("%w: offset %d, which is no multiple of %d", ErrUnsupported, arg.Offset, align)
		}
		region := [2]C.size_t{C.size_t(arg.Offset), C.size_t(arg.Buffer.size - arg.Offset)}
		var status C.int32_t
		if memory = C.clhCreateSubBuffer(memory, 0, regionType, &region[0], &status); status != 0 {
			return check(status, action)
		}
		*views = append(*views, memory)
	}
	return check(C.clhSetKernelArg(k.handle, index, C.sizeof_clh, unsafe.Pointer(&memory)), action)
}
