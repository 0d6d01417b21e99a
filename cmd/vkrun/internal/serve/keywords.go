package serve

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/spec"
)

// Spell returns a diagnostic, which may be nil, in the words of the caller: with keyword arguments for flags.
func (c *Call) Spell(d *diag.Diagnostic) *diag.Diagnostic {
	if c == nil || d == nil {
		return d
	}
	return c.Spelling().Diagnostic(d)
}

// Spelling returns the caller's words for settings, which are nil on the command line.
func (c *Call) Spelling() diag.Spelling {
	if c == nil {
		return nil
	}
	return c.keyword
}

func (c *Call) spellReport(r *engine.Report) {
	words := c.Spelling()
	r.Err, r.Findings, r.Warnings, r.Notes = c.Spell(r.Err), words.All(r.Findings), words.All(r.Warnings), words.All(r.Notes)
	for i, reason := range r.Undecided {
		r.Undecided[i].Diagnostic = c.Spell(reason.Diagnostic)
	}
}

// keyword is a diag.Spelling. Python has every setting.
func (c *Call) keyword(s diag.Setting) (name string, usable bool) {
	name, value := keywordOf(s.Flag), s.Value
	key, item, hasKey := strings.Cut(value, "=")
	isSupplied := hasKey && (c.supplied[item] != nil || c.supplied[value] != nil)
	switch {
	case s.InSource || s.OfTool:
		return s.String(), true
	case s == diag.CommandLine:
		return "the call", true
	case s.Parts != nil:
		return keywords(*s.Parts), true
	case name == "json":
		return "the call's report", true
	case name == "arg" && (isSupplied || !hasKey && key != ""):
		return "argument " + key, true
	case isSupplied:
		return fmt.Sprintf("%s[%s]", name, literal(key)), true
	case hasKey && takesDict(name):
		return fmt.Sprintf("%s={%s: %s}", name, literal(key), literal(item)), true
	case !strings.HasPrefix(s.Flag, "--") && len(name) > 1: // -O2
		name, value = name[:1], name[1:]
	}
	if value == "" {
		return name + "=", true
	}
	return name + "=" + literal(value), true
}

func keywordOf(flag string) string { return strings.ReplaceAll(strings.TrimLeft(flag, "-"), "-", "_") }

func takesDict(keyword string) bool {
	return slices.Contains([]string{"D", "arg", "expect", "spec"}, keyword)
}

// keywords writes settings as the arguments of a call, in which a keyword can stand only once.
func keywords(settings []diag.Setting) string {
	var names, written []string
	items := map[string][]string{}
	for _, s := range settings {
		name, item := keywordOf(s.Flag), literal(s.Value)
		if key, value, _ := strings.Cut(s.Value, "="); takesDict(name) {
			item = literal(key) + ": " + strconv.Quote(value) // a number would not fill an array
		}
		if items[name] = append(items[name], item); len(items[name]) == 1 {
			names = append(names, name)
		}
	}
	for _, name := range names {
		value := strings.Join(items[name], ", ")
		if takesDict(name) {
			value = "{" + value + "}"
		} else if len(items[name]) > 1 {
			value = "[" + value + "]"
		}
		written = append(written, name+"="+value)
	}
	return strings.Join(written, ", ")
}

// literal writes a value as Python does.
func literal(value string) string {
	if value == "true" {
		return "True"
	}
	if _, err := strconv.ParseFloat(value, 64); err == nil && strings.ContainsAny(value, "0123456789") {
		return value
	}
	return strconv.Quote(value)
}

// KeywordError is spec.FlagError, less pflag's own words for a flag.
func KeywordError(set *pflag.FlagSet, err error) *diag.Diagnostic {
	d := spec.FlagError(set, err)
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return d.Reword("there is no keyword %s", diag.Flag("--"+unknown.GetSpecifiedName()))
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return d.Reword("%s: %v", diag.Flag("--"+invalid.GetFlag().Name, invalid.GetValue()), invalid.Unwrap())
	}
	return d
}
