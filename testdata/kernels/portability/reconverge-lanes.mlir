// Lane l of four goes round a loop l + 1 times, and parts from its neighbours in each iteration. It counts the lanes of
// its four that are still in the loop: 4, then 3, 2 and 1.
// vkrun: --grid 1 --block 128 --arg marks=iota --print out
gpu.module @kernels {
  gpu.func @reconverge(%marks: memref<128xi32>, %out: memref<128xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %mark = memref.load %marks[%t] : memref<128xi32>
    %odd = arith.trunci %mark : i32 to i1
    %end = affine.apply affine_map<(t) -> (t mod 4 + 1)>(%t)
    %total = scf.for %i = %c0 to %end step %c1 iter_args(%sum = %zero) -> i32 {
      scf.if %odd {
        memref.store %sum, %marks[%t] : memref<128xi32>
      }
      %count = gpu.subgroup_reduce add %one cluster(size = 4) : (i32) -> i32
      %next = arith.addi %sum, %count : i32
      scf.yield %next : i32
    }
    memref.store %total, %out[%t] : memref<128xi32>
    gpu.return
  }
}

// CHECK: [4, 7, 9, 10, 4, 7, 9, 10,
