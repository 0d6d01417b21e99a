// 3 × (1 + ulp) lies halfway between two floats, and rounds up to the even one, 3 + 4 ulp. A tiny negative
// addend makes it 3 + 2 ulp, but only if nothing is rounded before it is added. All is scaled by 2^13.
// vkrun: --grid 1 --block 1
// vkrun: --arg half=8200,-0.00006103515625 --expect half=24592,-0.00006103515625
// vkrun: --arg brain=8256,-0.00006103515625 --expect brain=24704,-0.00006103515625
// vkrun: --arg single=8192.0009765625,-1e-30 --expect single=24576.001953125,-1e-30
// vkrun: --arg double=8192.000000000002,-1e-30 --expect double=24576.000000000004,-1e-30
gpu.module @kernels {
  gpu.func @ties(%half: memref<2xf16>, %brain: memref<2xbf16>, %single: memref<2xf32>, %double: memref<2xf64>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index

    %three_f16 = arith.constant 3.0 : f16
    %y_f16 = memref.load %half[%c0] : memref<2xf16>
    %z_f16 = memref.load %half[%c1] : memref<2xf16>
    %r_f16 = math.fma %three_f16, %y_f16, %z_f16 : f16
    memref.store %r_f16, %half[%c0] : memref<2xf16>

    %three_bf16 = arith.constant 3.0 : bf16
    %y_bf16 = memref.load %brain[%c0] : memref<2xbf16>
    %z_bf16 = memref.load %brain[%c1] : memref<2xbf16>
    %r_bf16 = math.fma %three_bf16, %y_bf16, %z_bf16 : bf16
    memref.store %r_bf16, %brain[%c0] : memref<2xbf16>

    %three_f32 = arith.constant 3.0 : f32
    %y_f32 = memref.load %single[%c0] : memref<2xf32>
    %z_f32 = memref.load %single[%c1] : memref<2xf32>
    %r_f32 = math.fma %three_f32, %y_f32, %z_f32 : f32
    memref.store %r_f32, %single[%c0] : memref<2xf32>

    %three_f64 = arith.constant 3.0 : f64
    %y_f64 = memref.load %double[%c0] : memref<2xf64>
    %z_f64 = memref.load %double[%c1] : memref<2xf64>
    %r_f64 = math.fma %three_f64, %y_f64, %z_f64 : f64
    memref.store %r_f64, %double[%c0] : memref<2xf64>
    gpu.return
  }
}
