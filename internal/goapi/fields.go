package goapi

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
)

// Fields has, for a flag, the field of a package that does its work.
type Fields map[string]string

// The fields of the two packages.
var (
	Compiler = Fields{
		"-D": "Options.Defines", "--module": "Options.Module", "--target": "Options.Target", "--without": "Options.Without",
		"--block": "Options.Block", "--index-bits": "Options.IndexBits", "--subgroup-size": "Options.SubgroupSize",
		"--shared-memory": "Options.SharedMemory",
	}
	Runtime = Fields{
		"-D": "LoadOptions.Defines", "--kernel": "LoadOptions.Kernel", "--entry": "LoadOptions.Entry",
		"--index-bits": "LoadOptions.IndexBits", "--subgroup-size": "LoadOptions.SubgroupSize",
		"--device": "Options.Device", "--grid": "Launch.Grid", "--block": "Launch.Block", "--shared-memory": "Launch.SharedMemory",
	}
)

// spell is a diag.Spelling. A message can speak of a setting with no field only because a line of the source has it.
func (f Fields) spell(s diag.Setting) (name string, usable bool) {
	field, bare := f[s.Flag], strconv.Quote(strings.TrimLeft(s.Flag, "-"))
	switch {
	case s.OfTool:
		return s.String(), true
	case s.InSource || field == "":
		s.Flag = "the setting " + bare
		return s.String(), s.InSource
	case s.Value == "":
		return field, true
	}
	switch s.Flag {
	case "-D":
		key, _, _ := strings.Cut(s.Value, "=")
		return fmt.Sprintf("%s[%q]", field, key), true
	case "--grid", "--block":
		return fmt.Sprintf("%s = [3]int{%s}", field, strings.ReplaceAll(s.Value, "x", ", ")), true
	case "--without":
		return fmt.Sprintf("%s = []string{%q}", field, s.Value), true
	case "--index-bits", "--subgroup-size", "--shared-memory":
		return field + " = " + s.Value, true
	}
	return fmt.Sprintf("%s = %q", field, s.Value), true
}
