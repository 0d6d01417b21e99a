package runtime_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/runtime"
)

// reverse reverses 64 numbers through dynamic shared memory, if it is told to.
const reverse = `!bytes = memref<?xi8, #gpu.address_space<workgroup>>
!tile = memref<64xi32, #gpu.address_space<workgroup>>
gpu.module @m { gpu.func @k(%a: memref<64xi32>, %go: i1) kernel {
  %i = gpu.thread_id x
  %zero = arith.constant 0 : index
  %last = arith.constant 63 : index
  %bytes = gpu.dynamic_shared_memory : !bytes
  scf.if %go {
    %tile = memref.view %bytes[%zero][] : !bytes to !tile
    %x = memref.load %a[%i] : memref<64xi32>
    memref.store %x, %tile[%i] : !tile
    gpu.barrier
    %j = arith.subi %last, %i : index
    %y = memref.load %tile[%j] : !tile
    memref.store %y, %a[%i] : memref<64xi32>
  }
  gpu.return } }`

func TestSharedMemoryNeedsASize(t *testing.T) {
	ctx, device, launch := t.Context(), open(t, ""), runtime.Launch{Block: [3]int{64}}
	kernel, data := load(t, device, reverse), counting[int32](64)
	buffer := must(device.NewBuffer(ctx, data))
	for _, launch.Check = range []bool{true, false} {
		for _, arg := range []any{data, buffer} {
			_, err := kernel.Run(ctx, launch, arg, true)
			require.ErrorContains(t, err, "give its size in bytes with Launch.SharedMemory")
		}
	}
	batch := device.NewBatch()
	defer batch.Close()
	require.ErrorContains(t, batch.Add(kernel, launch, buffer, true), "nothing gives the size")
	_, err := load(t, device, "// vkrun: --allow out-of-bounds\n"+reverse).Run(ctx, runtime.Launch{Block: launch.Block, Check: true}, data, true)
	require.ErrorContains(t, err, "its launch has none")

	launch.SharedMemory = -1
	require.ErrorContains(t, batch.Add(kernel, launch, buffer, true), "Launch.SharedMemory = -1: want")
	launch.SharedMemory = 256
	require.NoError(t, batch.Add(kernel, launch, buffer, true))
	require.NoError(t, batch.Run(ctx))
	slices.Reverse(data)
	assert.Equal(t, data, contents[int32](t, buffer, 64))
}

func TestALaunchMayHaveNoSharedMemoryIfItAccessesNone(t *testing.T) {
	ctx, device := t.Context(), open(t, "")
	buffer := must(device.NewBuffer(ctx, counting[int32](64)))
	for _, size := range []string{"", "dynamic_shared_memory_size %none"} {
		source := strings.Replace(reverse, "gpu.module", "module attributes {gpu.container_module} { gpu.module", 1) + `
		func.func @main(%a: memref<64xi32>, %go: i1) {
		  %one = arith.constant 1 : index
		  %all = arith.constant 64 : index
		  %none = arith.constant 0 : i32
		  gpu.launch_func @m::@k blocks in (%one, %one, %one) threads in (%all, %one, %one) ` + size + ` args(%a : memref<64xi32>, %go : i1)
		  return } }`
		for entry, hint := range map[string]string{"": "Launch.SharedMemory", "main": "dynamic_shared_memory_size"} {
			kernel := must(device.Load(ctx, source, runtime.LoadOptions{Entry: entry}))
			_, err := kernel.Run(ctx, runtime.Launch{}, buffer, false)
			require.NoError(t, err)
			_, err = kernel.Run(ctx, runtime.Launch{}, buffer, true)
			require.ErrorContains(t, err, "its launch has none")
			require.ErrorContains(t, err, hint)
		}
	}
	assert.Equal(t, counting[int32](64), contents[int32](t, buffer, 64))
}

func TestAPointerTakesTheTypeOfItsAccesses(t *testing.T) {
	device := open(t, "cpu")
	reads := func(pointer, scalar string) string {
		return fmt.Sprintf("llvm.load %%%s : !llvm.ptr -> %s\n", pointer, scalar)
	}
	loop := `%n = gpu.block_dim x
	  scf.for %i = %n to %n step %n iter_args(%r = %p, %s = %q) -> (!llvm.ptr, !llvm.ptr) {
	  ` + reads("r", "f32") + reads("s", "i64") + "scf.yield %r, %s : !llvm.ptr, !llvm.ptr }"
	for _, c := range []struct {
		body    string
		data    any
		refused bool
	}{
		{reads("p", "f32"), []float64{1}, true},
		{reads("p", "f32"), []int32{1}, true},
		{reads("p", "f32"), must(device.NewBuffer(t.Context(), []float64{1})), true},
		{reads("p", "vector<2xf32>") + reads("p", "f32"), []float64{1}, true},
		{"func.call @f(%p) : (!llvm.ptr) -> ()", []float64{1}, true},
		{loop, []int64{1}, true},
		{loop, []float32{1}, false},
		{reads("p", "f32"), []complex64{1}, false},
		{reads("p", "f32"), make([]byte, 4), false},
		{reads("p", "i32"), []uint32{1}, false},
		{reads("p", "f16"), []uint16{1}, false},
		{reads("p", "i8"), []float64{1}, false},
		{reads("p", "f32") + reads("p", "i32"), []float64{1}, false},
		{"", []float64{1}, false},
	} {
		kernel := load(t, device, "gpu.module @m { func.func @f(%p: !llvm.ptr) {"+reads("p", "f32")+"return }\n"+
			"gpu.func @k(%p: !llvm.ptr, %q: !llvm.ptr) kernel {"+c.body+"\ngpu.return } }")
		if _, err := kernel.Run(t.Context(), runtime.Launch{Grid: once}, c.data, []int64{1}); c.refused {
			assert.ErrorContains(t, err, "every access through it is of f32", "%s %T", c.body, c.data)
		} else {
			assert.NoError(t, err, "%s %T", c.body, c.data)
		}
	}
}

func TestALayoutThatOverlapsDropsNoData(t *testing.T) {
	ctx, device := t.Context(), open(t, "cpu")
	kernel := load(t, device, "gpu.module @m { gpu.func @k(%a: memref<2x2xi32, strided<[0, 1]>>) kernel { gpu.return } }")
	for _, data := range []any{[]int32{1, 2, 3, 4}, must(device.NewBuffer(ctx, []int32{1, 2, 3, 4}))} {
		_, err := kernel.Run(ctx, runtime.Launch{Grid: once}, data)
		assert.ErrorContains(t, err, "only the first 2 of these 4")
	}
	for _, data := range [][]int32{{1, 2}, {1, 2, 1, 2}} {
		_, err := kernel.Run(ctx, runtime.Launch{Grid: once}, data)
		assert.NoError(t, err)
	}
}

func TestMessagesLeadOut(t *testing.T) {
	ctx, device := t.Context(), open(t, "cpu")
	const race = `gpu.module @m { gpu.func @k(%a: memref<i32>, %x: i32) kernel {
	  %y = memref.load %a[] : memref<i32>
	  %z = arith.addi %x, %y : i32
	  memref.store %z, %a[] : memref<i32>
	  gpu.return } }`
	_, err := load(t, device, race).Run(ctx, runtime.Launch{Grid: [3]int{2}, Check: true}, []int32{1}, 1)
	assert.ErrorContains(t, err, "input.mlir:2:")
	assert.ErrorContains(t, err, "input.mlir:4:")
	_, err = device.Load(ctx, race, runtime.LoadOptions{Entry: "k"})
	assert.ErrorContains(t, err, "name it with LoadOptions.Kernel instead: k")
	_, err = device.Load(ctx, race+"func.func @first() { return }", runtime.LoadOptions{Entry: "frist"})
	assert.EqualError(t, err, "error: input.mlir has no host function @frist; did you mean first?")
	_, err = device.Load(ctx, strings.Replace(race, "gpu.return", "linalg.fill ins(%x : i32) outs(%a : memref<i32>)\ngpu.return", 1), runtime.LoadOptions{})
	assert.ErrorContains(t, err, "mlir-opt --convert-linalg-to-loops")
}
