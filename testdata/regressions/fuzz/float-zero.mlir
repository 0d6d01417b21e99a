// Float arithmetic with an operand that is, or folds to, the constant zero.
// vkrun: --grid 1 --block 6 --arg in=0,-0,inf,-inf,nan,-2
gpu.module @kernels {
  gpu.func @zero(%in: memref<6xf32>, %out_f16: memref<8x6xf16>, %out_f32: memref<8x6xf32>, %out_f64: memref<8x6xf64>) kernel {
    %i = gpu.thread_id x
    %x_f32 = memref.load %in[%i] : memref<6xf32>
    %x_f16 = arith.truncf %x_f32 : f32 to f16
    %x_f64 = arith.extf %x_f32 : f32 to f64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    %c6 = arith.constant 6 : index
    %c7 = arith.constant 7 : index

    %zero_f16 = arith.constant 0.0 : f16
    %half_f16 = arith.constant 0.5 : f16
    %folds_f16 = math.floor %half_f16 : f16
    %r0_f16 = arith.addf %x_f16, %zero_f16 : f16
    memref.store %r0_f16, %out_f16[%c0, %i] : memref<8x6xf16>
    %r1_f16 = arith.subf %zero_f16, %x_f16 : f16
    memref.store %r1_f16, %out_f16[%c1, %i] : memref<8x6xf16>
    %r2_f16 = arith.mulf %x_f16, %zero_f16 : f16
    memref.store %r2_f16, %out_f16[%c2, %i] : memref<8x6xf16>
    %r3_f16 = arith.divf %zero_f16, %x_f16 : f16
    memref.store %r3_f16, %out_f16[%c3, %i] : memref<8x6xf16>
    %r4_f16 = arith.divf %x_f16, %zero_f16 : f16
    memref.store %r4_f16, %out_f16[%c4, %i] : memref<8x6xf16>
    %r5_f16 = math.fma %x_f16, %zero_f16, %half_f16 : f16
    memref.store %r5_f16, %out_f16[%c5, %i] : memref<8x6xf16>
    %r6_f16 = arith.mulf %x_f16, %folds_f16 : f16
    memref.store %r6_f16, %out_f16[%c6, %i] : memref<8x6xf16>
    %r7_f16 = arith.divf %folds_f16, %x_f16 : f16
    memref.store %r7_f16, %out_f16[%c7, %i] : memref<8x6xf16>

    %zero_f32 = arith.constant 0.0 : f32
    %half_f32 = arith.constant 0.5 : f32
    %folds_f32 = math.floor %half_f32 : f32
    %r0_f32 = arith.addf %x_f32, %zero_f32 : f32
    memref.store %r0_f32, %out_f32[%c0, %i] : memref<8x6xf32>
    %r1_f32 = arith.subf %zero_f32, %x_f32 : f32
    memref.store %r1_f32, %out_f32[%c1, %i] : memref<8x6xf32>
    %r2_f32 = arith.mulf %x_f32, %zero_f32 : f32
    memref.store %r2_f32, %out_f32[%c2, %i] : memref<8x6xf32>
    %r3_f32 = arith.divf %zero_f32, %x_f32 : f32
    memref.store %r3_f32, %out_f32[%c3, %i] : memref<8x6xf32>
    %r4_f32 = arith.divf %x_f32, %zero_f32 : f32
    memref.store %r4_f32, %out_f32[%c4, %i] : memref<8x6xf32>
    %r5_f32 = math.fma %x_f32, %zero_f32, %half_f32 : f32
    memref.store %r5_f32, %out_f32[%c5, %i] : memref<8x6xf32>
    %r6_f32 = arith.mulf %x_f32, %folds_f32 : f32
    memref.store %r6_f32, %out_f32[%c6, %i] : memref<8x6xf32>
    %r7_f32 = arith.divf %folds_f32, %x_f32 : f32
    memref.store %r7_f32, %out_f32[%c7, %i] : memref<8x6xf32>

    %zero_f64 = arith.constant 0.0 : f64
    %half_f64 = arith.constant 0.5 : f64
    %folds_f64 = math.floor %half_f64 : f64
    %r0_f64 = arith.addf %x_f64, %zero_f64 : f64
    memref.store %r0_f64, %out_f64[%c0, %i] : memref<8x6xf64>
    %r1_f64 = arith.subf %zero_f64, %x_f64 : f64
    memref.store %r1_f64, %out_f64[%c1, %i] : memref<8x6xf64>
    %r2_f64 = arith.mulf %x_f64, %zero_f64 : f64
    memref.store %r2_f64, %out_f64[%c2, %i] : memref<8x6xf64>
    %r3_f64 = arith.divf %zero_f64, %x_f64 : f64
    memref.store %r3_f64, %out_f64[%c3, %i] : memref<8x6xf64>
    %r4_f64 = arith.divf %x_f64, %zero_f64 : f64
    memref.store %r4_f64, %out_f64[%c4, %i] : memref<8x6xf64>
    %r5_f64 = math.fma %x_f64, %zero_f64, %half_f64 : f64
    memref.store %r5_f64, %out_f64[%c5, %i] : memref<8x6xf64>
    %r6_f64 = arith.mulf %x_f64, %folds_f64 : f64
    memref.store %r6_f64, %out_f64[%c6, %i] : memref<8x6xf64>
    %r7_f64 = arith.divf %folds_f64, %x_f64 : f64
    memref.store %r7_f64, %out_f64[%c7, %i] : memref<8x6xf64>
    gpu.return
  }
}
