// NVIDIA's driver 580 gets a signed minimum of an unsigned maximum wrong.
// vkrun: --grid 1 --block 1
// vkrun: --arg own158=random
// vkrun: --arg v43=-4
module {
  gpu.module @kernels {
    gpu.func @fuzz(%own158: memref<512xf32>, %v43: index) kernel {
      %v44 = arith.constant 4 : index
      %v45 = arith.maxui %v43, %v44 : index
      %v46 = arith.constant 6 : index
      %v47 = arith.minsi %v45, %v46 : index
      %t0 = arith.constant 0 : index
      %v161 = memref.subview %own158[%t0][8][1] : memref<512xf32> to memref<8xf32, strided<[1], offset: ?>>
      %v177 = arith.constant 7 : index
      %v178 = arith.andi %v47, %v177 : index
      %t1 = arith.constant 0.0 : f32
      memref.store %t1, %v161[%v178] : memref<8xf32, strided<[1], offset: ?>>
      gpu.return
    }
  }
}
