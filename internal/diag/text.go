package diag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Setting is a format argument that names a setting, so that each front end can spell it in
// its own way. It prints as on the command line.
type Setting struct {
	// Flag is such as "--grid" or "-D". Value may be "", and Word is Value as a shell needs it.
	Flag, Value, Word string
	// These say that it is not the caller's to give: it stands in a line of the source, or is another program's.
	InSource, OfTool bool
	// Parts, unless nil, has the settings that it stands for together.
	Parts *[]Setting
}

// CommandLine stands for all the flags, in a way out that takes the command line.
var CommandLine = Setting{Flag: "the command line"}

// Flag returns a setting, whose value is put together as by fmt.Sprint.
func Flag(flag string, value ...any) Setting {
	text := fmt.Sprint(value...)
	return Setting{Flag: flag, Value: text, Word: text}
}

// Switch returns a setting that is on, and whose flag takes no value.
func Switch(flag string) Setting { return Setting{Flag: flag, Value: "true"} }

// Flags returns several settings as one, since a front end may have to merge those of a flag.
func Flags(parts ...Setting) Setting {
	words := make([]string, len(parts))
	for i, part := range parts {
		words[i] = part.String()
	}
	return Setting{Flag: strings.Join(words, " "), Parts: &parts}
}

// ToolFlags returns flags of another program, with spaces between them.
func ToolFlags(flags ...string) Text {
	settings := make([]any, len(flags))
	for i, flag := range flags {
		settings[i] = Setting{Flag: flag, OfTool: true}
	}
	return Textf(strings.TrimSpace(strings.Repeat("%s ", len(flags))), settings...)
}

func (s Setting) String() string {
	if s.Word == "" {
		return s.Flag
	}
	return s.Flag + " " + s.Word
}

// Spelling returns what a front end calls a setting, and whether its users can follow advice that names it.
// A nil Spelling is the command line's.
type Spelling func(Setting) (name string, usable bool)

// Sprintf formats a text in this spelling.
func (s Spelling) Sprintf(format string, args ...any) string {
	text, _ := Textf(format, args...).spelled(s)
	return text
}

// Text is a format argument that has settings among its own. It prints as on the command line.
type Text struct {
	printed string
	// args is nil if no setting is among them.
	format   string
	args     []any
	optional bool
}

// Textf formats a text.
func Textf(format string, args ...any) Text {
	return newText(fmt.Sprintf(format, args...), format, args)
}

// Optional is Textf for a part of a hint that a front end leaves out if its users cannot follow it.
func Optional(format string, args ...any) Text {
	t := Textf(format, args...)
	t.optional = true
	return t
}

func newText(printed, format string, args []any) Text {
	if !slices.ContainsFunc(args, hasSetting) {
		return Text{printed: printed}
	}
	return Text{printed: printed, format: format, args: slices.Clone(args)}
}

func hasSetting(arg any) bool {
	switch arg := arg.(type) {
	case Setting:
		return true
	case Text:
		return arg.args != nil
	case error:
		_, ok := errors.AsType[spellable](arg)
		return ok
	}
	return false
}

func (t Text) String() string { return t.printed }

func (t Text) spelled(spelling Spelling) (text string, usable bool) {
	if t.args == nil || spelling == nil {
		return t.printed, true
	}
	args, usable := slices.Clone(t.args), true
	for i, arg := range args {
		ok := true
		switch arg := arg.(type) {
		case Setting:
			args[i], ok = spelling(arg)
		case Text:
			args[i], ok = arg.spelled(spelling)
		case error:
			args[i] = errors.New(spelling.Error(arg))
		}
		usable = usable && ok
	}
	if t.optional && !usable {
		return "", true
	}
	return fmt.Errorf(t.format, args...).Error(), usable
}

// spellable is an error whose text may name settings.
type spellable interface {
	error
	spelledError(Spelling) string
}

// Err returns the text as a plain error.
func (t Text) Err() error { return &textError{t} }

type textError struct{ text Text }

func (e *textError) Error() string { return e.text.printed }

func (e *textError) spelledError(spelling Spelling) string {
	text, _ := e.text.spelled(spelling)
	return text
}

func (d *Diagnostic) spelledError(spelling Spelling) string { return spelling.Diagnostic(d).Error() }

// Error returns the text of an error in this spelling. What a wrapper has put around it stays as it is.
func (s Spelling) Error(err error) string {
	inner, ok := errors.AsType[spellable](err)
	if !ok {
		return err.Error()
	}
	return strings.Replace(err.Error(), inner.Error(), inner.spelledError(s), 1)
}

// Diagnostic returns a copy of d in this spelling, without the hints that cannot be followed.
func (s Spelling) Diagnostic(d *Diagnostic) *Diagnostic {
	c := *d
	c.Notes, c.Hints, c.texts = slices.Clone(d.Notes), nil, nil
	c.Message, _ = d.Text().spelled(s)
	for i, note := range d.Notes {
		c.Notes[i].Message, _ = d.textOf(note.Message).spelled(s)
	}
	for _, hint := range d.Hints {
		if text, usable := d.textOf(hint).spelled(s); usable {
			c.Hints = append(c.Hints, text)
		}
	}
	return &c
}

// All is Diagnostic for each of a list.
func (s Spelling) All(list []*Diagnostic) (spelled []*Diagnostic) {
	for _, d := range list {
		spelled = append(spelled, s.Diagnostic(d))
	}
	return spelled
}

// Text returns the message with its settings, to be a part of another.
func (d *Diagnostic) Text() Text { return d.textOf(d.Message) }

// keep returns a text as printed, and lets textOf find its settings.
func (d *Diagnostic) keep(t Text) string {
	if t.args != nil {
		d.texts = append(slices.Clip(d.texts), t) // copies of d share the list
	}
	return t.printed
}

func (d *Diagnostic) textOf(printed string) Text {
	for _, t := range d.texts {
		if t.printed == printed {
			return t
		}
	}
	return Text{printed: printed}
}
