// Package goapi turns diagnostics into those of the public packages. The layers below word
// their ways out for the command line, and this is the one place that words them for Go.
package goapi

import (
	"context"
	"errors"

	"github.com/vkrun/vkrun/diagnostic"
	"github.com/vkrun/vkrun/internal/diag"
)

// Diagnostics converts each of a list.
func (f Fields) Diagnostics(list ...*diag.Diagnostic) (converted []*diagnostic.Diagnostic) {
	for _, d := range list {
		c := &diagnostic.Diagnostic{Kind: diagnostic.Kind(d.Kind.String()), Position: position(d.Pos), Message: d.Message, Subject: d.Subject, Tolerated: d.Tolerated}
		if d.Kind != diag.Assertion { // whose message is the user's
			c.Message = f.message(d.Message)
		}
		for _, note := range d.Notes {
			c.Related = append(c.Related, diagnostic.Related{Position: position(note.Pos), Message: f.message(note.Message)})
		}
		for _, hint := range d.Hints {
			if hint = f.hint(hint); hint != "" {
				c.Hints = append(c.Hints, hint)
			}
		}
		converted = append(converted, c)
	}
	return converted
}

func position(p diag.Pos) diagnostic.Position {
	if !p.IsValid() {
		return diagnostic.Position{}
	}
	return diagnostic.Position{File: p.File.Name, Line: p.Line(), Column: p.Column()}
}

// Error converts an error, which may be nil. A diagnostic goes on wrapping the
// context's error if it did; else one of kind Device wraps errDevice, which may be nil.
func (f Fields) Error(err, errDevice error) error {
	d, ok := errors.AsType[*diag.Diagnostic](err)
	if !ok {
		if err != nil && flagPattern().MatchString(err.Error()) {
			return &failure{f.message(err.Error()), []error{err}}
		}
		return err
	}
	converted := f.Diagnostics(d)[0]
	e := &failure{converted.Error(), []error{converted}}
	for _, cause := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(d, cause) {
			e.causes = append(e.causes, cause)
		}
	}
	if len(e.causes) == 1 && d.Kind == diag.Device && errDevice != nil {
		e.causes = append(e.causes, errDevice)
	}
	return e
}

// failure is an error with a text of its own.
type failure struct {
	text   string
	causes []error
}

func (f *failure) Error() string   { return f.text }
func (f *failure) Unwrap() []error { return f.causes }
