// PoCL 7.1 adds a barrier to the loop, and then loads the value again after the store.
// vkrun: --grid 1 --block 16x3x1
// vkrun: --arg p_i64=768:random
// vkrun: --arg out_f32=ones
// vkrun: --arg out_i64=ones
// vkrun: --arg s288=1
module {
  gpu.module @kernels {
    gpu.func @fuzz(%p_i64: !llvm.ptr, %out_f32: memref<11x192xf32>, %out_i64: memref<2x192xi64>, %s288: index) kernel {
      %v6 = gpu.global_id x
      %v7 = gpu.global_id y
      %v8 = arith.constant 32 : index
      %v9 = arith.muli %v7, %v8 : index
      %v10 = arith.addi %v6, %v9 : index
      %v186 = arith.index_cast %v10 : index to i32
      %t0 = arith.constant 0 : i64
      %v189 = llvm.getelementptr %p_i64[%v186, %t0] : (!llvm.ptr, i32, i64) -> !llvm.ptr, !llvm.array<4 x i64>
      %v193 = llvm.load %v189 : !llvm.ptr -> i64
      %t1 = arith.constant 0 : i64
      llvm.store %t1, %v189 : i64, !llvm.ptr
      %v289 = arith.constant 3 : index
      %v290 = arith.andi %s288, %v289 : index
      %v292 = arith.constant 0 : index
      %v293 = arith.constant 1 : index
      %t2 = arith.constant -1.0 : f32
      %v300 = scf.for %v291 = %v292 to %v290 step %v293 iter_args(%v287 = %t2) -> (f32) {
        %t3 = arith.constant 0.0 : f32
        scf.yield %t3 : f32
      }
      %v423 = arith.constant 9 : index
      memref.store %v300, %out_f32[%v423, %v10] : memref<11x192xf32>
      %v501 = arith.constant 1 : index
      memref.store %v193, %out_i64[%v501, %v10] : memref<2x192xi64>
      gpu.return
    }
  }
}
