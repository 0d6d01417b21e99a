// A second-order filter in fixed point: 64-bit sums of signed products, rounded and saturated to 24 bits.
// vkrun: -D N=1048576 --small N=512 --grid ${N / 256} --block 256 --arg a=-500000000..500000000 --arg x=-8388608..8388607
gpu.module @kernels {
  func.func @add_product(%sum: i64, %a: i32, %b: i32) -> i64 {
    %x = arith.extsi %a : i32 to i64
    %y = arith.extsi %b : i32 to i64
    %product = arith.muli %x, %y : i64
    %next = arith.addi %sum, %product : i64
    return %next : i64
  }
  gpu.func @biquad(%a: memref<${N}x4xi32>, %x: memref<256xi32>, %y: memref<${N}xi32>) kernel {
    %i = gpu.global_id x
    %zero = arith.constant 0 : i32
    %least = arith.constant -8388608 : i32
    %most = arith.constant 8388607 : i32
    %half = arith.constant 134217728 : i64
    %point = arith.constant 28 : i64
    %b0 = affine.load %a[%i, 0] : memref<${N}x4xi32>
    %b1 = affine.load %a[%i, 1] : memref<${N}x4xi32>
    %a1 = affine.load %a[%i, 2] : memref<${N}x4xi32>
    %a2 = affine.load %a[%i, 3] : memref<${N}x4xi32>
    %r:3 = affine.for %k = 0 to 256 iter_args(%x1 = %zero, %y1 = %zero, %y2 = %zero) -> (i32, i32, i32) {
      %x0 = affine.load %x[%k] : memref<256xi32>
      %s0 = func.call @add_product(%half, %b0, %x0) : (i64, i32, i32) -> i64
      %s1 = func.call @add_product(%s0, %b1, %x1) : (i64, i32, i32) -> i64
      %s2 = func.call @add_product(%s1, %a1, %y1) : (i64, i32, i32) -> i64
      %s3 = func.call @add_product(%s2, %a2, %y2) : (i64, i32, i32) -> i64
      %whole = arith.shrsi %s3, %point : i64
      %sample = arith.trunci %whole : i64 to i32
      %raised = arith.maxsi %sample, %least : i32
      %y0 = arith.minsi %raised, %most : i32
      affine.yield %x0, %y0, %y1 : i32, i32, i32
    }
    memref.store %r#1, %y[%i] : memref<${N}xi32>
    gpu.return
  }
}
