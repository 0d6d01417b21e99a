// NVIDIA's driver 580 gets the range of an arithmetic shift wrong if a sum shows it the sign bit.
// vkrun: --grid 1 --block 32 --arg x=1 --expect out=7
gpu.module @kernels {
  gpu.func @shift(%x: memref<32xi32>, %out: memref<32xi32>) kernel {
    %i = gpu.thread_id x
    %one = arith.constant 1 : i32
    %two = arith.constant 2 : i32
    %seven = arith.constant 7 : i32
    %least = arith.constant -2147483648 : i32
    %v = memref.load %x[%i] : memref<32xi32>
    %half = arith.shrui %v, %one : i32
    %negative = arith.addi %half, %least : i32
    %quarter = arith.shrsi %negative, %two : i32
    %below = arith.cmpi ule, %quarter, %negative : i32
    %result = arith.select %below, %v, %seven : i32
    memref.store %result, %out[%i] : memref<32xi32>
    gpu.return
  }
}
