// An f16 tile is filled 128 bits at a time, and transposed an element at a time.
// vkrun: --grid 1 --block 8 --arg in=iota --print out
gpu.module @kernels {
  gpu.func @workgroup_halves(%in: memref<8x8xf16>, %out: memref<8x8xi32>)
      workgroup(%tile: memref<8x8xf16, #gpu.address_space<workgroup>>,
                %turned: memref<8x8xf16, #gpu.address_space<workgroup>>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %t = gpu.thread_id x
    %row = vector.load %in[%t, %c0] : memref<8x8xf16>, vector<8xf16>
    vector.store %row, %tile[%t, %c0] : memref<8x8xf16, #gpu.address_space<workgroup>>, vector<8xf16>
    gpu.barrier
    scf.for %i = %c0 to %c8 step %c1 {
      %element = memref.load %tile[%t, %i] : memref<8x8xf16, #gpu.address_space<workgroup>>
      memref.store %element, %turned[%i, %t] : memref<8x8xf16, #gpu.address_space<workgroup>>
    }
    gpu.barrier
    %column = vector.load %turned[%t, %c0] : memref<8x8xf16, #gpu.address_space<workgroup>>, vector<8xf16>
    %whole = arith.fptosi %column : vector<8xf16> to vector<8xi32>
    vector.store %whole, %out[%t, %c0] : memref<8x8xi32>, vector<8xi32>
    gpu.return
  }
}

// CHECK: [0, 8, 16, 24, 32, 40, 48, 56]
// CHECK-NEXT: [1, 9, 17, 25, 33, 41, 49, 57]
// CHECK-NEXT: [2, 10, 18, 26, 34, 42, 50, 58]
// CHECK-NEXT: [3, 11, 19, 27, 35, 43, 51, 59]
// CHECK-NEXT: [4, 12, 20, 28, 36, 44, 52, 60]
// CHECK-NEXT: [5, 13, 21, 29, 37, 45, 53, 61]
// CHECK-NEXT: [6, 14, 22, 30, 38, 46, 54, 62]
// CHECK-NEXT: [7, 15, 23, 31, 39, 47, 55, 63]
