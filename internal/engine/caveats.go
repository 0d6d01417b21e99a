package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// judgeLongLoops returns the error, if any, for a checked launch that has used up the driver's loop iterations.
func (r *run) judgeLongLoops(record *Launch, expected *machine.Result) error {
	info, pos, cause := r.report.Device, record.Kernel.Pos, device.ErrLoopsCut
	undecided := slices.ContainsFunc(record.Buffers, func(b *compare.Buffer) bool { return len(b.Undecided) > 0 })
	loops := verdict.LongLoops{
		Limit: info.LoopLimit, Iterations: expected.MaxIterations,
		Whole: expected.Checked == expected.Workgroups && (record.Failed() || !undecided), Matches: !record.Failed(), Waits: expected.Waits,
	}
	switch loops.Verdict() {
	case verdict.LoopsFit:
		return nil
	case verdict.LoopsEndless:
		r.report.note(diag.Errorf(pos, diag.Remark, "the binary loops until the driver ends it, after %d iterations; in the reference no invocation runs more than %d",
			loops.Limit, loops.Iterations))
		return nil
	case verdict.LoopsTooLong:
		cause = fmt.Errorf("an invocation runs %d loop iterations, which %w the means for", loops.Iterations, verdict.ErrUnsupported)
	}
	record.Buffers, record.Printed = nil, nil // they show the driver's doing, not the kernel's
	d := diag.From(info.LoopsCut(pos, cause), diag.Device)
	if expected.Waits {
		d = d.Note(pos, "an invocation that waits for another spins for as long as the processor is busy with other work")
	}
	return d
}

// maxReruns is how often a launch is repeated whose wait has outlasted the driver's loop iterations.
const maxReruns = 4

// runOnDevice runs a launch that the reference has checked.
func (r *run) runOnDevice(ctx context.Context, record *Launch, l *exec.Launch, expected *machine.Result, initial map[*value.Buffer][]byte) (exec.Result, error) {
	for reruns := 0; ; reruns++ {
		got, err := r.runOn(ctx, record, l, r.device(record, l))
		if err != nil || !got.LoopsCut || !expected.Waits || reruns == maxReruns || initial == nil || len(got.Clobbered) > 0 || r.report.recording != nil {
			return got, err
		}
		for b, data := range initial {
			copy(b.Data, data)
		}
	}
}

// warnOfForeignIndex warns if another compiler's binary, which the reference follows in its
// 32-bit index, computes something else than 64 bits would. It comes before the device runs.
// narrow is what the reference has computed, or nil if it does not run.
func (r *run) warnOfForeignIndex(ctx context.Context, l *exec.Launch, narrow *compare.Reference) error {
	at, proved, err := r.binaries.Prove32Bits(ctx, l)
	if proved || err != nil {
		return err
	}
	verb := "may give"
	if narrow != nil {
		twin, copies, err := l.OnCopies()
		if err != nil {
			return err
		}
		twin.IndexBits = 64
		wide, err := exec.Interpreter{Budget: r.budget(), Seed: r.spec.Seed.Value}.Run(ctx, twin)
		switch {
		case err != nil:
			return err
		case !narrow.Agrees(compare.Reference{Result: wide.Interpreted, Buffers: copies}, operandsOf(l)):
			verb = "gives"
		case narrow.Checked == narrow.Workgroups:
			return nil
		}
	}
	r.report.note(diag.Errorf(at, diag.Warning, "the binary is taken to have a 32-bit index, and a 64-bit index %s another result", verb).
		Hint("say which it should have, with %s or %s", diag.Flag("--index-bits", 32), diag.Flag("--index-bits", 64)))
	return nil
}

// noteSubgroups tells of the size of subgroups that a shader's faults were found with, if the device has chosen it.
func (r *run) noteSubgroups(l *exec.Launch) {
	if size := l.Code.Kernel.SubgroupSize; l.Shader() != nil && size != 0 && r.spec.SubgroupSize == 0 {
		r.report.note(diag.Errorf(diag.Pos{}, diag.Remark, "%s was checked with subgroups of %d, as the device has them", l.Entry, size).
			Hint("if it is meant for another size, add %s; %s takes any", diag.Flag("--subgroup-size"), diag.Flag("--device", "cpu")))
	}
}
