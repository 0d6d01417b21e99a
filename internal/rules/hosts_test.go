package rules

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
)

// differByHost lists the functions of the standard library whose last bits depend on the processor.
var differByHost = map[string][]string{
	"math": strings.Fields(`Acos Acosh Asin Asinh Atan Atan2 Atanh Cbrt Cos Cosh Erf Erfc Erfcinv Erfinv Exp Exp2 Expm1 Gamma Hypot
		J0 J1 Jn Lgamma Log Log10 Log1p Log2 Pow Sin Sincos Sinh Tan Tanh Y0 Y1 Yn`),
	"cmplx": strings.Fields("Abs Acos Acosh Asin Asinh Atan Atanh Cos Cosh Cot Exp Log Log10 Phase Polar Pow Rect Sin Sinh Sqrt Tan Tanh"),
	// These are methods of a generator of random numbers too.
	"": {"NormFloat64", "ExpFloat64"},
}

// mayDifferByHost has the folders that only draw, sum up timings or write tables ahead of the build.
// The stage .ci/hosts has the same list, for the products that Go fuses.
var mayDifferByHost = []string{
	"cmd/vkrun/internal/bench", "cmd/vkrun/internal/chart", "cmd/vkrun/internal/profile", "cmd/vkrun/internal/view",
	"internal/verdict", "internal/compile/legalize/numeric/gentables",
}

func TestResultsUseNoFunctionThatDiffersByHost(t *testing.T) {
	root, files := os.DirFS(testenv.Root()), token.NewFileSet()
	for _, top := range []string{"cmd", "compiler", "internal", "runtime"} {
		require.NoError(t, fs.WalkDir(root, top, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || slices.Contains(mayDifferByHost, path.Dir(name)) {
				return err
			}
			text, err := fs.ReadFile(root, name)
			require.NoError(t, err)
			file, err := parser.ParseFile(files, name, text, parser.SkipObjectResolution)
			require.NoError(t, err)
			for node := range ast.Preorder(file) {
				selector, ok := node.(*ast.SelectorExpr)
				if !ok {
					continue
				}
				banned := differByHost[""]
				if from, ok := selector.X.(*ast.Ident); ok {
					banned = slices.Concat(banned, differByHost[from.Name])
				}
				if slices.Contains(banned, selector.Sel.Name) {
					t.Errorf("%s: %s differs by host; use internal/strictmath", files.Position(node.Pos()), selector.Sel.Name)
				}
			}
			return nil
		}))
	}
}
