// Package runtime runs GPU kernels written in MLIR on a Go program's own data.
//
// [Open] a device, [Device.Load] a kernel from its source, and [Kernel.Run] it on
// slices, which are copied to the device and back, or on a [Buffer], which stays
// there. A [Batch] runs many launches in one submission.
// A launch can be checked against vkrun's CPU reference. The package
// needs cgo; to compile without a device, use package compiler.
//
// # Concurrency
//
// Every function and method is safe for concurrent use. The runs of one Kernel
// are serialized, and so is all work on one device. A slice or a Buffer that a run
// may write must not be used by anything else until the run has returned.
package runtime

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"sync"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/goapi"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spec"
)

// Errors of this package wrap these where they apply; test for them with errors.Is.
// Any other error is in the source or the arguments, or is the context's.
var (
	// ErrDevice means no device, a feature or limit that it lacks, or a lost device.
	ErrDevice = errors.New("device error")
	// ErrFault means that a kernel has a fault, such as a data race or a failed assertion.
	ErrFault = errors.New("the kernel has a fault")
	// ErrMismatch means that a checked run's results differ from the reference's.
	ErrMismatch = errors.New("the device differs from the reference")
	// ErrInconclusive means that a checked run showed nothing to be wrong, but cannot vouch for its results.
	ErrInconclusive = errors.New("the check is inconclusive")
)

var errClosed = errors.New("the device or the buffer is closed")

// Options says which device to open. The zero value opens the one that the
// environment variable VKRUN_DEVICE names, or else the best Vulkan device.
type Options struct {
	// Device is an index or part of a name from "vkrun devices", "opencl", or
	// "cpu" for the reference alone.
	Device string
}

// Device is an open device.
type Device struct {
	selector string
	info     device.Info
	session  *engine.Session
	memory   device.Device // nil for the reference

	// mu is held for reading by all that uses the device, and for writing by Close.
	mu     sync.RWMutex
	closed bool
}

// Open opens a device.
func Open(ctx context.Context, options Options) (*Device, error) {
	d := &Device{selector: cmp.Or(options.Device, os.Getenv("VKRUN_DEVICE")), session: engine.NewSession()}
	var err error
	if !strings.EqualFold(d.selector, spec.ReferenceDevice) {
		if d.memory, err = d.session.Open(ctx, device.Options{Selector: d.selector, Robust: true}); err != nil {
			return nil, public(err)
		}
	}
	if d.info, err = d.session.Info(ctx, device.Options{Selector: d.selector}); err != nil {
		return nil, errors.Join(public(err), d.session.Close())
	}
	return d, nil
}

// Name returns the device's name.
func (d *Device) Name() string { return d.info.Name }

// Close frees the device with its buffers and kernels, once the calls that use
// it have returned. Closing it twice is harmless.
func (d *Device) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	return public(d.session.Close())
}

// use runs work while the device is open.
func (d *Device) use(ctx context.Context, work func() error) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.closed {
		return errClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return public(work())
}

// public keeps vkrun's own error types out of the API.
func public(err error) error {
	if _, isPublic := errors.AsType[*Error](err); isPublic {
		return err
	}
	return goapi.Runtime.Error(err, ErrDevice)
}

// mutex is a lock whose wait a context can end.
type mutex chan struct{}

func newMutex() mutex { return make(mutex, 1) }

func (m mutex) hold(ctx context.Context, work func() error) error {
	select {
	case m <- struct{}{}:
		defer func() { <-m }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// LoadOptions says what to load. The zero value takes a source's only kernel, or if there are several or
// none, its host function @main. The source's "// vkrun:" lines supply defaults, as they do on the command line.
type LoadOptions struct {
	// Filename names the source in messages.
	Filename string
	// Kernel is "name" or "module::name".
	Kernel string
	// Defines has the value of each ${NAME} in the source.
	Defines map[string]string
	// Entry names a host function to load instead of a kernel.
	Entry string
	// IndexBits, unless zero, is the width of the index type in kernels: 32 or 64.
	IndexBits int
	// SubgroupSize, unless zero, is the subgroup size that kernels see.
	SubgroupSize int
}

// Load parses and verifies a kernel or a host program. It is compiled when it is first run, for
// that launch, and again when a launch needs other code.
func (d *Device) Load(ctx context.Context, mlirText string, options LoadOptions) (*Kernel, error) {
	src, err := load.Bytes(cmp.Or(options.Filename, "input.mlir"), []byte(mlirText))
	if err != nil {
		return nil, public(err)
	}
	if options.Kernel != "" && options.Entry != "" {
		return nil, errors.New("LoadOptions has both a Kernel and an Entry: leave one out")
	}
	given := spec.Spec{
		Device: spec.Some(d.selector), Compiler: spec.OwnCompiler, Kernel: spec.Symbol(options.Kernel), Entry: spec.Symbol(options.Entry),
		Defines: spec.DefinesOf(options.Defines), IndexBits: options.IndexBits, SubgroupSize: options.SubgroupSize,
	}
	k := &Kernel{device: d, lock: newMutex()}
	err = d.use(ctx, func() (err error) {
		k.kernel, err = d.session.Load(ctx, src, given)
		return err
	})
	if err != nil {
		return nil, err
	}
	return k, nil
}
