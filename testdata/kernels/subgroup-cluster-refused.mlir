// A cluster cannot be larger than the subgroup.
// vkrun: --grid 1 --block 32 --subgroup-size 8
// UNSUPPORTED: reference
gpu.module @kernels {
  gpu.func @subgroup_cluster_refused(%out: memref<32xi32>) kernel {
    %t = gpu.thread_id x
    %x = arith.index_cast %t : index to i32
    // expected-error @+1 {{clusters that span 16 lanes}}
    %sum = gpu.subgroup_reduce add %x cluster(size = 16) : (i32) -> i32
    memref.store %sum, %out[%t] : memref<32xi32>
    gpu.return
  }
}
