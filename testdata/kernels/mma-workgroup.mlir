// A product of 32x32 matrices by two subgroups, from a padded tile in workgroup memory,
// with a sum that a loop carries and that is larger than any hardware's matrices.
// vkrun: --grid 1 --block 64 --subgroup-size 32 --arg in=iota --print out
gpu.module @kernels {
  gpu.func @mma_workgroup(%in: memref<32x32xf16>, %out: memref<32x32xf32>)
      workgroup(%tile: memref<32x40xf16, #gpu.address_space<workgroup>>) kernel {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %invocations = gpu.block_dim x
    %c128 = arith.constant 128 : index
    %zero = arith.constant 0.0 : f32
    %t = gpu.thread_id x
    scf.for %i = %t to %c128 step %invocations {
      %row = arith.divui %i, %c4 : index
      %quarter = arith.remui %i, %c4 : index
      %column = arith.muli %quarter, %c8 : index
      %eight = vector.load %in[%row, %column] : memref<32x32xf16>, vector<8xf16>
      vector.store %eight, %tile[%row, %column] : memref<32x40xf16, #gpu.address_space<workgroup>>, vector<8xf16>
    }
    gpu.barrier
    %subgroup = gpu.subgroup_id : index
    %left = arith.muli %subgroup, %c16 : index
    %empty = gpu.subgroup_mma_constant_matrix %zero : !gpu.mma_matrix<32x16xf32, "COp">
    %product = scf.for %k = %c0 to %c32 step %c16 iter_args(%c = %empty) -> !gpu.mma_matrix<32x16xf32, "COp"> {
      %a = gpu.subgroup_mma_load_matrix %tile[%c0, %k] {leadDimension = 40 : index}
          : memref<32x40xf16, #gpu.address_space<workgroup>> -> !gpu.mma_matrix<32x16xf16, "AOp">
      %b = gpu.subgroup_mma_load_matrix %tile[%k, %left] {leadDimension = 40 : index}
          : memref<32x40xf16, #gpu.address_space<workgroup>> -> !gpu.mma_matrix<16x16xf16, "BOp">
      %d = gpu.subgroup_mma_compute %a, %b, %c
          : !gpu.mma_matrix<32x16xf16, "AOp">, !gpu.mma_matrix<16x16xf16, "BOp"> -> !gpu.mma_matrix<32x16xf32, "COp">
      scf.yield %d : !gpu.mma_matrix<32x16xf32, "COp">
    }
    gpu.subgroup_mma_store_matrix %product, %out[%c0, %left] {leadDimension = 32 : index}
        : !gpu.mma_matrix<32x16xf32, "COp">, memref<32x32xf32>
    gpu.return
  }
}

// CHECK: [333312, 333808, 334304, 334800, 335296, 335792, 336288, 336784, 337280, 337776, 338272, 338768, 339264, 339760, 340256, 340752, 341248, 341744, 342240, 342736, 343232, 343728, 344224, 344720, 345216, 345712, 346208, 346704, 347200, 347696, 348192, 348688]
// CHECK: [841216, 842736, 844256, 845776, 847296, 848816, 850336, 851856, 853376, 854896, 856416, 857936, 859456, 860976, 862496, 864016, 865536, 867056, 868576, 870096, 871616, 873136, 874656, 876176, 877696, 879216, 880736, 882256, 883776, 885296, 886816, 888336]
// CHECK: [4.904448e+06, 4.91416e+06, 4.923872e+06, 4.933584e+06, 4.943296e+06, 4.953008e+06, 4.96272e+06, 4.972432e+06, 4.982144e+06, 4.991856e+06, 5.001568e+06, 5.01128e+06, 5.020992e+06, 5.030704e+06, 5.040416e+06, 5.050128e+06, 5.05984e+06, 5.069552e+06, 5.079264e+06, 5.088976e+06, 5.098688e+06, 5.1084e+06, 5.118112e+06, 5.127824e+06, 5.137536e+06, 5.147248e+06, 5.15696e+06, 5.166672e+06, 5.176384e+06, 5.186096e+06, 5.195808e+06, 5.20552e+06]
// CHECK: [8.459776e+06, 8.476656e+06, 8.493536e+06, 8.510416e+06, 8.527296e+06, 8.544176e+06, 8.561056e+06, 8.577936e+06, 8.594816e+06, 8.611696e+06, 8.628576e+06, 8.645456e+06, 8.662336e+06, 8.679216e+06, 8.696096e+06, 8.712976e+06, 8.729856e+06, 8.746736e+06, 8.763616e+06, 8.780496e+06, 8.797376e+06, 8.814256e+06, 8.831136e+06, 8.848016e+06, 8.864896e+06, 8.881776e+06, 8.898656e+06, 8.915536e+06, 8.932416e+06, 8.949296e+06, 8.966176e+06, 8.983056e+06]
