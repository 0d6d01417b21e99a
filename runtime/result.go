package runtime

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vkrun/vkrun/diagnostic"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/goapi"
	"github.com/vkrun/vkrun/internal/verdict"
)

// Result describes a run.
type Result struct {
	// Time is how long the kernels ran, on the device's clock.
	Time time.Duration
	// Output is what gpu.printf and failed assertions printed, and what a host program printed or returned.
	Output string
	// OutputCut says that lines are missing from Output, because the kernel printed more than 32 MiB.
	OutputCut bool
	// Checked is the share of the workgroups that the reference ran, from 0 to 1.
	Checked float64

	// warnings is a pointer, so that results can be compared.
	warnings *[]*diagnostic.Diagnostic
}

// Warnings returns the findings that have not failed the run, and the other warnings and notes.
// Those of the compiler come with the run that compiles the kernel.
func (r Result) Warnings() []*diagnostic.Diagnostic {
	if r.warnings == nil {
		return nil
	}
	return slices.Clone(*r.warnings)
}

// warnedOf adds the warnings that are new.
func (r Result) warnedOf(more []*diagnostic.Diagnostic) Result {
	for _, d := range more {
		all := r.Warnings()
		if !slices.ContainsFunc(all, func(old *diagnostic.Diagnostic) bool { return old.Position == d.Position && old.Message == d.Message }) {
			all = append(all, d)
			r.warnings = &all
		}
	}
	return r
}

// followedBy adds the result of a further stage of a batch.
func (r Result) followedBy(next Result, first bool) Result {
	if first || next.Checked < r.Checked {
		r.Checked = next.Checked
	}
	r.Time, r.Output, r.OutputCut = r.Time+next.Time, r.Output+next.Output, r.OutputCut || next.OutputCut
	return r.warnedOf(next.Warnings())
}

func resultOf(r *engine.Report) Result {
	return Result{
		Time: r.Total.Device, Output: r.Stdout, Checked: float64(r.Total.Checked) / float64(max(r.Total.Workgroups, 1)),
		OutputCut: slices.ContainsFunc(r.Launches, func(l *engine.Launch) bool { return l.LogCut }),
	}.warnedOf(goapi.Runtime.Diagnostics(slices.Concat(r.Warnings, r.Notes)...))
}

// Error is the error of a run that ends in [ErrFault], [ErrMismatch] or [ErrInconclusive], and wraps that.
type Error struct {
	// Findings are the kernel's faults, or the reasons why the check is inconclusive. It wraps them too.
	Findings []*diagnostic.Diagnostic
	// Mismatches has the buffers in which the device differs from the reference.
	Mismatches []Mismatch

	verdict error
	lines   []string
}

// Mismatch describes the wrong elements of one buffer after one launch.
type Mismatch struct {
	// Kernel and Buffer are names in the source, such as "@saxpy" and "%y".
	Kernel, Buffer string
	// Wrong of its Elements differ.
	Wrong, Elements int64
	// At is the index of the first, such as "[3, 4]", where the reference has Want and the device Got.
	At, Want, Got string
}

// Error returns a line for each finding and each mismatch.
func (e *Error) Error() string { return strings.Join(e.lines, "\n") }

// Unwrap returns the package's error for the verdict, and the findings.
func (e *Error) Unwrap() []error {
	causes := []error{e.verdict}
	for _, d := range e.Findings {
		causes = append(causes, d)
	}
	return causes
}

func (e *Error) describe(list []*diagnostic.Diagnostic) {
	for _, d := range list {
		e.lines = append(e.lines, d.Error())
	}
}

func errorOf(r *engine.Report) error {
	switch {
	case r.Err != nil:
		return r.Err
	case r.Succeeded():
		return nil
	}
	e := &Error{verdict: ErrFault, Findings: goapi.Runtime.Diagnostics(r.Findings...)}
	switch r.Status {
	case verdict.Inconclusive:
		e.verdict = ErrInconclusive
		for _, reason := range r.Undecided {
			e.Findings = append(e.Findings, goapi.Runtime.Diagnostics(reason.Diagnostic)...)
		}
	case verdict.Mismatch:
		e.verdict, e.lines = ErrMismatch, []string{ErrMismatch.Error()}
		for _, l := range r.Launches {
			e.addMismatches(l)
		}
		e.describe(goapi.Runtime.Diagnostics(r.Notes...))
	}
	e.describe(e.Findings)
	return e
}

func (e *Error) addMismatches(l *engine.Launch) {
	for _, b := range l.Buffers {
		if b.Mismatches == 0 {
			continue
		}
		first := b.Differences[0]
		e.Mismatches = append(e.Mismatches, Mismatch{l.Kernel.Title, b.Name, b.Mismatches, b.Elements, first.Where, first.Want, first.Got})
		e.lines = append(e.lines, fmt.Sprintf("%d of %d elements of %s, the first at %s: expected %s, got %s",
			b.Mismatches, b.Elements, b.Name, first.Where, first.Want, first.Got))
	}
}
