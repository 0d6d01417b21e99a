// SwiftShader overwrites what an atomic gave, for invocations that have left the loop.
// vkrun: --grid 1 --block 4 --arg counters=10,9,8,7 --arg out=zeros --expect out=10,10,10,10
gpu.module @kernels {
  gpu.func @count(%counters: memref<4xi32>, %out: memref<4xi32>) kernel {
    %t = gpu.thread_id x
    %one = arith.constant 1 : i32
    %ten = arith.constant 10 : i32
    %last = scf.while : () -> i32 {
      %old = memref.atomic_rmw addi %one, %counters[%t] : (i32, memref<4xi32>) -> i32
      %more = arith.cmpi ult, %old, %ten : i32
      scf.condition(%more) %old : i32
    } do {
    ^bb0(%old: i32):
      scf.yield
    }
    memref.store %last, %out[%t] : memref<4xi32>
    gpu.return
  }
}
