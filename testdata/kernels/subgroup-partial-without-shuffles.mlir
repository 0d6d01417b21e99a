// Only invocations 1 and 2 reach the reduction, which goes through memory: 1 + 2 for
// them, and their ids for the others. The subgroups that pass it by must not be lost.
// vkrun: --grid 1 --block 16 --subgroup-size 4 --without GroupNonUniformShuffle,GroupNonUniformClustered
// vkrun: --arg out=zeros --print out

gpu.module @kernels {
  gpu.func @partial(%out: memref<16xi32>) kernel {
    %c1 = arith.constant 1 : i32
    %c2 = arith.constant 2 : i32
    %id = gpu.thread_id x
    %t = arith.index_cast %id : index to i32
    %before = arith.subi %t, %c1 : i32
    %active = arith.cmpi ult, %before, %c2 : i32
    %result = scf.if %active -> i32 {
      %sum = gpu.subgroup_reduce add %t : (i32) -> i32
      scf.yield %sum : i32
    } else {
      scf.yield %t : i32
    }
    memref.store %result, %out[%id] : memref<16xi32>
    gpu.return
  }
}

// CHECK: [0, 3, 3, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
