package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"log"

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
