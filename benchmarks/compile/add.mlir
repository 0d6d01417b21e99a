// A small kernel with all the attributes that upstream's passes need.
module attributes {
  gpu.container_module,
  spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.0, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>
} {
  gpu.module @kernels {
    gpu.func @add(%a: memref<8192xf32>, %b: memref<8192xf32>, %sum: memref<8192xf32>) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [128, 1, 1]>} {
      %i = gpu.global_id x
      %x = memref.load %a[%i] : memref<8192xf32>
      %y = memref.load %b[%i] : memref<8192xf32>
      %z = arith.addf %x, %y : f32
      memref.store %z, %sum[%i] : memref<8192xf32>
      gpu.return
    }
  }
}
