// A matrix that is narrowed to f16 and widened again has been rounded: 1.0001 becomes 1.
// vkrun: --grid 1 --block 128 --arg in=1.0001 --expect out=1
gpu.module @kernels {
  gpu.func @round(%in: memref<16x16xf32>, %out: memref<16x16xf32>) kernel {
    %c0 = arith.constant 0 : index
    %x = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf32> -> !gpu.mma_matrix<16x16xf32, "COp">
    %half = gpu.subgroup_mma_elementwise truncf %x : (!gpu.mma_matrix<16x16xf32, "COp">) -> !gpu.mma_matrix<16x16xf16, "COp">
    %y = gpu.subgroup_mma_elementwise extf %half : (!gpu.mma_matrix<16x16xf16, "COp">) -> !gpu.mma_matrix<16x16xf32, "COp">
    gpu.subgroup_mma_store_matrix %y, %out[%c0, %c0] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf32, "COp">, memref<16x16xf32>
    gpu.return
  }
}
