// NVIDIA's driver 580 lets an unsigned comparison decide the signed one of the same values.
// vkrun: --grid 1 --block 1
// vkrun: --arg in_i32=43144902,2,1,33,2,1,2147483647,966212104,-1,-1824384657,-815681355,1,0,-1,-1974668865,513
// vkrun: --arg out_i32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%in_i32: memref<16xi32>, %out_i32: memref<12x24xi32>) kernel {
      %0 = arith.constant 0 : index
      %v11 = arith.constant 1073741821 : i31
      %v12 = arith.constant 10 : index
      %v16 = memref.load %in_i32[%v12] : memref<16xi32>
      %v17 = arith.trunci %v16 : i32 to i31
      %v18 = arith.constant 6 : i31
      %v19 = arith.remui %v17, %v18 : i31
      %v20 = arith.addi %v11, %v19 : i31
      %v22 = arith.constant 3 : i31
      %1 = arith.constant 0 : i32
      %v29 = scf.for unsigned %v21 = %v11 to %v20 step %v22 iter_args(%v23 = %1) -> (i32) : i31 {
        %v35 = arith.cmpi ugt, %v16, %v23 : i32
        %v36 = scf.if %v35 -> (i32) {
          %v37 = arith.cmpi slt, %v23, %v16 : i32
          %v38 = scf.if %v37 -> (i32) {
            %v83 = arith.constant 0 : index
            %2 = arith.constant 0 : i32
            memref.store %2, %out_i32[%v83, %0] : memref<12x24xi32>
            scf.yield %v16 : i32
          } else {
            scf.yield %v16 : i32
          }
          scf.yield %v38 : i32
        } else {
          %3 = arith.constant 0 : i32
          scf.yield %3 : i32
        }
        scf.yield %v36 : i32
      }
      gpu.return
    }
  }
}
