package schedule_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/internal/testenv/testkernel"
)

// onSim also looks for races and accesses out of bounds in the binary.
const onSim = " -O2 --rounds 1 --device sim"

func scheduleOf(k *abi.Kernel) string {
	if k.Reshape == nil {
		return ""
	}
	return k.Reshape.Schedule
}

func schedules(r *engine.Report) (all []string) {
	for _, l := range r.Launches {
		all = append(all, scheduleOf(l.ABI))
	}
	return all
}

func benchmark(t *testing.T, name string) string {
	text, err := os.ReadFile(testenv.Root() + "/benchmarks/pipeline/" + name + ".mlir")
	require.NoError(t, err)
	return string(text)
}

func TestUpstreamsKernels(t *testing.T) {
	runner := testkernel.NewRunner(t)
	for _, c := range []struct{ name, flags, want string }{
		{"matmul", "-D N=37", "%arg0 and %arg1 through workgroup memory"},
		{"matmul_contract", "-D N=48 --index-bits 64", "%arg0 and %arg1 through workgroup memory"},
		{"conv", "-D SIZE=7 -D CHANNELS=12", "%arg0 and %arg1 through workgroup memory"},
		{"transpose", "-D N=75", "tiles of 32x32, %arg0 through workgroup memory"},
		{"rowsum", "-D ROWS=7 -D COLS=1031", "split"},
		{"rowsum", "-D ROWS=7 -D COLS=1028 --without GroupNonUniformShuffle", "split"},
		{"rowsum", "-D ROWS=7 -D COLS=1028 --subgroup-size 4", "split"},
	} {
		assert.Contains(t, schedules(runner.Pass(t, benchmark(t, c.name), c.flags+onSim))[0], c.want, c.name)
		report := runner.Pass(t, benchmark(t, c.name), c.flags+" -O2 --rounds 1")
		assert.Equal(t, !report.Device.Target.Software, strings.Contains(schedules(report)[0], c.want), c.name)
	}
}

// The reference allows a sum without reassoc no error at all.
func TestASumKeepsItsOrder(t *testing.T) {
	source := strings.Replace(benchmark(t, "rowsum"), "fastmath<reassoc>", "", 1)
	schedule := schedules(testkernel.NewRunner(t).Pass(t, source, "-D ROWS=7 -D COLS=1031"+onSim))[0]
	assert.Contains(t, schedule, "%arg0 through workgroup memory")
	assert.NotContains(t, schedule, "split")
}

// rows returns a kernel in which workgroup %i runs a body for each %k below 40.
func rows(signature, body string) string {
	return testkernel.Source(signature, `
		%c0 = arith.constant 0 : index
		%c1 = arith.constant 1 : index
		%c40 = arith.constant 40 : index
		%i = gpu.block_id x
		scf.for %k = %c0 to %c40 step %c1 {`+body+"\n}")
}

func TestWhatIsLegal(t *testing.T) {
	const load = "\n%v = memref.load %x[%i, %k] : memref<50x41xi32>\n"
	sum := func(term string) string {
		return load + "%old = memref.load %y[%i, %c0] : memref<50x41xi32>\n" + term + `
			%new = arith.addi %old, %term : i32
			memref.store %new, %y[%i, %c0] : memref<50x41xi32>`
	}
	runner := testkernel.NewRunner(t)
	for name, c := range map[string]struct {
		body      string
		scheduled bool
	}{
		"a loop over elements": {load + "memref.store %v, %y[%i, %k] : memref<50x41xi32>", true},
		"each iteration reads the one before": {load + `
			%old = memref.load %y[%i, %k] : memref<50x41xi32>
			%new = arith.addi %old, %v : i32
			%next = arith.addi %k, %c1 : index
			memref.store %new, %y[%i, %next] : memref<50x41xi32>`, false},
		"iterations overwrite each other": {load + `
			%next = arith.addi %k, %c1 : index
			%w = arith.muli %v, %v : i32
			memref.store %v, %y[%i, %k] : memref<50x41xi32>
			memref.store %w, %y[%i, %next] : memref<50x41xi32>`, false},
		"the last iteration wins": {load + "memref.store %v, %y[%i, %c0] : memref<50x41xi32>", true},
		"a store that may not happen": {load + `
			%odd = arith.trunci %v : i32 to i1
			scf.if %odd { memref.store %v, %y[%i, %k] : memref<50x41xi32> }`, false},
		"a division of the input": {sum("%n = arith.index_cast %c40 : index to i32\n%term = arith.divui %n, %v : i32"), true},
		"a division by the sum":   {sum("%term = arith.divui %v, %old : i32"), false},
	} {
		report := runner.Pass(t, rows("(%x: memref<50x41xi32>, %y: memref<50x41xi32>)", c.body), "--grid 50 --block 1 --arg x=1..100 --arg y=1..100"+onSim)
		assert.Equal(t, c.scheduled, schedules(report)[0] != "", name)
	}
}

// An invocation past the edge has 0 for %old, and so poison for %q.
func TestNoBranchOnWhatSpareInvocationsCompute(t *testing.T) {
	const (
		converts = "%f = arith.sitofp %old : i32 to f32\n%g = arith.divf %f, %f : f32\n%q = arith.fptosi %g : f32 to i32\n"
		shifts   = "%one = arith.constant 1 : i32\n%l = math.ctlz %old : i32\n%q = arith.shli %one, %l : i32\n"
		branches = `%odd = arith.trunci %q : i32 to i1
			%term = scf.if %odd -> i32 {
			  %d = arith.muli %v, %v : i32
			  scf.yield %d : i32
			} else {
			  scf.yield %v : i32
			}`
		expands = "%h = arith.sitofp %q : i32 to f32\n%w = arith.sitofp %v : i32 to f32\n%r = arith.remf %h, %w : f32\n%term = arith.fptosi %r : f32 to i32"
	)
	runner := testkernel.NewRunner(t)
	for _, term := range []string{converts + branches, converts + expands, shifts + branches, shifts + expands} {
		runner.Pass(t, rows("(%x: memref<257x40xi32>, %y: memref<257xi32>)", `
			%v = memref.load %x[%i, %k] : memref<257x40xi32>
			%old = memref.load %y[%i] : memref<257xi32>
			`+term+`
			%new = arith.addi %old, %term : i32
			memref.store %new, %y[%i] : memref<257xi32>`), "--grid 257 --block 1 --arg y=2..100"+onSim)
	}
}

func TestALoopThatNeverRunsBranchesOnNothing(t *testing.T) {
	testkernel.NewRunner(t).Pass(t, testkernel.Source("(%x: memref<f32>, %n: index)", `
		%v = memref.load %x[] : memref<f32>
		affine.for %k = 0 to %n {
		  %whole = arith.fptosi %v : f32 to i32
		  %cut = arith.sitofp %whole : i32 to f32
		  %sine = math.sin %cut : f32
		  memref.store %sine, %x[] : memref<f32>
		}`), "--grid 1 --block 1 --arg x=inf --arg n=0 --rounds 1 --device sim")
}

func TestAnIDInABranch(t *testing.T) {
	testkernel.NewRunner(t).Pass(t, testkernel.Source("(%x: memref<50xi32>, %y: memref<50x40xi32>, %c: i1)", `
		%v = scf.if %c -> i32 {
		  %n = gpu.block_id x
		  %w = memref.load %x[%n] : memref<50xi32>
		  scf.yield %w : i32
		} else {
		  %w = arith.constant 7 : i32
		  scf.yield %w : i32
		}
		%i = gpu.block_id x
		affine.for %k = 0 to 40 { memref.store %v, %y[%i, %k] : memref<50x40xi32> }`), "--grid 50 --block 1 --arg c=1"+onSim)
}

// host returns a program that launches a row sum, with dynamic sizes, in the ways given.
func host(launches string) string {
	return `module attributes {gpu.container_module} {
	  func.func @main(%a: memref<?x?xf32>, %b: memref<?x?xf32>) {
	    %c1 = arith.constant 1 : index
	    %c20 = arith.constant 20 : index
	    %c30 = arith.constant 30 : index
	    ` + launches + `
	    return
	  }
	  gpu.module @m { gpu.func @k(%x: memref<?x?xf32>, %y: memref<?x?xf32>, %n: index) kernel {
	    %c0 = arith.constant 0 : index
	    %c1 = arith.constant 1 : index
	    %i = gpu.block_id x
	    scf.for %k = %c0 to %n step %c1 {
	      %v = memref.load %x[%i, %k] : memref<?x?xf32>
	      %old = memref.load %y[%i, %c1] : memref<?x?xf32>
	      %new = arith.addf %old, %v : f32
	      memref.store %new, %y[%i, %c1] : memref<?x?xf32>
	    }
	    gpu.return
	  } } }`
}

func launch(x, y, n string) string {
	return fmt.Sprintf("gpu.launch_func @m::@k blocks in (%%c20, %%c1, %%c1) threads in (%%c1, %%c1, %%c1) args(%s : memref<?x?xf32>, %s : memref<?x?xf32>, %s : index)\n", x, y, n)
}

const hostArgs = "--arg a=20x33:random --arg b=20x33:random" + onSim

func TestArgumentsThatAlias(t *testing.T) {
	got := schedules(testkernel.NewRunner(t).Pass(t, host(launch("%a", "%b", "%c30")+launch("%a", "%a", "%c30")), hostArgs))
	require.Len(t, got, 2)
	assert.NotEmpty(t, got[0])
	assert.Empty(t, got[1])
}

func TestEachSizeHasItsBinaryUntilThereAreTooMany(t *testing.T) {
	report := testkernel.NewRunner(t).Pass(t, host("scf.for %n = %c20 to %c30 step %c1 {\n"+launch("%a", "%b", "%n")+"}"), hostArgs)
	require.Len(t, report.Launches, 10)
	for i, l := range report.Launches {
		assert.Equal(t, i < 4, scheduleOf(l.ABI) != "", "launch %d", i)
		assert.NotNil(t, l.ABI.Reshape, "launch %d", i)
	}
}

const fill = `gpu.module @m { gpu.func @k(%y: memref<2x4096xi32>) kernel {
  %i = gpu.block_id x
  affine.for %k = 0 to 4096 {
    %v = arith.index_cast %k : index to i32
    memref.store %v, %y[%i, %k] : memref<2x4096xi32>
  }
  gpu.return } }`

func compiled(t *testing.T, source string, opts compile.Options) *abi.Kernel {
	module, err := mlir.Parse("kernel.mlir", source)
	require.NoError(t, err)
	opts.Level, opts.Block, opts.Verify = compile.O2, [3]int{1, 1, 1}, true
	result, err := compile.Kernel(t.Context(), module.Kernels()[0], opts)
	require.NoError(t, err)
	testenv.ValidateSPIRV(t, spv.Bytes(result.Words), "vulkan1.3")
	return &result.ABI.Kernels[0]
}

func TestMoreWorkgroupsThanInvocations(t *testing.T) {
	own := testkernel.NewRunner(t).Pass(t, fill, "--grid 2 --block 1"+onSim).Launches[0].ABI
	assert.Greater(t, own.Reshape.Workgroups, int64(2))
	// Another host knows only the formula.
	other := compiled(t, fill, compile.Options{Grid: [3]int64{2, 1, 1}})
	assert.True(t, other.Reshape == nil || other.Reshape.Workgroups == 0)
}

func TestSchedulesKeepToTheLimits(t *testing.T) {
	small, err := target.Named("vulkan1.1")
	require.NoError(t, err)
	small = small.Clone()
	small.Limits.Invocations, small.Limits.SharedBytes = 96, 5000
	for name, grid := range map[string][3]int64{"matmul": {4096, 4096, 1}, "transpose": {8192, 8192, 1}, "rowsum": {16384, 1, 1}} {
		source := strings.NewReplacer("${N}", fmt.Sprint(grid[0]), "${ROWS}", "16384", "${COLS}", "4096").Replace(benchmark(t, name))
		k := compiled(t, source, compile.Options{Target: small, Grid: grid})
		assert.NotEmpty(t, scheduleOf(k), name)
		assert.LessOrEqual(t, k.Block[0], 96, name)
		assert.LessOrEqual(t, k.SharedBytes, 5000, name)
	}
}
