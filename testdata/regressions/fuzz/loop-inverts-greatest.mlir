// NVIDIA's driver 580 holds a loop that inverts 0x7fffffff to change nothing.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_i32=ones
// vkrun: --arg v493=3
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<3x64xi32>, %v493: index) kernel {
      %t0 = arith.constant 0 : index
      %v495 = arith.constant 0 : index
      %v496 = arith.constant 1 : index
      %v497 = arith.constant 2147483647 : i32
      %v498 = scf.for %v494 = %v495 to %v493 step %v496 iter_args(%v488 = %v497) -> (i32) {
        %v499 = arith.constant -1 : i32
        %v500 = arith.xori %v488, %v499 : i32
        scf.yield %v500 : i32
      }
      %v1109 = arith.constant 1 : index
      memref.store %v498, %out_i32[%v1109, %t0] : memref<3x64xi32>
      gpu.return
    }
  }
}
