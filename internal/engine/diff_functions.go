package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

// OnReference has the flags that keep a run from any device and any other compiler.
var OnReference = spec.Spec{Device: spec.Some(spec.ReferenceDevice), Compiler: spec.OwnCompiler}

// runDiff compares two forms of a program: their entry or, if several functions could be that, each in turn.
func (s *Session) runDiff(ctx context.Context, request Request) *Report {
	request.Spec = request.Spec.With(OnReference)
	report := s.run(ctx, request)
	if report.Err == nil {
		return report
	}
	several, ok := errors.AsType[*load.SeveralEntries](report.Err)
	if !ok {
		return report
	}
	for _, a := range report.Program.Spec.Args {
		if !slices.ContainsFunc(several.Functions, func(fn *mlir.Op) bool { return entry.Of(fn).Find(a.Arg) != nil }) {
			report.Err = diag.Errorf(a.Pos(), diag.Input, "%s: none of the functions has such an argument", a.Flag("--arg", a.Arg))
			return report
		}
	}
	var names []string
	for _, fn := range several.Functions {
		names = append(names, fn.SymName())
	}
	severity := func(r *Report) int {
		return slices.Index([]verdict.Status{verdict.Pass, verdict.Inconclusive, verdict.Error, verdict.Fault, verdict.Mismatch}, r.Status)
	}
	var worst *Report
	for i := 0; i < len(names) && (worst == nil || !worst.Diff.failed() && ctx.Err() == nil); i++ {
		request.Spec.Entry, request.Start, request.sharesArgs = names[i], time.Time{}, true
		if report = s.run(ctx, request); worst == nil || worst.Status == verdict.Pass || report.Diff.failed() || severity(report) > severity(worst) {
			worst = report
		}
		worst.Functions = names[:i+1]
	}
	if worst.Err != nil && !errors.Is(worst.Err, ErrUnreadable) {
		worst.Err = worst.Err.Hint("each of %s is compared; %s picks one", diag.List(names), diag.Flag("--entry", "NAME"))
	}
	if worst.Status == verdict.Pass && len(worst.Functions) < len(names) {
		worst.FailAfterwards(ctx.Err())
	}
	return worst
}

// noteUncompared names the public functions that are left out of a comparison because the file has @main.
func (r *run) noteUncompared() {
	e := r.report.Entry
	if !e.Host || r.spec.Entry != "" {
		return
	}
	var names []string
	reached := e.Op().Reachable()
	for _, op := range e.Op().Parent().Body().Ops {
		if op.Code == mlir.FuncFunc && op.Body() != nil && op != e.Op() && !op.IsPrivate() && !slices.Contains(reached, op) {
			names = append(names, op.SymName())
		}
	}
	if len(names) > 0 {
		r.report.note(diag.Errorf(diag.Pos{}, diag.Warning, "%s does not call these, so they are not compared: %s", e, diag.List(names)).Hint("name one with %s",
			diag.Flag("--entry")))
	}
}
