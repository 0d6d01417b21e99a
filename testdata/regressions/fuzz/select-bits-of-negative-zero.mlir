// Mesa 22 takes a choice between integers with the bits of -0 and 1.0 for a converted bool.
// vkrun: --grid 1 --block 1 --without Int8,Float16
// vkrun: --arg out_f16=ones
// vkrun: --arg v21=true
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f16: memref<4x64xf16>, %v21: i1) kernel {
      %v22 = arith.constant -0.0 : f16
      %v23 = arith.constant 1.0 : f16
      %v24 = arith.select %v21, %v22, %v23 : f16
      %v67 = arith.constant 0 : index
      %t0 = arith.constant 0 : index
      memref.store %v24, %out_f16[%v67, %t0] : memref<4x64xf16>
      gpu.return
    }
  }
}
