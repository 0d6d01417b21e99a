// The squares in complex.atan2 must not overflow.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f32: memref<3x32xf32>) kernel {
      %t0 = arith.constant 5 : index
      %v61 = arith.constant 3.2078176 : f32
      %t1 = arith.constant -2.5698737e+22 : f32
      %v71 = complex.create %v61, %t1 : complex<f32>
      %v72 = complex.atan2 %v71, %v71 : complex<f32>
      %v121 = complex.re %v72 : complex<f32>
      %v122 = arith.constant 1 : index
      memref.store %v121, %out_f32[%v122, %t0] : memref<3x32xf32>
      gpu.return
    }
  }
}
