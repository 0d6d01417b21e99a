package engine

import (
	"context"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/device/sim"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/shader/build"
	"github.com/vkrun/vkrun/internal/spec"
)

// findEntry parses or compiles the program, and sets the report's Entry.
func (r *run) findEntry(ctx context.Context) error {
	if r.loaded.IsShader() {
		return r.clock.phase(ctx, "the shader was still being compiled", func(ctx context.Context) (err error) {
			r.report.Entry, err = build.Shader(ctx, r.loaded)
			return err
		})
	}
	return r.clock.phase(ctx, "the parser was still at work", func(ctx context.Context) error {
		module, err := r.loaded.Parse(ctx)
		if err != nil {
			return err
		}
		op, err := r.loaded.Entry(module)
		if err == nil {
			r.report.Entry = entry.Of(op)
		}
		return err
	})
}

// chooseDevice settles which worst device is meant, and the device of a shader. One for OpenCL runs there unless a device is named, or else on the reference alone.
func (r *run) chooseDevice(ctx context.Context, all *spec.Spec) error {
	switch src := r.request.Source; {
	case sim.IsWorst(all.Selector()) && !src.IsForOpenCL():
		all.Device = spec.Some(sim.Seeded(all.Selector(), all.Seed.Value, false))
	case src.IsShader() && sim.Selects(all.Selector()):
		all.Device = spec.Some(spec.ReferenceDevice)
	case all.Selector() == "" && src.IsForOpenCL():
		all.Device, r.devicePicked = spec.Some(device.OpenCL), true
		if info, err := r.session.Info(ctx, device.Options{Selector: device.OpenCL, Robust: true}); err != nil || info.Target == nil {
			all.Device = spec.Some(spec.ReferenceDevice)
			r.report.note(diag.Errorf(diag.Pos{}, diag.Warning, "no OpenCL device takes SPIR-V, so %s runs on the reference alone", src.Name).
				Hint("ask for that with %s, or for a device with %s", diag.Flag("--device", "cpu"), diag.Flag("--device", "opencl")))
		}
	}
	return ctx.Err()
}

// leaveUnfitDevice has the reference alone run a shader that needs more than the device which chooseDevice picked.
func (r *run) leaveUnfitDevice(ctx context.Context) error {
	if !r.devicePicked || r.report.Device.Target == nil {
		return nil
	}
	_, lack := r.binaries.ShaderCode(r.written.Shader(), r.written.Block)
	if lack == nil || diag.KindOf(lack) != diag.Device {
		return lack
	}
	r.spec.Device = spec.Some(spec.ReferenceDevice)
	r.report.note(diag.Errorf(diag.Pos{}, diag.Warning, "%s, so it runs on the reference alone", diag.From(lack, diag.Device).Text()).
		Hint("ask for that with %s, or for a device with %s", diag.Flag("--device", "cpu"), diag.Flag("--device", "opencl")))
	return r.openDevice(ctx)
}

// withoutDevice adds to a device's error, which may be nil, how to do without one.
func withoutDevice(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || diag.KindOf(err) != diag.Device {
		return err
	}
	return diag.From(err, diag.Device).Hint("%s checks it with no driver", diag.Flag("--device", "sim"))
}

// shapeLaunch returns the launch of a kernel that is run by itself, without its arguments.
func (r *run) shapeLaunch(kernel *entry.Entry) (d exec.Dispatch, err error) {
	d = exec.Dispatch{Entry: kernel}
	grid := r.spec.Grid
	var note *diag.Diagnostic
	if k := d.Shader(); k != nil {
		d.Block, note, err = k.Block(r.spec.Block.Ints())
	} else {
		d.Block, note, err = r.binaries.Block(kernel.Op(), r.spec.Block, diag.Flag("--block"))
		grid, d.DynamicShared = r.loaded.Shape(kernel.Op())
	}
	if r.report.note(note); grid.IsZero() {
		grid = spec.Dims{1, 1, 1}
		r.report.note(diag.Errorf(kernel.Pos, diag.Remark, "nothing gives the grid of %s, so it is 1x1x1", kernel).Hint("set it with %s", diag.Flag("--grid")))
	}
	d.Grid = grid.Ints()
	return d, err
}

// checkShape refuses a launch that an MLIR kernel's attributes or the flags contradict.
func (r *run) checkShape(l *exec.Launch) error {
	kernel, block := l.Entry.Op(), spec.DimsOf(l.Block)
	if kernel == nil {
		return nil
	}
	err := r.loaded.CheckShape(kernel, l.Site, spec.DimsOf(l.Grid), block)
	if err == nil && l.Site != nil {
		_, _, err = r.binaries.Block(kernel, block, "the launch")
	}
	return err
}

// hasState reports whether an entry is a shader whose pipeline keeps memory from one launch to the next.
func hasState(e *entry.Entry) bool {
	k := exec.Dispatch{Entry: e}.Shader()
	return k != nil && k.HasState()
}
