package runtime

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/mlirvalue"
)

// Batch is a list of launches that is recorded once and run many times. It gives what running them in
// order would, but in one submission, with a barrier only between launches that share memory which one of them writes.
//
// A launch that needs the host ends a submission, and costs what [Kernel.Run] does: one that is checked, takes
// a Go slice, prints or has a mutable global, and a host program. A Go slice is read and written at each run.
type Batch struct {
	device *Device
	lock   mutex
	stages []stage
	// buffers has the arguments that are Buffers.
	buffers map[*Buffer]bool
	// compiled has the compiler's warnings, and last the result of the last run.
	compiled, last Result
	closed         bool
}

// stage is launches that make one submission, or else one that needs the host.
type stage struct {
	recorded *exec.Batch

	kernel *Kernel
	launch Launch
	args   []any
}

var errBatchClosed = errors.New("the batch is closed")

// NewBatch returns an empty batch.
func (d *Device) NewBatch() *Batch {
	return &Batch{device: d, lock: newMutex(), buffers: map[*Buffer]bool{}}
}

// Add compiles a launch and appends it. The arguments are those of [Kernel.Run]; numbers and
// vectors keep the values that they have now. After an error the batch is as it was.
func (b *Batch) Add(kernel *Kernel, launch Launch, arguments ...any) error {
	switch {
	case kernel == nil:
		return errors.New("the kernel is nil")
	case kernel.device != b.device:
		return errors.New("the kernel belongs to another device")
	}
	ctx := context.Background()
	return b.lock.hold(ctx, func() error {
		if b.closed {
			return errBatchClosed
		}
		return kernel.use(ctx, func() error { return b.add(ctx, kernel, launch, arguments) })
	})
}

func (b *Batch) add(ctx context.Context, kernel *Kernel, launch Launch, args []any) error {
	call, memory, err := kernel.call(ctx, launch, args)
	if err != nil {
		return err
	}
	call.Resident = memory.bind()
	into, continues := &exec.Batch{}, len(b.stages) > 0 && b.stages[len(b.stages)-1].recorded != nil
	if continues {
		into = b.stages[len(b.stages)-1].recorded
	}
	recorded, report := kernel.kernel.Record(ctx, call, into)
	if !recorded && !continues {
		into.Close()
	}
	switch {
	case report.Err != nil:
		return report.Err
	case !recorded:
		b.stages = append(b.stages, stage{kernel: kernel, launch: launch, args: kernel.snapshot(args)})
	case !continues:
		b.stages = append(b.stages, stage{recorded: into})
	}
	for _, arg := range memory.buffers {
		b.buffers[arg.Buffer] = true
	}
	b.compiled = b.compiled.warnedOf(resultOf(report).Warnings())
	return nil
}

// snapshot returns arguments with a copy of each vector.
func (k *Kernel) snapshot(args []any) []any {
	args = slices.Clone(args)
	for i, param := range k.kernel.Op.Params() {
		if v := reflect.ValueOf(args[i]); v.Kind() == reflect.Slice && !mlirvalue.Type(param.Type).IsBuffer() {
			args[i] = reflect.AppendSlice(reflect.Zero(v.Type()), v).Interface()
		}
	}
	return args
}

// Run carries the launches out, and returns when they have ended. Its errors are those of [Kernel.Run].
// A failed assertion, or a loop that the driver cuts short, is seen at the end of its
// submission, so later launches may have run. With a closed buffer none does.
func (b *Batch) Run(ctx context.Context) error {
	return b.lock.hold(ctx, func() error {
		b.last = b.compiled
		if err := b.device.use(ctx, b.checkOpen); err != nil {
			return err
		}
		for i, s := range b.stages {
			result, err := s.run(ctx, b.device)
			if b.last = b.last.followedBy(result, i == 0); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *Batch) checkOpen() error {
	if b.closed {
		return errBatchClosed
	}
	for buffer := range b.buffers {
		if buffer.isClosed() {
			return errClosed
		}
	}
	return nil
}

func (s stage) run(ctx context.Context, d *Device) (result Result, err error) {
	if s.recorded == nil {
		return s.kernel.Run(ctx, s.launch, s.args...)
	}
	err = d.use(ctx, func() error {
		report := d.session.RunBatch(ctx, s.recorded)
		result = resultOf(report)
		return errorOf(report)
	})
	return result, err
}

// Result describes the last run. Its Time counts a submission of several launches
// on the host's clock, and its Checked is the least of any launch.
func (b *Batch) Result() Result {
	b.lock <- struct{}{}
	defer func() { <-b.lock }()
	return b.last
}

// Close frees what the batch holds on the device, but not its arguments. Closing it twice, or after its device, is harmless.
func (b *Batch) Close() {
	b.lock <- struct{}{}
	defer func() { <-b.lock }()
	for _, s := range b.stages {
		if s.recorded != nil {
			s.recorded.Close()
		}
	}
	b.closed, b.stages, b.buffers = true, nil, nil
}
