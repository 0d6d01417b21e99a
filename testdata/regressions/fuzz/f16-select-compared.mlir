// NVIDIA's driver 580 lets a selection of f16 overwrite the value that it passes over.
// vkrun: --grid 1 --block 1
// vkrun: --arg outf16=ones
// vkrun: --arg v197=-1
// vkrun: --arg v181=true
// vkrun: --arg v175=-0
// vkrun: --arg v168=1
// vkrun: --arg v184=-1
module {
  gpu.module @m {
    gpu.func @k(%outf16: memref<48x128xf16>, %v197: f16, %v181: i1, %v175: f16, %v168: f16, %v184: f16) kernel {
      %t0_ = arith.constant 6 : index
      %v176 = arith.subf %v175, %v168 : f16
      %v185 = arith.select %v181, %v184, %v175 : f16
      %v186 = arith.cmpf uge, %v176, %v185 : f16
      %v198 = arith.subf %v197, %v185 : f16
      %t0 = arith.constant 0.0 : f16
      %v199 = arith.cmpf oeq, %t0, %v198 : f16
      %v200 = arith.andi %v186, %v199 : i1
      %t1 = arith.constant 65504.0 : f16
      %v207 = arith.constant 0.0 : f16
      %v208 = arith.select %v200, %t1, %v207 : f16
      %v209 = arith.constant 17 : index
      memref.store %v208, %outf16[%v209, %t0_] : memref<48x128xf16>
      gpu.return
    }
  }
}
