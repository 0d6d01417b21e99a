// Each workgroup reverses its row through its own workgroup memory.
// vkrun: --grid 2 --block 20 --arg rows=iota --print rows
gpu.module @kernels {
  gpu.func @barrier_reverse(%rows: memref<2x20xi32>)
      workgroup(%tile: memref<20xi32, #gpu.address_space<workgroup>>) kernel {
    %c19 = arith.constant 19 : index
    %t = gpu.thread_id x
    %g = gpu.block_id x
    %mine = memref.load %rows[%g, %t] : memref<2x20xi32>
    memref.store %mine, %tile[%t] : memref<20xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %mirror = arith.subi %c19, %t : index
    %theirs = memref.load %tile[%mirror] : memref<20xi32, #gpu.address_space<workgroup>>
    memref.store %theirs, %rows[%g, %t] : memref<2x20xi32>
    gpu.return
  }
}

// CHECK: [19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]
// CHECK-NEXT: [39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20]
