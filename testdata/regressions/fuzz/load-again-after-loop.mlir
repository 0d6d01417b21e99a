// SwiftShader takes the load after the loop from the loop's test, where it has become 0 for invocations that have left.
// vkrun: --grid 1 --block 4 -O0 --arg limits=1,2,3,4 --arg out=zeros --expect out=11,12,13,14
gpu.module @kernels {
  gpu.func @count(%limits: memref<4xi32>, %out: memref<4xi32>) kernel {
    %t = gpu.thread_id x
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %ten = arith.constant 10 : i32
    scf.while (%i = %zero) : (i32) -> i32 {
      %limit = memref.load %limits[%t] : memref<4xi32>
      %more = arith.cmpi ult, %i, %limit : i32
      scf.condition(%more) %i : i32
    } do {
    ^bb0(%i: i32):
      memref.store %ten, %out[%t] : memref<4xi32>
      %next = arith.addi %i, %one : i32
      scf.yield %next : i32
    }
    %again = memref.load %limits[%t] : memref<4xi32>
    %sum = arith.addi %again, %ten : i32
    memref.store %sum, %out[%t] : memref<4xi32>
    gpu.return
  }
}
