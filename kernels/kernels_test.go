package kernels_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/internal/testenv/testkernel"
	"github.com/vkrun/vkrun/internal/value/npy"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/kernels"
)

func source(t *testing.T, name string) load.Source {
	t.Helper()
	text, err := fs.ReadFile(kernels.FS, name+".mlir")
	require.NoError(t, err)
	return load.Source{Name: name, Text: string(text)}
}

// trial is one run of a kernel on inputs that the test makes.
type trial struct {
	*testing.T
	random *rand.Rand
	folder string
	flags  []string
}

func newTrial(t *testing.T) *trial {
	return &trial{T: t, random: rand.New(rand.NewPCG(1, 2)), folder: t.TempDir()}
}

func (t *trial) define(name string, value int) int {
	t.flags = append(t.flags, "-D", fmt.Sprint(name, "=", value))
	return value
}

// bf16 is the dtype that holds that type's bits.
const bf16 = "<u2"

// input passes normally distributed floats, or for the dtype "<i4" any words, and returns them.
func (t *trial) input(name, dtype string, shape ...int) []float64 {
	array, n := &npy.Array{DType: dtype}, 1
	for _, size := range shape {
		array.Shape, n = append(array.Shape, int64(size)), n*size
	}
	for range n {
		switch v := float32(1.5 * t.random.NormFloat64()); dtype {
		case "<i4":
			array.Data = binary.LittleEndian.AppendUint32(array.Data, t.random.Uint32())
		case bf16:
			array.Data = binary.LittleEndian.AppendUint16(array.Data, uint16(math.Float32bits(v)>>16))
		case "<f2":
			array.Data = binary.LittleEndian.AppendUint16(array.Data, float16.Fromfloat32(v).Bits())
		default:
			array.Data = binary.LittleEndian.AppendUint32(array.Data, math.Float32bits(v))
		}
	}
	var file bytes.Buffer
	require.NoError(t, npy.Encode(&file, array))
	path := filepath.Join(t.folder, name+".npy")
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
	t.flags = append(t.flags, "--arg", name+"=@"+path)
	return valuesOf(array)
}

// output runs a kernel with all checks, and returns one of its arguments.
func (t *trial) output(session *engine.Session, kernel load.Source, name string) []float64 {
	saved := filepath.Join(t.folder, "saved.npy")
	given, err := spec.Parse(slices.Concat(t.flags, []string{"--check", "full", "--verify-passes", "--save", name + "=" + saved})...)
	require.NoError(t, err)
	report := session.Run(t.Context(), engine.Request{Source: kernel, Spec: given, Small: true})
	require.Equal(t, verdict.Pass, report.Status, "%v %v", report.Err, report.Findings)
	return readValues(t.T, saved)
}

func readValues(t *testing.T, path string) []float64 {
	t.Helper()
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	array, err := npy.Decode(t.Context(), file)
	require.NoError(t, err)
	return valuesOf(array)
}

// valuesOf reads integers as unsigned.
func valuesOf(array *npy.Array) []float64 {
	if array.DType == "<f2" || array.DType == bf16 {
		return each(len(array.Data)/2, func(i int) float64 {
			bits := binary.LittleEndian.Uint16(array.Data[2*i:])
			if array.DType == bf16 {
				return float64(math.Float32frombits(uint32(bits) << 16))
			}
			return float64(float16.Frombits(bits).Float32())
		})
	}
	return each(len(array.Data)/4, func(i int) float64 {
		word := binary.LittleEndian.Uint32(array.Data[4*i:])
		if array.DType == "<i4" {
			return float64(word)
		}
		return float64(math.Float32frombits(word))
	})
}

// Tolerances, as shares of the largest expected value.
const (
	exact  = 0
	single = 1e-5
	half   = 1e-3
	bfloat = 4e-3
)

// cases gives each kernel's output, and a function that sets up a trial at an awkward
// size that grows with n and returns what the output should be.
var cases = map[string]struct {
	output    string
	tolerance float64
	want      func(t *trial, n int) []float64
}{
	"copy": {"y", exact, func(t *trial, n int) []float64 { return t.input("x", "<f4", t.define("N", 1+n*2050)) }},
	"add": {"c", exact, func(t *trial, n int) []float64 {
		size := t.define("N", 2+n*2049)
		a, b := t.input("a", "<f4", size), t.input("b", "<f4", size)
		return each(size, func(i int) float64 { return float64(float32(a[i] + b[i])) })
	}},
	"saxpy": {"y", single, func(t *trial, n int) []float64 {
		size := t.define("N", 3+n*2050)
		x, y := t.input("x", "<f4", size), t.input("y", "<f4", size)
		return each(size, func(i int) float64 { return 2.5*x[i] + y[i] })
	}},
	"sum": {"total", single, func(t *trial, n int) []float64 {
		return []float64{total(t.input("x", "<f4", t.define("N", 1+n*50002)))}
	}},
	"scan": {"y", single, func(t *trial, n int) []float64 {
		return prefixSums(t.input("x", "<f4", t.define("N", 1+n*50002)))
	}},
	"softmax": {"y", single, func(t *trial, n int) []float64 {
		cols := t.define("COLS", 1+n*1530)
		return byRow(t.input("x", "<f4", t.define("ROWS", 3), cols), cols, softmax)
	}},
	"layernorm": {"y", single, func(t *trial, n int) []float64 {
		cols := t.define("COLS", 2+n*1529)
		weight, bias := t.input("weight", "<f4", cols), t.input("bias", "<f4", cols)
		return byRow(t.input("x", "<f4", t.define("ROWS", 3), cols), cols, func(row []float64) []float64 {
			return layernorm(row, weight, bias)
		})
	}},
	"rmsnorm": {"y", bfloat, func(t *trial, n int) []float64 {
		cols := t.define("COLS", 2+n*2529)
		weight := t.input("weight", bf16, cols)
		return byRow(t.input("x", bf16, t.define("ROWS", 3), cols), cols, func(row []float64) []float64 { return rmsnorm(row, weight) })
	}},
	"transpose": {"y", exact, func(t *trial, n int) []float64 {
		rows, cols := t.define("ROWS", 1+n*130), t.define("COLS", 3+n*64)
		return transpose(t.input("x", "<f4", rows, cols), rows, cols)
	}},
	"histogram": {"counts", exact, func(t *trial, n int) []float64 {
		return histogram(t.input("x", "<f4", t.define("N", 1+n*70002)), 256, -4, 4)
	}},
	"gemv": {"y", half, func(t *trial, n int) []float64 {
		rows, cols := t.define("ROWS", 1+n*6), t.define("COLS", 5+n*4094)
		return matmul(t.input("a", "<f2", rows, cols), t.input("x", "<f2", cols), rows, 1, cols)
	}},
	"gemv4": {"y", half, func(t *trial, n int) []float64 {
		rows, group := t.define("ROWS", 1+n*10), t.define("GROUP", 32+n*96)
		cols := t.define("COLS", group*(1+n*66))
		a := dequantize(t.input("packed", "<i4", rows, cols/8), t.input("scales", "<f2", rows, cols/group), group)
		return matmul(a, t.input("x", "<f2", cols), rows, 1, cols)
	}},
	"conv5x5": {"y", single, func(t *trial, n int) []float64 {
		rows, cols := t.define("ROWS", 1+n*36), t.define("COLS", 4+n*136)
		return conv5x5(t.input("x", "<f4", rows, cols), t.input("taps", "<f4", 5, 5), rows, cols)
	}},
	"sgemm": {"c", single, func(t *trial, n int) []float64 { return product(t, "<f4", 128+n*128, 128+n*256, 32+n*64) }},
	"hgemm": {"c", single, func(t *trial, n int) []float64 { return product(t, "<f2", 64+n*64, 64+n*128, 64+n*128) }},
	"attention": {"o", half, func(t *trial, n int) []float64 {
		heads, seq := t.define("HEADS", 1+n), t.define("SEQ", 32+n*64)
		q, k, v := t.input("q", "<f2", heads, seq, 64), t.input("k", "<f2", heads, seq, 64), t.input("v", "<f2", heads, seq, 64)
		return attention(q, k, v, seq, 64)
	}},
}

func product(t *trial, dtype string, m, n, k int) []float64 {
	return matmul(t.input("a", dtype, t.define("M", m), t.define("K", k)), t.input("b", dtype, k, t.define("N", n)), m, n, k)
}

func names(t *testing.T) []string {
	t.Helper()
	files, err := fs.Glob(kernels.FS, "*.mlir")
	require.NoError(t, err)
	for i, file := range files {
		files[i] = strings.TrimSuffix(file, ".mlir")
	}
	return files
}

func TestKernelsAgreeWithTheirFormulasAndTheReference(t *testing.T) {
	session := engine.NewSession()
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	for _, name := range names(t) {
		require.Contains(t, cases, name)
		for n := range 2 {
			t.Run(fmt.Sprint(name, "/", n), func(t *testing.T) {
				c, run := cases[name], newTrial(t)
				want := c.want(run, n)
				largest := max(slices.Max(want), -slices.Min(want))
				assert.InDeltaSlice(t, want, run.output(session, source(t, name), c.output), c.tolerance*largest)
			})
		}
	}
}

// With the tiles in reverse, the first workgroup to run finds no node, and could wait for ever for later ones.
func TestScanGivesTheSameBitsWhenNoEarlierTileHasRun(t *testing.T) {
	const own = "%tile = gpu.block_id x"
	forwards, backwards := source(t, "scan"), source(t, "scan")
	require.Contains(t, forwards.Text, own)
	backwards.Text = strings.Replace(forwards.Text, own, "%group = gpu.block_id x\n%tile = affine.apply affine_map<(g) -> (${TILES - 1} - g)>(%group)", 1)
	session := engine.NewSession()
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	for name, c := range map[string]struct{ block, steps, tiles int }{"three levels": {32, 1, 1060}, "three subgroups": {96, 2, 35}} {
		t.Run(name, func(t *testing.T) {
			run := newTrial(t)
			run.define("PATIENCE", 2)
			size := c.tiles*run.define("BLOCK", c.block)*run.define("STEPS", c.steps)*4 + 3
			want := prefixSums(run.input("x", "<f4", run.define("N", size)))
			got := run.output(session, backwards, "y")
			assert.InDeltaSlice(t, want, got, single*max(slices.Max(want), -slices.Min(want)))
			assert.True(t, slices.Equal(got, run.output(session, forwards, "y")))
		})
	}
}

func TestKernelsRefuseSizesThatTheyCannotTake(t *testing.T) {
	for name, size := range map[string]string{"gemv4": "COLS=100", "conv5x5": "COLS=30", "sgemm": "K=4", "hgemm": "N=100", "attention": "SEQ=100"} {
		report := engine.NewSession().Run(t.Context(), engine.Request{Source: source(t, name), Spec: testkernel.Spec(t, "--device cpu -D "+size)})
		require.Equal(t, 2, report.ExitCode(), name)
		assert.Contains(t, report.Err.Render(), "== 0", name)
	}
}

func compiled(t *testing.T, name, flags string, sharedBytes int) (*compile.Result, error) {
	t.Helper()
	program, err := load.Resolve(source(t, name), testkernel.Spec(t, flags), false)
	require.NoError(t, err)
	module, err := program.Parse(t.Context())
	require.NoError(t, err)
	device, err := target.Named("vulkan1.3")
	require.NoError(t, err)
	device = device.Clone()
	device.Limits.SharedBytes = sharedBytes
	all := module.Kernels()
	return compile.Kernel(t.Context(), all[len(all)-1], compile.Options{Target: device, Block: [3]int{256, 1, 1}, SubgroupSize: 32})
}

// A driver takes many seconds to compile the look-back unrolled.
func TestScanOfOneTileIsNoLongerThanOfTwo(t *testing.T) {
	one, err := compiled(t, "scan", "-D N=8191", 0)
	require.NoError(t, err)
	two, err := compiled(t, "scan", "-D N=16383", 0)
	require.NoError(t, err)
	assert.Less(t, len(one.Words), len(two.Words)*11/10)
}

// Apple's and Adreno's devices have that much.
func TestHgemmSaysHowToFitIn32KiB(t *testing.T) {
	const wayOut = "-D BN=64"
	_, err := compiled(t, "hgemm", "", 32<<10)
	require.Error(t, err)
	assert.Contains(t, diag.From(err, diag.Device).Render(), wayOut)
	_, err = compiled(t, "hgemm", wayOut, 32<<10)
	assert.NoError(t, err)
}

func TestUpstreamAcceptsTheKernels(t *testing.T) {
	tool := testenv.Tool(t, "mlir-opt")
	for _, name := range names(t) {
		program, err := load.Resolve(source(t, name), spec.Spec{}, false)
		require.NoError(t, err)
		command := exec.CommandContext(t.Context(), tool)
		command.Stdin = strings.NewReader(program.Text)
		output, err := command.CombinedOutput()
		assert.NoError(t, err, "%s: %.500s", name, output)
	}
}
