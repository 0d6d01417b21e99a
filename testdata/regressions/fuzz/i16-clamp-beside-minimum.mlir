// NVIDIA's driver 580 does the two minima in one instruction, and clamps both results at 0.
// vkrun: --grid 1 --block 1
// vkrun: --arg in_f16=2536,1.0244141,716,-2.8691406,7.5,+Inf,1.7344952e-05,-6.5,-10,-74.0625,-5.5,-4,3.3808594,2.1679688,5,-0.0022678375
// vkrun: --arg out_i32=ones
// vkrun: --arg v674=-1
// vkrun: --arg v585=-1
module {
  gpu.module @kernels {
    gpu.func @fuzz(%in_f16: memref<16xf16>, %out_i32: memref<6x32xi32>, %v674: i16, %v585: i16) kernel {
      %t0 = arith.constant 12 : index
      %v586 = arith.constant -10838 : i16
      %v587 = arith.minsi %v586, %v585 : i16
      %t1 = arith.constant 0 : i16
      %v588 = arith.maxsi %t1, %v587 : i16
      %t2 = arith.constant 0 : index
      %v662 = memref.load %in_f16[%t2] : memref<16xf16>
      %v663 = arith.extf %v662 : f16 to f32
      %t3 = arith.constant 0.0 : f32
      %v665 = arith.cmpf one, %t3, %v663 : f32
      %v666 = arith.extsi %v665 : i1 to i16
      %v675 = arith.constant 1 : i16
      %v676 = arith.minsi %v675, %v674 : i16
      %v1101 = arith.extui %v588 : i16 to i32
      %v1105 = arith.extsi %v666 : i16 to i32
      %v1106 = arith.extui %v676 : i16 to i32
      %v1189 = arith.addi %v1101, %v1105 : i32
      %v1192 = arith.addi %v1189, %v1106 : i32
      %v1199 = arith.constant 3 : index
      memref.store %v1192, %out_i32[%v1199, %t0] : memref<6x32xi32>
      gpu.return
    }
  }
}
// Found by vkrun fuzz at seed 22004596, as a mismatch.
