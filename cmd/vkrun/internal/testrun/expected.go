package testrun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/filecheck"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
)

// expectErrors judges a test with expected-error comments: each has to match an
// error or a finding, and there may be no other.
func (t *test) expectErrors(ctx context.Context) Result {
	parts := []engine.Source{t.source}
	if t.notes.split {
		var err error
		if parts, err = t.source.Split(); err != nil {
			return failed(err)
		}
	}
	unmet := slices.Clone(t.notes.expected)
	for _, part := range parts {
		report := t.execute(ctx, part)
		if report.Status == engine.Mismatch || report.Err != nil && errors.Is(report.Err, engine.ErrUnsupported) {
			return t.verdict(report)
		}
		for _, d := range t.complaints(ctx, report) {
			i := slices.IndexFunc(unmet, func(e expectation) bool { return e.matches(d) })
			if i < 0 || d.Kind == diag.Internal {
				result := failed(d)
				result.Reason = "an error that was not expected: " + result.Reason
				return result
			}
			unmet = slices.Delete(unmet, i, i+1)
		}
	}
	if len(unmet) > 0 {
		return Result{Status: Fail, Reason: fmt.Sprintf("line %d: the expected error did not occur: %s", unmet[0].at, unmet[0].text)}
	}
	return Result{Status: Pass}
}

// complaints returns a run's error and findings. A source that has nothing to run
// is compiled instead.
func (t *test) complaints(ctx context.Context, report *engine.Report) []*diag.Diagnostic {
	if report.Err == nil {
		return report.Findings
	}
	if report.Entry != nil || report.Program == nil {
		return append(report.Findings, report.Err)
	}
	module, err := report.Program.Parse()
	if err == nil && len(module.Kernels()) > 0 {
		_, err = t.session.Compile(ctx, report.Program, false)
	}
	if err == nil {
		return nil
	}
	return []*diag.Diagnostic{diag.From(err, diag.Input)}
}

var assertionLine = lazyRegexp("(?m)^.*(Assertion `.*` failed\\.)\n")

// assertsAsChecked reports whether a run's only faults are failed assertions that
// the CHECK lines ask for: they would not be met without each one's message.
func assertsAsChecked(report *engine.Report, script *filecheck.Script, output string) bool {
	other := func(d *diag.Diagnostic) bool { return d.Kind != diag.Assertion }
	if report.Status != engine.Fault || report.Total.Failed > 0 || slices.ContainsFunc(report.Findings, other) || script.Match(output) != nil {
		return false
	}
	seen := map[string]bool{}
	for _, m := range assertionLine().FindAllStringSubmatch(output, -1) {
		if message := m[1]; !seen[message] {
			seen[message] = true
			if script.Match(strings.ReplaceAll(output, message, "")) == nil {
				return false
			}
		}
	}
	return len(seen) > 0
}
