package rules

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the record of the public API")

// TestPublicAPI fails on any change to what the public packages export. A line
// that goes from a record breaks programs; one that is added is kept for good.
func TestPublicAPI(t *testing.T) {
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		file, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, fmt.Errorf("go list -export %s: %w", path, err)
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
	for _, name := range []string{"compiler", "diagnostic", "kernels", "runtime", "vkhost"} {
		t.Run(name, func(t *testing.T) {
			p, err := imports.Import(module + name)
			require.NoError(t, err)
			got, record := strings.Join(exports(p), "\n")+"\n", filepath.Join("testdata", name+".txt")
			assert.NotContains(t, got, module+"internal", "an internal type is exported")
			assert.NotContains(t, got, "vulkan-go", "a type of vulkan-go is exported")
			if *update {
				require.NoError(t, os.WriteFile(record, []byte(got), 0o644))
			}
			want, err := os.ReadFile(record)
			require.NoError(t, err)
			assert.Equal(t, string(want), got, "if the change is meant, run go test ./internal/rules -update")
		})
	}
}

// exports returns a line for each exported name, field and method.
func exports(p *types.Package) (lines []string) {
	qualify := types.RelativeTo(p)
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, name := range p.Scope().Names() {
		object := p.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		if constant, ok := object.(*types.Const); ok {
			add("%s = %s", types.ObjectString(object, qualify), constant.Val())
			continue
		}
		named, ok := object.Type().(*types.Named)
		if _, isType := object.(*types.TypeName); !isType || !ok {
			add("%s", types.ObjectString(object, qualify))
			continue
		}
		members := slices.Collect(named.Methods())
		switch underlying := named.Underlying().(type) {
		case *types.Struct:
			add("type %s struct", name)
			for field := range underlying.Fields() {
				if field.Exported() {
					add("type %s struct, %s %s", name, field.Name(), types.TypeString(field.Type(), qualify))
				}
			}
		case *types.Interface:
			add("type %s interface", name)
			members = slices.Collect(underlying.Methods())
		default:
			add("type %s %s", name, types.TypeString(underlying, qualify))
		}
		for _, method := range members {
			if method.Exported() {
				add("%s", types.ObjectString(method, qualify))
			}
		}
	}
	slices.Sort(lines)
	return lines
}
