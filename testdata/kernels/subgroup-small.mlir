// Subgroups that are smaller than any device's.
// vkrun: --grid 1 --block 22 --subgroup-size 4 --print out
gpu.module @kernels {
  gpu.func @subgroup_small(%out: memref<5x22xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %x = arith.index_cast %t : index to i32
    %whole = gpu.subgroup_reduce add %x : (i32) -> i32
    %0 = gpu.subgroup_reduce add %x cluster(size = 2) : (i32) -> i32
    %1 = gpu.subgroup_reduce add %x cluster(size = 4) : (i32) -> i32
    %2 = gpu.subgroup_reduce add %x cluster(size = 2, stride = 2) : (i32) -> i32
    %3 = gpu.subgroup_reduce add %x cluster(size = 1) : (i32) -> i32
    memref.store %whole, %out[%c0, %t] : memref<5x22xi32>
    memref.store %0, %out[%c1, %t] : memref<5x22xi32>
    memref.store %1, %out[%c2, %t] : memref<5x22xi32>
    memref.store %2, %out[%c3, %t] : memref<5x22xi32>
    memref.store %3, %out[%c4, %t] : memref<5x22xi32>
    gpu.return
  }
}

// CHECK: [6, 6, 6, 6, 22, 22, 22, 22, 38, 38, 38, 38, 54, 54, 54, 54, 70, 70, 70, 70, 41, 41]
// CHECK-NEXT: [1, 1, 5, 5, 9, 9, 13, 13, 17, 17, 21, 21, 25, 25, 29, 29, 33, 33, 37, 37, 41, 41]
// CHECK-NEXT: [6, 6, 6, 6, 22, 22, 22, 22, 38, 38, 38, 38, 54, 54, 54, 54, 70, 70, 70, 70, 41, 41]
// CHECK-NEXT: [2, 4, 2, 4, 10, 12, 10, 12, 18, 20, 18, 20, 26, 28, 26, 28, 34, 36, 34, 36, 20, 21]
// CHECK-NEXT: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21]
