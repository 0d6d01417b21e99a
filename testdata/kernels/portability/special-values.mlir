// The functions that are instructions of GLSL.std.450 give what C does for NaN, infinities and zeros.
// vkrun: --grid 1 --block 5 --arg in=nan,inf,-inf,0,-0 --arg y=3 --print out
gpu.module @kernels {
  gpu.func @special_values(%in: memref<5xf32>, %y: f32, %out: memref<14x5xf32>) kernel {
    %t = gpu.thread_id x
    %x = memref.load %in[%t] : memref<5xf32>
    // CHECK: [NaN, +Inf, 0, 1, 1]
    %r0 = math.exp %x : f32
    affine.store %r0, %out[0, symbol(%t)] : memref<14x5xf32>
    // CHECK: [NaN, +Inf, 0, 1, 1]
    %r1 = math.exp2 %x : f32
    affine.store %r1, %out[1, symbol(%t)] : memref<14x5xf32>
    // CHECK: [NaN, +Inf, NaN, -Inf, -Inf]
    %r2 = math.log %x fastmath<afn> : f32
    affine.store %r2, %out[2, symbol(%t)] : memref<14x5xf32>
    // CHECK: [NaN, +Inf, NaN, -Inf, -Inf]
    %r3 = math.log2 %x fastmath<afn> : f32
    affine.store %r3, %out[3, symbol(%t)] : memref<14x5xf32>
    // CHECK: [NaN, +Inf, -Inf, 0, -0]
    %r4 = math.powf %x, %y fastmath<afn> : f32
    affine.store %r4, %out[4, symbol(%t)] : memref<14x5xf32>
    // CHECK: [NaN, +Inf, -Inf, 0, -0]
    %r5 = math.powf %x, %y : f32
    affine.store %r5, %out[5, symbol(%t)] : memref<14x5xf32>
    // CHECK: [NaN, +Inf, NaN, 0, -0]
    %r6 = math.sqrt %x : f32
    affine.store %r6, %out[6, symbol(%t)] : memref<14x5xf32>
    // CHECK: [NaN, 0, NaN, +Inf, -Inf]
    %r7 = math.rsqrt %x : f32
    affine.store %r7, %out[7, symbol(%t)] : memref<14x5xf32>
    // CHECK: [NaN, +Inf, -Inf, 0, -0]
    %r8 = math.floor %x : f32
    affine.store %r8, %out[8, symbol(%t)] : memref<14x5xf32>
    // CHECK: [NaN, +Inf, -Inf, 0, -0]
    %r9 = math.roundeven %x : f32
    affine.store %r9, %out[9, symbol(%t)] : memref<14x5xf32>
    // CHECK: [NaN, +Inf, +Inf, 0, 0]
    %r10 = math.absf %x : f32
    affine.store %r10, %out[10, symbol(%t)] : memref<14x5xf32>
    // CHECK: [3, +Inf, 3, 3, 3]
    %r11 = arith.maxnumf %x, %y : f32
    affine.store %r11, %out[11, symbol(%t)] : memref<14x5xf32>
    // CHECK: [3, 3, -Inf, 0, -0]
    %r12 = arith.minnumf %y, %x : f32
    affine.store %r12, %out[12, symbol(%t)] : memref<14x5xf32>
    // CHECK: [NaN, NaN, NaN,
    %r13 = math.sin %x fastmath<afn> : f32
    affine.store %r13, %out[13, symbol(%t)] : memref<14x5xf32>
    gpu.return
  }
}
