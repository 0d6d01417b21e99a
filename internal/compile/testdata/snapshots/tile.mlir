// Workgroup memory, a barrier, a loop, a branch and an atomic.
gpu.module @kernels {
  gpu.func @tile(%in: memref<64xi32>, %total: memref<i32>, %n: index)
      workgroup(%tile: memref<64xi32, #gpu.address_space<workgroup>>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %t = gpu.thread_id x
    %x = memref.load %in[%t] : memref<64xi32>
    memref.store %x, %tile[%t] : memref<64xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %first = arith.cmpi eq, %t, %c0 : index
    scf.if %first {
      %sum = scf.for %i = %c0 to %n step %c1 iter_args(%partial = %zero) -> i32 {
        %y = memref.load %tile[%i] : memref<64xi32, #gpu.address_space<workgroup>>
        %next = arith.addi %partial, %y : i32
        scf.yield %next : i32
      }
      %old = memref.atomic_rmw addi %sum, %total[] : (i32, memref<i32>) -> i32
    }
    gpu.return
  }
}
