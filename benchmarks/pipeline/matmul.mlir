// linalg.matmul, whose products are rounded before they are added.
// The kernel is as --convert-parallel-loops-to-gpu leaves it, for -O2 to schedule.
//
// vkrun: -D N=4096 --small N=150

module attributes {gpu.container_module} {
  func.func @main(%arg0: memref<${N}x${N}xf32>, %arg1: memref<${N}x${N}xf32>, %arg2: memref<${N}x${N}xf32>) {
    %n = arith.constant ${N} : index
    %c1 = arith.constant 1 : index
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%n, %n, %c1) threads in (%c1, %c1, %c1)  args(%arg0 : memref<${N}x${N}xf32>, %arg1 : memref<${N}x${N}xf32>, %arg2 : memref<${N}x${N}xf32>)
    return
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%arg0: memref<${N}x${N}xf32>, %arg1: memref<${N}x${N}xf32>, %arg2: memref<${N}x${N}xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: ${N}, ${N}, 1>} {
      %c1 = arith.constant 1 : index
      %n = arith.constant ${N} : index
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      scf.for %arg3 = %c0 to %n step %c1 {
        %0 = memref.load %arg0[%block_id_x, %arg3] : memref<${N}x${N}xf32>
        %1 = memref.load %arg1[%arg3, %block_id_y] : memref<${N}x${N}xf32>
        %2 = memref.load %arg2[%block_id_x, %block_id_y] : memref<${N}x${N}xf32>
        %3 = arith.mulf %0, %1 : f32
        %4 = arith.addf %2, %3 : f32
        memref.store %4, %arg2[%block_id_x, %block_id_y] : memref<${N}x${N}xf32>
      }
      gpu.return
    }
  }
}
