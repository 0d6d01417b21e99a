// NVIDIA's driver 580 gives +0 for a choice between -0 and 1.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f32=ones
// vkrun: --arg v117=2.5150619
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f32: memref<5x48xf32>, %v117: f32) kernel {
      %t0 = arith.constant 0 : index
      %v114 = arith.constant 1.0 : f32
      %v118 = arith.cmpf olt, %v114, %v117 : f32
      %v119 = arith.constant -0.0 : f32
      %v120 = arith.select %v118, %v119, %v114 : f32
      %v214 = arith.constant 4 : index
      memref.store %v120, %out_f32[%v214, %t0] : memref<5x48xf32>
      gpu.return
    }
  }
}
