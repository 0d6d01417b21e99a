// An i32 that was extended to i64 is compared with a constant.
// vkrun: --grid 1 --block 4 --arg in=1,-8,2,100
gpu.module @kernels {
  gpu.func @fuzz(%in: memref<4xi32>, %out: memref<4xi32>) kernel {
    %i = gpu.thread_id x
    %x = memref.load %in[%i] : memref<4xi32>
    %wide = arith.extsi %x : i32 to i64
    %two = arith.constant 2 : i64
    %less = arith.cmpi slt, %wide, %two : i64
    %result = arith.extui %less : i1 to i32
    memref.store %result, %out[%i] : memref<4xi32>
    gpu.return
  }
}
