package rules

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
)

const module = "github.com/vkrun/vkrun/"

// mayImport lists, for a folder and all below it, the project's other folders
// that it may import. The longest folder that matches decides. Tests are exempt.
// A folder that may import any may also import internal/lazy.
var mayImport = map[string][]string{
	"cmd":        {"compiler", "diagnostic", "runtime", "vkhost", "kernels", "testdata", "internal"},
	"compiler":   {"diagnostic", "internal"},
	"diagnostic": {"internal/diag"},
	"runtime":    {"compiler", "diagnostic", "vkhost", "internal"},
	"benchmarks": {"compiler", "runtime", "vkhost", "kernels"},
	"examples":   {"compiler", "runtime", "vkhost", "kernels"},
	"vkhost":     nil,
	"kernels":    nil,

	"internal":            {"internal"},
	"internal/device":     {"internal", "vkhost"},
	"internal/testenv":    {"vkhost", "internal/device", "internal/engine", "internal/load", "internal/spec", "internal/verdict"},
	"internal/goapi":      {"diagnostic", "internal/diag"},
	"internal/diag":       nil,
	"internal/target":     nil,
	"internal/abi":        nil,
	"internal/clhost":     nil,
	"internal/strictmath": nil,
	"internal/lazy":       nil,
	"internal/memlimit":   {"internal/diag"},
	"internal/mlir":       {"internal/diag", "internal/memlimit"},
	"internal/compile":    {"internal/diag", "internal/memlimit", "internal/mlir", "internal/target", "internal/abi", "internal/spv"},
	// The reference shares nothing with the compiler, or a mistake in common would pass unseen.
	"internal/interp":          {"internal/strictmath", "internal/diag", "internal/memlimit", "internal/mlir", "internal/mlirvalue", "internal/value"},
	"internal/interp/spvfront": {"internal/strictmath", "internal/diag", "internal/interp/cformat", "internal/interp/machine", "internal/spv", "internal/value"},
	"internal/value":           {"internal/strictmath", "internal/diag", "internal/memlimit", "internal/safefile"},
	"internal/mlirvalue":       {"internal/mlir", "internal/value"},
	// The machine knows no source language, and so no front end.
	"internal/interp/machine": {"internal/strictmath", "internal/diag", "internal/value"},

	// A run is described, loaded and judged with no device, and so with no cgo.
	"internal/source": {"internal/diag", "internal/memlimit"},
	"internal/spec":   {"internal/diag", "internal/source", "internal/target", "internal/compile/workaround"},
	"internal/load":   {"internal/diag", "internal/kernelize", "internal/memlimit", "internal/mlir", "internal/safefile", "internal/source", "internal/spec", "internal/tools"},
	"internal/entry":  {"internal/diag", "internal/interp/mlirfront", "internal/mlir", "internal/mlirvalue", "internal/value"},
	"internal/shader": {"internal/abi", "internal/diag", "internal/entry", "internal/interp/spvfront", "internal/source", "internal/spv", "internal/value"},
	"internal/shader/build": {
		"internal/diag", "internal/entry", "internal/interp/spvfront", "internal/load", "internal/shader",
		"internal/source", "internal/spec", "internal/spv", "internal/tools", "internal/value",
	},
	"internal/kernelize":       {"internal/diag", "internal/mlir", "internal/spec", "internal/tools"},
	"internal/tools":           {"internal/diag"},
	"internal/verdict":         {"internal/diag"},
	"internal/verdict/compare": {"internal/interp/machine", "internal/value", "internal/verdict"},
	// Executors know no flags, and no compiler.
	"internal/exec": {
		"internal/abi", "internal/device", "internal/diag", "internal/interp", "internal/memlimit",
		"internal/entry", "internal/mlir", "internal/mlirvalue", "internal/shader", "internal/spv", "internal/value",
	},
}

// onlyImporters confines the packages that bring in C, parse flags, start programs or belong to tests.
var onlyImporters = map[string][]string{
	"C":                           {"vkhost", "internal/clhost", "cmd/vkrun/internal/view/window", "cmd/vkrun/internal/crash"},
	"github.com/vulkan-go/vulkan": {"vkhost"},
	"github.com/go-gl":            {"cmd/vkrun/internal/view/window"},
	"github.com/spf13":            {"cmd", "internal/spec"},
	"os/exec":                     {"internal/tools", "internal/testenv", "cmd/vkrun"},
	module + "internal/engine":    {"cmd", "runtime", "internal/testenv"},
	module + "internal/testenv":   {"internal/testenv"},
}

func within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(f string) bool { return name == f || strings.HasPrefix(name, f+"/") })
}

func allowed(folder, imported string) bool {
	for confined, importers := range onlyImporters {
		if within(imported, confined) && !within(folder, importers...) {
			return false
		}
	}
	ours, ok := strings.CutPrefix(imported, module)
	if !ok {
		return true
	}
	for rule := folder; rule != "."; rule = path.Dir(rule) {
		if others, ok := mayImport[rule]; ok {
			return within(ours, rule) || within(ours, others...) || others != nil && ours == "internal/lazy"
		}
	}
	return false
}

func TestRulesForbid(t *testing.T) {
	assert.False(t, allowed("internal/interp/machine", module+"internal/compile/core"))
	assert.False(t, allowed("internal/interp/machine", module+"internal/mlir"))
	assert.False(t, allowed("internal/interp/machine", module+"internal/interp/mlirfront"))
	assert.False(t, allowed("internal/engine", "github.com/vulkan-go/vulkan"))
	assert.False(t, allowed("internal/exec/bind", module+"internal/spec"))
	assert.False(t, allowed("internal/load", module+"internal/device"))
	assert.False(t, allowed("internal/foreign", "os/exec"))
	assert.False(t, allowed("vkhost", module+"internal/diag"))
	assert.False(t, allowed("compiler", "C"))
	assert.False(t, allowed("unlisted", module+"compiler"))
	assert.True(t, allowed("internal/mlir/outline", module+"internal/mlir"))
}

func TestImports(t *testing.T) {
	root := os.DirFS(testenv.Root())
	files := 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(root, name)
		require.NoError(t, err)
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		require.NoError(t, err)
		files++
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			require.NoError(t, err)
			assert.True(t, allowed(path.Dir(name), imported), "%s may not import %s", name, imported)
		}
		return nil
	})
	require.NoError(t, err)
	assert.Positive(t, files)
}
