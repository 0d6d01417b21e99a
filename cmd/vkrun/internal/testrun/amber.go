package testrun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/amber"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/device/sim"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/spec"
)

// foreignAnnotation matches a comment that would ask for something in another kind of test.
var foreignAnnotation = lazy.Regexp(`(?m)^[ \t]*(?:#|//)[ \t]*(vkrun|XFAIL|REQUIRES|UNSUPPORTED):`)

// runAmber runs a test that is a script of Amber's.
func (t *test) runAmber(ctx context.Context) Result {
	g := t.given
	asked := spec.Spec{Args: g.Args, Expects: g.Expects, Prints: g.Prints, Needs: g.Needs, CheckPrefixes: g.CheckPrefixes, SPIRV: g.SPIRV, Lower: g.Lower}
	if g.Foreign() {
		asked.Compiler = g.Compiler
	}
	if flags := asked.Words(); len(flags) > 0 {
		return Result{Status: Skip, Reason: flags[0] + " does not apply to an Amber script"}
	}
	limit := t.given.TimeLimit()
	t.job.Allow(limit + hangMargin)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	run, err := t.executeAmber(ctx)
	if t.warnings = run.Warnings; run.DeviceFailed {
		t.job.Retire()
	}
	switch problems := slices.Concat(run.Mismatches, run.Findings); {
	case len(run.Findings) > 0:
		return wrong(fmt.Sprintf("%s: %s", run.Findings[0].Kind, firstLine(run.Findings[0].Message)), strings.TrimSpace(report.Diagnostics(problems...)))
	case len(problems) > 0:
		return wrong(problems[0].Message, strings.TrimSpace(report.Diagnostics(problems...)))
	case err == nil:
		return Result{Status: Pass}
	case errors.Is(err, amber.ErrUnsupported):
		return Result{Status: Skip, Reason: firstLine(diag.From(err, diag.Device).Message)}
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		d := diag.From(err, diag.Device)
		err = diag.Errorf(d.Pos, diag.Device, "timeout after %s: %s", limit, d.Message).Hint("raise --timeout")
	}
	return failed(err)
}

func (t *test) executeAmber(ctx context.Context) (run amber.Result, err error) {
	if t.source, err = readTest(t.path); err != nil {
		return run, err
	}
	if at := foreignAnnotation().FindStringSubmatchIndex(t.source.Text); at != nil {
		return run, diag.Errorf(diag.NewFile(t.source.Name, t.source.Text).Pos(at[2]), diag.Input, "an Amber script has no %s lines", t.source.Text[at[2]:at[3]]).
			Hint("use its own EXPECT and DEVICE_FEATURE")
	}
	t.source.Roots = t.roots
	t.reply.NeedsRoots = slices.ContainsFunc(amber.InputFiles(t.source), t.isOnlyBelowRoots)
	script, err := amber.Parse(ctx, t.source)
	if err != nil {
		return run, err
	}
	options := device.Options{Selector: sim.Seeded(t.given.Selector(), t.given.Seed.Value, false), Robust: true}
	if t.given.ReferenceOnly() { // there is no MLIR to interpret, so the binary is
		options.Selector = sim.Selector
	}
	on, err := t.session.Open(ctx, options)
	if err != nil {
		d := diag.From(err, diag.Device)
		t.reply.NoDevice = &failure{d.Kind, d.Message, d.Hints}
		return run, err
	}
	t.reply.Device = Device{on.Info().Name, on.Info().API}
	return script.Run(ctx, on, &t.given)
}
