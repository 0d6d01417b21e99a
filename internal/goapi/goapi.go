// Package goapi turns diagnostics into those of the public packages. It spells
// the settings that they speak of as the fields of those packages.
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
		d = diag.Spelling(f.spell).Diagnostic(d)
		c := &diagnostic.Diagnostic{Kind: diagnostic.Kind(d.Kind.String()), Position: position(d.Pos), Message: d.Message, Subject: d.Subject, Hints: d.Hints, Tolerated: d.Tolerated}
		for _, note := range d.Notes {
			c.Related = append(c.Related, diagnostic.Related{Position: position(note.Pos), Message: note.Message})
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
	if err == nil {
		return nil
	}
	d, ok := errors.AsType[*diag.Diagnostic](err)
	if !ok {
		if text := diag.Spelling(f.spell).Error(err); text != err.Error() {
			return &failure{text, []error{err}}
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
