// linalg.transpose.
// The kernel is as --convert-parallel-loops-to-gpu leaves it, for -O2 to schedule.
//
// vkrun: -D N=8192 --small N=301

module attributes {gpu.container_module} {
  func.func @main(%arg0: memref<${N}x${N}xf32>, %arg1: memref<${N}x${N}xf32>) {
    %c1 = arith.constant 1 : index
    %n = arith.constant ${N} : index
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%n, %n, %c1) threads in (%c1, %c1, %c1)  args(%arg0 : memref<${N}x${N}xf32>, %arg1 : memref<${N}x${N}xf32>)
    return
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%arg0: memref<${N}x${N}xf32>, %arg1: memref<${N}x${N}xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: ${N}, ${N}, 1>} {
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %0 = memref.load %arg0[%block_id_y, %block_id_x] : memref<${N}x${N}xf32>
      memref.store %0, %arg1[%block_id_x, %block_id_y] : memref<${N}x${N}xf32>
      gpu.return
    }
  }
}
