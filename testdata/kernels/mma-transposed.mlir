// C = (A Aᵀ + C)ᵀ in place, with a transposed load and a transposed store.
// vkrun: --grid 1 --block 128 --arg in=iota --arg out=iota --print out
gpu.module @kernels {
  gpu.func @mma_transposed(%in: memref<16x16xf16>, %out: memref<16x16xf32>) kernel {
    %c0 = arith.constant 0 : index
    %subgroup = gpu.subgroup_id : index
    %first = arith.cmpi eq, %subgroup, %c0 : index
    scf.if %first {
      %a = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 16 : index}
          : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "AOp">
      %b = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 16 : index, transpose}
          : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "BOp">
      %c = gpu.subgroup_mma_load_matrix %out[%c0, %c0] {leadDimension = 16 : index}
          : memref<16x16xf32> -> !gpu.mma_matrix<16x16xf32, "COp">
      %d = gpu.subgroup_mma_compute %a, %b, %c
          : !gpu.mma_matrix<16x16xf16, "AOp">, !gpu.mma_matrix<16x16xf16, "BOp"> -> !gpu.mma_matrix<16x16xf32, "COp">
      gpu.subgroup_mma_store_matrix %d, %out[%c0, %c0] {leadDimension = 16 : index, transpose}
          : !gpu.mma_matrix<16x16xf32, "COp">, memref<16x16xf32>
    }
    gpu.return
  }
}

// CHECK: [1240, 3176, 5112, 7048, 8984, 10920, 12856, 14792, 16728, 18664, 20600, 22536, 24472, 26408, 28344, 30280]
// CHECK: [3161, 9193, 15225, 21257, 27289, 33321, 39353, 45385, 51417, 57449, 63481, 69513, 75545, 81577, 87609, 93641]
// CHECK: [16608, 51312, 86016, 120720, 155424, 190128, 224832, 259536, 294240, 328944, 363648, 398352, 433056, 467760, 502464, 537168]
// CHECK: [30055, 93431, 156807, 220183, 283559, 346935, 410311, 473687, 537063, 600439, 663815, 727191, 790567, 853943, 917319, 980695]
