// Mesa packs a small table of 64-bit constants that read as short fractions, and unpacks it
// with f64 arithmetic. Turnip has none, and crashes, although the binary has only integers.
// vkrun: --grid 1 --block 4 --print out
// CHECK: 0.25, -0.375, -2, 1.25
gpu.module @kernels {
  memref.global "private" constant @table : memref<4xf64> = dense<[0.25, -0.375, -2.0, 1.25]>
  gpu.func @lookup(%out: memref<4xf64>) kernel {
    %i = gpu.thread_id x
    %table = memref.get_global @table : memref<4xf64>
    %x = memref.load %table[%i] : memref<4xf64>
    memref.store %x, %out[%i] : memref<4xf64>
    gpu.return
  }
}
