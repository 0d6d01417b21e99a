package engine

import (
	"context"
	"errors"

	"github.com/vkrun/vkrun/internal/codegen"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/device/sim"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// Profiling asks for the costs of a run's launches in place of their check. Each binary is
// compiled for the SPIR-V interpreter and run there once, so the machine's devices change no count.
type Profiling struct {
	machine.MemoryModel
	// Driver, if given, selects a device whose driver is asked what it makes of each kernel.
	Driver spec.Optional[string]
	// Counted gets each launch as it ends.
	Counted func(Profiled)
}

// Profiled is a launch with its counts.
type Profiled struct {
	*Launch
	Profile *machine.Profile
	// Device is that of Profiling.Driver, if there is one, and Statistics has its figures.
	Device     device.Info
	Statistics []device.Statistic
}

// profiler is the state of a run with Request.Profile.
type profiler struct {
	// whole says that no launch is to be sampled.
	whole bool
	// sampled is the first launch that was.
	sampled *Launch
	// onDevice makes the binaries for Profiling.Driver, and statistics has what it said of each.
	onDevice   *codegen.Provider
	statistics map[*exec.Code][]device.Statistic
}

// settleProfile sets aside the flags that choose a device or a check.
func (r *run) settleProfile(all *spec.Spec) {
	r.profiler = &profiler{whole: all.Check.Value == spec.CheckFull, statistics: map[*exec.Code][]device.Statistic{}}
	all.Device, all.DebugInfo = spec.Some(sim.Selector), spec.Some(!all.Foreign())
	all.Check, all.Trace, all.Timing = spec.Some(spec.CheckOff), spec.Optional[spec.Dims]{}, spec.Optional[bool]{}
}

// profileLaunch runs a launch's binary on the interpreter, and hands on its counts.
func (r *run) profileLaunch(ctx context.Context, record *Launch, l *exec.Launch) error {
	asked, budget := r.request.Profile, r.sampleBudget()
	if r.profiler.whole {
		budget = 0
	}
	var on exec.Executor
	if l.Code == nil { // a shader, which is its own binary
		in := r.interpreter(l, budget)
		in.Profile = &asked.MemoryModel
		on = in
	} else {
		d := r.device(record, l)
		d.Checks.Profile, d.Checks.Budget, d.Checks.SubgroupSize = &asked.MemoryModel, budget, l.SubgroupSize
		on = d
	}
	result, err := r.runOn(ctx, record, l, on)
	if err != nil {
		return err
	}
	if err := r.carry(l, compare.Reference{}); err != nil {
		return err
	}
	if err := r.finish(record, result); err != nil {
		return err
	}
	if result.Profile.Counted < result.Profile.Workgroups && r.profiler.sampled == nil {
		r.profiler.sampled = record
	}
	counted := Profiled{Launch: record, Profile: result.Profile}
	if asked.Driver.Given {
		if counted.Statistics, err = r.askDriver(ctx, *l); err != nil {
			return err
		}
		counted.Device = r.profiler.onDevice.Device
	}
	asked.Counted(counted)
	return nil
}

// askDriver compiles a launch for the device of Profiling.Driver, and returns the driver's figures.
func (r *run) askDriver(ctx context.Context, l exec.Launch) (statistics []device.Statistic, err error) {
	selector, p := r.request.Profile.Driver, r.profiler
	options := device.Options{Selector: selector.Value}
	if p.onDevice == nil {
		flags := *r.spec
		flags.Device, flags.DebugInfo = selector, spec.Some(false)
		p.onDevice = &codegen.Provider{Spec: &flags, Compiler: r.report.compiler, Probes: &r.session.probes, Note: func(...*diag.Diagnostic) {}}
		if p.onDevice.Device, err = r.session.Info(ctx, options); err != nil {
			return nil, err
		}
		if err := p.onDevice.ReadSPIRV(ctx, r.report.Entry.Op()); err != nil {
			return nil, err
		}
	}
	l.Code = nil
	if _, err := p.onDevice.Provide(ctx, &l); err != nil || l.Code == nil {
		return nil, err
	}
	if known, asked := p.statistics[l.Code]; asked {
		return known, nil
	}
	d, err := r.session.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	code := *l.Code.Code
	code.Statistics = true
	pipeline, err := d.NewPipeline(ctx, &code)
	if err != nil {
		return nil, err
	}
	defer pipeline.Close()
	p.statistics[l.Code] = pipeline.Statistics()
	return p.statistics[l.Code], nil
}

// endProfile takes the error with which the entry has ended. A sampled launch leaves most of its
// results unwritten, so a fault after it need not be the program's.
func (r *run) endProfile(err error) error {
	sampled, report := r.profiler.sampled, r.report
	if err == nil || sampled == nil || !errors.Is(err, errFault) && !diag.KindOf(err).IsFinding() {
		return err
	}
	fault := diag.From(err, diag.Input)
	if len(report.Findings) > 0 {
		fault = report.Findings[0]
	}
	report.Findings, report.faultInBinary = nil, false
	report.undecided(&Launch{}, "", diag.Errorf(sampled.pos, diag.Inconclusive, "the program cannot go on from the results of a sample of this launch").
		Note(fault.Pos, "%s", fault.Text()).Hint("run every workgroup with %s", diag.Flag("--check", "full")))
	return nil
}
