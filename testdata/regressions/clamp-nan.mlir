// NVIDIA's driver 580 makes this clamp a saturation, which gives 0 for NaN in place of 1.
// vkrun: --grid 1 --block 8 --arg in=0.3125,-2,5,1.5,nan,inf,-inf,0.75
gpu.module @kernels {
  gpu.func @clamp(%in: memref<8xf32>, %out: memref<8xf32>) kernel {
    %i = gpu.thread_id x
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %x = memref.load %in[%i] : memref<8xf32>
    %below = arith.minnumf %x, %one : f32
    %within = arith.maxnumf %zero, %below : f32
    memref.store %within, %out[%i] : memref<8xf32>
    gpu.return
  }
}
