// PoCL 7.1 drops the store of a constant NaN that has been rounded.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f32: memref<10x8xf32>) kernel {
      %t0 = arith.constant 0 : index
      %t1 = arith.constant 0.0 : f32
      %v316 = math.floor %t1 : f32
      %v375 = arith.constant 0xFFC00000 : f32
      %v376 = math.floor %v375 : f32
      %v427 = arith.constant 7 : index
      memref.store %v316, %out_f32[%v427, %t0] : memref<10x8xf32>
      %v428 = arith.constant 8 : index
      memref.store %v376, %out_f32[%v428, %t0] : memref<10x8xf32>
      gpu.return
    }
  }
}
