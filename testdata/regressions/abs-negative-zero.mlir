// Mesa drops the absolute value of what it holds not to be negative, which includes -0.
// vkrun: --grid 1 --block 4 --arg in=-3,-0.5,0.5,3
gpu.module @kernels {
  gpu.func @abs(%in: memref<4xf32>, %out: memref<4xf32>) kernel {
    %i = gpu.thread_id x
    %zero = arith.constant -0.0 : f32
    %x = memref.load %in[%i] : memref<4xf32>
    %larger = arith.maxnumf %x, %zero : f32
    %size = math.absf %larger : f32
    memref.store %size, %out[%i] : memref<4xf32>
    gpu.return
  }
}
