// linalg.reduce: sums each row, in any order.
// The kernel is as --convert-parallel-loops-to-gpu leaves it, for -O2 to schedule.
//
// vkrun: -D ROWS=16384 -D COLS=4096 --small ROWS=301 --small COLS=517

module attributes {gpu.container_module} {
  func.func @main(%arg0: memref<${ROWS}x${COLS}xf32>, %arg1: memref<${ROWS}xf32>) {
    %c1 = arith.constant 1 : index
    %rows = arith.constant ${ROWS} : index
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%rows, %c1, %c1) threads in (%c1, %c1, %c1)  args(%arg0 : memref<${ROWS}x${COLS}xf32>, %arg1 : memref<${ROWS}xf32>)
    return
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%arg0: memref<${ROWS}x${COLS}xf32>, %arg1: memref<${ROWS}xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: ${ROWS}, 1, 1>} {
      %c1 = arith.constant 1 : index
      %cols = arith.constant ${COLS} : index
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      scf.for %arg2 = %c0 to %cols step %c1 {
        %0 = memref.load %arg0[%block_id_x, %arg2] : memref<${ROWS}x${COLS}xf32>
        %1 = memref.load %arg1[%block_id_x] : memref<${ROWS}xf32>
        %2 = arith.addf %0, %1 fastmath<reassoc> : f32
        memref.store %2, %arg1[%block_id_x] : memref<${ROWS}xf32>
      }
      gpu.return
    }
  }
}
