// Package vulkan puts vkhost behind the device interface.
package vulkan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/vkhost"
)

// List describes every Vulkan device, and what may be hiding others.
func List(ctx context.Context) (infos []device.Info, hints []string, err error) {
	found, err := vkhost.Devices(ctx)
	if err != nil {
		return nil, nil, deviceError(err)
	}
	for _, info := range found {
		infos = append(infos, describe(info))
	}
	return infos, vkhost.Diagnose(), nil
}

// Open opens a Vulkan device.
func Open(ctx context.Context, options device.Options) (device.Device, error) {
	host, err := vkhost.Open(ctx, vkhost.Options{Device: options.Selector, Robust: options.Robust})
	if err != nil {
		return nil, deviceError(err)
	}
	return &vulkanDevice{host: host, info: describe(host.Info())}, nil
}

func describe(info vkhost.Info) device.Info {
	limits := info.Limits
	t := target.VulkanDevice(info.Name, info.Version.Minor, slices.Concat(info.Features, info.Extensions))
	t.Driver = target.Driver{Name: info.Driver, Device: info.Name}
	t.Limits = target.Limits{
		Block:       [3]int{int(limits.Block[0]), int(limits.Block[1]), int(limits.Block[2])},
		Invocations: limits.Invocations, SharedBytes: limits.SharedBytes,
		PushBytes: limits.PushBytes, StorageBuffers: limits.StorageBuffers,
	}
	t.Software = info.Kind == vkhost.Software
	t.Subgroup.Size = limits.SubgroupSize
	if info.Has("subgroupSizeControl") {
		t.Subgroup.Min, t.Subgroup.Max, t.Subgroup.PerWorkgroup = limits.MinSubgroupSize, limits.MaxSubgroupSize, limits.WorkgroupSubgroups
	}
	for _, m := range info.Matrices {
		if !m.Saturating {
			t.Matrices = append(t.Matrices, target.Matrix{M: m.M, N: m.N, K: m.K, A: m.A, B: m.B, C: m.C, Result: m.Result})
		}
	}
	described := device.Info{
		Selector: strconv.Itoa(info.Index), Name: info.Name, API: device.Vulkan, Version: info.Version.String(),
		Driver: info.Driver, Kind: string(info.Kind), Software: info.Kind == vkhost.Software, Target: t,
		Grid:         [3]int64{int64(limits.Grid[0]), int64(limits.Grid[1]), int64(limits.Grid[2])},
		BindingBytes: min(limits.BindingBytes, limits.BufferBytes), MemoryBytes: limits.MemoryBytes,
		BindingAlign: limits.BindingAlign, UniformBytes: limits.UniformBytes, UniformAlign: limits.UniformAlign,
		Timestamps: info.Has("timestamps"),
	}
	if workaround.Lavapipe.Matches(t) {
		described.LoopLimit = lavapipeLoopLimit
	}
	return described
}

func deviceError(err error) error {
	if err == nil {
		return nil
	}
	d := diag.From(err, diag.Device)
	switch {
	case errors.Is(err, vkhost.ErrOutOfMemory):
		return d.Hint("use smaller buffers, or end other programs that use the device")
	case errors.Is(err, vkhost.ErrDeviceLost):
		return diag.Errorf(diag.Pos{}, diag.Device, "%w", device.ErrLost).Note(diag.Pos{}, "%s", err).
			Hint("the kernel may have run longer than the driver allows, or have left its buffers%s",
				diag.Optional("; %s finds faults", diag.Flag("--check", "full")))
	}
	return d
}

type vulkanDevice struct {
	host *vkhost.Device
	info device.Info
}

func (d *vulkanDevice) Info() device.Info { return d.info }
func (d *vulkanDevice) Close() error      { return deviceError(d.host.Close()) }

func (d *vulkanDevice) NewBuffer(size int64) (device.Buffer, error) {
	buffer, err := d.host.NewBuffer(max(size+3, 4) &^ 3)
	if err != nil {
		return nil, deviceError(err)
	}
	return buffer, nil
}

type pipeline struct {
	host   *vkhost.Pipeline
	kernel *abi.Kernel
	// canary says that its last slot takes the buffer of spv.AddLoopCanary.
	canary bool
	// compiled is set once the pipeline has been dispatched.
	compiled atomic.Bool
}

func (p *pipeline) Close() { p.host.Close() }

func (p *pipeline) Statistics() []device.Statistic {
	var all []device.Statistic
	for _, s := range p.host.Statistics() {
		all = append(all, device.Statistic(s))
	}
	return all
}

func (d *vulkanDevice) NewPipeline(ctx context.Context, code *device.Code) (device.Pipeline, error) {
	k := code.Kernel
	options := vkhost.PipelineOptions{Code: code.Words, Entry: k.Entry, PushSize: k.PushBytes, Statistics: code.Statistics}
	if err := chooseSubgroups(&options, code, d.info.Target); err != nil {
		return nil, err
	}
	options.BaseOffset, options.Splittable = k.BaseWorkgroupOffset()
	elements := map[abi.Slot]uint32{}
	for _, slot := range k.Slots() {
		options.Slots = append(options.Slots,
			vkhost.Slot{Set: uint32(slot.Set), Binding: uint32(slot.Binding), Element: elements[slot], Uniform: code.Uniform[slot]})
		elements[slot]++
	}
	canary, err := d.addCanary(&options)
	if err != nil {
		return nil, deviceError(err)
	}
	host, err := d.host.NewPipeline(ctx, options)
	if err != nil && ctx.Err() == nil && !errors.Is(err, vkhost.ErrUnsupported) && !errors.Is(err, vkhost.ErrValidation) {
		err = fmt.Errorf("%w: %w", device.ErrRejected, err)
	}
	if err != nil {
		return nil, deviceError(err)
	}
	return &pipeline{host: host, kernel: k, canary: canary}, nil
}

func (d *vulkanDevice) Run(ctx context.Context, steps ...device.Step) (device.Outcome, error) {
	if d.info.Software {
		steps = withWarmUps(steps)
	}
	var timing vkhost.Timing
	var err error
	if d.info.LoopLimit != 0 && slices.ContainsFunc(steps, hasCanary) {
		timing, err = d.runWithCanary(ctx, steps)
	} else {
		timing, err = d.host.Run(ctx, translate(steps, nil)...)
	}
	return device.Outcome{Spans: timing.Spans, Wall: timing.Wall}, deviceError(err)
}

// withWarmUps puts an empty dispatch of each new pipeline ahead of the span that
// times it, because lavapipe compiles a shader only when it is first dispatched.
func withWarmUps(steps []device.Step) []device.Step {
	out := make([]device.Step, 0, len(steps))
	for _, step := range steps {
		span, _ := step.(device.Timed)
		for _, inner := range span {
			if d, ok := inner.(device.Dispatch); ok && !d.Pipeline.(*pipeline).compiled.Swap(true) {
				d.Grid = [3]int64{}
				out = append(out, d)
			}
		}
		out = append(out, step)
	}
	return out
}

// translate returns the steps for vkhost. The canary's buffer may be nil if no pipeline has one.
func translate(steps []device.Step, canary *vkhost.Buffer) []vkhost.Step {
	out := make([]vkhost.Step, len(steps))
	for i, step := range steps {
		switch s := step.(type) {
		case device.Upload:
			out[i] = vkhost.Upload{To: s.To.(*vkhost.Buffer), Offset: s.Offset, Data: s.Data}
		case device.Download:
			out[i] = vkhost.Download{From: s.From.(*vkhost.Buffer), Offset: s.Offset, Data: s.Data}
		case device.Copy:
			out[i] = vkhost.Copy{To: s.To.(*vkhost.Buffer), From: s.From.(*vkhost.Buffer), Size: s.Size}
		case device.Fill:
			out[i] = vkhost.Fill{To: s.To.(*vkhost.Buffer), Size: s.Size}
		case device.Timed:
			out[i] = vkhost.Timed(translate(s, canary))
		case device.Dispatch:
			out[i] = translateDispatch(s, canary)
		}
	}
	return out
}

func translateDispatch(s device.Dispatch, canary *vkhost.Buffer) vkhost.Dispatch {
	p := s.Pipeline.(*pipeline)
	out := vkhost.Dispatch{
		Pipeline: p.host, Push: s.PushConstants(p.kernel),
		Grid: [3]uint32{uint32(s.Grid[0]), uint32(s.Grid[1]), uint32(s.Grid[2])},
		// All dispatches of a run write the one canary.
		Concurrent: s.Concurrent && !p.canary,
		Bindings:   make([]vkhost.Binding, 0, len(s.Bindings)+1),
	}
	for _, b := range s.Bindings {
		out.Bindings = append(out.Bindings, vkhost.Binding{Buffer: b.Buffer.(*vkhost.Buffer), Offset: b.Offset, Size: b.Size})
	}
	if p.canary {
		out.Bindings = append(out.Bindings, vkhost.Binding{Buffer: canary})
	}
	return out
}
