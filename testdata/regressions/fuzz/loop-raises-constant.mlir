// SwiftShader folds the signed maximum as an unsigned one, and so takes the loop to change nothing.
// vkrun: --grid 1 --block 1 -O0
// vkrun: --arg out_i32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<2x64xi32>) kernel {
      %t0 = arith.constant 0 : index
      %v186 = arith.constant 2 : index
      %v188 = arith.constant 0 : index
      %v189 = arith.constant 1 : index
      %v190 = arith.constant -16867284 : i32
      %v191 = scf.for %v187 = %v188 to %v186 step %v189 iter_args(%v185 = %v190) -> (i32) {
        %v192 = arith.constant 4194303 : i32
        %v193 = arith.maxsi %v185, %v192 : i32
        scf.yield %v193 : i32
      }
      %v403 = arith.constant 0 : index
      memref.store %v191, %out_i32[%v403, %t0] : memref<2x64xi32>
      gpu.return
    }
  }
}
// Found by vkrun fuzz at seed 6602945, as a mismatch.
