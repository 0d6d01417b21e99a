// Each lane takes a row of a product, subtracts its largest element and sums the rest; the rows then form
// a factor again. A device whose matrix layout the compiler has probed does that in registers.
// vkrun: -D N=32 --small N=8 --grid 1 --block ${2 * N} --subgroup-size ${N}
!all = memref<${2 * N}x${N}xf32>
!halves = memref<${2 * N}x${N}xf16>
!products = memref<${2 * N}x${N}xf32, #gpu.address_space<workgroup>>
!factors = memref<${2 * N}x${N}xf16, #gpu.address_space<workgroup>>
!a = !gpu.mma_matrix<${N}x${N}xf16, "AOp">
!b = !gpu.mma_matrix<${N}x${N}xf16, "BOp">
!c = !gpu.mma_matrix<${N}x${N}xf32, "COp">
!row = vector<${N}xf32>
gpu.module @kernels {
  gpu.func @mma_rows(%x: !halves, %y: !halves, %out: !all, %sums: memref<${2 * N}xf32>)
      workgroup(%products: !products, %factors: !factors) kernel {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %id = gpu.thread_id x
    %subgroup = gpu.subgroup_id : index
    %top = affine.apply affine_map<(subgroup) -> (subgroup * ${N})>(%subgroup)
    %none = gpu.subgroup_mma_constant_matrix %zero : !c
    %a = gpu.subgroup_mma_load_matrix %x[%top, %c0] {leadDimension = ${N} : index} : !halves -> !a
    %b = gpu.subgroup_mma_load_matrix %y[%top, %c0] {leadDimension = ${N} : index} : !halves -> !b
    %product = gpu.subgroup_mma_compute %a, %b, %none : !a, !b -> !c
    gpu.subgroup_mma_store_matrix %product, %products[%top, %c0] {leadDimension = ${N} : index} : !c, !products
    gpu.barrier
    %row = vector.load %products[%id, %c0] : !products, !row
    %largest = vector.reduction <maximumf>, %row : !row into f32
    %shifts = vector.broadcast %largest : f32 to !row
    %less = arith.subf %row, %shifts : !row
    %sum = vector.reduction <add>, %less fastmath<reassoc> : !row into f32
    memref.store %sum, %sums[%id] : memref<${2 * N}xf32>
    %narrow = arith.truncf %less : !row to vector<${N}xf16>
    vector.store %narrow, %factors[%id, %c0] : !factors, vector<${N}xf16>
    gpu.barrier
    %again = gpu.subgroup_mma_load_matrix %factors[%top, %c0] {leadDimension = ${N} : index} : !factors -> !a
    %result = gpu.subgroup_mma_compute %again, %b, %none : !a, !b -> !c
    gpu.subgroup_mma_store_matrix %result, %out[%top, %c0] {leadDimension = ${N} : index} : !c, !all
    gpu.return
  }
}
