// PoCL 7.1 takes the absolute value of the least integer for undefined.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_i32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<10x8xi32>) kernel {
      %t0 = arith.constant 1 : index
      %t1 = arith.constant -2147483648 : i32
      %v407 = math.absi %t1 : i32
      %v439 = arith.constant 8 : index
      memref.store %v407, %out_i32[%v439, %t0] : memref<10x8xi32>
      gpu.return
    }
  }
}
