// NVIDIA's driver 580 holds a loop that negates 0x7fffffff to change nothing.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_i32=ones
// vkrun: --arg v916=1
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<5x16xi32>, %v916: index) kernel {
      %t0 = arith.constant 1 : index
      %v918 = arith.constant 0 : index
      %v919 = arith.constant 1 : index
      %v920 = arith.constant 2147483647 : i32
      %v921 = scf.for %v917 = %v918 to %v916 step %v919 iter_args(%v909 = %v920) -> (i32) {
        %v922 = arith.constant 0 : i32
        %v923 = arith.subi %v922, %v909 : i32
        scf.yield %v923 : i32
      }
      %v1005 = arith.constant 2 : index
      memref.store %v921, %out_i32[%v1005, %t0] : memref<5x16xi32>
      gpu.return
    }
  }
}
