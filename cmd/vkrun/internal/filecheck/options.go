package filecheck

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/lazy"
)

// Options are FileCheck's flags. The zero value is its defaults.
type Options struct {
	Prefixes, CommentPrefixes []string
	// ImplicitNot holds the patterns of --implicit-check-not.
	ImplicitNot []string
	// Defines holds the NAME=VALUE of each -D.
	Defines []string

	MatchFullLines, StrictWhitespace, IgnoreCase, EnableVarScope bool
	AllowEmpty, AllowUnusedPrefixes, AllowDAGOverlap             bool
}

// A Command is a command line of FileCheck.
type Command struct {
	Options
	// InputFile is "" for standard input.
	CheckFile, InputFile string
}

// ParseCommand reads FileCheck's arguments. A flag that it cannot honour is an
// error that names it.
func ParseCommand(args []string) (*Command, error) {
	c := &Command{}
	switches, values := c.switches(), c.values()
	var files []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, value, hasValue := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(arg, "-"), "-"), "=")
		var err error
		switch {
		case arg == "--":
			files, i = append(files, args[i+1:]...), len(args)
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			files = append(files, arg)
		case switches[name] != nil && !hasValue:
			*switches[name] = true
		case switches[name] != nil:
			*switches[name], err = parseSwitch(value)
		case values[name] != nil && hasValue:
			err = values[name](value)
		case values[name] != nil && i+1 < len(args):
			i++
			err = values[name](args[i])
		case values[name] != nil:
			err = errors.New("it needs a value")
		case strings.HasPrefix(name, "D"):
			err = c.define(name[1:], value, hasValue)
		default:
			return nil, unknownFlag(arg, name, slices.Concat(slices.Sorted(maps.Keys(switches)), slices.Sorted(maps.Keys(values))))
		}
		if err != nil {
			return nil, fmt.Errorf("FileCheck's %s: %w", arg, err)
		}
	}
	if len(files) != 1 {
		return nil, fmt.Errorf("FileCheck takes one check file, such as %%s, and got %d: %s", len(files), strings.Join(files, " "))
	}
	c.CheckFile = files[0]
	return c, c.validate()
}

func (c *Command) switches() map[string]*bool {
	// These change only what FileCheck prints.
	var display bool
	return map[string]*bool{
		"match-full-lines":             &c.MatchFullLines,
		"strict-whitespace":            &c.StrictWhitespace,
		"ignore-case":                  &c.IgnoreCase,
		"enable-var-scope":             &c.EnableVarScope,
		"allow-empty":                  &c.AllowEmpty,
		"allow-unused-prefixes":        &c.AllowUnusedPrefixes,
		"allow-deprecated-dag-overlap": &c.AllowDAGOverlap,
		"v":                            &display,
		"vv":                           &display,
		"color":                        &display,
	}
}

func (c *Command) values() map[string]func(string) error {
	add := func(list *[]string, commas bool) func(string) error {
		return func(value string) error {
			if commas {
				*list = append(*list, strings.Split(value, ",")...)
			} else {
				*list = append(*list, value)
			}
			return nil
		}
	}
	oneOf := func(choices ...string) func(string) error {
		return func(value string) error {
			if !slices.Contains(choices, value) {
				return fmt.Errorf("want one of %s", strings.Join(choices, ", "))
			}
			return nil
		}
	}
	return map[string]func(string) error{
		"check-prefix":       add(&c.Prefixes, false),
		"check-prefixes":     add(&c.Prefixes, true),
		"comment-prefixes":   add(&c.CommentPrefixes, true),
		"implicit-check-not": add(&c.ImplicitNot, false),
		"input-file": func(value string) error {
			if c.InputFile = value; value == "-" {
				c.InputFile = ""
			}
			return nil
		},
		// These change only what FileCheck prints.
		"dump-input":        oneOf("always", "fail", "never"),
		"dump-input-filter": oneOf("all", "annotation-full", "annotation", "error"),
		"dump-input-context": func(value string) error {
			if _, err := strconv.ParseUint(value, 10, 32); err != nil {
				return errors.New("want a number of lines")
			}
			return nil
		},
	}
}

func parseSwitch(value string) (bool, error) {
	switch value {
	case "", "true", "True", "TRUE", "1":
		return true, nil
	case "false", "False", "FALSE", "0":
		return false, nil
	}
	return false, errors.New("want true or false")
}

func (c *Command) define(name, value string, hasValue bool) error {
	switch {
	case strings.HasPrefix(name, "#"):
		return errors.New("numeric variables are not supported; write -DNAME=VALUE")
	case !hasValue || !variableName().MatchString(name):
		return errors.New("want -DNAME=VALUE, as one word")
	}
	c.Defines = append(c.Defines, name+"="+value)
	return nil
}

func unknownFlag(arg, name string, known []string) error {
	if near := diag.Closest(name, known); len(near) > len("vv") {
		return fmt.Errorf("FileCheck's %s is not supported; did you mean --%s?", arg, near)
	}
	return fmt.Errorf("FileCheck's %s is not supported; remove it", arg)
}

// CheckPrefixes returns the prefixes that start a directive.
func (o Options) CheckPrefixes() []string {
	if len(o.Prefixes) == 0 {
		return []string{"CHECK"}
	}
	return o.Prefixes
}

// commentPrefixes returns those that hide the directives on the rest of their line.
func (o Options) commentPrefixes() []string {
	if len(o.CommentPrefixes) == 0 {
		return []string{"COM", "RUN"}
	}
	return o.CommentPrefixes
}

var validPrefix = lazy.Regexp(`^[A-Za-z0-9_-]+$`)

func (o Options) validate() error {
	seen := map[string]bool{}
	for _, prefix := range slices.Concat(o.CheckPrefixes(), o.commentPrefixes()) {
		switch {
		case !validPrefix().MatchString(prefix):
			return fmt.Errorf("the prefix %q may hold only letters, digits, - and _", prefix)
		case seen[prefix]:
			return fmt.Errorf("the prefix %q is there twice among the check prefixes and the comment prefixes (%s)",
				prefix, strings.Join(o.commentPrefixes(), ", "))
		}
		seen[prefix] = true
	}
	return nil
}
