package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"

	"github.com/vkrun/vkrun/kernels"
	"github.com/vkrun/vkrun/runtime"
)

const saxpy = `
gpu.module @kernels {
  gpu.func @saxpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) kernel {
    %i = gpu.global_id x
    %xi = memref.load %x[%i] : memref<?xf32>
    %yi = memref.load %y[%i] : memref<?xf32>
    %sum = math.fma %a, %xi, %yi : f32
    memref.store %sum, %y[%i] : memref<?xf32>
    gpu.return
  }
}`

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// The slice x goes to the device with each run; the buffer y stays there.
func Example() {
	ctx := context.Background()
	device := must(runtime.Open(ctx, runtime.Options{}))
	defer func() { _ = device.Close() }()

	kernel := must(device.Load(ctx, saxpy, runtime.LoadOptions{}))
	x := []float32{1, 2, 3, 4}
	y := must(device.NewBuffer(ctx, make([]float32, 4)))
	for range 3 {
		must(kernel.Run(ctx, runtime.Launch{Block: [3]int{4}}, 0.5, x, y))
	}
	sums := make([]float32, 4)
	fmt.Println(y.Read(ctx, sums), sums)
	// Output: <nil> [1.5 3 4.5 6]
}

// A checked run finds a fault before the device sees it.
func ExampleKernel_Run_check() {
	ctx := context.Background()
	device := must(runtime.Open(ctx, runtime.Options{}))
	defer func() { _ = device.Close() }()

	kernel := must(device.Load(ctx, saxpy, runtime.LoadOptions{}))
	tooShort := make([]float32, 3)
	_, err := kernel.Run(ctx, runtime.Launch{Block: [3]int{4}, Check: true}, 2, tooShort, make([]float32, 4))
	fmt.Println(errors.Is(err, runtime.ErrFault))
	// Output: true
}

func ExampleBatch() {
	ctx := context.Background()
	device := must(runtime.Open(ctx, runtime.Options{}))
	defer func() { _ = device.Close() }()

	kernel, launch := must(device.Load(ctx, saxpy, runtime.LoadOptions{})), runtime.Launch{Block: [3]int{2}}
	x, y := must(device.NewBuffer(ctx, []float32{1, 2})), must(device.NewBuffer(ctx, []float32{0, 0}))
	batch := device.NewBatch()
	defer batch.Close()
	must(batch, batch.Add(kernel, launch, 1, x, y))
	must(batch, batch.Add(kernel, launch, 1, y, x)) // waits for the first, which writes y
	for range 3 {
		must(batch, batch.Run(ctx))
	}
	got := make([]float32, 2)
	fmt.Println(x.Read(ctx, got), got, batch.Result().Time > 0)
	// Output: <nil> [13 26] true
}

func ExampleBuffer_Slice() {
	ctx := context.Background()
	device := must(runtime.Open(ctx, runtime.Options{}))
	defer func() { _ = device.Close() }()

	data := []float32{1, 2, 3, 4, 5}
	kernel, whole := must(device.Load(ctx, saxpy, runtime.LoadOptions{})), must(device.NewBuffer(ctx, data))
	must(kernel.Run(ctx, runtime.Launch{Block: [3]int{2}}, 10, must(whole.Slice(0, 2)), must(whole.Slice(3, 5))))
	fmt.Println(whole.Read(ctx, data), data)
	// Output: <nil> [1 2 3 14 25]
}

// The library's sum is a host program with two launches.
func ExampleDevice_Load_hostProgram() {
	ctx := context.Background()
	device := must(runtime.Open(ctx, runtime.Options{}))
	defer func() { _ = device.Close() }()

	source := string(must(fs.ReadFile(kernels.FS, "sum.mlir")))
	sum := must(device.Load(ctx, source, runtime.LoadOptions{Entry: "main", Defines: map[string]string{"N": "4", "STEPS": "1"}}))
	total := []float32{0}
	must(sum.Run(ctx, runtime.Launch{}, []float32{1, 2, 3, 4}, total))
	fmt.Println(total)
	// Output: [10]
}

func ExampleError() {
	ctx := context.Background()
	device := must(runtime.Open(ctx, runtime.Options{}))
	defer func() { _ = device.Close() }()

	kernel := must(device.Load(ctx, saxpy, runtime.LoadOptions{}))
	_, err := kernel.Run(ctx, runtime.Launch{Block: [3]int{4}, Check: true}, 2, make([]float32, 3), make([]float32, 4))
	if e, ok := errors.AsType[*runtime.Error](err); ok {
		fmt.Println(e.Findings[0].Kind, e.Findings[0].Line, e.Findings[0].Subject, len(e.Mismatches))
	}
	// Output: out-of-bounds 5 %x 0
}

func ExampleResult_Warnings() {
	ctx := context.Background()
	device := must(runtime.Open(ctx, runtime.Options{}))
	defer func() { _ = device.Close() }()

	// Both invocations update the same element.
	kernel := must(device.Load(ctx, "// vkrun: --allow data-race --allow inconclusive"+saxpy, runtime.LoadOptions{}))
	result := must(kernel.Run(ctx, runtime.Launch{Block: [3]int{1, 2}, Check: true}, 0, []float32{1}, []float32{1}))
	fmt.Println(result.Warnings()[0].Kind)
	// Output: data-race
}
