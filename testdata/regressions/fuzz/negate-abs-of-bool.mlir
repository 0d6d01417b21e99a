// NVIDIA's driver 580 gives +0 for -|x| where x is a converted bool.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f32: memref<25x39xf32>) kernel {
      %t0 = arith.constant 0 : index
      %v653 = arith.constant -2.0 : f32
      %t1 = arith.constant 0.0 : f32
      %v654 = arith.cmpf ult, %t1, %v653 : f32
      %v655 = arith.sitofp %v654 : i1 to f32
      %v656 = math.absf %v655 : f32
      %v657 = arith.negf %v656 : f32
      %v960 = arith.constant 21 : index
      memref.store %v657, %out_f32[%v960, %t0] : memref<25x39xf32>
      gpu.return
    }
  }
}
