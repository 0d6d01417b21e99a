// Matrices that start at odd elements and have odd strides.
// vkrun: --grid 1 --block 32 --subgroup-size 32 --arg in=iota --arg out=-1 --print out
gpu.module @kernels {
  gpu.func @mma_unaligned(%in: memref<17x19xf16>, %out: memref<16x17xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %two = arith.constant 2.0 : f32
    %a = gpu.subgroup_mma_load_matrix %in[%c1, %c3] {leadDimension = 19 : index}
        : memref<17x19xf16> -> !gpu.mma_matrix<16x16xf16, "AOp">
    %b = gpu.subgroup_mma_load_matrix %in[%c0, %c1] {leadDimension = 19 : index}
        : memref<17x19xf16> -> !gpu.mma_matrix<16x16xf16, "BOp">
    %c = gpu.subgroup_mma_constant_matrix %two : !gpu.mma_matrix<16x16xf32, "COp">
    %d = gpu.subgroup_mma_compute %a, %b, %c
        : !gpu.mma_matrix<16x16xf16, "AOp">, !gpu.mma_matrix<16x16xf16, "BOp"> -> !gpu.mma_matrix<16x16xf32, "COp">
    gpu.subgroup_mma_store_matrix %d, %out[%c0, %c1] {leadDimension = 17 : index}
        : !gpu.mma_matrix<16x16xf32, "COp">, memref<16x17xf32>
    gpu.return
  }
}

// CHECK: [-1, 74194, 74666, 75138, 75610, 76082, 76554, 77026, 77498, 77970, 78442, 78914, 79386, 79858, 80330, 80802, 81274]
// CHECK: [-1, 117818, 118594, 119370, 120146, 120922, 121698, 122474, 123250, 124026, 124802, 125578, 126354, 127130, 127906, 128682, 129458]
// CHECK: [-1, 423186, 426090, 428994, 431898, 434802, 437706, 440610, 443514, 446418, 449322, 452226, 455130, 458034, 460938, 463842, 466746]
// CHECK: [-1, 728554, 733586, 738618, 743650, 748682, 753714, 758746, 763778, 768810, 773842, 778874, 783906, 788938, 793970, 799002, 804034]
