package source

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMisspeltDirectives(t *testing.T) {
	for _, line := range []string{
		"// vkrun : --expect a=7", "/* vkrun: --grid 1 */", "// VKRUN: --grid 1", "// VkRun:-O2", "// vkrn: --grid 1", "// vkurn: -D N=1", "// vk-run: --grid 1",
		"// vk run: --grid 1", "//vkrun --grid 1", "// vkrun --grid 1 --arg 'a=@my data.npy' --timing", "// vkrun; --grid 1",
		"// vkrun=--grid 1", "/// vkrun: --grid 1", "//! vkrun: --grid 1", "// vkrun/v1: --grid 1", "// vkrun/: --grid 1",
		"// vkrun/1 : --grid 1", "// vkrun1: --grid 1", "//\u00a0vkrun: --grid 1", "// vkrun\uff1a --grid 1", "// VKRUN: \u2013grid 1",
	} {
		_, err := Directives("module {}\n  " + line + "\n")
		var e *Error
		require.ErrorAs(t, err, &e, line)
		assert.Equal(t, []int{2, 3}, []int{e.Line, e.Column}, line)
		assert.Contains(t, e.Hint.String(), `"// vkrun:"`, line)
	}
}

func TestProseIsNoDirective(t *testing.T) {
	for _, line := range []string{
		"// vkrun cuts these: see below", "// vkrun --check off skips the reference.", "// vkrun -O2 reshapes this",
		"//   vkrun add.mlir --grid 64", "// vkrun --grid 64 add.mlir", "// vkrun test --json", "// vkrun - a tool", "// vkrun",
		"// Vkrun: what it does", "// vkrun's flags: --grid", "// see vkrun: --grid 1", "// // vkrun: --grid 1",
		"// RUN: --entry-point-result=void", "// VKRUN: [0, 1]", "// VKRUN: -1", "// vkrun-view --help", "// rerun: --grid 1",
		"// `vkrun --grid 1`", "// vkrun, -O2 aside",
	} {
		found, err := Directives(line)
		require.NoError(t, err, line)
		assert.Empty(t, found, line)
	}
}
