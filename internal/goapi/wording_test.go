package goapi

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/diag"
)

func TestHints(t *testing.T) {
	for hint, want := range map[string]string{
		"add --index-bits 64":                  "set LoadOptions.IndexBits to 64",
		"add -D N=VALUE":                       `set LoadOptions.Defines["N"]`,
		"pick one with --kernel: a, b":         "pick one with LoadOptions.Kernel: a, b",
		"run it with --device cpu, or wait":    `run it with Options.Device "cpu", or wait`,
		"raise --timeout":                      "",
		"add --check full, or use fewer":       "use fewer",
		"it may be lost; --check full says so": "it may be lost",
		"lower it with mlir-opt --cse":         `lower it with mlir-opt "cse"`,
		"subtract -1, as in a--b":              "subtract -1, as in a--b",
	} {
		assert.Equal(t, want, Runtime.hint(hint))
	}
}

// Each string of the code under internal stands for a message, a note and a hint that it may become.
func TestNoTextNamesAFlag(t *testing.T) {
	flag, root, texts := regexp.MustCompile(`(^|[ (])(--[a-z]|-(D|O\d?|g)\b)`), os.DirFS(".."), 0
	require.NoError(t, fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, name)
		require.NoError(t, err)
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(name, -1, len(source)), source, nil, 0)
		for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
			text, _ := strconv.Unquote(literal)
			if kind != token.STRING || !flag.MatchString(text) {
				continue
			}
			texts++
			for _, fields := range []Fields{Compiler, Runtime} {
				d := fields.Diagnostics(diag.Errorf(diag.Pos{}, diag.Input, "%s", text).Note(diag.Pos{}, "%s", text).Hint("%s", text))[0]
				assert.NotRegexp(t, flag, d.Error()+" "+d.Related[0].Message, name)
			}
		}
		return nil
	}))
	assert.Greater(t, texts, 50)
}

func TestTextIsThatOfTheCommandLine(t *testing.T) {
	at := diag.NewFile("a.mlir", "x\n  y").Pos(4)
	for kind := diag.Input; kind <= diag.Assertion; kind++ {
		for _, tolerated := range []bool{false, kind.IsFinding()} {
			d := diag.Errorf(at, kind, "it \x1b fails").Hint("mend it")
			d.Tolerated = tolerated
			assert.Equal(t, d.Error(), Runtime.Diagnostics(d)[0].Error())
		}
	}
	assert.Equal(t, "not --this", Runtime.Diagnostics(diag.Errorf(at, diag.Assertion, "not --this"))[0].Message)
}
