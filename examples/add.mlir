// Adds two vectors, one element for each invocation:
//
//   vkrun examples/add.mlir --grid 64x1x1
//
// 64 workgroups of 256 invocations cover the 16384 elements.
gpu.module @kernels {
  gpu.func @add(%a: memref<16384xf32>, %b: memref<16384xf32>, %sum: memref<16384xf32>)
      kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %i = gpu.global_id x
    %x = memref.load %a[%i] : memref<16384xf32>
    %y = memref.load %b[%i] : memref<16384xf32>
    %z = arith.addf %x, %y : f32
    memref.store %z, %sum[%i] : memref<16384xf32>
    gpu.return
  }
}
