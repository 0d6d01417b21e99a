package serve

import (
	"errors"
	"fmt"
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
	return diag.Spelling(c.keyword).Diagnostic(d)
}

// SpellAll is Spell for each of a list.
func (c *Call) SpellAll(list []*diag.Diagnostic) (spelled []*diag.Diagnostic) {
	for _, d := range list {
		spelled = append(spelled, c.Spell(d))
	}
	return spelled
}

func (c *Call) spellReport(r *engine.Report) {
	r.Err, r.Findings, r.Warnings, r.Notes = c.Spell(r.Err), c.SpellAll(r.Findings), c.SpellAll(r.Warnings), c.SpellAll(r.Notes)
	for i, reason := range r.Undecided {
		r.Undecided[i].Diagnostic = c.Spell(reason.Diagnostic)
	}
}

// keyword is a diag.Spelling. Python has every setting.
func (c *Call) keyword(s diag.Setting) (name string, usable bool) {
	name, value := strings.ReplaceAll(strings.TrimLeft(s.Flag, "-"), "-", "_"), s.Value
	key, item, hasKey := strings.Cut(value, "=")
	isSupplied := hasKey && (c.supplied[item] != nil || c.supplied[value] != nil)
	switch {
	case s.InSource || s.OfTool:
		return s.String(), true
	case s == diag.CommandLine:
		return "the call", true
	case name == "arg" && (isSupplied || !hasKey && key != ""):
		return "argument " + key, true
	case isSupplied:
		return fmt.Sprintf("%s[%s]", name, literal(key)), true
	case hasKey && (name == "D" || name == "arg" || name == "expect" || name == "spec"):
		return fmt.Sprintf("%s={%s: %s}", name, literal(key), literal(item)), true
	case !strings.HasPrefix(s.Flag, "--") && len(name) > 1: // -O2
		name, value = name[:1], name[1:]
	}
	if value == "" {
		return name + "=", true
	}
	return name + "=" + literal(value), true
}

// literal writes a value as Python does.
func literal(value string) string {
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
