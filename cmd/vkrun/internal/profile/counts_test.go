package profile

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/internal/verdict"
)

// Every expected count in these tests is worked out from the kernel's text.

// setup is how a test profiles. Its zero value is the default.
type setup struct {
	model  Model
	budget time.Duration
	small  bool
}

func (s setup) try(t testing.TB, src load.Source, flags string) (*Report, *engine.Report) {
	given, err := spec.Parse(strings.Fields(flags)...)
	require.NoError(t, err)
	session := engine.NewSession()
	defer func() { require.NoError(t, session.Close()) }()
	if s.budget != 0 {
		session.SampleBudget = s.budget
	}
	if s.model == (Model{}) {
		s.model = DefaultModel
	}
	return Run(t.Context(), session, engine.Request{Source: src, Spec: given, Small: s.small}, s.model, given.Device, nil)
}

func (s setup) run(t testing.TB, src load.Source, flags string) *Report {
	r, run := s.try(t, src, flags)
	require.NotNil(t, r, report.Problems(run))
	return r
}

func text(source string) load.Source { return load.Source{Name: "test.mlir", Text: source} }

func file(t testing.TB, path string) load.Source {
	src, err := load.File(testenv.Root() + "/" + path)
	require.NoError(t, err)
	return src
}

// on returns the one access on a line.
func (r *Report) on(t *testing.T, line int) *Access {
	found := slices.DeleteFunc(slices.Clone(r.Accesses), func(a *Access) bool { return a.Line != line })
	require.Len(t, found, 1)
	return found[0]
}

func (r *Report) kinds() (kinds []string) {
	for _, a := range r.Advice {
		kinds = append(kinds, a.Kind)
	}
	return slices.Compact(kinds)
}

// loads is a kernel whose invocation i loads the vector at an index: from a buffer on line 8, and from workgroup memory on line 9.
func loads(words int, index string) load.Source {
	return text(strings.NewReplacer("VECTOR", fmt.Sprintf("vector<%dxi32>", words), "INDEX", fmt.Sprintf("(%s) * %d", index, words)).Replace(`gpu.module @m {
gpu.func @k(%x: memref<4096xi32>, %y: memref<1024xVECTOR>) workgroup(%s: memref<4096xi32, 3>) kernel {
  %id = gpu.thread_id x
  %n = gpu.block_dim x %end = arith.constant 4096 : index %one = arith.constant 1 : i32
  scf.for %j = %id to %end step %n { memref.store %one, %s[%j] : memref<4096xi32, 3> }
  gpu.barrier
  %at = affine.apply affine_map<(i) -> (INDEX)>(%id)
  %a = vector.load %x[%at] : memref<4096xi32>, VECTOR
  %b = vector.load %s[%at] : memref<4096xi32, 3>, VECTOR
  %sum = arith.addi %a, %b : VECTOR
  %g = gpu.global_id x
  memref.store %sum, %y[%g] : memref<1024xVECTOR>
  gpu.return } }`))
}

func TestSectorsAndPasses(t *testing.T) {
	for _, c := range []struct {
		words                               int
		index                               string
		sectors, filled, passes, unhindered int64
	}{
		{1, "i", 4, 4, 1, 1},
		{1, "31 - i", 4, 4, 1, 1},
		{1, "i + 1", 5, 4, 1, 1},
		{1, "i * 2", 8, 4, 2, 1},
		{1, "i * 3", 12, 4, 1, 1},
		{1, "i * 12", 32, 4, 4, 1}, // 12 and 32 have the factor 4
		{1, "i * 32", 32, 4, 32, 1},
		{1, "i * 33", 32, 4, 1, 1},
		{1, "i floordiv 32", 1, 1, 1, 1},                   // one word, broadcast
		{1, "(i mod 2) * 32", 2, 1, 2, 1},                  // two words of one bank, each broadcast
		{1, "(i floordiv 4) * 8", 8, 1, 2, 1},              // eight words in the banks 0, 8, 16 and 24
		{2, "i", 8, 8, 2, 2},                               // each half fills the banks
		{2, "i * 2", 16, 8, 4, 2},                          // each half has two words in every other pair of banks
		{2, "i floordiv 2", 4, 4, 1, 1},                    // pairs share, so the halves go together
		{2, "i mod 16", 4, 4, 2, 2},                        // the halves are alike, but go apart
		{4, "i", 16, 16, 4, 4},                             // each quarter fills the banks
		{4, "i * 8", 32, 16, 32, 4},                        // all in the banks 0 to 3
		{4, "i * 9", 32, 16, 4, 4},                         // padded by one vector
		{4, "i floordiv 32", 1, 1, 2, 2},                   // one vector, broadcast to each half
		{4, "(i mod 8) * 4 + i floordiv 8", 16, 16, 16, 4}, // even over the subgroup, but a quarter is in two groups of four banks
	} {
		t.Run(fmt.Sprint(c.words, " words at ", c.index), func(t *testing.T) {
			r := setup{}.run(t, loads(c.words, c.index), "--grid 3 --block 32")
			assert.Equal(t, Traffic{3, 3 * c.sectors, 3 * c.filled, 0}, r.on(t, 8).Traffic)
			assert.Equal(t, Traffic{3, 3 * c.passes, 3 * c.unhindered, 0}, r.on(t, 9).Traffic)
			assert.Equal(t, []any{"buffer", "%x", "load", 4 * c.words}, []any{r.on(t, 8).Space, r.on(t, 8).Memory, r.on(t, 8).Kind, r.on(t, 8).Width})
			assert.Equal(t, []any{"workgroup", "%s", 4 * c.words}, []any{r.on(t, 9).Space, r.on(t, 9).Memory, r.on(t, 9).Width})

			sectors, _ := overSectors(r.on(t, 8).worst, 32)
			passes, _ := overBanks(r.on(t, 9).worst, 32)
			assert.Equal(t, []int64{c.sectors, c.passes}, []int64{int64(len(sectors)), int64(len(passes))}, "the rows of the pictures")
		})
	}
}

func TestModel(t *testing.T) {
	src := loads(1, "i * 2") // 64 lanes span 512 bytes, and use 256
	r := setup{model: Model{SectorBytes: 128, Banks: 16}}.run(t, src, "--grid 1 --block 64")
	assert.Equal(t, Traffic{2, 4, 2, 0}, r.on(t, 8).Traffic)
	assert.Equal(t, Traffic{2, 8, 4, 0}, r.on(t, 9).Traffic, "four phases of 16 lanes, each 2-way")
	r = setup{}.run(t, src, "--grid 1 --block 64 --subgroup-size 64")
	assert.Equal(t, Traffic{1, 16, 8, 0}, r.on(t, 8).Traffic)
	assert.Equal(t, Traffic{1, 4, 2, 0}, r.on(t, 9).Traffic)
	r = setup{}.run(t, src, "--grid 1 --block 64 --subgroup-size 8")
	assert.Equal(t, Traffic{8, 16, 8, 0}, r.on(t, 8).Traffic)
	assert.Equal(t, Traffic{8, 8, 8, 0}, r.on(t, 9).Traffic)
}

const guarded = `gpu.module @m { gpu.func @k(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) kernel {
  %i = gpu.global_id x
  %inside = arith.cmpi ult, %i, %n : index
  scf.if %inside {
    %v = memref.load %x[%i] : memref<?xf32>
    %square = arith.mulf %v, %v : f32
    memref.store %square, %y[%i] : memref<?xf32>
  }
  gpu.return } }`

func guardedBy(n, block int) string {
	return fmt.Sprintf("--grid %d --block %d --arg x=%d:ones --arg y=%[3]d:zeros --arg n=%[3]d", (n+block-1)/block, block, n)
}

func TestKernelFigures(t *testing.T) {
	r := setup{}.run(t, text(guarded), guardedBy(100, 64)) // subgroups of 32, 32, 32 and 4 lanes
	assert.Equal(t, Traffic{4, 13, 13, 0}, r.on(t, 5).Traffic)
	require.Len(t, r.Branches, 1)
	assert.Equal(t, []int64{4, 4, 1}, []int64{int64(r.Branches[0].Line), r.Branches[0].Executed, r.Branches[0].Divergent})
	line := r.Lines[slices.IndexFunc(r.Lines, func(l *Line) bool { return l.Line == 6 })]
	assert.Equal(t, map[machine.InstructionClass]int64{"float": 4}, line.Instructions)
	assert.Equal(t, 100.0/128, line.Active)
	k := r.Kernels[0]
	assert.Equal(t, []int64{2 * 13 * 32, 800, 100}, []int64{k.Moved, k.Needed, k.Flops})
	assert.Equal(t, 0.125, k.Intensity)
	assert.Empty(t, r.Advice)

	k = setup{}.run(t, loads(1, "i"), "--grid 2 --block 96").Kernels[0]
	assert.Equal(t, []float64{4096 * 4, 1}, []float64{float64(k.WorkgroupBytes), k.Barriers})
}

func TestSubgroupsEndWithTheirWorkgroup(t *testing.T) {
	r := setup{}.run(t, text(guarded), guardedBy(200, 40)) // each has one of 32 lanes and one of 8
	assert.Equal(t, Traffic{10, 25, 25, 0}, r.on(t, 5).Traffic)
	assert.Equal(t, 40.0/64, r.Kernels[0].Active)

	r = setup{}.run(t, text(guarded), guardedBy(256, 1))
	assert.Equal(t, Traffic{256, 256, 256, 0}, r.on(t, 5).Traffic)
	assert.Equal(t, []string{"partial-subgroup"}, r.kinds())
}

func TestTheBinaryIsWhatCounts(t *testing.T) {
	src := text(`gpu.module @m { gpu.func @k(%x: memref<128xf32>, %y: memref<128xf32>) kernel {
  %i = gpu.thread_id x
  affine.for %j = 0 to 4 {
    %v = affine.load %x[%i * 4 + %j] : memref<128xf32>
    affine.store %v, %y[%i * 4 + %j] : memref<128xf32>
  }
  gpu.return } }`)
	r := setup{}.run(t, src, "--grid 1 --block 32 -O0")
	assert.Equal(t, Traffic{4, 64, 16, 0}, r.on(t, 4).Traffic)
	assert.Equal(t, []int64{3, 5, 0}, []int64{int64(r.Branches[0].Line), r.Branches[0].Executed, r.Branches[0].Divergent})
	r = setup{}.run(t, src, "--grid 1 --block 32 -O1")
	assert.Equal(t, Traffic{1, 16, 16, 0}, r.on(t, 4).Traffic)
	assert.Equal(t, 16, r.on(t, 4).Width)
}

func TestIdleLanesGoToTheirBranch(t *testing.T) {
	r := setup{}.run(t, text(`gpu.module @m { gpu.func @k(%y: memref<32xf32>, %v: f32, %half: index, %few: index) kernel {
  %i = gpu.thread_id x
  %outer = arith.cmpi ult, %i, %half : index
  scf.if %outer {
    %inner = arith.cmpi ult, %i, %few : index
    scf.if %inner {
      %a = arith.mulf %v, %v : f32
      memref.store %a, %y[%i] : memref<32xf32>
    }
  } else {
    memref.store %v, %y[%i] : memref<32xf32>
  }
  gpu.return } }`), "--grid 1 --block 32 --arg half=24 --arg few=4")
	require.Len(t, r.Branches, 2)
	// 8 lanes sit out a comparison, a branch, a product and a store, and 24 another store. 20 more sit out the inner two.
	assert.Equal(t, []float64{(8*4 + 24) / 32.0, 20 * 2 / 32.0}, []float64{r.Branches[0].idle, r.Branches[1].idle})
}

func TestABranchWithinRoundingIsOneRequest(t *testing.T) {
	// Lane 16 compares 16 * 0.1 with about 1.6, where the checker would try both sides.
	r := setup{}.run(t, text(`gpu.module @m { gpu.func @k(%x: memref<32xf32>, %y: memref<32xf32>, %d: f32, %limit: f32) kernel {
  %i = gpu.thread_id x
  %v = memref.load %x[%i] : memref<32xf32>
  %q = arith.divf %v, %d : f32
  %low = arith.cmpf ole, %q, %limit : f32
  scf.if %low {
    memref.store %v, %y[%i] : memref<32xf32>
  }
  gpu.return } }`), "--grid 1 --block 32 --arg x=iota --arg d=10 --arg limit=1.6")
	assert.Equal(t, Traffic{1, 3, 3, 0}, r.on(t, 7).Traffic)
}

func TestMatrices(t *testing.T) {
	src := text(`!a = !gpu.mma_matrix<16x16xf16, "COp">
gpu.module @m { gpu.func @k(%x: memref<16x16xf16>, %y: memref<16x16xf16>) workgroup(%s: memref<16x${ROW}xf16, 3>) kernel {
  %0 = arith.constant 0 : index
  %a = gpu.subgroup_mma_load_matrix %x[%0, %0] {leadDimension = 16 : index} : memref<16x16xf16> -> !a
  gpu.subgroup_mma_store_matrix %a, %s[%0, %0] {leadDimension = ${ROW} : index} : !a, memref<16x${ROW}xf16, 3>
  gpu.barrier
  %b = gpu.subgroup_mma_load_matrix %s[%0, %0] {leadDimension = ${ROW} : index} : memref<16x${ROW}xf16, 3> -> !a
  gpu.subgroup_mma_store_matrix %b, %y[%0, %0] {leadDimension = 16 : index} : !a, memref<16x16xf16>
  gpu.return } }`)
	r := setup{}.run(t, src, "--grid 1 --block 32 -D ROW=64")
	assert.Equal(t, Traffic{1, 16, 16, 0}, r.on(t, 4).Traffic)
	assert.Equal(t, Traffic{1, 32, 4, 0}, r.on(t, 7).Traffic, "rows of 128 bytes all start in one bank")
	assert.Equal(t, "%s: 8-way bank conflict; pad its rows by 16 bytes", r.Advice[0].headline())
	assert.Equal(t, Traffic{1, 4, 4, 0}, setup{}.run(t, src, "--grid 1 --block 32 -D ROW=72").on(t, 7).Traffic)
}

func TestASampleIsScaledUp(t *testing.T) {
	const n = 1000*256 + 8 // the last workgroup has 8 lanes at work, and is no model for the others
	sampling := setup{budget: time.Millisecond}
	r := sampling.run(t, text(guarded), guardedBy(n, 256))
	require.True(t, r.Kernels[0].Sampled)
	assert.Less(t, r.Kernels[0].Counted, int64(500))
	assert.Equal(t, Traffic{8001, 32001, 32001, 0}, r.on(t, 5).Traffic)
	assert.Equal(t, []int64{8008, 1, n}, []int64{r.Branches[0].Executed, r.Branches[0].Divergent, r.Kernels[0].Flops})
	assert.Contains(t, r.Text(), "sampled ")

	r = sampling.run(t, text(guarded), guardedBy(n, 256)+" --check full")
	assert.False(t, r.Kernels[0].Sampled)
	assert.NotContains(t, r.Text(), "sampled")
}

func TestAFaultAfterASampleIsNoVerdict(t *testing.T) {
	src := text(`module attributes {gpu.container_module} {
gpu.module @m { gpu.func @k(%y: memref<65536xi32>) kernel {
  %i = gpu.global_id x
  %one = arith.constant 1 : i32
  memref.store %one, %y[%i] : memref<65536xi32>
  gpu.return } }
func.func @main(%y: memref<65536xi32>) {
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  gpu.launch_func @m::@k blocks in (%c256, %c1, %c1) threads in (%c256, %c1, %c1) args(%y : memref<65536xi32>)
  affine.for %i = 0 to 65536 {
    %v = memref.load %y[%i] : memref<65536xi32>
    %set = arith.trunci %v : i32 to i1
    cf.assert %set, "not written"
  }
  return } }`)
	r, run := setup{budget: time.Microsecond}.try(t, src, "--arg y=zeros")
	assert.Nil(t, r)
	assert.Equal(t, verdict.Inconclusive, run.Status)
	assert.Contains(t, report.Undecided(run), "--check full")
	assert.Equal(t, verdict.Pass, setup{budget: time.Microsecond}.run(t, src, "--arg y=zeros --check full").Status)
}

func TestCountsDoNotDependOnTheCores(t *testing.T) {
	// The lanes take tickets, and go by them and by random data to scattered places.
	src := text(`gpu.module @m { gpu.func @k(%x: memref<65536xi32>, %next: memref<i32>, %y: memref<65536xi32>) kernel {
  %i = gpu.global_id x
  %v = memref.load %x[%i] : memref<65536xi32>
  %odd = arith.trunci %v : i32 to i1
  scf.if %odd {
    %one = arith.constant 1 : i32
    ${TICKET}
    %at = arith.index_cast %ticket : i32 to index
    %w = memref.load %x[%at] : memref<65536xi32>
    memref.store %w, %y[%i] : memref<65536xi32>
  }
  gpu.return } }`)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, ticket := range []string{"%ticket = memref.atomic_rmw addi %one, %next[] : (i32, memref<i32>) -> i32", "%ticket = arith.subi %v, %one : i32"} {
		for _, budget := range []time.Duration{2 * time.Millisecond, time.Minute} {
			var results []string
			for _, cores := range []int{1, 2, 7} {
				runtime.GOMAXPROCS(cores)
				r := setup{budget: budget}.run(t, text(strings.Replace(src.Text, "${TICKET}", ticket, 1)), "--grid 256 --block 256 --arg x=1..999 --arg next=0")
				require.Equal(t, budget < time.Second, r.Kernels[0].Sampled)
				data, err := json.Marshal(r)
				require.NoError(t, err)
				results = append(results, string(data)+string(r.HTML()))
			}
			assert.Len(t, slices.Compact(results), 1)
		}
	}
}

func TestOccupancy(t *testing.T) {
	of := func(block int64, name string, figure float64) *Occupancy {
		k := &Kernel{Block: spec.Dims{block, 1, 1}}
		k.Driver = map[string]float64{name: figure}
		return occupancyOf(k)
	}
	assert.Equal(t, &Occupancy{64, "multiprocessor"}, of(256, "Register Count", 16))
	assert.Equal(t, &Occupancy{48, "multiprocessor"}, of(128, "Register Count", 37), "40 * 32 registers fit 12 times in each of four files")
	assert.Equal(t, &Occupancy{40, "multiprocessor"}, of(320, "Register Count", 37), "only whole workgroups of 10 warps")
	assert.Equal(t, &Occupancy{8, "multiprocessor"}, of(128, "Register Count", 255))
	assert.Equal(t, &Occupancy{20, "SIMD"}, of(64, "Subgroups per SIMD", 20))
	assert.Nil(t, of(64, "Code size", 100))
}
