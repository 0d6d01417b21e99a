package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/tools"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict"
)

// With --lower, the later form is what mlir-opt makes of the source, and it runs on the device. Each of its launches is
// checked whole, so final results that differ although no launch does are the fault of a pass.

// Lowering is what --lower has made.
type Lowering struct {
	// PassBroke says that a pass has crashed or left IR that does not verify.
	PassBroke bool
	// Replayable is the part of the pipeline that --passes can go through.
	Replayable string
	// program has the IR: the last step's or, if a step failed, what that was given. It may be nil.
	program *load.Program
}

// lower has mlir-opt make the program that is to be run.
func (r *run) lower(ctx context.Context) (lowered *load.Program, err error) {
	err = r.clock.phase(ctx, diag.Textf("mlir-opt was still at work for %s", diag.Flag("--lower")), func(ctx context.Context) (err error) {
		lowered, err = r.loaded.Lower(ctx)
		return err
	})
	switch r.report.Lowering = (&Lowering{program: lowered}); {
	case err == nil:
		r.report.Lowering.Replayable = lowered.Replayable
		r.report.note(lowered.Notes...)
	case errors.Is(err, tools.ErrPassRefused):
		err = diag.From(err, diag.Input).Because(verdict.ErrUnlowered)
	}
	return lowered, err
}

// lowerUnchecked puts the lowered program in the source's place, for --check off.
func (r *run) lowerUnchecked(ctx context.Context) error {
	if r.spec.Lower == "" || r.spec.Check.Value != spec.CheckOff {
		return nil
	}
	lowered, err := r.lower(ctx)
	if err == nil {
		r.loaded = lowered
	}
	return err
}

// comparesLowered reports whether a lowered form is held to the source.
func (r *run) comparesLowered() bool {
	return r.spec.Lower != "" && r.spec.Check.Value != spec.CheckOff
}

// loadLowered prepares the lowered program as the later form.
func (r *run) loadLowered(ctx context.Context) error {
	lowered, err := r.lower(ctx)
	if errors.Is(err, tools.ErrPassBroke) {
		r.report.Findings, r.report.Lowering.PassBroke = append(r.report.Findings, diag.From(err, diag.Input)), true
		return errFault
	} else if err != nil {
		return err
	}
	lowered.Spec.Expects, lowered.Spec.Check = nil, spec.Some(spec.CheckFull)
	later := &run{session: r.session, request: r.request, clock: r.clock, report: &Report{}, loaded: lowered, spec: &lowered.Spec, binaries: r.binaries}
	if err = later.findEntry(ctx); err == nil {
		err = later.readSPIRV(ctx)
	}
	if err == nil {
		err = later.prepareLaunch(ctx)
	}
	r.later, r.clock, r.binaries.Uncompiled = later, later.clock, true
	return err
}

// showLowered has what the user sees come from the lowered form: its output and, in the original's memory, which has the bounds
// for --expect, its values.
func (r *run) showLowered(ctx context.Context, original *run, pairs []pair) error {
	results := slices.Clone(original.observed.results)
	for _, p := range pairs {
		to, from := p.values[0], p.values[1]
		switch {
		case to.View != nil && from.View != nil && slices.Equal(to.View.Sizes, from.View.Sizes):
			overwrite(to.View, from.View)
		case p.arg < 0 && to.View == nil:
			results[p.result].Bits = from.Bits
		case p.arg < 0:
			results[p.result] = from
		}
	}
	return r.deliver(ctx, results)
}

// overwrite copies the elements of a view to another of its shape.
func overwrite(to, from *value.View) {
	data, size := value.Gather(from), to.Elem.Size()
	for at := range value.Offsets(to) {
		data = data[copy(to.Buffer.Data[at:], data[:size]):]
	}
}

// requireLaunch keeps a run in which the device did nothing from passing for one that has tested a binary or a lowering.
func (r *run) requireLaunch() {
	switch report := r.report; {
	case report.Total.Workgroups > 0:
	case r.spec.Lower != "" && report.Device.API != device.Reference:
		d := diag.Errorf(report.Entry.Pos, diag.Inconclusive, "after %s, %s launches no kernel, so nothing ran on the device", diag.Flag("--lower"), report.Entry)
		if passes, _ := spec.SplitPasses(r.spec.Lower); !slices.ContainsFunc(passes, func(p spec.Pass) bool { return p.Name == spec.AutoLowering }) {
			d = d.Hint("end the pipeline with auto, to make kernels of linalg and parallel loops")
		}
		report.undecided(&Launch{}, "", d.Hint("to check the passes alone, add %s", diag.Flag("--device", "cpu")))
	case r.spec.Foreign():
		report.undecided(&Launch{}, "", diag.Errorf(report.Entry.Pos, diag.Inconclusive, "%s launches no kernel, so the binary was never run", report.Entry).
			Hint("name a function that launches one with %s, or run the kernel by itself with %s", diag.Flag("--entry"), diag.Flag("--grid")))
	}
}

// keep writes the IR to a new temporary folder, and returns a note that says where. l may be nil.
func (l *Lowering) keep() *diag.Diagnostic {
	if l == nil || l.program == nil {
		return nil
	}
	dir, err := os.MkdirTemp("", "vkrun-failed-")
	path := filepath.Join(dir, "lowered.mlir")
	if err == nil {
		err = os.WriteFile(path, []byte(l.program.Text), 0o666)
	}
	if err != nil {
		return diag.Errorf(diag.Pos{}, diag.Warning, "the lowered IR cannot be kept: %w", err)
	}
	return diag.Errorf(diag.Pos{}, diag.Remark, "the IR of %s is kept: %s", diag.Flag("--lower"), path)
}
