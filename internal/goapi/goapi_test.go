package goapi

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/diag"
)

func TestSpelling(t *testing.T) {
	for want, hint := range map[string]diag.Text{
		"add LoadOptions.IndexBits = 64":         diag.Textf("add %s", diag.Flag("--index-bits", 64)),
		`add LoadOptions.Defines["N"]`:           diag.Textf("add %s", diag.Flag("-D", "N=VALUE")),
		"use Launch.Grid = [3]int{64, 1, 1}":     diag.Textf("use %s", diag.Flag("--grid", "64x1x1")),
		"pick one with LoadOptions.Kernel: a":    diag.Textf("pick one with %s: %s", diag.Flag("--kernel"), "a"),
		`run it with Options.Device = "cpu"`:     diag.Textf("run it with %s", diag.Flag("--device", "cpu")),
		"":                                       diag.Textf("raise %s", diag.Flag("--timeout")),
		"use fewer":                              diag.Textf("use fewer%s", diag.Optional(", or add %s", diag.Flag("--check", "full"))),
		"use fewer, or Launch.Block":             diag.Textf("use fewer%s", diag.Optional(", or %s", diag.Flag("--block"))),
		"lower it with mlir-opt --cse --mem2reg": diag.Textf("lower it with mlir-opt %s", diag.ToolFlags("--cse", "--mem2reg")),
		`did you mean the setting "grid"?`:       diag.Textf("did you mean %s?", diag.Setting{Flag: "--grid", InSource: true}),
	} {
		assert.Equal(t, want, strings.Join(Runtime.Diagnostics(diag.Errorf(diag.Pos{}, diag.Input, "no").Hint("%s", hint))[0].Hints, ""))
	}
}

func TestSettingsSurviveWrapping(t *testing.T) {
	inner := diag.Errorf(diag.Pos{}, diag.Input, "bad %s", diag.Flag("--block")).Hint("raise %s", diag.Flag("--timeout"))
	plain := fmt.Errorf("in --x.mlir: %w", diag.Textf("bad %s", diag.Flag("--block")).Err())
	for want, err := range map[string]error{
		"error: late: bad Options.Block":        diag.Stopped(diag.Pos{}, nil, "%s", inner.Text()).Adopt(inner),
		"error: so: error: bad Options.Block":   diag.Errorf(diag.Pos{}, diag.Input, "so: %w", inner),
		"in --x.mlir: bad Options.Block":        plain,
		"error: in --x.mlir: bad Options.Block": diag.From(plain, diag.Input),
	} {
		if d := diag.From(err, diag.Input); d.Kind == diag.Device {
			err = d.Reword("late: %s", d.Text())
		}
		assert.EqualError(t, Compiler.Error(err, nil), want)
	}
}

// unseen matches the code whose texts no Go or Python program gets: the help, the tests' helpers and the table of fields.
var unseen = regexp.MustCompile(`^(spec/table|testenv/.*|goapi/fields|.*_test)\.go$`)

// In the code under internal, a flag stands only in a diag.Setting, and no message is copied without its settings.
func TestNoTextNamesAFlag(t *testing.T) {
	flag, root, settings := regexp.MustCompile(`(^|[ (])(--[a-z%]|-(D|O\d?|g)\b)`), os.DirFS(".."), 0
	var faults []string
	require.NoError(t, fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || unseen.MatchString(name) {
			return err
		}
		source, err := fs.ReadFile(root, name)
		require.NoError(t, err)
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		require.NoError(t, err)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.CompositeLit:
				return !selects("Setting")(node.Type)
			case *ast.CallExpr:
				if selects("Flag", "Switch", "ToolFlags")(node.Fun) {
					settings++
					return false
				}
				if selects("Opt")(node.Fun) { // the arguments of mlir-opt
					return false
				}
				// The Message of an assertion is the user's.
				if selects("Errorf", "Stopped", "Textf", "Reword", "Note", "Hint")(node.Fun) &&
					slices.ContainsFunc(node.Args, selects("Message")) && !slices.ContainsFunc(node.Args, selects("Assertion")) {
					faults = append(faults, name+": pass a diagnostic's Text(), not its Message")
				}
			case *ast.BasicLit:
				text, _ := strconv.Unquote(node.Value)
				if isToolArgument := strings.HasPrefix(name, "tools/") && !strings.Contains(text, " "); !isToolArgument && flag.MatchString(text) {
					faults = append(faults, name+": name the flag with diag.Flag in: "+text)
				}
			}
			return true
		})
		return nil
	}))
	assert.Empty(t, faults)
	assert.Greater(t, settings, 50)
}

// selects returns a test for X.name.
func selects(names ...string) func(ast.Expr) bool {
	return func(e ast.Expr) bool {
		s, ok := e.(*ast.SelectorExpr)
		return ok && slices.Contains(names, s.Sel.Name)
	}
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
}
