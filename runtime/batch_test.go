package runtime_test

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/diagnostic"
	"github.com/vkrun/vkrun/kernels"
	"github.com/vkrun/vkrun/runtime"
)

// The validation layer reports a barrier that is missing.
func TestBatchGivesWhatRunningInOrderDoes(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, device *runtime.Device) {
		const size, n = 250, 7
		ctx, random, want := t.Context(), rand.New(rand.NewPCG(1, 2)), counting[uint8](size)
		kernel := must(device.Load(ctx, mover, runtime.LoadOptions{Defines: map[string]string{"N": "7", "T": "i8"}}))
		whole, batch := must(device.NewBuffer(ctx, want)), device.NewBatch()
		defer batch.Close()
		require.NoError(t, batch.Run(ctx))
		moves := make([][2]int, 60)
		for i := range moves {
			from, to := random.IntN(size-n), random.IntN(size-n)
			moves[i] = [2]int{from, to}
			require.NoError(t, batch.Add(kernel, runtime.Launch{Grid: once, Check: i == 40}, must(whole.Slice(from, from+n)), must(whole.Slice(to, to+n))))
		}
		for range 3 {
			require.NoError(t, batch.Run(ctx))
			for _, at := range moves {
				copy(want[at[1]:], want[at[0]:][:n])
			}
			require.Equal(t, want, contents[uint8](t, whole, size))
		}
	})
}

func TestAMutableGlobalLastsThroughBatchesAndRuns(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, device *runtime.Device) {
		counter := load(t, device, `gpu.module @m { memref.global "private" @n : memref<1xi32> = dense<10>
		gpu.func @k(%out: memref<1xi32>) kernel {
		  %i = gpu.block_id x
		  %n = memref.get_global @n : memref<1xi32>
		  %one = arith.constant 1 : i32
		  %old = memref.atomic_rmw addi %one, %n[%i] : (i32, memref<1xi32>) -> i32
		  memref.store %old, %out[%i] : memref<1xi32>
		  gpu.return } }`)
		ctx, batch := t.Context(), device.NewBatch()
		out := must(device.NewBuffer(ctx, make([]int32, 3)))
		for i := range 2 {
			require.NoError(t, batch.Add(counter, runtime.Launch{Grid: once}, must(out.Slice(i, i+1))))
		}
		require.NoError(t, batch.Run(ctx))
		must(counter.Run(ctx, runtime.Launch{Grid: once}, must(out.Slice(2, 3))))
		require.NoError(t, batch.Run(ctx))
		assert.Equal(t, []int32{13, 14, 12}, contents[int32](t, out, 3))
	})
}

func TestBatchTakesGoSlicesAndPrints(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, device *runtime.Device) {
		ctx, kernel, batch := t.Context(), load(t, device, saxpy), device.NewBatch()
		printer := load(t, device, `gpu.module @m { gpu.func @k(%v: vector<2xi32>) kernel {
		  %x = vector.extract %v[1] : i32 from vector<2xi32>
		  gpu.printf "%d\n", %x : i32
		  gpu.return } }`)
		in, out, vector, launch := []float32{1}, []float32{0}, []int{0, 5}, runtime.Launch{Grid: once}
		sum, empty := must(device.NewBuffer(ctx, out)), must(device.NewBuffer(ctx, out[:0]))
		require.NoError(t, errors.Join(batch.Add(kernel, launch, 1, in, sum), batch.Add(kernel, launch, 1, sum, sum),
			batch.Add(kernel, launch, 1, sum, out), batch.Add(printer, launch, vector)))
		require.NoError(t, batch.Run(ctx))
		in[0], vector[1] = 10, 6
		require.NoError(t, batch.Run(ctx))
		assert.Equal(t, []float32{2 + 24}, out)
		assert.Equal(t, "5\n", batch.Result().Output)
		require.NoError(t, batch.Add(load(t, device, `gpu.module @m { gpu.func @k(%x: memref<?xf32>) kernel { gpu.return } }`), launch, empty))
		require.NoError(t, batch.Run(ctx))
	})
}

func TestBatchReportsAFailedAssertion(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, device *runtime.Device) {
		ctx, batch := t.Context(), device.NewBatch()
		kernel := load(t, device, `gpu.module @m { gpu.func @k(%ok: memref<1xi1>) kernel {
		  %i = gpu.thread_id x
		  %x = memref.load %ok[%i] : memref<1xi1>
		  cf.assert %x, "not --ok"
		  gpu.return } }`)
		flags := must(device.NewBuffer(ctx, make([]bool, 3)))
		for i := range 3 {
			require.NoError(t, batch.Add(kernel, runtime.Launch{Grid: [3]int{2000}}, must(flags.Slice(i, i+1))))
		}
		for _, ok := range []bool{true, false, true} {
			require.NoError(t, flags.Write(ctx, []bool{true, ok, true}))
			err := batch.Run(ctx)
			if ok {
				require.NoError(t, err)
				continue
			}
			require.ErrorIs(t, err, runtime.ErrFault)
			d, _ := errors.AsType[*diagnostic.Diagnostic](err)
			assert.Equal(t, diagnostic.Assertion, d.Kind)
			assert.Equal(t, 4, d.Line)
			assert.ErrorContains(t, err, "not --ok")
		}
	})
}

func TestBatchOnSimFindsFaults(t *testing.T) {
	device := open(t, "sim")
	batch, x := device.NewBatch(), must(device.NewBuffer(t.Context(), make([]float32, 8)))
	require.NoError(t, batch.Add(load(t, device, saxpy), runtime.Launch{Block: [3]int{4}}, 1, must(x.Slice(4, 8)), must(x.Slice(0, 3))))
	assert.ErrorIs(t, batch.Run(t.Context()), runtime.ErrFault)
}

func TestLongLoopInABatchIsRightOrAnError(t *testing.T) {
	device := open(t, "")
	kernel, batch := load(t, device, longLoop), device.NewBatch()
	long, short := must(device.NewBuffer(t.Context(), []uint32{0})), must(device.NewBuffer(t.Context(), []uint32{0}))
	require.NoError(t, errors.Join(batch.Add(kernel, runtime.Launch{Grid: once}, 90_000, long), batch.Add(kernel, runtime.Launch{Grid: once}, 2, short)))
	if err := batch.Run(t.Context()); err != nil {
		require.ErrorIs(t, err, runtime.ErrDevice)
		assert.ErrorContains(t, err, `after 65535 iterations in all; run it on a GPU or with Options.Device = "cpu"`)
	} else {
		assert.Equal(t, []uint32{45_000 * 89_999}, contents[uint32](t, long, 1))
	}
}

func TestBatchRefusals(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, device *runtime.Device) {
		ctx, other, launch := t.Context(), open(t, "cpu"), runtime.Launch{Grid: once}
		kernel, batch := load(t, device, saxpy), device.NewBatch()
		x, y := must(device.NewBuffer(ctx, []float32{1})), must(device.NewBuffer(ctx, []float32{1}))
		assert.ErrorContains(t, batch.Add(nil, launch), "nil")
		assert.ErrorContains(t, batch.Add(load(t, other, saxpy), launch, 1, x, x), "kernel belongs to another device")
		assert.ErrorContains(t, batch.Add(kernel, launch, 1, x, must(other.NewBuffer(ctx, []float32{1}))), "buffer belongs to another device")
		assert.ErrorContains(t, batch.Add(kernel, runtime.Launch{Check: true}, 1, x, x), "nothing gives the grid")
		require.NoError(t, errors.Join(batch.Add(kernel, launch, 1, x, x), batch.Add(kernel, launch, 1, x, must(y.Slice(0, 1)))))
		canceled, cancel := context.WithCancel(ctx)
		cancel()
		require.ErrorIs(t, batch.Run(canceled), context.Canceled)
		y.Close()
		assert.ErrorContains(t, batch.Run(ctx), "closed")
		assert.Equal(t, []float32{1}, contents[float32](t, x, 1))
		require.NoError(t, device.Close())
		assert.ErrorContains(t, batch.Add(kernel, launch, 1, x, x), "closed")
		batch.Close()
		batch.Close()
		assert.ErrorContains(t, batch.Run(ctx), "closed")
	})
}

func TestConcurrentBatches(t *testing.T) {
	device := open(t, "")
	ctx, kernel, shared := t.Context(), load(t, device, saxpy), device.NewBatch()
	one, sums := must(device.NewBuffer(ctx, []float32{1})), must(device.NewBuffer(ctx, make([]float32, 5)))
	require.NoError(t, shared.Add(kernel, runtime.Launch{Grid: once}, 1, one, must(sums.Slice(4, 5))))
	var workers sync.WaitGroup
	for i := range 4 {
		workers.Go(func() {
			own := device.NewBatch()
			defer own.Close()
			assert.NoError(t, own.Add(kernel, runtime.Launch{Grid: once, Check: i%2 == 0}, i, one, must(sums.Slice(i, i+1))))
			for range 10 {
				assert.NoError(t, errors.Join(own.Run(ctx), shared.Run(ctx)))
			}
		})
	}
	workers.Wait()
	assert.Equal(t, []float32{0, 10, 20, 30, 40}, contents[float32](t, sums, 5))
}

func TestLibraryHostPrograms(t *testing.T) {
	const n = 1001
	ones, counts := slices.Repeat([]float32{1}, n), make([]float32, n)
	for i := range counts {
		counts[i] = float32(i + 1)
	}
	everyWay(t, func(device *runtime.Device, check bool) {
		ctx := t.Context()
		for name, want := range map[string][]float32{"sum.mlir": {n}, "scan.mlir": counts} {
			options := runtime.LoadOptions{Defines: map[string]string{"N": "1001", "BLOCK": "32", "STEPS": "2"}}
			program := must(device.Load(ctx, string(must(fs.ReadFile(kernels.FS, name))), options))
			got := make([]float32, len(want))
			result, err := program.Run(ctx, runtime.Launch{Check: check}, ones, got)
			require.NoError(t, err)
			assert.Equal(t, want, got)
			assert.True(t, !check || result.Checked == 1)

			whole, batch := must(device.NewBuffer(ctx, slices.Concat([]float32{50}, ones, slices.Repeat([]float32{50}, 2*n-1)))), device.NewBatch()
			require.NoError(t, batch.Add(program, runtime.Launch{Check: check}, must(whole.Slice(1, 1+n)), must(whole.Slice(1+n, 1+n+len(want)))))
			require.NoError(t, batch.Run(ctx))
			assert.Equal(t, slices.Concat([]float32{1}, want, []float32{50}), contents[float32](t, whole, 3*n)[n:][:len(want)+2])
			assert.ErrorContains(t, batch.Add(program, runtime.Launch{Grid: once}, ones, got), "is a host function")
		}
	})
}

func TestHostCodeSeesBuffers(t *testing.T) {
	everyWay(t, func(device *runtime.Device, check bool) {
		ctx := t.Context()
		program := must(device.Load(ctx, `func.func @double(%x: memref<2xi32>) -> i32 {
		  %c1 = arith.constant 1 : index
		  gpu.launch blocks(%a, %b, %c) in (%d = %c1, %e = %c1, %f = %c1) threads(%g, %h, %i) in (%j = %c1, %k = %c1, %l = %c1) {
		    %v = memref.load %x[%c1] : memref<2xi32>
		    %w = arith.addi %v, %v : i32
		    memref.store %w, %x[%c1] : memref<2xi32>
		    gpu.terminator
		  }
		  %r = memref.load %x[%c1] : memref<2xi32>
		  return %r : i32 }`, runtime.LoadOptions{Entry: "double"}))
		whole := must(device.NewBuffer(ctx, counting[int32](4)))
		assert.Equal(t, "6\n", must(program.Run(ctx, runtime.Launch{Check: check}, must(whole.Slice(1, 3)))).Output)
		assert.Equal(t, []int32{1, 2, 6, 4}, contents[int32](t, whole, 4))
	})
}

func TestMessagesNameFieldsAndNoFlags(t *testing.T) {
	device := open(t, "")
	_, err := device.Load(t.Context(), "${N}", runtime.LoadOptions{})
	assert.ErrorContains(t, err, `add LoadOptions.Defines["N"]`)
	_, err = device.Load(t.Context(), "\x93NUMPY", runtime.LoadOptions{})
	assert.NotContains(t, err.Error(), "--")
	_, err = device.Load(t.Context(), `gpu.module @m { gpu.func @a() kernel { gpu.return } gpu.func @b() kernel { gpu.return } }`, runtime.LoadOptions{})
	assert.ErrorContains(t, err, "pick one with LoadOptions.Kernel")
	narrow := must(device.Load(t.Context(), `gpu.module @m { gpu.func @a(%n: index) kernel { gpu.return } }`, runtime.LoadOptions{IndexBits: 32}))
	_, err = narrow.Run(t.Context(), runtime.Launch{Grid: once}, 1<<40)
	assert.ErrorContains(t, err, "add LoadOptions.IndexBits = 64")
}

func TestUsersTextThatLooksLikeAFlagStays(t *testing.T) {
	device := open(t, "cpu")
	_, err := device.Load(t.Context(), "\x93NUMPY", runtime.LoadOptions{Filename: "--grid 4.npy"})
	assert.EqualError(t, err, "--grid 4.npy is a NumPy array, not MLIR text")

	const source = `gpu.module @m {
	  gpu.func @"add --block 8"(%ok: i1) kernel {
	    cf.assert %ok, "use --index-bits 64"
	    gpu.return
	  }
	  gpu.func @"or --timeout"() kernel { gpu.return }
	}`
	_, err = device.Load(t.Context(), source, runtime.LoadOptions{})
	assert.ErrorContains(t, err, "pick one with LoadOptions.Kernel: m::add --block 8, m::or --timeout")
	_, err = device.Load(t.Context(), source, runtime.LoadOptions{Kernel: "-D x=1"})
	assert.ErrorContains(t, err, "-D x=1")

	kernel := must(device.Load(t.Context(), source, runtime.LoadOptions{Kernel: "add --block 8"}))
	_, err = kernel.Run(t.Context(), runtime.Launch{}, true)
	assert.ErrorContains(t, err, "nothing gives the grid of @add --block 8")
	_, err = kernel.Run(t.Context(), runtime.Launch{Grid: once}, false)
	assert.ErrorContains(t, err, "use --index-bits 64")
}
