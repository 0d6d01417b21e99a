// NVIDIA's driver 580 gets the maximum of a difference wrong, as in the expansion of remf.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f64=ones
// vkrun: --arg v67=-1.2613633753761726
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f64: memref<3x16xf64>, %v67: f64) kernel {
      %t0 = arith.constant 14 : index
      %t1 = arith.constant 3 : i32
      %v15 = scf.while (%v3 = %t1) : (i32) -> f64 {
        %v24 = arith.constant 2.243397003965025 : f64
        %v25 = arith.constant -1.0 : f64
        %v26 = arith.maxnumf %v24, %v25 : f64
        %v42 = arith.constant 0 : i32
        %v43 = arith.cmpi sgt, %v3, %v42 : i32
        scf.condition(%v43) %v26 : f64
      } do {
      ^bb0(%v5: f64):
        %v68 = arith.remf %v5, %v67 : f64
        %v78 = arith.constant 1 : index
        memref.store %v68, %out_f64[%v78, %t0] : memref<3x16xf64>
        %t2 = arith.constant 0 : i32
        scf.yield %t2 : i32
      }
      gpu.return
    }
  }
}
