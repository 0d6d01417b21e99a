// Package sim is a device that needs no driver: it runs binaries on the SPIR-V interpreter, with every check on.
package sim

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/spvfront"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
)

// The selectors. Each runs both flavours of SPIR-V; they differ in the target that they offer a compiler.
const (
	Selector       = "sim"
	OpenCLSelector = Selector + ":" + device.OpenCL
)

// Selects reports whether a selector names this device.
func Selects(selector string) bool {
	return strings.EqualFold(selector, Selector) || strings.EqualFold(selector, OpenCLSelector) || IsWorst(selector)
}

// Describe returns what a selector stands for.
func Describe(selector string) device.Info {
	const name, large = "SPIR-V interpreter", math.MaxUint32
	info := device.Info{
		Selector: Selector, Name: name, API: device.Vulkan, Version: "1.4", Driver: "vkrun", Kind: "software", Software: true, Simulated: true,
		Grid: [3]int64{large, large, large}, BindingBytes: large, BindingAlign: 4,
	}
	if strings.EqualFold(selector, OpenCLSelector) {
		info.Selector, info.API, info.Version = OpenCLSelector, device.OpenCL, "3.0"
		info.Target = target.OpenCLDevice(name, target.V1_6, target.Float16, target.Float64, target.Int64Atomics, target.Groups, target.GroupNonUniformVote,
			target.GroupNonUniformArithmetic, target.GroupNonUniformBallot, target.GroupNonUniformShuffle, target.GroupNonUniformShuffleRelative, target.GroupNonUniformClustered)
	} else {
		info.Target = target.VulkanDevice(name, 4, vulkanFeatures())
		info.Target.Subgroup = target.Subgroup{Min: 1, Max: 128}
		for _, types := range [][2]string{{"f16", "f16"}, {"f16", "f32"}, {"s8", "s32"}, {"u8", "u32"}} {
			info.Target.Matrices = append(info.Target.Matrices, target.Matrix{M: 16, N: 16, K: 16, A: types[0], B: types[0], C: types[1], Result: types[1]})
		}
	}
	info.Target.Subgroup.Size, info.Target.Driver = 32, target.Driver{Name: workaround.Interpreter, Device: name}
	info.Target.Limits = target.Limits{Block: [3]int{1024, 1024, 1024}, Invocations: 1024, SharedBytes: 64 << 10, PushBytes: 256}
	if w, ok := parseWorst(selector); ok {
		return w.describe(info, vulkanFeatures())
	}
	return info
}

func vulkanFeatures() []string {
	lacked := []string{"subgroupPartitioned", "VK_AMD_shader_trinary_minmax"}
	return slices.DeleteFunc(target.AllVulkanFeatures(), func(f string) bool { return slices.Contains(lacked, f) })
}

// Open returns the device of a selector.
func Open(options device.Options) device.Device { return &simDevice{info: Describe(options.Selector)} }

type simDevice struct {
	info device.Info

	mu sync.Mutex
	// buffers has each open buffer at its number, from which its address follows.
	buffers []*buffer
}

func (d *simDevice) Info() device.Info { return d.info }
func (d *simDevice) Close() error      { return nil }

type buffer struct {
	device *simDevice
	number int
	data   []byte
}

func (b *buffer) Address() uint64 { return spvfront.AddressOf(b.number) }

func (b *buffer) Close() {
	b.device.mu.Lock()
	defer b.device.mu.Unlock()
	if b.device.buffers[b.number] == b {
		b.device.buffers[b.number] = nil
	}
}

func bytesOf(b device.Buffer) []byte { return b.(*buffer).data }

func (d *simDevice) NewBuffer(size int64) (device.Buffer, error) {
	size = (size + 3) &^ 3
	if err := memlimit.Reserve("a buffer of the SPIR-V interpreter", size); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	b := &buffer{d, slices.Index(d.buffers, nil), make([]byte, size)}
	if b.number < 0 {
		b.number, d.buffers = len(d.buffers), append(d.buffers, nil)
	}
	d.buffers[b.number] = b
	return b, nil
}

type pipeline struct {
	code   *device.Code
	binary *spvfront.Binary
	entry  *spv.EntryPoint
}

func (*pipeline) Statistics() []device.Statistic { return nil }
func (*pipeline) Close()                         {}

func (d *simDevice) NewPipeline(_ context.Context, code *device.Code) (device.Pipeline, error) {
	binary := &spvfront.Binary{Name: code.Name, Source: code.Source}
	if binary.Name == "" {
		binary.Name = "the binary of " + code.Kernel.Entry
	}
	var err error
	if binary.Module, err = spv.Read(spv.Bytes(code.Words)); err != nil {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s: %w", binary.Name, err)
	}
	i := slices.IndexFunc(binary.Module.EntryPoints, func(e spv.EntryPoint) bool { return e.Name == code.Kernel.Entry })
	if i < 0 {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s has no entry point %q", binary.Name, code.Kernel.Entry)
	}
	return &pipeline{code, binary, &binary.Module.EntryPoints[i]}, nil
}

func (d *simDevice) Run(ctx context.Context, steps ...device.Step) (outcome device.Outcome, err error) {
	start := time.Now()
	err = d.run(ctx, &outcome, steps)
	outcome.Wall = time.Since(start)
	return outcome, err
}

func (d *simDevice) run(ctx context.Context, outcome *device.Outcome, steps []device.Step) (err error) {
	for i := 0; i < len(steps) && err == nil; i++ {
		switch s := steps[i].(type) {
		case device.Upload:
			copy(bytesOf(s.To)[s.Offset:], s.Data)
		case device.Download:
			copy(s.Data, bytesOf(s.From)[s.Offset:])
		case device.Copy:
			copy(bytesOf(s.To), bytesOf(s.From)[:s.Size])
		case device.Fill:
			clear(bytesOf(s.To)[:s.Size])
		case device.Dispatch:
			err = d.dispatch(ctx, outcome, s)
		case device.Timed:
			err = d.run(ctx, outcome, s)
		default:
			err = fmt.Errorf("unknown step %T", s)
		}
	}
	return err
}
