// NVIDIA's driver 580 lets a selection of f16 overwrite the value that it passes over.
// vkrun: --grid 1 --block 1
// vkrun: --arg outf16=ones
// vkrun: --arg v510=-2.8515625
// vkrun: --arg v506=1
// vkrun: --arg v503=true
// vkrun: --arg v497=-3
// vkrun: --arg v493=-1.9140625
module {
  gpu.module @m {
    gpu.func @k(%outf16: memref<48x128xf16>, %v510: f16, %v506: f16, %v503: i1, %v497: f16, %v493: f16) kernel {
      %t0 = arith.constant 11 : index
      %v498 = arith.addf %v493, %v497 : f16
      %v507 = arith.select %v503, %v506, %v497 : f16
      %v511 = arith.addf %v507, %v510 : f16
      %v512 = arith.minnumf %v511, %v498 : f16
      %v513 = arith.constant 42 : index
      memref.store %v512, %outf16[%v513, %t0] : memref<48x128xf16>
      gpu.return
    }
  }
}
