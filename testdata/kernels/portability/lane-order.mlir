// Linear ids fill subgroups in order, whichever invocations the driver has put together.
// Each invocation stores the sum of all ids, the last id, its neighbour's id xor its own, and its id less that of its lane.
// vkrun: --grid 1 --block 64x2 --expect sum=8128 --expect last=127 --expect neighbour=1 --expect rest=zeros
gpu.module @kernels {
  gpu.func @lane_order(%sum: memref<128xi32>, %last: memref<128xi32>, %neighbour: memref<128xi32>, %rest: memref<128xi32>) kernel {
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %t = affine.apply affine_map<(x, y) -> (y * 64 + x)>(%x, %y)
    %id = arith.index_cast %t : index to i32
    %total = gpu.all_reduce add %id uniform {} : (i32) -> i32
    memref.store %total, %sum[%t] : memref<128xi32>
    %later = gpu.all_reduce %id uniform {
    ^join(%a: i32, %b: i32):
      gpu.yield %b : i32
    } : (i32) -> i32
    memref.store %later, %last[%t] : memref<128xi32>

    %size = gpu.subgroup_size : index
    %width = arith.index_cast %size : index to i32
    %one = arith.constant 1 : i32
    %other, %valid = gpu.shuffle xor %id, %one, %width : i32
    %bit = arith.xori %other, %id : i32
    memref.store %bit, %neighbour[%t] : memref<128xi32>

    %lane = gpu.lane_id
    %subgroup = gpu.subgroup_id : index
    %place = affine.apply affine_map<(t, subgroup, lane)[size] -> (t - subgroup * size - lane)>(%t, %subgroup, %lane)[%size]
    %off = arith.index_cast %place : index to i32
    memref.store %off, %rest[%t] : memref<128xi32>
    gpu.return
  }
}
