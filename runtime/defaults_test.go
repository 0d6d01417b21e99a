package runtime_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/runtime"
)

var once = [3]int{1}

func TestMissingGridIsAnError(t *testing.T) {
	everyWay(t, func(device *runtime.Device, check bool) {
		y := []float32{1, 1}
		_, err := load(t, device, saxpy).Run(t.Context(), runtime.Launch{Check: check}, 2, []float32{1, 2}, y)
		assert.ErrorContains(t, err, "nothing gives the grid of @saxpy")
		assert.Equal(t, []float32{1, 1}, y)
	})
}

func TestIndexDoesNotWrap(t *testing.T) {
	const source = `gpu.module @m { gpu.func @k(%by: index, %data: memref<1xindex>) kernel {
	  %i = gpu.thread_id x
	  %x = memref.load %data[%i] : memref<1xindex>
	  %y = arith.muli %x, %by : index
	  memref.store %y, %data[%i] : memref<1xindex>
	  gpu.return } }`
	everyWay(t, func(device *runtime.Device, check bool) {
		ctx, kernel, launch := t.Context(), load(t, device, source), runtime.Launch{Grid: once, Check: check}
		data := []int{7}
		buffer, err := device.NewBuffer(ctx, data)
		require.NoError(t, err)
		for _, want := range []int{7_000, 7_000_000, 7_000_000_000, 7_000_000_000_000} {
			for _, arg := range []any{data, buffer} {
				_, err := kernel.Run(ctx, launch, 1000, arg)
				require.NoError(t, err)
			}
			onDevice := []int{0}
			require.NoError(t, buffer.Read(ctx, onDevice))
			assert.Equal(t, []int{want, want}, []int{data[0], onDevice[0]})
		}
	})
}

const longLoop = `gpu.module @m { gpu.func @k(%n: i32, %out: memref<i32>) kernel {
	  %zero = arith.constant 0 : i32
	  %one = arith.constant 1 : i32
	  %sum = scf.for %i = %zero to %n step %one iter_args(%s = %zero) -> i32 : i32 {
	    %next = arith.addi %s, %i : i32
	    scf.yield %next : i32
	  }
	  memref.store %sum, %out[] : memref<i32>
	  gpu.return } }`

func TestLongLoopIsRightOrAnError(t *testing.T) {
	kernel := load(t, open(t, ""), longLoop)
	for _, check := range []bool{false, true} {
		for _, n := range []uint32{90_000, 60_000} {
			out := []uint32{0}
			if _, err := kernel.Run(t.Context(), runtime.Launch{Grid: once, Check: check}, n, out); err != nil && n > 65_535 {
				assert.ErrorIs(t, err, runtime.ErrDevice)
				assert.ErrorContains(t, err, "ends a kernel's loops after 65535 iterations")
			} else {
				require.NoError(t, err)
				assert.Equal(t, n/2*(n-1), out[0])
			}
		}
	}
}

// A launch that changes a device buffer cannot be repeated with a larger log.
func TestOutputIsWholeWithADeviceBuffer(t *testing.T) {
	device := open(t, "")
	kernel := load(t, device, `gpu.module @m { gpu.func @k(%last: index, %out: memref<?xi32>) kernel {
	  %i = gpu.global_id x
	  %one = arith.constant 1 : i32
	  memref.store %one, %out[%i] : memref<?xi32>
	  gpu.printf "x\n"
	  %ok = arith.cmpi ne, %i, %last : index
	  cf.assert %ok, "boom"
	  gpu.return } }`)
	const n = 5000
	out, err := device.NewBuffer(t.Context(), make([]int32, n))
	require.NoError(t, err)
	result, err := kernel.Run(t.Context(), runtime.Launch{Grid: [3]int{n}}, n-1, out)
	require.ErrorIs(t, err, runtime.ErrFault)
	assert.Equal(t, n, strings.Count(result.Output, "x\n"))
	assert.False(t, result.OutputCut)
}

func TestAnUnusedDefineIsAWarning(t *testing.T) {
	kernel := must(open(t, "cpu").Load(t.Context(), saxpy, runtime.LoadOptions{Defines: map[string]string{"n": "4"}}))
	warnings := must(kernel.Run(t.Context(), runtime.Launch{Grid: once}, 1, []float32{1}, []float32{1})).Warnings()
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].Message, `LoadOptions.Defines["n"] has no effect`)
}
