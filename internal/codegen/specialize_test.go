package codegen

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/device/sim"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
)

// series gives binaries to launches of a row sum, and runs none.
type series struct {
	*testing.T
	provider Provider
	entry    *entry.Entry
	codes    map[*exec.Code]bool
	notes    string
}

// newSeries takes the end of the loop, and an op for its body. The kernel's integer is %n.
func newSeries(t *testing.T, end, op string) *series {
	module, err := mlir.Parse("sum.mlir", fmt.Sprintf(`gpu.module @m { gpu.func @k(%%x: memref<?x?xi32>, %%y: memref<?xi32>, %%n: index) kernel {
	  %%c0 = arith.constant 0 : index
	  %%c1 = arith.constant 1 : index
	  %%columns = memref.dim %%x, %%c1 : memref<?x?xi32>
	  %%i = gpu.block_id x
	  scf.for %%k = %%c0 to %s step %%c1 {
	    %%v = memref.load %%x[%%i, %%k] : memref<?x?xi32>
	    %%old = memref.load %%y[%%i] : memref<?xi32>
	    %%new = arith.addi %%old, %%v : i32
	    memref.store %%new, %%y[%%i] : memref<?xi32>
	    %s
	  }
	  gpu.return } }`, end, op))
	require.NoError(t, err)
	s := &series{T: t, entry: entry.Of(module.Kernels()[0]), codes: map[*exec.Code]bool{}}
	s.provider = Provider{Spec: &spec.Spec{Device: spec.Some(sim.Selector), Level: spec.Some(2), IndexBits: 32}, Device: sim.Describe(sim.Selector), Probes: &Probes{Devices: &exec.Devices{}}, Note: func(notes ...*diag.Diagnostic) {
		for _, d := range notes {
			s.notes += d.Message + "\n"
		}
	}}
	return s
}

func (s *series) launch(rows, columns, n int64) *Binary {
	l := &exec.Launch{}
	l.Entry, l.Grid, l.Block = s.entry, [3]int{int(rows), 1, 1}, [3]int{1, 1, 1}
	l.Args = []value.Value{
		{Type: s.entry.Params[0].Type, View: &value.View{Buffer: &value.Buffer{}, Elem: s.entry.Params[0].Type.Elem, Sizes: []int64{rows, columns}, Strides: []int64{columns, 1}}},
		{Type: s.entry.Params[1].Type, View: &value.View{Buffer: &value.Buffer{}, Elem: s.entry.Params[1].Type.Elem, Sizes: []int64{rows}, Strides: []int64{1}}},
		{Type: s.entry.Params[2].Type, Bits: []uint64{uint64(n)}},
	}
	b, err := s.provider.Provide(s.Context(), l)
	require.NoError(s, err)
	s.codes[l.Code] = true
	return &b
}

func TestALoopIndexCostsNoLaunchItsReshape(t *testing.T) {
	s := newSeries(t, "%n", "")
	for n := range int64(300) {
		require.NotNil(t, s.launch(200, 300, 299-n).code.Kernel.Reshape, n)
	}
	assert.Len(t, s.codes, maxSpecialized+1)
	assert.Contains(t, s.notes, "some of its small launches no schedule")
}

func TestAnIntegerThatNoScheduleNeedsCostsNone(t *testing.T) {
	s := newSeries(t, "%columns", "")
	for n := range int64(20) {
		require.True(t, s.launch(1<<14, 4096, n).isScheduled(), n)
	}
	assert.Len(t, s.codes, maxSpecialized+1)
	assert.NotContains(t, s.notes, "small launches")
}

func TestLargeLaunchesAreAllScheduled(t *testing.T) {
	s := newSeries(t, "%n", "")
	for i := range int64(freeGrids + 1) {
		s.launch(1+i, 1, 0) // these gain little or nothing
	}
	for i := range int64(maxSpecialized + 2) {
		assert.True(t, s.launch(1<<15+i, 4096, 4096).isScheduled(), "grid %d", i)
		assert.True(t, s.launch(1<<15, 4096, 4000+i).isScheduled(), "integer %d", i)
	}
}

func TestASmallLaunchPaysByBeingRepeated(t *testing.T) {
	s := newSeries(t, "%columns", "")
	for i := range int64(2 * freeGrids) {
		assert.Equal(t, i < freeGrids, s.launch(100+i, 64, 0).isScheduled(), i)
	}
	assert.Contains(t, s.notes, "keeps some of its small launches as written")
	for range compilationPrice / leastWork {
		s.launch(200, 64, 0)
	}
	assert.True(t, s.launch(200, 64, 0).isScheduled())
}

func TestBinariesThatGainNothingBecomeRare(t *testing.T) {
	s := newSeries(t, "%n", "gpu.barrier")
	for i := range int64(200) {
		s.launch(1<<14, 4096, i)
		s.launch(1<<14+i, 4096, 0)
	}
	assert.Less(t, len(s.codes), freeGrids+maxSpecialized+10)
	assert.Empty(t, s.notes)
}

func TestTheBinariesThatAreKeptAreBounded(t *testing.T) {
	s := newSeries(t, "%c1", "")
	for i := range int64(maxKept + 10) {
		require.NotNil(t, s.launch(1<<14+i, 4096, 0).code.Kernel.Reshape, i)
	}
	k := s.provider.kernels[s.entry.Op()]
	assert.LessOrEqual(t, max(len(k.binaries), len(k.seen.byGrid)), maxKept)
}
