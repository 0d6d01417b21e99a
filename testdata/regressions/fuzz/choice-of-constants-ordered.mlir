// NVIDIA's driver 580 misjudges the order of a constant and a choice between two constants.
// vkrun: --grid 1 --block 1 --without Int64
// vkrun: --arg out_f32=ones
// vkrun: --arg v131=0
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f32: memref<15x32xf32>, %v131: i63) kernel {
      %t0 = arith.constant 1 : index
      %v132 = arith.constant -4611686018427387904 : i63
      %v133 = arith.cmpi uge, %v131, %v132 : i63
      %v134 = scf.if %v133 -> (i63) {
        %v135 = arith.constant -1 : i63
        scf.yield %v135 : i63
      } else {
        %v136 = arith.constant 0 : i63
        scf.yield %v136 : i63
      }
      %v137 = arith.constant 1 : i63
      %v138 = arith.cmpi sge, %v134, %v137 : i63
      %v139 = scf.if %v138 -> (f32) {
        %v140 = arith.constant 0.5 : f32
        scf.yield %v140 : f32
      } else {
        %t1 = arith.constant 0.0 : f32
        scf.yield %t1 : f32
      }
      %v774 = arith.constant 3 : index
      memref.store %v139, %out_f32[%v774, %t0] : memref<15x32xf32>
      gpu.return
    }
  }
}
