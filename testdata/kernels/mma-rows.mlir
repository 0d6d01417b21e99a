// Each lane takes a row of a product, subtracts its largest element and sums the rest; the rows then form
// a factor again. A device whose matrix layout the compiler has probed does that in registers; the sizes are lavapipe's.
// vkrun: --grid 1 --block 16 --subgroup-size 8
!all = memref<16x8xf32>
!halves = memref<16x8xf16>
!products = memref<16x8xf32, #gpu.address_space<workgroup>>
!factors = memref<16x8xf16, #gpu.address_space<workgroup>>
!a = !gpu.mma_matrix<8x8xf16, "AOp">
!b = !gpu.mma_matrix<8x8xf16, "BOp">
!c = !gpu.mma_matrix<8x8xf32, "COp">
!row = vector<8xf32>
gpu.module @kernels {
  gpu.func @mma_rows(%x: !halves, %y: !halves, %out: !all, %sums: memref<16xf32>)
      workgroup(%products: !products, %factors: !factors) kernel {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %id = gpu.thread_id x
    %subgroup = gpu.subgroup_id : index
    %top = affine.apply affine_map<(subgroup) -> (subgroup * 8)>(%subgroup)
    %none = gpu.subgroup_mma_constant_matrix %zero : !c
    %a = gpu.subgroup_mma_load_matrix %x[%top, %c0] {leadDimension = 8 : index} : !halves -> !a
    %b = gpu.subgroup_mma_load_matrix %y[%top, %c0] {leadDimension = 8 : index} : !halves -> !b
    %product = gpu.subgroup_mma_compute %a, %b, %none : !a, !b -> !c
    gpu.subgroup_mma_store_matrix %product, %products[%top, %c0] {leadDimension = 8 : index} : !c, !products
    gpu.barrier
    %row = vector.load %products[%id, %c0] : !products, !row
    %largest = vector.reduction <maximumf>, %row : !row into f32
    %shifts = vector.broadcast %largest : f32 to !row
    %less = arith.subf %row, %shifts : !row
    %sum = vector.reduction <add>, %less fastmath<reassoc> : !row into f32
    memref.store %sum, %sums[%id] : memref<16xf32>
    %narrow = arith.truncf %less : !row to vector<8xf16>
    vector.store %narrow, %factors[%id, %c0] : !factors, vector<8xf16>
    gpu.barrier
    %again = gpu.subgroup_mma_load_matrix %factors[%top, %c0] {leadDimension = 8 : index} : !factors -> !a
    %result = gpu.subgroup_mma_compute %again, %b, %none : !a, !b -> !c
    gpu.subgroup_mma_store_matrix %result, %out[%top, %c0] {leadDimension = 8 : index} : !c, !all
    gpu.return
  }
}
