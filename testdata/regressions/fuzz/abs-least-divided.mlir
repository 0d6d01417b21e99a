// NVIDIA's driver 580 holds an absolute value to be positive, also that of the least i32.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_index=ones
// vkrun: --arg v20=-2147483648
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_index: memref<3x25xindex>, %v20: index) kernel {
      %t0 = arith.constant 2 : index
      %v135 = math.absi %v20 : index
      %t1 = arith.constant 1574450699 : index
      %v138 = arith.floordivsi %v135, %t1 : index
      %v179 = arith.constant 2 : index
      memref.store %v138, %out_index[%v179, %t0] : memref<3x25xindex>
      gpu.return
    }
  }
}
