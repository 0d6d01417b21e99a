// Prefetches and promises about aliasing change no result: out is twice in.
// vkrun: --grid 1 --block 4 --arg in=iota --print out

gpu.module @kernels {
  gpu.func @hints(%in: memref<4xi32>, %out: memref<4xi32>) kernel {
    %t = gpu.thread_id x
    %from, %to = memref.distinct_objects %in, %out : memref<4xi32>, memref<4xi32>
    affine.prefetch %from[symbol(%t) + 100], read, locality<3>, data : memref<4xi32>
    %x = memref.load %from[%t] : memref<4xi32>
    %twice = arith.addi %x, %x : i32
    memref.store %twice, %to[%t] : memref<4xi32>
    gpu.return
  }
}

// CHECK: [0, 2, 4, 6]
