// NVIDIA's driver 580 gets the range of an arithmetic shift wrong if it knows the sign bit to be set.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_i32=ones
// vkrun: --arg v944=0
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<10x48xi32>, %v944: i32) kernel {
      %t0 = arith.constant 0 : index
      %v945 = arith.constant -2147483648 : i32
      %v946 = arith.ori %v944, %v945 : i32
      %t1 = arith.constant 2 : i32
      %v950 = arith.shrsi %v946, %t1 : i32
      %v951 = arith.cmpi sge, %v950, %v946 : i32
      %v952 = scf.if %v951 -> (i32) {
        %t2 = arith.constant 0 : i32
        scf.yield %t2 : i32
      } else {
        scf.yield %v950 : i32
      }
      %v1161 = arith.constant 9 : index
      memref.store %v952, %out_i32[%v1161, %t0] : memref<10x48xi32>
      gpu.return
    }
  }
}
