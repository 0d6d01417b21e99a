package engine

import (
	"slices"
	"strconv"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
)

// maxNotes bounds a report's notes, and its warnings.
const maxNotes = 100

// allows reports whether --allow covers a finding about some memory of a launch, which may be nil.
func (r *run) allows(l *exec.Launch, kind diag.Kind, subject string) bool {
	// After any other fault the device may do anything, so generated inputs are not to provoke one.
	if r.round.number > 1 && !r.round.confirms && kind != diag.DataRace && kind != diag.Uninitialized {
		return false
	}
	names := []string{subject}
	if l != nil && subject != "" {
		for _, o := range l.Operands {
			if o.Name == subject || o.View.Buffer.Name == subject {
				names = append(names, o.Name, o.View.Buffer.Name, strconv.Itoa(o.Number))
				if o.Member != nil {
					names = append(names, o.Names...)
				}
			}
		}
	}
	return r.spec.Allows(kind, names...)
}

func (r *run) allowedIn(l *exec.Launch) func(diag.Kind, string) bool {
	if len(r.spec.Allow) == 0 {
		return nil
	}
	return func(kind diag.Kind, subject string) bool { return r.allows(l, kind, subject) }
}

// find enters findings: as warnings if --allow covers them.
func (r *run) find(l *exec.Launch, findings ...*diag.Diagnostic) {
	for _, d := range findings {
		switch {
		case r.allows(l, d.Kind, d.Subject):
			allowed := *d
			allowed.Hints = nil
			r.report.warn(&allowed)
			r.alwaysRobust = true
		case l != nil && isSharedOverrun(d):
			r.report.Findings = append(r.report.Findings, hintAtSharedSize(l, d))
		default:
			r.report.Findings = append(r.report.Findings, d)
		}
	}
}

// warn adds findings that do not fail the run, one of each kind for a place.
func (r *Report) warn(findings ...*diag.Diagnostic) {
	for _, d := range findings {
		same := func(old *diag.Diagnostic) bool { return old.Pos == d.Pos && old.Kind == d.Kind }
		if len(r.Warnings) < maxNotes && !slices.ContainsFunc(r.Warnings, same) {
			warning := *d
			warning.Tolerated = true
			r.Warnings = append(r.Warnings, &warning)
		}
	}
}

// note adds warnings and remarks that are no findings, each once.
func (r *Report) note(notes ...*diag.Diagnostic) {
	for _, d := range notes {
		same := func(old *diag.Diagnostic) bool { return old.Pos == d.Pos && old.Message == d.Message }
		if d != nil && len(r.Notes) < maxNotes && !slices.ContainsFunc(r.Notes, same) {
			r.Notes = append(r.Notes, d)
		}
	}
}

// cover notes which ops a launch has run.
func (r *Report) cover(executed map[diag.Pos]bool) {
	if r.executed == nil {
		r.executed = map[diag.Pos]bool{}
	}
	for pos, ran := range executed {
		r.executed[pos] = r.executed[pos] || ran
	}
}

// Coverage counts the ops of the kernels that were checked, and those that some invocation ran in some round.
func (r *Report) Coverage() (ops, executed int) {
	for _, ran := range r.executed {
		if ran {
			executed++
		}
	}
	return len(r.executed), executed
}
