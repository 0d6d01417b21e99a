package goapi

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/lazy"
)

// Fields has, for a flag, the field of a package that does its work.
type Fields map[string]string

// The fields of the two packages.
var (
	Compiler = Fields{
		"-D": "Options.Defines", "--module": "Options.Module", "--target": "Options.Target", "--without": "Options.Without",
		"--block": "Options.Block", "--index-bits": "Options.IndexBits", "--subgroup-size": "Options.SubgroupSize",
	}
	Runtime = Fields{
		"-D": "LoadOptions.Defines", "--kernel": "LoadOptions.Kernel", "--entry": "LoadOptions.Entry",
		"--index-bits": "LoadOptions.IndexBits", "--subgroup-size": "LoadOptions.SubgroupSize",
		"--device": "Options.Device", "--grid": "Launch.Grid", "--block": "Launch.Block",
	}
)

// flagPattern's groups are what precedes a flag, a verb that gives it, the flag, and its value if that is a number, a device or NAME=VALUE.
var flagPattern = lazy.Regexp(`(^|[ (])(add |use |pass |run with )?(--[a-z][a-z-]*|-D\b|-O[0-2]?\b|-g\b)(?: (\d[\dx]*|cpu\b|sim\b|opencl\b|'?\w+=[^ :;,]*))?`)

var (
	// clausePattern matches what joins the alternatives of a hint.
	clausePattern = lazy.Regexp(`; |, or `)
	// Arguments are a Go program's own, so to say how they are given adds nothing.
	withoutArg = strings.NewReplacer(" with --arg,", ",", " (--arg)", "")
)

// message rewords a text that cannot be left out. A flag with no field can only come from a line of the source.
func (f Fields) message(text string) string {
	return f.replace(text, func(flag string) string { return "the setting " + strconv.Quote(strings.TrimLeft(flag, "-")) })
}

// hint rewords a way out, less the alternatives that take the command line or a flag with no field. It may return "".
func (f Fields) hint(text string) (kept string) {
	if strings.Contains(text, "mlir-opt -") { // its flags are the names of passes
		return Fields{}.replace(text, func(flag string) string { return strconv.Quote(strings.TrimLeft(flag, "-")) })
	}
	text = withoutArg.Replace(text)
	joints := append([]string{""}, clausePattern().FindAllString(text, -1)...)
	for i, clause := range clausePattern().Split(text, -1) {
		lacked := func(match []string) bool { return f[match[3]] == "" }
		if strings.Contains(clause, "command line") || slices.ContainsFunc(flagPattern().FindAllStringSubmatch(clause, -1), lacked) {
			continue
		}
		if kept != "" {
			kept += joints[i]
		}
		kept += f.message(clause)
	}
	return kept
}

// replace puts fields for flags, and what other returns for those that have none.
func (f Fields) replace(text string, other func(flag string) string) string {
	return flagPattern().ReplaceAllStringFunc(text, func(found string) string {
		match := flagPattern().FindStringSubmatch(found)
		before, verb, flag, value := match[1], match[2], match[3], match[4]
		field := f[flag]
		if field == "" {
			return before + verb + strings.TrimSpace(other(flag)+" "+value)
		}
		if verb == "add " || verb != "" && value != "" {
			verb = "set "
		}
		switch name, _, isDefine := strings.Cut(value, "="); {
		case isDefine:
			field += "[" + strconv.Quote(strings.TrimPrefix(name, "'")) + "]"
		case flag == "--device" && value != "":
			field += " " + strconv.Quote(value)
		case value != "" && verb != "":
			field += " to " + value
		case value != "":
			field += " " + value
		}
		return before + verb + field
	})
}
