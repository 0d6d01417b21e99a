// Each lane doubles the elements of A that it holds, whichever those are.
// vkrun: --grid 1 --block 32 --subgroup-size 32 --arg in=iota --print out
gpu.module @kernels {
  gpu.func @mma_thread_local(%in: memref<16x16xf16>, %out: memref<16x16xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %zero = arith.constant 0.0 : f32
    %a = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 16 : index}
        : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "AOp">
    %doubled = scf.for %i = %c0 to %c8 step %c1 iter_args(%m = %a) -> !gpu.mma_matrix<16x16xf16, "AOp"> {
      %x = gpu.subgroup_mma_extract_thread_local %m[%i] : !gpu.mma_matrix<16x16xf16, "AOp"> -> f16
      %y = arith.addf %x, %x : f16
      %next = gpu.subgroup_mma_insert_thread_local %y, %m[%i]
          : f16, !gpu.mma_matrix<16x16xf16, "AOp"> -> !gpu.mma_matrix<16x16xf16, "AOp">
      scf.yield %next : !gpu.mma_matrix<16x16xf16, "AOp">
    }
    %b = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 16 : index}
        : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "BOp">
    %c = gpu.subgroup_mma_constant_matrix %zero : !gpu.mma_matrix<16x16xf32, "COp">
    %d = gpu.subgroup_mma_compute %doubled, %b, %c
        : !gpu.mma_matrix<16x16xf16, "AOp">, !gpu.mma_matrix<16x16xf16, "BOp"> -> !gpu.mma_matrix<16x16xf32, "COp">
    gpu.subgroup_mma_store_matrix %d, %out[%c0, %c0] {leadDimension = 16 : index}
        : !gpu.mma_matrix<16x16xf32, "COp">, memref<16x16xf32>
    gpu.return
  }
}

// CHECK: [39680, 39920, 40160, 40400, 40640, 40880, 41120, 41360, 41600, 41840, 42080, 42320, 42560, 42800, 43040, 43280]
// CHECK: [101120, 101872, 102624, 103376, 104128, 104880, 105632, 106384, 107136, 107888, 108640, 109392, 110144, 110896, 111648, 112400]
// CHECK: [531200, 535536, 539872, 544208, 548544, 552880, 557216, 561552, 565888, 570224, 574560, 578896, 583232, 587568, 591904, 596240]
// CHECK: [961280, 969200, 977120, 985040, 992960, 1.00088e+06, 1.0088e+06, 1.01672e+06, 1.02464e+06, 1.03256e+06, 1.04048e+06, 1.0484e+06, 1.05632e+06, 1.06424e+06, 1.07216e+06, 1.08008e+06]
