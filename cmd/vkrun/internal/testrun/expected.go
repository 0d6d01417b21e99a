package testrun

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/verdict"
)

// An expectation is a comment such as expected-error.
type expectation struct {
	severity string // error, warning, remark or note
	at       int    // the comment's line
	line     int    // the message's; 0 for any
	text     string
	pattern  *regexp.Regexp
}

var (
	expectedMark = lazy.Regexp(`//\s*expected-(error|warning|remark|note)\b`)
	expectedRest = lazy.Regexp(`^(-re)?\s*(?:@([-+][0-9]{1,9}|above|below|unknown))?\s*\{\{(.*)\}\}$`)
)

// onlyExpects reports whether a line is such a comment and nothing else.
func onlyExpects(line string) bool {
	return strings.HasPrefix(strings.TrimSpace(line), "//") && expectedMark().MatchString(line)
}

// readExpectation reads the comment of lines[i].
func readExpectation(lines []string, i int, comment located) (expectation, error) {
	mark := expectedMark().FindStringSubmatchIndex(comment.text)
	e := expectation{severity: comment.text[mark[2]:mark[3]], at: i + 1, line: i + 1}
	rest := comment.text[mark[1]:]
	m := expectedRest().FindStringSubmatch(rest)
	if m == nil {
		return e, diag.Errorf(comment.pos, diag.Input, "cannot read expected-%[1]s%[2]s; write expected-%[1]s @+1 {{part of the message}}", e.severity, rest)
	}
	switch place := m[2]; place {
	case "unknown":
		e.line = 0
	case "above", "below":
		step := map[string]int{"above": -1, "below": 1}[place]
		for e.line >= 1 && e.line <= len(lines) && (e.line == e.at || onlyExpects(lines[e.line-1])) {
			e.line += step
		}
	default:
		distance, _ := strconv.Atoi(place) // no place reads as 0
		e.line += distance
	}
	if m[2] != "unknown" && (e.line < 1 || e.line > len(lines)) {
		return e, diag.Errorf(comment.pos, diag.Input, "expected-%s @%s points outside the file", e.severity, m[2])
	}
	expr := regexp.QuoteMeta(m[3])
	if e.text = m[3]; m[1] != "" {
		expr = withRegexBlocks(e.text)
	}
	var err error
	if e.pattern, err = regexp.Compile(expr); err != nil {
		return e, diag.Errorf(comment.pos, diag.Input, "%w", err)
	}
	return e, nil
}

func (a *annotations) expectsErrors() bool {
	return slices.ContainsFunc(a.expected, func(e expectation) bool { return e.severity == "error" })
}

// lineInTest returns the line of a position or, if that is in what mlir-opt has made of the test, the line that it comes from.
func lineInTest(pos diag.Pos) int {
	for _, from := range pos.Origins() {
		if strings.HasPrefix(pos.File.Name, from.File+" (") {
			return from.Line
		}
	}
	return pos.Line()
}

// meet removes the first expectation that a message meets, and those that its notes do.
func meet(unmet []expectation, severity string, d *diag.Diagnostic) (left []expectation, found bool) {
	remove := func(severity string, pos diag.Pos, message string) bool {
		i := slices.IndexFunc(unmet, func(e expectation) bool {
			return e.severity == severity && (e.line == 0 || e.line == lineInTest(pos)) && e.pattern.MatchString(message)
		})
		if i >= 0 {
			unmet = slices.Delete(unmet, i, i+1)
		}
		return i >= 0
	}
	found = remove(severity, d.Pos, d.Message)
	for _, note := range d.Notes {
		remove("note", note.Pos, note.Message)
	}
	return unmet, found
}

// meetRemarks removes the expectations that a run's warnings and remarks meet.
// Those that nothing expects do not fail a test.
func meetRemarks(unmet []expectation, remarks []*diag.Diagnostic) []expectation {
	for _, d := range remarks {
		severity := "warning"
		if d.Kind == diag.Remark {
			severity = "remark"
		}
		unmet, _ = meet(unmet, severity, d)
	}
	return unmet
}

func allMet(unmet []expectation) Result {
	if len(unmet) == 0 {
		return Result{Status: Pass}
	}
	return wrong(fmt.Sprintf("line %d: the expected %s did not occur: %s", unmet[0].at, unmet[0].severity, unmet[0].text), "")
}

// expectErrors judges a run of a test with expected-error comments: each has to match
// an error or a finding, and there may be no other.
func (t *test) expectErrors(ctx context.Context, how invocation) Result {
	scripts, err := t.plan.scripts(how, t.file)
	parts := []load.Source{t.source}
	if err == nil && t.lines.split {
		parts, err = t.source.Split()
	}
	if err != nil {
		return failed(err)
	}
	unmet := slices.Clone(t.notes.expected)
	var all output
	for _, part := range parts {
		run, printed := t.execute(ctx, part, how)
		if run.Total.Failed > 0 || run.Status == verdict.Mismatch || run.Unsupported() {
			return t.explain(run)
		}
		all = output{all.stdout + printed.stdout, all.stderr + printed.stderr}
		unmet = meetRemarks(unmet, slices.Concat(run.Notes, run.Warnings))
		for _, d := range t.complaints(ctx, run) {
			var found bool
			if unmet, found = meet(unmet, "error", d); !found || d.Kind == diag.Internal {
				result := failed(d)
				result.Reason, result.expectable = "an error that was not expected: "+result.Reason, isAboutTheCode(d, run)
				return result
			}
		}
	}
	if len(unmet) > 0 {
		return allMet(unmet)
	}
	return t.match(scripts, all)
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
	module, err := report.Program.Parse(ctx)
	if err == nil && len(module.Kernels()) > 0 {
		_, err = t.session.Compile(ctx, report.Program, false)
	}
	if err == nil {
		return nil
	}
	return []*diag.Diagnostic{diag.From(err, diag.Input)}
}
