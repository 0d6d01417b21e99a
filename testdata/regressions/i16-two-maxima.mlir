// NVIDIA's driver 580 gives one of two i16 maxima an unrelated value.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_i32=ones
// vkrun: --arg in_i16=16:2,14,-32767,2,20052,-32768,15061,-8788,-12170,1,-17631,-128,39,1,-16,1561
// vkrun: --arg out_f16=ones
// vkrun: --arg v170=15061
// vkrun: --arg v165=20052
// vkrun: --arg v82=-16
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<5x192xi32>, %in_i16: memref<?xi16>, %out_f16: memref<1x192xf16>, %v170: i16, %v165: i16, %v82: i16) kernel {
      %t0 = arith.constant 0 : index
      %t1 = arith.constant 8 : index
      %v77 = memref.load %in_i16[%t1] : memref<?xi16>
      %v90 = arith.maxsi %v77, %v82 : i16
      %v105 = arith.constant -27240 : i16
      %v106 = arith.remui %v77, %v105 : i16
      %v173 = arith.maxsi %v165, %v170 : i16
      %t7 = arith.constant 0 : i16
      %v184 = arith.cmpi slt, %t7, %v173 : i16
      %v248 = arith.extui %v90 : i16 to i32
      %v256 = arith.extsi %v106 : i16 to i32
      %v260 = arith.constant 0 : index
      %t8 = arith.constant 0.0 : f16
      memref.store %t8, %out_f16[%v260, %t0] : memref<1x192xf16>
      %v261 = arith.extsi %v184 : i1 to i32
      %v308 = arith.addi %v248, %v256 : i32
      %v309 = arith.constant 2 : index
      memref.store %v308, %out_i32[%v309, %t0] : memref<5x192xi32>
      %v331 = arith.constant 3 : index
      memref.store %v261, %out_i32[%v331, %t0] : memref<5x192xi32>
      gpu.return
    }
  }
}
