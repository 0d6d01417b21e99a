// NVIDIA's driver 580 moves the negation of a uniform load past a sign extension.
// vkrun: --grid 1 --block 1
// vkrun: --arg in_i8=89,106,-128,-5,-128,-128,31,-25,64,0,-58,-59,16,0,62,-115
// vkrun: --arg out_i32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%in_i8: memref<16xi8>, %out_i32: memref<5x16xi32>) kernel {
      %t0 = arith.constant 6 : index
      %t1 = arith.constant 2 : index
      %v349 = memref.load %in_i8[%t1] : memref<16xi8>
      %v350 = arith.constant 0 : i8
      %v351 = arith.subi %v350, %v349 : i8
      %v992 = arith.extsi %v351 : i8 to i32
      %v1069 = arith.constant 1 : index
      memref.store %v992, %out_i32[%v1069, %t0] : memref<5x16xi32>
      gpu.return
    }
  }
}
