// linalg.conv_2d_nhwc_hwcf with 3x3 filters.
// The kernel is as --convert-parallel-loops-to-gpu leaves it, for -O2 to schedule.
//
// vkrun: -D BATCH=8 -D SIZE=128 -D CHANNELS=64 --small BATCH=2 --small SIZE=19 --small CHANNELS=24

#map = affine_map<(d0)[s0] -> (d0 + s0)>
module attributes {gpu.container_module} {
  func.func @main(%arg0: memref<${BATCH}x${SIZE + 2}x${SIZE + 2}x${CHANNELS}xf32>, %arg1: memref<3x3x${CHANNELS}x${CHANNELS}xf32>, %arg2: memref<${BATCH}x${SIZE}x${SIZE}x${CHANNELS}xf32>) {
    %c1 = arith.constant 1 : index
    %batch = arith.constant ${BATCH} : index
    %size = arith.constant ${SIZE} : index
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%batch, %size, %size) threads in (%c1, %c1, %c1)  args(%arg0 : memref<${BATCH}x${SIZE + 2}x${SIZE + 2}x${CHANNELS}xf32>, %arg1 : memref<3x3x${CHANNELS}x${CHANNELS}xf32>, %arg2 : memref<${BATCH}x${SIZE}x${SIZE}x${CHANNELS}xf32>)
    return
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%arg0: memref<${BATCH}x${SIZE + 2}x${SIZE + 2}x${CHANNELS}xf32>, %arg1: memref<3x3x${CHANNELS}x${CHANNELS}xf32>, %arg2: memref<${BATCH}x${SIZE}x${SIZE}x${CHANNELS}xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: ${BATCH}, ${SIZE}, ${SIZE}>} {
      %c3 = arith.constant 3 : index
      %c1 = arith.constant 1 : index
      %channels = arith.constant ${CHANNELS} : index
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %block_id_z = gpu.block_id  z
      scf.for %arg3 = %c0 to %channels step %c1 {
        scf.for %arg4 = %c0 to %c3 step %c1 {
          scf.for %arg5 = %c0 to %c3 step %c1 {
            scf.for %arg6 = %c0 to %channels step %c1 {
              %0 = affine.apply #map(%arg4)[%block_id_y]
              %1 = affine.apply #map(%arg5)[%block_id_z]
              %2 = memref.load %arg0[%block_id_x, %0, %1, %arg6] : memref<${BATCH}x${SIZE + 2}x${SIZE + 2}x${CHANNELS}xf32>
              %3 = memref.load %arg1[%arg4, %arg5, %arg6, %arg3] : memref<3x3x${CHANNELS}x${CHANNELS}xf32>
              %4 = memref.load %arg2[%block_id_x, %block_id_y, %block_id_z, %arg3] : memref<${BATCH}x${SIZE}x${SIZE}x${CHANNELS}xf32>
              %5 = arith.mulf %2, %3 : f32
              %6 = arith.addf %4, %5 : f32
              memref.store %6, %arg2[%block_id_x, %block_id_y, %block_id_z, %arg3] : memref<${BATCH}x${SIZE}x${SIZE}x${CHANNELS}xf32>
            }
          }
        }
      }
      gpu.return
    }
  }
}
