// The maximum of a negative number and the constant -0 is -0.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_f16=ones
// vkrun: --arg v81=3.8378906
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f16: memref<31x128xf16>, %v81: f16) kernel {
      %t0 = arith.constant 0 : index
      %t1 = arith.constant 0.0 : f16
      %v82 = vector.from_elements %v81, %t1, %v81, %v81 : vector<2x1x2xf16>
      %v83, %v84 = math.sincos %v82 : vector<2x1x2xf16>
      %v96 = arith.constant dense<[[[0.0, -0.8720703]], [[3.2460938, -0.0]]]> : vector<2x1x2xf16>
      %v97 = arith.maximumf %v84, %v96 : vector<2x1x2xf16>
      %v167 = vector.extract %v97[1, 0, 1] : f16 from vector<2x1x2xf16>
      %v171 = arith.constant 27 : index
      memref.store %v167, %out_f16[%v171, %t0] : memref<31x128xf16>
      gpu.return
    }
  }
}
