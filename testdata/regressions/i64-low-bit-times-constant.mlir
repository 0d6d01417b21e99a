// NVIDIA's driver 580 gets (x & 1) * 3 wrong on 64-bit integers.
// vkrun: --index-bits 64 --grid 1 --block 1
// vkrun: --arg in_index=0,1,3501,5,-9223372036854775808,-4,0,1,-9223372036854775807,1,-9223372036854775807,-2054858258490747610,-1,-1,2,-3375856129757495832
// vkrun: --arg s80=1
// vkrun: --arg out_i32=ones
// vkrun: --arg v67=-1
module {
  gpu.module @kernels {
    gpu.func @fuzz(%in_index: memref<16xindex>, %s80: i1, %out_i32: memref<16x16xi32>, %v67: index) kernel {
      %t0 = arith.constant 0 : index
      %t1 = arith.constant 0 : index
      %v98 = memref.load %in_index[%t1] : memref<16xindex>
      %v107 = arith.constant dense<[[false, true, true], [true, false, true]]> : vector<2x3xi1>
      %v108 = arith.constant 1 : index
      %v109 = arith.andi %v98, %v108 : index
      %v110 = arith.constant 3 : index
      %v111 = arith.remui %v67, %v110 : index
      %v112 = vector.insert %s80, %v107[%v109, %v111] : i1 into vector<2x3xi1>
      %v127 = vector.extract %v112[0, 0] : i1 from vector<2x3xi1>
      %v128 = arith.extui %v127 : i1 to i32
      %v129 = arith.constant 0 : index
      memref.store %v128, %out_i32[%v129, %t0] : memref<16x16xi32>
      gpu.return
    }
  }
}
