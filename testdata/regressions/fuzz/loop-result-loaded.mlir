// SwiftShader loads a loop's result again, as 0, for invocations that have left.
// vkrun: --grid 1 --block 4 --arg table=10,20,30,40 --expect out=10,20,30,40
gpu.module @kernels {
  gpu.func @search(%table: memref<4xi32>, %out: memref<4xi32>) kernel {
    %t = gpu.thread_id x
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %end:2 = scf.while (%i = %zero) : (index) -> (index, i32) {
      %x = memref.load %table[%i] : memref<4xi32>
      %more = arith.cmpi ult, %i, %t : index
      scf.condition(%more) %i, %x : index, i32
    } do {
    ^bb0(%i: index, %x: i32):
      %next = arith.addi %i, %one : index
      scf.yield %next : index
    }
    memref.store %end#1, %out[%t] : memref<4xi32>
    gpu.return
  }
}
