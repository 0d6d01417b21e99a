package spvfront_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/internal/testenv/testkernel"
	"github.com/vkrun/vkrun/internal/tools"
	"github.com/vkrun/vkrun/internal/verdict"
)

func TestMain(m *testing.M) {
	testenv.UsePoCL()
	os.Exit(m.Run())
}

func shaders(t testing.TB, folder string) (sources []load.Source) {
	paths, err := filepath.Glob(filepath.Join(testenv.Root(), "testdata", "shaders", folder, "*.[ch]*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		src, err := load.File(path)
		require.NoError(t, err)
		sources = append(sources, src)
	}
	return sources
}

func run(t testing.TB, session *engine.Session, src load.Source, flags string) *engine.Report {
	t.Helper()
	r := session.Run(t.Context(), engine.Request{Source: src, Spec: testkernel.Spec(t, flags)})
	if r.Err != nil && (errors.Is(r.Err, tools.ErrMissing) || r.Err.Kind == diag.Device && r.Device.API == "") {
		testenv.Missing(t, r.Err.Message)
	}
	return r
}

func problems(r *engine.Report) string {
	text := fmt.Sprintln(r.Err, r.Undecided)
	for _, d := range r.Findings {
		text += d.Render()
	}
	for _, l := range r.Launches {
		for _, b := range l.Buffers {
			text += fmt.Sprintln(b.Name, b.Differences)
		}
	}
	return text
}

// The expected values are a driver's, or the file's own.
func TestShadersAgreeWithADevice(t *testing.T) {
	session := engine.NewSession()
	defer func() { _ = session.Close() }()
	for _, src := range shaders(t, "semantics") {
		t.Run(filepath.Base(src.Name), func(t *testing.T) {
			r := run(t, session, src, "")
			if r.Unsupported() {
				t.Skip(r.Err)
			}
			require.Equal(t, verdict.Pass, r.Status, problems(r))
			if r.Total.Compared+int64(len(r.Expectations)) == 0 {
				testenv.Missing(t, "an OpenCL device")
			}
			assert.Greater(t, r.Judged(), 0.99)
		})
	}
}

var plantedFault = regexp.MustCompile(`(\d+): ([a-z-]+)`)

func TestPlantedFaultsAreNamedAndSoundTwinsPass(t *testing.T) {
	session, kinds := engine.NewSession(), map[string]bool{}
	for _, src := range shaders(t, "faults") {
		t.Run(filepath.Base(src.Name), func(t *testing.T) {
			sound := run(t, session, src, "--device cpu")
			require.Equal(t, verdict.Pass, sound.Status, problems(sound))
			for i, line := range strings.Split(src.Text, "\n") {
				_, comment, _ := strings.Cut(line, "; // ")
				for _, m := range plantedFault.FindAllStringSubmatch(comment, -1) {
					r, found := run(t, session, src, "--device cpu -D BUG="+m[1]), []string{}
					for _, d := range r.Findings {
						found = append(found, fmt.Sprint(d.Kind, " at line ", d.Pos.Line()))
					}
					assert.Contains(t, found, fmt.Sprint(m[2], " at line ", i+1), "BUG=%s: %s", m[1], problems(r))
					assert.Equal(t, verdict.BlameKernel, r.Blame())
					kinds[m[2]+filepath.Ext(src.Name)] = true
				}
			}
		})
	}
	if !t.Failed() && kinds["assertion.hip"] && kinds["data-race.comp"] {
		assert.Len(t, kinds, 12, "every kind in HIP, all but assertions in GLSL, and races in OpenCL C")
	}
}

func TestWarnings(t *testing.T) {
	const head = "#version 450\nlayout(local_size_x = 8) in;\nlayout(binding = 0) buffer X { float x[8]; };\nvoid main() { uint i = gl_LocalInvocationIndex;\n"
	for _, c := range []struct {
		body, flags string
		status      verdict.Status
		kind        diag.Kind
	}{
		{"x[0] = 1;", "", verdict.Pass, diag.DataRace},
		{"x[i] = sqrt(x[i]);", "", verdict.Pass, diag.UndefinedBehavior},
		{"if (log(x[i]) > 1) x[i] = 0;", "", verdict.Pass, diag.UndefinedBehavior},
		{"x[i] = sqrt(x[i]);", "--arg x=-1", verdict.Fault, diag.UndefinedBehavior},
	} {
		r := run(t, engine.NewSession(), load.Source{Name: "shader.comp", Language: load.GLSL, Text: head + c.body + "}"}, "--grid 1 --device cpu "+c.flags)
		require.Equal(t, c.status, r.Status, "%s: %s", c.body, problems(r))
		d := slices.Concat(r.Findings, r.Warnings)
		require.NotEmpty(t, d, c.body)
		assert.Equal(t, c.kind, d[0].Kind, c.body)
		assert.Equal(t, 5, d[0].Pos.Line(), c.body)
	}
}

// OpenCL leaves it to the device whether factors past 24 bits are cut.
func TestMul24OfWideFactorsIsNotJudged(t *testing.T) {
	src := load.Source{Name: "kernel.cl", Language: load.OpenCLC, Text: "kernel void k(global int *y) { y[0] = mul24(y[0], 3), y[1] = mul24(y[1], 3); }"}
	r := run(t, engine.NewSession(), src, "--grid 1 --block 1 --device cpu --arg y=2:[-8388608,16777217]")
	require.Equal(t, verdict.Pass, r.Status, problems(r))
	assert.InDelta(t, 0.5, r.Judged(), 0)
}

// NVIDIA's driver computes (A·B)·v as A·(B·v), in which 1e20·1e25 overflows.
func TestProductsOfMatricesMayBeRegrouped(t *testing.T) {
	const shader = `#version 450
		layout(local_size_x = 1) in;
		layout(binding = 0) buffer X { float a, b, v; };
		layout(binding = 1) buffer Y { float y; };
		void main() { %s vec2 r = (mat2(a) * mat2(b)) * vec2(v); y = r.x; }`
	for qualifier, judged := range map[string]float64{"": 0, "precise": 1} {
		src := load.Source{Name: "shader.comp", Language: load.GLSL, Text: fmt.Sprintf(shader, qualifier)}
		r := run(t, engine.NewSession(), src, "--grid 1 --device cpu --arg 0=1e-30,1e20,1e25 --arg y=0")
		require.Equal(t, verdict.Pass, r.Status, problems(r))
		assert.InDelta(t, judged, r.Judged(), 0, qualifier)
	}
}
