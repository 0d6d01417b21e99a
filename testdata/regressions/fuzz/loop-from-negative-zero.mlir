// NVIDIA's driver 580 loses the sign of a zero that a loop carries among whole numbers.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f32=ones
// vkrun: --arg v201=2
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f32: memref<4x128xf32>, %v201: index) kernel {
      %t0 = arith.constant 0 : index
      %v205 = arith.constant -0.0 : f32
      %t1 = arith.constant 0 : index
      %v206 = affine.for %v191 = max affine_map<(d0) -> (d0, -1)>(%t1) to min affine_map<(d0) -> (d0 + 4, 4)>(%v201) step 3 iter_args(%v202 = %v205) -> (f32) {
        %v217 = math.floor %v202 : f32
        affine.yield %v217 : f32
      }
      %v385 = arith.constant 3 : index
      memref.store %v206, %out_f32[%v385, %t0] : memref<4x128xf32>
      gpu.return
    }
  }
}
