// NVIDIA's driver 580 gets the range of a sign extension wrong if it knows the sign bit to be set.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_i32=ones
// vkrun: --arg v898=-1048576
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<4x21xi32>, %v898: i31) kernel {
      %t0 = arith.constant 2 : index
      %v899 = arith.constant -1073741823 : i31
      %v900 = arith.ori %v898, %v899 : i31
      %t1 = arith.constant -15501756 : i31
      %v902 = arith.cmpi sgt, %v900, %t1 : i31
      %v903 = scf.if %v902 -> (i31) {
        %t2 = arith.constant -342208725 : i31
        scf.yield %t2 : i31
      } else {
        %v905 = arith.constant 0 : i31
        scf.yield %v905 : i31
      }
      %v959 = arith.extsi %v903 : i31 to i32
      %v1014 = arith.constant 3 : index
      memref.store %v959, %out_i32[%v1014, %t0] : memref<4x21xi32>
      gpu.return
    }
  }
}
