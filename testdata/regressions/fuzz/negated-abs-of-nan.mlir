// NVIDIA's driver 580 holds -|NaN| to be below a positive number.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f32: memref<28x128xf32>) kernel {
      %t0 = arith.constant 1 : index
      %t1 = arith.constant 0x7FC00000 : f32
      %v797 = math.absf %t1 : f32
      %v798 = arith.negf %v797 : f32
      %v799 = arith.constant 0.007910926 : f32
      %v800 = arith.cmpf olt, %v798, %v799 : f32
      %v805 = arith.constant 0x7F800000 : f32
      %t2 = arith.constant 0.0 : f32
      %v806 = arith.select %v800, %t2, %v805 : f32
      %v1019 = arith.constant 22 : index
      memref.store %v806, %out_f32[%v1019, %t0] : memref<28x128xf32>
      gpu.return
    }
  }
}
