package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/vkrun/vkrun/internal/args"
	"github.com/vkrun/vkrun/internal/codegen"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/device/sim"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/foreign"
	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/interp/mlirfront/hostlib"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// run is one program on its way through its phases and its launches.
type run struct {
	session *Session
	request Request
	clock   clock
	report  *Report
	stdout  *limitedWriter

	loaded   *load.Program
	spec     *spec.Spec // that of loaded
	binaries codegen.Provider
	memory   exec.Memory
	// written has the entry's arguments, and for a kernel the rest of its launch.
	written exec.Dispatch
	round   round
	shared  *shared
	// later, unless nil, is the form of the program that is held to this one.
	later *run
	// observed, unless nil, takes what this form does, for another to be compared with it.
	observed *observation
	// accumulated is the current launch as run from the bounds of its inputs, if --expect needs that.
	accumulated compare.Reference
	stale       []stale
	// profiler is nil without Request.Profile.
	profiler *profiler
	// sharedAccesses has what sharedAccess has found for each kernel.
	sharedAccesses map[*mlir.Op]*mlir.Op
	// alwaysRobust keeps every launch on the one device that resident buffers belong to.
	alwaysRobust bool
	// devicePicked says that the shader names no device, and has been given OpenCL's.
	devicePicked bool
	traced       int // lines, in all launches
}

// errFault stops a run whose findings are in the report.
var errFault = errors.New("the kernel has a fault")

// guarded runs body with a fresh report, and gives that its verdict.
func (r *run) guarded(body func() error) (report *Report) {
	report = &Report{Rounds: 1}
	r.round, r.shared = round{number: 1}, &shared{}
	var captured capture
	r.report, r.stdout = report, &limitedWriter{to: r.request.Stdout}
	if r.request.Stdout == nil {
		r.stdout.to = &captured
	}
	var err error
	defer func() {
		if crash := recover(); crash != nil {
			err = diag.Errorf(diag.Pos{}, diag.Internal, "%v\n%s", crash, debug.Stack())
		}
		var stop *diag.Diagnostic
		if err = captured.enter(report, err); err != nil && !errors.Is(err, errFault) {
			stop = r.clock.explain(err, report.Entry)
		}
		report.concludeOutputs()
		report.Conclude(stop, report.mismatched(), len(report.Undecided) > 0)
		report.Accepted = !slices.ContainsFunc(report.Undecided, func(u Undecided) bool { return !r.spec.Allows(diag.Inconclusive, u.names...) })
	}()
	err = body()
	return report
}

// program goes through the phases of a whole run.
func (r *run) program(ctx context.Context) error {
	report := r.report
	r.clock.start = cmp.Or(r.request.Start, time.Now())
	if err := r.load(ctx); err != nil {
		return err
	}
	r.clock.timeout = r.spec.TimeLimit()
	if err := r.lowerUnchecked(ctx); err != nil {
		return err
	}
	err := r.findEntry(ctx)
	if err != nil {
		return err
	}
	if r.request.sharesArgs {
		r.spec.Args = slices.DeleteFunc(slices.Clone(r.spec.Args), func(a spec.Assignment) bool { return report.Entry.Find(a.Arg) == nil })
	}
	if r.request.Later != nil {
		report.Entry.GenerateIntegers()
	}
	var arguments args.List
	err = r.clock.phase(ctx, "the arguments were still being read", func(ctx context.Context) (err error) {
		arguments, report.Results, err = args.Parse(ctx, r.loaded, report.Entry, r.request.Renew)
		return err
	})
	if err != nil {
		return err
	}
	if err := r.prepareForms(ctx); err != nil {
		return err
	}
	if r.request.Later != nil {
		if err := arguments.PassTo(report.Entry, r.later.report.Entry); err != nil {
			return err
		}
	}
	err = r.clock.phase(ctx, "the arguments were still being made", func(ctx context.Context) (err error) {
		r.written.Args, err = r.buildArguments(ctx, arguments)
		r.written.Generated = len(arguments.Generated(report.Entry)) > 0
		return err
	})
	if err != nil {
		return err
	}
	if r.request.Record {
		report.recording = &bind.Recording{}
	}
	ctx, cancel := r.clock.context(ctx)
	defer cancel()
	if r.profiler != nil {
		return r.endProfile(r.execute(ctx))
	}
	if err := r.execute(ctx); err != nil {
		return err
	}
	r.requireLaunch()
	if err := r.finishArguments(ctx); err != nil {
		return err
	}
	if err := r.furtherRounds(ctx); err != nil {
		return err
	}
	r.blameByRepeating(ctx)
	return r.renew()
}

// prepareForms makes the source ready to run, and any later form of it.
func (r *run) prepareForms(ctx context.Context) error {
	if err := r.readSPIRV(ctx); err != nil {
		return err
	}
	switch err := r.prepareLaunch(ctx); {
	case err != nil:
		return err
	case r.request.Later != nil:
		return r.loadLater(ctx)
	case r.comparesLowered():
		return r.loadLowered(ctx)
	}
	return nil
}

func (r *run) readSPIRV(ctx context.Context) error {
	return r.clock.phase(ctx, diag.Textf("the binary of %s was still being read", diag.Flag("--spirv")), func(ctx context.Context) error {
		return r.binaries.ReadSPIRV(ctx, r.report.Entry.Op())
	})
}

// prepareLaunch settles the shape of a kernel's launch, and the device.
func (r *run) prepareLaunch(ctx context.Context) (err error) {
	if r.written.Entry = r.report.Entry; !r.report.IsHost() {
		if r.written, err = r.shapeLaunch(r.report.Entry); err != nil {
			return err
		}
	}
	if err := r.clock.pause(func() error { return r.openDevice(ctx) }); err != nil {
		return err
	}
	return r.leaveUnfitDevice(ctx)
}

// execute runs the entry on its arguments.
func (r *run) execute(ctx context.Context) error {
	switch {
	case r.later != nil:
		return r.compareForms(ctx)
	case r.written.Entry.Host:
		return r.host(ctx, r.written.Args)
	}
	return r.launch(ctx, nil, r.written)
}

// load settles the flags and fills in the source. It opens the device only if --small depends on it.
func (r *run) load(ctx context.Context) error {
	own, err := r.request.Source.Spec()
	if err != nil {
		return err
	}
	all, small := own.With(r.request.Spec), r.request.Small
	if r.request.Profile != nil {
		r.settleProfile(&all)
	}
	if err := r.clock.pause(func() error { return r.chooseDevice(ctx, &all) }); err != nil {
		return err
	}
	if !small && !r.request.FullSize && len(all.Small) > 0 {
		err := r.clock.pause(func() (err error) {
			r.report.Device, err = r.session.Info(ctx, device.Options{Selector: all.Selector()})
			return err
		})
		if err != nil {
			return err
		}
		small = r.report.Device.Software
	}
	if r.loaded, err = load.Expand(r.request.Source, all, small); err != nil {
		return err
	}
	r.report.Program, r.spec = r.loaded, &r.loaded.Spec
	if r.request.Later != nil || r.profiler != nil {
		r.spec.Expects, r.spec.Prints = nil, nil // those of "// vkrun:" lines are about a checked run of one form
	}
	r.report.note(r.loaded.Notes...)
	r.report.compiler = foreign.NewCompiler(r.spec)
	r.binaries = codegen.Provider{
		Spec: r.spec, Compiler: r.report.compiler, Probes: &r.session.probes, Advise: r.request.Advise,
		Note: func(notes ...*diag.Diagnostic) { r.report.note(notes...) },
	}
	return r.loaded.CheckPaths()
}

func (r *run) openDevice(ctx context.Context) error {
	if sim.Selects(r.spec.Selector()) && !sim.IsWorst(r.spec.Selector()) && r.binaries.WantsOpenCL() {
		r.spec.Device = spec.Some(sim.OpenCLSelector)
	}
	info, err := r.session.Info(ctx, device.Options{Selector: r.spec.Selector(), Robust: r.spec.Check.Value == spec.CheckOff || r.spec.Foreign() || r.loaded.IsShader()})
	if r.report.Device, r.binaries.Device = info, info; err != nil || info.Target == nil {
		return withoutDevice(ctx, err)
	}
	t, err := info.Target.Without(r.spec.Without...)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(r.spec.Needs), func(name string) bool {
		return t.Has(target.Capability(name)) || t.HasFeature(name) || t.HasExtension(name)
	})
	if len(missing) > 0 {
		return diag.Errorf(diag.Pos{}, diag.Device, "%w %s", verdict.ErrUnsupported, strings.Join(missing, ", "))
	}
	return nil
}

func (r *run) host(ctx context.Context, arguments []value.Value) error {
	library := &hostlib.Library{Stdout: r.stdout, Stderr: cmp.Or(r.request.Stderr, io.Discard), Seed: r.spec.Seed.Value}
	hostCtx := ctx
	if r.round.number > 1 { // host code is not counted, so it is timed
		var cancel context.CancelFunc
		hostCtx, cancel = context.WithTimeout(ctx, time.Second+4*time.Since(r.clock.start))
		defer cancel()
	}
	launch := func(_ context.Context, site *mlir.Op, l mlirfront.Launch) error {
		return r.launch(ctx, site, r.memory.Dispatch(l))
	}
	host := mlirfront.Host{Stdout: r.stdout, Launch: launch, Call: library.Call, Effect: hostlib.Effect, HostOptions: r.hostOptions(arguments)}
	if r.observed != nil {
		r.observed.watch(&host, library)
	}
	results, err := mlirfront.RunHost(hostCtx, r.written.Entry.Op(), arguments, host)
	if r.observed != nil {
		if r.observed.results = results; err == nil && r.observed.race != nil {
			return r.observed.race
		}
	} else if err == nil {
		err = r.deliver(ctx, results)
	}
	return err
}

// deliver hands what the entry has returned to the flags that name it, and prints the rest.
func (r *run) deliver(ctx context.Context, results []value.Value) error {
	if err := r.report.Results.Take(ctx, results); err != nil || r.spec.EntryResult == "void" {
		return err
	}
	for i, result := range results {
		if r.report.Results != nil && r.report.Results[i].IsNamed() {
			continue
		}
		if _, err := fmt.Fprintln(r.stdout, formatResult(result)); err != nil {
			return err
		}
	}
	return nil
}
