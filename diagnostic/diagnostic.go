// Package diagnostic has the values in which packages compiler and runtime tell of
// errors in a source, faults of a kernel and warnings. Get one from an error with errors.As.
package diagnostic

import (
	"fmt"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
)

// Kind says what a diagnostic is about, by the name that vkrun's JSON reports use. More may come.
type Kind string

// These kinds are no faults of the kernel.
const (
	Input        Kind = "input"    // the source or an argument is wrong
	Device       Kind = "device"   // the device lacks something, or has failed
	Internal     Kind = "internal" // a bug in vkrun
	Warning      Kind = "warning"
	Note         Kind = "note"
	Inconclusive Kind = "inconclusive" // why a check cannot vouch for a result
)

// These kinds are findings: faults of the kernel.
const (
	OutOfBounds       Kind = "out-of-bounds"
	DataRace          Kind = "data-race"
	Uninitialized     Kind = "uninitialized"
	BarrierDivergence Kind = "barrier-divergence"
	UndefinedBehavior Kind = "undefined-behavior"
	Assertion         Kind = "assertion"
)

// Position is a place in a source. Lines and columns count from 1; it is zero for no place.
type Position struct {
	File         string
	Line, Column int
}

// Related is a second place or fact, such as the other access of a data race.
type Related struct {
	Position
	Message string
}

// Diagnostic is an error, a finding or a warning.
type Diagnostic struct {
	Kind Kind
	Position
	Message string
	// Subject names the memory that a finding is about, if any, such as "%x".
	Subject string
	Related []Related
	// Hints are ways out.
	Hints []string
	// Tolerated says that a finding has not failed the run.
	Tolerated bool
}

// Error returns "file:line:column: error: message", followed by what is related and the hints.
func (d *Diagnostic) Error() string {
	label := "error: " + string(d.Kind)
	switch {
	case d.Kind == Warning || d.Kind == Note || d.Kind == Inconclusive:
		label = string(d.Kind)
	case d.Kind == Internal:
		label = "internal error"
	case d.Tolerated:
		label = "warning: " + string(d.Kind)
	case d.Kind == Input || d.Kind == Device:
		label = "error"
	}
	parts := []string{d.prefix() + label + ": " + d.Message}
	for _, related := range d.Related {
		parts = append(parts, related.prefix()+"note: "+related.Message)
	}
	return diag.Visible(strings.Join(append(parts, d.Hints...), "; "))
}

func (p Position) prefix() string {
	if p.Line == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d:%d: ", p.File, p.Line, p.Column)
}
