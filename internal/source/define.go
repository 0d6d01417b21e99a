package source

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/memlimit"
)

// Defines holds the values of -D flags by name, and substitutes them. A value
// may itself hold ${…}. The zero value is empty and ready to use.
type Defines struct {
	raw      map[string]string
	resolved map[string]string
	active   map[string]bool
	used     map[string]bool
}

// maxValueBytes bounds one value after its own substitutions, since values that
// refer to each other can grow exponentially.
const maxValueBytes = 1 << 16

var errUnclosed = errors.New("${ is never closed by }")

// UndefinedError reports a name that has no value.
type UndefinedError struct{ Name string }

func (e *UndefinedError) Error() string { return e.Name + " is not defined" }

// Set takes NAME=VALUE. A later value replaces an earlier one.
func (d *Defines) Set(assignment string) error {
	name, value, ok := strings.Cut(assignment, "=")
	if !ok || !isName(name) {
		return fmt.Errorf("%q is not NAME=VALUE, with a name of letters, digits and _", assignment)
	}
	if strings.ContainsAny(value, "\r\n") {
		return fmt.Errorf("the value of %s has a line break", name)
	}
	if d.raw == nil {
		d.raw, d.resolved = map[string]string{}, map[string]string{}
		d.active, d.used = map[string]bool{}, map[string]bool{}
	}
	d.raw[name] = value
	clear(d.resolved)
	return nil
}

// Used reports whether a substitution or an expression has read name.
func (d *Defines) Used(name string) bool { return d.used[name] }

// Value returns the value of name, with its own ${…} filled in.
func (d *Defines) Value(name string) (string, error) {
	if value, ok := d.resolved[name]; ok {
		return value, nil
	}
	raw, ok := d.raw[name]
	switch {
	case !ok:
		return "", &UndefinedError{name}
	case d.active[name]:
		return "", fmt.Errorf("%s is defined in terms of itself", name)
	case len(d.active) >= maxDepth:
		return "", fmt.Errorf("values refer to each other more than %d deep", maxDepth)
	}
	d.used[name], d.active[name] = true, true
	value, err := d.ExpandWord(raw)
	delete(d.active, name)
	if err != nil {
		return "", err
	}
	d.resolved[name] = value
	return value, nil
}

// replacement returns the text that stands for ${body}.
func (d *Defines) replacement(body string) (string, error) {
	if name := strings.TrimSpace(body); isName(name) {
		return d.Value(name)
	}
	n, err := d.Eval(body)
	return strconv.FormatInt(n, 10), err
}

// ExpandWord fills in every ${…} of a flag's value.
func (d *Defines) ExpandWord(word string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(word, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		body, rest, closed := strings.Cut(after, "}")
		if !closed {
			return "", errUnclosed
		}
		value, err := d.replacement(body)
		if err != nil {
			return "", err
		}
		if out.Len()+len(value) > maxValueBytes {
			return "", fmt.Errorf("a value grows past the limit of %d bytes", maxValueBytes)
		}
		out.WriteString(value)
		word = rest
	}
}

// Expand fills in every ${…} of a source text, keeping each line's number. In a
// comment or a string, one that has no value stays as it is. An error in the text is an *Error.
func (d *Defines) Expand(text string) (string, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	var out strings.Builder
	out.Grow(len(text))
	number := 0
	for line := range strings.Lines(text) {
		number++
		if column, err := d.expandLine(&out, line); errors.Is(err, memlimit.ErrOutOfMemory) {
			return "", err
		} else if err != nil {
			e := &Error{Line: number, Column: column, Reason: err.Error()}
			var undefined *UndefinedError
			if errors.As(err, &undefined) {
				e.Hint = diag.Textf("add %s", diag.Flag("-D", undefined.Name+"=VALUE"))
			}
			return "", e
		}
	}
	return out.String(), nil
}

func (d *Defines) expandLine(out *strings.Builder, line string) (column int, err error) {
	inString, inComment := false, false
	written := 0
	for i := 0; i+1 < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && inString:
			i++
		case c == '"' && !inComment:
			inString = !inString
		case c == '/' && line[i+1] == '/' && !inString:
			inComment = true
		case c == '$' && line[i+1] == '{':
			body, _, closed := strings.Cut(line[i+2:min(len(line), i+2+maxExprBytes)], "}")
			value, err := "", errUnclosed
			if closed {
				value, err = d.replacement(body)
			}
			if err != nil {
				if inString || inComment {
					continue
				}
				return i + 1, err
			}
			if out.Len()+len(value) > MaxBytes {
				return i + 1, fmt.Errorf("the source grows past the limit of %d MiB", MaxBytes>>20)
			}
			if needed := out.Len() + len(line) - written + len(value); needed > out.Cap() {
				if err := memlimit.Reserve("filling in ${…}", 2*int64(needed)); err != nil {
					return 0, err
				}
			}
			out.WriteString(line[written:i])
			out.WriteString(value)
			i += len(body) + 2
			written = i + 1
		}
	}
	out.WriteString(line[written:])
	return 0, nil
}

// Require evaluates a constraint, and returns an error that names it and the
// values in it if it is false.
func (d *Defines) Require(constraint string) error {
	e := evaluator{defines: d, text: constraint}
	holds, err := e.run()
	if err != nil {
		return fmt.Errorf("in the requirement %q: %w", constraint, err)
	}
	if holds != 0 {
		return nil
	}
	if len(e.read) == 0 {
		return fmt.Errorf("this kernel requires %s", constraint)
	}
	return fmt.Errorf("this kernel requires %s, but %s", constraint, strings.Join(e.read, " and "))
}

func isName(s string) bool {
	for i := range len(s) {
		if !isNameByte(s[i]) {
			return false
		}
	}
	return s != "" && !isDigit(s[0])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameByte(c byte) bool {
	return c == '_' || isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
