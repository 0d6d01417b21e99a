// Without 64-bit atomics a sum is made a word at a time, with its carries.
// vkrun: --grid 2 --block 50 --without Int64 --arg sum=4294967295 --print sum
gpu.module @kernels {
  gpu.func @atomics_i64_in_halves(%sum: memref<1xi64>) kernel {
    %c0 = arith.constant 0 : index
    %step = arith.constant -3000000007 : i64
    %t = gpu.global_id x
    %n = arith.index_cast %t : index to i64
    %x = arith.muli %n, %step : i64
    %old = memref.atomic_rmw addi %x, %sum[%c0] : (i64, memref<1xi64>) -> i64
    gpu.return
  }
}

// CHECK: [-14845705067355]
