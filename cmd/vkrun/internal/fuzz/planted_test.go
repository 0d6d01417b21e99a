package fuzz

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/reduce"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/testenv"
)

// A test plants 21 bugs in vkrun's own passes, from a wrong rounding in floordivsi to a load shared past a store. The
// fuzzer must find each within a minute, and the reducer must take three of them from over 300 ops to under 15. The
// bugs enter through go build -overlay, and so are never in the product. CI runs it; make test only checks that their
// sites still exist. To run it: go test ./cmd/vkrun/internal/fuzz -run Planted -planted -v -timeout 30m

var hunt = flag.Bool("planted", false, "build vkrun with bugs in its passes, and have it find and reduce them; takes minutes")

// A bug replaces the expression between « and » in a package under internal/compile.
type bug struct{ name, pkg, site, wrong string }

var bugs = []bug{
	{"floordiv-rounds-up", "lower", "l.roundedQuotient(x, y, «-1»)", "int64(1)"},
	{"ceildiv-of-zero", "lower", "l.BinaryInt(core.Eq, x, «0»), l.Zero(x.Type), above", "int64(1)"},
	{"unsigned-loop-is-signed", "lower/control", "r.Less = «core.ULt»", "core.SLt"},
	{"subview-forgets-offset", "lower/memory", "l.Binary(core.Add, «source.offset», l.Dot(offsets, source.strides))", "l.IndexConst(0)"},
	{"negative-mask-bound", "lower", "l.Binary(«core.SLt», l.IndexConst(int64(i)), bound)", "core.ULt"},
	{"masked-product-neutral", "core", "case Mul:\n\t\treturn b.Int(t, «1»)", "int64(2)"},
	{"signed-op-made-unsigned", "opt", "s.facts.NonNegative(x) && «s.facts.NonNegative(y)»", "true"},
	{"offset-keeps-its-sign", "opt", "s.binary(core.Sub, xBase, yBase), «xOffset-yOffset»)", "xOffset+yOffset"},
	{"or-becomes-add", "opt", "if «n>>s.facts.Zeros(x) == 0» {", "true"},
	{"sext-becomes-zext", "opt", "code == core.SExt && «s.facts.NonNegative(x)»", "x.Type.Bits == 16"},
	{"load-shared-past-store", "opt", "case «hasEffect(op)» || op.Code == core.WorkgroupReduce:", "false"},
	{"else-sees-then", "opt", "if «op.Code == core.If» {\n\t\t\tp.set(slots, before)", "false"},
	{"unroll-drops-last-iteration", "opt", "(end - min(start, end) + «step - 1») / step", "0"},
	{"range-of-or", "core", "fact{max: «1<<bits.Len64(x.max|y.max) - 1», zeros: common}", "min(x.max, y.max)"},
	{"i64-loses-carry", "legalize/numeric", "if «x.low.Is(0)» || y.low.Is(0) {", "!x.low.IsConst()"},
	{"i64-shift-fills-zero", "legalize/numeric", "if «code == core.AShr» {\n\t\tfill", "false"},
	{"narrow-int-not-masked", "legalize/numeric", "core.SMax:\n\t\treturn «keepLow(v, t)»", "v"},
	{"narrow-int-not-extended", "legalize/numeric", "if «len(args) == 2» && code != core.AShr {", "false"},
	{"packed-store-keeps-old-bits", "legalize/memory", "b.Binary(core.Or, b.Binary(core.And, old, «keep»), bits)", "old"},
	{"shuffle-leaves-subgroup", "legalize/collective", "b.BinaryInt(core.And, self, «int64(-l.size)»), operand)", "0"},
	{"ordered-compare-takes-nan", "spirv", "{«spv.OpFOrdLessThan», spv.OpFUnordLessThan}", "spv.OpFUnordLessThan"},
}

// focus narrows the search for a bug that needs one op, with one attribute, on one kind of type.
var focus = map[string][]string{"masked-product-neutral": {"--features", "vector", "--types", "i32"}}

const bugVariable = "VKRUN_PLANTED_BUG"

const plantSource = `package %s

import "os"

func plant[T any](name string, right, wrong T) T {
	if os.Getenv(%q) == name {
		return wrong
	}
	return right
}
`

// plantedSources returns the text of each file that holds a bug or its switch, by path.
func plantedSources(t *testing.T) map[string]string {
	sources := map[string]string{}
	for _, b := range bugs {
		dir := filepath.Join(testenv.Root(), "internal", "compile", b.pkg)
		sources[filepath.Join(dir, "plant.go")] = fmt.Sprintf(plantSource, filepath.Base(dir), bugVariable)
		before, rest, _ := strings.Cut(b.site, "«")
		right, after, _ := strings.Cut(rest, "»")
		paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
		require.NoError(t, err)
		found := 0
		for _, path := range paths {
			text, edited := sources[path]
			if !edited {
				data, err := os.ReadFile(path)
				require.NoError(t, err)
				text = string(data)
			}
			if n := strings.Count(text, before+right+after); n > 0 && !strings.HasSuffix(path, "_test.go") {
				found += n
				sources[path] = strings.Replace(text, before+right+after, fmt.Sprintf("%splant(%q, %s, %s)%s", before, b.name, right, b.wrong, after), 1)
			}
		}
		assert.Equal(t, 1, found, "the site of %s has changed: give the bug another in planted_test.go", b.name)
	}
	return sources
}

// buildPlanted builds vkrun through an overlay, so that no bug is ever in the tree.
func buildPlanted(t *testing.T) string {
	dir, replace := t.TempDir(), map[string]string{}
	for path, text := range plantedSources(t) {
		replace[path] = filepath.Join(dir, fmt.Sprint(len(replace), ".go"))
		require.NoError(t, os.WriteFile(replace[path], []byte(text), 0o644))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o644))
	binary := filepath.Join(dir, "vkrun")
	build := exec.Command("go", "build", "-overlay", filepath.Join(dir, "overlay.json"), "-o", binary, "./cmd/vkrun")
	build.Dir = testenv.Root()
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))
	return binary
}

func countOps(t *testing.T, path string) int {
	src, err := load.File(path)
	require.NoError(t, err)
	test, err := reduce.Load(src, spec.Spec{}, false)
	require.NoError(t, err)
	return test.NumOps()
}

func TestPlantedBugs(t *testing.T) {
	if !*hunt {
		require.NotEmpty(t, plantedSources(t)) // the sites are checked on every run
		return
	}
	binary := buildPlanted(t)
	vkrun := func(bug string, args ...string) (stdout []byte, status int) {
		cmd := exec.Command(binary, args...)
		cmd.Env = append(os.Environ(), bugVariable+"="+bug, "MESA_SHADER_CACHE_DISABLE=true") // no help from earlier runs
		stdout, _ = cmd.Output()                                                              // the status says how it went
		return stdout, cmd.ProcessState.ExitCode()
	}
	// find returns a kernel that fails with the bug and passes without.
	find := func(t *testing.T, bug string, flags ...string) string {
		out, _ := vkrun(bug, append([]string{"fuzz", "--json", "--time", "1m", "--max-findings", "1", "--reduce-time", "0", "--out", t.TempDir()}, flags...)...)
		var report Report
		require.NoError(t, json.Unmarshal(out, &report), string(out))
		require.NotEmpty(t, report.Findings, "not found in %d kernels", report.Kernels)
		t.Logf("found in %.1f s and %d kernels", report.Seconds, report.Kernels)
		_, status := vkrun("", report.Findings[0].File)
		require.Zero(t, status, "seed %d fails without the bug too", report.Findings[0].Seed)
		return report.Findings[0].File
	}
	for _, b := range bugs {
		t.Run(b.name, func(t *testing.T) { find(t, b.name, focus[b.name]...) })
	}
	for _, bug := range []string{"floordiv-rounds-up", "narrow-int-not-masked", "i64-loses-carry"} {
		t.Run("reduce/"+bug, func(t *testing.T) {
			large, small := find(t, bug, "--size", "40"), filepath.Join(t.TempDir(), "small.mlir")
			require.GreaterOrEqual(t, countOps(t, large), 300)
			_, status := vkrun(bug, "reduce", large, "-o", small)
			require.Zero(t, status)
			t.Logf("reduced from %d ops to %d", countOps(t, large), countOps(t, small))
			assert.Less(t, countOps(t, small), 15)
			_, status = vkrun(bug, small)
			assert.Equal(t, 1, status, "it still fails")
			text, err := os.ReadFile(small)
			require.NoError(t, err)
			out, status := vkrun("", small)
			assert.Zero(t, status, "and only because of the bug:\n%s%s", text, out)
		})
	}
}
