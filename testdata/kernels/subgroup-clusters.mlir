// Reductions over clusters, in a whole subgroup and in a short one.
// vkrun: --grid 1 --block 43 --subgroup-size 32 --print out
gpu.module @kernels {
  gpu.func @subgroup_clusters(%out: memref<5x43xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %x = arith.index_cast %t : index to i32
    %whole = gpu.subgroup_reduce add %x : (i32) -> i32
    %0 = gpu.subgroup_reduce add %x cluster(size = 4) : (i32) -> i32
    %1 = gpu.subgroup_reduce add %x cluster(size = 16) : (i32) -> i32
    %2 = gpu.subgroup_reduce add %x cluster(size = 4, stride = 2) : (i32) -> i32
    %3 = gpu.subgroup_reduce add %x cluster(size = 2, stride = 16) : (i32) -> i32
    memref.store %whole, %out[%c0, %t] : memref<5x43xi32>
    memref.store %0, %out[%c1, %t] : memref<5x43xi32>
    memref.store %1, %out[%c2, %t] : memref<5x43xi32>
    memref.store %2, %out[%c3, %t] : memref<5x43xi32>
    memref.store %3, %out[%c4, %t] : memref<5x43xi32>
    gpu.return
  }
}

// CHECK: [496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 496, 407, 407, 407, 407, 407, 407, 407, 407, 407, 407, 407]
// CHECK-NEXT: [6, 6, 6, 6, 22, 22, 22, 22, 38, 38, 38, 38, 54, 54, 54, 54, 70, 70, 70, 70, 86, 86, 86, 86, 102, 102, 102, 102, 118, 118, 118, 118, 134, 134, 134, 134, 150, 150, 150, 150, 123, 123, 123]
// CHECK-NEXT: [120, 120, 120, 120, 120, 120, 120, 120, 120, 120, 120, 120, 120, 120, 120, 120, 376, 376, 376, 376, 376, 376, 376, 376, 376, 376, 376, 376, 376, 376, 376, 376, 407, 407, 407, 407, 407, 407, 407, 407, 407, 407, 407]
// CHECK-NEXT: [12, 16, 12, 16, 12, 16, 12, 16, 44, 48, 44, 48, 44, 48, 44, 48, 76, 80, 76, 80, 76, 80, 76, 80, 108, 112, 108, 112, 108, 112, 108, 112, 140, 144, 140, 144, 140, 144, 140, 144, 82, 41, 82]
// CHECK-NEXT: [16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 42, 44, 46, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 42, 44, 46, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42]
