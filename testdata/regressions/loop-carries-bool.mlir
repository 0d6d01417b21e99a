// NVIDIA's driver 580 crashes on a loop that carries a bool.
// vkrun: --grid 1 --block 1
// vkrun: --arg in_i1=16:0,0,0,1,0,0,1,1,0,0,0,0,0,0,1,0
// vkrun: --arg out_i32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%in_i1: memref<?xi1>, %out_i32: memref<13x128xi32>) kernel {
      %0 = arith.constant 0 : index
      %v16 = arith.constant 9 : index
      %v20 = memref.load %in_i1[%v16] : memref<?xi1>
      %1 = arith.constant 0 : index
      %v23 = memref.load %in_i1[%1] : memref<?xi1>
      %2 = arith.constant 0 : i32
      %v24, %v25, %v26 = scf.while (%v4 = %v23) : (i1) -> (f64, i1, i32) {
        %3 = arith.constant 0.0 : f64
        scf.condition(%v4) %3, %v4, %2 : f64, i1, i32
      } do {
      ^bb0(%v6: f64, %v7: i1, %v8: i32):
        %v62 = arith.constant 4 : index
        %4 = arith.constant 0 : i32
        memref.store %4, %out_i32[%v62, %0] : memref<13x128xi32>
        scf.yield %v20 : i1
      }
      gpu.return
    }
  }
}
