// NVIDIA's driver 580 holds |NaN| to be above a negative number, also after a loop.
// vkrun: --grid 1 --block 1 -O0
// vkrun: --arg out_f32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f32: memref<15x64xf32>) kernel {
      %t0 = arith.constant 11 : index
      %v352 = arith.constant 1 : index
      %v354 = arith.constant 0 : index
      %v355 = arith.constant 1 : index
      %t1 = arith.constant 0x7FC00000 : f32
      %v361 = scf.for %v353 = %v354 to %v352 step %v355 iter_args(%v351 = %t1) -> (f32) {
        %v362 = math.absf %v351 : f32
        scf.yield %v362 : f32
      }
      %v363 = arith.constant -0.5 : f32
      %v364 = arith.cmpf ogt, %v361, %v363 : f32
      %v365 = arith.uitofp %v364 : i1 to f32
      %v994 = arith.constant 7 : index
      memref.store %v365, %out_f32[%v994, %t0] : memref<15x64xf32>
      gpu.return
    }
  }
}
