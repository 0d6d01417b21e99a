package runtime_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/runtime"
)

// onEveryDevice runs a test on each kind of device.
func onEveryDevice(t *testing.T, test func(t *testing.T, device *runtime.Device)) {
	for _, name := range []string{"", "opencl", "sim", "sim:opencl", "cpu"} {
		t.Run(name, func(t *testing.T) {
			device, err := runtime.Open(t.Context(), runtime.Options{Device: name})
			if err != nil && name == "opencl" {
				testenv.Missing(t, "an OpenCL driver that takes SPIR-V")
			}
			require.NoError(t, err)
			defer func() { assert.NoError(t, device.Close()) }()
			test(t, device)
		})
	}
}

func contents[T any](t *testing.T, b *runtime.Buffer, n int) []T {
	data := make([]T, n)
	require.NoError(t, b.Read(t.Context(), data))
	return data
}

func counting[T uint8 | uint16 | int32](n int) []T {
	data := make([]T, n)
	for i := range data {
		data[i] = T(i + 1)
	}
	return data
}

// mover copies N elements of type T in one invocation, all loads first, so that the two may overlap.
const mover = `gpu.module @m { gpu.func @move(%from: memref<${N}x${T}>, %to: memref<${N}x${T}>) kernel {
  %c0 = arith.constant 0 : index
  %v = vector.load %from[%c0] : memref<${N}x${T}>, vector<${N}x${T}>
  vector.store %v, %to[%c0] : memref<${N}x${T}>, vector<${N}x${T}>
  gpu.return } }`

func testMoves[T uint8 | uint16 | int32](t *testing.T, device *runtime.Device, lines, elem string) {
	const size, n = 200, 7
	ctx, want := t.Context(), counting[T](size)
	kernel := must(device.Load(ctx, lines+mover, runtime.LoadOptions{Defines: map[string]string{"N": fmt.Sprint(n), "T": elem}}))
	whole := must(device.NewBuffer(ctx, want))
	for i, at := range [][2]int{{101, 0}, {0, 7}, {3, 5}, {70, 193}, {131, 128}, {33, 64}, {21, 14}} {
		from, to := must(whole.Slice(at[0], at[0]+n)), must(whole.Slice(at[1], at[1]+n))
		_, err := kernel.Run(ctx, runtime.Launch{Grid: once, Check: i == 2}, from, to)
		require.NoError(t, err)
		copy(want[at[1]:], want[at[0]:][:n])
		require.Equal(t, want, contents[T](t, whole, size), "%s %s %v", lines, elem, at)
	}
}

const emulated = "// vkrun: --without Int8,Int16,Float16,StorageBuffer8BitAccess,StorageBuffer16BitAccess\n"

func TestSlicesAsArguments(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, device *runtime.Device) {
		testMoves[int32](t, device, "", "i32")
		for _, lines := range []string{"", emulated} {
			if lines == "" || !strings.HasSuffix(t.Name(), "opencl") { // which always has bytes
				testMoves[uint8](t, device, lines, "i8")
				testMoves[uint16](t, device, lines, "f16")
			}
		}
	})
}

func TestSlicesAsPointers(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, device *runtime.Device) {
		ctx, kernel := t.Context(), load(t, device, `gpu.module @m { gpu.func @k(%from: !llvm.ptr, %to: !llvm.ptr) kernel {
		  %x = llvm.load %from : !llvm.ptr -> i32
		  llvm.store %x, %to : i32, !llvm.ptr
		  gpu.return } }`)
		data := counting[int32](8)
		whole := must(device.NewBuffer(ctx, data))
		must(kernel.Run(ctx, runtime.Launch{Grid: once}, must(whole.Slice(1, 4)), must(whole.Slice(3, 5))))
		must(kernel.Run(ctx, runtime.Launch{Grid: once}, data[1:4], data[3:5]))
		want := []int32{1, 2, 3, 2, 5, 6, 7, 8}
		assert.Equal(t, want, contents[int32](t, whole, 8))
		assert.Equal(t, want, data)
		bytes := must(device.NewBuffer(ctx, make([]uint8, 8)))
		_, err := kernel.Run(ctx, runtime.Launch{Grid: once}, must(bytes.Slice(1, 8)), whole)
		assert.ErrorContains(t, err, "align")
	})
}

func TestSlicesReadAndWrite(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, device *runtime.Device) {
		whole := must(device.NewBuffer(t.Context(), counting[uint8](7)))
		part := must(must(whole.Slice(1, 6)).Slice(2, 5))
		assert.Equal(t, []uint8{4, 5, 6}, contents[uint8](t, part, 3))
		require.NoError(t, part.Write(t.Context(), []uint8{0, 0, 0}))
		assert.Equal(t, []uint8{1, 2, 3, 0, 0, 0, 7}, contents[uint8](t, whole, 7))
		assert.Empty(t, contents[uint8](t, must(whole.Slice(7, 7)), 0))
		for _, at := range [][2]int{{-1, 1}, {2, 1}, {0, 4}} {
			_, err := part.Slice(at[0], at[1])
			assert.ErrorContains(t, err, "outside a buffer of 3 elements")
		}
		part.Close()
		assert.ErrorContains(t, part.Write(t.Context(), []uint8{0, 0, 0}), "closed")
		last := must(whole.Slice(6, 7))
		assert.Equal(t, []uint8{7}, contents[uint8](t, last, 1))
		whole.Close()
		assert.ErrorContains(t, last.Write(t.Context(), []uint8{0}), "closed")
	})
}

func TestOverrunStopsAtTheEndOfASlice(t *testing.T) {
	device := open(t, "")
	ctx, kernel, ones := t.Context(), load(t, device, saxpy), slices.Repeat([]float32{1}, 16)
	whole := must(device.NewBuffer(ctx, ones))
	x, y := must(whole.Slice(3, 16)), must(whole.Slice(1, 4))
	_, err := kernel.Run(ctx, runtime.Launch{Block: [3]int{8}, Check: true}, 1, must(whole.Slice(4, 16)), y)
	require.ErrorIs(t, err, runtime.ErrFault)
	must(kernel.Run(ctx, runtime.Launch{Block: [3]int{8}}, 1, x, y))
	assert.Equal(t, ones[4:], contents[float32](t, whole, 16)[4:])
}

// With narrow storage emulated, invocations and launches of one batch write bytes of the same words.
func TestAdjacentNarrowSlicesInABatch(t *testing.T) {
	for _, name := range []string{"", "sim"} {
		device := open(t, name)
		ctx, batch := t.Context(), device.NewBatch()
		kernel := load(t, device, emulated+`gpu.module @m { gpu.func @fill(%v: i8, %to: memref<?xi8>) kernel {
		  %i = gpu.global_id x
		  memref.store %v, %to[%i] : memref<?xi8>
		  gpu.return } }`)
		want := make([]uint8, 150)
		whole := must(device.NewBuffer(ctx, want))
		for n, from := 1, 1; from+n < len(want); n, from = n+1, from+n {
			require.NoError(t, batch.Add(kernel, runtime.Launch{Grid: [3]int{n}}, n, must(whole.Slice(from, from+n))))
			copy(want[from:], slices.Repeat([]uint8{uint8(n)}, n))
		}
		require.NoError(t, batch.Run(ctx))
		assert.Equal(t, want, contents[uint8](t, whole, len(want)))
	}
}
