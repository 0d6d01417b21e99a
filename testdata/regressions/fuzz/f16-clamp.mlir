// NVIDIA's driver 580 gives NaN for the bits of a clamped f16.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f16=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f16: memref<17x35xf16>) kernel {
      %t0 = arith.constant 2 : index
      %t1 = arith.constant 0.3190918 : f16
      %v529 = arith.constant 0.0 : f16
      %v530 = arith.maxnumf %t1, %v529 : f16
      %v531 = arith.constant 2.3417969 : f16
      %v532 = arith.minnumf %v531, %v530 : f16
      %v533 = math.ceil %v532 : f16
      %v1065 = arith.constant 7 : index
      memref.store %v533, %out_f16[%v1065, %t0] : memref<17x35xf16>
      gpu.return
    }
  }
}
