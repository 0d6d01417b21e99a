// Float extrema over pairs of lanes: a NaN and a number, two NaNs, two negatives, infinities.
// vkrun: --grid 1 --block 8 --subgroup-size 8 --arg in=nan,1,nan,nan,-2,-3,inf,-inf --print out
gpu.module @kernels {
  gpu.func @subgroup_nan(%in: memref<8xf32>, %out: memref<4x8xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %t = gpu.thread_id x
    %x = memref.load %in[%t] : memref<8xf32>
    %0 = gpu.subgroup_reduce maximumf %x cluster(size = 2) : (f32) -> f32
    %1 = gpu.subgroup_reduce minimumf %x cluster(size = 2) : (f32) -> f32
    %2 = gpu.subgroup_reduce maxnumf %x cluster(size = 2) : (f32) -> f32
    %3 = gpu.subgroup_reduce minnumf %x cluster(size = 2) : (f32) -> f32
    memref.store %0, %out[%c0, %t] : memref<4x8xf32>
    memref.store %1, %out[%c1, %t] : memref<4x8xf32>
    memref.store %2, %out[%c2, %t] : memref<4x8xf32>
    memref.store %3, %out[%c3, %t] : memref<4x8xf32>
    gpu.return
  }
}

// CHECK: [NaN, NaN, NaN, NaN, -2, -2, +Inf, +Inf]
// CHECK-NEXT: [NaN, NaN, NaN, NaN, -3, -3, -Inf, -Inf]
// CHECK-NEXT: [1, 1, NaN, NaN, -2, -2, +Inf, +Inf]
// CHECK-NEXT: [1, 1, NaN, NaN, -3, -3, -Inf, -Inf]
