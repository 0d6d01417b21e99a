// PoCL 7.1 adds a barrier to the inner loop, which not every invocation reaches.
// vkrun: --index-bits 32 --grid 1 --block 8x1x1 -O0 --without Int8,Int16,Int64,Float16,StorageBuffer8BitAccess,StorageBuffer16BitAccess,GroupNonUniformArithmetic,GroupNonUniformClustered,GroupNonUniformShuffle,GroupNonUniformShuffleRelative,CooperativeMatrixKHR
// vkrun: --arg in_i32=16:0,24,-5,-6,445885418,1,-1774156248,1,18,-2147483648,1569767618,1,-2147483647,495678465,1544002394,34
// vkrun: --arg out_i32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%in_i32: memref<?xi32>, %out_i32: memref<6x8xi32>) kernel {
      %v2 = gpu.global_id x
      %v3 = memref.alloca() : memref<2xi32>
      %v8 = memref.load %in_i32[%v2] : memref<?xi32>
      %v10 = arith.constant 1 : index
      memref.store %v8, %v3[%v10] : memref<2xi32>
      %v46 = arith.constant 3 : i32
      %v47 = arith.remsi %v8, %v46 : i32
      %t0 = arith.constant 3 : i32
      %v52 = arith.constant 1 : i32
      scf.for %v51 = %v47 to %t0 step %v52 : i32 {
        %t1 = arith.constant 1 : index
        %v54 = memref.load %v3[%t1] : memref<2xi32>
        %v55 = arith.constant 5 : i32
        %v56 = arith.muli %v54, %v55 : i32
        %v59 = arith.constant 1 : index
        memref.store %v56, %v3[%v59] : memref<2xi32>
        %v61 = memref.alloca() : memref<8xi1>
        %v63 = arith.constant 0 : index
        %t2 = arith.constant 8 : index
        %t3 = arith.constant 1 : index
        scf.for %v62 = %v63 to %t2 step %t3 {
          %t4 = arith.constant false
          memref.store %t4, %v61[%v62] : memref<8xi1>
        }
      }
      %t5 = arith.constant 1 : index
      %v278 = memref.load %v3[%t5] : memref<2xi32>
      %v311 = arith.constant 5 : index
      memref.store %v278, %out_i32[%v311, %v2] : memref<6x8xi32>
      gpu.return
    }
  }
}
