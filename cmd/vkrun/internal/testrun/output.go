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
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/verdict"
)

// A plan is the runs of a test, and the checks on their output.
type plan struct {
	runs   []invocation
	checks []check
	// optional says that the file did not ask for the checks, so it need have no line for them.
	optional bool
	// refused is a check that cannot be made, so the test cannot pass.
	refused *diag.Diagnostic
}

// newPlan joins a file's RUN lines with the prefixes that flags choose. Those of the
// command line go to a whole suite, so not every file has to use each.
func newPlan(r runLines, chosen []string, suiteWide, expectsErrors bool) (plan, error) {
	p := plan{runs: r.runs, checks: r.checks}
	if len(p.runs) == 0 {
		p.runs = []invocation{{}}
	}
	if len(r.otherChecks) > 0 {
		p.refused = r.otherChecks[0]
	}
	switch {
	case len(chosen) > 0:
		p.choose(slices.Compact(slices.Sorted(slices.Values(chosen))), suiteWide)
		p.optional = suiteWide && expectsErrors
	case len(r.foreignChecks) > 0:
		c := r.foreignChecks[0]
		p.refused = diag.Errorf(c.pos, diag.Input, "the FileCheck of the prefix %s reads %s, which vkrun does not produce",
			strings.Join(c.CheckPrefixes(), ","), c.input.foreign)
		if len(r.checks) == 0 && !expectsErrors {
			return p, p.refused.Hint(`if the lines are meant for what the program prints, add "// vkrun: --check-prefix %s"`, c.CheckPrefixes()[0])
		}
	case len(r.checks) == 0:
		p.checks, p.optional = p.plainChecks(), true
	}
	return p, nil
}

func (p *plan) plainChecks() (checks []check) {
	for _, run := range p.runs {
		checks = append(checks, check{input: stream{invocation: run}})
	}
	return checks
}

// choose keeps the FileCheck commands that have one of the prefixes, or else all
// that want a match, and gives them those prefixes. Their other flags stay.
func (p *plan) choose(prefixes []string, suiteWide bool) {
	all := p.checks
	p.checks = slices.DeleteFunc(slices.Clone(all), func(c check) bool {
		return !slices.ContainsFunc(c.CheckPrefixes(), func(prefix string) bool { return slices.Contains(prefixes, prefix) })
	})
	if len(p.checks) == 0 {
		p.checks = slices.DeleteFunc(slices.Clone(all), func(c check) bool { return c.negated })
	}
	if len(p.checks) == 0 {
		p.checks = p.plainChecks()
	}
	for i := range p.checks {
		c := &p.checks[i]
		if !c.negated {
			c.Prefixes = prefixes
		}
		c.AllowUnusedPrefixes = c.AllowUnusedPrefixes || suiteWide
	}
}

// A script is a check with its lines read.
type script struct {
	check
	*filecheck.Script
}

// scripts reads the check lines for one run from the text of the file.
func (p *plan) scripts(run invocation, file *diag.File) ([]script, error) {
	var scripts []script
	for _, c := range p.checks {
		if c.input.invocation != run {
			continue
		}
		parsed, err := filecheck.Parse(file.Text, c.Options)
		if _, unused := errors.AsType[*filecheck.UnusedError](err); unused && p.optional {
			continue
		}
		if syntax, ok := errors.AsType[*filecheck.SyntaxError](err); ok {
			return nil, diag.Errorf(lineStart(file, syntax.Line), diag.Input, "line %d: %s", syntax.Line, syntax.Message)
		}
		if err != nil {
			return nil, diag.Errorf(c.pos, diag.Input, "%w", err)
		}
		scripts = append(scripts, script{c, parsed})
	}
	return scripts, nil
}

func lineStart(file *diag.File, line int) diag.Pos {
	offset := 0
	for range line - 1 {
		offset += strings.IndexByte(file.Text[offset:], '\n') + 1
	}
	return file.Pos(offset)
}

// output is what a run printed.
type output struct{ stdout, stderr string }

// expectOutput judges a run that has to pass and to meet its CHECK lines.
func (t *test) expectOutput(ctx context.Context, how invocation) Result {
	run, printed := t.execute(ctx, t.source, how)
	if run.Program == nil {
		return t.explain(run)
	}
	scripts, err := t.plan.scripts(how, diag.NewFile(t.source.Name, run.Program.Text))
	switch {
	case err != nil:
		return failed(err)
	case run.Succeeded() && how.mustFail:
		return wrong(`the program succeeded, but its RUN line has "not" before it`, "")
	case !run.Succeeded() && !t.assertsAsChecked(run, scripts, printed):
		return t.explain(run)
	}
	if result := t.match(scripts, printed); result.Status != Pass {
		return result
	}
	return allMet(meetRemarks(slices.Clone(t.notes.expected), slices.Concat(run.Notes, run.Warnings)))
}

// match holds a run's output against scripts.
func (t *test) match(scripts []script, printed output) Result {
	for _, s := range scripts {
		text := printed.stdout
		if s.input.withStderr {
			text = printed.stderr + text // as in a pipe, where only standard output is buffered
		}
		m, differs := errors.AsType[*filecheck.Mismatch](s.Match(text))
		switch {
		case !differs && s.negated:
			return wrong(fmt.Sprintf(`the output meets the checks, but line %d has "not FileCheck"`, s.pos.Line()), "")
		case !differs, s.negated && !m.Undecided:
			continue
		case m.Line == 0:
			m.Line = s.pos.Line()
		}
		result := wrong(fmt.Sprintf("the output does not meet the check on line %d", m.Line), fmt.Sprintf("%s:%v", t.source.Name, m))
		if text == "" {
			result.Detail += "\nhint: for a kernel, --print N shows an argument"
		}
		result.expectable = !m.Undecided
		return result
	}
	return Result{Status: Pass}
}

var assertionLine = lazy.Regexp("(?m)^.*(Assertion `.*` failed\\.)\n")

// assertsAsChecked reports whether a run's only faults are failed assertions that
// the CHECK lines ask for: they would not be met without each one's message.
func (t *test) assertsAsChecked(run *engine.Report, scripts []script, printed output) bool {
	other := func(d *diag.Diagnostic) bool { return d.Kind != diag.Assertion }
	if run.Status != verdict.Fault || run.Total.Failed > 0 || slices.ContainsFunc(run.Findings, other) || t.match(scripts, printed).Status != Pass {
		return false
	}
	seen := map[string]bool{}
	for _, m := range assertionLine().FindAllStringSubmatch(printed.stdout, -1) {
		if message := m[1]; !seen[message] {
			seen[message] = true
			if t.match(scripts, output{strings.ReplaceAll(printed.stdout, message, ""), printed.stderr}).Status == Pass {
				return false
			}
		}
	}
	return len(seen) > 0
}
