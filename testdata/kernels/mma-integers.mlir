// Signed bytes times unsigned bytes.
// vkrun: --grid 1 --block 32 --subgroup-size 32 --print out
gpu.module @kernels {
  gpu.func @mma_integers(%bytes: memref<512xi8>, %out: memref<16x16xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %c512 = arith.constant 512 : index
    %i5 = arith.constant 5 : i32
    %t = gpu.thread_id x
    scf.for %i = %t to %c512 step %c32 {
      %n = affine.apply affine_map<(i) -> (i * 37 + i floordiv 32)>(%i)
      %byte = arith.index_cast %n : index to i8
      memref.store %byte, %bytes[%i] : memref<512xi8>
    }
    gpu.barrier
    %a = gpu.subgroup_mma_load_matrix %bytes[%c0] {leadDimension = 32 : index}
        : memref<512xi8> -> !gpu.mma_matrix<16x32xsi8, "AOp">
    %b = gpu.subgroup_mma_load_matrix %bytes[%c0] {leadDimension = 16 : index}
        : memref<512xi8> -> !gpu.mma_matrix<32x16xui8, "BOp">
    %c = gpu.subgroup_mma_constant_matrix %i5 : !gpu.mma_matrix<16x16xi32, "COp">
    %d = gpu.subgroup_mma_compute %a, %b, %c
        : !gpu.mma_matrix<16x32xsi8, "AOp">, !gpu.mma_matrix<32x16xui8, "BOp"> -> !gpu.mma_matrix<16x16xi32, "COp">
    gpu.subgroup_mma_store_matrix %d, %out[%c0, %c0] {leadDimension = 16 : index}
        : !gpu.mma_matrix<16x16xi32, "COp">, memref<16x16xi32>
    gpu.return
  }
}

// CHECK: [43069, 69549, 37661, 76685, 62973, 45165, 53469, 44365, 70845, 38957, 77981, 64269, 46461, 54765, 45661, 72141]
// CHECK: [23341, -52419, -55475, -77475, -62355, -10115, -38515, 22429, -53331, -56387, -78387, -63267, -11027, -39427, 21517, -54243]
// CHECK: [-9027, -2259, 11677, 33037, 65149, 29677, 18269, -8499, -1731, 12205, 33565, 65677, 30205, 18797, -7971, -1203]
// CHECK: [7501, 12317, 24301, 4541, 34701, 23645, 10285, 7933, 12749, 24733, 4973, 35133, 24077, 10717, 8365, 13181]
