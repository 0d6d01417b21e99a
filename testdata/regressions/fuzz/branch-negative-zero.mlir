// NVIDIA's driver 580 loses the sign of a zero that one branch yields.
// vkrun: --grid 1 --block 1 -O0
// vkrun: --arg out_f32=ones
// vkrun: --arg v127=true
// vkrun: --arg v126=7
// vkrun: --arg v121=3.5
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f32: memref<25x8xf32>, %v127: i1, %v126: index, %v121: bf16) kernel {
      %t0 = arith.constant 3 : index
      %v16 = arith.constant true
      %v17 = scf.if %v16 -> (i1) {
        scf.yield %v16 : i1
      } else {
        %t1 = arith.constant false
        scf.yield %t1 : i1
      }
      %v122 = arith.extf %v121 : bf16 to f32
      %v129, %v130 = scf.if %v127 -> (i1, f32) {
        %v152 = arith.constant -0.0 : f32
        scf.yield %v17, %v152 : i1, f32
      } else {
        %v234 = arith.constant 4 : index
        %v235 = arith.cmpi sgt, %v126, %v234 : index
        scf.yield %v235, %v122 : i1, f32
      }
      %v384 = arith.constant 24 : index
      memref.store %v130, %out_f32[%v384, %t0] : memref<25x8xf32>
      gpu.return
    }
  }
}
