// NVIDIA's driver 580 holds |NaN| to be above a negative number, also after a selection.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f32: memref<35x32xf32>) kernel {
      %t0 = arith.constant 4 : index
      %t1 = arith.constant 0x7FC00000 : f32
      %v333 = math.absf %t1 : f32
      %v334 = arith.constant 2.8028898 : f32
      %v335 = arith.minimumf %v333, %v334 : f32
      %v336 = arith.constant -2.0 : f32
      %v337 = arith.cmpf oge, %v335, %v336 : f32
      %t2 = arith.constant 0.0 : f32
      %v343 = arith.select %v337, %t2, %v333 : f32
      %v1057 = arith.constant 7 : index
      memref.store %v343, %out_f32[%v1057, %t0] : memref<35x32xf32>
      gpu.return
    }
  }
}
