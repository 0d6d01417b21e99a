// The negation passes through memory of a type that the device only stores, so no op can hide it there.
// vkrun: --grid 1 --block 1 --without Int8
// vkrun: --arg in_i32=16:619109700,1553855892,-2147483648,101,10,2147483647,-3,31,76092820,-2109389604,1488937609,2147483647,63,20,0,1
// vkrun: --arg passed255=zeros
// vkrun: --arg out_i32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%in_i32: memref<?xi32>, %passed255: memref<22x1xi8>, %out_i32: memref<2x22xi32>) kernel {
      %0 = arith.constant 0 : index
      %1 = arith.constant 0 : index
      %v163 = memref.load %in_i32[%1] : memref<?xi32>
      %v164 = arith.trunci %v163 : i32 to i8
      %v165 = arith.constant 0 : i8
      %v166 = arith.subi %v165, %v164 : i8
      %2 = arith.constant 0 : index
      %3 = arith.constant 0 : index
      memref.store %v166, %passed255[%2, %3] : memref<22x1xi8>
      %4 = arith.constant 0 : index
      %v259 = memref.load %passed255[%2, %4] : memref<22x1xi8>
      %v347 = arith.extui %v259 : i8 to i32
      %v390 = arith.constant 1 : index
      memref.store %v347, %out_i32[%v390, %0] : memref<2x22xi32>
      gpu.return
    }
  }
}
// Found by vkrun fuzz at seed 21001891, as a refused.
