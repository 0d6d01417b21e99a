// What was loaded before a barrier keeps its value when the memory changes after it.
// vkrun: --grid 1 --block 4 --arg data=1,2,3,4 --print data
gpu.module @kernels {
  gpu.func @barrier_keeps_loads(%data: memref<4xi32>) kernel {
    %c1 = arith.constant 1 : index
    %ten = arith.constant 10 : i32
    %t = gpu.thread_id x
    %other = arith.xori %t, %c1 : index
    %before = memref.load %data[%other] : memref<4xi32>
    gpu.barrier
    %mark = arith.index_cast %t : index to i32
    memref.store %mark, %data[%t] : memref<4xi32>
    gpu.barrier
    %after = memref.load %data[%other] : memref<4xi32>
    gpu.barrier
    %tens = arith.muli %before, %ten : i32
    %both = arith.addi %tens, %after : i32
    memref.store %both, %data[%t] : memref<4xi32>
    gpu.return
  }
}

// CHECK: [21, 10, 43, 32]
