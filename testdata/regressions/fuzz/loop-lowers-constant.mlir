// In a kernel with float controls SwiftShader does not fold the minimum, and takes the inner loop to change nothing.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_i32=ones
// vkrun: --arg out_f32=ones
// vkrun: --arg v118=3
// vkrun: --arg v20=3.8420954
// vkrun: --arg v192=false
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<10x24xi32>, %out_f32: memref<15x24xf32>, %v118: index, %v20: f32, %v192: i1) kernel {
      %t0 = arith.constant 0 : index
      %v21 = math.absf %v20 : f32
      %v51 = scf.while : () -> f32 {
        %v120 = arith.constant 0 : index
        %v121 = arith.constant 1 : index
        %v122 = arith.constant 35 : i32
        %v123 = scf.for %v119 = %v120 to %v118 step %v121 iter_args(%v111 = %v122) -> (i32) {
          %v133 = arith.constant 1 : i32
          %v134 = arith.minui %v111, %v133 : i32
          scf.yield %v134 : i32
        }
        %v189 = arith.constant 0 : index
        memref.store %v123, %out_i32[%v189, %t0] : memref<10x24xi32>
        scf.condition(%v192) %v21 : f32
      } do {
      ^bb0(%v44: f32):
        %v315 = arith.constant 5 : index
        memref.store %v44, %out_f32[%v315, %t0] : memref<15x24xf32>
        scf.yield
      }
      gpu.return
    }
  }
}
// Found by vkrun fuzz at seed 6604005, as a mismatch.
