// NVIDIA's driver 580 finds the constant -0 in the bits of a bf16, and loses its sign.
// vkrun: --grid 1 --block 1 -O0
// vkrun: --arg out_bf16=ones
// vkrun: --arg v638=8
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_bf16: memref<16x32xbf16>, %v638: bf16) kernel {
      %t0 = arith.constant 0 : index
      %v642 = arith.constant 4.0 : bf16
      %v643 = arith.cmpf ult, %v638, %v642 : bf16
      %v644 = arith.constant -1.0 : bf16
      %v645 = arith.constant -0.0 : bf16
      %v646 = arith.select %v643, %v644, %v645 : bf16
      %v647 = math.floor %v646 : bf16
      %v1078 = arith.constant 12 : index
      memref.store %v647, %out_bf16[%v1078, %t0] : memref<16x32xbf16>
      gpu.return
    }
  }
}
