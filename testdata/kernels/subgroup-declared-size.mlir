// The kernel asks for subgroups of 4, so the sums are 0+1+2+3 and 4+5+6+7.
// vkrun: --grid 1 --print out

gpu.module @kernels {
  gpu.func @declared(%out: memref<8xi32>) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 1, 1], subgroup_size = 4>} {
    %id = gpu.thread_id x
    %t = arith.index_cast %id : index to i32
    %sum = gpu.subgroup_reduce add %t uniform : (i32) -> i32
    memref.store %sum, %out[%id] : memref<8xi32>
    gpu.return
  }
}

// CHECK: [6, 6, 6, 6, 22, 22, 22, 22]
