// A select between the constants -0 and 1 keeps the sign.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f32: memref<3x16xf32>) kernel {
      %v81 = arith.constant -0.0 : f32
      %v90 = arith.constant -3.0 : f32
      %v91 = arith.constant 1.0 : f32
      %v92 = math.clampf %v81 to [%v90, %v91] : f32
      %v170 = arith.constant 0 : index
      %t0 = arith.constant 0 : index
      memref.store %v92, %out_f32[%v170, %t0] : memref<3x16xf32>
      gpu.return
    }
  }
}
