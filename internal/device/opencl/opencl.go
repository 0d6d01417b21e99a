// Package opencl puts clhost behind the device interface.
package opencl

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/clhost"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
)

// Selects reports whether a value of --device names an OpenCL device: it is
// "opencl", or "opencl:" and then an index or part of a name.
func Selects(selector string) bool {
	api, _, _ := strings.Cut(selector, ":")
	return strings.EqualFold(api, device.OpenCL)
}

// List describes every OpenCL device.
func List() ([]device.Info, error) {
	found, err := clhost.Devices()
	if err != nil {
		return nil, deviceError(err)
	}
	var infos []device.Info
	for _, info := range found {
		infos = append(infos, describe(info))
	}
	return infos, nil
}

// Open opens the device of a selector that Selects accepts. OpenCL has no robust access.
func Open(options device.Options) (device.Device, error) {
	_, selector, _ := strings.Cut(options.Selector, ":")
	host, err := clhost.Open(selector)
	if err != nil {
		return nil, deviceError(err)
	}
	return &clDevice{host: host, info: describe(host.Info()), open: map[interface{ Close() }]struct{}{}}, nil
}

// extensionCapabilities gives the capabilities that each extension brings.
// Subgroups are left to the compiler's emulation, because OpenCL does not say
// which invocations share one.
var extensionCapabilities = map[string][]target.Capability{
	"cl_khr_fp64":                   {target.Float64},
	"cl_khr_fp16":                   {target.Float16},
	"cl_khr_int64_extended_atomics": {target.Int64Atomics},
	"cl_khr_extended_bit_ops":       {"BitInstructions"},
	"cl_khr_expect_assume":          {"ExpectAssumeKHR"},
	"cl_khr_integer_dot_product":    {"DotProduct", "DotProductInput4x8BitPacked"},
}

func describe(info clhost.Info) device.Info {
	described := device.Info{
		Selector: fmt.Sprintf("%s:%d", device.OpenCL, info.Index), Name: info.Name, API: device.OpenCL,
		Version: info.Version, Driver: info.Driver, Kind: "accelerator", Software: info.Software,
		Grid:         [3]int64{math.MaxUint32, math.MaxUint32, math.MaxUint32},
		BindingBytes: info.BufferBytes, MemoryBytes: info.MemoryBytes, BindingAlign: info.BindingAlign, Timestamps: true,
	}
	if info.Software {
		described.Kind = "software"
	}
	if info.SPIRV != 0 {
		described.Target = targetOf(info)
	}
	return described
}

func targetOf(info clhost.Info) *target.Target {
	var optional []target.Capability
	for extension, capabilities := range extensionCapabilities {
		if info.Has(extension) {
			optional = append(optional, capabilities...)
		}
	}
	t := target.OpenCLDevice(info.Name, target.Version(info.SPIRV>>8&0xff), optional...)
	for capability, has := range map[target.Capability]bool{
		target.Int64: info.Int64, target.Int64Atomics: info.Has("cl_khr_int64_base_atomics"), "GenericPointer": info.GenericPointers,
	} {
		if !has {
			t = t.Lacking(capability)
		}
	}
	t.Limits = target.Limits{Block: info.Block, Invocations: info.Invocations, SharedBytes: info.SharedBytes}
	t.Driver = target.Driver{Name: info.Driver, Device: info.Name, Extensions: info.Extensions}
	t.AddressBits, t.Software = info.AddressBits, info.Software
	t.Lacks = target.Lacks{
		WorkgroupAtomics:   info.Atomics&clhost.WorkgroupScope == 0,
		DeviceAtomics:      info.Atomics&clhost.DeviceScope == 0,
		OrderedAtomics:     info.Atomics&clhost.AcquireRelease == 0,
		SequentialBarriers: info.Fences&clhost.SequentiallyConsistent == 0,
		ProgramGlobals:     !info.ProgramGlobals,
	}
	return t
}

func deviceError(err error) error {
	if err == nil {
		return nil
	}
	d := diag.From(err, diag.Device)
	if errors.Is(err, clhost.ErrOutOfMemory) {
		return d.Hint("use smaller buffers, or end other programs that use the device")
	}
	return d
}

type clDevice struct {
	info device.Info
	mu   sync.Mutex // guards the rest, and all that host makes
	host *clhost.Device
	open map[interface{ Close() }]struct{} // buffers and kernels
}

func (d *clDevice) Info() device.Info { return d.info }

func (d *clDevice) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for object := range d.open {
		object.Close()
	}
	clear(d.open)
	d.host.Close()
	return nil
}

func (d *clDevice) release(object interface{ Close() }) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.open, object)
	object.Close()
}

type buffer struct {
	device *clDevice
	host   *clhost.Buffer
}

func (b *buffer) Close() { b.device.release(b.host) }

func (b *buffer) Address() uint64 { return 0 }

func hostBuffer(b device.Buffer) *clhost.Buffer { return b.(*buffer).host }

func (d *clDevice) NewBuffer(size int64) (device.Buffer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	host, err := d.host.NewBuffer(size)
	if err != nil {
		return nil, deviceError(err)
	}
	d.open[host] = struct{}{}
	return &buffer{d, host}, nil
}

type pipeline struct {
	device *clDevice
	host   *clhost.Kernel
	kernel *abi.Kernel
}

func (p *pipeline) Close()                         { p.device.release(p.host) }
func (p *pipeline) Statistics() []device.Statistic { return nil }

func (d *clDevice) NewPipeline(ctx context.Context, code *device.Code) (device.Pipeline, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	host, err := d.host.NewKernel(ctx, code.Words, code.Kernel.Entry)
	if err != nil && ctx.Err() == nil && !errors.Is(err, clhost.ErrUnsupported) {
		err = fmt.Errorf("%w: %w", device.ErrRejected, err)
	}
	if err != nil {
		return nil, deviceError(err)
	}
	d.open[host] = struct{}{}
	return &pipeline{d, host, code.Kernel}, nil
}

func (d *clDevice) Run(ctx context.Context, steps ...device.Step) (device.Outcome, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var timing device.Outcome
	start := time.Now()
	for _, step := range steps {
		took, err := run(ctx, step)
		if err != nil {
			return device.Outcome{}, deviceError(err)
		}
		if _, ok := step.(device.Timed); ok {
			timing.Spans = append(timing.Spans, took)
		}
	}
	timing.Wall = time.Since(start)
	return timing, nil
}

// run does one step, and returns the time that its commands took on the device.
func run(ctx context.Context, step device.Step) (time.Duration, error) {
	switch s := step.(type) {
	case device.Upload:
		return 0, hostBuffer(s.To).Write(ctx, s.Offset, s.Data)
	case device.Download:
		return 0, hostBuffer(s.From).Read(ctx, s.Offset, s.Data)
	case device.Copy:
		return hostBuffer(s.To).CopyFrom(ctx, 0, hostBuffer(s.From), 0, s.Size)
	case device.Fill:
		return hostBuffer(s.To).Fill(ctx, 0, s.Size, 0)
	case device.Dispatch:
		p := s.Pipeline.(*pipeline)
		var grid, block [3]uint32
		for axis := range grid {
			grid[axis], block[axis] = uint32(s.Grid[axis]), uint32(p.kernel.Block[axis])
		}
		return p.host.Launch(ctx, p.arguments(s), grid, block)
	case device.Timed:
		var total time.Duration
		for _, inner := range s {
			took, err := run(ctx, inner)
			if err != nil {
				return 0, err
			}
			total += took
		}
		return total, nil
	}
	return 0, fmt.Errorf("unknown step %T", step)
}

func (p *pipeline) arguments(s device.Dispatch) (args []clhost.Arg) {
	for _, arg := range s.Arguments(p.kernel) {
		if args = append(args, clhost.Arg{Offset: arg.Offset, Value: arg.Bytes, Shared: int(arg.LocalBytes)}); arg.Buffer != nil {
			args[len(args)-1].Buffer = hostBuffer(arg.Buffer)
		}
	}
	return args
}
