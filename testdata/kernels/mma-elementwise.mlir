// -max(x, 100) * 2 + x of each element, widened to f32.
// vkrun: --grid 1 --block 32 --subgroup-size 32 --arg in=iota --print out
gpu.module @kernels {
  gpu.func @mma_elementwise(%in: memref<16x16xf16>, %out: memref<16x16xf32>) kernel {
    %c0 = arith.constant 0 : index
    %two = arith.constant 2.0 : f16
    %hundred = arith.constant 100.0 : f16
    %x = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 16 : index}
        : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "COp">
    %twos = gpu.subgroup_mma_constant_matrix %two : !gpu.mma_matrix<16x16xf16, "COp">
    %floor = gpu.subgroup_mma_constant_matrix %hundred : !gpu.mma_matrix<16x16xf16, "COp">
    %0 = gpu.subgroup_mma_elementwise maxf %x, %floor
        : (!gpu.mma_matrix<16x16xf16, "COp">, !gpu.mma_matrix<16x16xf16, "COp">) -> !gpu.mma_matrix<16x16xf16, "COp">
    %1 = gpu.subgroup_mma_elementwise negatef %0
        : (!gpu.mma_matrix<16x16xf16, "COp">) -> !gpu.mma_matrix<16x16xf16, "COp">
    %2 = gpu.subgroup_mma_elementwise mulf %1, %twos
        : (!gpu.mma_matrix<16x16xf16, "COp">, !gpu.mma_matrix<16x16xf16, "COp">) -> !gpu.mma_matrix<16x16xf16, "COp">
    %3 = gpu.subgroup_mma_elementwise addf %2, %x
        : (!gpu.mma_matrix<16x16xf16, "COp">, !gpu.mma_matrix<16x16xf16, "COp">) -> !gpu.mma_matrix<16x16xf16, "COp">
    %4 = gpu.subgroup_mma_elementwise extf %3
        : (!gpu.mma_matrix<16x16xf16, "COp">) -> !gpu.mma_matrix<16x16xf32, "COp">
    gpu.subgroup_mma_store_matrix %4, %out[%c0, %c0] {leadDimension = 16 : index}
        : !gpu.mma_matrix<16x16xf32, "COp">, memref<16x16xf32>
    gpu.return
  }
}

// CHECK: [-200, -199, -198, -197, -196, -195, -194, -193, -192, -191, -190, -189, -188, -187, -186, -185]
// CHECK: [-104, -103, -102, -101, -100, -101, -102, -103, -104, -105, -106, -107, -108, -109, -110, -111]
// CHECK: [-240, -241, -242, -243, -244, -245, -246, -247, -248, -249, -250, -251, -252, -253, -254, -255]
