package outline_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlir/outline"
)

func parse(t *testing.T, text string) *mlir.Module {
	t.Helper()
	m, err := mlir.Parse("test.mlir", text)
	require.NoError(t, err)
	return m
}

func TestLaunches(t *testing.T) {
	m := parse(t, `
func.func @main(%out: memref<8xindex>, %n: index) {
  %one = arith.constant 1 : index
  %token = gpu.launch async blocks(%bx, %by, %bz) in (%gx = %n, %gy = %one, %gz = %one)
      threads(%tx, %ty, %tz) in (%sx = %one, %sy = %one, %sz = %one) workgroup(%tile : memref<4xf32, 3>) {
    cf.br ^next
  ^next:
    %sum = arith.addi %n, %one : index
    memref.store %sum, %out[%ty] : memref<8xindex>
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %one, %gz = %one) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %one, %sz = %one) {
    gpu.printf "%d", %gx : index
    gpu.terminator
  }
  return
}`)
	want := parse(t, `
module attributes {gpu.container_module} {
  func.func @main(%out: memref<8xindex>, %n: index) {
    %one = arith.constant 1 : index
    %token = gpu.launch_func async @main_kernel::@main_kernel blocks in (%n, %one, %one) threads in (%one, %one, %one)
      args(%n : index, %out : memref<8xindex>)
    gpu.launch_func @main_kernel_0::@main_kernel blocks in (%n, %one, %one) threads in (%n, %one, %one)
    return
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%n: index, %out: memref<8xindex>) workgroup(%tile : memref<4xf32, 3>) kernel
        attributes {known_block_size = array<i32: 1, 1, 1>} {
      %one = arith.constant 1 : index
      %ty = gpu.thread_id y
      cf.br ^next
    ^next:
      %sum = arith.addi %n, %one : index
      memref.store %sum, %out[%ty] : memref<8xindex>
      gpu.return
    }
  }
  gpu.module @main_kernel_0 {
    gpu.func @main_kernel() kernel {
      %gx = gpu.grid_dim x
      gpu.printf "%d", %gx : index
      gpu.return
    }
  }
}`)
	before := mlir.Print(m)
	got := outline.Launches(m)
	require.NoError(t, mlir.Verify(got))
	require.Equal(t, mlir.Print(want), mlir.Print(got))
	require.Equal(t, before, mlir.Print(m), "the parsed module is not modified")
	require.Same(t, got, outline.Launches(got))
}
