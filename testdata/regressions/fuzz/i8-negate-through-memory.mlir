// NVIDIA's driver 580 moves a negation past a sign extension, also through private memory.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_i32=ones
// vkrun: --arg v113=6
// vkrun: --arg v37=-128
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<5x24xi32>, %v113: index, %v37: i8) kernel {
      %t0 = arith.constant 3 : index
      %v38 = arith.constant -1 : i8
      %v96 = arith.muli %v37, %v38 : i8
      %v98 = memref.alloca() : memref<8xi8>
      %t1 = arith.constant 6 : index
      memref.store %v96, %v98[%t1] : memref<8xi8>
      %v114 = memref.load %v98[%v113] : memref<8xi8>
      %v196 = arith.constant 6 : index
      %v197 = memref.load %v98[%v196] : memref<8xi8>
      %v202 = arith.extsi %v197 : i8 to i32
      %v222 = arith.extsi %v114 : i8 to i32
      %t2 = arith.constant 0 : index
      memref.store %v202, %out_i32[%t2, %t0] : memref<5x24xi32>
      %t3 = arith.constant 2 : index
      memref.store %v222, %out_i32[%t3, %t0] : memref<5x24xi32>
      gpu.return
    }
  }
}
