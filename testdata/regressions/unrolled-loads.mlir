// With its inner loops unrolled, SwiftShader takes minutes to compile this kernel.
// vkrun: --grid 4x2 --block 1 --check full --rounds 2 --index-bits 64 -O2
module {
  gpu.module @kernels {
    gpu.func @fuzz(%arg0: memref<4x2x1xi16>, %arg1: memref<4x2x1x4x30x32xi16>, %arg2: memref<2x4x30x32xi16>, %arg3: memref<4x2x1x4x32xi16>, %arg4: memref<4x2x1x5xi16>) kernel {
      %c1_i16 = arith.constant 1 : i16
      %c0_i16 = arith.constant 0 : i16
      %c32 = arith.constant 32 : index
      %c30 = arith.constant 30 : index
      %c4 = arith.constant 4 : index
      %c1 = arith.constant 1 : index
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      scf.for %arg5 = %c0 to %c4 step %c1 {
        scf.for %arg6 = %c0 to %c30 step %c1 {
          scf.for %arg7 = %c0 to %c32 step %c1 {
            %0 = memref.load %arg4[%block_id_x, %block_id_y, %c0, %arg5] : memref<4x2x1x5xi16>
            %1 = memref.load %arg1[%block_id_x, %block_id_y, %c0, %arg5, %arg6, %arg7] : memref<4x2x1x4x30x32xi16>
            %2 = memref.load %arg2[%block_id_y, %arg5, %arg6, %arg7] : memref<2x4x30x32xi16>
            %3 = arith.muli %1, %2 : i16
            %4 = arith.cmpi ne, %block_id_x, %c0 : index
            %5 = scf.if %4 -> (i16) {
              %10 = arith.subi %block_id_x, %c1 : index
              %11 = memref.load %arg3[%10, %block_id_y, %c0, %arg5, %arg7] : memref<4x2x1x4x32xi16>
              scf.yield %11 : i16
            } else {
              scf.yield %c0_i16 : i16
            }
            %6 = arith.ori %5, %c1_i16 : i16
            %7 = arith.divui %3, %6 : i16
            %8 = arith.addi %0, %7 : i16
            %9 = arith.addi %arg5, %c1 : index
            memref.store %8, %arg4[%block_id_x, %block_id_y, %c0, %9] : memref<4x2x1x5xi16>
          }
        }
      }
      gpu.return
    }
  }
}
// Found by vkrun fuzz at seed 6706425, as a timeout.
