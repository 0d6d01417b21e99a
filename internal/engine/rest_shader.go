package engine

import (
	"context"
	"errors"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/interp/machine"
)

// The workgroups outside the sample of a shader, which has no plain build. A checked one finds those that go out of bounds.

// The reference first settles a few suspects, which is enough for a finding, and if that gives none, up to mostSuspects.
const (
	fewSuspects  = 4
	mostSuspects = 1 << 12
)

// checkRestOfShader enters the findings outside a sample, or leaves the run undecided if they cannot be looked for.
func (r *run) checkRestOfShader(ctx context.Context, record *Launch, l *exec.Launch) error {
	rest := record.Workgroups - record.Checked
	r.report.Total.Unchecked += rest
	suspects, err := r.findSuspects(ctx, record, l)
	if err == nil {
		err = r.settleSuspects(ctx, l, suspects)
	}
	switch {
	case ctx.Err() != nil || r.report.DeviceFailed:
		return err
	case err != nil:
		r.report.undecided(record, "", diag.Errorf(l.Pos(), diag.Inconclusive, "the %d workgroups outside the sample cannot be checked: %s", rest, diag.From(err, diag.Device).Text()).
			Hint("%suse a smaller size%s",
				diag.Optional("add %s, ", diag.Flag("--check", "full")), diag.Optional(", or go by the sample with %s", diag.Flag("--allow", "inconclusive"))))
	case len(r.report.Findings) == 0:
		r.report.note(diag.Errorf(l.Pos(), diag.Remark, "the %d workgroups outside the sample stay in bounds, but their results are not compared", rest).Hint("%s compares them",
			diag.Flag("--check", "full")))
	}
	return nil
}

// findSuspects runs the checked build.
func (r *run) findSuspects(ctx context.Context, record *Launch, l *exec.Launch) ([]int64, error) {
	checked, err := l.Shader().Checked(l.Grid, l.Args)
	if err != nil {
		return nil, err
	}
	twin, entry := *l, *l.Entry
	twin.Entry, entry.Body = &entry, checked.Kernel
	if twin.Code, err = r.binaries.ShaderCode(checked.Kernel, l.Block); err != nil {
		return nil, err
	}
	device := r.device(record, l)
	device.ReadAll, device.Recording = false, nil
	result, err := device.Run(ctx, &twin)
	r.report.Total.Pipeline, r.report.DeviceFailed = r.report.Total.Pipeline+result.Pipeline, result.DeviceFailed
	return checked.Suspects(mostSuspects + 1), err
}

// settleSuspects has the reference run them.
func (r *run) settleSuspects(ctx context.Context, l *exec.Launch, suspects []int64) error {
	unsettled := errors.New("too many of them may go out of bounds for the reference to run them all")
	few := min(len(suspects), fewSuspects)
	for _, some := range [][]int64{suspects[:few], suspects[few:]} {
		if len(some) == 0 {
			continue
		}
		twin, _, err := l.OnCopies()
		if err != nil {
			return err
		}
		reference := r.interpreter(l, 0)
		if reference.Only, reference.Trace, reference.Progress = some, nil, nil; some[0] != suspects[0] {
			reference.MaxWork = r.budget() / 3
		}
		result, err := reference.Run(ctx, twin)
		switch r.report.Total.Reference += result.Interpreting; {
		case errors.Is(err, machine.ErrWorkLimit):
			return unsettled
		case err != nil:
			return err
		case len(result.Interpreted.Findings) > 0:
			r.find(l, result.Interpreted.Findings...)
			return nil
		}
	}
	if len(suspects) > mostSuspects {
		return unsettled
	}
	return nil
}
