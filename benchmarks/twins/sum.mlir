// The twin of ../glsl/sum.comp: the same launch, accesses and arithmetic.
//
// vkrun: -D N=67108864 --small N=65536 --grid ${N / 16384} --block 256 --subgroup-size 32

!array = memref<${N}xf32>
!sums = memref<${N / 16384}x8x4xf32>

gpu.module @twins {
  gpu.func @sum(%a: !array, %unused: memref<4xf32>, %c: !sums) kernel {
    %id = gpu.thread_id x
    %group = gpu.block_id x
    %lane = gpu.lane_id
    %subgroup = gpu.subgroup_id : index
    %zeros = arith.constant dense<0.0> : vector<4xf32>
    %mine = affine.for %i = 0 to 16 iter_args(%acc = %zeros) -> vector<4xf32> {
      %v = affine.vector_load %a[(%group * 4096 + %id + %i * 256) * 4] : !array, vector<4xf32>
      %next = arith.addf %acc, %v : vector<4xf32>
      affine.yield %next : vector<4xf32>
    }
    %sum = gpu.subgroup_reduce add %mine uniform : (vector<4xf32>) -> vector<4xf32>
    affine.if affine_set<(lane) : (lane == 0)>(%lane) {
      affine.vector_store %sum, %c[%group, %subgroup, 0] : !sums, vector<4xf32>
    }
    gpu.return
  }
}
