package runtime

import (
	"cmp"
	"context"
	"slices"

	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/spec"
)

// Kernel is a kernel, or a host program that launches some, that can be run on a device.
type Kernel struct {
	device *Device
	kernel *engine.Kernel
	lock   mutex
}

// Launch says how to run a kernel.
type Launch struct {
	// Grid is the number of workgroups along x, y and z, and Block the number of
	// invocations in each. A size of zero counts as one; if all three are zero,
	// the source decides. Where the source has no grid either, a Block alone
	// launches one workgroup, and neither is an error. A host program takes neither.
	Grid, Block [3]int
	// SharedMemory, unless zero, is the size of gpu.dynamic_shared_memory in bytes. A kernel
	// that accesses that memory needs a size, from here or from the source.
	SharedMemory int
	// Check first runs the kernel in the reference, which looks for faults, and then
	// compares the device's results with it. A large launch is checked on a sample
	// of its workgroups; Result.Checked gives the share.
	Check bool
}

// Run launches the kernel with one value for each of its arguments, and returns
// when it has ended. Out-of-bounds accesses stay inside their buffers on Vulkan.
//
// A scalar takes a Go number or bool that it can hold. A memref or a pointer takes
// a slice or a *Buffer with its elements in row-major order, or where a strided layout puts
// them; if a memref has more than one dynamic size, wrap that in [Shaped]. Slices that
// overlap are one memory. A pointer whose accesses have one type takes that, or bytes.
// A slice's element type is that of the memref's scalars: bool for i1, int64 or
// int for index, and uint16, holding the bits, for f16 and bf16. Integers may be
// signed or unsigned. A vector argument takes a slice of its elements.
//
// A host program runs on the interpreter, and its launches on the device. Buffers stay
// there if it does nothing with them but pass them to launches.
func (k *Kernel) Run(ctx context.Context, launch Launch, args ...any) (result Result, err error) {
	err = k.use(ctx, func() error {
		call, memory, err := k.call(ctx, launch, args)
		if err != nil {
			return err
		}
		onHost := func(arg bufferArgument) bool { return k.kernel.HostUses(call, arg.position) }
		if k.device.memory == nil || !slices.ContainsFunc(memory.buffers, onHost) {
			call.Resident = memory.bind()
		} else if err := memory.fetch(ctx); err != nil {
			return err
		}
		report := k.kernel.Launch(ctx, call)
		if result = resultOf(report); report.Err == nil {
			err = memory.writeBack(ctx)
		}
		return cmp.Or(err, errorOf(report))
	})
	return result, err
}

// use runs work alone, while the device is open.
func (k *Kernel) use(ctx context.Context, work func() error) error {
	return k.lock.hold(ctx, func() error { return k.device.use(ctx, work) })
}

func (k *Kernel) call(ctx context.Context, launch Launch, args []any) (call engine.Call, memory *hostMemory, err error) {
	call = engine.Call{Grid: dims(launch.Grid), Block: dims(launch.Block), SharedMemory: launch.SharedMemory, Check: spec.CheckOff}
	if launch.Check {
		call.Check = spec.CheckAuto
	}
	memory = &hostMemory{device: k.device}
	call.Args, err = memory.values(ctx, k.kernel, args)
	return call, memory, err
}

func dims(sizes [3]int) (d spec.Dims) {
	if sizes == [3]int{} {
		return d
	}
	for axis, n := range sizes {
		if d[axis] = int64(n); n == 0 {
			d[axis] = 1
		}
	}
	return d
}
