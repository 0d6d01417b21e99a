// NVIDIA's driver 580 gets two f16 maxima over a negation wrong.
// vkrun: --grid 1 --block 1
// vkrun: --arg s327=3.3964844
// vkrun: --arg out_f16=ones
// vkrun: --arg v325=-2
// vkrun: --arg v227=1.7480469
module {
  gpu.module @kernels {
    gpu.func @fuzz(%s327: f16, %out_f16: memref<16x16xf16>, %v325: f16, %v227: f16) kernel {
      %t0 = arith.constant 0 : index
      %v228 = arith.negf %v227 : f16
      %v326 = arith.negf %v325 : f16
      %v328 = arith.maxnumf %v326, %s327 : f16
      %v329 = arith.maxnumf %v328, %v325 : f16
      %v966 = arith.constant 3 : index
      memref.store %v228, %out_f16[%v966, %t0] : memref<16x16xf16>
      %v970 = arith.constant 5 : index
      memref.store %v329, %out_f16[%v970, %t0] : memref<16x16xf16>
      gpu.return
    }
  }
}
