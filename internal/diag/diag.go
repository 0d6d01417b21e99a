// Package diag holds diagnostics as data: where, what, and how to proceed.
// Every layer returns them as errors; only the command line prints them.
// A message names a flag only through a Setting, which other front ends spell in their own way.
package diag

import (
	"errors"
	"fmt"
	"slices"
)

// Kind says what went wrong. It decides the exit code.
type Kind uint8

// The kinds from OutOfBounds on are findings: faults of the kernel itself.
const (
	Input        Kind = iota // bad source, file or usage
	Device                   // no device, a feature or limit that it lacks, a timeout, a lost device
	Internal                 // a bug in vkrun
	Warning                  // not an error; the run goes on
	Remark                   // not an error; something worth knowing
	Inconclusive             // nothing was shown to be wrong, but the result cannot be vouched for

	OutOfBounds
	DataRace
	Uninitialized
	BarrierDivergence
	UndefinedBehavior
	Assertion
)

var kindNames = [...]string{
	Input: "input", Device: "device", Internal: "internal", Warning: "warning", Remark: "note", Inconclusive: "inconclusive",
	OutOfBounds: "out-of-bounds", DataRace: "data-race", Uninitialized: "uninitialized",
	BarrierDivergence: "barrier-divergence", UndefinedBehavior: "undefined-behavior", Assertion: "assertion",
}

// String returns the kind's name in JSON reports.
func (k Kind) String() string { return kindNames[k] }

// IsFinding reports whether k is a fault of the kernel.
func (k Kind) IsFinding() bool { return k >= OutOfBounds }

// ExitCode returns the exit status of a command that ends with this kind.
func (k Kind) ExitCode() int {
	switch {
	case k.IsFinding():
		return 1
	case k == Device:
		return 3
	case k == Inconclusive:
		return 4
	case k == Warning || k == Remark:
		return 0
	}
	return 2
}

// Note is a second place or fact that explains a diagnostic.
type Note struct {
	Pos     Pos
	Message string
}

// Diagnostic is an error, finding or warning. Its position may be zero.
type Diagnostic struct {
	Pos     Pos
	Kind    Kind
	Message string
	// Subject names the memory that a finding is about, if there is one, as messages do.
	Subject string
	Notes   []Note
	Hints   []string
	// Tolerated says that a finding does not fail the run.
	Tolerated bool
	cause     error
	// texts has those of the message, the notes and the hints that name a Setting.
	texts []Text
}

// Errorf makes a diagnostic. A %w verb wraps an error, as in fmt.Errorf.
func Errorf(pos Pos, kind Kind, format string, args ...any) *Diagnostic {
	err := fmt.Errorf(format, args...)
	d := &Diagnostic{Pos: pos, Kind: kind, cause: errors.Unwrap(err)}
	d.Message = d.keep(newText(err.Error(), format, args))
	return d
}

// Stopped says what was going on at pos when a context ended. It wraps the
// context's error, whose own text would add nothing.
func Stopped(pos Pos, err error, format string, args ...any) *Diagnostic {
	return (&Diagnostic{Pos: pos, Kind: Device, cause: err}).Reword(format, args...)
}

// Reword replaces the message and returns d.
func (d *Diagnostic) Reword(format string, args ...any) *Diagnostic {
	d.Message = d.keep(Textf(format, args...))
	return d
}

// Adopt adds the notes and hints of another diagnostic and returns d.
func (d *Diagnostic) Adopt(other *Diagnostic) *Diagnostic {
	d.Notes, d.Hints, d.texts = slices.Concat(d.Notes, other.Notes), slices.Concat(d.Hints, other.Hints), slices.Concat(d.texts, other.texts)
	return d
}

// Note adds a note and returns d.
func (d *Diagnostic) Note(pos Pos, format string, args ...any) *Diagnostic {
	d.Notes = append(d.Notes, Note{pos, d.keep(Textf(format, args...))})
	return d
}

// Hint adds the way out and returns d.
func (d *Diagnostic) Hint(format string, args ...any) *Diagnostic {
	d.Hints = append(d.Hints, d.keep(Textf(format, args...)))
	return d
}

// Because wraps one more error, which the message need not mention, and returns d.
func (d *Diagnostic) Because(cause error) *Diagnostic {
	d.cause = errors.Join(d.cause, cause)
	return d
}

// Unwrap returns what d wraps, if anything.
func (d *Diagnostic) Unwrap() error { return d.cause }

// From returns the diagnostic in err's chain, or else makes one of the given
// kind, without a position, that wraps err.
func From(err error, kind Kind) *Diagnostic {
	if d, ok := errors.AsType[*Diagnostic](err); ok {
		return d
	}
	return Errorf(Pos{}, kind, "%w", err)
}

// KindOf returns the kind of the diagnostic in err's chain; a plain error is bad input.
func KindOf(err error) Kind { return From(err, Input).Kind }
