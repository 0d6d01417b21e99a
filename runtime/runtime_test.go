package runtime_test

import (
	"context"
	"io/fs"
	"math"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/internal/testenv/testdevice"
	"github.com/vkrun/vkrun/kernels"
	"github.com/vkrun/vkrun/runtime"
)

func TestMain(m *testing.M) {
	testenv.UsePoCL()
	testdevice.ValidateEverywhere()
	os.Exit(m.Run())
}

func open(t *testing.T, name string) *runtime.Device {
	device, err := runtime.Open(t.Context(), runtime.Options{Device: name})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, device.Close()) })
	return device
}

func load(t *testing.T, device *runtime.Device, source string) *runtime.Kernel {
	kernel, err := device.Load(t.Context(), source, runtime.LoadOptions{})
	require.NoError(t, err)
	return kernel
}

// everyWay runs a test on the device and on the reference, checked and not.
func everyWay(t *testing.T, test func(device *runtime.Device, check bool)) {
	for _, name := range []string{"", "cpu"} {
		device := open(t, name)
		test(device, false)
		test(device, true)
	}
}

func TestBuffersKeepTheirContents(t *testing.T) {
	everyWay(t, func(device *runtime.Device, check bool) {
		ctx, kernel := t.Context(), load(t, device, saxpy)
		y, err := device.NewBuffer(ctx, []float32{0, 0})
		require.NoError(t, err)
		require.NoError(t, y.Write(ctx, []float32{1, 2}))
		for range 2 {
			_, err = kernel.Run(ctx, runtime.Launch{Grid: [3]int{2}, Check: check}, 2, y, y)
			require.NoError(t, err)
		}
		got := make([]float32, 2)
		require.NoError(t, y.Read(ctx, got))
		assert.Equal(t, []float32{9, 18}, got)
	})
}

func TestResultStatesTheShareChecked(t *testing.T) {
	kernel := load(t, open(t, ""), saxpy)
	for check, want := range map[bool]float64{false: 0, true: 1} {
		result, err := kernel.Run(t.Context(), runtime.Launch{Grid: [3]int{2}, Check: check}, 2, []float32{1, 2}, []float32{3, 4})
		require.NoError(t, err)
		assert.InDelta(t, want, result.Checked, 0)
	}
}

func TestShapesTypesAndOutput(t *testing.T) {
	const source = `gpu.module @m { gpu.func @k(%in: memref<?x?xindex>, %on: i1, %v: vector<2xi8>, %out: memref<?x?xi1>) kernel {
	  %row = gpu.thread_id y
	  %column = gpu.thread_id x
	  %x = memref.load %in[%row, %column] : memref<?x?xindex>
	  %lane = vector.extract %v[1] : i8 from vector<2xi8>
	  %limit = arith.index_cast %lane : i8 to index
	  %less = arith.cmpi slt, %x, %limit : index
	  %bit = arith.andi %less, %on : i1
	  memref.store %bit, %out[%column, %row] : memref<?x?xi1>
	  gpu.printf "%d ", %x : index
	  gpu.return } }`
	everyWay(t, func(device *runtime.Device, check bool) {
		out := make([]bool, 6)
		result, err := load(t, device, source).Run(t.Context(), runtime.Launch{Block: [3]int{3, 2}, Check: check},
			runtime.Shaped([]int{-5, 0, -3, 7, -9, -2}, 2, 3), true, []int{0, -2}, runtime.Shaped(out, 3, 2))
		require.NoError(t, err)
		assert.Equal(t, []bool{true, false, false, true, true, false}, out)
		assert.Equal(t, "-5 0 -3 7 -9 -2 ", result.Output)
	})
}

func TestOverlappingSlicesAreOneMemory(t *testing.T) {
	everyWay(t, func(device *runtime.Device, check bool) {
		data := []float32{1, 2, 10, 20, 7}
		_, err := load(t, device, saxpy).Run(t.Context(), runtime.Launch{Block: [3]int{2}, Check: check}, 3, data[:4], data[2:])
		require.NoError(t, err)
		assert.Equal(t, []float32{1, 2, 13, 26, 7}, data)
	})
}

func TestLibraryKernelTakesItsLaunchFromItsSource(t *testing.T) {
	source, err := fs.ReadFile(kernels.FS, "saxpy.mlir")
	require.NoError(t, err)
	kernel, err := open(t, "").Load(t.Context(), string(source), runtime.LoadOptions{Defines: map[string]string{"N": "3"}})
	require.NoError(t, err)
	y := []float32{1, 1, 1}
	_, err = kernel.Run(t.Context(), runtime.Launch{}, 2, []float32{1, 2, 3}, y)
	require.NoError(t, err)
	assert.Equal(t, []float32{3, 5, 7}, y)
}

func TestRefusals(t *testing.T) {
	device := open(t, "")
	ctx, kernel, x := t.Context(), load(t, device, saxpy), make([]float32, 4)
	foreign, err := open(t, "cpu").NewBuffer(ctx, x)
	require.NoError(t, err)
	closed, err := device.NewBuffer(ctx, x)
	require.NoError(t, err)
	assert.ErrorContains(t, closed.Read(ctx, x[:1]), "has 4 elements, and the slice 1")
	assert.ErrorContains(t, closed.Read(ctx, []int32{}), "holds float32")
	closed.Close()
	for want, args := range map[string][]any{
		"takes 3 arguments":      {1, x},
		"cannot take string":     {"1", x, x},
		"cannot take <nil>":      {nil, x, x},
		"too large for f32":      {1e300, x, x},
		"cannot be float64":      {1, []float64{1}, x},
		"not int":                {1, 5, x},
		"not *runtime.Buffer":    {1, (*runtime.Buffer)(nil), x},
		"takes 12 bytes":         {1, runtime.Shaped(x, 3), x},
		"does not fit":           {1, runtime.Shaped(x, 2, 2), x},
		"belongs to another":     {1, foreign, x},
		"the buffer is closed":   {1, closed, x},
		"shape -1 has a negativ": {1, runtime.Shaped(x, -1), x},
	} {
		_, err := kernel.Run(ctx, runtime.Launch{}, args...)
		assert.ErrorContains(t, err, want)
	}

	_, err = kernel.Run(ctx, runtime.Launch{Block: [3]int{1 << 19}}, 1, x, x)
	assert.ErrorIs(t, err, runtime.ErrDevice)
	_, err = runtime.Open(ctx, runtime.Options{Device: "no such device"})
	assert.ErrorIs(t, err, runtime.ErrDevice)
	_, err = device.Load(ctx, "\n arith.adi", runtime.LoadOptions{Filename: "typo.mlir"})
	assert.ErrorContains(t, err, "typo.mlir:2:2: error:")
	canceled, cancel := context.WithCancel(ctx)
	cancel()
	_, err = kernel.Run(canceled, runtime.Launch{}, 1, x, x)
	assert.ErrorIs(t, err, context.Canceled)
	require.NoError(t, device.Close())
	_, err = kernel.Run(ctx, runtime.Launch{}, 1, x, x)
	assert.ErrorContains(t, err, "closed")
}

func TestConcurrentUse(t *testing.T) {
	device := open(t, "")
	shared, x := load(t, device, saxpy), []float32{1, 2, 3, 4}
	var workers sync.WaitGroup
	for worker := range 8 {
		kernel := shared
		if worker%2 == 1 {
			kernel = load(t, device, saxpy)
		}
		workers.Go(func() {
			y, err := device.NewBuffer(t.Context(), make([]float32, 4))
			if !assert.NoError(t, err) {
				return
			}
			defer y.Close()
			for i := range 10 {
				_, err := kernel.Run(t.Context(), runtime.Launch{Block: [3]int{4}, Check: i%2 == 0}, worker, x, y)
				assert.NoError(t, err)
			}
			got, n := make([]float32, 4), float32(10*worker)
			assert.NoError(t, y.Read(t.Context(), got))
			assert.Equal(t, []float32{n, 2 * n, 3 * n, 4 * n}, got)
		})
	}
	workers.Wait()
}

func TestNumbersAndVectorsMustFit(t *testing.T) {
	kernel := load(t, open(t, "cpu"), `gpu.module @m { gpu.func @k(%n: i32, %v: vector<2xf32>) kernel {
	  gpu.printf "%d", %n : i32
	  gpu.return } }`)
	launch, pair := runtime.Launch{Grid: once}, []float32{1, 2}
	assert.Equal(t, "1000000", must(kernel.Run(t.Context(), launch, 1e6, pair)).Output)
	for message, args := range map[string][]any{"not an integer": {0.5, pair}, "does not fit": {1e21, pair}, "the slice has 1": {1, pair[:1]}} {
		_, err := kernel.Run(t.Context(), launch, args...)
		assert.ErrorContains(t, err, message)
	}
}

func TestANaNKeepsItsSign(t *testing.T) {
	const source = `gpu.module @m { gpu.func @k(%x: f64, %out: memref<f64>) kernel {
	  memref.store %x, %out[] : memref<f64>
	  gpu.return
	} }`
	kernel, out := must(open(t, "cpu").Load(t.Context(), source, runtime.LoadOptions{})), []float64{0}
	must(kernel.Run(t.Context(), runtime.Launch{Grid: once}, math.Copysign(math.NaN(), -1), out))
	assert.Equal(t, uint64(0xfff8<<48), math.Float64bits(out[0]))
}
