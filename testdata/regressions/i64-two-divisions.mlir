// NVIDIA's driver 580 gives one 64-bit division by a constant another's result.
// vkrun: --grid 1 --block 8x3x1 -O2
// vkrun: --arg in_i64=0,2097151,30358578606007319,1,131072,2579325388509910924,134217728,1215087,5,325619229196259093,6863411259828805858,-536870912,6894703750760576220,-3758104454961312371,213361640012,-4460224533718822419
// vkrun: --arg out_i64=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%in_i64: memref<16xi64>, %out_i64: memref<7x24xi64>) kernel {
      %v6 = gpu.global_id x
      %v20 = memref.load %in_i64[%v6] : memref<16xi64>
      %t0 = arith.constant 99380 : i64
      %v99 = arith.ceildivui %v20, %t0 : i64
      %v106 = arith.constant 4 : index
      memref.store %v99, %out_i64[%v106, %v6] : memref<7x24xi64>
      gpu.return
    }
  }
}
