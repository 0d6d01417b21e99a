// linalg.generic: adds a bias to each row, then takes the maximum with zero.
// The kernel is as --convert-parallel-loops-to-gpu leaves it, for -O2 to schedule.
//
// vkrun: -D ROWS=16384 -D COLS=4096 --small ROWS=301 --small COLS=517

module attributes {gpu.container_module} {
  func.func @main(%arg0: memref<${ROWS}x${COLS}xf32>, %arg1: memref<${COLS}xf32>, %arg2: memref<${ROWS}x${COLS}xf32>) {
    %c1 = arith.constant 1 : index
    %rows = arith.constant ${ROWS} : index
    %cols = arith.constant ${COLS} : index
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%rows, %cols, %c1) threads in (%c1, %c1, %c1)  args(%arg0 : memref<${ROWS}x${COLS}xf32>, %arg1 : memref<${COLS}xf32>, %arg2 : memref<${ROWS}x${COLS}xf32>)
    return
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%arg0: memref<${ROWS}x${COLS}xf32>, %arg1: memref<${COLS}xf32>, %arg2: memref<${ROWS}x${COLS}xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: ${ROWS}, ${COLS}, 1>} {
      %cst = arith.constant 0.000000e+00 : f32
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %0 = memref.load %arg0[%block_id_x, %block_id_y] : memref<${ROWS}x${COLS}xf32>
      %1 = memref.load %arg1[%block_id_y] : memref<${COLS}xf32>
      %2 = arith.addf %0, %1 : f32
      %3 = arith.maximumf %2, %cst : f32
      memref.store %3, %arg2[%block_id_x, %block_id_y] : memref<${ROWS}x${COLS}xf32>
      gpu.return
    }
  }
}
