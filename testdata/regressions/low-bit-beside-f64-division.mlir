// Beside an f64 division, NVIDIA's driver 580 gets x & 1 wrong.
// vkrun: --index-bits 64 --grid 1 --block 1
// vkrun: --arg out_f64=ones
// vkrun: --arg in_index=1,3349309236321,9223372036854775807,5337313119482536745,-1401861791499062140,-1,2,1296346705816,2,1,-2052490115492401248,-2,10,211372765577582788,16777216,1698539339
// vkrun: --arg out_f32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f64: memref<8x35xf64>, %in_index: memref<16xindex>, %out_f32: memref<4x35xf32>) kernel {
      %t0 = arith.constant 1 : index
      %t1 = arith.constant 0.7887342670728643 : f64
      %v18 = complex.create %t1, %t1 : complex<f64>
      %v19 = complex.div %v18, %v18 : complex<f64>
      %v20 = complex.re %v19 : complex<f64>
      %v22 = arith.constant 0 : index
      memref.store %v20, %out_f64[%v22, %t0] : memref<8x35xf64>
      %t2 = arith.constant 4 : index
      %v38 = memref.load %in_index[%t2] : memref<16xindex>
      %v39 = arith.constant 1 : index
      %v40 = arith.andi %v38, %v39 : index
      %v41 = arith.constant 2 : index
      %v42 = arith.constant dense<[[0x7FC00000, -1.5568944, -6.0], [2.3911805, -5.0, 2.6684651]]> : tensor<2x3xf32>
      %v43 = tensor.extract %v42[%v40, %v41] : tensor<2x3xf32>
      %v121 = arith.constant 2 : index
      memref.store %v43, %out_f32[%v121, %t0] : memref<4x35xf32>
      gpu.return
    }
  }
}
