package amber

import (
	"context"
	"errors"
	"slices"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/foreign"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/vkhost"
)

// Where a script leaves something open, or Amber has a rule of its own:
//
//   - TARGET_ENV: without one, a shader gets the first of SPIR-V 1.0 and 1.3 to 1.6 in which it is valid; with
//     VK_KHR_spirv_1_4, 1.4 comes first. The conformance suite sets the version outside its scripts.
//   - FILE: the path starts from the script's folder. It has to lie below that, the working folder or one that the
//     command names.
//   - Layout: Amber's, which in a STRUCT is not quite GLSL's: each member takes at least the struct's alignment, and
//     only a scalar fills the gap ahead of it. OFFSET places a member exactly.
//   - float16 data: rounded toward zero, as Amber does.
//   - EQ on floats: within 10⁻⁶ percent. A NaN equals only a NaN, and is neither less nor greater than anything.
//   - Several tolerances: the first holds for every number, as in Amber.
//   - fence_timeout_ms: ignored: --timeout bounds the whole script.
//   - Bindings: one that the shader uses has to be there, and of its kind. Dynamic offsets are bound as plain ones. A
//     driver is opened with robust buffer access.

// Result is what a run has shown.
type Result struct {
	// Findings are the faults of the shader that ended the run.
	Findings []*diag.Diagnostic
	// Mismatches are the first expectations that do not hold.
	Mismatches []*diag.Diagnostic
	Warnings   []*diag.Diagnostic
	// DeviceFailed says that the device was lost, or is still at work.
	DeviceFailed bool
}

// maxMismatches is how many a run goes on for.
const maxMismatches = 5

// errSettled ends a run whose result has enough to fail it.
var errSettled = errors.New("the script has failed")

type runner struct {
	Result
	script *Script
	spec   *spec.Spec
	device device.Device
	info   device.Info
	target *target.Target

	binaries  map[*shader][]byte
	pipelines map[*pipeline]*built
	buffers   map[*buffer]device.Buffer
}

// Run runs the script on a device, whose buffer accesses should be robust. Of the flags it heeds
// --without, --subgroup-size and --allow. The result is valid beside an error too.
func (s *Script) Run(ctx context.Context, on device.Device, flags *spec.Spec) (Result, error) {
	r := &runner{
		script: s, spec: flags, device: on, info: on.Info(),
		binaries: map[*shader][]byte{}, pipelines: map[*pipeline]*built{}, buffers: map[*buffer]device.Buffer{},
	}
	defer r.close()
	err := r.prepare(ctx)
	if err == nil {
		err = r.execute(ctx, s.commands)
	}
	if errors.Is(err, errSettled) {
		err = nil
	}
	return r.Result, err
}

func (r *runner) close() {
	for _, p := range r.pipelines {
		p.Close()
	}
	for _, b := range r.buffers {
		b.Close()
	}
}

// prepare compiles every shader, and has the device take the pipelines that run. So a
// script is skipped before it has done anything, or not at all.
func (r *runner) prepare(ctx context.Context) (err error) {
	if r.info.Target == nil || r.info.Target.Flavor != target.Vulkan {
		return unsupported(diag.Pos{}, "it is for Vulkan, and %s takes no such shaders", r.info.Name)
	}
	if r.target, err = r.info.Target.Without(r.spec.Without...); err != nil {
		return err
	}
	if err := r.checkNeeds(); err != nil {
		return err
	}
	runs := map[*pipeline]bool{}
	findDispatched(r.script.commands, runs)
	for _, p := range r.script.pipelines {
		var binary *foreign.Binary
		if binary, err = r.binary(ctx, p); err != nil {
			return err
		} else if !runs[p] {
			continue
		}
		b, err := r.build(ctx, p, binary)
		if err != nil {
			return err
		}
		r.pipelines[p] = b
	}
	return nil
}

func findDispatched(commands []command, found map[*pipeline]bool) {
	for _, c := range commands {
		switch c := c.(type) {
		case *dispatch:
			found[c.pipeline] = true
		case *repeat:
			findDispatched(c.body, found)
		}
	}
}

func (r *runner) execute(ctx context.Context, commands []command) error {
	for _, c := range commands {
		if err := ctx.Err(); err != nil {
			return diag.Stopped(diag.Pos{}, err, "the script was still running")
		}
		if err := c.execute(ctx, r); err != nil {
			return err
		}
		if len(r.Findings) > 0 || len(r.Mismatches) == maxMismatches {
			return errSettled
		}
	}
	return nil
}

func (c *repeat) execute(ctx context.Context, r *runner) error {
	for i := int64(0); i < c.count && len(c.body) > 0; i++ {
		if err := r.execute(ctx, c.body); err != nil {
			return err
		}
		if len(r.Mismatches) > 0 {
			return errSettled
		}
	}
	return nil
}

func (c *copyBuffer) execute(_ context.Context, r *runner) error {
	if len(c.to.data) != len(c.from.data) {
		if err := memlimit.Reserve(c.to.name, int64(len(c.from.data))); err != nil {
			return err
		}
		if old := r.buffers[c.to]; old != nil {
			old.Close()
			delete(r.buffers, c.to)
		}
	}
	c.to.data = append(c.to.data[:0], c.from.data...)
	return nil
}

func (c *write) execute(context.Context, *runner) error {
	copy(c.to.data[c.offset:], c.data)
	return nil
}

func (r *runner) onDevice(b *buffer) (device.Buffer, error) {
	if r.buffers[b] == nil {
		made, err := r.device.NewBuffer(int64(len(b.data)))
		if err != nil {
			return nil, err
		}
		r.buffers[b] = made
	}
	return r.buffers[b], nil
}

func (c *dispatch) execute(ctx context.Context, r *runner) error {
	p := r.pipelines[c.pipeline]
	run := device.Dispatch{Pipeline: p.Pipeline, Grid: c.grid}
	run.Checks.Allowed = func(kind diag.Kind, subject string) bool { return r.spec.Allows(kind, subject) }
	if push := c.pipeline.push; push != nil {
		run.Push = push.data
	}
	var uploads, downloads []device.Step
	uploaded, downloaded := map[*buffer]bool{}, map[*buffer]bool{}
	for _, d := range p.descriptors {
		binding, err := r.bind(d)
		if err != nil {
			return err
		}
		run.Bindings = append(run.Bindings, binding)
		if !uploaded[d.buffer] {
			uploads, uploaded[d.buffer] = append(uploads, device.Upload{To: binding.Buffer, Data: d.buffer.data}), true
		}
		if !downloaded[d.buffer] && !d.uniform {
			downloads, downloaded[d.buffer] = append(downloads, device.Download{From: binding.Buffer, Data: d.buffer.data}), true
		}
	}
	outcome, err := r.device.Run(ctx, slices.Concat(uploads, []device.Step{run}, downloads)...)
	for _, d := range outcome.Findings {
		if r.spec.Allows(d.Kind, d.Subject) {
			r.warn(d)
		} else {
			r.Findings = append(r.Findings, placed(d, c.pos))
		}
	}
	for _, d := range outcome.Warnings {
		r.warn(d)
	}
	if err != nil {
		return r.deviceError(err, c.pos)
	}
	return nil
}

// deviceError tells what the device cannot do from what has gone wrong.
func (r *runner) deviceError(err error, pos diag.Pos) error {
	switch {
	case errors.Is(err, vkhost.ErrUnsupported), errors.Is(err, device.ErrLoopsCut):
		return unsupported(pos, "%s", diag.From(err, diag.Device).Message)
	case errors.Is(err, device.ErrLost), errors.Is(err, vkhost.ErrTimeout), errors.Is(err, context.DeadlineExceeded):
		r.DeviceFailed = true
	}
	return placed(err, pos)
}

func (r *runner) mismatch(d *diag.Diagnostic) { r.Mismatches = append(r.Mismatches, d) }

// warn enters a finding that does not fail the run, one of each kind for a place.
func (r *runner) warn(d *diag.Diagnostic) {
	if !slices.ContainsFunc(r.Warnings, func(old *diag.Diagnostic) bool { return old.Pos == d.Pos && old.Kind == d.Kind }) {
		warning := *d
		warning.Tolerated = true
		r.Warnings = append(r.Warnings, &warning)
	}
}
