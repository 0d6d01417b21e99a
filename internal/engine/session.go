// Package engine sequences a run: it loads the program, makes its arguments and
// binaries, has the reference and the device execute each launch, and collects the
// verdict in a report. It prints nothing.
//
// A Session keeps devices and pipelines from one run to the next:
//
//	session := engine.NewSession()
//	defer session.Close()
//	report := session.Run(ctx, engine.Request{Source: src, Spec: spec.Spec{Grid: spec.Dims{64, 1, 1}}})
package engine

import (
	"context"
	"io"
	"time"

	"github.com/vkrun/vkrun/internal/args"
	"github.com/vkrun/vkrun/internal/codegen"
	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spec"
)

// Session is safe for concurrent use, and opens nothing until a run needs it.
type Session struct {
	*exec.Devices
	// SampleBudget is the counted processor time above which --check auto takes a sample.
	// Workgroups outside it that have to be rechecked get a third as much again.
	SampleBudget time.Duration

	probes codegen.Probes
}

// NewSession returns a session with no device open.
func NewSession() *Session {
	devices := &exec.Devices{}
	return &Session{Devices: devices, SampleBudget: 4500 * time.Millisecond, probes: codegen.Probes{Devices: devices}}
}

// Request is one run of a kernel or a host program.
type Request struct {
	Source load.Source
	// Spec is the caller's flags, which win over the source's own.
	Spec spec.Spec
	// Later, unless nil, is another form of the source, which has to refine it. Both run on the reference.
	Later *load.Source
	// Small applies the --small values on any device.
	Small bool
	// FullSize applies them on none.
	FullSize bool
	// Start, unless zero, is when the source began to be read. --timeout counts from then.
	Start time.Time

	// Stdout gets what the program prints, as it does. If nil, that goes to Report.Stdout.
	Stdout io.Writer
	// Stderr gets what external functions print there. If nil, it is dropped.
	Stderr io.Writer
	// Progress is called now and then with the workgroups of a launch that have been checked.
	Progress func(done, total int64)

	// Keep fills Report.Kept.
	Keep bool
	// Record keeps the launches and their inputs for Session.Replay.
	Record bool
	// Renew replaces the .npy files of --expect that the results do not meet, if the run passes otherwise.
	Renew bool
	// Advise fills Launch.Reshapable.
	Advise bool
	// Profile, unless nil, counts what the launches cost, and compares no results.
	Profile *Profiling
	// Inputs, unless nil, saves making the same arguments run after run.
	Inputs *args.Cache

	// sharesArgs says that some of its --arg flags are for other functions.
	sharesArgs bool
}

// Run runs a request. Whatever goes wrong is in the report.
func (s *Session) Run(ctx context.Context, request Request) *Report {
	if request.Spec.Passes != "" {
		return s.runPasses(ctx, request)
	}
	if request.Later != nil {
		return s.runDiff(ctx, request)
	}
	return s.run(ctx, request)
}

func (s *Session) run(ctx context.Context, request Request) *Report {
	r := &run{session: s, request: request}
	report := r.guarded(func() error { return r.program(ctx) })
	if report.DeviceFailed {
		_ = s.Close() // the report has the cause already
	}
	return report
}

// Compile compiles a program for any launch; see codegen.Compile.
func (s *Session) Compile(ctx context.Context, p *load.Program, keepCore bool) ([]*compile.Result, error) {
	return codegen.Compile(ctx, p, &s.probes, keepCore)
}

// Replay puts the launches of a run that was made with Request.Record on the
// device, without robust buffer access, to be repeated and timed. Close it after use.
func (s *Session) Replay(ctx context.Context, r *Report) (*bind.Replay, error) {
	switch {
	case r.Device.API == device.Reference:
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "the reference runs alone here, as with %s, and cannot be timed", diag.Flag("--device", "cpu"))
	case r.Device.Simulated:
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s is an interpreter, which cannot be timed", diag.Flag("--device", "sim"))
	case r.Entry != nil && hasState(r.Entry):
		return nil, diag.Errorf(r.Entry.Pos, diag.Input, "%s changes a variable of the program, which cannot be restored between repeats", r.Entry).
			Hint("to time it, pass that memory as a parameter")
	case r.recording == nil || !r.Succeeded():
		return nil, diag.Errorf(diag.Pos{}, diag.Internal, "only a run that passed and was recorded can be replayed")
	}
	d, err := s.Open(ctx, device.Options{Selector: r.Program.Spec.Selector()})
	if err != nil {
		return nil, err
	}
	return r.recording.NewReplay(ctx, d)
}
