package compiler_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"

	"github.com/vkrun/vkrun/compiler"
	"github.com/vkrun/vkrun/kernels"
)

const scale = `
gpu.module @kernels {
  gpu.func @scale(%data: memref<?xf32>, %factor: f32) kernel {
    %i = gpu.global_id x
    %x = memref.load %data[%i] : memref<?xf32>
    %y = arith.mulf %x, %factor : f32
    memref.store %y, %data[%i] : memref<?xf32>
    gpu.return
  }
}`

func ExampleCompile() {
	binary, err := compiler.Compile(context.Background(), scale, compiler.Options{Block: [3]int{64, 1, 1}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("magic number %#08x\n", binary.SPIRV[0])

	// The ABI says what goes into the push constants.
	for _, field := range binary.Layout.Kernels[0].Fields {
		fmt.Printf("byte %d: %s of argument %d\n", field.Offset, field.Kind, field.Arg)
	}
	// Output:
	// magic number 0x07230203
	// byte 0: size of argument 0
	// byte 4: scalar of argument 1
}

func ExampleCompile_missingCapability() {
	const source = `gpu.module @kernels {
  gpu.func @raise(%data: memref<i64>, %least: i64) kernel {
    %old = memref.atomic_rmw maxs %least, %data[] : (i64, memref<i64>) -> i64
    gpu.return
  }
}`
	_, err := compiler.Compile(context.Background(), source, compiler.Options{Filename: "raise.mlir", Without: []string{"Int64Atomics"}})
	fmt.Printf("%.13s\n", err)
	// Output: raise.mlir:3:
}

// A library kernel has its sizes and its launch in "// vkrun:" lines.
func ExampleCompile_library() {
	source, err := fs.ReadFile(kernels.FS, "saxpy.mlir")
	if err != nil {
		log.Fatal(err)
	}
	binary, err := compiler.Compile(context.Background(), string(source), compiler.Options{Defines: map[string]string{"N": "4096"}})
	if err != nil {
		log.Fatal(err)
	}
	kernel := binary.Layout.Kernels[0]
	fmt.Println(binary.Grid, kernel.Block, kernel.Arguments[2].Buffer.Access, len(binary.Warnings))
	// Output: [4 1 1] [256 1 1] read_write 0
}
