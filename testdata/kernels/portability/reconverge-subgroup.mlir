// In a branch that only one subgroup takes, its lanes part and have to meet again. The count of them, less the size, is 0.
// vkrun: --grid 1 --block 128 --arg marks=iota --arg out=zeros --expect out=zeros
gpu.module @kernels {
  gpu.func @reconverge(%marks: memref<128xi32>, %out: memref<128xi32>) kernel {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %subgroup = gpu.subgroup_id : index
    %first = arith.cmpi eq, %subgroup, %c0 : index
    scf.if %first {
      %mark = memref.load %marks[%t] : memref<128xi32>
      %odd = arith.trunci %mark : i32 to i1
      scf.if %odd {
        memref.store %one, %marks[%t] : memref<128xi32>
      }
      %count = gpu.subgroup_reduce add %one uniform : (i32) -> i32
      %size = gpu.subgroup_size : index
      %lanes = arith.index_cast %size : index to i32
      %missing = arith.subi %lanes, %count : i32
      memref.store %missing, %out[%t] : memref<128xi32>
    }
    gpu.return
  }
}
