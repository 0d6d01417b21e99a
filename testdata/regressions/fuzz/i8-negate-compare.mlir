// NVIDIA's driver 580 holds -(-128) to be below 128 as an unsigned i8.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f64=ones
// vkrun: --arg v278=-128
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f64: memref<27x32xf64>, %v278: i8) kernel {
      %t0 = arith.constant 6 : index
      %v279 = arith.constant -1 : i8
      %v280 = arith.muli %v278, %v279 : i8
      %v281 = arith.constant -128 : i8
      %v282 = arith.cmpi uge, %v280, %v281 : i8
      %v283 = scf.if %v282 -> (f64) {
        %t1 = arith.constant 0.0 : f64
        scf.yield %t1 : f64
      } else {
        %v289 = arith.constant 12.41495511717422 : f64
        scf.yield %v289 : f64
      }
      %v1043 = arith.constant 4 : index
      memref.store %v283, %out_f64[%v1043, %t0] : memref<27x32xf64>
      gpu.return
    }
  }
}
