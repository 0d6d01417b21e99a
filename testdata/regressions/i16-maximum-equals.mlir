// NVIDIA's driver 580 misjudges whether an i16 maximum equals its argument.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_i32=ones
// vkrun: --arg v11=2133
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<2x7xi32>, %v11: i16) kernel {
      %t0 = arith.constant 0 : index
      %v12 = arith.constant 4 : i16
      %v13 = arith.maxsi %v11, %v12 : i16
      %v37 = arith.constant 4 : i16
      %v38 = arith.cmpi eq, %v13, %v37 : i16
      %v141 = arith.extsi %v38 : i1 to i32
      %v177 = arith.constant 0 : index
      memref.store %v141, %out_i32[%v177, %t0] : memref<2x7xi32>
      gpu.return
    }
  }
}
