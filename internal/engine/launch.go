package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/shader"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// launch checks and runs one launch, and leaves the results in its buffers.
func (r *run) launch(ctx context.Context, site *mlir.Op, written exec.Dispatch) error {
	l, err := r.memory.Launch(site, written)
	if err != nil {
		return err
	}
	record := &Launch{
		Number: r.report.Total.Launches + 1, Kernel: l.Entry, Site: site,
		Grid: spec.DimsOf(l.Grid), Block: spec.DimsOf(l.Block), Workgroups: l.Workgroups(), pos: l.Pos(),
	}
	if err := r.checkShape(l); err != nil {
		return err
	}
	defer r.report.add(record)
	r.report.sourceFaults = 0
	if record.Workgroups == 0 {
		return nil
	}
	start := time.Now()
	binary, err := r.binaries.Provide(ctx, l)
	if r.report.Total.Compile += time.Since(start); err != nil {
		return err
	}
	if l.Code != nil && (r.profiler != nil || r.spec.Check.Value == spec.CheckOff) {
		if err := r.checkSharedMemory(ctx, l, nil); err != nil {
			return err
		}
	}
	if r.profiler != nil {
		return r.profileLaunch(ctx, record, l)
	}
	if err := r.accumulate(ctx, l); err != nil {
		return err
	}
	if l.Code == nil {
		return r.launchOnce(ctx, record, l, r.interpreter(l, 0))
	}
	record.ABI, record.Reshapable, record.Workarounds = l.Code.Kernel, binary.Reshapable, binary.Workarounds
	if r.spec.Check.Value != spec.CheckOff {
		return r.launchChecked(ctx, record, l, binary.Assumes32Bits)
	}
	if k := l.Shader(); k != nil && shader.Asserts(k.Module) {
		r.report.undecided(record, "", diag.Errorf(l.Pos(), diag.Inconclusive, "only the reference carries out the assertions of %s", l.Entry).
			Hint("leave out %s, or add %s", diag.Flag("--check", "off"), diag.Flag("--allow", "inconclusive")))
	} else if k != nil && shader.Prints(k.Module) {
		r.report.note(diag.Errorf(l.Pos(), diag.Warning, "only the reference prints for %s, so with %s nothing does", l.Entry, diag.Flag("--check", "off")))
	}
	if binary.Assumes32Bits {
		if err := r.warnOfForeignIndex(ctx, l, nil); err != nil {
			return err
		}
	}
	return r.launchOnce(ctx, record, l, r.device(record, l))
}

// launchOnce runs a launch on one executor, with nothing to compare it with.
func (r *run) launchOnce(ctx context.Context, record *Launch, l *exec.Launch, on exec.Executor) error {
	result, err := r.runOn(ctx, record, l, on)
	if err != nil {
		return err
	}
	if result.LoopsCut {
		return r.report.Device.LoopsCut(l.Entry.Pos, device.ErrLoopsCut)
	}
	computed := compare.Reference{Result: result.Interpreted}
	if computed.Result != nil && r.observed == nil && (r.round.number == 1 || l.Shader() != nil) { // a round inside a function's domain judges more
		r.judge(record, &ensemble{surveys: computed.Surveys(operandsOf(l), r.tolerance())})
	}
	if err := r.carry(l, computed); err != nil {
		return err
	}
	r.remember(record, l, computed)
	r.keepRest(l, nil)
	return r.finish(record, result)
}

// launchChecked runs a launch in the reference, on copies, then on the device, and compares the two.
func (r *run) launchChecked(ctx context.Context, record *Launch, l *exec.Launch, assumes32Bits bool) error {
	if err := r.device(record, l).Check(l); err != nil {
		return err
	}
	twin, copies, err := l.OnCopies()
	if err != nil {
		return err
	}
	expected, err := r.runOn(ctx, record, twin, r.interpreter(l, r.budget()))
	if err != nil {
		return err
	}
	want := compare.Reference{Result: expected.Interpreted, Buffers: copies, Lax: r.isLax(l)}
	if assumes32Bits && r.round.number == 1 {
		if err := r.warnOfForeignIndex(ctx, l, &want); err != nil {
			return err
		}
	}
	// A failed assertion is well defined, and the device has its own lines to print, unless it runs a shader without them.
	stops := func(d *diag.Diagnostic) bool {
		return d.Kind != diag.Assertion || r.round.number > 1 || l.Shader() != nil
	}
	if slices.ContainsFunc(r.report.Findings, stops) {
		r.noteSubgroups(l)
		return r.finish(record, expected)
	}
	if err := r.checkSharedMemory(ctx, l, want.Result); err != nil {
		return err
	}
	if i := slices.IndexFunc(want.Log, func(record machine.Record) bool { return record.Assertion }); i >= 0 && l.Shader() != nil {
		r.report.warn(diag.Errorf(want.Log[i].Pos, diag.Warning, "a device would go on past this failed assertion, so the interpreter alone has run the kernel"))
		return r.launchOnce(ctx, record, l, r.interpreter(l, 0))
	}
	if r.spec.Foreign() && !r.report.Device.Simulated {
		if err := r.checkForeign(ctx, record, l, want); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(r.report.Findings, stops) {
		return r.finish(record, expected)
	}
	rest, err := r.beginRest(ctx, record, l, want)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(r.report.Findings, stops) {
		return r.finish(record, expected)
	}
	ensemble := r.newEnsemble(l, want)
	ensemble.rest, ensemble.trial = rest, trial{run: r, launch: l, want: want, ensemble: ensemble, initial: r.keepInputs(l, want, ensemble)}
	got, err := r.runOnDevice(ctx, record, l, want.Result, ensemble.initial)
	if l.Shader() != nil {
		err = withoutDevice(ctx, err)
	}
	if err != nil {
		return err
	}
	if r.report.faultInBinary {
		return r.finish(record, expected)
	}
	want.AddClobbered(got.Clobbered)
	record.Buffers = want.Compare(operandsOf(l), r.tolerance())
	if hasLog := l.Code.Kernel.Log != nil || !r.isForeign(l); hasLog && !got.LogCut {
		record.Printed = want.CompareLog(got.Log)
	} else if l.Shader() != nil {
		got.Log = want.Log // a device is given the shader without its prints and assertions
	} else if !hasLog && len(want.Log) > 0 {
		r.report.note(diag.Errorf(want.Log[0].Pos, diag.Warning, "another compiler's binary has no log, so what this prints is neither shown nor checked"))
	}
	if got.LoopsCut {
		if err := r.judgeLongLoops(record, want.Result); err != nil {
			return err
		}
	}
	if err := r.coverRest(ctx, rest); err != nil {
		return err
	}
	if record.Failed() {
		r.judge(record, ensemble)
	} else if err := r.runVariants(ctx, record, l, ensemble); err != nil {
		return err
	}
	if t := ensemble.trial; record.Failed() && r.report.Total.Failed == 0 {
		t.wrong, t.printed = record.Buffers, record.Printed != nil
		r.report.blame = t.blame(ctx)
	}
	if want.Lax && r.observed != nil { // what the binary may drop is not to be held against a pass
		for b, computed := range want.Buffers {
			copy(b.Data, computed.Data)
		}
	}
	if err := r.carry(l, want); err != nil {
		return err
	}
	r.remember(record, l, want)
	r.keepRest(l, rest)
	return r.finish(record, got)
}

// isForeign reports whether a launch's binary is another compiler's.
func (r *run) isForeign(l *exec.Launch) bool { return r.spec.Foreign() || l.Shader() != nil }

// isLax reports whether a device may drop infinities, NaNs and the sign of zero. Vulkan lets it, and MLIR does not:
// there it is only that generated inputs are not to provoke another compiler's binary.
func (r *run) isLax(l *exec.Launch) bool {
	if k := l.Shader(); k != nil {
		return !k.Module.OpenCL
	}
	return r.round.number > 1 && !r.round.confirms && r.spec.Foreign()
}

func operandsOf(l *exec.Launch) []compare.Operand {
	operands := make([]compare.Operand, len(l.Operands))
	for i, o := range l.Operands {
		operands[i] = compare.Operand{Arg: o.Number, Name: o.Name, Type: o.Type, View: o.View, Written: o.Written, Member: o.Member != nil}
	}
	return operands
}

func (r *run) budget() time.Duration {
	switch {
	case r.spec.Check.Value != spec.CheckAuto || r.report.Device.Simulated: // which runs every workgroup anyway
		return 0
	case r.spec.CheckTime == 0 && r.loaded.IsShader() && r.report.Device.API == device.OpenCL: // nothing could check the rest
		return 5 * r.session.SampleBudget
	}
	return r.sampleBudget()
}

// sampleBudget returns the counted processor time past which a launch is sampled.
func (r *run) sampleBudget() time.Duration {
	if r.spec.CheckTime != 0 { // the last quarter is for settling
		return max(r.spec.CheckTime/4*3, 1)
	}
	return r.session.SampleBudget
}

func (r *run) interpreter(l *exec.Launch, budget time.Duration) exec.Interpreter {
	in := exec.Interpreter{Budget: budget, Seed: r.spec.Seed.Value, Progress: r.request.Progress, Allowed: r.allowedIn(l)}
	if r.round.number > 1 {
		in.MaxWork = max(r.round.workLeft, 1)
	}
	if id := r.spec.Trace.Value.Ints(); r.spec.Trace.Given && r.traced < machine.MaxTraceLines {
		if l.Site == nil || l.Has(id) {
			in.Trace = &id
		} else {
			r.report.note(diag.Errorf(l.Pos(), diag.Remark, "this launch has no invocation %s to trace", FormatID(id)))
		}
	}
	return in
}

// device returns the executor for a launch. It has robust buffer access unless the
// reference has seen every access of vkrun's own code stay in bounds.
func (r *run) device(record *Launch, l *exec.Launch) exec.Device {
	robust := record.Checked < record.Workgroups || record.Kernel.Op() == nil || r.spec.Foreign() || r.alwaysRobust
	return exec.Device{
		Devices: r.session.Devices, Options: device.Options{Selector: r.spec.Selector(), Robust: robust}, Info: r.report.Device,
		ReadAll: record.Checked > 0, Recording: r.report.recording, Checks: r.checksFor(l),
	}
}

// runOn runs a launch on an executor, and enters the figures and the findings.
func (r *run) runOn(ctx context.Context, record *Launch, l *exec.Launch, on exec.Executor) (exec.Result, error) {
	result, err := on.Run(ctx, l)
	total := &r.report.Total
	total.Reference, total.Pipeline, r.report.DeviceFailed = total.Reference+result.Interpreting, total.Pipeline+result.Pipeline, result.DeviceFailed
	switch found := result.Interpreted; {
	case errors.Is(err, machine.ErrWorkLimit):
		r.round.workLeft = 0
	case err != nil:
	case found != nil:
		record.Checked, record.Bytes, record.Flops, record.Trace = found.Checked, found.Bytes, found.Flops, found.Trace
		r.traced += len(found.Trace)
		total.Work, r.round.workLeft = total.Work+found.Work, r.round.workLeft-found.Work-launchOverhead
		r.find(l, found.Findings...)
		r.report.sourceFaults += len(found.Findings)
		r.report.warn(found.Warnings...)
		r.report.cover(found.Executed)
		r.report.outsideDomain = r.report.outsideDomain || found.OutsideDomain
	default:
		record.Ran, record.Time, record.LogCut = true, result.Time, result.LogCut
		r.findInBinary(l, result)
	}
	return result, err
}

func failedOnDevice(assertion machine.Record) *diag.Diagnostic {
	return diag.Errorf(assertion.Pos, diag.Assertion,
		"%q failed on the device, in workgroup %s, invocation %s", assertion.Message, FormatID(assertion.Workgroup), FormatID(assertion.Invocation))
}

// finish prints what a launch printed, and stops the program if it had a fault.
func (r *run) finish(launch *Launch, result exec.Result) error {
	if r.observed != nil {
		if err := r.observed.enterLog(result); err != nil {
			return err
		}
	}
	for _, record := range result.Log {
		if _, err := io.WriteString(r.stdout, record.Text()); err != nil {
			return err
		}
		known := slices.ContainsFunc(r.report.Findings, func(d *diag.Diagnostic) bool { return d.Pos == record.Pos })
		// An assertion that fails on the device alone is a mismatch, not the kernel's fault.
		if record.Assertion && !known && launch.Printed == nil {
			r.find(nil, failedOnDevice(record))
		}
	}
	if result.LogCut {
		r.report.note(diag.Errorf(diag.Pos{}, diag.Warning, "a launch printed more than its log holds (at most %s), so lines are missing",
			diag.FormatBytes(bind.MaxLogBytes)))
	}
	if len(r.report.Findings) > 0 {
		return errFault
	}
	if !r.spec.Timing.Value {
		return nil
	}
	_, err := fmt.Fprintf(r.stdout, "Compute shader execution time: %.3fus\nCommand buffer submit time: %dus\nWait idle time: %dus\n",
		result.Time.Seconds()*1e6, result.Submit.Microseconds(), result.Wait.Microseconds())
	return err
}
