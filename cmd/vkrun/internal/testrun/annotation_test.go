package testrun

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/diag"
)

const annotated = `// RUN: mlir-opt %s -split-input-file | mlir-runner --shared-libs=%mlir_vulkan_runtime \
// RUN:   | FileCheck %s \
// RUN:     --check-prefixes=A,B-1
// REQUIRES: Int64, loop-limit || !software
// XFAIL: *
// expected-error @below {{one (1)}}
// expected-error-re @+1 {{t{{[a-z]+}} [2]}}
op // expected-error {{three}}
// expected-error@unknown {{}}
`

func TestAnnotations(t *testing.T) {
	a, err := readAnnotations(diag.NewFile("t.mlir", annotated))
	require.NoError(t, err)
	assert.Equal(t, []string{"A", "B-1"}, a.prefixes)
	assert.True(t, a.timed && a.split)

	missing, found := firstWhere(a.requires, func(feature string) bool { return feature != "loop_limit" }, false)
	assert.True(t, found)
	assert.Equal(t, "loop-limit || !software", missing)

	require.Len(t, a.expected, 4)
	for i, message := range []string{"just one (1)", "two [2]", "three", "anything"} {
		assert.Equal(t, []int{8, 8, 8, 0}[i], a.expected[i].line, message)
		assert.Regexp(t, a.expected[i].pattern, message)
	}
	assert.NotRegexp(t, a.expected[1].pattern, "two 2")
}

func TestSeveralFileChecksGiveNoPrefix(t *testing.T) {
	a, err := readAnnotations(diag.NewFile("t.mlir", "// RUN: a | FileCheck %s\n// RUN: b | FileCheck %s -check-prefix B\n"))
	require.NoError(t, err)
	assert.Empty(t, a.prefixes)
}

func TestBadAnnotations(t *testing.T) {
	for text, want := range map[string]string{
		"// REQUIRES: a &&":               "t.mlir:2:1: error: cannot read the condition",
		"// XFAIL:":                       "cannot read the condition",
		"// expected-error no braces":     "write expected-error @+1",
		"// expected-error @-2 {{x}}":     "points outside the file",
		"// expected-error-re {{a{{(}}}}": "missing closing )",
	} {
		_, err := readAnnotations(diag.NewFile("t.mlir", "\n"+text))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzAnnotations(f *testing.F) {
	f.Add(annotated)
	f.Fuzz(func(t *testing.T, text string) {
		a, err := readAnnotations(diag.NewFile("t.mlir", text))
		if err != nil {
			require.True(t, diag.From(err, diag.Input).Pos.IsValid())
			return
		}
		for _, e := range a.expected {
			require.LessOrEqual(t, e.line, strings.Count(text, "\n")+1)
		}
	})
}
