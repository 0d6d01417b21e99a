// NVIDIA's driver 580 negates a word that is shifted left by 31, as in the extension of an i33.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_i64=ones
// vkrun: --arg v58=32767
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i64: memref<2x48xi64>, %v58: i16) kernel {
      %t0 = arith.constant 0 : index
      %t1 = arith.constant -32767 : i16
      %v64 = arith.maxui %v58, %t1 : i16
      %v65 = arith.extsi %v64 : i16 to i33
      %v1004 = arith.extsi %v65 : i33 to i64
      %v1162 = arith.constant 0 : index
      memref.store %v1004, %out_i64[%v1162, %t0] : memref<2x48xi64>
      gpu.return
    }
  }
}
