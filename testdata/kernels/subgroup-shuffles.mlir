// Shuffles and a rotation over 32 lanes, of types narrower and wider than a word.
// vkrun: --grid 1 --block 32 --subgroup-size 32 --print out
gpu.module @kernels {
  gpu.func @subgroup_shuffles(%out: memref<5x32xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %i5 = arith.constant 5 : i32
    %i9 = arith.constant 9 : i32
    %i19 = arith.constant 19 : i32
    %i32 = arith.constant 32 : i32
    %none = arith.constant -1 : i32
    %shift = arith.constant 30 : i64
    %t = gpu.thread_id x
    %x = arith.index_cast %t : index to i32

    %byte = arith.trunci %x : i32 to i8
    %byte_up, %has_up = gpu.shuffle up %byte, %i5, %i32 : i8
    %wide_up = arith.extsi %byte_up : i8 to i32
    %up = arith.select %has_up, %wide_up, %none : i32

    %half = arith.sitofp %x : i32 to f16
    %half_down, %has_down = gpu.shuffle down %half, %i9, %i32 : f16
    %wide_down = arith.fptosi %half_down : f16 to i32
    %down = arith.select %has_down, %wide_down, %none : i32

    %small = arith.extsi %x : i32 to i64
    %long = arith.shli %small, %shift : i64
    %long_across, %0 = gpu.shuffle xor %long, %i19, %i32 : i64
    %small_across = arith.shrsi %long_across, %shift : i64
    %across = arith.trunci %small_across : i64 to i32

    %odd = arith.trunci %x : i32 to i1
    %odd_picked, %1 = gpu.shuffle idx %odd, %i19, %i32 : i1
    %picked = arith.extui %odd_picked : i1 to i32

    %rotated, %2 = gpu.rotate %x, 11, 32 : i32

    memref.store %up, %out[%c0, %t] : memref<5x32xi32>
    memref.store %down, %out[%c1, %t] : memref<5x32xi32>
    memref.store %across, %out[%c2, %t] : memref<5x32xi32>
    memref.store %picked, %out[%c3, %t] : memref<5x32xi32>
    memref.store %rotated, %out[%c4, %t] : memref<5x32xi32>
    gpu.return
  }
}

// CHECK: [-1, -1, -1, -1, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26]
// CHECK-NEXT: [9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, -1, -1, -1, -1, -1, -1, -1, -1, -1]
// CHECK-NEXT: [19, 18, 17, 16, 23, 22, 21, 20, 27, 26, 25, 24, 31, 30, 29, 28, 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12]
// CHECK-NEXT: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
// CHECK-NEXT: [11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
