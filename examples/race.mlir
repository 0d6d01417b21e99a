// vkrun: --grid 1 --block 64
// Reverses an array through workgroup memory, but lacks a gpu.barrier between the store and the load.
gpu.module @kernels {
  gpu.func @reverse(%data: memref<64xf32>) workgroup(%tile: memref<64xf32, 3>) kernel {
    %i = gpu.thread_id x
    %x = memref.load %data[%i] : memref<64xf32>
    memref.store %x, %tile[%i] : memref<64xf32, 3>
    %y = affine.load %tile[63 - symbol(%i)] : memref<64xf32, 3>
    memref.store %y, %data[%i] : memref<64xf32>
    gpu.return
  }
}
