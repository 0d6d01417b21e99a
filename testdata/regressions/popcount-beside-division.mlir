// Beside a precise f32 division, NVIDIA's driver 580 counts the bits of a sign-extended byte.
// vkrun: --grid 1 --block 1
// vkrun: --arg in_i8=21,-128,-1,37,65,6,2,-66,30,-65,-58,-113,-52,-1,41,127
// vkrun: --arg out_f32=ones
// vkrun: --arg out_i32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%in_i8: memref<16xi8>, %out_f32: memref<1x48xf32>, %out_i32: memref<3x48xi32>) kernel {
      %t0 = arith.constant 2 : index
      %t1 = arith.constant 0.6841613 : f32
      %v14 = arith.divf %t1, %t1 : f32
      %t2 = arith.constant 2 : index
      %v19 = memref.load %in_i8[%t2] : memref<16xi8>
      %v55 = math.ctpop %v19 : i8
      %v214 = arith.extsi %v55 : i8 to i32
      %v226 = arith.constant 0 : index
      memref.store %v14, %out_f32[%v226, %t0] : memref<1x48xf32>
      %v248 = arith.constant 0 : index
      memref.store %v214, %out_i32[%v248, %t0] : memref<3x48xi32>
      gpu.return
    }
  }
}
