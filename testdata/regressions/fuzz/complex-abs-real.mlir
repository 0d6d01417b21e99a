// PoCL 7.1 takes the greater of |x| and a constant 0 to be 0 for a negative x.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f32=ones
// vkrun: --arg v91=-8.527214e-07
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f32: memref<2x32xf32>, %v91: f32) kernel {
      %t0 = arith.constant 1 : index
      %v92 = arith.constant -0.0 : f32
      %v93 = complex.create %v91, %v92 : complex<f32>
      %v94 = complex.abs %v93 : complex<f32>
      %v166 = arith.constant 1 : index
      memref.store %v94, %out_f32[%v166, %t0] : memref<2x32xf32>
      gpu.return
    }
  }
}
